//! Takes clang's instrumentation out of a module. `take.cpp` is the other half, and has the same types.

use llvm_sys::error::{LLVMConsumeError, LLVMErrorRef};
use llvm_sys::prelude::LLVMModuleRef;

use crate::error::{CompileError, Result};
use crate::llvm::Module;

/// What clang says of one function.
pub struct FunctionRecord {
    pub name: String,
    /// Clang made no code for it, and gives it one region.
    pub is_unused: bool,
    /// The file of each stretch of source that regions lie in: the body, and each use of a macro.
    pub files: Vec<String>,
    pub expressions: Vec<Expression>,
    /// The first is the whole body.
    pub regions: Vec<Region>,
}

#[derive(Clone, Copy)]
#[repr(C, u32)]
#[expect(dead_code, reason = "C++ makes the values")]
pub enum Term {
    Zero,
    /// Counters are numbered through the whole program.
    Counter(u32),
    Expression(u32),
}

#[derive(Clone, Copy)]
#[repr(C, u32)]
#[expect(dead_code, reason = "C++ makes the values")]
pub enum Expression {
    Difference(Term, Term),
    Sum(Term, Term),
}

/// Of several regions with one extent, the earliest kind here holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
#[expect(dead_code, reason = "C++ makes the values")]
pub enum RegionKind {
    Code,
    /// The use of a macro.
    Expansion,
    /// Comments, empty lines, and what the preprocessor left out.
    Skipped,
    /// The space between two pieces of code.
    Gap,
    Branch,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Region {
    pub kind: RegionKind,
    /// This and the next are indices into the record's files.
    pub file: u32,
    pub expanded_file: u32,
    /// A line and a column.
    pub start: [u32; 2],
    pub end: [u32; 2],
    pub count: Term,
    pub false_count: Term,
}

#[repr(C)]
struct Slice<T> {
    start: *const T,
    length: usize,
}

impl<T> Slice<T> {
    fn get(&self) -> &[T] {
        // SAFETY: C++ makes these from vectors that outlive them. Only an empty one may start at null.
        if self.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.start, self.length) } }
    }
}

#[repr(C)]
struct Record {
    name: Slice<u8>,
    is_unused: bool,
    files: Slice<Slice<u8>>,
    expressions: Slice<Expression>,
    regions: Slice<Region>,
}

unsafe extern "C" {
    fn clift_take_coverage(
        code: LLVMModuleRef,
        mapped: LLVMModuleRef,
        counters: &mut u32,
        state: *mut std::ffi::c_void,
        hear: extern "C" fn(&mut Vec<FunctionRecord>, &Record),
    ) -> LLVMErrorRef;
    fn clift_copy_without_counts(module: LLVMModuleRef) -> LLVMModuleRef;
}

/// Leaves calls that count in `code`, in place of clang's increments. Their counters come after the `counters` that there
/// are so far. `mapped` has clang's mapping of the same source, and may be the same module.
pub fn take_records(code: &Module, mapped: &Module, counters: &mut u32) -> Result<Vec<FunctionRecord>> {
    extern "C" fn hear(records: &mut Vec<FunctionRecord>, record: &Record) {
        let text = |bytes: &Slice<u8>| String::from_utf8_lossy(bytes.get()).into_owned();
        records.push(FunctionRecord {
            name: text(&record.name),
            is_unused: record.is_unused,
            files: record.files.get().iter().map(text).collect(),
            expressions: record.expressions.get().to_vec(),
            regions: record.regions.get().to_vec(),
        });
    }
    let mut records = Vec::new();
    // SAFETY: the modules are alive, and only `hear` uses the state, during the call.
    let error = unsafe { clift_take_coverage(code.raw(), mapped.raw(), counters, (&raw mut records).cast(), hear) };
    if error.is_null() {
        return Ok(records);
    }
    // SAFETY: the error is ours to free.
    unsafe { LLVMConsumeError(error) };
    Err(CompileError::new("internal compiler error: clang's coverage mapping is malformed"))
}

/// Program binaries never hold counts, so one that was saved while coverage was measured is like any other.
pub fn bitcode_without_counts(module: &Module) -> Vec<u8> {
    // SAFETY: the module is alive, and the copy is ours to keep.
    unsafe { module.context.adopt(clift_copy_without_counts(module.raw())) }.bitcode()
}
