//! Describes a launch for its reports: its range, and the arguments that are numbers or vectors.

use clift_capture::ValueType;
use clift_codegen::LaunchArgument;
use clift_frontend::ParameterKind;
use clift_report::{Argument, Launch};

use super::session::CheckedLaunch;

/// `type_name` is such as `int` or `float4`, or clang's `float __attribute__((ext_vector_type(4)))`.
fn text_of(type_name: &str, value: &LaunchArgument) -> Option<String> {
    let ty = ValueType::parse(&type_name.replace(" __attribute__((ext_vector_type(", "").replace(")))", ""))?;
    match value {
        LaunchArgument::Word(bits) => Some(ty.show(bits.to_le_bytes().get(..ty.size())?)),
        LaunchArgument::Bytes(bytes) => (bytes.len() == ty.size()).then(|| ty.show(bytes)),
        _ => None,
    }
}

pub fn describe(launch: &CheckedLaunch) -> Launch {
    let range = launch.range;
    let in_use = |sizes: &[u64; 3]| sizes[..range.dimensions as usize].to_vec();
    let base_types = &launch.kernel.tracking.argument_types;
    let arguments =
        launch.signature.parameters.iter().zip(launch.values).enumerate().filter_map(|(index, (parameter, value))| {
            matches!(parameter.kind, ParameterKind::Scalar | ParameterKind::Bytes).then_some(())?;
            let value = text_of(base_types.get(index).unwrap_or(&parameter.type_name), value)?;
            Some(Argument { name: parameter.name.clone(), value })
        });
    Launch {
        global_size: in_use(&range.global),
        local_size: in_use(&range.local),
        global_offset: in_use(&range.offset),
        arguments: arguments.collect(),
    }
}
