//! The names that profiles give to image formats.

use std::collections::BTreeSet;
use std::fmt;

/// The value of `CL_R`. The other orders follow it without a gap.
const FIRST_ORDER: u32 = 0x10B0;
const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA \
                      sBGRA ABGR";
/// The value of `CL_SNORM_INT8`. The other types of the core API follow it without a gap.
const FIRST_DATA_TYPE: u32 = 0x10D0;
const DATA_TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 \
                          SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT \
                          FLOAT UNORM_INT24 UNORM_INT_101010_2";

/// A `cl_image_format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageFormat {
    pub order: u32,
    pub data_type: u32,
}

/// As in `RGBA FLOAT`.
impl fmt::Display for ImageFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let order = Self::orders().find(|&(_, order)| order == self.order);
        let data_type = Self::data_types().find(|&(_, data_type)| data_type == self.data_type);
        match order.zip(data_type) {
            Some(((order, _), (data_type, _))) => write!(formatter, "{order} {data_type}"),
            None => write!(formatter, "{:#x} {:#x}", self.order, self.data_type),
        }
    }
}

impl ImageFormat {
    /// Each channel order's name without `CL_`, and its value.
    pub fn orders() -> impl Iterator<Item = (&'static str, u32)> {
        ORDERS.split(' ').zip(FIRST_ORDER..)
    }

    /// Each channel type's name without `CL_`, and its value.
    pub fn data_types() -> impl Iterator<Item = (&'static str, u32)> {
        DATA_TYPES.split(' ').zip(FIRST_DATA_TYPE..).chain([("UNORM_INT_2_101010_EXT", 0x10E5)])
    }

    /// A profile's `[image_formats]` table. Formats of vendors' extensions have no names, and are left out.
    pub fn table(formats: &BTreeSet<Self>) -> String {
        let mut text = String::from("[image_formats]");
        for (order_name, order) in Self::orders() {
            let listed = Self::data_types().filter(|&(_, data_type)| formats.contains(&Self { order, data_type }));
            let names: Vec<_> = listed.map(|(name, _)| name).collect();
            if !names.is_empty() {
                text += &format!("\n{order_name} = {names:?}");
            }
        }
        text
    }
}
