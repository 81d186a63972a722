//! `clift profile`.

mod capture;
#[allow(unsafe_code)]
mod loader;
mod report;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

use anyhow::Result;
use clift_device::{CPU_PROFILE, ImageFormat, Profile, SHIPPED_PROFILES};
use clift_runtime::device::cpu_description;
use clift_runtime::image::Format;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct ProfileArguments {
    /// Print this profile with every key, and what it asks for that Clift lacks
    #[arg(value_name = "NAME|FILE")]
    profile: Option<OsString>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a profile of a real device
    Capture(capture::CaptureArguments),
}

pub fn run(arguments: &ProfileArguments) -> Result<()> {
    let text = match (&arguments.action, &arguments.profile) {
        (Some(Action::Capture(arguments)), _) => capture::run(arguments)?,
        (None, Some(choice)) => show(choice)?,
        (None, None) => list(),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn list() -> String {
    let mut text = format!("{CPU_PROFILE:8} The CPU as it is, which is the device without a profile.\n");
    for (name, profile) in SHIPPED_PROFILES {
        let summary = profile.lines().next().unwrap_or_default().trim_start_matches("# ");
        text += &format!("{name:8} {summary}\n");
    }
    text
}

fn show(choice: &OsStr) -> Result<String> {
    let mut profile = Profile::load(choice, &cpu_description())?;
    if let Some(formats) = &mut profile.description.image_formats {
        let is_implemented = |listed: &ImageFormat| {
            Format::all().any(|format| format.order == listed.order && format.data_type == listed.data_type)
        };
        let lacking: Vec<_> =
            formats.extract_if(.., |listed| !is_implemented(listed)).map(|it| it.to_string()).collect();
        if !lacking.is_empty() {
            profile.left_out.push(format!("Clift lacks these image formats: {}", lacking.join(", ")));
        }
    }
    let notes = profile.left_out.iter().map(|sentence| format!("# Left out: {sentence}.\n"));
    Ok(String::from_iter(notes) + &profile.to_toml())
}
