//! Wraps a kernel in the loops over its task's batches, and answers its queries.
//!
//! Called functions get the batch's position as arguments.
//!
//! Needs: lowered calls and variables. Leaves: a kernel of one parameter, the [`TaskContext`]; no query but `Lane`.
//! Cost: one walk.

use std::mem::offset_of;

use clift_ir::BinaryOp::*;
use clift_ir::{Address, Builder, Cast, Compare, Func, Function, Op, Query, Space, Terminator, Type, UnaryOp, Value};

use super::batch_loops::{BatchLoops, Suspension};
use crate::analysis::shapes::BatchLayout;
use crate::context::TaskContext;
use crate::order::ItemOrder;
use crate::passes::specialize::bind::Binding;
use crate::ssa::edit::{Aliases, Rewritten, replace_params, rewrite};

#[derive(Clone, Copy)]
pub struct Batching {
    pub layout: BatchLayout,
    pub width: u32,
    /// The work-items that one run of the kernel covers in each dimension.
    pub step: [u64; 3],
    /// The task's sizes, where they are known.
    pub sizes: [Option<u64>; 3],
    pub order: ItemOrder,
}

/// Which batch is running.
#[derive(Clone, Copy)]
struct Position {
    context: Value,
    frame: Value,
    /// The local id of the first lane; in the linear layout, its linear id and two zeros.
    at: [Value; 3],
}

pub fn wrap_kernel(function: &mut Function, batching: Batching, bindings: &[Binding], suspension: Option<Suspension>) {
    let returns = function.blocks.iter().filter(|(_, data)| matches!(data.end, Terminator::Return(_)));
    let returns: Vec<_> = returns.map(|(block, _)| block).collect();
    let (body, params) = replace_params(function, &[Type::Ptr]);
    let returns = returns.into_iter().map(|block| if block == Function::ENTRY { body } else { block });
    function.results.clear();
    let context = function.param(0);
    let mut b = Builder::new(function, Function::ENTRY);

    let mut aliases = load_arguments(&mut b, context, &params, bindings);
    let frames = field(&mut b, context, offset_of!(TaskContext, private_start), Type::Ptr);
    let extents = batching.extents(&mut b, context);

    let next = b.function.add_block();
    let mut stopped = Vec::new();
    for block in returns {
        let end = std::mem::replace(&mut b.function.blocks[block].end, Terminator::Jump(next));
        stopped.extend(end.operands().first().map(|&state| (block, state)));
    }
    let loops = BatchLoops { extents, steps: batching.step, next };
    let start = if batching.order.is_shuffled() { b.function.add_block() } else { body };
    let mut phases = None;
    let (frame, mut at) = match suspension {
        None => (frames, loops.run_once(&mut b, start)),
        Some(Suspension { phases: Some(count), frame_size, .. }) => {
            let (frame, at, phase_loop) = loops.run_in_phases(&mut b, start, frames, frame_size, stopped);
            aliases.set(params[bindings.len()], phase_loop.state);
            phases = Some((phase_loop, count));
            (frame, at)
        }
        Some(suspension) => {
            let (frame, at, state) = loops.run_in_rounds(&mut b, start, frames, suspension, stopped);
            aliases.set(params[bindings.len()], state);
            (frame, at)
        }
    };
    if batching.order.is_shuffled() {
        b.block = start;
        at = std::array::from_fn(|dimension| batching.shuffle(&mut b, dimension, at[dimension], extents[dimension]));
        b.jump(body);
    }
    aliases.apply(function);
    batching.answer_queries(function, Position { context, frame, at });
    if let Some((phase_loop, count)) = phases {
        phase_loop.copy_for_each(function, count);
    }
}

/// Makes a function run one batch, whose position it takes. In the debugging tier the kernel is such a function too, and
/// has these bindings.
pub fn wrap_callee(function: &mut Function, batching: Batching, bindings: &[Binding]) {
    let (_, params) = replace_params(function, &[Type::Ptr, Type::Ptr, Type::I64, Type::I64, Type::I64]);
    let [context, frame, x, y, z] = std::array::from_fn(|index| function.param(index));
    if !bindings.is_empty() {
        load_arguments(&mut Builder::new(function, Function::ENTRY), context, &params, bindings).apply(function);
    }
    batching.answer_queries(function, Position { context, frame, at: [x, y, z] });
}

/// Makes the function at which a debugger's backtrace ends. It only calls the kernel, which is the first function.
pub fn outermost_function(kernel: &Function) -> Function {
    let mut function = Function::new("start_work_item", kernel.params.clone(), Vec::new());
    let arguments = (0..kernel.params.len()).map(|index| function.param(index)).collect();
    Builder::new(&mut function, Function::ENTRY).call(Func::FIRST, arguments, &[]);
    function
}

/// Gives the values that stand for a kernel's parameters.
fn load_arguments(b: &mut Builder, context: Value, params: &[Value], bindings: &[Binding]) -> Aliases {
    let mut aliases = Aliases::default();
    let words = field(b, context, offset_of!(TaskContext, arguments), Type::Ptr);
    for (index, (&param, &binding)) in params.iter().zip(bindings).enumerate() {
        let ty = if binding == Binding::Local { Type::I64 } else { b.ty(param) };
        let mut argument = field(b, words, 8 * index, ty);
        if binding == Binding::Local {
            let start = b.query(Query::LocalStart, 0);
            argument = b.offset(start, argument);
        }
        aliases.set(param, argument);
    }
    aliases
}

fn field(b: &mut Builder, record: Value, offset: usize, ty: Type) -> Value {
    b.load(ty, Address { base: record, index: None, offset: offset as i32 }, Space::Constant)
}

impl Batching {
    fn task_sizes(self, b: &mut Builder, context: Value) -> [Value; 3] {
        [0, 1, 2].map(|dimension| match self.sizes[dimension] {
            Some(size) => b.int(Type::I64, size as i64),
            None => field(b, context, offset_of!(TaskContext, size) + 8 * dimension, Type::I64),
        })
    }

    fn extents(self, b: &mut Builder, context: Value) -> [Value; 3] {
        let [x, y, z] = self.task_sizes(b, context);
        if self.layout != BatchLayout::Linear {
            return [x, y, z];
        }
        let area = b.binary(Mul, x, y);
        let one = b.int(Type::I64, 1);
        [b.binary(Mul, area, z), one, one]
    }

    /// The position of the batch that runs in this turn of a loop. Two batches change places if both lie within the extent.
    fn shuffle(self, b: &mut Builder, dimension: usize, turn: Value, extent: Value) -> Value {
        let key = self.order.batch_key(dimension, self.width);
        let last = b.binary_with(Sub, extent, 1);
        let last = b.binary_with(Or, last, 1);
        let unused_bits = b.unary(UnaryOp::Clz, last);
        let ones = b.int(Type::I64, -1);
        let used_bits = b.binary(LShr, ones, unused_bits);
        let key = b.binary_with(And, used_bits, key);
        let partner = b.binary(Xor, turn, key);
        let exists = b.compare(Compare::ULt, partner, extent);
        b.select(exists, partner, turn)
    }

    fn answer_queries(self, function: &mut Function, position: Position) {
        let Position { context, frame, at } = position;
        let mut fields = Vec::new();
        rewrite(function, |b, value| {
            let start = b.function.blocks[b.block].insts.len();
            let answer = match *b.function.op(value) {
                Op::Query(query, dimension) => self.answer(b, position, query, dimension.into()).into(),
                Op::Call(callee, _) => Rewritten::Parts(b.call(callee, vec![context, frame, at[0], at[1], at[2]], &[])),
                _ => return None,
            };
            if b.block != Function::ENTRY {
                let Function { insts, blocks, .. } = b.function;
                let is_field = |new: &mut Value| matches!(insts[*new].op, Op::Load { .. });
                fields.extend(blocks[b.block].insts.extract_if(start.., is_field));
            }
            Some(answer)
        });
        // The context can always be read, so its fields are loaded once, outside every loop.
        function.blocks[Function::ENTRY].insts.extend(fields);
    }

    fn answer(self, b: &mut Builder, position: Position, query: Query, dimension: usize) -> Value {
        let Position { context, frame, at } = position;
        let read = |b: &mut Builder, offset: usize| field(b, context, offset + 8 * dimension, query.ty());
        let across = self.layout == BatchLayout::AcrossGroups && dimension == 0;
        let offset = match query {
            Query::LocalId if across => return b.int(Type::I64, 0),
            Query::LocalSize if across => return b.int(Type::I64, 1),
            Query::LocalId => return self.local_id(b, position, dimension),
            Query::GlobalId | Query::GroupId if query == Query::GlobalId || across => {
                let first = if query == Query::GlobalId {
                    offset_of!(TaskContext, first_id)
                } else {
                    offset_of!(TaskContext, group_id)
                };
                let first = read(b, first);
                let within = self.local_id(b, position, dimension);
                return b.binary(Add, first, within);
            }
            Query::Lane => return b.query(query, 0),
            Query::SubGroupLocalId => return self.lane(b),
            Query::Frame => return frame,
            Query::LanesLeft => {
                let extent = self.extents(b, context)[0];
                return b.binary(Sub, extent, at[0]);
            }
            Query::SubGroupId => {
                let sizes = self.task_sizes(b, context);
                let linear = [1, 0].into_iter().fold(at[2], |outer, dimension| {
                    let skipped = b.binary(Mul, outer, sizes[dimension]);
                    b.binary(Add, skipped, at[dimension])
                });
                return b.binary_with(LShr, linear, self.width.ilog2().into());
            }
            Query::GroupId => offset_of!(TaskContext, group_id),
            Query::GlobalSize => offset_of!(TaskContext, global_size),
            Query::LocalSize => offset_of!(TaskContext, size),
            Query::EnqueuedLocalSize => offset_of!(TaskContext, enqueued_size),
            Query::NumGroups => offset_of!(TaskContext, groups),
            Query::GlobalOffset => offset_of!(TaskContext, offset),
            Query::WorkDim => offset_of!(TaskContext, dimensions),
            Query::GroupScratch => offset_of!(TaskContext, group_scratch),
            Query::LocalStart => offset_of!(TaskContext, local_start),
            Query::LocalEnd => offset_of!(TaskContext, local_end),
            Query::PrivateStart => offset_of!(TaskContext, private_start),
            Query::PrivateEnd => offset_of!(TaskContext, private_end),
            Query::Environment => offset_of!(TaskContext, environment),
            Query::Counters => offset_of!(TaskContext, counters),
            Query::Data => offset_of!(TaskContext, data),
            Query::GlobalId | Query::HasFma | Query::SubGroupSize => unreachable!("{query} is answered earlier"),
        };
        read(b, offset)
    }

    fn lane(self, b: &mut Builder) -> Value {
        if self.width == 1 { b.int(Type::I64, 0) } else { b.query(Query::Lane, 0) }
    }

    /// The work-item's position in its task.
    fn local_id(self, b: &mut Builder, position: Position, dimension: usize) -> Value {
        if self.layout != BatchLayout::Linear && dimension > 0 {
            return position.at[dimension];
        }
        let lane = self.lane(b);
        let id = b.binary(Add, position.at[0], lane);
        if self.layout != BatchLayout::Linear {
            return id;
        }
        let sizes = self.task_sizes(b, position.context).map(|size| b.cast(Cast::Trunc, size, Type::I32));
        let linear = b.cast(Cast::Trunc, id, Type::I32);
        let (row, x) = divide_small(b, linear, sizes[0]);
        let (z, y) = divide_small(b, row, sizes[1]);
        b.cast(Cast::ZExt, [x, y, z][dimension], Type::I64)
    }
}

/// Quotient and remainder by way of floats, which vectors can divide. Half a unit absorbs the rounding at these sizes.
fn divide_small(b: &mut Builder, number: Value, divisor: Value) -> (Value, Value) {
    let [as_float, by] = [number, divisor].map(|side| b.cast(Cast::SToFloat, side, Type::F32));
    let [half, one] = [0.5, 1.0].map(|constant| b.float(Type::F32, constant));
    let middle = b.binary(FAdd, as_float, half);
    let reciprocal = b.binary(FDiv, one, by);
    let ratio = b.binary(FMul, middle, reciprocal);
    let quotient = b.cast(Cast::FloatToS, ratio, Type::I32);
    let whole = b.binary(Mul, quotient, divisor);
    (quotient, b.binary(Sub, number, whole))
}
