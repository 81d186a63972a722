//! Writes the DWARF for one piece of code: its lines and functions, and in the debugging tier its scopes and variables.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;

use clift_ir::debug::{DebugInfo, ScopeData, SourceFunction, Storage, Variable};
use clift_ir::{Func, Location, Scope, Space};
use gimli::constants::*;
use gimli::write::{self, Address, AttributeValue, DwarfUnit, EndianVec, Expression, FileId, LineProgram, LineString};
use gimli::write::{RangeList, Sections, Unit, UnitEntryId};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

use super::dwarf_types::{OwnTypes, TypeWriter, add_entry};
use super::facts::SourceFacts;
use crate::batch_header::{BatchHeader, WorkItem};
use crate::passes::lower::variables::SlotPlace;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// Gives the path and line that a user can open, for a file and line as the compiler knew them. The path is not
/// empty and has no null byte.
pub type FileMap<'a> = &'a dyn Fn(&str, u32) -> (String, u32);

/// The language in which the debugger is to read expressions.
#[derive(Clone, Copy)]
pub enum Dialect {
    /// With it gdb knows `v.xy`, but lldb shows no variables.
    OpenCl,
    C,
}

/// One row of the table of lines.
#[derive(Clone, Copy)]
struct Row {
    offset: usize,
    location: Location,
    starts_line: bool,
}

/// Gives each section with its name. The functions lie at these offsets from `address`.
pub fn write(
    source: SourceFacts,
    address: u64,
    functions: &[Range<usize>],
    files: FileMap,
    dialect: Dialect,
) -> write::Result<Vec<(&'static str, Vec<u8>)>> {
    let functions = source.lowered.functions.keys().zip(functions.iter().cloned());
    let mut described: Vec<_> = functions.map(|(id, range)| (id, rows_of(source, id, &range), range)).collect();
    described.retain(|(_, rows, _)| !rows.is_empty());
    let Some((_, first_rows, _)) = described.first() else { return Ok(Vec::new()) };
    let Location { file, line, .. } = first_rows[0].location;
    let (unit_name, _) = files(&source.module.files[file], line);

    let mut dwarf = DwarfUnit::new(ENCODING);
    let unit = &mut dwarf.unit;
    let [folder, name] = [".", &unit_name].map(|text| LineString::String(text.into()));
    unit.line_program = LineProgram::new(ENCODING, LineEncoding::default(), folder, None, name, None);
    let root = unit.get_mut(unit.root());
    root.set(DW_AT_name, AttributeValue::String(unit_name.into()));
    root.set(DW_AT_producer, AttributeValue::String("Clift".into()));
    let language = if matches!(dialect, Dialect::OpenCl) { DW_LANG_OpenCL } else { DW_LANG_C99 };
    root.set(DW_AT_language, AttributeValue::Language(language));
    root.set(DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));

    let mut writer = UnitWriter { unit, source, address, files };
    writer.set_ranges(writer.unit.root(), described.iter().map(|(_, _, range)| range.clone()));
    described.iter().for_each(|(_, rows, range)| writer.add_lines(rows, range));
    match &source.module.debug {
        Some(info) => {
            let own_types = OwnTypes::add(writer.unit);
            let mut writer = ScopeWriter { writer, info, types: TypeWriter::new(info), own_types };
            described.into_iter().for_each(|(id, _, range)| writer.add_function(id, range));
            writer.add_variables(writer.writer.unit.root(), &info.variables, Func::FIRST);
        }
        None => {
            for (id, _, range) in described {
                writer.add_function(&source.lowered.functions[id].name, range);
            }
        }
    }

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections)?;
    let mut written = Vec::new();
    sections.for_each(|id, section| {
        written.extend((!section.slice().is_empty()).then(|| (id.name(), section.slice().to_vec())));
        write::Result::Ok(())
    })?;
    Ok(written)
}

/// A function's rows, the first of which is at its start. It has none if it is the library's.
fn rows_of(source: SourceFacts, function: Func, range: &Range<usize>) -> Vec<Row> {
    let Some(info) = &source.module.debug else {
        let located = source.locations.iter().filter(|(offsets, _)| range.contains(&(offsets.start as usize)));
        let row = |&(ref offsets, location): &(Range<u32>, _)| Row {
            offset: offsets.start as usize,
            location,
            starts_line: true,
        };
        let mut rows: Vec<_> = located.map(row).collect();
        rows.iter_mut().take(1).for_each(|first| first.offset = range.start);
        return rows;
    };
    let statements = &source.statements[function].rows;
    let outermost = statements.first().and_then(|first| info.scopes_around(first.scope).last());
    let Some(declared) = outermost.and_then(|scope| info.scopes[scope].function.as_ref()) else { return Vec::new() };
    // SPIR-V gives a function no place of its own.
    let location = if declared.declaration.line == 0 { statements[0].location } else { declared.declaration };
    let prologue = Row { offset: range.start, location, starts_line: true };
    let body = statements.iter().map(|it| Row {
        offset: it.offset as usize,
        location: it.location,
        starts_line: it.starts_line,
    });
    std::iter::once(prologue).chain(body).collect()
}

struct UnitWriter<'a> {
    unit: &'a mut Unit,
    source: SourceFacts<'a>,
    address: u64,
    files: FileMap<'a>,
}

impl UnitWriter<'_> {
    fn file_and_line(&mut self, location: Location) -> (FileId, u64) {
        let (path, line) = (self.files)(&self.source.module.files[location.file], location.line);
        let program = &mut self.unit.line_program;
        (program.add_file(LineString::String(path.into()), program.default_directory(), None), line.into())
    }

    fn set_place(&mut self, entry: UnitEntryId, [file_attribute, line_attribute]: [DwAt; 2], location: Location) {
        if location.line == 0 {
            return;
        }
        let (file, line) = self.file_and_line(location);
        let entry = self.unit.get_mut(entry);
        entry.set(file_attribute, AttributeValue::FileIndex(Some(file)));
        entry.set(line_attribute, AttributeValue::Udata(line));
    }

    fn at(&self, offset: usize) -> Address {
        Address::Constant(self.address + offset as u64)
    }

    fn set_ranges(&mut self, entry: UnitEntryId, ranges: impl Iterator<Item = Range<usize>>) {
        let ranges =
            ranges.map(|range| write::Range::StartEnd { begin: self.at(range.start), end: self.at(range.end) });
        let list = RangeList(ranges.collect());
        let list = self.unit.ranges.add(list);
        self.unit.get_mut(entry).set(DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn add_lines(&mut self, rows: &[Row], function: &Range<usize>) {
        let start = self.at(function.start);
        self.unit.line_program.begin_sequence(Some(start));
        for (index, row) in rows.iter().enumerate() {
            let (file, line) = self.file_and_line(row.location);
            let written = self.unit.line_program.row();
            written.address_offset = (row.offset - function.start) as u64;
            (written.file, written.line) = (file, line);
            written.is_statement = row.starts_line;
            written.prologue_end = index == 1;
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(function.len() as u64);
    }

    /// Results are passed through memory, so a function has no type: a debugger would show a register as its value.
    fn add_function(&mut self, name: &str, range: Range<usize>) -> UnitEntryId {
        let id = add_entry(self.unit, self.unit.root(), DW_TAG_subprogram, name);
        let start = self.at(range.start);
        let mut frame_base = Expression::new();
        frame_base.op(DW_OP_call_frame_cfa);
        let entry = self.unit.get_mut(id);
        entry.set(DW_AT_low_pc, AttributeValue::Address(start));
        entry.set(DW_AT_high_pc, AttributeValue::Udata(range.len() as u64));
        entry.set(DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        entry.set(DW_AT_calling_convention, AttributeValue::CallingConvention(DW_CC_nocall));
        entry.set(DW_AT_external, AttributeValue::FlagPresent);
        id
    }
}

struct ScopeWriter<'a> {
    writer: UnitWriter<'a>,
    info: &'a DebugInfo,
    types: TypeWriter<'a>,
    own_types: OwnTypes,
}

impl ScopeWriter<'_> {
    /// The code of each scope, that of the scopes inside it included. A scope comes after its parent.
    fn ranges_of_scopes(&self, function: Func, end: usize) -> BTreeMap<Scope, Vec<Range<usize>>> {
        let rows = &self.writer.source.statements[function].rows;
        let ends = rows.iter().skip(1).map(|next| next.offset as usize).chain([end]);
        let mut scopes = BTreeMap::<Scope, Vec<Range<usize>>>::new();
        for (row, end) in rows.iter().zip(ends) {
            for scope in self.info.scopes_around(row.scope) {
                let ranges = scopes.entry(scope).or_default();
                match ranges.last_mut() {
                    Some(last) if last.end == row.offset as usize => last.end = end,
                    _ => ranges.push(row.offset as usize..end),
                }
            }
        }
        scopes
    }

    fn add_function(&mut self, function: Func, range: Range<usize>) {
        let mut entries = BTreeMap::<Scope, UnitEntryId>::new();
        for (scope, ranges) in self.ranges_of_scopes(function, range.end) {
            let data @ ScopeData { variables, .. } = &self.info.scopes[scope];
            let parent = data.parent.and_then(|parent| entries.get(&parent).copied());
            let entry = match (parent, &data.function) {
                (None, source) => self.add_outermost(source.as_ref(), range.clone()),
                (Some(parent), Some(source)) => self.add_inlined(parent, source),
                (Some(parent), None) if variables.is_empty() => parent,
                (Some(parent), None) => self.writer.unit.add(parent, DW_TAG_lexical_block),
            };
            if parent.is_some_and(|parent| parent != entry) {
                self.writer.set_ranges(entry, ranges.into_iter());
            }
            self.add_variables(entry, variables, function);
            if data.function.is_some() {
                self.add_own_variables(entry, variables, function);
            }
            entries.insert(scope, entry);
        }
    }

    fn add_outermost(&mut self, source: Option<&SourceFunction>, range: Range<usize>) -> UnitEntryId {
        let entry = self.writer.add_function(source.map_or("", |source| &source.name), range);
        if let Some(source) = source {
            self.writer.set_place(entry, [DW_AT_decl_file, DW_AT_decl_line], source.declaration);
        }
        entry
    }

    /// Debuggers find an inlined function's name through an entry that has no code.
    fn add_inlined(&mut self, parent: UnitEntryId, source: &SourceFunction) -> UnitEntryId {
        let unit = &mut *self.writer.unit;
        let origin = add_entry(unit, unit.root(), DW_TAG_subprogram, &source.name);
        unit.get_mut(origin).set(DW_AT_inline, AttributeValue::Inline(DW_INL_inlined));
        let entry = unit.add(parent, DW_TAG_inlined_subroutine);
        unit.get_mut(entry).set(DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        self.writer.set_place(origin, [DW_AT_decl_file, DW_AT_decl_line], source.declaration);
        self.writer.set_place(entry, [DW_AT_call_file, DW_AT_call_line], source.call);
        entry
    }

    fn add_variables(&mut self, parent: UnitEntryId, variables: &[Variable], function: Func) {
        let mut variables: Vec<_> = variables.iter().collect();
        variables.sort_by_key(|variable| variable.parameter.unwrap_or(u32::MAX));
        for variable in variables {
            let Some(place) = self.place_of(variable.storage, function) else { continue };
            let tag = if variable.parameter.is_some() { DW_TAG_formal_parameter } else { DW_TAG_variable };
            let unit = &mut *self.writer.unit;
            let entry = add_entry(unit, parent, tag, &variable.name);
            unit.get_mut(entry).set(DW_AT_location, AttributeValue::Exprloc(place));
            self.types.set_type(unit, entry, variable.ty);
        }
    }

    /// Adds `work_item`, and `shown_lane` where a batch has several. The user's own names come first.
    fn add_own_variables(&mut self, parent: UnitEntryId, users: &[Variable], function: Func) {
        let work_items = SlotPlace { start: size_of::<BatchHeader>() as u64, stride: size_of::<WorkItem>() as u64 };
        let mut own = vec![("work_item", self.own_types.work_item, work_items)];
        if self.writer.source.lowered.width > 1 {
            let place = SlotPlace { start: offset_of!(BatchHeader, shown_lane) as u64, stride: 0 };
            own.push(("shown_lane", self.own_types.word, place));
        }
        for (name, ty, place) in own.into_iter().filter(|(name, ..)| users.iter().all(|user| user.name != *name)) {
            let place = self.in_frame(place, function);
            let entry = add_entry(self.writer.unit, parent, DW_TAG_variable, name);
            self.writer.unit.get_mut(entry).set(DW_AT_location, AttributeValue::Exprloc(place));
            self.writer.unit.get_mut(entry).set(DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    /// Gives nothing for another kernel's local variable, or for one that the code never uses.
    fn place_of(&self, storage: Storage, function: Func) -> Option<Expression> {
        let source = self.writer.source;
        let mut place;
        match storage {
            Storage::Slot(slot) => place = self.in_frame(source.lowered.slots[function][slot], function),
            Storage::BehindSlot(slot) => {
                place = self.in_frame(source.lowered.slots[function][slot], function);
                place.op_deref();
            }
            Storage::Global(global) if source.module.globals[global].space == Space::Local => {
                let start = SlotPlace { start: offset_of!(BatchHeader, local_start) as u64, stride: 0 };
                place = self.in_frame(start, function);
                place.op_deref();
                place.op_plus_uconst(*source.local_offsets.get(&global)?);
            }
            Storage::Global(global) => {
                place = Expression::new();
                place.op_addr(Address::Constant(source.data_address + source.data_offsets[global]));
            }
        }
        Some(place)
    }

    /// The address of the shown lane's copy of something in the batch's frame.
    fn in_frame(&self, SlotPlace { start, stride }: SlotPlace, function: Func) -> Expression {
        let source = self.writer.source;
        let mut place = Expression::new();
        place.op_fbreg(source.statements[function].frame_address_offset);
        place.op_deref();
        if source.lowered.width > 1 && stride != 0 {
            place.op(DW_OP_dup);
            place.op_plus_uconst(offset_of!(BatchHeader, shown_lane) as u64);
            place.op_deref();
            place.op_constu(stride);
            place.op(DW_OP_mul);
            place.op(DW_OP_plus);
        }
        place.op_plus_uconst(start);
        place
    }
}
