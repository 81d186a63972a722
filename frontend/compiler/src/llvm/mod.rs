//! A thin layer over LLVM's C API, so that the rest of the compiler has no `unsafe`.
//!
//! Values, types and blocks are bare handles. They are good until their context is dropped or a pass deletes them, and
//! each method says which kind of value it is for. Nothing checks that: the compiler has a process to itself so that a
//! slip costs one build.

/// Calls LLVM with handles that keep the rules above.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: the handles are alive and of the kinds that the call takes, as this module asks of its users.
        unsafe { $call }
    };
}

mod builder;
mod compute;
mod debug_info;
mod edit;
mod flow;
mod machine;
mod module;
mod places;
mod scopes;
mod symbols;
pub mod text;
mod types;
mod value;

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

pub use builder::Builder;
pub use debug_info::{DebugFields, DebugNode, DebugRecord};
pub use flow::latch_count;
use llvm_sys::prelude::LLVMValueRef;
pub use llvm_sys::{LLVMAtomicRMWBinOp as RmwOp, LLVMLinkage as Linkage, LLVMOpcode as Opcode};
pub use llvm_sys::{LLVMIntPredicate as IntPredicate, LLVMValueKind as ValueKind};
pub use module::{Context, DataLayout, Module};
pub use places::NamedPlace;
pub use types::{Shape, Type};
pub use value::{AttributePlace, Block, Value};

/// The address spaces of the `spir64` target.
pub mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

unsafe extern "C" {
    fn clift_inline_call(call: LLVMValueRef) -> bool;
    fn clift_expand_division(instruction: LLVMValueRef);
    fn clift_constant_word(value: LLVMValueRef, index: u32) -> u64;
    fn clift_constant_data(value: LLVMValueRef, length: &mut usize) -> *const c_char;
    fn clift_verify_function(function: LLVMValueRef) -> *mut c_char;
    fn clift_quoted_instruction(function: LLVMValueRef, complaints: *const u8, length: usize) -> LLVMValueRef;
    fn clift_lower_empty_assembly(call: LLVMValueRef);
    fn clift_forbid_reciprocal(instruction: LLVMValueRef);
    fn clift_opcode_name(value: LLVMValueRef) -> *const c_char;
    fn clift_on_no_memory(handler: extern "C" fn());
    fn clift_set_option(name: *const c_char, value: *const c_char);
}

/// Sets one of LLVM's command-line options, for the whole process.
pub fn set_option(name: &CStr, value: &CStr) {
    llvm!(clift_set_option(name.as_ptr(), value.as_ptr()));
}

/// Says what to call when an allocation fails, and when LLVM meets an error that it cannot return. Neither may return.
pub fn set_failure_handlers(out_of_memory: extern "C" fn(), fatal_error: fn(&[u8])) {
    static FATAL_ERROR: OnceLock<fn(&[u8])> = OnceLock::new();
    extern "C" fn on_fatal_error(reason: *const c_char) {
        if let Some(handler) = FATAL_ERROR.get() {
            handler(llvm!(CStr::from_ptr(reason)).to_bytes());
        }
    }
    FATAL_ERROR.get_or_init(|| fatal_error);
    llvm!(clift_on_no_memory(out_of_memory));
    llvm!(llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(on_fatal_error)));
}

/// Borrows a string that LLVM owns.
fn borrowed<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if length == 0 { &[] } else { llvm!(std::slice::from_raw_parts(start.cast(), length)) }
}

/// Copies and frees a string that LLVM handed over.
fn take_message(message: *mut c_char) -> String {
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(llvm_sys::core::LLVMDisposeMessage(message));
    text
}

/// Walks one of LLVM's linked lists.
fn chain<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(llvm!(next(item))))
}
