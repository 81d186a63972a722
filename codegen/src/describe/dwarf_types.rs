//! Writes the types of variables as entries of DWARF.

use std::mem::offset_of;

use clift_ir::SourceType;
use clift_ir::debug::{DebugInfo, Member, SourceTypeData};
use gimli::constants::*;
use gimli::write::{AttributeValue, Unit, UnitEntryId};
use rustc_hash::FxHashMap;

use crate::batch_header::WorkItem;

const WORD_SIZE: u64 = 8;

/// Adds an entry, with its name unless that is empty.
pub fn add_entry(unit: &mut Unit, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
    let entry = unit.add(parent, tag);
    if !name.is_empty() {
        unit.get_mut(entry).set(DW_AT_name, AttributeValue::String(name.into()));
    }
    entry
}

fn add_sized(unit: &mut Unit, tag: DwTag, name: &str, size: u64) -> UnitEntryId {
    let entry = add_entry(unit, unit.root(), tag, name);
    unit.get_mut(entry).set(DW_AT_byte_size, AttributeValue::Udata(size));
    entry
}

fn add_number(unit: &mut Unit, name: &str, size: u64, encoding: DwAte) -> UnitEntryId {
    let entry = add_sized(unit, DW_TAG_base_type, name, size);
    unit.get_mut(entry).set(DW_AT_encoding, AttributeValue::Encoding(encoding));
    entry
}

fn add_array(unit: &mut Unit, lengths: &[u64]) -> UnitEntryId {
    let entry = unit.add(unit.root(), DW_TAG_array_type);
    for &length in lengths {
        let dimension = unit.add(entry, DW_TAG_subrange_type);
        unit.get_mut(dimension).set(DW_AT_count, AttributeValue::Udata(length));
    }
    entry
}

/// The types of the variables that Clift adds to each function.
#[derive(Clone, Copy)]
pub struct OwnTypes {
    pub word: UnitEntryId,
    pub work_item: UnitEntryId,
}

impl OwnTypes {
    pub fn add(unit: &mut Unit) -> Self {
        let word = add_number(unit, "unsigned long", WORD_SIZE, DW_ATE_unsigned);
        let ids = add_array(unit, &[3]);
        unit.get_mut(ids).set(DW_AT_type, AttributeValue::UnitRef(word));
        let work_item = add_sized(unit, DW_TAG_structure_type, "clift_work_item", size_of::<WorkItem>() as u64);
        for (name, offset) in [
            ("global_id", offset_of!(WorkItem, global_id)),
            ("local_id", offset_of!(WorkItem, local_id)),
            ("group_id", offset_of!(WorkItem, group_id)),
        ] {
            let member = add_entry(unit, work_item, DW_TAG_member, name);
            unit.get_mut(member).set(DW_AT_type, AttributeValue::UnitRef(ids));
            unit.get_mut(member).set(DW_AT_data_member_location, AttributeValue::Udata(offset as u64));
        }
        Self { word, work_item }
    }
}

/// Writes each of the source's types when it is first needed.
pub struct TypeWriter<'a> {
    info: &'a DebugInfo,
    written: FxHashMap<SourceType, UnitEntryId>,
}

impl<'a> TypeWriter<'a> {
    pub fn new(info: &'a DebugInfo) -> Self {
        Self { info, written: FxHashMap::default() }
    }

    pub fn set_type(&mut self, unit: &mut Unit, entry: UnitEntryId, ty: Option<SourceType>) {
        if let Some(ty) = ty {
            let ty = self.written.get(&ty).copied().unwrap_or_else(|| self.write(unit, ty));
            unit.get_mut(entry).set(DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    /// A type is known before those that it is made from are written, since they may lead back to it.
    fn write(&mut self, unit: &mut Unit, ty: SourceType) -> UnitEntryId {
        let root = unit.root();
        let data = &self.info.types[ty];
        let (entry, made_from) = match *data {
            SourceTypeData::Number { ref name, size, encoding } => {
                (add_number(unit, name, size, DwAte(encoding)), None)
            }
            SourceTypeData::Pointer(to) => (add_sized(unit, DW_TAG_pointer_type, "", WORD_SIZE), to),
            SourceTypeData::Reference(to) => (add_sized(unit, DW_TAG_reference_type, "", WORD_SIZE), to),
            SourceTypeData::Const(of) => (unit.add(root, DW_TAG_const_type), of),
            SourceTypeData::Volatile(of) => (unit.add(root, DW_TAG_volatile_type), of),
            SourceTypeData::Typedef { ref name, of } => (add_entry(unit, root, DW_TAG_typedef, name), of),
            SourceTypeData::Array { element, ref lengths } => (add_array(unit, lengths), element),
            SourceTypeData::Vector { element, length, size } => {
                let entry = add_array(unit, &[length]);
                unit.get_mut(entry).set(DW_AT_GNU_vector, AttributeValue::FlagPresent);
                unit.get_mut(entry).set(DW_AT_byte_size, AttributeValue::Udata(size));
                (entry, element)
            }
            SourceTypeData::Record { ref name, is_union, size, .. } => {
                (add_sized(unit, if is_union { DW_TAG_union_type } else { DW_TAG_structure_type }, name, size), None)
            }
            SourceTypeData::Incomplete { ref name } => {
                let entry = add_entry(unit, root, DW_TAG_structure_type, name);
                unit.get_mut(entry).set(DW_AT_declaration, AttributeValue::FlagPresent);
                (entry, None)
            }
            SourceTypeData::Enumeration { ref name, size, ref values } => {
                let entry = add_sized(unit, DW_TAG_enumeration_type, name, size);
                for (name, value) in values {
                    let enumerator = add_entry(unit, entry, DW_TAG_enumerator, name);
                    unit.get_mut(enumerator).set(DW_AT_const_value, AttributeValue::Sdata(*value));
                }
                (entry, None)
            }
        };
        self.written.insert(ty, entry);
        self.set_type(unit, entry, made_from);
        if let SourceTypeData::Record { members, .. } = data {
            members.iter().for_each(|member| self.write_member(unit, entry, member));
        }
        entry
    }

    fn write_member(&mut self, unit: &mut Unit, record: UnitEntryId, member: &Member) {
        let entry = add_entry(unit, record, DW_TAG_member, &member.name);
        self.set_type(unit, entry, member.ty);
        let entry = unit.get_mut(entry);
        match member.bit_size {
            Some(bits) => {
                entry.set(DW_AT_bit_size, AttributeValue::Udata(bits));
                entry.set(DW_AT_data_bit_offset, AttributeValue::Udata(member.bit_offset));
            }
            None => entry.set(DW_AT_data_member_location, AttributeValue::Udata(member.bit_offset / 8)),
        }
    }
}
