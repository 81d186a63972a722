//! `cl_khr_command_buffer_mutable_dispatch`.

use std::ffi::c_void;

use clift_runtime::command_buffer::{ALL_FIELDS, CommandBuffer, Dispatch, Draft};

use crate::api::kernel;
use crate::api::launch::WorkSizes;
use crate::boundary::StandsFor;
use crate::prelude::*;

pub fn device_info(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR).then(|| reply.value::<cl_bitfield>(ALL_FIELDS))
}

/// `cl_mutable_dispatch_arg_khr`, or `cl_mutable_dispatch_exec_info_khr` with a name for its key.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting {
    key: cl_uint,
    size: usize,
    value: UnknownLength<u8>,
}

impl Setting {
    #[expect(unsafe_code)]
    fn bytes(&self) -> Array<u8> {
        // SAFETY: the host's structure gives this size for this pointer.
        unsafe { self.value.with_length(self.size) }
    }
}

/// `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    command: Handle<Dispatch>,
    argument_count: cl_uint,
    svm_argument_count: cl_uint,
    exec_info_count: cl_uint,
    dimensions: cl_uint,
    arguments: UnknownLength<Setting>,
    svm_arguments: UnknownLength<Setting>,
    exec_infos: UnknownLength<Setting>,
    offset: UnknownLength<usize>,
    global: UnknownLength<usize>,
    local: UnknownLength<usize>,
}

#[expect(unsafe_code)]
// SAFETY: it has only numbers and pointers.
unsafe impl StandsFor<c_void> for Config {}

impl Config {
    fn check_allowed(&self, dispatch: &Dispatch) -> Result<()> {
        let dimensions = dispatch.range().dimensions;
        let same = [0, dimensions].contains(&self.dimensions);
        ensure!(same, CL_INVALID_OPERATION, "work_dim is {}, but was {dimensions} when recorded", self.dimensions);
        for (changes, field, name) in [
            (!self.offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (!self.global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (!self.local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (self.argument_count > 0 || self.svm_argument_count > 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (self.exec_info_count > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ] {
            let allowed = !changes || dispatch.options.updatable & field != 0;
            ensure!(allowed, CL_INVALID_OPERATION, "the command's updatable fields do not include its {name}");
        }
        Ok(())
    }

    #[expect(unsafe_code)]
    fn apply(&self, Draft { kernel, range, .. }: &mut Draft) -> Result<()> {
        // SAFETY: the host's structure gives this count for this pointer.
        let arguments = unsafe { self.arguments.with_length(self.argument_count as usize) };
        for argument in arguments.list("arg_list", CL_INVALID_VALUE)? {
            kernel::set(kernel, argument.key as usize, argument.bytes())?;
        }
        // SAFETY: the host's structure gives this count for this pointer.
        let svm_arguments = unsafe { self.svm_arguments.with_length(self.svm_argument_count as usize) };
        for argument in svm_arguments.list("arg_svm_list", CL_INVALID_VALUE)? {
            kernel.set_address(argument.key as usize, argument.value.address())?;
        }
        // SAFETY: the host's structure gives this count for this pointer.
        let exec_infos = unsafe { self.exec_infos.with_length(self.exec_info_count as usize) };
        for info in exec_infos.list("exec_info_list", CL_INVALID_VALUE)? {
            kernel::check_exec_info(info.key, info.bytes())?;
        }
        // SAFETY: each of the three arrays has the dimensions with which the command was recorded.
        let sized = |sizes: UnknownLength<usize>| unsafe { sizes.with_length(range.dimensions as usize) };
        let sizes = WorkSizes { offset: sized(self.offset), global: sized(self.global), local: sized(self.local) };
        let given = sizes.range()?;
        if !self.offset.is_null() {
            range.offset = given.offset;
        }
        if !self.global.is_null() {
            range.global = given.global;
        }
        range.local = given.local.or(range.local);
        Ok(())
    }
}

/// The type of each structure, and the structure.
type Configs = Parallel<(Array<cl_command_buffer_update_type_khr>, Array<In<Config>>)>;

pub fn update(buffer: Handle<CommandBuffer>, Parallel((kinds, configs)): Configs) -> cl_int {
    boundary::call("clUpdateMutableCommandsKHR", buffer, || {
        let buffer = buffer.get()?;
        buffer.check_updatable()?;
        let kinds = kinds.list("config_types", CL_INVALID_VALUE)?;
        let mut changes = Vec::new();
        for (&kind, config) in kinds.iter().zip(configs.list("configs", CL_INVALID_VALUE)?) {
            let known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
            ensure!(known, CL_INVALID_VALUE, "config_types has the unknown type {kind:#x}");
            let config = config.read("an element of configs")?;
            let dispatch = config.command.get()?;
            config.check_allowed(&dispatch)?;
            changes.push((dispatch, move |draft: &mut Draft| config.apply(draft)));
        }
        buffer.update(changes)
    })
}

pub fn info(handle: Handle<Dispatch>, name: cl_mutable_command_info_khr, reply: Reply) -> cl_int {
    boundary::call("clGetMutableCommandInfoKHR", handle, || {
        let dispatch = handle.get()?;
        let buffer = dispatch.buffer.upgrade();
        let range = dispatch.range();
        let used = |sizes: [u64; 3]| sizes.into_iter().take(range.dimensions as usize).map(|size| size as usize);
        match name {
            CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => {
                reply.value(Handle::of_optional(buffer.as_ref().map(|it| &it.queues()[dispatch.queue])))
            }
            CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => reply.value(Handle::of_optional(buffer.as_ref())),
            CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => reply.value::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL),
            CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => reply.slice(&dispatch.options.properties),
            CL_MUTABLE_DISPATCH_KERNEL_KHR => reply.value(Handle::of(&dispatch.kernel)),
            CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => reply.value::<cl_uint>(range.dimensions),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => reply.each(used(range.offset)),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => reply.each(used(range.global)),
            CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => reply.each(used(range.local.unwrap_or_default())),
            _ => reply.unknown(name),
        }
    })
}
