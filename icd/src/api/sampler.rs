//! Samplers.

use clift_runtime::Sampler;
use clift_runtime::sampler::Sampling;

use crate::context;
use crate::handles::reference_counting;
use crate::prelude::*;

reference_counting!(Sampler, "Sampler");

pub extern "C" fn create(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    status: Out<cl_int>,
) -> Handle<Sampler> {
    boundary::create("clCreateSampler", context, status, || {
        let context = context::alive(context)?;
        let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE].map(u64::from);
        let settings = Sampling::parse(names.into_iter().zip([normalized, addressing, filter].map(u64::from)))?;
        Ok(Sampler::new(context, settings, Vec::new()))
    })
}

pub extern "C" fn create_with_properties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
    status: Out<cl_int>,
) -> Handle<Sampler> {
    boundary::create("clCreateSamplerWithProperties", context, status, || {
        let (context, properties) = (context::alive(context)?, properties.properties(CL_INVALID_VALUE)?);
        let settings = Sampling::parse(properties.pairs())?;
        Ok(Sampler::new(context, settings, properties.0))
    })
}

pub extern "C" fn info(
    handle: Handle<Sampler>,
    name: cl_sampler_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetSamplerInfo", handle, || {
        let (sampler, reply) = (handle.get()?, Reply::new(room, value, size));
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
