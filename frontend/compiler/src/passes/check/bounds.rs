//! Lets an access happen only within its object.

use clift_abi::check::ObjectWord;

use super::Checker;
use super::access::CheckedAccess;
use super::origin::{Companion, PointerOrigin, Root, space_of};
use crate::llvm::{Builder, Opcode, Shape, Value, space};

/// An access, as an offset in an object.
pub struct LocatedAccess<'a> {
    pub access: CheckedAccess,
    pub origin: Option<&'a PointerOrigin>,
    pub object: Value,
    /// The offset is this, times two to the power of `shift`.
    pub index: Value,
    pub shift: u32,
}

impl LocatedAccess<'_> {
    /// The size of the one variable that the access lies in.
    fn variable_size(&self) -> Option<u64> {
        if let [(_, Root::Variable(size))] = self.origin?.roots[..] { Some(size) } else { None }
    }
}

impl Checker<'_> {
    pub(super) fn word(&mut self, before: Value, object: Value, word: ObjectWord) -> Value {
        let arguments = [object, self.int(word as u32)];
        if object.as_signed().is_none() {
            return self.call(before, "object", 64, &arguments);
        }
        if !self.words.contains_key(&(object, word)) {
            let value = self.call(self.start, "object", 64, &arguments);
            self.words.insert((object, word), value);
        }
        self.words[&(object, word)]
    }

    pub(super) fn offset(&self, before: Value, place: &LocatedAccess) -> Value {
        Builder::before(self.module, before).binary(Opcode::LLVMShl, place.index, self.long(place.shift.into()))
    }

    /// Finds an access's object and offset. Gives nothing if the access needs no check, or can have none.
    pub(super) fn locate<'o>(
        &mut self,
        access: CheckedAccess,
        origin: Option<&'o PointerOrigin>,
    ) -> Option<LocatedAccess<'o>> {
        let pointer = access.pointer();
        let at = access.instruction;
        let Some(traced) = origin else {
            if space_of(pointer) == space::PRIVATE {
                return None;
            }
            let address = self.address(at, pointer);
            let object = self.call(at, "find", 32, &[address, self.int(space_of(pointer) == space::LOCAL)]);
            let start = self.word(at, object, ObjectWord::Start);
            let index = Builder::before(self.module, at).binary(Opcode::LLVMSub, address, start);
            return Some(LocatedAccess { access, origin, object, index, shift: 0 });
        };
        // Alignment within a variable is judged by the offset alone, so its address must not spoil that.
        for &(variable, root) in &traced.roots {
            let can_move = !self.function.params().any(|param| param == variable);
            if matches!(root, Root::Variable(_)) && can_move && variable.alignment() < access.alignment {
                variable.set_alignment(access.alignment);
            }
        }
        let zero = self.long(0);
        let shift = traced.shift;
        let index = self.companions.get(pointer, Companion::Index(shift), &mut |_| zero);
        let mut place = LocatedAccess { access, origin, object: zero, index, shift };
        if traced.space == Some(space::PRIVATE) && self.is_plainly_inside(&place) {
            return None;
        }
        let int = self.module.context.int(32);
        let mut object_of = |pointer: Value| {
            let root = traced.roots.iter().find(|(root, _)| *root == pointer).map_or(Root::Null, |&(_, root)| root);
            int.int(self.catalog.object(pointer, root).into())
        };
        place.object = match traced.roots[..] {
            [(root, _)] => object_of(root),
            _ => self.companions.get(pointer, Companion::Object, &mut object_of),
        };
        Some(place)
    }

    fn is_plainly_inside(&self, place: &LocatedAccess) -> bool {
        let inside = || {
            let offset = u64::try_from(place.index.as_signed()?).ok()?.checked_mul(1 << place.shift)?;
            let end = offset.checked_add(place.access.bytes.as_signed()? as u64)?;
            Some(end <= place.variable_size()? && offset.is_multiple_of(place.access.alignment.into()))
        };
        inside() == Some(true)
    }

    pub(super) fn check_bounds(&mut self, place: &LocatedAccess) {
        if self.is_plainly_inside(place) {
            return;
        }
        let LocatedAccess { access, object, index, shift, .. } = *place;
        let at = access.instruction;
        let [start, before, size] = match place.variable_size() {
            Some(size) => [0, 0, size].map(|number| self.long(number)),
            None => {
                let size = if access.writes() { ObjectWord::Writable } else { ObjectWord::Readable };
                [ObjectWord::Start, ObjectWord::Before, size].map(|word| self.word(at, object, word))
            }
        };
        let builder = Builder::before(self.module, at);
        let is_narrow = |index: Value| matches!(index.operand(0).ty().shape(), Shape::Int(..=32));
        let narrow = |signed| builder.resize(index.operand(0), self.module.context.int(32), signed);
        let (name, index) = match index.opcode() {
            Some(Opcode::LLVMSExt) if is_narrow(index) => ("int", narrow(true)),
            Some(Opcode::LLVMZExt) if is_narrow(index) => ("uint", narrow(false)),
            _ => ("long", index),
        };
        let bytes = builder.resize(access.bytes, self.module.context.int(64), false);
        let fits =
            self.call(at, name, 1, &[index, self.int(shift), start, before, size, bytes, self.int(access.alignment)]);

        let site = self.catalog.site(at, access.action, access.alignment);
        let refused = at.guard(fits);
        self.call(refused, "refuse", 0, &[self.label(refused, site, object), self.offset(refused, place), bytes]);
    }
}
