//! The trampoline, and the registers that a signal handler needs, on x86-64.

use std::arch::naked_asm;
use std::ffi::c_void;

use libc::{REG_RIP, REG_RSP, ucontext_t};

/// Calls `body(data)` in the default floating-point mode. `resume_point` gets what [`resume`] needs to make this call
/// return early.
///
/// # Safety
/// `body` accepts `data` and does not unwind, and `resume_point` can be written.
#[unsafe(naked)]
pub unsafe extern "C" fn enter(data: *mut c_void, body: unsafe extern "C" fn(*mut c_void), resume_point: *mut usize) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "sub rsp, 8",
        // These let a debugger or a profiler follow the stack from a kernel to the host.
        ".cfi_def_cfa_offset 64",
        ".cfi_offset rbp, -16",
        ".cfi_offset rbx, -24",
        ".cfi_offset r12, -32",
        ".cfi_offset r13, -40",
        ".cfi_offset r14, -48",
        ".cfi_offset r15, -56",
        "stmxcsr [rsp]",
        "mov dword ptr [rsp + 4], 0x1f80",
        "ldmxcsr [rsp + 4]",
        "mov [rdx], rsp",
        "call rsi",
        "jmp {leave}",
        ".cfi_endproc",
        leave = sym leave,
    )
}

/// The second half of `enter`. It needs no register but the stack pointer.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    naked_asm!("ldmxcsr [rsp]", "add rsp, 8", "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp", "ret")
}

pub fn instruction_address(context: &ucontext_t) -> usize {
    context.uc_mcontext.gregs[REG_RIP as usize] as usize
}

/// Makes the interrupted thread return from [`enter`] when its signal handler returns.
pub fn resume(context: &mut ucontext_t, resume_point: usize) {
    context.uc_mcontext.gregs[REG_RSP as usize] = resume_point as i64;
    context.uc_mcontext.gregs[REG_RIP as usize] = leave as *const () as i64;
}
