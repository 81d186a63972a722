//! Checks what every pass may assume of the reachable blocks:
//!
//! - Every value, block, slot, variable and function that is named exists.
//! - Parameters open the entry block, which has no predecessor. Phis open the others, with one entry for each
//!   predecessor.
//! - An instruction lies in one place, which dominates its uses. A constant lies in none, and a part lies with its
//!   whole.
//! - Operands and results have the types that [`Op`] gives them, and only what takes a mask has one.
//! - A branch has two different targets. In a module, an edge that goes backward goes to a dominator.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::entities::{Block, Value};
use crate::function::{Function, Terminator};
use crate::memory::Address;
use crate::module::Module;
use crate::op::Op;
use crate::operators::{BinaryOp, Cast};
use crate::types::Type;

#[derive(Debug, thiserror::Error)]
#[error("invalid IR in `{function}`: {fault}")]
pub struct VerifyError {
    function: String,
    fault: String,
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_function(function, Some(module)))
}

/// Without a module, calls and variables are taken on trust, and loops may have several entries, as they do once a
/// kernel is cut at its barriers.
pub fn verify_function(function: &Function, module: Option<&Module>) -> Result<(), VerifyError> {
    check(function, module).map_err(|fault| VerifyError { function: function.name.clone(), fault })
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

fn check(function: &Function, module: Option<&Module>) -> Result<(), String> {
    let mut targets = function.blocks.values().flat_map(|block| block.end.successors());
    require(targets.all(|to| function.blocks.is_valid(to) && to != Function::ENTRY), || "a bad jump target".into())?;
    let cfg = Cfg::new(function);
    let mut places = SecondaryMap::<Value, Option<_>>::new();
    for &block in cfg.order() {
        for (position, &value) in function.blocks[block].insts.iter().enumerate() {
            let placeable = function.insts.is_valid(value) && !function.is_floating(value);
            require(placeable && places[value].is_none(), || format!("{value} cannot lie in {block}"))?;
            places[value] = Some((block, position));
        }
    }
    let verifier = Verifier { function, module, cfg, places };
    verifier.cfg.order().iter().try_for_each(|&block| verifier.block(block))
}

struct Verifier<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
    cfg: Cfg,
    places: SecondaryMap<Value, Option<(Block, usize)>>,
}

impl Verifier<'_> {
    fn available(&self, value: Value, block: Block, position: usize) -> bool {
        match self.places[value] {
            Some((home, at)) if home == block => at < position,
            Some((home, _)) => self.cfg.dominates(home, block),
            None => self.function.insts.is_valid(value) && self.function.is_floating(value),
        }
    }

    fn block(&self, block: Block) -> Result<(), String> {
        let function = self.function;
        let data = &function.blocks[block];
        let phis = function.phis(block).len();
        let params = if block == Function::ENTRY { function.params.len() } else { 0 };
        require(data.insts.len() >= params, || "a parameter is missing".into())?;
        for (position, &value) in data.insts.iter().enumerate() {
            let inst = &function.insts[value];
            let fault = |what: &str| format!("{value} = {} {:?} in {block} {what}", inst.ty, inst.op);
            let placed = match &inst.op {
                Op::Param(index) => position < params && *index as usize == position,
                _ if position < params => false,
                Op::Phi(entries) => position < phis && self.covers_predecessors(block, entries),
                Op::Part(whole, _) => self.places[*whole].is_some_and(|place| place.0 == block),
                _ => true,
            };
            require(placed, || fault("is out of place, or does not match the predecessors"))?;
            let mut available = true;
            if position >= phis {
                inst.for_each_use(|used| available &= self.available(used, block, position));
            }
            for &(from, used) in function.phi_entries(value) {
                available &= !self.cfg.reaches(from) || self.available(used, from, usize::MAX);
            }
            require(available, || fault("uses a value that does not dominate it"))?;
            let masked_well = inst.mask.is_none_or(|mask| inst.op.takes_mask() && function.ty(mask) == Type::Bool);
            require(masked_well && self.well_typed(&inst.op, inst.ty), || fault("has a wrong type"))?;
        }
        require(self.ends_well(block), || format!("{block} cannot end in {:?}", data.end))
    }

    fn covers_predecessors(&self, block: Block, entries: &[(Block, Value)]) -> bool {
        let mut sources: Vec<_> = entries.iter().map(|entry| entry.0).filter(|&from| self.cfg.reaches(from)).collect();
        sources.sort_by_key(|&from| self.cfg.rank(from));
        !sources.is_empty() && sources == self.cfg.predecessors(block)
    }

    fn ends_well(&self, block: Block) -> bool {
        let end = &self.function.blocks[block].end;
        let reducible = |&to: &Block| self.cfg.rank(to) > self.cfg.rank(block) || self.cfg.dominates(to, block);
        end.operands().iter().all(|&used| self.available(used, block, usize::MAX))
            && (self.module.is_none() || end.successors().iter().all(reducible))
            && match end {
                Terminator::Jump(_) => true,
                Terminator::Branch(condition, yes, no) => self.function.ty(*condition) == Type::Bool && yes != no,
                Terminator::Return(values) => self.have_types(values, &self.function.results),
            }
    }

    fn have_types(&self, values: &[Value], types: &[Type]) -> bool {
        values.iter().map(|&value| self.function.ty(value)).eq(types.iter().copied())
    }

    fn well_typed(&self, op: &Op, result: Type) -> bool {
        use Type::*;
        let ty = |value: &Value| self.function.ty(*value);
        let all = |values: &[Value], wanted: Type| values.iter().all(|value| ty(value) == wanted);
        let storable = |element: Type, count: usize| !matches!(element, Void | Bool) && (1..=16).contains(&count);
        let are_storable = |values: &[Value]| {
            let element = values.first().map_or(Void, ty);
            storable(element, values.len()) && all(values, element)
        };
        let addresses = |at: &Address| ty(&at.base) == Ptr && at.index.is_none_or(|index| ty(&index.value) == I32);
        let operands_fit = match op {
            Op::Const(_) | Op::Unused | Op::Fence | Op::Barrier | Op::Yield => true,
            Op::Statement { scope, .. } => {
                self.module.is_none_or(|module| module.debug.as_ref().is_some_and(|info| info.scopes.is_valid(*scope)))
            }
            Op::Param(index) => self.function.params[*index as usize] == result,
            Op::Phi(entries) => result != Void && entries.iter().all(|entry| ty(&entry.1) == result),
            Op::Unary(op, _) => {
                if op.is_float() {
                    result.is_float()
                } else {
                    result.is_int()
                }
            }
            Op::Binary(op, _, b) => {
                let logical = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) && result == Bool;
                ty(b) == result && if op.is_float() { result.is_float() } else { result.is_int() || logical }
            }
            Op::Compare(op, a, b) => {
                ty(a) == ty(b) && if op.is_float() { ty(a).is_float() } else { ty(a).is_int() || ty(a) == Ptr }
            }
            Op::Cast(cast, a) => casts(*cast, ty(a), result),
            Op::Select(condition, _, no) => ty(condition) == Bool && ty(no) == result && result != Void,
            Op::Fma(a, b, c) | Op::MulAdd(a, b, c) => result.is_float() && all(&[*a, *b, *c], result),
            Op::Offset(pointer, bytes) => ty(pointer) == Ptr && ty(bytes) == I64,
            Op::SlotAddress(slot) => self.function.slots.is_valid(*slot),
            Op::GlobalAddress(global) => self.module.is_none_or(|module| module.globals.is_valid(*global)),
            Op::Query(_, dimension) => *dimension < 3,
            Op::Key(pointer) | Op::Save { frame: pointer, .. } | Op::Restore { frame: pointer, .. } => {
                ty(pointer) == Ptr
            }
            Op::Load { address, element, count, .. } => addresses(address) && storable(*element, (*count).into()),
            Op::Store { address, values, .. } => addresses(address) && are_storable(values),
            Op::Prefetch(pointer) => self.function.ty(*pointer) == Type::Ptr,
            Op::StoreNonTemporal { pointer, values } => {
                self.module.is_none() && ty(pointer) == Ptr && are_storable(values)
            }
            Op::StagingBuffer(_) => self.module.is_none(),
            Op::CopyLanes { to, from, .. } => self.module.is_none() && addresses(to) && addresses(from),
            Op::Atomic { pointer, .. } => ty(pointer) == Ptr && matches!(result, I32 | I64),
            Op::CompareExchange { pointer, expected, .. } => {
                ty(pointer) == Ptr && matches!(result, I32 | I64) && ty(expected) == result
            }
            Op::Ballot(predicate) | Op::Count { condition: predicate, .. } => ty(predicate) == Bool,
            Op::Shuffle(_, lane) => ty(lane) == I32 && result.bits() >= 32,
            Op::Pack(lanes) => self.module.is_none() && all(lanes, result),
            Op::Call(callee, arguments) => self.module.is_none_or(|module| {
                module.functions.get(*callee).is_some_and(|callee| self.have_types(arguments, &callee.params))
            }),
            Op::Host(_, arguments) => arguments.len() <= 5 && arguments.iter().all(|a| matches!(ty(a), I64 | Ptr)),
            Op::Part(whole, index) => match self.function.op(*whole) {
                Op::Load { element, count, .. } => *element == result && *count > 1 && *index < (*count).into(),
                Op::Call(callee, _) => self
                    .module
                    .is_none_or(|module| module.functions[*callee].results.get(*index as usize) == Some(&result)),
                _ => false,
            },
        };
        operands_fit && self.function.implied_type(op).is_none_or(|implied| implied == result)
    }
}

fn casts(cast: Cast, from: Type, to: Type) -> bool {
    match cast {
        Cast::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        Cast::ZExt | Cast::SExt => (from.is_int() || from == Type::Bool) && to.is_int() && from.bits() < to.bits(),
        Cast::Bits => from != to && from.bits() == to.bits(),
        Cast::Float => from != to && from.is_float() && to.is_float(),
        Cast::SToFloat | Cast::UToFloat => from.is_int() && to.is_float(),
        Cast::FloatToS | Cast::FloatToU => from.is_float() && to.is_int(),
        Cast::FromHalf => from == Type::I16 && to == Type::F32,
        Cast::ToHalf => from.is_float() && to == Type::I16,
    }
}
