//! Walks a function's blocks: phis, branches, calls, and what runs once for each active lane.

use std::fmt::Write;
use std::mem::offset_of;

use clift_ir::{AtomicOp, Block, Cfg, Func, Function, Op, Space, Terminator, Type, Value};

use cranelift_entity::SecondaryMap;

use super::module::{FIRST_SCOPE, ModuleTables};
use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::abi::TaskContext;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::Shape;
use crate::pipeline::Lowered;
use crate::ssa::edit::homes;
use crate::target::VectorTarget;

fn list(operands: &[Operand]) -> String {
    operands.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ")
}

/// The `[value, block]` pairs of each phi.
type PhiInputs = SecondaryMap<Value, Vec<String>>;

pub fn write_function(lowered: &Lowered, id: Func, target: VectorTarget, tables: &mut ModuleTables) -> String {
    let function = &lowered.functions[id];
    let cfg = Cfg::new(function);
    let shapes = lowered.shapes(function, &cfg);
    let (values, splats, late_texts, density_tests, allocas, body) = Default::default();
    let mut w = LlvmWriter {
        function,
        shapes: &shapes,
        tables,
        target,
        width: lowered.width,
        non_temporal: lowered.non_temporal,
        values,
        loops: &Loops::new(function, &cfg),
        homes: homes(function, &cfg),
        block: Function::ENTRY,
        splats,
        late_texts,
        density_tests,
        allocas,
        body,
        location: 0,
        names: 0,
    };
    let locate = |w: &mut LlvmWriter, location| {
        w.location = FIRST_SCOPE + lowered.functions.len() + w.tables.locations.number((id.as_u32(), location));
    };
    locate(&mut w, Default::default());
    let (mut texts, mut inputs) = (Vec::new(), PhiInputs::new());
    for &block in cfg.order() {
        w.block = block;
        w.density_tests.clear();
        for &value in &function.blocks[block].insts {
            locate(&mut w, function.insts[value].location);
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
    let (params, scope, entry) = (list(&params), FIRST_SCOPE + id.as_u32() as usize, cfg.order()[0]);
    let linkage = if id == Func::FIRST { "" } else { "internal " };
    let (allocas, body) = (w.allocas, w.body);
    format!("define {linkage}void @{id}({params}) #0 !dbg !{scope} {{\n{allocas}  br label %{entry}\n{body}}}\n")
}

impl LlvmWriter<'_> {
    /// Ends in a block of its own, so that phis can name it however many the instructions made.
    fn terminator(&mut self, block: Block, inputs: &mut PhiInputs) {
        let (function, last) = (self.function, format!("%{block}.end"));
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
                self.statement(format_args!("br {condition}, label %{yes}, label %{no}"));
            }
            Terminator::Return(_) => self.statement("ret void"),
        }
    }

    fn instruction(&mut self, value: Value) -> Vec<Operand> {
        let inst = &self.function.insts[value];
        let mask = inst.mask.filter(|&mask| !self.shapes.is_uniform(mask));
        let result = match inst.op {
            Op::Param(index) => LlvmType::scalar(inst.ty).named(format_args!("%a{index}")),
            Op::Phi(_) => self.held_type(value).named(self.fresh()),
            Op::Part(whole, index) => self.values[whole][index as usize].clone(),
            Op::Load { address, element, count, access } => {
                return self.load(address, element, count.into(), access, mask);
            }
            ref op if op.runs_in_turn() => self.for_active(value, mask),
            Op::Ballot(predicate) => {
                let (chosen, active) = (self.bits(Some(predicate)), self.bits(mask));
                self.binary("and", &chosen, &active)
            }
            Op::Shuffle(of, from) => self.shuffle_lanes(value, of, from),
            Op::Pack(ref lanes) => self.pack(lanes, inst.ty),
            Op::Restore { frame, offset, .. } => {
                let (ty, cell) = (self.held_type(value), self.cell(frame, offset));
                self.inst(ty, format_args!("load {ty}, {cell}, align 1"))
            }
            Op::Store { .. } | Op::Save { .. } | Op::Call(..) | Op::Fence => {
                self.effect(&inst.op, mask);
                return Vec::new();
            }
            _ => self.arithmetic(value),
        };
        vec![result]
    }

    fn effect(&mut self, op: &Op, mask: Option<Value>) {
        match *op {
            Op::Store { address, ref values, access } => self.store(address, values, access, mask),
            Op::Save { frame, offset, stride, value } => {
                let kept = if stride.is_some() { self.scalar(value) } else { self.vector(value) };
                let cell = self.cell(frame, offset);
                self.statement(format_args!("store {kept}, {cell}, align 1"));
            }
            Op::Call(callee, ref arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|&argument| self.scalar(argument)).collect();
                self.statement(format_args!("call void @{callee}({})", list(&arguments)));
            }
            _ => self.statement("fence seq_cst"),
        }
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

    fn pack(&mut self, lanes: &[Value], element: Type) -> Operand {
        let packed = self.assemble(LlvmType::scalar(element), |w, lane| w.scalar(lanes[lane]));
        if element == Type::Bool { self.hold(&packed) } else { packed }
    }

    fn shuffle_lanes(&mut self, value: Value, of: Value, from: Value) -> Operand {
        let last = i64::from(self.width - 1);
        if let Some(lane) = self.function.as_signed(from) {
            return self.lane(of, (lane & last) as u32);
        }
        let source = self.vector(of);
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
        let (results, bits) = (spill(self, &ty.named("zeroinitializer")), self.bits(mask));

        let [before, round, after, rest] = [(); 4].map(|()| self.fresh());
        for label in [&before, &round] {
            self.statement(format_args!("br label {label}"));
            self.label(label);
        }
        let left = self.inst(bits.ty, format_args!("phi i64 [{}, {before}], [{rest}, {round}]", bits.name));
        let lane = self.intrinsic(left.ty, "cttz", format_args!("{left}, i1 true"));
        let element_of = |w: &mut Self, slot: &Operand, ty: &str| {
            w.inst(slot.ty, format_args!("getelementptr {ty}, {slot}, {lane}"))
        };
        let read = |(operand, slot): (Value, Option<Operand>)| {
            let (ty, Some(slot)) = (LlvmType::scalar(self.function.ty(operand)), slot) else {
                return self.scalar(operand);
            };
            let at = element_of(self, &slot, ty.element);
            self.inst(ty, format_args!("load {ty}, {at}"))
        };
        let scalars: Vec<_> = sources.into_iter().map(read).collect();
        let (result, at) = (self.for_one_lane(op, &scalars), element_of(self, &results, ty.element));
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
                let (table, index) =
                    (self.context_field(offset_of!(TaskContext, hosts)), self.tables.hosts.number(name.clone()));
                let entry = self.offset_by(&table, 8 * index as i64);
                let callee = self.inst(entry.ty, format_args!("load ptr, {entry}"));
                let mut arguments = [&[self.context_field(offset_of!(TaskContext, environment))], operands].concat();
                arguments.resize(6, LlvmType::scalar(Type::I64).constant(0));
                self.inst(LlvmType::scalar(Type::I64), format_args!("call i64 {}({})", callee.name, list(&arguments)))
            }
            (
                Op::Atomic { space: Space::Local, .. } | Op::CompareExchange { space: Space::Local, .. },
                [pointer, .., new],
            ) => {
                let old = self.inst(new.ty, format_args!("load volatile {}, {pointer}", new.ty));
                let new = match op {
                    Op::Atomic { op, .. } => {
                        op.combining().map_or(new.clone(), |op| self.integer_or_float(op, 0, &old, new))
                    }
                    _ => {
                        let matches = self.binary("icmp eq", &old, &operands[1]);
                        self.select(&matches, new, &old)
                    }
                };
                self.statement(format_args!("store volatile {new}, {pointer}"));
                old
            }
            (Op::Atomic { op, .. }, [pointer, operand]) => {
                let word = if matches!(op, AtomicOp::SMin | AtomicOp::SMax) { &op.word()[1..] } else { op.word() };
                self.inst(operand.ty, format_args!("atomicrmw {word} {pointer}, {operand} seq_cst"))
            }
            _ => {
                let ty = operands[1].ty;
                let pair = self.inst(ty, format_args!("cmpxchg {} seq_cst seq_cst", list(operands)));
                self.inst(ty, format_args!("extractvalue {{{ty}, i1}} {}, 0", pair.name))
            }
        }
    }
}
