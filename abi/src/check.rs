//! Checking mode: the tables that a launch's checks read, and the shadow memory that they write.
//!
//! Checks refer to things by number. A *site* is an access or a barrier in the source. An *object* is what a pointer may
//! reach: a buffer, an allocation or a variable. A *stamp* stands for one work-item of one launch.

use std::mem::offset_of;

use clift_device::LARGEST_GROUP;

use crate::bit_field::BitField;
use crate::c::{CHeader, constants, record};
use crate::pointer::ConstantPointer;

record! {
    /// What a kernel's checks read of their launch.
    #[derive(Default)]
    pub struct LaunchHeader {
        /// A row for each object, by its number.
        pub objects: ConstantPointer<ObjectRow>,
        /// A zero that the optimizer cannot fold.
        pub zero: u64,
        /// How far a thread's own shadow lies before its local memory.
        pub thread_shadow: u64,
        /// The bytes from one plane of that shadow to the next.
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
        /// How many bytes from `start` on may be read.
        pub readable: u64,
        /// How many bytes from `start` on may be written.
        pub writable: u64,
        /// The address of the first shadow cell, or zero if no race is looked for.
        pub cells: u64,
        /// The bytes from one plane of the cells to the next.
        pub plane: u64,
        /// The address of a mark for each byte, which is set once the byte has a value. It is zero if all have one.
        pub has_value: u64,
    }
}

/// The position of a field in an [`ObjectRow`], in words.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(usize)]
pub enum ObjectWord {
    Start = offset_of!(ObjectRow, start) / size_of::<u64>(),
    Before = offset_of!(ObjectRow, before) / size_of::<u64>(),
    Readable = offset_of!(ObjectRow, readable) / size_of::<u64>(),
    Writable = offset_of!(ObjectRow, writable) / size_of::<u64>(),
    Cells = offset_of!(ObjectRow, cells) / size_of::<u64>(),
    Plane = offset_of!(ObjectRow, plane) / size_of::<u64>(),
    HasValue = offset_of!(ObjectRow, has_value) / size_of::<u64>(),
}

constants! {
    fn objects;
    pub const OBJECT_WORDS: u32 = (size_of::<ObjectRow>() / size_of::<u64>()) as u32;
    /// The object of a null pointer. It has no bytes.
    pub const NOWHERE: u32 = 0;
    /// The object of an address that cannot be judged. It has every byte.
    pub const ANYWHERE: u32 = 1;
    /// The object of a kernel's first argument. Variables follow the arguments.
    pub const FIRST_ARGUMENT: u32 = 2;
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
    fn mode_bits;
    /// The access depends on the old value. With the bits below, this makes its *mode*, which is known when it is compiled.
    pub const MODE_READS: u32 = 1 << 0;
    pub const MODE_WRITES: u32 = 1 << 1;
    pub const MODE_ATOMIC: u32 = 1 << 2;
    /// The access is to local memory.
    pub const MODE_LOCAL: u32 = 1 << 3;
    /// Races are looked for in this kernel.
    pub const MODE_RACES: u32 = 1 << 4;
    /// The kernel has sub-group barriers, so the work-items of one sub-group do not race.
    pub const MODE_SUB_GROUPS: u32 = 1 << 5;
}

constants! {
    fn shadow_layout;
    /// A *cell* of shadow stands for a few bytes of memory. It has three records, and each word of them lies in an array
    /// of its own, called a *plane*. A record's stamp is in the plane that is named here, and its details are in the next.
    pub const PLANE_WRITER: u32 = 0;
    pub const PLANE_READER: u32 = 2;
    pub const PLANE_EARLIER_READER: u32 = 4;
    pub const PLANES: u32 = 6;

    /// A thread's shadow starts with the rows that work-items sign at barriers. The planes for its local memory follow.
    pub const BARRIER_ROWS: u32 = 2;
    /// A row has a word for each work-item of the largest group. The first item signs again after the last, and the margin
    /// for that word is a whole number of cache lines.
    pub const BARRIER_ROW_WORDS: u32 = LARGEST_GROUP as u32 + 64;
}

/// One access that a cell remembers, with its two words joined.
#[derive(Clone, Copy)]
pub struct ShadowRecord(pub u64);

constants! {
    fn record_fields;
    pub const RECORD_STAMP: BitField = BitField::lowest(32);
    /// The `DETAILS_` fields.
    pub const RECORD_DETAILS: BitField = RECORD_STAMP.next(32);

    pub const DETAILS_ATOMIC: BitField = BitField::lowest(1);
    /// The greatest value stands for every site that does not fit.
    pub const DETAILS_SITE: BitField = DETAILS_ATOMIC.next(15);
    /// The barriers that the work-item had passed. The greatest value stands for every count that does not fit.
    pub const DETAILS_EPOCH: BitField = DETAILS_SITE.next(16);
}

// The library reads the epoch with a shift alone.
const _: () = assert!(DETAILS_EPOCH.end() == RECORD_DETAILS.width);

impl ShadowRecord {
    pub fn stamp(self) -> u32 {
        RECORD_STAMP.get(self.0) as u32
    }

    /// The access's site, if the record had room for its number.
    pub fn site(self) -> Option<u32> {
        let site = DETAILS_SITE.get(RECORD_DETAILS.get(self.0));
        (site != DETAILS_SITE.max()).then_some(site as u32)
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
        .define_constants(objects())
        .define_constants(label_fields())
        .define_constants(mode_bits())
        .define_constants(shadow_layout())
        .define_constants(record_fields())
        .define_constants(pixel_fields())
}
