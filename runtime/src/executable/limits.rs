//! Holds a program's variables and a kernel's parameters to the device's limits.

use clift_codegen::ir::{Module, Space};
use clift_device::Limits;
use clift_frontend::{AccessQualifier, Parameter, ParameterKind, Signature};
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES};

use crate::{Result, ensure};

pub fn check_variables(module: &Module, limits: &Limits) -> Result<()> {
    for variable in module.globals.values() {
        let (most, query) = match variable.space {
            Space::Global => (limits.global_variable, "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"),
            Space::Constant => (limits.constant_buffer, "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE"),
            // A launch checks its local memory as a whole.
            _ => continue,
        };
        let (name, size) = (&variable.name, variable.size);
        ensure!(size <= most, CL_BUILD_PROGRAM_FAILURE, "error: `{name}` has {size} bytes, and {query} is {most}\n");
    }
    // A GPU's compiler gives them one bank of constant memory. It may put strings and tables of its own making elsewhere.
    let is_declared = |name: &str| ![".", "__", "switch.table"].iter().any(|prefix| name.starts_with(prefix));
    let constants = module.globals.values().filter(|it| it.space == Space::Constant && is_declared(&it.name));
    let (size, most) = (constants.map(|variable| variable.size).sum::<u64>(), limits.constant_buffer);
    ensure!(
        size <= most,
        CL_BUILD_PROGRAM_FAILURE,
        "error: the `constant` variables have {size} bytes together, and CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE is {most}\n"
    );
    Ok(())
}

pub fn check_private_memory(name: &str, bytes: u64, limits: &Limits) -> Result<()> {
    let most = limits.private_memory;
    ensure!(bytes <= most, CL_OUT_OF_RESOURCES, "`{name}` needs {bytes} of {most} bytes of private memory");
    Ok(())
}

pub fn check_parameters(signature: &Signature, limits: &Limits) -> Result<()> {
    let Signature { name, parameters, .. } = signature;
    let bytes = parameters.iter().map(|parameter| parameter.size).fold(0, u64::saturating_add);
    let most = limits.parameter_bytes;
    let fit = bytes <= most;
    ensure!(
        fit,
        CL_OUT_OF_RESOURCES,
        "`{name}` has {bytes} bytes of arguments, and CL_DEVICE_MAX_PARAMETER_SIZE is {most}"
    );

    let check_count = |query: &str, most: u32, is_counted: &dyn Fn(&Parameter) -> bool| {
        let count = parameters.iter().filter(|parameter| is_counted(parameter)).count();
        let fit = count <= most as usize;
        ensure!(fit, CL_OUT_OF_RESOURCES, "`{name}` has {count} arguments that count towards {query}, which is {most}");
        Ok(())
    };
    for (kind, query, most) in [
        (ParameterKind::Constant, "CL_DEVICE_MAX_CONSTANT_ARGS", limits.constant_arguments),
        (ParameterKind::Sampler, "CL_DEVICE_MAX_SAMPLERS", limits.sampler_arguments),
        (ParameterKind::Pipe, "CL_DEVICE_MAX_PIPE_ARGS", limits.pipe_arguments),
    ] {
        check_count(query, most, &|parameter| parameter.kind == kind)?;
    }
    for (accesses, query, most) in [
        (
            &[AccessQualifier::ReadOnly, AccessQualifier::None][..],
            "CL_DEVICE_MAX_READ_IMAGE_ARGS",
            limits.read_image_arguments,
        ),
        (&[AccessQualifier::WriteOnly], "CL_DEVICE_MAX_WRITE_IMAGE_ARGS", limits.write_image_arguments),
        (
            &[AccessQualifier::WriteOnly, AccessQualifier::ReadWrite],
            "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS",
            limits.read_write_image_arguments,
        ),
    ] {
        let is_counted =
            |parameter: &Parameter| parameter.kind == ParameterKind::Image && accesses.contains(&parameter.access);
        check_count(query, most, &is_counted)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(kind: ParameterKind, access: AccessQualifier, count: usize) -> Result<(), String> {
        let parameter = Parameter {
            kind,
            size: 8,
            name: "p".into(),
            type_name: String::new(),
            image: None,
            access,
            is_const: false,
            is_restrict: false,
            is_volatile: false,
        };
        let signature = Signature {
            name: "k".into(),
            function: clift_codegen::ir::Func::from_u32(0),
            parameters: vec![parameter; count],
            attributes: String::new(),
            required_group_size: None,
            required_sub_group_size: None,
            required_sub_group_count: None,
            uniform_groups: true,
            is_block: false,
        };
        let limits = Limits {
            parameter_bytes: 48,
            constant_arguments: 2,
            sampler_arguments: 3,
            pipe_arguments: 4,
            read_image_arguments: 5,
            write_image_arguments: 5,
            read_write_image_arguments: 5,
            ..Limits::of_cpu(1 << 30)
        };
        check_parameters(&signature, &limits).map_err(|error| error.message)
    }

    #[test]
    fn each_kind_of_parameter_reaches_its_limit_and_no_further() {
        for (kind, access, most, query) in [
            (ParameterKind::Constant, AccessQualifier::None, 2, "MAX_CONSTANT_ARGS"),
            (ParameterKind::Sampler, AccessQualifier::None, 3, "MAX_SAMPLERS"),
            (ParameterKind::Pipe, AccessQualifier::ReadOnly, 4, "MAX_PIPE_ARGS"),
            (ParameterKind::Image, AccessQualifier::ReadOnly, 5, "MAX_READ_IMAGE_ARGS"),
            (ParameterKind::Image, AccessQualifier::WriteOnly, 5, "MAX_WRITE_IMAGE_ARGS"),
            (ParameterKind::Image, AccessQualifier::ReadWrite, 5, "MAX_READ_WRITE_IMAGE_ARGS"),
            (ParameterKind::Scalar, AccessQualifier::None, 6, "MAX_PARAMETER_SIZE"),
        ] {
            assert_eq!(check(kind, access, most), Ok(()));
            assert!(check(kind, access, most + 1).is_err_and(|message| message.contains(query)), "{query}");
        }
    }
}
