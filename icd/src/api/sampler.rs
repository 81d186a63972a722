//! Samplers.

use clift_device::{CoreFeature, Extension};
use clift_runtime::Sampler;
use clift_runtime::sampler::Sampling;

use super::context;
use crate::boundary::reference_counting;
use crate::prelude::*;

reference_counting!(Sampler, "Sampler");

pub fn create(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    status: Out<cl_int>,
) -> Handle<Sampler> {
    boundary::create("clCreateSampler", context, status, || {
        let context = context::alive(context)?;
        context.require(CoreFeature::Images)?;
        let pairs = [
            (CL_SAMPLER_NORMALIZED_COORDS, normalized),
            (CL_SAMPLER_ADDRESSING_MODE, addressing),
            (CL_SAMPLER_FILTER_MODE, filter),
        ];
        let settings = Sampling::parse(pairs.into_iter().map(|(name, value)| (u64::from(name), u64::from(value))))?;
        Ok(Sampler::new(context, settings, Vec::new()))
    })
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: PropertyList<cl_sampler_properties>,
    status: Out<cl_int>,
) -> Handle<Sampler> {
    boundary::create("clCreateSamplerWithProperties", context, status, || {
        let context = context::alive(context)?;
        context.require(CoreFeature::Images)?;
        let properties = properties.read(CL_INVALID_VALUE)?;
        let of_mipmaps = [CL_SAMPLER_MIP_FILTER_MODE, CL_SAMPLER_LOD_MIN, CL_SAMPLER_LOD_MAX].map(u64::from);
        if properties.pairs().any(|(name, _)| of_mipmaps.contains(&name)) {
            context.require_extension(Extension::MipmapImage, CL_INVALID_VALUE)?;
        }
        let settings = Sampling::parse(properties.pairs())?;
        Ok(Sampler::new(context, settings, properties.words))
    })
}

pub fn info(handle: Handle<Sampler>, name: cl_sampler_info, reply: Reply) -> cl_int {
    boundary::call("clGetSamplerInfo", handle, || {
        let sampler = handle.get()?;
        match name {
            CL_SAMPLER_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_SAMPLER_CONTEXT => reply.value(Handle::of(sampler.context())),
            CL_SAMPLER_NORMALIZED_COORDS => reply.boolean(sampler.settings.normalized),
            CL_SAMPLER_ADDRESSING_MODE => reply.value::<cl_addressing_mode>(sampler.settings.addressing),
            CL_SAMPLER_FILTER_MODE => reply.value::<cl_filter_mode>(sampler.settings.filter),
            CL_SAMPLER_MIP_FILTER_MODE => reply.value::<cl_filter_mode>(sampler.settings.mip_filter),
            CL_SAMPLER_LOD_MIN => reply.value::<cl_float>(sampler.settings.least_lod),
            CL_SAMPLER_LOD_MAX => reply.value::<cl_float>(sampler.settings.greatest_lod),
            CL_SAMPLER_PROPERTIES => reply.slice(&sampler.properties),
            _ => reply.unknown(name),
        }
    })
}
