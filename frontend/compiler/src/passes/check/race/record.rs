//! Inserts the calls that record one access, and that tell the driver what it releases and acquires.

use clift_abi::check::{DETAILS_MANNER, DETAILS_SITE, DETAILS_WRITES, MODE_LOCAL, Manner, ObjectWord};
use clift_frontend::checks::{Action, RaceTracking};

use super::clock::Clock;
use super::synchronization::{Release, Role};
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::passes::check::access::{CheckedAccess, Part, bits_type};
use crate::passes::check::bounds::{LocatedAccess, SharedSpaces};
use crate::passes::check::checker::Checker;
use crate::passes::check::image::ImageAccess;

/// A copy or a fill of more bytes than this counts as a change, whatever it writes.
const MOST_COMPARED_BYTES: u64 = 64;

pub struct Recorder<'a, 'c> {
    pub checker: &'a mut Checker<'c>,
    pub clock: &'a Clock,
    pub tracking: &'a mut RaceTracking,
    /// Each access calls one copy of the library's code, in place of having its own.
    pub shares_code: bool,
}

/// Whether and how an access is recorded.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub spaces: SharedSpaces,
    /// It is a write whose record also serves for a read of the same bytes just before.
    pub stands_for_read: bool,
}

/// The cells that record an access.
#[derive(Clone, Copy)]
struct Cells {
    /// The address of the cells, which is zero at run time if there are none.
    start: Value,
    /// The index of the access's first cell.
    first: Value,
    /// A cell stands for two to this power of bytes.
    shift: u32,
    /// The bytes from one plane to the next.
    plane: Value,
    mode: u32,
}

/// One access, in the values that the library takes.
#[derive(Clone, Copy)]
struct Event {
    site: u32,
    object: Value,
    offset: Value,
    bytes: Value,
    manner: Manner,
    writes: bool,
    happened: Value,
    /// Memory held another value before the store.
    changed: Value,
    /// Memory holds another value just after the store.
    overwritten: Value,
}

impl Recorder<'_, '_> {
    pub fn record(&mut self, place: &LocatedAccess, role: &Role, record: Record) {
        let instruction = place.access.instruction;
        // All that follows the access goes before this.
        let after = instruction.next();
        if record.spaces.local || record.spaces.global {
            self.record_in_cells(place, role.manner, record, after);
        }
        // The access's own record has the tick from before its release.
        let checker = &*self.checker;
        let address = || checker.address(after, place.access.pointer());
        match role.release {
            Some(Release::Everything { is_wide }) => {
                checker.call(after, "release", 0, &[self.clock.0, address(), checker.truth(is_wide)]);
            }
            Some(Release::Fenced { is_wide, takes_any_fence }) => {
                let arguments = [self.clock.0, address(), checker.truth(is_wide), checker.truth(takes_any_fence)];
                checker.call(after, "release_fenced", 0, &arguments);
            }
            None => {}
        }
        if let Some(is_wide) = role.acquire {
            // What it acquires also orders the access itself.
            checker.call(
                instruction,
                "acquire",
                0,
                &[self.clock.0, checker.address(instruction, place.access.pointer()), checker.truth(is_wide)],
            );
            if role.release.is_some() {
                // Lanes that ran the atomic together may have seen each other.
                checker.call(after, "acquire", 0, &[self.clock.0, address(), checker.truth(is_wide)]);
            }
        }
    }

    fn record_in_cells(&mut self, place: &LocatedAccess, manner: Manner, record: Record, after: Value) {
        // Phase 1: describe the bytes that the source asked for, which may be one component of a vector.
        let access = place.access;
        let checker = &mut *self.checker;
        let (skipped, bytes) = match access.part {
            Part::Lane { lane, bytes } => (u64::from(lane) * bytes, checker.long(bytes)),
            Part::Whole | Part::Lanes(_) | Part::Nothing => (0, checker.size_of(after, &access)),
        };
        let builder = checker.before(after);
        let long = checker.module.context.int(64);
        let add = |value, number| builder.binary(Opcode::LLVMAdd, value, long.int(number));
        let offset = add(checker.offset(after, place), skipped);
        let [changed, overwritten] = compare_stored(checker, &access, after);
        let changed = if record.stands_for_read { checker.truth(true) } else { changed };
        let event = Event {
            site: checker.catalog.access_site(&access),
            object: place.object,
            offset,
            bytes,
            manner,
            writes: access.writes(),
            happened: checker.truth(true),
            changed,
            overwritten,
        };
        // A comparison that fails only reads.
        let events = if access.instruction.is(Opcode::LLVMAtomicCmpXchg) {
            let happened = builder.extract_member(access.instruction, 1);
            vec![Event { happened, ..event }, Event { happened: builder.not(happened), writes: false, ..event }]
        } else {
            vec![event]
        };

        // Phase 2: find its cells. Scaling the index up keeps its stride plain to the vectorizer, which a shift down would not.
        let first_cell = |shift: u32| match place.shift.checked_sub(shift) {
            Some(up) => add(builder.binary(Opcode::LLVMShl, place.index, long.int(up.into())), skipped >> shift),
            None => builder.binary(Opcode::LLVMAShr, offset, long.int(shift.into())),
        };
        let mut all_cells = Vec::new();
        if record.spaces.global {
            let shift = self.tracking.global_shift;
            let [start, plane] =
                [ObjectWord::Cells, ObjectWord::Plane].map(|word| checker.word(after, place.object, word));
            all_cells.push(Cells { start, first: first_cell(shift), shift, plane, mode: self.tracking.mode });
        }
        if record.spaces.local {
            let shift = self.tracking.local_shift;
            // Cells that are counted from a single root have one address for all work-items.
            let (address, first) = match place.roots() {
                &[(root, _)] => (checker.address(after, root), first_cell(shift)),
                _ => (add(checker.address(after, access.pointer()), skipped), long.int(0)),
            };
            let is_surely_local = checker.int(!place.shared_spaces().global);
            let start = checker.call(after, "local_cells", 64, &[address, checker.int(shift), is_surely_local]);
            let plane = checker.ask("local_plane");
            all_cells.push(Cells { start, first, shift, plane, mode: self.tracking.mode | MODE_LOCAL });
        }
        for cells in all_cells {
            events.iter().for_each(|&event| self.call_library(after, event, cells));
        }
    }

    pub fn record_pixel(&mut self, image: &ImageAccess) {
        let checker = &mut *self.checker;
        let after = image.call.next();
        let object = checker.int(image.object);
        let [start, plane] = [ObjectWord::Cells, ObjectWord::Plane].map(|word| checker.word(after, object, word));
        let has_cells = checker.before(after).differs(start, checker.long(0));
        let pixel = checker.pixel(after, image, has_cells);
        let builder = checker.before(after);
        let writes = image.action == Action::Write;
        let outcome = if writes {
            let color = image.color();
            let bits = builder.cast(
                Opcode::LLVMBitCast,
                builder.freeze(color),
                bits_type(checker.module, color.ty()).unwrap_or(color.ty()),
            );
            let words = builder.resize(bits, bits.ty().with_element(checker.module.context.int(32)), false);
            let mix = |hash, word| {
                builder.binary(
                    Opcode::LLVMAdd,
                    builder.binary(Opcode::LLVMMul, hash, checker.int(0x9e37_79b1u32)),
                    word,
                )
            };
            checker.call(after, "color", 32, &[start, pixel, plane, builder.fold_lanes(words, mix)])
        } else {
            checker.int(1u32)
        };
        let has_bit =
            |bit: u32| builder.differs(builder.binary(Opcode::LLVMAnd, outcome, checker.int(bit)), checker.int(0u32));
        let event = Event {
            site: image.site,
            object,
            offset: pixel,
            bytes: checker.long(1),
            manner: Manner::Plain,
            writes,
            happened: builder.compare(IntPredicate::LLVMIntSGE, pixel, checker.long(0)),
            changed: has_bit(1),
            overwritten: has_bit(2),
        };
        self.call_library(after, event, Cells { start, first: pixel, shift: 0, plane, mode: self.tracking.mode });
    }

    fn call_library(&mut self, before: Value, event: Event, cells: Cells) {
        let sites = &mut self.tracking.sites;
        if sites.last() != Some(&event.site) {
            sites.push(event.site);
        }
        let details = DETAILS_WRITES.place(event.writes.into())
            | DETAILS_MANNER.place(event.manner as u64)
            | DETAILS_SITE.place((sites.len() as u64 - 1).min(DETAILS_SITE.max()));
        let checker = &*self.checker;
        let arguments = [
            self.clock.0,
            checker.label(before, event.site, event.object),
            event.offset,
            event.bytes,
            cells.start,
            cells.first,
            checker.int(cells.shift),
            cells.plane,
            checker.int(cells.mode),
            checker.int(details),
            event.happened,
            event.changed,
            event.overwritten,
        ];
        checker.call(before, if self.shares_code { "access_by_call" } else { "access" }, 0, &arguments);
    }
}

/// The value that a plain store, or a short copy or fill, writes.
fn stored_value(checker: &Checker, access: &CheckedAccess) -> Option<Value> {
    let instruction = access.instruction;
    if access.action != Action::Write {
        return None;
    }
    if instruction.is(Opcode::LLVMStore) {
        return Some(instruction.operand(0));
    }
    let ty = access.as_words(checker.module).filter(|_| access.size() <= Some(MOST_COMPARED_BYTES))?;
    let source = instruction.operand(1);
    if access.is_fill() {
        return source.is_blank().then(|| ty.zero());
    }
    Some(checker.before(instruction).load(ty, source, instruction.argument_alignment(1)))
}

/// Reads memory before and after a store, and gives `changed` and `overwritten`. Any other access counts as a change that
/// stays.
fn compare_stored(checker: &mut Checker, access: &CheckedAccess, after: Value) -> [Value; 2] {
    let value = stored_value(checker, access);
    let Some((value, ty)) = value.and_then(|value| Some((value, bits_type(checker.module, value.ty())?))) else {
        return [checker.truth(true), checker.truth(false)];
    };
    // A fourth lane may be padding.
    let count = ty.lanes().1;
    let lanes = access.changed_lanes().unwrap_or_else(|| (0..if count == 4 { 3 } else { count }).collect());
    let zero = checker.ask("zero");
    let differs = |before: Value, pointer: Value| {
        let builder = checker.before(before);
        let held = builder.load(ty, pointer, access.alignment);
        let cast = if value.ty().is_float() { Opcode::LLVMBitCast } else { Opcode::LLVMPtrToInt };
        let written = builder.cast(cast, builder.freeze(value), ty);
        let differences = lanes
            .iter()
            .map(|&lane| builder.differs(builder.freeze(builder.lane(held, lane)), builder.lane(written, lane)));
        differences.fold(checker.truth(false), |any, next| builder.binary(Opcode::LLVMOr, next, any))
    };
    // Through the same pointer, the optimizer would take the value that was stored instead of loading it.
    let disguised = checker.before(after).offset(access.pointer(), zero);
    [differs(access.instruction, access.pointer()), differs(after, disguised)]
}
