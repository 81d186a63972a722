//! An image, which a kernel sees as the address of a descriptor.

use clift_device::LARGEST_IMAGE;

use crate::bit_field::BitField;
use crate::c::{CHeader, constants, enumeration, record};
use crate::pointer::{ConstantPointer, GlobalPointer};

/// The mipmap levels of the largest image.
pub const MOST_LEVELS: usize = LARGEST_IMAGE.ilog2() as usize + 1;

record! {
    /// One mipmap level. An array's layers are the axis after its last one.
    #[derive(Default)]
    pub struct ImageLevel {
        pub pixels: GlobalPointer<u8>,
        /// The pixels from one row to the next.
        pub pitch_y: u64,
        /// The pixels from one slice to the next.
        pub pitch_z: u64,
        pub size: [i32; 3],
    }
}

record! {
    pub struct ImageDescriptor {
        /// All that code is specialized on: the `KEY_` fields. It comes first, where the IR's `key` reads it.
        pub key: u64,
        /// The linear value of each of the 256 values of an sRGB component.
        pub from_srgb: ConstantPointer<f32>,
        pub channel_order: i32,
        pub channel_type: i32,
        pub level_count: i32,
        pub levels: [ImageLevel; MOST_LEVELS],
    }
}

enumeration! {
    /// What the bits of a pixel's components mean. The signed integers come last, so that one comparison finds them.
    pub enum Encoding {
        Unorm,
        /// As `Unorm`, with red, green and blue on the sRGB curve.
        Srgb,
        Half,
        Float,
        Uint,
        Sint,
        Snorm,
    }
}

constants! {
    fn key_fields;
    /// Where red starts in a little-endian pixel, in bits.
    pub const KEY_COMPONENT_OFFSET: BitField = BitField::lowest(7);
    /// The bits of red. A component that is not stored has none.
    pub const KEY_COMPONENT_BITS: BitField = KEY_COMPONENT_OFFSET.next(6);
    /// Green, blue and alpha have the same two fields, each pair this much higher than the one before.
    pub const KEY_COMPONENT_STRIDE: u32 = KEY_COMPONENT_BITS.end();
    /// A pixel has two to this power of bytes.
    pub const KEY_PIXEL_SIZE: BitField = BitField::lowest(4 * KEY_COMPONENT_STRIDE).next(3);
    /// An [`Encoding`].
    pub const KEY_ENCODING: BitField = KEY_PIXEL_SIZE.next(3);
    /// The axes that samplers act on, which leaves out an array's layers.
    pub const KEY_DIMENSIONS: BitField = KEY_ENCODING.next(2);
    pub const KEY_IS_ARRAY: BitField = KEY_DIMENSIONS.next(1);
    /// This bit is set if the image's bytes span more than 32-bit indexes reach.
    pub const KEY_IS_LARGE: BitField = KEY_IS_ARRAY.next(1);
}

pub(crate) fn header() -> CHeader {
    CHeader::new("image")
        .define::<ImageLevel>()
        .define::<ImageDescriptor>()
        .define::<Encoding>()
        .define_constants(key_fields())
}
