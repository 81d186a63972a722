//! This thread's stack, and the stack on which its signal handlers run.
//!
//! Our code never leaves the stack of the thread that it runs on. A garbage collector such as Boehm's scans each
//! thread from its stack pointer to the top of its stack, and would crash if the two were in different mappings.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::{mem, ptr};

use super::files::reading_proc;
use super::pages::{Pages, Purpose};

const SIGNAL_STACK_SIZE: usize = 256 << 10;
/// What our handler needs beyond the registers that Linux saves. Unoptimized, it takes under 1 KiB.
const HANDLER_BYTES: usize = 2 << 10;

/// The addresses of this thread's stack. They are empty if the C library cannot tell.
pub(super) fn bounds() -> Range<usize> {
    thread_local! {
        static BOUNDS: OnceCell<Range<usize>> = const { OnceCell::new() };
    }
    // SAFETY: the attributes are read only if they have been filled, and are destroyed afterwards.
    let ask = || unsafe {
        let mut attributes = mem::zeroed();
        let mut start = ptr::null_mut();
        let mut size = 0;
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
        start as usize..start as usize + size
    };
    BOUNDS.with(|bounds| bounds.get_or_init(|| reading_proc(ask)).clone())
}

/// The bytes of stack that are left. In a coroutine or on a signal stack they are unknown, and count as none.
pub fn room() -> usize {
    let bounds = bounds();
    let here = (&raw const bounds) as usize;
    if bounds.contains(&here) { here - bounds.start } else { 0 }
}

/// A signal stack that we gave to a thread, and take back when the thread ends.
struct SignalStack(Pages);

fn current_signal_stack() -> libc::stack_t {
    // SAFETY: all zeros is a valid `stack_t`, and the call only writes to it.
    unsafe {
        let mut current = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut current);
        current
    }
}

/// Says whether the fault handler can run on this thread. A thread without a signal stack gets one, so that the handler
/// can run even when the thread's own stack is full. A thread that has one from the host keeps it.
pub(super) fn prepare_signal_stack() -> bool {
    thread_local! {
        static OURS: RefCell<Option<SignalStack>> = const { RefCell::new(None) };
    }
    let current = current_signal_stack();
    if current.ss_flags & libc::SS_DISABLE == 0 {
        return current.ss_size >= signal_frame_size() + HANDLER_BYTES;
    }
    // In an exit handler the thread-local is gone. The handler then runs on the thread's own stack.
    let _ = OURS.try_with(|ours| ours.replace(SignalStack::install()));
    true
}

/// The bytes that Linux pushes to call a handler. They depend on the CPU's vector registers.
fn signal_frame_size() -> usize {
    /// Enough for AVX-512, the widest that a kernel too old to tell the size supports.
    const FALLBACK: usize = 4 << 10;
    // SAFETY: `getauxval` has no requirements.
    match unsafe { libc::getauxval(libc::AT_MINSIGSTKSZ) } {
        0 => FALLBACK,
        size => size as usize,
    }
}

impl SignalStack {
    fn install() -> Option<Self> {
        let pages = Pages::new(SIGNAL_STACK_SIZE, Purpose::Thread).ok()?;
        let stack = libc::stack_t { ss_sp: pages.start() as *mut _, ss_flags: 0, ss_size: pages.size() };
        // SAFETY: `drop` takes the stack back before its pages go.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
        Some(Self(pages))
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        if current_signal_stack().ss_sp as usize == self.0.start() {
            let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
            // SAFETY: disabling a signal stack has no requirements.
            unsafe { libc::sigaltstack(&none, ptr::null_mut()) };
        }
    }
}
