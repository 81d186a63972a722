//! Joins the functions that Cranelift compiled into one piece of code.

use std::ops::Range;

use clift_ir::{Block, Func, Function, Location, Op, Value};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, LibCall, StackSlot};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_entity::SecondaryMap;

use super::debugging::StatementPart;
use crate::backend::object::{FunctionStatements, ObjectCode, StatementRow, Symbol};
use crate::target::CACHE_LINE;

/// The return address and the caller's frame pointer, which lie above a function's own frame pointer.
const CALL_BYTES: u32 = 16;

enum Callee {
    Function(usize),
    Library(usize),
}

#[derive(Default)]
pub struct Linker {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    /// Where an absolute address goes.
    relocations: Vec<(usize, Callee)>,
    locations: Vec<(Range<u32>, Location)>,
    statements: SecondaryMap<Func, FunctionStatements>,
}

impl Linker {
    /// Takes the code that the context has just compiled, and gives its place.
    pub fn add_code(&mut self, context: &Context) -> Range<usize> {
        let buffer = &context.compiled_code().expect("the function was compiled").buffer;
        let start = self.bytes.len().next_multiple_of(CACHE_LINE as usize);
        self.bytes.resize(start, 0);
        self.bytes.extend(buffer.data());
        self.starts.push(start);
        for relocation in buffer.relocs() {
            let symbol = match (relocation.kind, &relocation.target) {
                (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ExternalName::User(name))) => {
                    Callee::Function(context.func.params.user_named_funcs()[*name].index as usize)
                }
                (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call))) => {
                    Callee::Library(library_function(*call) as usize)
                }
                other => panic!("an unexpected relocation: {other:?}"),
            };
            self.relocations.push((start + relocation.offset as usize, symbol));
        }
        start..self.bytes.len()
    }

    /// Follows `add_code`. The code's source locations are the numbers of IR values, and after those the numbers of blocks.
    pub fn add_locations(&mut self, function: &Function, context: &Context) {
        let buffer = &context.compiled_code().expect("the function was compiled").buffer;
        let start = self.bytes.len() - buffer.data().len();
        for span in buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default()) {
            let location = match span.loc.bits().checked_sub(function.insts.len() as u32) {
                None => function.insts[Value::from_u32(span.loc.bits())].location,
                Some(block) => function.blocks[Block::from_u32(block)].end_location,
            };
            let range = start as u32 + span.start..start as u32 + span.end;
            match self.locations.last_mut() {
                Some(last) if last.1 == location => last.0.end = range.end,
                _ if location.line != 0 => self.locations.push((range, location)),
                _ => {}
            }
        }
    }

    /// Follows `add_code` in the debugging tier, where the code's source locations are parts of statements.
    pub fn add_statements(&mut self, id: Func, function: &Function, context: &Context, debug_slot: Option<StackSlot>) {
        let buffer = &context.compiled_code().expect("the function was compiled").buffer;
        let start = (self.bytes.len() - buffer.data().len()) as u32;
        let mut rows = Vec::<StatementRow>::new();
        let mut latest = None;
        let mut end = 0;
        for span in buffer.get_srclocs_sorted() {
            let Some(StatementPart { statement, is_start }) = StatementPart::at(span.loc) else { continue };
            let Op::Statement { scope, .. } = *function.op(statement) else { continue };
            let location = function.insts[statement].location;
            let row = |offset, starts_line| StatementRow { offset: start + offset, location, scope, starts_line };
            let is_new = !rows.is_empty() && latest != Some(statement);
            // The moves that open a block have no location of their own.
            if is_new && end < span.start {
                rows.push(row(end, false));
            }
            if is_new || is_start {
                rows.push(row(span.start, is_start));
            }
            (latest, end) = (Some(statement), span.end);
        }
        let ends = rows.iter().skip(1).map(|next| next.offset).chain([self.bytes.len() as u32]);
        self.locations.extend(rows.iter().zip(ends).map(|(row, end)| (row.offset..end, row.location)));

        let layout = buffer.frame_layout().expect("compiled code has a frame");
        let stack_use = layout.frame_to_fp_offset + CALL_BYTES;
        let slot_offset = debug_slot.map_or(0, |slot| layout.stackslots[slot].offset);
        let frame_address_offset = i64::from(slot_offset) - i64::from(stack_use);
        self.statements[id] = FunctionStatements { start, rows, frame_address_offset, stack_use: stack_use.into() };
    }

    pub fn finish(self) -> ObjectCode {
        let resolve = |(at, callee): &(usize, Callee)| match *callee {
            Callee::Function(index) => (*at, Symbol::Inside(self.starts[index])),
            Callee::Library(address) => (*at, Symbol::Outside(address)),
        };
        let relocations = self.relocations.iter().map(resolve).collect();
        ObjectCode {
            bytes: self.bytes,
            relocations,
            locations: self.locations,
            hosts: Vec::new(),
            unwind_start: None,
            statements: self.statements,
        }
    }
}

/// What Cranelift calls where the CPU lacks an instruction.
fn library_function(call: LibCall) -> *const () {
    macro_rules! wrap {
        ($name:ident($($argument:ident),*): $ty:ty) => {{
            extern "C" fn wrapper($($argument: $ty),*) -> $ty {
                libm::$name($($argument),*)
            }
            wrapper as *const ()
        }};
    }
    match call {
        LibCall::CeilF32 => wrap!(ceilf(x): f32),
        LibCall::CeilF64 => wrap!(ceil(x): f64),
        LibCall::FloorF32 => wrap!(floorf(x): f32),
        LibCall::FloorF64 => wrap!(floor(x): f64),
        LibCall::TruncF32 => wrap!(truncf(x): f32),
        LibCall::TruncF64 => wrap!(trunc(x): f64),
        LibCall::NearestF32 => wrap!(rintf(x): f32),
        LibCall::NearestF64 => wrap!(rint(x): f64),
        LibCall::FmaF32 => wrap!(fmaf(x, y, z): f32),
        LibCall::FmaF64 => wrap!(fma(x, y, z): f64),
        other => panic!("Cranelift wants the library function {other}"),
    }
}
