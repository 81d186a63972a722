//! Checking mode: the tables that a launch's checks read, and the shadow memory that they write.
//!
//! Checks refer to things by number. A *site* is an access or a barrier in the source. An *object* is what a pointer may
//! reach: a buffer, an allocation or a variable. A *stamp* stands for one work-item of one launch.
//!
//! A value's *marks* are as wide as the value. A mark is zero for a byte that is defined, and otherwise the *tag* of the
//! place that the undefined byte came from.

use std::mem::offset_of;

use clift_device::LARGEST_GROUP;

use crate::bit_field::BitField;
use crate::c::{CHeader, constants, enumeration, record};
use crate::pointer::ConstantPointer;

record! {
    /// What a kernel's checks read of their launch.
    #[derive(Default)]
    pub struct LaunchHeader {
        /// A row for each object, by its number.
        pub objects: ConstantPointer<ObjectRow>,
        /// A zero that the optimizer cannot fold.
        pub zero: u64,
        /// How far before a thread's local memory the marks of that memory lie.
        pub local_marks: u64,
        /// How far before it lie the rows that are signed at barriers, which its cells follow.
        pub thread_shadow: u64,
        /// The bytes from one plane of those cells to the next.
        pub local_plane: u64,
        /// No earlier launch had this launch's stamps, so shadow needs no clearing.
        pub first_stamp: u32,
        /// It is zero if the launch is too large to give each work-item a stamp.
        pub stamp_count: u32,
    }
}

record! {
    /// One object. Every field is a word, so that a check can ask for one by its [`ObjectWord`].
    #[derive(Clone, Copy, Default)]
    pub struct ObjectRow {
        /// The address that the kernel was given.
        pub start: u64,
        /// How many bytes before `start` belong to the object.
        pub before: u64,
        /// How many bytes from `start` on belong to it.
        pub size: u64,
        /// How many of those may be written.
        pub writable: u64,
        /// The address of the first shadow cell, or zero if no race is looked for.
        pub cells: u64,
        /// The bytes from one plane of the cells to the next.
        pub plane: u64,
        /// The address of a byte for each of the object's, which is all ones once that has a value, and zero before. The
        /// address is zero if all have one. Of a pixel, only the first byte counts.
        pub has_value: u64,
        /// It is one if the host said that kernels never read the object.
        pub is_write_only: u64,
        /// The bytes of an image's pixel.
        pub pixel_size: u64,
        /// A bit for each component that an image stores, from red up.
        pub components: u64,
    }
}

/// The position of a field in an [`ObjectRow`], in words.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(usize)]
pub enum ObjectWord {
    Start = offset_of!(ObjectRow, start) / size_of::<u64>(),
    Before = offset_of!(ObjectRow, before) / size_of::<u64>(),
    Size = offset_of!(ObjectRow, size) / size_of::<u64>(),
    Writable = offset_of!(ObjectRow, writable) / size_of::<u64>(),
    Cells = offset_of!(ObjectRow, cells) / size_of::<u64>(),
    Plane = offset_of!(ObjectRow, plane) / size_of::<u64>(),
    HasValue = offset_of!(ObjectRow, has_value) / size_of::<u64>(),
    IsWriteOnly = offset_of!(ObjectRow, is_write_only) / size_of::<u64>(),
    PixelSize = offset_of!(ObjectRow, pixel_size) / size_of::<u64>(),
    Components = offset_of!(ObjectRow, components) / size_of::<u64>(),
}

constants! {
    fn objects;
    pub const OBJECT_WORDS: u32 = (size_of::<ObjectRow>() / size_of::<u64>()) as u32;
    /// The object of a null pointer. It has no bytes.
    pub const NOWHERE: u32 = 0;
    /// The object of an address that cannot be judged. It has every byte.
    pub const ANYWHERE: u32 = 1;
    /// The object of an address that the device may not use, which has been reported. It has no bytes.
    pub const FOREIGN: u32 = 2;
    /// The object of a kernel's first argument. Variables follow the arguments, and SVM allocations the variables.
    pub const FIRST_ARGUMENT: u32 = 3;
}

/// Names the site and the object of a check. The front end makes it, and a check that fails hands it to the driver.
#[derive(Clone, Copy)]
pub struct CheckLabel(pub u64);

constants! {
    fn label_fields;
    pub const LABEL_SITE: BitField = BitField::lowest(32);
    pub const LABEL_OBJECT: BitField = LABEL_SITE.next(32);
}

impl CheckLabel {
    pub fn site(self) -> u32 {
        LABEL_SITE.get(self.0) as u32
    }

    pub fn object(self) -> u32 {
        LABEL_OBJECT.get(self.0) as u32
    }
}

constants! {
    fn tags;
    /// Local memory starts each work-group with this mark. A load of a whole such value gives it a tag of its own.
    pub const UNWRITTEN_LOCAL: u32 = 0xff;
    /// The tag of every origin for which no tag is left. The others count from one.
    pub const UNKNOWN_ORIGIN: u32 = 0xfe;
}

enumeration! {
    /// What an undefined value was about to do.
    pub enum Purpose {
        Branch,
        Address,
        Store,
    }
}

enumeration! {
    /// Arithmetic that strict checking reports.
    pub enum Suspicion {
        Nan,
        Infinity,
        DivisionByZero,
        Overflow,
        WideFactor,
        Conversion,
    }
}

enumeration! {
    /// What is wrong with an asynchronous copy's event.
    pub enum EventMistake {
        NoSuchEvent,
        NeverWaited,
    }
}

record! {
    /// How far a work-item has come. Checks keep this in a private variable.
    ///
    /// An *epoch* counts the barriers that fenced one kind of memory. A *tick* counts the work-item's releases and fences.
    /// A *moment* is an epoch and a tick in one word. The arrays' last index is `MODE_LOCAL` or zero.
    pub struct ItemClock {
        pub stamp: u32,
        /// The first stamp of the work-item's group.
        pub group_stamp: u32,
        pub first_stamp: u32,
        pub stamp_count: u32,
        /// The barriers passed, whatever they fenced.
        pub barriers: u32,
        pub epoch: [u32; 2],
        /// The sub-group barriers passed in this epoch.
        pub sub_group_epoch: [u32; 2],
        pub tick: u32,
        /// The moment of the last fence for the work-group, and of the last one for the device.
        pub group_fence: [u32; 2],
        pub device_fence: [u32; 2],
        /// The events that asynchronous copies have made. They are numbered from one.
        pub events: u32,
        /// The event of the latest copy.
        pub event: u32,
        /// A bit for each of the last `EVENT_SLOTS` events that has not been waited for.
        pub pending_events: u32,
        /// The epoch that the last fence for copies began. Copies of earlier epochs come before all later copies.
        pub copy_fence: [u32; 2],
    }
}

constants! {
    fn mode_bits;
    /// The access is to local memory. With the bits below, this makes its *mode*, which is known when it is compiled.
    pub const MODE_LOCAL: u32 = 1 << 0;
    /// The kernel has atomics that write.
    pub const MODE_ATOMICS: u32 = 1 << 1;
    /// The kernel may order accesses with atomics.
    pub const MODE_RELEASES: u32 = 1 << 2;
    /// The kernel has sub-group barriers.
    pub const MODE_SUB_GROUPS: u32 = 1 << 3;
    /// The kernel has asynchronous copies.
    pub const MODE_COPIES: u32 = 1 << 4;
    /// With any of these, a record has a time.
    pub const MODE_TIMED: u32 = MODE_RELEASES | MODE_SUB_GROUPS | MODE_COPIES;

    /// The events that can be outstanding before the oldest is forgotten.
    pub const EVENT_SLOTS: u32 = 32;
}

constants! {
    fn shadow_layout;
    /// A *cell* of shadow stands for a few bytes of memory. It has three records, and each word of them lies in an array
    /// of its own, called a *plane*. This record is of the last write that was not atomic.
    pub const RECORD_WRITER: u32 = 0;
    /// The last read or atomic.
    pub const RECORD_READER: u32 = 1;
    /// An earlier read or atomic, which nothing ordered with the access that took its place.
    pub const RECORD_EARLIER: u32 = 2;
    /// The planes of the three records' stamps start here. Those of their details and their times follow.
    pub const STAMP_PLANES: u32 = 0;
    pub const DETAILS_PLANES: u32 = 3;
    pub const TIME_PLANES: u32 = 6;
    /// A hash of the colour that was last written to a pixel.
    pub const COLOR_PLANE: u32 = 9;
    pub const PLANES: u32 = 10;

    /// A barrier has one row for signatures and one for arguments, and two barriers can be open at once.
    pub const BARRIER_ROWS: u32 = 4;
    /// A row has a word for each work-item of the largest group. The first item signs again after the last, and the margin
    /// for that word is a whole number of cache lines.
    pub const BARRIER_ROW_WORDS: u32 = LARGEST_GROUP as u32 + 64;
}

enumeration! {
    /// What decides whether two accesses of the same bytes may happen at once.
    pub enum Manner {
        Plain,
        /// Part of an asynchronous copy.
        Copy,
        /// A volatile access that programs without atomic loads and stores use in their place. It may meet an atomic.
        Volatile,
        Atomic,
        /// An atomic that is atomic only within its work-group.
        GroupAtomic,
    }
}

/// The stamp and the details of one access that a cell remembers.
#[derive(Clone, Copy)]
pub struct ShadowRecord(pub u64);

/// A work-item that asks the driver about the order of accesses.
#[derive(Clone, Copy)]
pub struct Asker(pub u64);

constants! {
    fn record_fields;
    pub const RECORD_STAMP: BitField = BitField::lowest(32);
    /// The `DETAILS_` fields.
    pub const RECORD_DETAILS: BitField = RECORD_STAMP.next(32);

    pub const DETAILS_WRITES: BitField = BitField::lowest(1);
    /// A [`Manner`].
    pub const DETAILS_MANNER: BitField = DETAILS_WRITES.next(3);
    /// An index into the kernel's list of recorded sites. The greatest value stands for every site that does not fit.
    pub const DETAILS_SITE: BitField = DETAILS_MANNER.next(12);
    /// Here and in the other counts, the greatest value stands for every count that does not fit.
    pub const DETAILS_EPOCH: BitField = DETAILS_SITE.next(16);

    /// The time of a copy's record is its event. That of any other has these two fields.
    pub const TIME_TICK: BitField = BitField::lowest(16);
    pub const TIME_SUB_GROUP_EPOCH: BitField = TIME_TICK.next(16);

    pub const MOMENT_TICK: BitField = BitField::lowest(16);
    pub const MOMENT_EPOCH: BitField = MOMENT_TICK.next(16);

    pub const ASKER_STAMP: BitField = BitField::lowest(32);
    pub const ASKER_BARRIERS: BitField = ASKER_STAMP.next(30);
    /// The access is to local memory.
    pub const ASKER_IS_LOCAL: BitField = ASKER_BARRIERS.next(1);
    /// The release or acquire reaches beyond the work-group.
    pub const ASKER_IS_WIDE: BitField = ASKER_IS_LOCAL.next(1);
}

// The library reads an epoch with a shift alone.
const _: () = assert!(DETAILS_EPOCH.end() == RECORD_DETAILS.width);

impl ShadowRecord {
    pub fn stamp(self) -> u32 {
        RECORD_STAMP.get(self.0) as u32
    }

    /// One of the `DETAILS_` fields.
    pub fn detail(self, field: BitField) -> u64 {
        field.get(RECORD_DETAILS.get(self.0))
    }
}

impl Asker {
    pub fn stamp(self) -> u32 {
        ASKER_STAMP.get(self.0) as u32
    }

    pub fn barriers(self) -> u32 {
        ASKER_BARRIERS.get(self.0) as u32
    }

    pub fn is_local(self) -> bool {
        ASKER_IS_LOCAL.get(self.0) != 0
    }

    pub fn is_wide(self) -> bool {
        ASKER_IS_WIDE.get(self.0) != 0
    }
}

constants! {
    fn pixel_fields;
    /// A check that finds a pixel outside its image passes two of the signed coordinates in one word.
    pub const PIXEL_X: BitField = BitField::lowest(32);
    pub const PIXEL_Y: BitField = PIXEL_X.next(32);
}

pub(crate) fn header() -> CHeader {
    CHeader::new("check")
        .define::<ObjectRow>()
        .define::<LaunchHeader>()
        .define::<ItemClock>()
        .define::<Manner>()
        .define::<EventMistake>()
        .define_constants(objects())
        .define_constants(label_fields())
        .define_constants(tags())
        .define_constants(mode_bits())
        .define_constants(shadow_layout())
        .define_constants(record_fields())
        .define_constants(pixel_fields())
}
