//! Walks a function's blocks: phis, branches and calls.

use std::fmt::Write;

use clift_ir::{Block, Cfg, Func, Function, Op, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;

use super::divider::left_to_divider;
use super::module::{FIRST_SCOPE, ModuleTables};
use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::analysis::access::Transfer;
use crate::analysis::lane_offsets::constant_lanes;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::Shape;
use crate::pipeline::Lowered;
use crate::ssa::edit::{homes, used_values};
use crate::target::VectorTarget;

/// An estimate of how often a test of an access holds. It need only be high enough to decide LLVM's layout.
const RARE_SECOND_ARM: &str = ", !prof !{!\"branch_weights\", i32 50, i32 1}";
const STAGING_BUFFER: &str = "%staging";

pub fn list(operands: &[Operand]) -> String {
    operands.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ")
}

/// The `[value, block]` pairs of each phi.
type PhiInputs = SecondaryMap<Value, Vec<String>>;

pub fn write_function(lowered: &Lowered, id: Func, target: VectorTarget, tables: &mut ModuleTables) -> String {
    let function = &lowered.functions[id];
    let cfg = Cfg::new(function);
    let shapes = lowered.shapes(function, &cfg);
    let loops = Loops::new(function, &cfg);
    let mut w = LlvmWriter {
        function,
        shapes: &shapes,
        tables,
        target,
        width: lowered.width,
        lane_key: lowered.order.lane_key(lowered.width),
        values: SecondaryMap::new(),
        loops: &loops,
        left_to_divider: left_to_divider(function, &cfg, &shapes, &loops),
        homes: homes(function, &cfg),
        used: used_values(function, &cfg),
        block: Function::ENTRY,
        splats: SecondaryMap::new(),
        late_texts: SecondaryMap::new(),
        allocas: String::new(),
        staging_bytes: 0,
        body: String::new(),
        location: 0,
        names: 0,
    };
    let locate = |w: &mut LlvmWriter, location| {
        w.location = FIRST_SCOPE + lowered.functions.len() + w.tables.locations.number((id.as_u32(), location));
    };
    locate(&mut w, Default::default());
    let mut texts = Vec::new();
    let mut inputs = PhiInputs::new();
    for &block in cfg.order() {
        w.block = block;
        let end_location = function.blocks[block].end_location;
        locate(&mut w, end_location);
        for &value in &function.blocks[block].insts {
            let location = function.insts[value].location;
            locate(&mut w, if location.line == 0 { end_location } else { location });
            w.values[value] = w.instruction(value);
        }
        let body = std::mem::take(&mut w.body);
        w.terminator(block, &mut inputs);
        texts.push((body, std::mem::take(&mut w.body)));
    }
    for (&block, (body, end)) in cfg.order().iter().zip(texts) {
        w.label(&format!("%{block}"));
        for &phi in function.phis(block) {
            let Operand { ty, name } = w.values[phi][0].clone();
            _ = writeln!(w.body, "  {name} = phi {ty} {}", inputs[phi].join(", "));
        }
        w.body.extend([&*body, &w.late_texts[block], &end]);
    }

    let params: Vec<_> = (0..function.params.len()).map(|index| w.scalar(function.param(index))).collect();
    let params = list(&params);
    let scope = FIRST_SCOPE + id.as_u32() as usize;
    let entry = cfg.order()[0];
    let linkage = if id == Func::FIRST { "" } else { "internal " };
    let rarity = if function.is_rare() { "cold " } else { "" };
    let mut allocas = w.allocas;
    if w.staging_bytes > 0 {
        _ = writeln!(allocas, "  {STAGING_BUFFER} = alloca [{} x i8], align 16", w.staging_bytes);
    }
    let body = w.body;
    format!(
        "define {linkage}void @{id}({params}) {rarity}#0 !dbg !{scope} {{\n{allocas}  br label %{entry}\n{body}}}\n"
    )
}

impl LlvmWriter<'_> {
    /// Ends in a block of its own, so that phis can name it however many the instructions made.
    fn terminator(&mut self, block: Block, inputs: &mut PhiInputs) {
        let function = self.function;
        let last = format!("%{block}.end");
        self.statement(format_args!("br label {last}"));
        self.label(&last);
        let end = &function.blocks[block].end;
        for &phi in end.successors().into_iter().flat_map(|to| function.phis(to)) {
            let Some(input) = function.phi_input(phi, block) else { continue };
            let input = if self.shapes.of(phi) == Shape::Varying { self.vector(input) } else { self.scalar(input) };
            inputs[phi].push(format!("[{}, {last}]", input.name));
        }
        match *end {
            Terminator::Jump(to) => self.statement(format_args!("br label %{to}")),
            Terminator::Branch(condition, yes, no) => {
                let condition = self.scalar(condition);
                let weights = if function.blocks[no].is_rare { RARE_SECOND_ARM } else { "" };
                self.statement(format_args!("br {condition}, label %{yes}, label %{no}{weights}"));
            }
            Terminator::Return(_) => self.statement("ret void"),
        }
    }

    /// Gives the instruction's result, or its parts.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn instruction(&mut self, value: Value) -> Vec<Operand> {
        let inst = &self.function.insts[value];
        // A mask has at least one lane, so a uniform one has all.
        let mask = inst.mask.filter(|&mask| !self.shapes.is_uniform(mask));
        let transfer = || Transfer { mask, ..Transfer::of(self.function, value).expect("this is a load or store") };
        let mut results = Vec::new();
        match inst.op {
            Op::Param(index) => results.push(LlvmType::scalar(inst.ty).named(format_args!("%a{index}"))),
            Op::Phi(_) => results.push(self.held_type(value).named(self.fresh())),
            Op::Part(whole, index) => results.push(self.values[whole][index as usize].clone()),
            Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Cast(..) | Op::Select(..) | Op::Fma(..) => {
                results.push(self.arithmetic(value))
            }
            Op::Offset(..) | Op::Query(..) => results.push(self.arithmetic(value)),
            Op::Load { .. } => results = self.load(transfer()),
            Op::Store { ref values, .. } => self.store(transfer(), values),
            Op::StoreNonTemporal { pointer, ref values } => self.store_non_temporal(pointer, values),
            Op::Atomic { .. } | Op::CompareExchange { .. } | Op::Host(..) => results.push(self.for_active(value, mask)),
            Op::StagingBuffer(bytes) => {
                self.staging_bytes = self.staging_bytes.max(bytes);
                results.push(LlvmType::scalar(Type::Ptr).named(STAGING_BUFFER));
            }
            Op::CopyLanes { to, from, bytes } => self.copy_lanes(to, from, bytes, mask),
            Op::Prefetch(pointer) => self.prefetch(pointer),
            Op::Fence => self.statement("fence seq_cst"),
            Op::Ballot(predicate) => {
                let chosen = self.bits(Some(predicate));
                let active = self.bits(mask);
                results.push(self.binary("and", &chosen, &active));
            }
            Op::Shuffle(of, from) => results.push(self.shuffle_lanes(value, of, from)),
            Op::Pack(ref lanes) => results.push(self.pack(value, lanes)),
            Op::Call(callee, ref arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|&argument| self.scalar(argument)).collect();
                self.statement(format_args!("call void @{callee}({})", list(&arguments)));
            }
            Op::Save { frame, offset, stride, value } => {
                let kept = if stride.is_some() { self.scalar(value) } else { self.vector(value) };
                let cell = self.cell(frame, offset);
                self.statement(format_args!("store {kept}, {cell}, align 1"));
            }
            Op::Restore { frame, offset, .. } => {
                let ty = self.held_type(value);
                let cell = self.cell(frame, offset);
                results.push(self.inst(ty, format_args!("load {ty}, {cell}, align 1")));
            }
            Op::Const(_) | Op::Unused => unreachable!("a constant lies in no block"),
            Op::Count { .. } => unreachable!("a count is lowered by a pass"),
            Op::Statement { .. } => unreachable!("the debugging tier is Cranelift's"),
            Op::MulAdd(..) | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Key(_) | Op::Barrier | Op::Yield => {
                unreachable!("{:?} is lowered by a pass", inst.op)
            }
        }
        results
    }

    fn cell(&mut self, frame: Value, offset: i32) -> Operand {
        let frame = self.scalar(frame);
        self.offset_by(&frame, offset.into())
    }

    /// A pointer in the task's context.
    pub fn context_field(&mut self, offset: usize) -> Operand {
        let field = self.cell(self.function.param(0), offset as i32);
        self.inst(field.ty, format_args!("load ptr, {field}, !invariant.load !{{}}"))
    }

    fn pack(&mut self, value: Value, lanes: &[Value]) -> Operand {
        let element = self.function.ty(value);
        if let Some(numbers) = constant_lanes(self.function, value).filter(|_| element != Type::Ptr) {
            return self.vector_type(element).list(numbers.into_iter());
        }
        let packed = self.assemble(LlvmType::scalar(element), |w, lane| w.scalar(lanes[lane]));
        if element == Type::Bool { self.hold(&packed) } else { packed }
    }

    fn shuffle_lanes(&mut self, value: Value, of: Value, from: Value) -> Operand {
        let last = i64::from(self.width - 1);
        if let Some(lane) = self.function.as_signed(from) {
            return self.lane(of, (lane & last) as u32);
        }
        let source = self.vector(of);
        if let Some(lanes) = constant_lanes(self.function, from).filter(|_| !self.shapes.is_uniform(value)) {
            return self.shuffle(&source, &source, lanes.into_iter().map(|lane| (lane & last) as u32));
        }
        if self.shapes.is_uniform(value) {
            let index = self.scalar(from);
            let index = self.binary_with("and", &index, last);
            return self.extract(&source, &index.name);
        }
        let indexes = self.vector(from);
        let indexes = self.binary_with("and", &indexes, last);
        self.assemble(source.ty, |w, lane| {
            let index = w.extract(&indexes, lane);
            w.extract(&source, &index.name)
        })
    }
}
