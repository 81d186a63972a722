//! Translates the types of debug information.

use clift_ir::SourceType;
use clift_ir::debug::{Member, SourceTypeData};
use cranelift_entity::PrimaryMap;

use rustc_hash::FxHashMap;

use crate::llvm::{DebugFields, DebugNode};

#[derive(Default)]
pub struct SourceTypes {
    pub table: PrimaryMap<SourceType, SourceTypeData>,
    known: FxHashMap<DebugNode, SourceType>,
}

impl SourceTypes {
    /// Gives nothing for `void`, and for what a kernel has no values of, such as a function.
    pub fn translate(&mut self, node: Option<DebugNode>) -> Option<SourceType> {
        let node = node?;
        if let Some(&known) = self.known.get(&node) {
            return Some(known);
        }
        let fields = node.fields();
        let name = fields.name();
        let size = fields.bit_size / 8;
        let data = match fields.tag() {
            gimli::DW_TAG_base_type => SourceTypeData::Number { name, size, encoding: fields.number as u8 },
            gimli::DW_TAG_pointer_type => SourceTypeData::Pointer(self.translate(fields.ty)),
            gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
                SourceTypeData::Reference(self.translate(fields.ty))
            }
            gimli::DW_TAG_const_type => SourceTypeData::Const(self.translate(fields.ty)),
            gimli::DW_TAG_volatile_type => SourceTypeData::Volatile(self.translate(fields.ty)),
            gimli::DW_TAG_typedef => SourceTypeData::Typedef { name, of: self.translate(fields.ty) },
            gimli::DW_TAG_array_type => {
                let element = self.translate(fields.ty);
                let lengths: Vec<_> = node.elements().map(|dimension| dimension.number.max(0) as u64).collect();
                match lengths[..] {
                    [length] if fields.is_vector => SourceTypeData::Vector { element, length, size },
                    _ => SourceTypeData::Array { element, lengths },
                }
            }
            gimli::DW_TAG_enumeration_type => {
                let values = node.elements().map(|value| (value.name(), value.number)).collect();
                SourceTypeData::Enumeration { name, size, values }
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                return Some(self.record(node, &fields));
            }
            // Other qualifiers, such as `restrict` and `_Atomic`, do not change how a value is shown.
            _ => return self.translate(fields.ty),
        };
        Some(*self.known.entry(node).or_insert_with(|| self.table.push(data)))
    }

    /// A record is known before its members are, since they may point to it.
    fn record(&mut self, node: DebugNode, fields: &DebugFields) -> SourceType {
        let record = self.table.push(SourceTypeData::Incomplete { name: fields.name() });
        self.known.insert(node, record);
        if !fields.is_declaration {
            let takes_room = |it: &DebugFields| {
                matches!(it.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance) && !it.is_static
            };
            let member = |member: DebugFields| Member {
                name: member.name(),
                ty: self.translate(member.ty),
                bit_offset: member.bit_offset,
                bit_size: member.is_bit_field.then_some(member.bit_size),
            };
            let members = node.elements().filter(takes_room).map(member).collect();
            let is_union = fields.tag() == gimli::DW_TAG_union_type;
            self.table[record] =
                SourceTypeData::Record { name: fields.name(), is_union, size: fields.bit_size / 8, members };
        }
        record
    }
}

/// The bytes that a value of this type takes. Aliases and qualifiers have no size of their own.
pub fn size_of_type(node: Option<DebugNode>) -> u64 {
    let layers = std::iter::successors(node.map(DebugNode::fields), |fields| fields.ty.map(DebugNode::fields));
    layers.map(|fields| fields.bit_size.div_ceil(8)).find(|&size| size > 0).unwrap_or(0)
}
