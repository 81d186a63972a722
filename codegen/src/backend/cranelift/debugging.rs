//! The code that only the debugging tier has: statements, barriers that are calls, and stops that the driver asks for.
//!
//! In that tier every function takes the batch's frame as its second parameter.

use std::mem::offset_of;

use clift_ir::Value;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, SourceLoc, StackSlot, StackSlotData, StackSlotKind};
use cranelift_frontend::FunctionBuilder;

use super::values::{ALIGNED, Translator};
use crate::batch_header::{BatchHeader, BatchState};

/// The slot's first word holds the address of the batch's frame, from which the debugger finds every variable. Its second
/// word is only written, so that each line has an instruction of its own to break on.
pub fn add_debug_slot(b: &mut FunctionBuilder) -> StackSlot {
    b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 16, 3))
}

/// What a source location of Cranelift's stands for in this tier.
#[derive(Clone, Copy)]
pub struct StatementPart {
    pub statement: Value,
    /// This is the instruction to break on.
    pub is_start: bool,
}

impl StatementPart {
    pub fn within(statement: Value) -> SourceLoc {
        SourceLoc::new(statement.as_u32() << 1)
    }

    fn start_of(statement: Value) -> SourceLoc {
        SourceLoc::new(statement.as_u32() << 1 | 1)
    }

    pub fn at(location: SourceLoc) -> Option<Self> {
        let bits = location.bits();
        (!location.is_default()).then(|| Self { statement: Value::from_u32(bits >> 1), is_start: bits & 1 == 1 })
    }
}

impl Translator<'_> {
    pub fn batch_frame(&mut self) -> clif::Value {
        self.scalar(self.function.param(1))
    }

    pub fn header_field(&mut self, offset: usize) -> clif::Value {
        let frame = self.batch_frame();
        self.b.ins().load(I64, ALIGNED, frame, offset as i32)
    }

    fn set_header_field(&mut self, offset: usize, value: clif::Value) {
        let frame = self.batch_frame();
        self.b.ins().store(ALIGNED, value, frame, offset as i32);
    }

    fn store_in_slot(&mut self, value: clif::Value, slot: StackSlot, offset: i32) {
        let address = self.b.ins().stack_addr(I64, slot, offset);
        self.b.ins().store(ALIGNED, value, address, 0);
    }

    pub fn keep_frame_address(&mut self, slot: StackSlot) {
        let frame = self.batch_frame();
        self.store_in_slot(frame, slot, 0);
    }

    pub fn statement(&mut self, statement: Value, starts_line: bool, mask: Option<Value>) {
        self.b.set_srcloc(StatementPart::within(statement));
        if self.width > 1 {
            let mut lane = self.header_field(offset_of!(BatchHeader, preferred_lane));
            if let Some(mask) = mask {
                let active = self.bits(mask);
                let from_preferred = self.b.ins().ushr(active, lane);
                let one = self.b.ins().iconst(I64, 1);
                let is_active = self.b.ins().band(from_preferred, one);
                let first_active = self.b.ins().ctz(active);
                lane = self.b.ins().select(is_active, lane, first_active);
            }
            self.set_header_field(offset_of!(BatchHeader, shown_lane), lane);
        }
        if starts_line && let Some(slot) = self.debug_slot {
            self.b.set_srcloc(StatementPart::start_of(statement));
            let zero = self.b.ins().iconst(I64, 0);
            self.store_in_slot(zero, slot, 8);
            self.b.set_srcloc(StatementPart::within(statement));
        }
    }

    pub fn suspend(&mut self, state: BatchState) {
        let signature = self.word_signature(2, false);
        let callee = self.header_field(offset_of!(BatchHeader, suspend));
        let arguments = [self.batch_frame(), self.b.ins().iconst(I64, state as i64)];
        self.b.ins().call_indirect(signature, callee, &arguments);
    }

    /// The store after the trap keeps the address that the debugger sees within this statement.
    pub fn stop_if_wanted(&mut self) {
        let [stop, after] = [(); 2].map(|()| self.b.create_block());
        let wants_stop = self.header_field(offset_of!(BatchHeader, wants_stop));
        self.b.ins().brif(wants_stop, stop, &[], after, &[]);
        self.b.switch_to_block(stop);
        self.b.ins().debugtrap();
        let zero = self.b.ins().iconst(I64, 0);
        self.set_header_field(offset_of!(BatchHeader, wants_stop), zero);
        self.b.ins().jump(after, &[]);
        self.b.switch_to_block(after);
    }
}
