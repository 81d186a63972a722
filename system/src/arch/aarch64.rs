//! The trampoline, and the registers that a signal handler needs, on AArch64.

use std::arch::naked_asm;
use std::ffi::c_void;

use libc::ucontext_t;

/// Calls `body(data)` in the default floating-point mode. `resume_point` gets what [`resume`] needs to make this call
/// return early.
///
/// # Safety
/// `body` accepts `data` and does not unwind, and `resume_point` can be written.
#[unsafe(naked)]
pub unsafe extern "C" fn enter(data: *mut c_void, body: unsafe extern "C" fn(*mut c_void), resume_point: *mut usize) {
    naked_asm!(
        "stp x29, x30, [sp, #-176]!",
        "stp x19, x20, [sp, #16]",
        "stp x21, x22, [sp, #32]",
        "stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]",
        "stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]",
        "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]",
        "mrs x9, fpcr",
        "mrs x10, fpsr",
        "stp x9, x10, [sp, #160]",
        "msr fpcr, xzr",
        "mov x9, sp",
        "str x9, [x2]",
        "blr x1",
        "b {leave}",
        leave = sym leave,
    )
}

/// The second half of `enter`. It needs no register but the stack pointer.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    naked_asm!(
        "ldp x9, x10, [sp, #160]",
        "msr fpcr, x9",
        "msr fpsr, x10",
        "ldp d14, d15, [sp, #144]",
        "ldp d12, d13, [sp, #128]",
        "ldp d10, d11, [sp, #112]",
        "ldp d8, d9, [sp, #96]",
        "ldp x27, x28, [sp, #80]",
        "ldp x25, x26, [sp, #64]",
        "ldp x23, x24, [sp, #48]",
        "ldp x21, x22, [sp, #32]",
        "ldp x19, x20, [sp, #16]",
        "ldp x29, x30, [sp], #176",
        "ret",
    )
}

pub fn instruction_address(context: &ucontext_t) -> usize {
    context.uc_mcontext.pc as usize
}

/// Makes the interrupted thread return from [`enter`] when its signal handler returns.
pub fn resume(context: &mut ucontext_t, resume_point: usize) {
    context.uc_mcontext.sp = resume_point as u64;
    context.uc_mcontext.pc = leave as *const () as u64;
}

/// Whether the instruction that ends these bytes may be a vector access under a mask. NEON has none.
pub fn may_end_in_masked_access(_code: &[u8]) -> bool {
    false
}
