//! Sets a kernel's arguments, and runs it.

use std::ffi::c_void;
use std::fmt;
use std::ptr::{null, null_mut};

use anyhow::{Result, bail};
use clift_capture::{Addressing, Filter, Launch, Range, Sampler, Value};
use opencl_sys::*;

use super::context::{Host, Kind, check};
use super::memory::{Objects, Unwritten};
use crate::opencl::{self, call, error_name};

/// The kernel started, and did not complete. This is the status of its event.
#[derive(Debug)]
pub struct LaunchFailed(cl_int);

impl fmt::Display for LaunchFailed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the launch failed with {}", error_name(self.0))
    }
}

impl Host {
    /// Gives the bytes that each object of the launch has afterwards. One that shares a parent's has none.
    pub fn launch(&self, kernel: cl_kernel, launch: &Launch, unwritten: Unwritten) -> Result<Vec<Vec<u8>>> {
        let objects = Objects::new(self, &launch.memory, unwritten)?;
        let takes_queue = launch.arguments.iter().any(|argument| matches!(argument.value, Value::DeviceQueue));
        let device_queue = if launch.needs_device_queue || takes_queue { self.device_queue()? } else { null_mut() };
        for (index, argument) in (0..).zip(&launch.arguments) {
            let status = self.set_argument(kernel, index, &argument.value, &objects, device_queue)?;
            check(status, &format!("setting the argument `{}`", argument.name))?;
        }
        let shared = objects.svm_addresses();
        if !shared.is_empty() {
            let (size, list) = (size_of_val(&*shared), shared.as_ptr().cast());
            let status = call!(self.platform, clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list));
            check(status, "naming the shared virtual memory")?;
        }
        self.run(kernel, &launch.range)?;
        objects.read()
    }

    fn set_argument(
        &self,
        kernel: cl_kernel,
        index: cl_uint,
        value: &Value,
        objects: &Objects,
        device_queue: cl_command_queue,
    ) -> Result<cl_int> {
        let set = |size, value: *const c_void| Ok(call!(self.platform, clSetKernelArg(kernel, index, size, value)));
        let set_handle = |handle: *mut c_void| set(size_of_val(&handle), (&raw const handle).cast());
        match value {
            Value::Bytes { hex } => set(hex.len(), objects.relocation.apply(hex).as_ptr().cast()),
            Value::Local { size } => set(*size as usize, null()),
            Value::Null => set_handle(null_mut()),
            Value::Object { memory } => set_handle(objects.handles[*memory]),
            Value::Pointer { memory, offset } => {
                let address = objects.handles[*memory].wrapping_byte_add(*offset as usize);
                Ok(call!(self.platform, clSetKernelArgSVMPointer(kernel, index, address)))
            }
            Value::Sampler(sampler) => set_handle(self.sampler(sampler)?),
            Value::DeviceQueue => set_handle(device_queue),
        }
    }

    fn sampler(&self, sampler: &Sampler) -> Result<cl_sampler> {
        let Self { platform, context, .. } = *self;
        let code = |filter| if let Filter::Linear = filter { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
        let (normalized, filter) = (cl_bool::from(sampler.normalized), code(sampler.filter));
        let addressing = match sampler.addressing {
            Addressing::None => CL_ADDRESS_NONE,
            Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
            Addressing::Clamp => CL_ADDRESS_CLAMP,
            Addressing::Repeat => CL_ADDRESS_REPEAT,
            Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
        };
        let of_mipmaps = [
            sampler.mip_filter.map(|filter| [CL_SAMPLER_MIP_FILTER_MODE, code(filter)]),
            sampler.least_lod.map(|lod| [CL_SAMPLER_LOD_MIN, lod.to_bits()]),
            sampler.greatest_lod.map(|lod| [CL_SAMPLER_LOD_MAX, lod.to_bits()]),
        ];
        self.create(Kind::Sampler, "making a sampler", |status| {
            // A driver for OpenCL 1.2 has only this call.
            if of_mipmaps == [None; 3] {
                return Ok(call!(platform, clCreateSampler(context, normalized, addressing, filter, status)));
            }
            let plain = [
                [CL_SAMPLER_NORMALIZED_COORDS, normalized],
                [CL_SAMPLER_ADDRESSING_MODE, addressing],
                [CL_SAMPLER_FILTER_MODE, filter],
            ];
            let pairs = plain.into_iter().chain(of_mipmaps.into_iter().flatten());
            let properties: Vec<cl_sampler_properties> = pairs.flatten().chain([0]).map(Into::into).collect();
            Ok(call!(platform, clCreateSamplerWithProperties(context, properties.as_ptr(), status)))
        })
    }

    /// The device must have OpenCL 2.0 or later.
    pub fn has_device_queues(&self) -> Result<bool> {
        Ok(self.largest_device_queue()? > 0)
    }

    fn largest_device_queue(&self) -> Result<cl_uint> {
        let name = CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE;
        opencl::value(|size, to| Ok(call!(self.platform, clGetDeviceInfo(self.device, name, size, to, null_mut()))))
    }

    /// The default on-device queue, as large as it may be.
    fn device_queue(&self) -> Result<cl_command_queue> {
        let Self { platform, context, device, .. } = *self;
        let most = self.largest_device_queue()?;
        let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let properties = [CL_QUEUE_PROPERTIES.into(), flags, CL_QUEUE_SIZE.into(), most.into(), 0];
        self.create(Kind::Queue, "making an on-device queue", |status| {
            Ok(call!(platform, clCreateCommandQueueWithProperties(context, device, properties.as_ptr(), status)))
        })
    }

    fn run(&self, kernel: cl_kernel, range: &Range) -> Result<()> {
        let Self { platform, queue, .. } = *self;
        // Clift's choice depends on the number of cores, so it is repeated. Another driver makes its own.
        let local = range.local_size.as_ref().or(range.chosen_local_size.as_ref().filter(|_| self.is_clift));
        let sizes = [Some(&range.global_offset), Some(&range.global_size), local];
        let sizes = sizes.map(|sizes| sizes.map(|sizes| Vec::from_iter(sizes.iter().map(|&size| size as usize))));
        let [offset, global, local] = sizes.each_ref().map(|sizes| sizes.as_ref().map_or(null(), Vec::as_ptr));
        let (dimensions, mut event) = (range.global_size.len() as cl_uint, null_mut());
        let status = call!(
            platform,
            clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, null(), &mut event)
        );
        self.own(Kind::Event, event);
        check(status, "enqueueing the launch")?;
        // The event's status tells more than this call's.
        call!(platform, clWaitForEvents(1, &event));
        let status: cl_int = opencl::value(|size, to| {
            Ok(call!(platform, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, size, to, null_mut())))
        })?;
        if status != CL_COMPLETE {
            bail!(LaunchFailed(status));
        }
        Ok(())
    }
}
