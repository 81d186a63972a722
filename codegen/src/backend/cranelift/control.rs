//! Walks a function's blocks: phis, branches, calls, and the choice of code for each instruction.

use std::mem::offset_of;

use clift_abi::HostFunction;
use clift_ir::{Block, Cfg, Func, Function, Op, Terminator, Type, Value};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, ExtFuncData, ExternalName, InstBuilder};
use cranelift_codegen::ir::{SourceLoc, StackSlot, StackSlotData, StackSlotKind, UserExternalName};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;

use super::debugging::{StatementPart, add_debug_slot};
use super::isa::CraneliftIsa;
use super::values::{ALIGNED, Form, Translator, scalar_type, signature, vector_type};
use crate::analysis::access::{Transfer, is_padded, is_zero_in_first_lane};
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{Shape, Shapes};
use crate::batch_header::{BatchHeader, BatchState};
use crate::context::TaskContext;
use crate::error::Error;
use crate::pipeline::Lowered;
use crate::settings::HostFunctionLookup;
use crate::ssa::edit::{homes, placed};

/// Gives the slot that leads a debugger to the function's variables, if it has one.
pub fn translate(
    mut b: FunctionBuilder,
    lowered: &Lowered,
    function: &Function,
    isa: &CraneliftIsa,
    hosts: HostFunctionLookup,
) -> Result<Option<StackSlot>, Error> {
    let cfg = Cfg::new(function);
    let shapes = lowered.shapes(function, &cfg);
    let early = early_forms(function, &cfg, &shapes);
    b.func.signature = signature(isa, function.params.len(), false);
    // Cranelift keeps each location as its distance from the first, and takes a distance of -1 for no location.
    b.func.params.ensure_base_srcloc(SourceLoc::new(0));
    // Both slots grow as instructions need them.
    let mut empty_slot = || b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 4));
    let scratch = empty_slot();
    let staging = empty_slot();
    let is_statement = |(_, value)| matches!(function.op(value), Op::Statement { .. });
    let debug_slot = (lowered.for_debugger && placed(function, &cfg).any(is_statement)).then(|| add_debug_slot(&mut b));
    let blocks: FxHashMap<_, _> = cfg.order().iter().map(|&block| (block, b.create_block())).collect();
    b.append_block_params_for_function_params(blocks[&Function::ENTRY]);
    let mut e = Translator {
        b,
        function,
        shapes: &shapes,
        isa,
        width: lowered.width,
        lane_key: lowered.order.lane_key(lowered.width),
        defined: SecondaryMap::new(),
        derived: FxHashMap::default(),
        cfg: &cfg,
        block: Function::ENTRY,
        scratch,
        scratch_used: 0,
        staging,
        for_debugger: lowered.for_debugger,
        debug_slot,
    };
    for &block in cfg.order() {
        function.phis(block).iter().for_each(|&phi| e.declare_phi(phi, blocks[&block]));
    }

    // In the debugging tier, code belongs to the latest statement that dominates it.
    let mut last_statements = SecondaryMap::<Block, Option<Value>>::new();
    for &block in cfg.order() {
        e.b.switch_to_block(blocks[&block]);
        e.block = block;
        if function.blocks[block].is_rare && block != Function::ENTRY {
            e.b.set_cold_block(blocks[&block]);
        }
        // A derived form is cheap to make again, and kept for long it would spill.
        if !follows_test_of_access(function, &cfg, block) {
            e.derived.clear();
        }
        let block_number = function.insts.len() as u32 + block.as_u32();
        if lowered.for_debugger {
            last_statements[block] = cfg.dominator(block).and_then(|above| last_statements[above]);
            e.b.set_srcloc(last_statements[block].map(StatementPart::within).unwrap_or_default());
        } else {
            e.b.set_srcloc(SourceLoc::new(block_number));
        }
        for &value in &function.blocks[block].insts {
            if !lowered.for_debugger {
                let has_line = function.insts[value].location.line != 0;
                e.b.set_srcloc(SourceLoc::new(if has_line { value.as_u32() } else { block_number }));
            } else if is_statement((block, value)) {
                last_statements[block] = Some(value);
            }
            e.scratch_used = 0;
            e.instruction(value, hosts)?;
            if let Some(form) = early[value] {
                let registers = e.get(value, form);
                e.define(value, form, registers);
            }
        }
        e.terminator(block, &blocks);
    }
    e.b.seal_all_blocks();
    e.b.finalize(isa.isa_for(0).frontend_config());
    Ok(debug_slot)
}

/// Whether a block continues the one above it, from which only a branch to a rare arm parts it.
fn follows_test_of_access(function: &Function, cfg: &Cfg, block: Block) -> bool {
    let has_rare_arm =
        |above: Block| function.blocks[above].end.successors().iter().any(|&to| function.blocks[to].is_rare);
    cfg.dominator(block).is_some_and(has_rare_arm)
}

/// The form that a value should take where it is defined, rather than at each use: a mask's bits, which many accesses
/// test, and a splat that a loop would repeat or that can come straight from memory.
fn early_forms(function: &Function, cfg: &Cfg, shapes: &Shapes) -> SecondaryMap<Value, Option<Form>> {
    let loops = Loops::new(function, cfg);
    let homes = homes(function, cfg);
    let mut forms = SecondaryMap::new();
    for (block, value) in placed(function, cfg) {
        let inst = &function.insts[value];
        let tested = match inst.op {
            Op::Ballot(mask) => Some(mask),
            Op::Load { access, .. } | Op::Store { access, .. } if is_padded(access.space) => None,
            _ => inst.mask,
        };
        tested.into_iter().for_each(|mask| forms[mask] = Some(Form::Bits));
        if shapes.of(value) == Shape::Varying && inst.op.is_pure() && !matches!(inst.op, Op::Shuffle(..) | Op::Pack(_))
        {
            let count = match inst.op {
                Op::Binary(op, _, count) if super::vector::is_shift(op) => Some(count),
                _ => None,
            };
            inst.op.for_each_operand(|operand| {
                let is_loaded = matches!(function.op(operand), Op::Load { .. } | Op::Part(..) | Op::Restore { .. });
                let pays = is_loaded || loops.depth(block) > loops.depth(homes[operand]);
                if pays && shapes.of(operand) != Shape::Varying && Some(operand) != count {
                    forms[operand].get_or_insert(Form::Splat);
                }
            });
        }
    }
    forms
}

impl Translator<'_> {
    fn form_of(&self, value: Value) -> Form {
        if self.shapes.of(value) == Shape::Varying { Form::Vector } else { Form::Scalar }
    }

    fn declare_phi(&mut self, phi: Value, block: clif::Block) {
        let ty = self.function.ty(phi);
        let form = self.form_of(phi);
        let (ty, count) =
            if form == Form::Vector { (vector_type(ty), self.register_count(ty)) } else { (scalar_type(ty), 1) };
        let registers = (0..count).map(|_| self.b.append_block_param(block, ty)).collect();
        self.define(phi, form, registers);
    }

    fn phi_inputs(&mut self, from: Block, to: Block) -> Vec<BlockArg> {
        let function = self.function;
        let inputs = function.phis(to).iter().filter_map(|&phi| Some((phi, function.phi_input(phi, from)?)));
        inputs.flat_map(|(phi, input)| self.get(input, self.form_of(phi))).map(BlockArg::Value).collect()
    }

    fn terminator(&mut self, block: Block, blocks: &FxHashMap<Block, clif::Block>) {
        match self.function.blocks[block].end {
            Terminator::Jump(to) => {
                let inputs = self.phi_inputs(block, to);
                self.b.ins().jump(blocks[&to], &inputs);
            }
            Terminator::Branch(condition, yes, no) => {
                let [yes_inputs, no_inputs] = [yes, no].map(|to| self.phi_inputs(block, to));
                let condition = self.scalar(condition);
                self.b.ins().brif(condition, blocks[&yes], &yes_inputs, blocks[&no], &no_inputs);
            }
            Terminator::Return(_) => _ = self.b.ins().return_(&[]),
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn instruction(&mut self, value: Value, hosts: HostFunctionLookup) -> Result<(), Error> {
        let inst = &self.function.insts[value];
        // A mask has at least one lane, so a uniform one has all.
        let mask = inst.mask.filter(|&mask| !self.shapes.is_uniform(mask));
        let transfer = || Transfer { mask, ..Transfer::of(self.function, value).expect("this is a load or store") };
        match inst.op {
            Op::Phi(_) => {}
            Op::Param(index) => {
                let entry = self.b.func.layout.entry_block().or(self.b.current_block()).expect("a block is open");
                self.define_scalar(value, self.b.block_params(entry)[index as usize]);
                if index == 1
                    && let Some(slot) = self.debug_slot
                {
                    self.keep_frame_address(slot);
                }
            }
            Op::Part(whole, index) => {
                let (form, registers) = self.defined[whole][index as usize].clone();
                self.define(value, form, registers);
            }
            Op::Load { .. } => self.load(value, transfer()),
            Op::Store { ref values, .. } => self.store(transfer(), values),
            Op::StagingBuffer(bytes) => {
                let slot = &mut self.b.func.sized_stack_slots[self.staging];
                slot.size = slot.size.max(bytes);
                let address = self.b.ins().stack_addr(I64, self.staging, 0);
                self.define_scalar(value, address);
            }
            Op::CopyLanes { to, from, bytes } => {
                let from = self.places(from);
                let to = self.places(to);
                self.copy_lanes(mask, from, to, bytes);
            }
            Op::Atomic { .. } | Op::CompareExchange { .. } => self.atomic(value, mask),
            Op::Fence => _ = self.b.ins().fence(),
            Op::Ballot(predicate) => {
                let mut bits = self.bits(predicate);
                if let Some(mask) = mask {
                    let active = self.bits(mask);
                    bits = self.b.ins().band(bits, active);
                }
                self.define_scalar(value, bits);
            }
            Op::Shuffle(source, lane) => self.shuffle_lanes(value, source, lane),
            Op::Call(callee, ref arguments) => self.call(callee, arguments),
            Op::Host(ref name, ref arguments) => {
                let host = hosts(name).ok_or_else(|| Error::UnknownHostFunction(name.clone()))?;
                self.call_host(value, host, arguments, mask);
            }
            Op::Save { frame, offset, stride, value } => {
                let frame = self.scalar(frame);
                let registers = self.get(value, stride.map_or(Form::Vector, |_| Form::Scalar));
                self.store_registers(&registers, ALIGNED, frame, offset);
            }
            Op::Restore { frame, offset, .. } => self.restore(value, frame, offset, inst.ty),
            Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Cast(..) | Op::Select(..) | Op::Fma(..) => {
                self.arithmetic(value)
            }
            Op::Offset(..) | Op::Query(..) | Op::Pack(_) => self.arithmetic(value),
            Op::Statement { starts_line, .. } => self.statement(value, starts_line, mask),
            Op::Barrier if self.for_debugger => self.suspend(BatchState::Waiting),
            Op::Yield if self.for_debugger => self.suspend(BatchState::Yielded),
            Op::Const(_) | Op::Unused => unreachable!("a constant lies in no block"),
            Op::Count { .. } => unreachable!("a count is lowered by a pass"),
            Op::StoreNonTemporal { .. } | Op::Prefetch(_) => unreachable!("only the optimizing tier manages caches"),
            Op::MulAdd(..) | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Key(_) | Op::Barrier | Op::Yield => {
                unreachable!("{:?} is lowered by a pass", inst.op)
            }
        }
        if self.debug_slot.is_some() && matches!(inst.op, Op::Call(..) | Op::Host(..)) {
            self.stop_if_wanted();
        }
        Ok(())
    }

    fn arithmetic(&mut self, value: Value) {
        if self.shapes.of(value) == Shape::Varying {
            return self.vector_operation(value);
        }
        let op = self.function.op(value);
        let result = if let Op::Offset(pointer, bytes) = *op
            && is_zero_in_first_lane(self.function, bytes)
        {
            self.scalar(pointer)
        } else {
            let mut operands = Vec::new();
            op.for_each_operand(|operand| operands.push(self.scalar(operand)));
            self.scalar_operation(value, &operands)
        };
        self.define_scalar(value, result);
    }

    fn restore(&mut self, value: Value, frame: Value, offset: i32, ty: Type) {
        let frame = self.scalar(frame);
        if self.form_of(value) == Form::Vector {
            let registers = self.load_registers(ty, ALIGNED, frame, offset);
            self.define(value, Form::Vector, registers);
        } else {
            let scalar = self.b.ins().load(scalar_type(ty), ALIGNED, frame, offset);
            self.define_scalar(value, scalar);
        }
    }

    fn call(&mut self, callee: Func, arguments: &[Value]) {
        let signature = self.word_signature(arguments.len(), false);
        let name = self.b.func.declare_imported_user_function(UserExternalName::new(0, callee.as_u32()));
        let data = ExtFuncData { name: ExternalName::User(name), signature, colocated: false, patchable: false };
        let callee = self.b.import_function(data);
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.scalar(argument)).collect();
        self.b.ins().call(callee, &arguments);
        // The call has spilled every vector, so those that can be made again are not worth keeping.
        self.derived.clear();
    }

    fn call_host(&mut self, value: Value, host: HostFunction, arguments: &[Value], mask: Option<Value>) {
        let signature = self.word_signature(if self.for_debugger { 7 } else { 6 }, true);
        let context = self.scalar(self.function.param(0));
        let sources: Vec<_> = arguments.iter().map(|&argument| self.source(argument)).collect();
        self.define_by_lane(value, mask, 0, |e, lane| {
            let mut words = vec![e.b.ins().load(I64, ALIGNED, context, offset_of!(TaskContext, environment) as i32)];
            words.extend(sources.iter().map(|&source| e.read(source, lane)));
            words.resize(6, e.b.ins().iconst(I64, 0));
            let mut address = e.b.ins().iconst(I64, host as usize as i64);
            if e.for_debugger {
                // The runner makes the call, and adds the environment itself.
                words.remove(0);
                words.extend([e.batch_frame(), address]);
                address = e.header_field(offset_of!(BatchHeader, call_host));
            }
            let call = e.b.ins().call_indirect(signature, address, &words);
            e.b.inst_results(call)[0]
        });
    }
}
