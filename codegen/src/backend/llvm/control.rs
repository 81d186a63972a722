//! Walks a function's blocks: phis, branches, calls, and what runs once for each active lane.

use std::fmt::Write;
use std::mem::offset_of;

use clift_ir::{AtomicOp, Block, Cfg, Func, Function, Op, Space, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;

use super::divider::left_to_divider;
use super::module::{FIRST_SCOPE, ModuleTables};
use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::analysis::access::Transfer;
use crate::analysis::lane_offsets::constant_lanes;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::Shape;
use crate::context::TaskContext;
use crate::order::{BitSwap, swaps_into_turns};
use crate::pipeline::Lowered;
use crate::ssa::edit::homes;
use crate::target::VectorTarget;

/// An estimate of how often a test of an access holds. It need only be high enough to decide LLVM's layout.
const RARE_SECOND_ARM: &str = ", !prof !{!\"branch_weights\", i32 50, i32 1}";

fn list(operands: &[Operand]) -> String {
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
        block: Function::ENTRY,
        splats: SecondaryMap::new(),
        late_texts: SecondaryMap::new(),
        allocas: String::new(),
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
    let allocas = w.allocas;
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
            Op::StagingBuffer(_) | Op::CopyLanes { .. } => {
                unreachable!("only a target without masked moves has a staging buffer")
            }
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

    /// A pointer in the task's [`TaskContext`].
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

    /// Runs an instruction in a loop over the active lanes, with what varies in it on the stack.
    fn for_active(&mut self, value: Value, mask: Option<Value>) -> Operand {
        let op = self.function.op(value);
        let mut operands = Vec::new();
        op.for_each_operand(|operand| operands.push(operand));
        if self.shapes.is_uniform(value) {
            let scalars: Vec<_> = operands.into_iter().map(|operand| self.scalar(operand)).collect();
            return self.for_one_lane(op, &scalars);
        }
        let spill = |w: &mut Self, lanes: &Operand| {
            let slot = w.alloca(lanes.ty);
            w.statement(format_args!("store {lanes}, {slot}, align 16"));
            slot
        };
        let spill_varying = |operand| {
            let lanes = (!self.shapes.is_uniform(operand)).then(|| self.vector(operand));
            (operand, lanes.map(|lanes| spill(self, &lanes)))
        };
        let sources: Vec<_> = operands.into_iter().map(spill_varying).collect();
        let ty = self.held_type(value);
        let results = spill(self, &ty.named("zeroinitializer"));
        let lane_key = if matches!(op, Op::Host(..)) { 0 } else { self.lane_key };
        let mut bits = self.bits(mask);
        for BitSwap { lower, distance } in swaps_into_turns(lane_key, self.width) {
            let rising = self.binary_with("and", &bits, lower);
            let risen = self.binary_with("shl", &rising, distance);
            let falling = self.binary_with("lshr", &bits, distance);
            let fallen = self.binary_with("and", &falling, lower);
            bits = self.binary("or", &risen, &fallen);
        }

        let before = self.fresh();
        let round = self.fresh();
        let after = self.fresh();
        let rest = self.fresh();
        for label in [&before, &round] {
            self.statement(format_args!("br label {label}"));
            self.label(label);
        }
        let left = self.inst(bits.ty, format_args!("phi i64 [{}, {before}], [{rest}, {round}]", bits.name));
        let turn = self.intrinsic(left.ty, "cttz", format_args!("{left}, i1 true"));
        let lane = if lane_key == 0 { turn } else { self.binary_with("xor", &turn, lane_key) };
        let element_of = |w: &mut Self, slot: &Operand, ty: &str| {
            w.inst(slot.ty, format_args!("getelementptr {ty}, {slot}, {lane}"))
        };
        let read = |(operand, slot): (Value, Option<Operand>)| {
            let Some(slot) = slot else { return self.scalar(operand) };
            let ty = LlvmType::scalar(self.function.ty(operand));
            let at = element_of(self, &slot, ty.element);
            self.inst(ty, format_args!("load {ty}, {at}"))
        };
        let scalars: Vec<_> = sources.into_iter().map(read).collect();
        let result = self.for_one_lane(op, &scalars);
        let at = element_of(self, &results, ty.element);
        self.statement(format_args!("store {result}, {at}"));
        let below = self.binary_with("add", &left, -1);
        self.statement(format_args!("{rest} = and {left}, {}", below.name));
        let more = self.binary_with("icmp ne", &left.ty.named(rest), 0);
        self.statement(format_args!("br {more}, label {round}, label {after}"));
        self.label(&after);
        self.inst(ty, format_args!("load {ty}, {results}, align 16"))
    }

    fn for_one_lane(&mut self, op: &Op, operands: &[Operand]) -> Operand {
        match (op, operands) {
            (Op::Host(name, _), _) => {
                let table = self.context_field(offset_of!(TaskContext, hosts));
                let index = self.tables.hosts.number(name.clone());
                let entry = self.offset_by(&table, 8 * index as i64);
                let callee = self.inst(entry.ty, format_args!("load ptr, {entry}"));
                let mut arguments = [&[self.context_field(offset_of!(TaskContext, environment))], operands].concat();
                arguments.resize(6, LlvmType::scalar(Type::I64).constant(0));
                self.inst(LlvmType::scalar(Type::I64), format_args!("call i64 {}({})", callee.name, list(&arguments)))
            }
            // A work-group runs on one thread, so its local memory needs no lock.
            (Op::Atomic { op, space: Space::Local, .. }, [pointer, operand]) => {
                self.update_without_lock(pointer, operand.ty, |w, old| match op.combining() {
                    Some(op) => w.integer_or_float(op, 0, old, operand),
                    None => operand.clone(),
                })
            }
            (Op::CompareExchange { space: Space::Local, .. }, [pointer, expected, new]) => {
                self.update_without_lock(pointer, new.ty, |w, old| {
                    let matches = w.binary("icmp eq", old, expected);
                    w.select(&matches, new, old)
                })
            }
            (Op::Atomic { op, .. }, [pointer, operand]) => {
                self.inst(operand.ty, format_args!("atomicrmw {} {pointer}, {operand} seq_cst", atomic_word(*op)))
            }
            (Op::CompareExchange { .. }, [pointer, expected, new]) => {
                let ty = new.ty;
                let pair = self.inst(ty, format_args!("cmpxchg {pointer}, {expected}, {new} seq_cst seq_cst"));
                self.inst(ty, format_args!("extractvalue {{{ty}, i1}} {}, 0", pair.name))
            }
            _ => unreachable!("{op:?} does not run in turn"),
        }
    }

    /// Replaces a value in memory by a function of it, and gives the old value.
    fn update_without_lock(
        &mut self,
        pointer: &Operand,
        ty: LlvmType,
        change: impl FnOnce(&mut Self, &Operand) -> Operand,
    ) -> Operand {
        let old = self.inst(ty, format_args!("load volatile {ty}, {pointer}"));
        let new = change(self, &old);
        self.statement(format_args!("store volatile {new}, {pointer}"));
        old
    }
}

fn atomic_word(op: AtomicOp) -> &'static str {
    use AtomicOp::*;
    match op {
        SMin => "min",
        SMax => "max",
        Exchange | Add | Sub | And | Or | Xor | UMin | UMax => op.word(),
    }
}
