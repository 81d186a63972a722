//! What a module says of its source. `places.cpp` is the other half.

use std::ffi::{CStr, c_char};

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use super::{Module, Value, borrowed};

/// A place in the source, with the name of the function or macro that it lies in, or of the variable declared there.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NamedPlace {
    name: *const c_char,
    name_length: usize,
    file: *const c_char,
    file_length: usize,
    pub line: u32,
    pub column: u32,
    pub is_macro: bool,
}

impl NamedPlace {
    pub fn name(&self) -> String {
        String::from_utf8_lossy(borrowed(self.name, self.name_length)).into()
    }

    pub fn file(&self) -> String {
        String::from_utf8_lossy(borrowed(self.file, self.file_length)).into()
    }
}

#[repr(C)]
struct Receiver<'a> {
    places: &'a mut Vec<NamedPlace>,
    receive: extern "C" fn(&mut Vec<NamedPlace>, &NamedPlace),
}

unsafe extern "C" {
    fn clift_places_of(instruction: LLVMValueRef, receiver: *mut std::ffi::c_void);
    fn clift_erase_named_metadata(module: LLVMModuleRef, name: *const c_char);
    fn clift_rename_file(module: LLVMModuleRef, from: *const u8, from_length: usize, to: *const u8, to_length: usize);
}

impl Value {
    /// An instruction's place, and then those of the uses of macros and the inlined calls that led there.
    pub fn places(self) -> Vec<NamedPlace> {
        extern "C" fn receive(places: &mut Vec<NamedPlace>, place: &NamedPlace) {
            places.push(*place);
        }
        let mut places = Vec::new();
        let mut receiver = Receiver { places: &mut places, receive };
        llvm!(clift_places_of(self.0, std::ptr::from_mut(&mut receiver).cast()));
        places
    }
}

impl Module<'_> {
    /// Changes a file's name in all debug locations.
    pub fn rename_file(&self, from: &str, to: &str) {
        llvm!(clift_rename_file(self.raw, from.as_ptr(), from.len(), to.as_ptr(), to.len()));
    }

    /// The named metadata of this name, as rows of strings. What is no string is empty.
    pub fn table(&self, name: &CStr) -> Vec<Vec<&'static [u8]>> {
        let count = llvm!(LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()));
        let mut rows = vec![std::ptr::null_mut(); count as usize];
        llvm!(LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), rows.as_mut_ptr()));
        let bytes = |cell: Value| {
            let mut length = 0;
            let start = if cell.0.is_null() { std::ptr::null() } else { llvm!(LLVMGetMDString(cell.0, &mut length)) };
            borrowed(start, length as usize)
        };
        rows.into_iter().map(|row| Value(row).operands().map(bytes).collect()).collect()
    }

    pub fn add_row(&self, table: &CStr, row: &[&[u8]]) {
        let context = self.context.raw();
        let string = |cell: &&[u8]| llvm!(LLVMMDStringInContext2(context, cell.as_ptr().cast(), cell.len()));
        let mut cells: Vec<_> = row.iter().map(string).collect();
        let node = llvm!(LLVMMDNodeInContext2(context, cells.as_mut_ptr(), cells.len()));
        llvm!(LLVMAddNamedMetadataOperand(self.raw, table.as_ptr(), LLVMMetadataAsValue(context, node)));
    }

    pub fn remove_table(&self, name: &CStr) {
        llvm!(clift_erase_named_metadata(self.raw, name.as_ptr()));
    }
}
