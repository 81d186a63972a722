//! Finds the debugger that is attached to this process, and tells it of code that is made at run time.
//!
//! gdb and lldb share a JIT interface. They break on `__jit_debug_register_code`, and then read an ELF file from the memory
//! that `__jit_debug_descriptor` points to. A debugger that attaches later reads the descriptor's whole list.

use std::ffi::{CStr, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};
use std::sync::LazyLock;

use super::elf::LoadedFile;
use super::files::{as_path, read_trimmed};
use super::fork::PerProcess;
use super::processes;
use crate::sync::Lock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Debugger {
    Gdb,
    Lldb,
}

impl Debugger {
    /// The debugger that a program's name stands for, such as `gdbserver` or `lldb-22`.
    pub fn named(program: &str) -> Option<Self> {
        [("lldb", Self::Lldb), ("gdb", Self::Gdb)].into_iter().find(|(word, _)| program.contains(word)).map(|it| it.1)
    }

    /// Other tracers, such as `strace`, do not count.
    pub fn attached() -> Option<Self> {
        let status = read_trimmed("/proc/self/status")?;
        let tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:"))?.trim().parse().ok()?;
        (tracer != 0).then(|| Self::named(&processes::name(tracer)))?
    }
}

#[repr(C)]
struct CodeEntry {
    next: *mut CodeEntry,
    previous: *mut CodeEntry,
    file: *const u8,
    file_size: u64,
}

#[derive(Clone, Copy)]
#[repr(u32)]
enum Action {
    Register = 1,
    Unregister = 2,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant_entry: *mut CodeEntry,
    first_entry: *mut CodeEntry,
}

#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, relevant_entry: ptr::null_mut(), first_entry: ptr::null_mut() };

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    // The compiler must neither drop the call nor merge this function with another empty one.
    std::hint::black_box(&raw const __jit_debug_descriptor);
}

/// Guards the descriptor and its list.
static LIST: PerProcess<Lock<()>> = PerProcess::new();

/// The addresses of one definition of the interface.
#[derive(Clone, Copy)]
struct Interface {
    descriptor: usize,
    function: usize,
}

/// The first definition of the interface in this process, which is not ours if the host has a JIT compiler of its own. lldb
/// watches no other. gdb watches all, but takes the main program's descriptor for that of every library.
static FIRST_INTERFACE: LazyLock<Option<Interface>> = LazyLock::new(|| {
    loaded_files().into_iter().find_map(|(path, bias)| {
        let file = LoadedFile::open(&path).ok()?;
        let address = |name| file.address_of(name).map(|address| bias.wrapping_add(address as usize));
        Some(Interface {
            descriptor: address("__jit_debug_descriptor")?,
            function: address("__jit_debug_register_code")?,
        })
    })
});

/// The main program and its libraries in the order of their loading, each with the distance by which it was moved.
fn loaded_files() -> Vec<(PathBuf, usize)> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
        // SAFETY: the dynamic linker passes a valid description, and the pointer that it was given below.
        let (info, files) = unsafe { (&*info, &mut *files.cast::<Vec<(PathBuf, usize)>>()) };
        // SAFETY: the name is a string, which is empty for the main program.
        let name = unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes();
        let path = if name.is_empty() { Path::new("/proc/self/exe") } else { as_path(name) };
        files.push((path.into(), info.dlpi_addr as usize));
        0
    }
    let mut files = Vec::<(PathBuf, usize)>::new();
    // SAFETY: the callback gets the type that it expects.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut files).cast()) };
    files
}

/// An ELF file that debuggers know of until this is dropped.
pub struct Registration {
    entry: NonNull<CodeEntry>,
    _file: Vec<u8>,
}

// SAFETY: the entry is touched only under the list's lock.
unsafe impl Send for Registration {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(file: Vec<u8>) -> Self {
        let _list = LIST.get(Lock::default).lock();
        let descriptor = &raw mut __jit_debug_descriptor;
        // SAFETY: the lock is held, and each entry of the list lives until it has left it.
        unsafe {
            let next = (*descriptor).first_entry;
            let entry =
                CodeEntry { next, previous: ptr::null_mut(), file: file.as_ptr(), file_size: file.len() as u64 };
            let entry = NonNull::from(Box::leak(Box::new(entry)));
            if let Some(next) = next.as_mut() {
                next.previous = entry.as_ptr();
            }
            (*descriptor).first_entry = entry.as_ptr();
            notify(Action::Register, entry.as_ptr());
            Self { entry, _file: file }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _list = LIST.get(Lock::default).lock();
        let entry = self.entry.as_ptr();
        // SAFETY: as in `new`, which leaked the entry's box.
        unsafe {
            let CodeEntry { next, previous, .. } = *entry;
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => __jit_debug_descriptor.first_entry = next,
            }
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            notify(Action::Unregister, entry);
            drop(Box::from_raw(entry));
        }
    }
}

/// Has the attached debugger look at an entry. Another compiler's list is never changed, since its lock is not ours to take.
/// If that compiler announces code at the same instant, the debugger misses one of the two.
///
/// # Safety
/// The list's lock is held.
unsafe fn notify(action: Action, entry: *mut CodeEntry) {
    let Some(debugger) = Debugger::attached() else { return };
    let own = Interface {
        descriptor: &raw mut __jit_debug_descriptor as usize,
        function: __jit_debug_register_code as *const () as usize,
    };
    // A library may have been unloaded since it was found.
    let is_loaded = |interface: &Interface| super::library::path_at(interface.function).is_some();
    let first = FIRST_INTERFACE.filter(is_loaded).unwrap_or(own);
    let watched = if debugger == Debugger::Lldb { first } else { own };
    // SAFETY: the interface fixes the types of both symbols. These two fields mean something only during a call.
    unsafe {
        for descriptor in [own, first].map(|interface| interface.descriptor as *mut Descriptor) {
            (&raw mut (*descriptor).action).write_volatile(action as u32);
            (&raw mut (*descriptor).relevant_entry).write_volatile(entry);
        }
        std::mem::transmute::<usize, extern "C" fn()>(watched.function)();
    }
}
