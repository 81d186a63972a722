//! Describes a launch to the tools that record it.

use clift_capture::show_value;
use clift_codegen::LaunchArgument;
use clift_frontend::{Parameter, ParameterKind};

use super::{KernelLaunch, Value};
use crate::command::Execution;
use crate::memory::Kind;
use crate::tools::capture::{self, Bound, CapturedLaunch};
use crate::{Memory, Result};

impl KernelLaunch {
    /// Calls `run`, which runs this launch and all that it enqueues, and captures it if it is the one that is asked for.
    pub fn capturing(&self, execution: &Execution, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(candidate) = &self.candidate else { return run() };
        let arguments = self.arguments.values().iter().map(|value| match value {
            Value::Plain(argument) => Bound::Plain(argument),
            Value::Object(memory) => Bound::Object(memory),
        });
        let launch = CapturedLaunch {
            candidate,
            signature: &self.entry.signature,
            context: execution.context,
            range: &self.range,
            arguments: arguments.collect(),
            may_enqueue: self.entry.may_enqueue,
        };
        capture::around(&launch, run)
    }

    pub(super) fn describe_arguments(&self) -> Vec<(&str, String)> {
        let pairs = self.entry.signature.parameters.iter().zip(self.arguments.values());
        pairs.map(|(parameter, value)| (parameter.name.as_str(), describe(parameter, value))).collect()
    }
}

fn describe(parameter: &Parameter, value: &Value) -> String {
    let argument = match value {
        Value::Object(memory) => return describe_object(memory),
        Value::Plain(argument) => argument,
    };
    match argument {
        LaunchArgument::Word(bits) if parameter.kind == ParameterKind::Scalar => {
            show_value(&parameter.type_name, &bits.to_le_bytes()[..parameter.size as usize])
        }
        LaunchArgument::Bytes(bytes) => show_value(&parameter.type_name, bytes),
        LaunchArgument::Local(size) => format!("{size} bytes of local memory"),
        LaunchArgument::Fixed(word) => format!("sampler {word:#x}"),
        LaunchArgument::Word(0) => "null".into(),
        LaunchArgument::Word(address) | LaunchArgument::Described { address, .. } => format!("address {address:#x}"),
    }
}

/// Its address tells one object from another.
fn describe_object(memory: &Memory) -> String {
    let what = match memory.kind() {
        Kind::Buffer => format!("buffer of {} bytes", memory.size()),
        Kind::Pipe(_) => format!("pipe of {} bytes", memory.size()),
        Kind::Image(image) => format!("image of {:?} pixels", &image.first_level().size[..image.ty.axes()]),
    };
    format!("{what} at {:#x}", memory.address())
}
