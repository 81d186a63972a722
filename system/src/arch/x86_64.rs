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

/// Whether the instruction that ends these bytes may be a vector access under a mask. Some CPUs fire a watchpoint for a lane
/// that is masked off. Instructions cannot be decoded from their end, so this errs towards yes.
pub fn may_end_in_masked_access(code: &[u8]) -> bool {
    code.windows(5).any(|start| match *start {
        // AVX has `vmaskmov` and `vpmaskmov`, in its second map of opcodes.
        [0xc4, map, _, 0x2c..=0x2f | 0x8c | 0x8e, _] => map & 0x1f == 2,
        // The prefix of AVX-512 has a bit that is always set, and ends with the number of its mask register.
        [0x62, _, fixed, mask, _] => fixed & 4 != 0 && mask & 7 != 0,
        _ => false,
    })
}
