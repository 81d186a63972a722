//! Queries of kernels, their arguments, and their groups and sub-groups.

use clift_device::Extension;
use clift_runtime::executable::Entry;
use clift_runtime::kernel::{AccessQualifier, Parameter, ParameterKind};
use clift_runtime::program::Origin;

use crate::prelude::*;

pub fn info(handle: Handle<Kernel>, name: cl_kernel_info, reply: Reply) -> cl_int {
    boundary::call("clGetKernelInfo", handle, || {
        let kernel = handle.get()?;
        let from_source = matches!(kernel.program().origin(), Origin::Source(_) | Origin::Link { .. });
        match name {
            CL_KERNEL_FUNCTION_NAME => reply.text(&kernel.signature().name),
            CL_KERNEL_NUM_ARGS => reply.value(kernel.signature().parameters.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_KERNEL_CONTEXT => reply.value(Handle::of(kernel.context())),
            CL_KERNEL_PROGRAM => reply.value(Handle::of(kernel.program())),
            CL_KERNEL_ATTRIBUTES => reply.text(if from_source { &kernel.signature().attributes } else { "" }),
            _ => reply.unknown(name),
        }
    })
}

pub fn argument_info(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info, reply: Reply) -> cl_int {
    boundary::call("clGetKernelArgInfo", kernel, || {
        let kernel = kernel.get()?;
        let parameter = kernel.parameter(index as usize)?;
        let shown = kernel.program().shows_arguments();
        ensure!(shown, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was not built with -cl-kernel-arg-info");
        match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => reply.value(match parameter.kind {
                ParameterKind::Global | ParameterKind::Image | ParameterKind::Pipe => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ParameterKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ParameterKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => reply.value(match parameter.access {
                AccessQualifier::None => CL_KERNEL_ARG_ACCESS_NONE,
                AccessQualifier::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                AccessQualifier::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                AccessQualifier::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => reply.value(type_qualifiers(parameter)),
            CL_KERNEL_ARG_TYPE_NAME => reply.text(&parameter.type_name),
            CL_KERNEL_ARG_NAME => reply.text(&parameter.name),
            _ => reply.unknown(name),
        }
    })
}

/// `opencl-sys` makes `cl_kernel_arg_type_qualifier` 32 bits wide, but it is a `cl_bitfield`.
fn type_qualifiers(parameter: &Parameter) -> cl_bitfield {
    let qualifiers = [
        (parameter.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (parameter.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (parameter.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (parameter.kind == ParameterKind::Pipe, CL_KERNEL_ARG_TYPE_PIPE),
    ];
    qualifiers.into_iter().filter_map(|(has, bit)| has.then_some(cl_bitfield::from(bit))).sum()
}

fn entry(kernel: &Kernel, device: Handle<Device>) -> Result<&Arc<Entry>> {
    let device = (!device.is_null()).then(|| device.get()).transpose()?;
    kernel.entry_for_query(device.as_deref())
}

fn can_require_sub_group_size(kernel: &Kernel) -> bool {
    kernel.context().features().has_extension(Extension::RequiredSubGroupSize)
}

pub fn group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    reply: Reply,
) -> cl_int {
    boundary::call("clGetKernelWorkGroupInfo", kernel, || {
        let kernel = kernel.get()?;
        let entry = entry(&kernel, device)?;
        let required = entry.signature.required_group_size;
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => reply.value(entry.max_group_size() as usize),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => reply.value(required.unwrap_or_default().map(|size| size as usize)),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.value(entry.info.preferred_group_multiple as usize),
            CL_KERNEL_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(kernel.local_memory_size(entry)),
            CL_KERNEL_PRIVATE_MEM_SIZE => reply.value::<cl_ulong>(entry.info.private_size),
            // Registers spill to the stack, and no memory is set aside for them.
            CL_KERNEL_SPILL_MEM_SIZE_INTEL if can_require_sub_group_size(&kernel) => reply.value::<cl_ulong>(0),
            CL_KERNEL_GLOBAL_WORK_SIZE if matches!(kernel.program().origin(), Origin::BuiltIn) => {
                reply.value([u32::MAX as usize, u32::MAX as usize, 1])
            }
            _ => reply.unknown(name),
        }
    })
}

pub fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input: Array<u8>,
    reply: Reply,
) -> cl_int {
    const WORD: usize = size_of::<usize>();
    boundary::call("clGetKernelSubGroupInfo", kernel, || {
        let kernel = kernel.get()?;
        let entry = entry(&kernel, device)?;
        let has_sub_groups = kernel.context().features().has_extension(Extension::SubGroups);
        ensure!(has_sub_groups, CL_INVALID_OPERATION, "the device has no sub-groups");
        let words = |most: usize| {
            let size = input.count();
            let sized = size.is_multiple_of(WORD) && size <= most * WORD;
            ensure!(sized, CL_INVALID_VALUE, "input_value_size {size} does not suit param_name");
            let (words, _) = input.required("input_value")?.as_chunks::<WORD>();
            Ok(words.iter().map(|&word| usize::from_ne_bytes(word) as u64))
        };
        let group_size = || words(3).map(|local| local.fold(1, u64::saturating_mul));
        match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
                group_size().and_then(|_| reply.value(entry.info.sub_group_size as usize))
            }
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => reply.value(entry.sub_group_count(group_size()?) as usize),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let dimensions = if reply.room() == 0 { 3 } else { (reply.room() / WORD).clamp(1, 3) };
                let local = entry.local_size_for_sub_groups(words(1)?.next().unwrap_or(0));
                let local = local.filter(|local| local[dimensions..].iter().all(|&size| size == 1));
                reply.slice(&local.unwrap_or_default().map(|size| size as usize)[..dimensions])
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => reply.value(entry.sub_group_count(entry.max_group_size()) as usize),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => {
                reply.value(entry.signature.required_sub_group_count.unwrap_or(0) as usize)
            }
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL if can_require_sub_group_size(&kernel) => {
                reply.value(entry.signature.required_sub_group_size.unwrap_or(0) as usize)
            }
            _ => reply.unknown(name),
        }
    })
}
