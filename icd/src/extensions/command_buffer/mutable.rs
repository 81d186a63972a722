//! `cl_khr_command_buffer_mutable_dispatch`.

use clift_runtime::command_buffer::{CommandBuffer, Dispatch, Draft};

use crate::prelude::*;
use crate::{kernel, launch};

/// `cl_mutable_dispatch_arg_khr`, or `cl_mutable_dispatch_exec_info_khr` with a name for its key.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting {
    key: cl_uint,
    size: usize,
    value: In<u8>,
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
    arguments: In<Setting>,
    svm_arguments: In<Setting>,
    exec_infos: In<Setting>,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
}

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

    fn apply(&self, Draft { kernel, range, .. }: &mut Draft) -> Result<()> {
        for argument in self.arguments.list("arg_list", self.argument_count, CL_INVALID_VALUE)? {
            kernel::set(kernel, argument.key as usize, argument.size, argument.value)?;
        }
        for argument in self.svm_arguments.list("arg_svm_list", self.svm_argument_count, CL_INVALID_VALUE)? {
            kernel.set_address(argument.key as usize, argument.value.address())?;
        }
        for info in self.exec_infos.list("exec_info_list", self.exec_info_count, CL_INVALID_VALUE)? {
            kernel::check_exec_info(info.key, info.size, info.value)?;
        }
        let given = launch::range(range.dimensions, self.offset, self.global, self.local)?;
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

pub extern "C" fn update(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    kinds: In<cl_command_buffer_update_type_khr>,
    configs: In<In<Config>>,
) -> cl_int {
    boundary::call("clUpdateMutableCommandsKHR", buffer, || {
        let buffer = buffer.get()?;
        buffer.check_updatable()?;
        let kinds = kinds.list("config_types", count, CL_INVALID_VALUE)?;
        let mut changes = Vec::new();
        for (&kind, config) in kinds.iter().zip(configs.list("configs", count, CL_INVALID_VALUE)?) {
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

pub extern "C" fn info(
    handle: Handle<Dispatch>,
    name: cl_mutable_command_info_khr,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetMutableCommandInfoKHR", handle, || {
        let (dispatch, reply) = (handle.get()?, Reply::new(room, value, size));
        let (buffer, range) = (dispatch.buffer.upgrade(), dispatch.range());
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
