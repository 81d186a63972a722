//! Lets an access happen only within its object.

use clift_abi::check::{ANYWHERE, ObjectWord};
use clift_frontend::checks::Action;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{CheckedAccess, Part};
use super::checker::{Checker, is_check};
use super::intent::Fence;
use super::origin::{Companion, PointerOrigin, Root, space_of};
use super::{members, strict};
use crate::llvm::{Opcode, Shape, Value, space};

/// An access, as an offset in an object. One through a private pointer of unknown origin has none.
pub struct LocatedAccess {
    pub access: CheckedAccess,
    pub origin: Option<PointerOrigin>,
    pub object: Value,
    /// The offset is this, times two to the power of `shift`.
    pub index: Value,
    pub shift: u32,
    /// An instruction before the access's guard, which runs even if the access is refused.
    pub attempt: Value,
    /// Accesses with the same number follow one another with no branch, fence or atomic between them.
    pub stretch: usize,
}

/// The kinds of shared memory that an access may be to.
#[derive(Clone, Copy, Default)]
pub struct SharedSpaces {
    pub local: bool,
    /// A buffer, an allocation or a global variable.
    pub global: bool,
}

impl LocatedAccess {
    /// The size of the one variable that the access lies in.
    fn variable_size(&self) -> Option<u64> {
        if let [(_, Root::Variable(size))] = self.origin.as_ref()?.roots[..] { Some(size) } else { None }
    }

    fn is_plainly_inside(&self) -> bool {
        let inside = || {
            let offset = u64::try_from(self.index.as_signed()?).ok()?.checked_mul(1 << self.shift)?;
            let end = offset.checked_add(self.access.size()?)?;
            Some(end <= self.variable_size()? && offset.is_multiple_of(self.access.alignment.into()))
        };
        inside() == Some(true)
    }

    pub fn roots(&self) -> &[(Value, Root)] {
        self.origin.as_ref().map_or(&[], |origin| &origin.roots)
    }

    fn may_be_to_argument(&self) -> bool {
        self.origin.is_none() || self.roots().iter().any(|(_, root)| matches!(root, Root::Argument(_)))
    }

    pub fn shared_spaces(&self) -> SharedSpaces {
        match self.origin.as_ref().map_or(Some(space_of(self.access.pointer())), |origin| origin.space) {
            Some(space::LOCAL) => SharedSpaces { local: true, global: false },
            Some(space::GLOBAL) => SharedSpaces { local: false, global: true },
            Some(space::CONSTANT) => SharedSpaces { local: false, global: self.may_be_to_argument() },
            Some(space::GENERIC) => SharedSpaces { local: true, global: true },
            _ => SharedSpaces::default(),
        }
    }
}

fn stretches(function: Value) -> FxHashMap<Value, usize> {
    let mut stretch = 0;
    let number = |instruction: Value| {
        let synchronizes = |callee: Value| {
            Fence::is_made_by(callee) || callee.name().contains("_group_") && !callee.name().contains("get_")
        };
        let is_check_of_copy = |callee: Value| is_check(callee) && callee.name() != strict::SUSPECT;
        let ends = instruction == instruction.block().terminator()
            || instruction.is_atomic()
            || instruction.callee().is_some_and(|callee| synchronizes(callee) || is_check_of_copy(callee));
        stretch += usize::from(ends);
        (instruction, stretch)
    };
    function.instructions().map(number).collect()
}

impl Checker<'_> {
    pub fn offset(&self, before: Value, place: &LocatedAccess) -> Value {
        self.before(before).binary(Opcode::LLVMShl, place.index, self.long(place.shift.into()))
    }

    /// Guards these accesses, which are in the function's order, and gives them in that order. Those that
    /// the guards make follow.
    pub fn guard_all(&mut self, accesses: Vec<(CheckedAccess, Option<PointerOrigin>)>) -> Vec<LocatedAccess> {
        let stretches = stretches(self.function);
        let locate = |(access, origin): (CheckedAccess, _)| self.locate(access, origin, stretches[&access.instruction]);
        let mut places: Vec<_> = accesses.into_iter().map(locate).collect();

        // The first read of a buffer in each block is enough to show that it is write-only.
        let mut seen = FxHashSet::default();
        for place in &places {
            let may_be_write_only = place.shared_spaces().global && place.may_be_to_argument();
            let reads = place.access.reads && place.access.part != Part::Nothing;
            if may_be_write_only && reads && seen.insert((place.access.instruction.block(), place.object)) {
                self.check_readable(place);
            }
        }
        places.iter().for_each(|place| self.check_members(place));

        // Going backward, each split of a block has little to move. A copy is two accesses, and needs both to pass. A
        // guard gives the users of a load another value, so an index that is loaded is looked up only afterwards.
        let indices: Vec<_> = places.iter().map(|place| self.hold(place.attempt, place.index)).collect();
        let mut refusals = Vec::new();
        for (position, (place, held)) in places.iter_mut().zip(&indices).enumerate().rev() {
            place.index = held.operand(0);
            refusals.extend(self.guard(place).map(|refused| (position, refused)));
        }
        places.iter_mut().zip(indices).for_each(|(place, held)| place.index = held.operand(0));
        for (position, refused) in refusals {
            let target =
                places.get(position + 1).filter(|it| it.access.instruction == places[position].access.instruction);
            places.extend(target.and_then(|target| self.clear_instead(target, refused)));
        }
        places
    }

    /// A read that is refused gives zeros. For a copy to a private variable, this writes them there.
    fn clear_instead(&self, target: &LocatedAccess, refused: Value) -> Option<LocatedAccess> {
        let origin = target.origin.clone().filter(|origin| origin.space == Some(space::PRIVATE))?;
        let access = target.access;
        let attempt = self.hold(refused, target.index);
        let zero = self.module.context.int(8).zero();
        let instruction = self.before(refused).fill(access.pointer(), zero, access.bytes(), access.alignment);
        Some(LocatedAccess {
            access: CheckedAccess { instruction, ..access },
            origin: Some(origin),
            attempt,
            ..*target
        })
    }

    /// Makes an instruction whose operand follows the value if that is replaced.
    fn hold(&self, before: Value, value: Value) -> Value {
        self.before(before).freeze(value)
    }

    /// Finds an access's object and offset.
    fn locate(&mut self, access: CheckedAccess, origin: Option<PointerOrigin>, stretch: usize) -> LocatedAccess {
        let pointer = access.pointer();
        let at = access.instruction;
        let zero = self.long(0);
        let attempt = self.hold(at, zero);
        let Some(traced) = &origin else {
            if space_of(pointer) == space::PRIVATE {
                return LocatedAccess {
                    access,
                    origin,
                    object: self.int(ANYWHERE),
                    index: zero,
                    shift: 0,
                    attempt,
                    stretch,
                };
            }
            self.catalog.tables.has_stray_pointers = true;
            let address = self.address(attempt, pointer);
            let site = self.catalog.access_site(&access);
            let label = self.label(attempt, site, self.int(ANYWHERE));
            let object = self.call(attempt, "find", 32, &[label, address, self.int(space_of(pointer) == space::LOCAL)]);
            let start = self.word(attempt, object, ObjectWord::Start);
            let index = self.before(attempt).binary(Opcode::LLVMSub, address, start);
            return LocatedAccess { access, origin, object, index, shift: 0, attempt, stretch };
        };
        // Alignment within a variable is judged by the offset alone, so its address must not spoil that.
        for &(variable, root) in &traced.roots {
            let can_move = !self.function.params().any(|param| param == variable);
            if matches!(root, Root::Variable(_)) && can_move && variable.alignment() < access.alignment {
                variable.set_alignment(access.alignment);
            }
        }
        let shift = traced.shift;
        let index = self.companions.get(pointer, Companion::Index(shift), &mut |_| zero);
        let int = self.module.context.int(32);
        let mut object_of = |pointer: Value| {
            let root = traced.roots.iter().find(|(root, _)| *root == pointer).map_or(Root::Null, |&(_, root)| root);
            int.int(self.catalog.object(pointer, root).into())
        };
        let object = match traced.roots[..] {
            [(root, _)] => object_of(root),
            _ => self.companions.get(pointer, Companion::Object, &mut object_of),
        };
        LocatedAccess { access, origin, object, index, shift, attempt, stretch }
    }

    /// The label of an access's checks.
    pub fn label_at(&mut self, before: Value, place: &LocatedAccess) -> Value {
        let site = self.catalog.access_site(&place.access);
        self.label(before, site, place.object)
    }

    pub fn size_of(&self, before: Value, access: &CheckedAccess) -> Value {
        self.before(before).resize(access.bytes(), self.module.context.int(64), false)
    }

    /// Reports a read of a write-only buffer. The read happens all the same.
    fn check_readable(&mut self, place: &LocatedAccess) {
        let at = place.attempt;
        let is_write_only = self.word(at, place.object, ObjectWord::IsWriteOnly);
        let read = CheckedAccess { action: Action::Read, ..place.access };
        let site = self.catalog.access_site(&read);
        let label = self.label(at, site, place.object);
        self.call(at, "readable", 0, &[is_write_only, label, self.offset(at, place), self.size_of(at, &read)]);
    }

    /// Reports an access that leaves its row or member. If it stays within its object, it happens all the same.
    fn check_members(&mut self, place: &LocatedAccess) {
        let at = place.attempt;
        for limit in members::limits(self.module, at, &place.access) {
            let arguments =
                [limit.fits, self.label_at(at, place), self.offset(at, place), limit.offset, self.long(limit.size)];
            self.call(at, "member", 0, &arguments);
        }
    }

    /// Gives an instruction that runs if the access is refused, unless it never is.
    fn guard(&mut self, place: &LocatedAccess) -> Option<Value> {
        let LocatedAccess { access, object, index, shift, .. } = *place;
        let is_unknown_private = place.origin.is_none() && space_of(access.pointer()) == space::PRIVATE;
        if is_unknown_private || place.is_plainly_inside() {
            return None;
        }
        let at = access.instruction;
        let [start, before, size] = match place.variable_size() {
            Some(size) => [0, 0, size].map(|number| self.long(number)),
            None => {
                let size = if access.writes() { ObjectWord::Writable } else { ObjectWord::Size };
                [ObjectWord::Start, ObjectWord::Before, size].map(|word| self.word(at, object, word))
            }
        };
        let is_narrow = |index: Value| matches!(index.operand(0).ty().shape(), Shape::Int(..=32));
        let narrow = |signed| self.before(at).resize(index.operand(0), self.module.context.int(32), signed);
        let (name, index) = match index.opcode() {
            Some(Opcode::LLVMSExt) if is_narrow(index) => ("int", narrow(true)),
            Some(Opcode::LLVMZExt) if is_narrow(index) => ("uint", narrow(false)),
            _ => ("long", index),
        };
        let bytes = self.size_of(at, &access);
        let fits =
            self.call(at, name, 1, &[index, self.int(shift), start, before, size, bytes, self.int(access.alignment)]);
        let refused = at.guard(fits);
        let label = self.label_at(refused, place);
        self.call(refused, "refuse", 0, &[label, self.offset(refused, place), bytes]);
        Some(refused)
    }
}
