//! `clift replay`: runs a capture's launch again, and compares the outputs.

mod compare;
mod drivers;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use clift_capture::{Capture, Ending, MemoryKind, PROGRAM_FOLDER, Profile, Program, ValueType};
use clift_report::printable;
use clift_runtime::settings::PROFILE_VARIABLE;

use super::again::Again;
use super::host::{Host, LaunchFailed, Unwritten};
use super::outputs::{self, OutputArguments};
use super::pixels;
use super::view::View;
use crate::opencl;

/// The command's status if the outputs are not the captured ones.
const OUTPUTS_DIFFER: u8 = 5;

#[derive(clap::Args)]
pub struct ReplayArguments {
    /// A folder that `clift run --capture` wrote
    folder: PathBuf,
    /// Run on another driver: a part of the name of an installed platform, device or library, or a library's path
    #[arg(long, value_name = "NAME|FILE", conflicts_with_all = options_for_clift())]
    driver: Option<OsString>,
    /// Do not check, though the captured launch was checked
    #[arg(long, conflicts_with = "check")]
    no_check: bool,
    /// Show this argument as elements of another type, such as `dst=float4`
    #[arg(long = "type", value_name = "NAME=TYPE", value_parser = name_and_type)]
    types: Vec<(String, ValueType)>,
    #[command(flatten)]
    outputs: OutputArguments,
    #[command(flatten)]
    again: Again,
}

fn options_for_clift() -> Vec<clap::Id> {
    Again::augment_args(clap::Command::new("")).get_arguments().map(|option| option.get_id().clone()).collect()
}

fn name_and_type(text: &str) -> Result<(String, ValueType), &'static str> {
    let pair = text.split_once('=').and_then(|(name, ty)| Some((name.into(), ValueType::parse(ty)?)));
    pair.ok_or("expected an argument's name, `=` and a type of number or vector")
}

pub fn run(mut arguments: ReplayArguments) -> Result<ExitCode> {
    let (mut capture, edited) = Capture::read(&arguments.folder)?;
    check_images(&capture)
        .map_err(|error| error.context(format!("the capture in {} is damaged", arguments.folder.display())))?;
    let folder = path::absolute(&arguments.folder)?;
    if arguments.driver.is_none() && !arguments.again.is_done() {
        // These are defaults, which `--as` and `--source-root` replace.
        if !arguments.again.is_under_run() {
            stand_in_as_captured(&capture, &folder)?;
            opencl::set_variable("CLIFT_SOURCE_ROOT", folder.join(PROGRAM_FOLDER));
        }
        if let Some(level) = capture.device.check.filter(|_| !arguments.no_check) {
            arguments.again.options.check.default_to(level);
        }
        return arguments.again.run();
    }

    let mut views = View::all(&capture.launch)?;
    for (name, element) in &arguments.types {
        let index = outputs::find(&views, name)?;
        views[index].element = *element;
    }
    arguments.outputs.check(&views)?;
    edited.iter().for_each(|path| eprintln!("clift: {} has been edited since the capture", printable(path)));
    capture.notes.iter().for_each(|note| eprintln!("clift: note: {}", printable(note)));

    let host = match &arguments.driver {
        Some(choice) => drivers::open(choice, capture.device.zeroes_memory)?,
        None => Host::on_clift(capture.device.zeroes_memory)?,
    };
    if let Program::Binary { source: Some(source), .. } = &capture.program
        && !(host.is_clift && edited.is_empty())
    {
        eprintln!(
            "clift: note: the host loaded a binary; this builds its text, with options that may not be the binary's"
        );
        capture.program = Program::Source(source.clone());
    }
    let finds_unwritten = env::var("CLIFT_CHECK").is_ok_and(|level| level == "1" || level == "strict");
    let unwritten = if host.is_clift && finds_unwritten { Unwritten::Leave } else { Unwritten::Restore };
    let kernel = host.kernel(host.build(&capture.program, &folder)?.0, &capture.launch.kernel)?;
    let memory = host.launch(kernel, &capture.launch, unwritten).map_err(|error| {
        if !error.is::<LaunchFailed>() {
            return error;
        }
        anyhow::anyhow!("{error}. The captured launch {}", how_it_ended(&capture.ending))
    })?;
    arguments.outputs.write(&views, &memory)?;

    let (verdict, status) = match capture.ending {
        Ending::Completed => match compare::differences(&capture.launch, &views, memory, unwritten) {
            text if text.is_empty() => ("the outputs are the same as in the capture\n".into(), 0),
            text => (format!("the outputs differ from the capture\n{text}"), OUTPUTS_DIFFER),
        },
        _ => (format!("there is nothing to compare, since the captured launch {}\n", how_it_ended(&capture.ending)), 0),
    };
    write!(io::stdout(), "`{}` ran on {}: {verdict}", capture.launch.kernel, host.name()?)?;
    Ok(status.into())
}

fn how_it_ended(ending: &Ending) -> String {
    match ending {
        Ending::Completed => "completed".into(),
        Ending::Failed { error } => format!("failed: {}", printable(error)),
        Ending::Unfinished => "was still running when its process ended".into(),
    }
}

/// A driver reads and writes as many bytes as an image has, whatever room there is.
fn check_images(capture: &Capture) -> Result<()> {
    for memory in &capture.launch.memory {
        let MemoryKind::Image(image) = &memory.kind else { continue };
        let size = pixels::level_sizes(image, pixels::format_of(image)?.1).fold(0, u64::saturating_add);
        ensure!(size < u64::MAX, "an image has the impossible size {:?}", image.size);
        if let Some(input) = memory.contents.as_ref().map(|contents| &contents.input) {
            let found = input.bytes.len();
            ensure!(found as u64 == size, "{:?} has {found} bytes, and should have {size}", input.path);
        }
    }
    Ok(())
}

/// Puts the capture's profile and seed in the environment, where `--as` and `--seed` override them.
fn stand_in_as_captured(capture: &Capture, folder: &Path) -> Result<()> {
    let profile = match &capture.device.profile {
        None => PathBuf::new(),
        Some(Profile::File(file)) => folder.join(&file.path),
        Some(Profile::Shipped(name)) => {
            let is_known = clift_device::Profile::is_built_in(name.as_ref());
            ensure!(is_known, "the capture names the profile {name:?}, which this release of Clift does not have");
            name.into()
        }
    };
    opencl::set_variable(PROFILE_VARIABLE, profile);
    opencl::set_variable("CLIFT_SEED", capture.device.seed.to_string());
    Ok(())
}
