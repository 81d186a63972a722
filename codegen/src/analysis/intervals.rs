//! Finds an interval for each integer, from what is known of a launch's ids and sizes.
//!
//! One walk in order does it. A phi takes the inputs of those edges that can be taken. A loop's phi may hold anything,
//! unless it is a counter that rises to a limit. The intervals hold in active lanes, and trust no promise of the source:
//! what may wrap may hold anything.

use clift_ir::{BinaryOp, Block, Cast, Cfg, Compare, Function, Op, Query, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;

use super::counters::RisingCounter;
use crate::ssa::evaluate::evaluate_binary;

/// The least and the greatest value, read as signed. A `Bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub fn point(number: i64) -> Self {
        Self { low: number, high: number }
    }

    fn of_type(ty: Type) -> Self {
        match ty {
            Type::Bool => Self { low: 0, high: 1 },
            _ => Self { low: i64::MIN >> (64 - ty.bits()), high: i64::MAX >> (64 - ty.bits()) },
        }
    }

    fn of_bits(ty: Type, bits: u64) -> Self {
        Self::point(if ty == Type::Bool { (bits & 1) as i64 } else { ty.signed(ty.truncate(bits)) })
    }

    /// The interval that spans these numbers, if the type holds them all.
    fn spanning(ty: Type, numbers: &[i128]) -> Option<Self> {
        let low = i64::try_from(*numbers.iter().min()?).ok()?;
        let high = i64::try_from(*numbers.iter().max()?).ok()?;
        Some(Self { low, high }).filter(|interval| interval.fits(ty))
    }

    pub fn fits(self, ty: Type) -> bool {
        self.union(Self::of_type(ty)) == Self::of_type(ty)
    }

    pub fn as_point(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The result of an addition, subtraction or multiplication, if it never wraps.
    pub fn exact(op: BinaryOp, ty: Type, x: Self, y: Self) -> Option<Self> {
        use BinaryOp::*;
        let [x_low, x_high, y_low, y_high] = [x.low, x.high, y.low, y.high].map(i128::from);
        match op {
            Add | AddNsw => Self::spanning(ty, &[x_low + y_low, x_high + y_high]),
            Sub | SubNsw => Self::spanning(ty, &[x_low - y_high, x_high - y_low]),
            Mul | MulNsw => Self::spanning(ty, &[x_low * y_low, x_low * y_high, x_high * y_low, x_high * y_high]),
            _ => None,
        }
    }
}

/// What is known of the answer to a query in a dimension.
pub type QueryIntervals<'a> = &'a dyn Fn(Query, usize) -> Option<Interval>;

pub struct Intervals<'a> {
    of_queries: QueryIntervals<'a>,
    values: SecondaryMap<Value, Option<Interval>>,
    reached: SecondaryMap<Block, bool>,
}

impl<'a> Intervals<'a> {
    pub fn new(function: &Function, cfg: &Cfg, of_queries: QueryIntervals<'a>) -> Self {
        let mut this = Self { of_queries, values: SecondaryMap::new(), reached: SecondaryMap::new() };
        cfg.order().iter().for_each(|&block| this.visit(function, cfg, block));
        this
    }

    pub fn of(&self, function: &Function, value: Value) -> Interval {
        let ty = function.ty(value);
        match function.as_constant(value) {
            Some(bits) => Interval::of_bits(ty, bits),
            None => self.values[value].unwrap_or(Interval::of_type(ty)),
        }
    }

    /// The most rounds that a normalized loop makes, if they are no more than `limit`. Its blocks are in order, so the
    /// header is first. The loop is followed round by round.
    pub fn most_rounds(&mut self, function: &Function, cfg: &Cfg, blocks: &[Block], limit: usize) -> Option<usize> {
        let (&header, body) = blocks.split_first()?;
        let (before, latch) = (cfg.dominator(header)?, *blocks.last()?);
        let mut from = before;
        let rounds = (1..=limit).find(|_| {
            let carry = |&phi: &Value| (phi, function.phi_input(phi, from).map(|input| self.of(function, input)));
            for (phi, interval) in function.phis(header).iter().map(carry).collect::<Vec<_>>() {
                self.values[phi] = interval;
            }
            self.visit_operations(function, header);
            self.forget(function, body);
            body.iter().for_each(|&block| self.visit(function, cfg, block));
            from = latch;
            !self.may_take(function, latch, header)
        });
        self.forget(function, blocks);
        blocks.iter().for_each(|&block| self.visit(function, cfg, block));
        rounds
    }

    fn forget(&mut self, function: &Function, blocks: &[Block]) {
        blocks.iter().flat_map(|&block| &function.blocks[block].insts).for_each(|&value| self.values[value] = None);
    }

    fn may_take(&self, function: &Function, from: Block, to: Block) -> bool {
        self.reached[from]
            && match function.blocks[from].end {
                Terminator::Branch(condition, yes, _) => {
                    self.of(function, condition).as_point() != Some((to != yes).into())
                }
                Terminator::Jump(_) | Terminator::Return(_) => true,
            }
    }

    fn visit(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        let is_earlier = |from: Block| cfg.rank(from) < cfg.rank(block);
        let sources = cfg.predecessors(block);
        self.reached[block] = block == Function::ENTRY
            || sources.iter().any(|&from| is_earlier(from) && self.may_take(function, from, block));
        for &phi in function.phis(block).iter().filter(|&&phi| is_tracked(function.ty(phi))) {
            self.values[phi] = if sources.iter().all(|&from| is_earlier(from)) {
                let taken = function.phi_entries(phi).iter().filter(|entry| self.may_take(function, entry.0, block));
                let inputs = taken.map(|entry| entry.1).filter(|&input| !function.is_unused(input));
                inputs.map(|input| self.of(function, input)).reduce(Interval::union)
            } else {
                RisingCounter::of(function, cfg, block, phi).and_then(|counter| self.of_counter(function, counter))
            };
        }
        self.visit_operations(function, block);
    }

    fn visit_operations(&mut self, function: &Function, block: Block) {
        for &value in &function.blocks[block].insts[function.phis(block).len()..] {
            if is_tracked(function.ty(value)) {
                self.values[value] = self.of_operation(function, value);
            }
        }
    }

    /// Gives nothing if the counter may wrap. While a loop is first walked its own values have no interval yet, so a step
    /// or a limit that changes proves nothing.
    pub fn of_counter(&self, function: &Function, counter: RisingCounter) -> Option<Interval> {
        let [start, step, limit] = [counter.start, counter.step, counter.limit].map(|value| self.of(function, value));
        let values = Interval { low: start.low, high: start.high.max(limit.high.checked_sub(1)?) };
        let reads_as_signed = counter.is_signed || start.is_natural() && limit.is_natural();
        Interval::exact(BinaryOp::Add, function.ty(counter.start), values, step)?;
        (step.is_natural() && reads_as_signed).then_some(values)
    }

    fn of_operation(&self, function: &Function, value: Value) -> Option<Interval> {
        let of = |operand| self.of(function, operand);
        let ty = function.ty(value);
        match *function.op(value) {
            Op::Query(query, dimension) => (self.of_queries)(query, dimension.into()),
            Op::Binary(op, x, y) => of_binary(op, ty, of(x), of(y)),
            Op::Compare(op, x, y) if function.ty(x).is_int() => {
                compare(op, of(x), of(y)).map(|truth| Interval::point(truth.into()))
            }
            Op::Select(condition, yes, no) => Some(match of(condition).as_point() {
                Some(0) => of(no),
                Some(_) => of(yes),
                None => of(yes).union(of(no)),
            }),
            Op::Cast(Cast::SExt, x) if function.ty(x) == Type::Bool => {
                Some(Interval { low: -of(x).high, high: -of(x).low })
            }
            Op::Cast(Cast::ZExt, x) if !of(x).is_natural() => {
                Some(Interval { low: 0, high: function.ty(x).truncate(u64::MAX) as i64 })
            }
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc, x) => Some(of(x)).filter(|interval| interval.fits(ty)),
            _ => None,
        }
    }
}

fn is_tracked(ty: Type) -> bool {
    ty.is_int() || ty == Type::Bool
}

fn of_binary(op: BinaryOp, ty: Type, x: Interval, y: Interval) -> Option<Interval> {
    use BinaryOp::*;
    if let (Some(x), Some(y)) = (x.as_point(), y.as_point()) {
        let bits = evaluate_binary(op, ty, ty.truncate(x as u64), ty.truncate(y as u64))?;
        return Some(Interval::of_bits(ty, bits));
    }
    let natural = x.is_natural() && y.is_natural();
    let count = y.as_point().map(|count| count & i64::from(ty.bits() - 1));
    let all_bits = || i64::MAX >> ((x.high | y.high).leading_zeros() - 1);
    let between = |low, high| Some(Interval { low, high });
    match op {
        Add | AddNsw | Sub | SubNsw | Mul | MulNsw => Interval::exact(op, ty, x, y),
        Shl => Interval::exact(Mul, ty, x, Interval::point(1 << count.filter(|&count| count < 63)?)),
        AShr => between(x.low >> count?, x.high >> count?),
        LShr if x.is_natural() => between(count.map_or(0, |count| x.low >> count), x.high >> count.unwrap_or(0)),
        LShr => between(0, (ty.truncate(u64::MAX) >> count.filter(|&count| count > 0)?) as i64),
        SDiv | UDiv if natural && y.low > 0 => between(x.low / y.high, x.high / y.low),
        SRem | URem if natural && y.low > 0 => between(0, x.high.min(y.high - 1)),
        And if natural => between(0, x.high.min(y.high)),
        And => between(0, [x, y].into_iter().find(|side| side.is_natural())?.high),
        Or if natural => between(x.low.max(y.low), all_bits()),
        Xor if natural => between(0, all_bits()),
        SMin => between(x.low.min(y.low), x.high.min(y.high)),
        SMax => between(x.low.max(y.low), x.high.max(y.high)),
        UMin if natural => of_binary(SMin, ty, x, y),
        UMax if natural => of_binary(SMax, ty, x, y),
        _ => None,
    }
}

/// The outcome of a comparison, if it is the same for all values.
pub fn compare(op: Compare, x: Interval, y: Interval) -> Option<bool> {
    let decide = |always: bool, never: bool| (always || never).then_some(always);
    let natural = x.is_natural() && y.is_natural();
    match op {
        Compare::Eq => decide(x == y && x.low == x.high, x.high < y.low || y.high < x.low),
        Compare::Ne => compare(Compare::Eq, x, y).map(|equal| !equal),
        Compare::SLt => decide(x.high < y.low, x.low >= y.high),
        Compare::SLe => decide(x.high <= y.low, x.low > y.high),
        Compare::ULt if natural => compare(Compare::SLt, x, y),
        Compare::ULe if natural => compare(Compare::SLe, x, y),
        _ => None,
    }
}
