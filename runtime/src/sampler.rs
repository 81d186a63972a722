//! Samplers. A kernel sees one as a word, which `clift_abi::sampler` defines.

use std::sync::Arc;

use clift_abi::BitField;
use clift_abi::sampler::*;
use opencl_sys::*;

use crate::{Context, Identity, Result, bail, object_in_context};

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

    /// The sampler as kernels see it.
    pub(crate) fn word(&self) -> u64 {
        let settings = self.settings;
        let mut bits = match settings.addressing {
            CL_ADDRESS_CLAMP_TO_EDGE => CLK_ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => CLK_ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => CLK_ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => CLK_ADDRESS_MIRRORED_REPEAT,
            _ => CLK_ADDRESS_NONE,
        };
        bits |= if settings.filter == CL_FILTER_LINEAR { CLK_FILTER_LINEAR } else { CLK_FILTER_NEAREST };
        if settings.normalized {
            bits |= CLK_NORMALIZED_COORDS_TRUE;
        }
        if settings.mip_filter == CL_FILTER_LINEAR {
            bits |= SAMPLER_BLENDS_LEVELS;
        }
        let least = fixed_point(settings.least_lod, SAMPLER_LEAST_LOD);
        let inverted_greatest = SAMPLER_GREATEST_LOD.max() - fixed_point(settings.greatest_lod, SAMPLER_GREATEST_LOD);
        u64::from(bits) | SAMPLER_LEAST_LOD.place(least) | SAMPLER_GREATEST_LOD.place(inverted_greatest)
    }
}

/// A level of detail, clamped to what its field holds.
fn fixed_point(lod: f32, field: BitField) -> u64 {
    ((lod * SAMPLER_LOD_UNIT as f32) as u64).min(field.max())
}
