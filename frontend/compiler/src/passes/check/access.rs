//! What an instruction does to memory.

use clift_frontend::checks::Action;

use crate::llvm::{Module, Opcode, RmwOp, Shape, Type, Value};

#[derive(Clone, Copy)]
pub struct CheckedAccess {
    pub instruction: Value,
    /// Which of the instruction's operands is the pointer.
    pub operand: usize,
    /// The size of a load, a store or an atomic. A copy or a fill has an operand for that.
    pub typed_bytes: Option<Value>,
    pub alignment: u32,
    pub action: Action,
    /// The old value matters.
    pub reads: bool,
    pub part: Part,
}

/// Clang loads and stores a whole vector to get at one component. This is how much of an access the source asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Lane {
        lane: u32,
        bytes: u64,
    },
    /// A store of the components that have a bit here.
    Lanes(u32),
    Nothing,
}

/// The size of a value, without the padding that would follow it in an array.
pub fn stored_size(module: &Module, ty: Type) -> u64 {
    match ty.shape() {
        Shape::Int(bits) => bits.div_ceil(8).into(),
        Shape::Vector(element, count) => stored_size(module, element) * u64::from(count),
        _ => module.layout().size(ty),
    }
}

/// The integer, or vector of integers, that a number or a pointer is in memory.
pub fn bits_type(module: &Module, ty: Type) -> Option<Type> {
    let width = match ty.lanes().0.shape() {
        Shape::Int(width @ (8 | 16 | 32 | 64)) => width,
        Shape::Half => 16,
        Shape::Float => 32,
        Shape::Double | Shape::Pointer(_) => 64,
        _ => return None,
    };
    Some(ty.with_element(module.context.int(width)))
}

fn only_user(value: Value) -> Option<Value> {
    let mut users = value.users();
    users.next().filter(|_| users.next().is_none())
}

fn lane(module: &Module, vector: Value, index: Value) -> Part {
    let (element, count) = vector.ty().lanes();
    match index.as_signed().and_then(|lane| u32::try_from(lane).ok()).filter(|&lane| lane < count) {
        Some(lane) => Part::Lane { lane, bytes: stored_size(module, element) },
        None => Part::Whole,
    }
}

/// Skips the shuffle between a vector of three components and the four that memory holds.
fn is_resize(value: Value) -> bool {
    value.is(Opcode::LLVMShuffleVector) && value.operand(1).is_blank() && {
        let sizes = [value.ty().lanes().1, value.operand(0).ty().lanes().1];
        matches!(sizes, [3, 4] | [4, 3]) && (0..3).all(|lane| value.shuffled_lane(lane) == Some(lane as usize))
    }
}

/// The instruction that changes some components between a load and this store to the same place, and the load.
fn update(store: Value) -> Option<(Value, Value)> {
    let unwrap = |value: Value| if is_resize(value) { value.operand(0) } else { value };
    let change = unwrap(store.operand(0));
    let loaded = matches!(change.opcode()?, Opcode::LLVMInsertElement | Opcode::LLVMShuffleVector);
    let load = loaded.then(|| unwrap(change.operand(0)))?;
    let is_merge = change.is(Opcode::LLVMInsertElement) || !change.operand(1).is_blank();
    (is_merge && load.is(Opcode::LLVMLoad) && load.operand(0) == store.operand(1)).then_some((change, load))
}

fn is_swizzled_store(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMStore) && instruction.operand(0).is(Opcode::LLVMShuffleVector)
}

fn loaded_part(module: &Module, load: Value) -> Part {
    let mut users = std::iter::successors(only_user(load), |&user| only_user(user)).take(4);
    if users.any(|user| user.is(Opcode::LLVMStore) && update(user).is_some_and(|(_, source)| source == load)) {
        return Part::Nothing;
    }
    // Clang loads the vector even if the store then replaces every component.
    if load.users().next().is_none() && load.ty().lanes().1 > 1 && load.operand(0).users().any(is_swizzled_store) {
        return Part::Nothing;
    }
    match only_user(load).and_then(|user| if is_resize(user) { only_user(user) } else { Some(user) }) {
        Some(user) if user.is(Opcode::LLVMExtractElement) && load.ty().lanes().1 > 1 => {
            lane(module, load, user.operand(1))
        }
        _ => Part::Whole,
    }
}

fn stored_part(module: &Module, store: Value) -> Part {
    match update(store) {
        Some((change, _)) if change.is(Opcode::LLVMInsertElement) => lane(module, change, change.operand(2)),
        Some((change, _)) => {
            let changed = (0..change.ty().lanes().1.min(u32::BITS))
                .filter(|&lane| change.shuffled_lane(lane) != Some(lane as usize));
            Part::Lanes(changed.map(|lane| 1 << lane).sum())
        }
        None => Part::Whole,
    }
}

impl CheckedAccess {
    /// All the accesses that a function makes, in order.
    pub fn all(module: &Module, function: Value) -> Vec<Self> {
        function.instructions().flat_map(|instruction| Self::of(module, instruction)).flatten().collect()
    }

    fn of(module: &Module, instruction: Value) -> [Option<Self>; 2] {
        let typed = |operand, ty, action, reads, part| {
            let typed_bytes = Some(module.context.int(64).int(stored_size(module, ty)));
            let action = if instruction.is_atomic() { Action::Atomic } else { action };
            [
                Some(Self {
                    instruction,
                    operand,
                    typed_bytes,
                    alignment: instruction.alignment(),
                    action,
                    reads,
                    part,
                }),
                None,
            ]
        };
        let span = |operand, action| {
            let alignment = instruction.argument_alignment(operand);
            let reads = action == Action::Read;
            Some(Self { instruction, operand, typed_bytes: None, alignment, action, reads, part: Part::Whole })
        };
        let operand_type = |index| instruction.operand(index).ty();
        match instruction.opcode() {
            Some(Opcode::LLVMLoad) => typed(0, instruction.ty(), Action::Read, true, loaded_part(module, instruction)),
            Some(Opcode::LLVMStore) => {
                typed(1, operand_type(0), Action::Write, false, stored_part(module, instruction))
            }
            Some(Opcode::LLVMAtomicRMW) => {
                let reads = instruction.rmw_op() != RmwOp::LLVMAtomicRMWBinOpXchg;
                typed(0, operand_type(1), Action::Atomic, reads, Part::Whole)
            }
            Some(Opcode::LLVMAtomicCmpXchg) => typed(0, operand_type(1), Action::Atomic, true, Part::Whole),
            _ => match instruction.callee().map(Value::name).unwrap_or_default().split('.').collect::<Vec<_>>()[..] {
                ["llvm", "memcpy" | "memmove", ..] => [span(1, Action::Read), span(0, Action::Write)],
                ["llvm", "memset", ..] => [span(0, Action::Write), None],
                _ => [None, None],
            },
        }
    }

    /// The pointer is looked up each time, since a guard on a load replaces its uses.
    pub fn pointer(&self) -> Value {
        self.instruction.operand(self.operand)
    }

    /// The access's size, as an integer of any width.
    pub fn bytes(&self) -> Value {
        self.typed_bytes.unwrap_or_else(|| self.instruction.operand(2))
    }

    /// The access's size, if that is a constant.
    pub fn size(&self) -> Option<u64> {
        self.bytes().as_signed().map(|bytes| bytes as u64)
    }

    pub fn is_fill(&self) -> bool {
        self.instruction.callee().is_some_and(|callee| callee.name().starts_with("llvm.memset"))
    }

    /// A vector of words that covers a copy or a fill of constant size. Both sides of a copy get the same.
    pub fn as_words(&self, module: &Module) -> Option<Type> {
        let bytes = self.size().filter(|&bytes| bytes > 0)?;
        let alignment = self.instruction.argument_alignment(0);
        let word = 1 << (bytes | u64::from(alignment) | 4).trailing_zeros();
        Some(module.context.int(8 * word).vector(u32::try_from(bytes).ok()? / word))
    }

    /// The components that a store changes, if it puts the others back as they were.
    pub fn changed_lanes(&self) -> Option<Vec<u32>> {
        match self.part {
            Part::Lane { lane, .. } => Some(vec![lane]),
            Part::Lanes(bits) => Some((0..u32::BITS).filter(|lane| bits >> lane & 1 != 0).collect()),
            Part::Whole | Part::Nothing => None,
        }
    }

    pub fn writes(&self) -> bool {
        self.action != Action::Read && !self.instruction.is(Opcode::LLVMLoad)
    }

    /// The logarithm of the largest cell of which this covers only whole ones.
    pub fn cell_shift(&self) -> u32 {
        let bytes = match self.part {
            Part::Lane { bytes, .. } => bytes,
            _ => self.size().unwrap_or(1),
        };
        (bytes | u64::from(self.alignment)).trailing_zeros()
    }
}
