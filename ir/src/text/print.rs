//! Writes the text form. Values and blocks are numbered as they appear, so equal functions print alike.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::entities::{Block, Value};
use crate::function::{Function, Terminator};
use crate::memory::{Access, Address};
use crate::module::Module;
use crate::op::Op;
use crate::types::Type;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (global, data) in &self.globals {
            writeln!(f, "{global} {} {} {} {}", data.name, data.space, data.size, data.align)?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "; {id}\n{function}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cfg = Cfg::new(self);
        let placed = cfg.order().iter().flat_map(|&block| &self.blocks[block].insts).copied();
        let named = placed.filter(|&value| has_name(self, value));
        let printer = Printer { function: self, numbers: named.zip(0..).collect(), cfg: &cfg };

        let params = self.params.iter().enumerate().map(|(index, ty)| format!("%{index}: {ty}"));
        write!(f, "fn {}({})", self.name, list(params))?;
        if !self.results.is_empty() {
            write!(f, " -> {}", list(&self.results))?;
        }
        writeln!(f, " {{")?;
        for (slot, data) in &self.slots {
            writeln!(f, "    {slot} {} {}", data.size, data.align)?;
        }
        for &block in cfg.order() {
            writeln!(f, "{}:{}", printer.block(block), if self.blocks[block].is_rare { " rare" } else { "" })?;
            for &value in self.blocks[block].insts.iter().filter(|&&value| !matches!(self.op(value), Op::Param(_))) {
                writeln!(f, "    {}", printer.inst(value))?;
            }
            writeln!(f, "    {}", printer.end(&self.blocks[block].end))?;
        }
        writeln!(f, "}}")
    }
}

fn has_name(function: &Function, value: Value) -> bool {
    function.ty(value) != Type::Void || matches!(function.op(value), Op::Load { .. } | Op::Call(..))
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn access_words(access: Access) -> String {
    format!("{}{}", if access.volatile { "volatile " } else { "" }, access.space)
}

fn stride_word(stride: Option<i64>) -> String {
    stride.map_or("varying".into(), |stride| stride.to_string())
}

struct Printer<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    numbers: FxHashMap<Value, usize>,
}

impl Printer<'_> {
    fn block(&self, block: Block) -> String {
        self.cfg.rank(block).checked_sub(1).map_or("unreachable".into(), |position| format!("b{position}"))
    }

    fn value(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        match (self.function.op(value), ty) {
            (Op::Unused, _) => format!("unused_{ty}"),
            (&Op::Const(bits), Type::Bool) => (bits != 0).to_string(),
            (&Op::Const(bits), Type::F32) => format!("{:?}_f32", f32::from_bits(bits as u32)),
            (&Op::Const(bits), Type::F64) => format!("{:?}_f64", f64::from_bits(bits)),
            (&Op::Const(bits), _) => format!("{}_{ty}", ty.signed(bits)),
            _ => self.numbers.get(&value).map_or("%undefined".into(), |number| format!("%{number}")),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn address(&self, address: &Address) -> String {
        let mut text = self.value(address.base);
        if let Some(index) = address.index {
            let extension = if index.signed { "sext" } else { "zext" };
            text += &format!(" + {extension} {} * {}", self.value(index.value), index.scale);
        }
        if address.offset != 0 {
            text += &format!(" + {}", address.offset);
        }
        format!("[{text}]")
    }

    fn operation(&self, op: &Op, ty: Type) -> String {
        let mut operands = Vec::new();
        op.for_each_operand(|operand| operands.push(operand));
        let operands = self.values(&operands);
        let plain = |word: &str| format!("{word} {operands}");
        match op {
            Op::Const(_) | Op::Unused | Op::Param(_) => format!("{op:?}"),
            Op::Phi(entries) => {
                let mut entries = entries.clone();
                entries.sort_by_key(|entry| self.cfg.rank(entry.0));
                let entries =
                    entries.iter().map(|&(from, value)| format!("{} {}", self.block(from), self.value(value)));
                format!("phi {ty} {}", list(entries))
            }
            Op::Unary(op, _) => plain(op.word()),
            Op::Binary(op, ..) => plain(op.word()),
            Op::Compare(op, ..) => plain(op.word()),
            Op::Cast(cast, _) => format!("{cast} {ty} {operands}"),
            Op::Select(..) => plain("select"),
            Op::Fma(..) => plain("fma"),
            Op::MulAdd(..) => plain("muladd"),
            Op::Offset(..) => plain("offset"),
            Op::SlotAddress(slot) => format!("address {slot}"),
            Op::GlobalAddress(global) => format!("address {global}"),
            Op::Query(query, dimension) => format!("query {query} {dimension}"),
            Op::Key(_) => plain("key"),
            Op::Load { address, element, count, access } => {
                format!("load {} {element} {count} {}", access_words(*access), self.address(address))
            }
            Op::Store { address, values, access } => {
                format!("store {} {}, {}", access_words(*access), self.address(address), self.values(values))
            }
            Op::Prefetch(_) => plain("prefetch"),
            Op::StoreNonTemporal { .. } => plain("store_non_temporal"),
            Op::StagingBuffer(bytes) => format!("staging_buffer {bytes}"),
            Op::CopyLanes { to, from, bytes } => {
                format!("copy_lanes {bytes} {}, {}", self.address(to), self.address(from))
            }
            Op::Atomic { op, space, .. } => format!("atomic {op} {space} {operands}"),
            Op::CompareExchange { space, .. } => format!("cmpxchg {space} {operands}"),
            Op::Fence => "fence".into(),
            Op::Barrier => "barrier".into(),
            Op::Yield => "yield".into(),
            Op::Statement { scope, starts_line } => {
                format!("statement {scope}{}", if *starts_line { " start" } else { "" })
            }
            Op::Ballot(_) => plain("ballot"),
            Op::Shuffle(..) => plain("shuffle"),
            Op::Pack(_) => plain("pack"),
            Op::Call(callee, _) => format!("call {callee}({operands})"),
            Op::Host(name, _) => format!("host {name}({operands})"),
            Op::Count { counter, times, .. } => format!("count {counter} {times} {operands}"),
            Op::Part(_, index) => format!("part {ty} {operands}, {index}"),
            Op::Save { offset, stride, .. } => format!("save {} {offset} {operands}", stride_word(*stride)),
            Op::Restore { offset, stride, .. } => format!("restore {ty} {} {offset} {operands}", stride_word(*stride)),
        }
    }

    fn inst(&self, value: Value) -> String {
        let inst = &self.function.insts[value];
        let mut text = self.operation(&inst.op, inst.ty);
        if has_name(self.function, value) {
            text = format!("{} = {text}", self.value(value));
        }
        if let Some(mask) = inst.mask {
            text += &format!(" if {}", self.value(mask));
        }
        if inst.location.line != 0 {
            text += &format!(" @ {} {}", inst.location.line, inst.location.column);
        }
        text
    }

    fn end(&self, end: &Terminator) -> String {
        match *end {
            Terminator::Jump(to) => format!("jump {}", self.block(to)),
            Terminator::Branch(condition, yes, no) => {
                format!("branch {}, {}, {}", self.value(condition), self.block(yes), self.block(no))
            }
            Terminator::Return(ref values) => format!("return {}", self.values(values)).trim_end().into(),
        }
    }
}
