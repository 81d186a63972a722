//! LLVM's debug information: locations, scopes, variables and types.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use super::{Module, Value, borrowed};

/// A location, scope, variable, type, or element of a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct DebugNode(NonNull<c_void>);

/// The fields of every kind of node. Those that a kind lacks are zero.
#[repr(C)]
pub struct DebugFields {
    name: *const c_char,
    file: *const c_char,
    name_length: usize,
    file_length: usize,
    /// The function or block around a location, block or variable.
    pub scope: Option<DebugNode>,
    /// The location of the call that a location's code replaced.
    pub inlined_at: Option<DebugNode>,
    /// A variable's type, or the one that a type is made from.
    pub ty: Option<DebugNode>,
    pub bit_size: u64,
    pub bit_offset: u64,
    /// A parameter's position from one, a number's encoding, a dimension's length or an enumerator's value.
    pub number: i64,
    tag: u32,
    pub line: u32,
    pub column: u32,
    element_count: u32,
    pub is_vector: bool,
    pub is_declaration: bool,
    pub is_bit_field: bool,
    pub is_static: bool,
}

/// Gives a variable's address, or a value that it has from here on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DebugRecord {
    pub variable: DebugNode,
    pub location: DebugNode,
    operand: LLVMValueRef,
    /// Where in the variable the value starts.
    pub bit_offset: u64,
    pub is_address: bool,
}

unsafe extern "C" {
    fn clift_debug_fields(node: DebugNode, fields: *mut DebugFields);
    fn clift_debug_element(composite: DebugNode, index: u32) -> Option<DebugNode>;
    fn clift_debug_variable_of_global(variable: LLVMValueRef) -> Option<DebugNode>;
    fn clift_describes_variables(module: LLVMModuleRef) -> bool;
    fn clift_debug_records(
        instruction: LLVMValueRef,
        visit: extern "C" fn(*mut c_void, &DebugRecord),
        state: *mut c_void,
    );
    fn clift_drop_address_spaces(function: LLVMValueRef);
    fn clift_describe_assignments(function: LLVMValueRef);
}

impl DebugNode {
    pub fn fields(self) -> DebugFields {
        let mut fields = MaybeUninit::uninit();
        llvm!(clift_debug_fields(self, fields.as_mut_ptr()));
        llvm!(fields.assume_init())
    }

    /// The members, dimensions or enumerators of a type.
    pub fn elements(self) -> impl Iterator<Item = DebugFields> {
        (0..self.fields().element_count)
            .filter_map(move |index| llvm!(clift_debug_element(self, index)))
            .map(Self::fields)
    }
}

impl DebugFields {
    pub fn name(&self) -> String {
        String::from_utf8_lossy(borrowed(self.name, self.name_length)).into()
    }

    pub fn file(&self) -> &'static [u8] {
        borrowed(self.file, self.file_length)
    }

    pub fn tag(&self) -> gimli::DwTag {
        gimli::DwTag(self.tag as u16)
    }
}

impl DebugRecord {
    pub fn operand(&self) -> Value {
        Value(self.operand)
    }
}

impl Module<'_> {
    /// Whether any of the module's sources was compiled with more debug information than lines.
    pub fn describes_variables(&self) -> bool {
        llvm!(clift_describes_variables(self.raw))
    }
}

impl Value {
    /// Of an instruction.
    pub fn debug_location(self) -> Option<DebugNode> {
        NonNull::new(llvm!(LLVMInstructionGetDebugLoc(self.0)).cast()).map(DebugNode)
    }

    /// The records that stand before an instruction.
    pub fn debug_records(self) -> Vec<DebugRecord> {
        extern "C" fn keep(records: *mut c_void, record: &DebugRecord) {
            llvm!(&mut *records.cast::<Vec<DebugRecord>>()).push(*record);
        }
        let mut records = Vec::<DebugRecord>::new();
        llvm!(clift_debug_records(self.0, keep, (&raw mut records).cast()));
        records
    }

    /// What the source says of a variable that is not private.
    pub fn debug_variable(self) -> Option<DebugNode> {
        llvm!(clift_debug_variable_of_global(self.0))
    }

    /// Makes the addresses in a function's records plain ones.
    pub fn drop_address_spaces_of_records(self) {
        llvm!(clift_drop_address_spaces(self.0));
    }

    /// Gives a function a record for each store to a variable that may be promoted, in place of that of its address.
    pub fn describe_assignments(self) {
        llvm!(clift_describe_assignments(self.0));
    }
}
