//! Records a kernel's accesses and barriers in shadow memory, as `builtins/library/check/shadow.cl` describes.

use clift_frontend::checks::{ANYWHERE, Action, Tracking};
use rustc_hash::FxHashSet;

use super::Checker;
use super::access::{Access, Part};
use super::bounds::{Place, Word};
use super::origin::{Origin, Root, space_of};
use crate::llvm::{Builder, Opcode, RmwOp, Shape, Value, space};

/// The bits of an access's mode.
const READS: u32 = 1;
const WRITES: u32 = 2;
const ATOMIC: u32 = 4;
const LOCAL: u32 = 8;
const RACES: u32 = 16;
const SUB_GROUPS: u32 = 32;

const MAX_CELL_SHIFT: u32 = 4;

/// What a kernel reads from its launch as it starts.
pub struct Tracker {
    pub tracking: Tracking,
    mode: u32,
    /// A variable that counts the barriers passed.
    epoch: Value,
    /// The group's first stamp, the launch's, and the launch's number of them.
    stamps: [Value; 3],
    zero: Value,
    thread_shadow: Value,
    local_plane: Value,
}

pub fn with_fence(bottom_up: &[Value]) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for &function in bottom_up {
        let is_fence =
            |it: Value| it.is(Opcode::LLVMFence) || it.callee().is_some_and(|callee| found.contains(&callee));
        if function.instructions().any(is_fence) {
            found.insert(function);
        }
    }
    found
}

/// Whether it may be part of a lock or a hand-over, which orders plain accesses in ways that cells cannot record.
fn may_synchronize(access: &Access, has_fence: bool) -> bool {
    let it = access.instruction;
    let only_counts = it.is(Opcode::LLVMAtomicRMW) && it.rmw_op() != RmwOp::LLVMAtomicRMWBinOpXchg;
    let is_observed = it.users().next().is_some();
    (access.action == Action::Atomic || it.is(Opcode::LLVMLoad) && it.is_volatile() && has_fence)
        && is_observed
        && (has_fence || !only_counts)
}

/// Whether an access may be to local memory, and whether to a buffer or a global variable.
fn spaces(access: &Access, origin: Option<&Origin>) -> (bool, bool) {
    let has_argument = origin.is_none_or(|it| it.roots.iter().any(|(_, root)| matches!(root, Root::Argument(_))));
    match origin.map_or(Some(space_of(access.pointer())), |origin| origin.space) {
        Some(space::LOCAL) => (true, false),
        Some(space::GLOBAL) => (false, true),
        Some(space::CONSTANT) => (false, has_argument),
        Some(space::GENERIC) => (true, true),
        _ => (false, false),
    }
}

impl Checker<'_> {
    pub(super) fn start_tracking(
        &mut self,
        accesses: &[(Access, Option<Origin>)],
        barriers: &[Value],
        has_fence: bool,
        has_sub_groups: bool,
    ) -> Tracker {
        let mut tracking = Tracking {
            enabled: true,
            finds_races: !accesses.iter().any(|(access, _)| may_synchronize(access, has_fence)),
            needs_thread_shadow: !barriers.is_empty(),
            global_shift: MAX_CELL_SHIFT,
            local_shift: MAX_CELL_SHIFT,
            written: Vec::new(),
        };
        for (access, origin) in accesses {
            let (local, global) = spaces(access, origin.as_ref());
            tracking.needs_thread_shadow |= local;
            if local && access.writes() {
                tracking.local_shift = tracking.local_shift.min(access.cell_shift());
            }
            if global && access.writes() {
                tracking.global_shift = tracking.global_shift.min(access.cell_shift());
                match origin {
                    Some(it) => {
                        tracking.written.extend(it.roots.iter().map(|&(at, root)| self.catalog.object(at, root)))
                    }
                    None => tracking.written.push(ANYWHERE),
                }
            }
        }
        tracking.written.sort_unstable();
        tracking.written.dedup();

        let first = self.function.instructions().next().expect("a block has an end");
        let epoch = Builder::before(self.module, first).alloca(self.module.context.int(32));
        Builder::before(self.module, self.start).store(self.int(0u32), epoch, 0);
        let ask = |name, bits| self.call(self.start, name, bits, &[]);
        let tracker = Tracker {
            mode: if tracking.finds_races { RACES } else { 0 } | if has_sub_groups { SUB_GROUPS } else { 0 },
            tracking,
            epoch,
            stamps: ["group_stamp", "first_stamp", "stamp_count"].map(|name| ask(name, 32)),
            zero: ask("zero", 64),
            thread_shadow: ask("thread_shadow", 64),
            local_plane: ask("local_plane", 64),
        };
        (1..).zip(barriers).for_each(|(number, &barrier)| self.track_barrier(&tracker, barrier, number));
        tracker
    }

    fn epoch(&self, tracker: &Tracker, before: Value) -> Value {
        Builder::before(self.module, before).load(self.module.context.int(32), tracker.epoch, 4)
    }

    /// Copies of one barrier have the same site, but are different barriers.
    fn track_barrier(&mut self, tracker: &Tracker, barrier: Value, number: u32) {
        let site = self.catalog.site(barrier, Action::Barrier, 1);
        let (epoch, after) = (self.epoch(tracker, barrier), barrier.next());
        let arguments = [self.int(number), tracker.thread_shadow, epoch, tracker.stamps[0], self.long(site.into())];
        self.call(barrier, "arrive", 0, &arguments[..4]);
        self.call(after, "leave", 0, &arguments);
        let builder = Builder::before(self.module, after);
        builder.store(builder.binary(Opcode::LLVMAdd, epoch, self.int(1u32)), tracker.epoch, 0);
    }

    /// For a plain store, whether it changes memory, and whether memory then holds something else than was stored.
    fn compare_stored(&self, tracker: &Tracker, access: &Access, after: Value) -> (Value, Value) {
        let store = access.instruction;
        let value = store.operand(0);
        let (element, count) = value.ty().lanes();
        let is_number = matches!(element.shape(), Shape::Int(_) | Shape::Half | Shape::Float | Shape::Double);
        if !store.is(Opcode::LLVMStore) || access.action != Action::Write || !is_number || tracker.mode & RACES == 0 {
            return (self.int(1u32), self.int(0u32));
        }
        let bits = match element.shape() {
            Shape::Int(bits) => self.module.context.int(bits),
            _ => self.module.context.int(8 * self.module.layout().size(element) as u32),
        };
        // A fourth lane may be padding.
        let lanes = if let Part::Lane { lane, .. } = access.part { lane..lane + 1 } else { 0..count.min(3) };
        let differs = |builder: Builder, pointer: Value| {
            let held = builder.load(value.ty(), pointer, access.alignment);
            let any = lanes.clone().map(|lane| {
                let of = |vector| builder.cast(Opcode::LLVMBitCast, builder.freeze(builder.lane(vector, lane)), bits);
                builder.differs(of(held), of(value))
            });
            let any = any.reduce(|any, next| builder.binary(Opcode::LLVMOr, any, next)).expect("there is a lane");
            builder.resize(any, self.module.context.int(32), false)
        };
        let changed = differs(Builder::before(self.module, store), access.pointer());
        let builder = Builder::before(self.module, after);
        let disguised = builder.offset(access.pointer(), tracker.zero);
        (changed, differs(builder, disguised))
    }

    pub(super) fn track(&mut self, tracker: &Tracker, place: &Place) {
        let Place { access, origin, object, .. } = *place;
        let (local, global) = spaces(&access, origin);
        let (skipped, bytes) = match access.part {
            _ if !local && !global => return,
            Part::Nothing => return,
            Part::Whole => (0, access.bytes),
            Part::Lane { lane, bytes } => (u64::from(lane) * bytes, self.long(bytes)),
        };
        let (at, long) = (access.instruction.next(), self.module.context.int(64));
        let (changed, overwritten) = self.compare_stored(tracker, &access, at);
        let site = self.catalog.site(access.instruction, access.action, access.alignment);
        let builder = Builder::before(self.module, at);
        let add = |value, number| builder.binary(Opcode::LLVMAdd, value, long.int(number));
        let (label, bytes) = (self.label(at, site, object), builder.resize(bytes, long, false));
        let offset = add(self.offset(at, place), skipped);
        let flags = [(access.reads, READS), (access.writes(), WRITES), (access.action == Action::Atomic, ATOMIC)];
        let mode = flags.iter().filter(|(is_set, _)| *is_set).fold(tracker.mode, |mode, (_, bit)| mode | bit);
        // Scaling the index up keeps its stride plain to the vectorizer, which a shift down would not.
        let cell = |shift: u32| match place.shift.checked_sub(shift) {
            Some(up) => add(builder.binary(Opcode::LLVMShl, place.index, long.int(up.into())), skipped >> shift),
            None => builder.binary(Opcode::LLVMAShr, offset, long.int(shift.into())),
        };
        let record = |this: &Self, cells, first, shift: u32, plane, mode: u32| {
            let what = [label, offset, bytes, cells, first, this.int(shift), plane, this.int(mode)];
            let when = [this.epoch(tracker, at)];
            this.call(at, "access", 0, &[&what[..], &when, &tracker.stamps, &[changed, overwritten]].concat());
        };

        if global {
            let has_value = self.word(at, object, Word::HasValue);
            self.call(at, "value", 0, &[label, offset, bytes, has_value, self.int(mode)]);
        }
        if global && tracker.tracking.finds_races && !tracker.tracking.written.is_empty() {
            let shift = tracker.tracking.global_shift;
            let [cells, plane] = [Word::Cells, Word::Plane].map(|word| self.word(at, object, word));
            record(self, cells, cell(shift), shift, plane, mode);
        }
        if local {
            let shift = tracker.tracking.local_shift;
            let (address, first) = match origin.map(|origin| &origin.roots[..]) {
                Some(&[(root, _)]) => (self.address(at, root), cell(shift)),
                _ => (add(self.address(at, access.pointer()), skipped), long.int(0)),
            };
            let arguments = [tracker.thread_shadow, address, self.int(shift), self.int(!global)];
            record(self, self.call(at, "local_cells", 64, &arguments), first, shift, tracker.local_plane, mode | LOCAL);
        }
    }
}
