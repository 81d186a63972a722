//! Samplers. A kernel sees one as a word, which `builtins/library/image/image.h` takes apart.

use std::sync::Arc;

use opencl_sys::*;

use crate::{Context, Identity, Result, bail, object_in_context};

/// The bits of a bound on the level of detail, and how many of them follow the point.
const LOD_MASK: u64 = (1 << 24) - 1;
const LOD_FRACTION_BITS: u32 = 16;

pub struct Sampler {
    identity: Identity,
    context: Arc<Context>,
    pub settings: Sampling,
    /// The property list as the host gave it.
    pub properties: Vec<cl_sampler_properties>,
}

object_in_context!(Sampler);

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub mip_filter: cl_filter_mode,
    pub least_lod: f32,
    pub greatest_lod: f32,
}

impl Sampling {
    /// The defaults, changed by these properties.
    pub fn parse(properties: impl IntoIterator<Item = (u64, u64)>) -> Result<Self> {
        let mut settings = Self {
            normalized: true,
            addressing: CL_ADDRESS_CLAMP,
            filter: CL_FILTER_NEAREST,
            mip_filter: CL_FILTER_NEAREST,
            least_lod: 0.0,
            greatest_lod: f32::MAX,
        };
        for (name, value) in properties {
            // A bound is a `cl_float` in the entry's low bytes, and the others may hold anything.
            let lod = f32::from_bits(value as u32);
            match (u32::try_from(name).unwrap_or(0), u32::try_from(value)) {
                (CL_SAMPLER_NORMALIZED_COORDS, Ok(flag @ (CL_FALSE | CL_TRUE))) => {
                    settings.normalized = flag == CL_TRUE
                }
                (CL_SAMPLER_ADDRESSING_MODE, Ok(mode @ CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT)) => {
                    settings.addressing = mode;
                }
                (CL_SAMPLER_FILTER_MODE, Ok(mode @ (CL_FILTER_NEAREST | CL_FILTER_LINEAR))) => settings.filter = mode,
                (CL_SAMPLER_MIP_FILTER_MODE, Ok(mode @ (CL_FILTER_NEAREST | CL_FILTER_LINEAR))) => {
                    settings.mip_filter = mode;
                }
                (CL_SAMPLER_LOD_MIN, _) if !lod.is_nan() => settings.least_lod = lod,
                (CL_SAMPLER_LOD_MAX, _) if !lod.is_nan() => settings.greatest_lod = lod,
                _ => bail!(CL_INVALID_VALUE, "a sampler has no property {name:#x} with the value {value:#x}"),
            }
        }
        Ok(settings)
    }
}

impl Sampler {
    pub fn new(context: Arc<Context>, settings: Sampling, properties: Vec<cl_sampler_properties>) -> Arc<Self> {
        Arc::new(Self { identity: Identity::default(), context, settings, properties })
    }

    /// The `CLK_` bits, and above them what samplers in source cannot set, which is zero by default.
    pub(crate) fn word(&self) -> u64 {
        let Sampling { normalized, addressing, filter, mip_filter, least_lod, greatest_lod } = self.settings;
        let fixed_point = |lod: f32| ((lod * (1 << LOD_FRACTION_BITS) as f32) as u64).min(LOD_MASK);
        u64::from(normalized)
            | u64::from(addressing - CL_ADDRESS_NONE) << 1
            | 0x10 << (filter - CL_FILTER_NEAREST)
            | u64::from(mip_filter == CL_FILTER_LINEAR) << 6
            | fixed_point(least_lod) << 8
            | (LOD_MASK - fixed_point(greatest_lod)) << 32
    }
}
