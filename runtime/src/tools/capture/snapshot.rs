//! Describes a launch that is about to run, with copies of its inputs.

use std::sync::Arc;

use clift_abi::sampler::*;
use clift_capture::{
    Addressing, Argument, Capture, CheckLevel, Device, Ending, Filter, Launch, PROGRAM_FOLDER, Profile, Range, Sampler,
    StoredFile, VERSION, Value,
};
use clift_codegen::{LaunchArgument, NdRange};
use clift_frontend::{Parameter, ParameterKind, Signature, checks};

use super::memory::{Gatherer, Places};
use super::{Capturable, Recipe};
use crate::{Context, Memory, Result, settings};

/// What a capture needs to know of a launch, and only its enqueueing can tell.
pub struct Candidate {
    pub recipe: Arc<Recipe>,
    pub gives_local_size: bool,
}

/// What an argument is set to.
#[derive(Clone, Copy)]
pub enum Bound<'a> {
    Plain(&'a LaunchArgument),
    Object(&'a Memory),
}

/// One launch, as far as a capture needs to know it.
pub struct CapturedLaunch<'a> {
    pub candidate: &'a Candidate,
    pub signature: &'a Signature,
    pub context: &'a Context,
    pub range: &'a NdRange,
    pub arguments: Vec<Bound<'a>>,
    pub may_enqueue: bool,
}

pub(super) struct Snapshot {
    pub capture: Capture,
    places: Places,
}

impl Snapshot {
    pub fn take(launch: &CapturedLaunch, mut notes: Vec<String>) -> Capturable<Self> {
        let CapturedLaunch { candidate, signature, context, .. } = *launch;
        let mut program = candidate.recipe.program.clone()?;
        program.move_into(PROGRAM_FOLDER);

        let mut gatherer = Gatherer::new(context);
        let mut arguments = Vec::new();
        for (parameter, &bound) in signature.parameters.iter().zip(&launch.arguments) {
            let Parameter { name, type_name, .. } = parameter.clone();
            let value =
                value(parameter, bound, &mut gatherer).map_err(|what| format!("its argument `{name}` {what}"))?;
            arguments.push(Argument { name, type_name, value });
        }
        let (memory, places) = gatherer.finish();
        if places.overlap() {
            notes.push("some of the launch's objects lay in the same memory, and a replay gives each its own".into());
        }
        let range = range(launch.range, candidate.gives_local_size);
        let launch =
            Launch { kernel: signature.name.clone(), range, arguments, memory, needs_device_queue: launch.may_enqueue };
        let capture =
            Capture { version: VERSION, launch, program, device: device(context), ending: Ending::Unfinished, notes };
        Ok(Self { capture, places })
    }

    /// Adds what came of the launch, whose command has not ended yet.
    pub fn finish(&mut self, outcome: &Result<()>) {
        self.capture.ending = match outcome {
            Ok(()) => {
                self.places.add_outputs(&mut self.capture.launch.memory);
                Ending::Completed
            }
            Err(error) => Ending::Failed { error: error.message.clone() },
        };
    }
}

/// The error is what follows the argument's name in a sentence.
fn value<'a>(parameter: &Parameter, bound: Bound<'a>, gatherer: &mut Gatherer<'a>) -> Result<Value, &'static str> {
    let argument = match bound {
        Bound::Object(memory) => return Ok(Value::Object { memory: gatherer.object(memory)? }),
        Bound::Plain(argument) => argument,
    };
    let hex = match (parameter.kind, argument) {
        (ParameterKind::Scalar, LaunchArgument::Word(bits)) => bits.to_le_bytes()[..parameter.size as usize].to_vec(),
        (_, LaunchArgument::Bytes(bytes)) => bytes.to_vec(),
        (ParameterKind::Queue, _) => return Ok(Value::DeviceQueue),
        (_, &LaunchArgument::Local(size)) => return Ok(Value::Local { size }),
        (_, &LaunchArgument::Fixed(word)) => return Ok(Value::Sampler(sampler(word))),
        (_, LaunchArgument::Word(0)) => return Ok(Value::Null),
        (_, &LaunchArgument::Word(address) | &LaunchArgument::Described { address, .. }) => {
            let unknown = "points outside all SVM allocations, to memory whose size is unknown";
            let (memory, offset) = gatherer.shared(address as usize).ok_or(unknown)?;
            return Ok(Value::Pointer { memory, offset });
        }
    };
    gatherer.follow_pointers_in(&hex);
    Ok(Value::Bytes { hex })
}

fn sampler(word: u64) -> Sampler {
    let has = |bit: u32| word & u64::from(bit) != 0;
    let addressing = match word as u32 & SAMPLER_ADDRESSING {
        CLK_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
        CLK_ADDRESS_CLAMP => Addressing::Clamp,
        CLK_ADDRESS_REPEAT => Addressing::Repeat,
        CLK_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
        _ => Addressing::None,
    };
    let level = |fixed_point: u64| fixed_point as f32 / SAMPLER_LOD_UNIT as f32;
    let (least, inverted_greatest) = (SAMPLER_LEAST_LOD.get(word), SAMPLER_GREATEST_LOD.get(word));
    Sampler {
        normalized: has(CLK_NORMALIZED_COORDS_TRUE),
        addressing,
        filter: if has(CLK_FILTER_LINEAR) { Filter::Linear } else { Filter::Nearest },
        mip_filter: has(SAMPLER_BLENDS_LEVELS).then_some(Filter::Linear),
        least_lod: (least != 0).then(|| level(least)),
        greatest_lod: (inverted_greatest != 0).then(|| level(SAMPLER_GREATEST_LOD.max() - inverted_greatest)),
    }
}

fn range(range: &NdRange, gives_local_size: bool) -> Range {
    let used = |sizes: [u64; 3]| sizes[..range.dimensions as usize].to_vec();
    Range {
        global_size: used(range.global),
        global_offset: used(range.offset),
        local_size: gives_local_size.then(|| used(range.local)),
        chosen_local_size: (!gives_local_size).then(|| used(range.local)),
    }
}

fn device(context: &Context) -> Device {
    let description = context.description();
    let profile = description.profile.as_ref().map(|name| {
        if clift_device::Profile::is_built_in(name.as_ref()) {
            return Profile::Shipped(name.clone());
        }
        let profile = clift_device::Profile { description: description.clone(), left_out: Vec::new() };
        Profile::File(StoredFile::new("profile.toml", profile.to_toml()))
    });
    let check = match settings::get().check {
        checks::CheckLevel::Off => None,
        checks::CheckLevel::Bounds => Some(CheckLevel::Bounds),
        checks::CheckLevel::All => Some(CheckLevel::All),
        checks::CheckLevel::Strict => Some(CheckLevel::Strict),
    };
    Device {
        name: format!("{}, release {}", context.devices()[0].name(), env!("CARGO_PKG_VERSION")),
        profile,
        seed: description.liberties.seed,
        check,
        zeroes_memory: context.options().zero_memory,
    }
}
