//! What the device offers, as one value.
//!
//! The API's queries report a [`Description`], and the runtime enforces it. The front end defines its macros, the SPIR-V
//! reader takes its capabilities and no others, and the code generator keeps to its limits.

#![forbid(unsafe_code)]

mod description;
mod features;
mod image_format;
mod liberties;
mod limits;
mod profile;
mod row;
mod version;

pub use description::{Description, DeviceType, FeatureSet, Machine};
pub use features::{CoreFeature, Extension, ExtensionFunction};
pub use image_format::ImageFormat;
pub use liberties::{JUNK_WORD, Liberties};
pub use limits::{BASE_ALIGNMENT, GroupLimits, LARGEST_GROUP, LARGEST_IMAGE, Limits};
pub use profile::{CPU_PROFILE, Profile, ProfileError, SHIPPED_PROFILES, long_list};
pub use row::Row;
pub use version::Version;
