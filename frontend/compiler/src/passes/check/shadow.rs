//! Records a kernel's accesses and barriers in shadow memory, as `builtins/library/check/shadow.cl` describes.
//!
//! [`Checker::start_tracking`] looks at the whole kernel, and then [`Checker::track`] is called for each access.
//!
//! Needs: a kernel that makes all its shared accesses and barriers itself. Cost: a few calls for each of those.

use clift_abi::check::{
    ANYWHERE, LABEL_SITE, MODE_ATOMIC, MODE_LOCAL, MODE_RACES, MODE_READS, MODE_SUB_GROUPS, MODE_WRITES, ObjectWord,
};
use clift_frontend::checks::{Action, Tracking};
use rustc_hash::FxHashSet;

use super::Checker;
use super::access::{CheckedAccess, Part};
use super::bounds::LocatedAccess;
use super::origin::{PointerOrigin, Root, space_of};
use crate::llvm::{Builder, Opcode, RmwOp, Shape, Value, space};

/// The largest cell stands for two to this power of bytes, which is a `float4`.
const MAX_CELL_SHIFT: u32 = 4;

/// What is known of a whole kernel, and the values that the kernel reads from its launch as it starts.
pub struct Tracker {
    pub tracking: Tracking,
    /// The bits of the mode that all the kernel's accesses have.
    mode: u32,
    /// A variable that counts the barriers passed.
    epoch: Value,
    /// The first stamp of the work-item's group.
    group_stamp: Value,
    /// The first stamp of the launch.
    first_stamp: Value,
    stamp_count: Value,
    zero: Value,
    thread_shadow: Value,
    local_plane: Value,
}

impl Tracker {
    fn mode_of(&self, access: &CheckedAccess) -> u32 {
        let mut mode = self.mode;
        if access.reads {
            mode |= MODE_READS;
        }
        if access.writes() {
            mode |= MODE_WRITES;
        }
        if access.action == Action::Atomic {
            mode |= MODE_ATOMIC;
        }
        mode
    }
}

/// The kinds of shared memory that an access may be to.
#[derive(Clone, Copy, Default)]
struct SharedSpaces {
    local: bool,
    /// A buffer or a global variable.
    global: bool,
}

/// What a store did to memory. Each field is a 32-bit flag.
struct StoreOutcome {
    /// Memory held another value before the store.
    changed: Value,
    /// Memory holds another value just after the store.
    overwritten: Value,
}

/// The cells that record an access.
struct Cells {
    /// The address of the cells, which is zero at run time if there are none.
    start: Value,
    /// The index of the access's first cell.
    first: Value,
    /// A cell stands for two to this power of bytes.
    shift: u32,
    /// The bytes from one plane to the next.
    plane: Value,
}

/// The functions that have a fence, directly or in one that they call.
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

/// Whether an access may be part of a lock or a hand-over, which orders plain accesses in ways that cells cannot record.
fn may_synchronize(access: &CheckedAccess, has_fence: bool) -> bool {
    let instruction = access.instruction;
    let only_counts = instruction.is(Opcode::LLVMAtomicRMW) && instruction.rmw_op() != RmwOp::LLVMAtomicRMWBinOpXchg;
    let is_observed = instruction.users().next().is_some();
    let is_fenced_load = instruction.is(Opcode::LLVMLoad) && instruction.is_volatile() && has_fence;
    (access.action == Action::Atomic || is_fenced_load) && is_observed && (has_fence || !only_counts)
}

fn shared_spaces(access: &CheckedAccess, origin: Option<&PointerOrigin>) -> SharedSpaces {
    let has_argument = origin.is_none_or(|it| it.roots.iter().any(|(_, root)| matches!(root, Root::Argument(_))));
    match origin.map_or(Some(space_of(access.pointer())), |origin| origin.space) {
        Some(space::LOCAL) => SharedSpaces { local: true, global: false },
        Some(space::GLOBAL) => SharedSpaces { local: false, global: true },
        Some(space::CONSTANT) => SharedSpaces { local: false, global: has_argument },
        Some(space::GENERIC) => SharedSpaces { local: true, global: true },
        _ => SharedSpaces::default(),
    }
}

impl Checker<'_> {
    pub(super) fn start_tracking(
        &mut self,
        accesses: &[(CheckedAccess, Option<PointerOrigin>)],
        barriers: &[Value],
        has_fence: bool,
        has_sub_groups: bool,
    ) -> Tracker {
        // Phase 1: survey the accesses. Cells are as large as the writes allow, and only written objects need any.
        let mut tracking = Tracking {
            enabled: true,
            finds_races: !accesses.iter().any(|(access, _)| may_synchronize(access, has_fence)),
            needs_thread_shadow: !barriers.is_empty(),
            global_shift: MAX_CELL_SHIFT,
            local_shift: MAX_CELL_SHIFT,
            written: Vec::new(),
        };
        for (access, origin) in accesses {
            let SharedSpaces { local, global } = shared_spaces(access, origin.as_ref());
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

        // Phase 2: as the kernel starts, set its epoch to zero and read what holds for its whole work-group.
        let first = self.function.instructions().next().expect("a block has an end");
        let epoch = Builder::before(self.module, first).alloca(self.module.context.int(32));
        Builder::before(self.module, self.start).store(self.int(0u32), epoch, 0);
        let ask = |name, bits| self.call(self.start, name, bits, &[]);
        let races = if tracking.finds_races { MODE_RACES } else { 0 };
        let sub_groups = if has_sub_groups { MODE_SUB_GROUPS } else { 0 };
        let tracker = Tracker {
            mode: races | sub_groups,
            tracking,
            epoch,
            group_stamp: ask("group_stamp", 32),
            first_stamp: ask("first_stamp", 32),
            stamp_count: ask("stamp_count", 32),
            zero: ask("zero", 64),
            thread_shadow: ask("thread_shadow", 64),
            local_plane: ask("local_plane", 64),
        };

        // Phase 3: have each barrier check that the whole work-group reached it, and start a new epoch.
        for (number, &barrier) in (1..).zip(barriers) {
            self.track_barrier(&tracker, barrier, number);
        }
        tracker
    }

    fn epoch(&self, tracker: &Tracker, before: Value) -> Value {
        Builder::before(self.module, before).load(self.module.context.int(32), tracker.epoch, 4)
    }

    /// Copies of one barrier have the same site, but are different barriers.
    fn track_barrier(&mut self, tracker: &Tracker, barrier: Value, number: u32) {
        let site = self.catalog.site(barrier, Action::Barrier, 1);
        let label = self.long(LABEL_SITE.place(site.into()));
        let number = self.int(number);
        let epoch = self.epoch(tracker, barrier);
        let after = barrier.next();
        self.call(barrier, "arrive", 0, &[number, tracker.thread_shadow, epoch, tracker.group_stamp]);
        self.call(after, "leave", 0, &[number, tracker.thread_shadow, epoch, tracker.group_stamp, label]);
        let builder = Builder::before(self.module, after);
        builder.store(builder.binary(Opcode::LLVMAdd, epoch, self.int(1u32)), tracker.epoch, 0);
    }

    /// Reads memory before and after a plain store of numbers. Any other access counts as a change that stays.
    fn compare_stored(&self, tracker: &Tracker, access: &CheckedAccess, after: Value) -> StoreOutcome {
        let store = access.instruction;
        let value = store.operand(0);
        let (element, count) = value.ty().lanes();
        let is_number = matches!(element.shape(), Shape::Int(_) | Shape::Half | Shape::Float | Shape::Double);
        if !store.is(Opcode::LLVMStore)
            || access.action != Action::Write
            || !is_number
            || tracker.mode & MODE_RACES == 0
        {
            return StoreOutcome { changed: self.int(1u32), overwritten: self.int(0u32) };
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
        // Through the same pointer, the optimizer would take the value that was stored instead of loading it.
        let disguised = builder.offset(access.pointer(), tracker.zero);
        StoreOutcome { changed, overwritten: differs(builder, disguised) }
    }

    /// Inserts the calls that follow one access.
    pub(super) fn track(&mut self, tracker: &Tracker, place: &LocatedAccess) {
        // Phase 1: find the shared bytes that the source asked for, which may be one component of a vector.
        let LocatedAccess { access, origin, object, .. } = *place;
        let SharedSpaces { local, global } = shared_spaces(&access, origin);
        let (skipped, bytes) = match access.part {
            _ if !local && !global => return,
            Part::Nothing => return,
            Part::Whole => (0, access.bytes),
            Part::Lane { lane, bytes } => (u64::from(lane) * bytes, self.long(bytes)),
        };

        // Phase 2: describe the access, in values that are computed just after it.
        let at = access.instruction.next();
        let long = self.module.context.int(64);
        let outcome = self.compare_stored(tracker, &access, at);
        let site = self.catalog.site(access.instruction, access.action, access.alignment);
        let builder = Builder::before(self.module, at);
        let add = |value, number| builder.binary(Opcode::LLVMAdd, value, long.int(number));
        let label = self.label(at, site, object);
        let bytes = builder.resize(bytes, long, false);
        let offset = add(self.offset(at, place), skipped);
        let mode = tracker.mode_of(&access);
        // Scaling the index up keeps its stride plain to the vectorizer, which a shift down would not.
        let first_cell = |shift: u32| match place.shift.checked_sub(shift) {
            Some(up) => add(builder.binary(Opcode::LLVMShl, place.index, long.int(up.into())), skipped >> shift),
            None => builder.binary(Opcode::LLVMAShr, offset, long.int(shift.into())),
        };
        let record = |this: &Self, cells: Cells, mode: u32| {
            let arguments = [
                label,
                offset,
                bytes,
                cells.start,
                cells.first,
                this.int(cells.shift),
                cells.plane,
                this.int(mode),
                this.epoch(tracker, at),
                tracker.group_stamp,
                tracker.first_stamp,
                tracker.stamp_count,
                outcome.changed,
                outcome.overwritten,
            ];
            this.call(at, "access", 0, &arguments);
        };

        // Phase 3: in global memory, follow which bytes have a value, and record the access in its object's cells.
        if global {
            let has_value = self.word(at, object, ObjectWord::HasValue);
            self.call(at, "value", 0, &[label, offset, bytes, has_value, self.int(mode)]);
        }
        if global && tracker.tracking.finds_races && !tracker.tracking.written.is_empty() {
            let shift = tracker.tracking.global_shift;
            let start = self.word(at, object, ObjectWord::Cells);
            let plane = self.word(at, object, ObjectWord::Plane);
            record(self, Cells { start, first: first_cell(shift), shift, plane }, mode);
        }

        // Phase 4: in local memory, record the access in the thread's cells, which also show whether it has a value.
        if local {
            let shift = tracker.tracking.local_shift;
            // Cells that are counted from a single root have one address for all work-items.
            let (address, first) = match origin.map(|origin| &origin.roots[..]) {
                Some(&[(root, _)]) => (self.address(at, root), first_cell(shift)),
                _ => (add(self.address(at, access.pointer()), skipped), long.int(0)),
            };
            let is_surely_local = self.int(!global);
            let start =
                self.call(at, "local_cells", 64, &[tracker.thread_shadow, address, self.int(shift), is_surely_local]);
            record(self, Cells { start, first, shift, plane: tracker.local_plane }, mode | MODE_LOCAL);
        }
    }
}
