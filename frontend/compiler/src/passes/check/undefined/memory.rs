//! Loads and stores marks beside the accesses of memory and images.
//!
//! Private and local memory keep whole marks, so an undefined value may pass through them. Global memory only notes which
//! bytes have been written: an undefined value that is stored there is reported, and from then on counts as defined.

use clift_abi::check::{ANYWHERE, ObjectWord, Purpose, UNWRITTEN_LOCAL};
use clift_frontend::checks::{Action, Origin};

use super::Follower;
use super::marks::{all_tagged, width_of};
use super::padding::needed_bytes;
use crate::llvm::{IntPredicate, Opcode, RmwOp, Type, Value, space};
use crate::passes::check::access::{Part, bits_type};
use crate::passes::check::bounds::LocatedAccess;
use crate::passes::check::image::ImageAccess;
use crate::passes::check::members::pointee;
use crate::passes::check::origin::Root;

/// What a longer copy writes counts as defined, unless it is from one private variable to another.
const MOST_FOLLOWED_WORDS: u32 = 128;

/// Where the marks of an access's bytes are.
#[derive(Clone, Copy)]
struct Home {
    memory: Memory,
    pointer: Value,
    alignment: u32,
    /// They are there only if this holds.
    condition: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    Private,
    Local,
    Global,
}

/// Variables at program scope always have a value.
fn may_have_global_marks(place: &LocatedAccess) -> bool {
    let is_argument = |&(_, root): &(Value, Root)| matches!(root, Root::Argument(_));
    place.shared_spaces().global && (place.origin.is_none() || place.roots().iter().any(is_argument))
}

impl Follower<'_, '_> {
    pub(super) fn may_read_undefined(&self, place: &LocatedAccess) -> bool {
        // A load that only lets a store keep other components reads nothing of global memory.
        let reads_global = may_have_global_marks(place) && place.access.part != Part::Nothing;
        self.private.follows(place) || place.shared_spaces().local || reads_global
    }

    fn homes(&mut self, place: &LocatedAccess, before: Value) -> Vec<Home> {
        let checker = &mut *self.checker;
        let builder = checker.before(before);
        let long = checker.module.context.int(64);
        let unit = checker.module.context.int(8).array(1 << place.shift);
        let pointer_to = |address, space| builder.cast(Opcode::LLVMIntToPtr, address, long.pointer_beside(space));
        let alignment = place.access.alignment;
        let spaces = place.shared_spaces();
        let mut homes = Vec::new();
        if self.private.follows(place) {
            let pointer = builder.step(self.private.start(checker, place), unit, place.index);
            homes.push(Home { memory: Memory::Private, pointer, alignment, condition: None });
        }
        if spaces.local {
            self.marks_local_memory = true;
            // Marks that are counted from a single root have one base for all work-items.
            let (base, index) = match place.roots() {
                &[(root, _)] => (root, place.index),
                _ => (place.access.pointer(), long.int(0)),
            };
            let address = checker.address(before, base);
            let start = builder.binary(Opcode::LLVMSub, address, checker.ask("local_marks"));
            let pointer = builder.step(pointer_to(start, space::LOCAL), unit, index);
            let condition = spaces.global.then(|| checker.call(before, "is_local", 1, &[address]));
            homes.push(Home { memory: Memory::Local, pointer, alignment, condition });
        }
        if may_have_global_marks(place) {
            let start = checker.word(before, place.object, ObjectWord::HasValue);
            let pointer = builder.step(pointer_to(start, space::GLOBAL), unit, place.index);
            homes.push(Home {
                memory: Memory::Global,
                pointer,
                alignment: 1,
                condition: Some(builder.differs(start, long.int(0))),
            });
        }
        homes
    }

    fn guarded(&self, home: Home, instruction: Value) -> Value {
        home.condition.map_or(instruction, |condition| self.checker.only_if(condition, instruction))
    }

    /// Loads the marks of an access as integers of this type.
    fn load(&mut self, place: &LocatedAccess, ty: Type, before: Value) -> Value {
        let mut all = ty.zero();
        for home in self.homes(place, before) {
            let load = self.checker.before(before).load(ty, home.pointer, home.alignment);
            // Another group may be about to write what a volatile load is waiting for.
            load.set_volatile(
                home.memory == Memory::Global
                    && place.access.typed_bytes.is_some()
                    && place.access.instruction.is_volatile(),
            );
            let held = self.guarded(home, load);
            let tagged = if home.memory == Memory::Private {
                ty.zero()
            } else {
                let object = place.object.as_signed().map_or(ANYWHERE, |object| object as u32);
                let site = Some(self.checker.catalog.access_site(&place.access));
                all_tagged(ty, self.origins.tag(Origin::Memory { object, site }))
            };
            let at = self.at(before);
            let builder = &at.builder;
            let marks = match home.memory {
                Memory::Private => held,
                Memory::Local => builder.select(builder.differs(held, all_tagged(ty, UNWRITTEN_LOCAL)), held, tagged),
                Memory::Global => {
                    let tagged = home.condition.map_or(tagged, |has_marks| at.keep_if(has_marks, tagged));
                    builder.binary(Opcode::LLVMAnd, builder.not(held), tagged)
                }
            };
            all = at.join(all, marks);
        }
        all
    }

    /// Reports these marks if the access stores to global memory.
    fn check_store(&mut self, place: &LocatedAccess, mut marks: Value) {
        let before = place.access.instruction;
        let spaces = place.shared_spaces();
        if !spaces.global || marks.is_blank() {
            return;
        }
        if spaces.local {
            let address = self.checker.address(before, place.access.pointer());
            marks = self.at(before).keep_if(self.checker.call(before, "is_global", 1, &[address]), marks);
        }
        let label = self.checker.label_at(before, place);
        self.check(before, marks, label, Purpose::Store);
    }

    /// Stores marks that have their type in memory. They go first, so that whoever sees the value sees them too.
    fn store(&mut self, place: &LocatedAccess, marks: Value) {
        let before = place.access.instruction;
        for home in self.homes(place, before) {
            let write =
                |value, pointer| self.guarded(home, self.checker.before(before).write(value, pointer, home.alignment));
            match (home.memory, place.access.changed_lanes()) {
                (Memory::Global, Some(lanes)) => {
                    let element = marks.ty().lanes().0;
                    for lane in lanes {
                        let pointer =
                            self.checker.before(before).step(home.pointer, element, self.checker.long(lane.into()));
                        write(element.ones(), pointer);
                    }
                }
                (Memory::Global, None) => _ = write(marks.ty().ones(), home.pointer),
                (Memory::Private | Memory::Local, _) => _ = write(marks, home.pointer),
            }
        }
    }

    /// Gives each byte of an access this mark.
    fn fill(&mut self, place: &LocatedAccess, mark: Option<Value>) {
        let before = place.access.instruction;
        let byte = self.checker.module.context.int(8);
        for home in self.homes(place, before) {
            let mark = if home.memory == Memory::Global { byte.ones() } else { mark.unwrap_or(byte.zero()) };
            self.guarded(
                home,
                self.checker.before(before).fill(home.pointer, mark, place.access.bytes(), home.alignment),
            );
        }
    }

    pub(super) fn check_address(&mut self, place: &LocatedAccess) {
        for marks in [place.access.pointer(), place.access.bytes()].map(|value| self.of(value)).into_iter().flatten() {
            let label = self.checker.label_at(place.attempt, place);
            self.check(place.attempt, marks, label, Purpose::Address);
        }
    }

    /// Follows the accesses of one instruction, and gives the marks of its result.
    pub(super) fn follow_access(&mut self, places: &[&LocatedAccess]) -> Option<Value> {
        let place = places[0];
        let instruction = place.access.instruction;
        match (instruction.opcode()?, places) {
            (Opcode::LLVMLoad, _) if self.followed.contains(&instruction) => {
                let after = instruction.next();
                let marks = self.load(place, bits_type(self.checker.module, instruction.ty())?, after);
                let at = self.at(after);
                return Some(at.convert(marks, at.type_for(instruction.ty())));
            }
            (Opcode::LLVMLoad, _) => {}
            (Opcode::LLVMStore, _) => self.follow_store(place),
            (Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg, _) => return self.follow_update(place),
            (_, &[from, to]) => self.follow_copy(from, to),
            _ => {
                let mark = self.of(instruction.operand(1));
                mark.into_iter().for_each(|mark| self.check_store(place, mark));
                self.fill(place, mark);
            }
        }
        None
    }

    fn follow_store(&mut self, place: &LocatedAccess) {
        let value = place.access.instruction.operand(0);
        let Some(ty) = bits_type(self.checker.module, value.ty()) else { return self.fill(place, None) };
        let marks = self.of(value);
        marks.into_iter().for_each(|marks| self.check_store(place, marks));
        let in_memory = marks.map_or(ty.zero(), |marks| self.at(place.access.instruction).spread(marks, ty));
        self.store(place, in_memory);
    }

    fn follow_update(&mut self, place: &LocatedAccess) -> Option<Value> {
        let atomic = place.access.instruction;
        let ty = bits_type(self.checker.module, atomic.operand(1).ty())?;
        let operands: Vec<_> = atomic.operands().skip(1).filter_map(|operand| self.of(operand)).collect();
        let is_exchange = atomic.is(Opcode::LLVMAtomicRMW) && atomic.rmw_op() == RmwOp::LLVMAtomicRMWBinOpXchg;
        let changes_marks = is_exchange || !operands.is_empty() || place.shared_spaces().global;
        if !changes_marks && !self.followed.contains(&atomic) {
            return None;
        }
        let old = self.load(place, ty, atomic);
        if changes_marks {
            let at = self.at(atomic);
            let kept = if is_exchange { ty.zero() } else { old };
            let new = operands.into_iter().fold(kept, |all, marks| at.join(all, at.spread(marks, ty)));
            drop(at);
            self.check_store(place, new);
            self.store(place, new);
        }
        let at = self.at(atomic);
        Some(at.convert(old, at.type_for(atomic.ty())))
    }

    fn follow_copy(&mut self, from: &LocatedAccess, to: &LocatedAccess) {
        let copy = to.access.instruction;
        if self.private.follows(from) && self.private.follows(to) {
            let [source, target] = [from, to].map(|place| self.homes(place, copy)[0]);
            let alignment = source.alignment.min(target.alignment);
            self.checker.before(copy).copy(target.pointer, source.pointer, to.access.bytes(), alignment);
            return;
        }
        let words = to.access.as_words(self.checker.module).filter(|ty| ty.lanes().1 <= MOST_FOLLOWED_WORDS);
        let Some(ty) = words.filter(|_| self.may_read_undefined(from)) else { return self.fill(to, None) };
        let marks = self.load(from, ty, copy);
        if to.shared_spaces().global {
            let needed = self.without_padding(marks, [from, to]);
            self.check_store(to, needed);
        }
        self.store(to, marks);
    }

    /// The marks of a copy that must be defined. If its type does not tell, it is undefined only if all of it is.
    fn without_padding(&self, marks: Value, places: [&LocatedAccess; 2]) -> Value {
        let layout = self.checker.module.layout();
        let at = self.at(places[0].access.instruction);
        let (word, count) = marks.ty().lanes();
        let word_bytes = width_of(word) as usize / 8;
        let size = word_bytes * count as usize;
        // A vector of three components is copied without its padding.
        let is_copied = |ty: &Type| (size..2 * size).contains(&(layout.size(*ty) as usize));
        let ty = places.iter().filter_map(|place| pointee(place.access.pointer())).find(is_copied);
        let needed = ty.map(|ty| needed_bytes(layout, ty)).filter(|needed| needed[..size].contains(&true));
        let Some(needed) = needed else {
            return at.builder.fold_lanes(marks, |least, lane| at.builder.intrinsic("llvm.umin", &[least, lane]));
        };
        let mask_of = |bytes: &[bool]| {
            word.int(bytes.iter().rev().fold(0, |mask, &is_needed| mask << 8 | (u64::from(is_needed) * 0xff)))
        };
        let masks: Vec<_> = needed[..size].chunks(word_bytes).map(mask_of).collect();
        at.builder.binary(Opcode::LLVMAnd, marks, at.builder.join(marks.ty(), &masks))
    }

    pub(super) fn check_coordinates(&mut self, image: &ImageAccess) {
        let Some(marks) = self.of(image.coordinates()) else { return };
        let at = self.at(image.attempt);
        // A fourth coordinate is ignored.
        let lanes = (0..marks.ty().lanes().1.min(3)).map(|lane| at.builder.lane(marks, lane));
        let any = lanes.fold(marks.ty().lanes().0.zero(), |any, lane| at.join(any, lane));
        let label = self.checker.label(image.attempt, image.site, self.checker.int(image.object));
        self.check(image.attempt, any, label, Purpose::Address);
    }

    /// Reports an undefined component that is written to an image which stores it.
    fn check_color(&mut self, image: &ImageAccess) {
        let Some(marks) = self.of(image.color()) else { return };
        let object = self.checker.int(image.object);
        let components = self.checker.word(image.call, object, ObjectWord::Components);
        let at = self.at(image.call);
        let stored = |lane: u32| {
            let bit = at.builder.binary(Opcode::LLVMAnd, components, self.checker.long(1 << lane));
            at.keep_if(at.builder.differs(bit, self.checker.long(0)), at.builder.lane(marks, lane))
        };
        let (element, count) = marks.ty().lanes();
        let any = (0..count).map(stored).fold(element.zero(), |any, lane| at.join(any, lane));
        self.check(image.call, any, self.checker.label(image.call, image.site, object), Purpose::Store);
    }

    /// Follows a read or a write of an image, and gives the marks of a read. A filter's result has those of the nearest pixel.
    pub(super) fn follow_pixel(&mut self, image: &ImageAccess) -> Option<Value> {
        let call = image.call;
        if image.action == Action::Write {
            self.check_color(image);
        } else if !self.followed.contains(&call) {
            return None;
        }
        let checker = &mut *self.checker;
        let object = checker.int(image.object);
        let [start, pixel_size] =
            [ObjectWord::HasValue, ObjectWord::PixelSize].map(|word| checker.word(call, object, word));
        let has_marks = checker.before(call).differs(start, checker.long(0));
        let pixel = checker.pixel(call, image, has_marks);
        let builder = checker.before(call);
        let is_inside = builder.compare(IntPredicate::LLVMIntSGE, pixel, checker.long(0));
        let has_mark = builder.binary(Opcode::LLVMAnd, has_marks, is_inside);
        let byte = checker.module.context.int(8);
        let start = builder.cast(Opcode::LLVMIntToPtr, start, byte.pointer_beside(space::GLOBAL));
        let pointer = builder.offset(start, builder.binary(Opcode::LLVMMul, pixel, pixel_size));
        if image.action == Action::Write {
            checker.only_if(has_mark, builder.write(byte.ones(), pointer, 1));
            return None;
        }
        let held = checker.only_if(has_mark, builder.load(byte, pointer, 1));
        let tag = self.origins.tag(Origin::Memory { object: image.object, site: Some(image.site) });
        let at = self.at(call);
        let is_unset = at.builder.binary(
            Opcode::LLVMAnd,
            has_mark,
            at.builder.compare(IntPredicate::LLVMIntEQ, held, byte.zero()),
        );
        Some(at.keep_if(is_unset, all_tagged(at.type_for(call.ty()), tag)))
    }
}
