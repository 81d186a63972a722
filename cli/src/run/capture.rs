//! `clift run --capture`: has the driver save one launch, and says what came of that.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clift_capture::{Capture, Ending, FAILURE_FILE, Folder, NthLaunch};

const DEFAULT_FOLDER: &str = "clift-capture";
/// The same status as for a checked run that is incomplete.
const NOT_CAPTURED: u8 = 4;

#[derive(clap::Args)]
#[group(skip)]
pub struct CaptureArguments {
    /// Save this kernel's first launch, or its Nth, for `clift replay`
    #[arg(long, value_name = "KERNEL[:N]")]
    capture: Option<NthLaunch>,
    /// Save the first launch that has a report; with --capture, the first of that kernel
    #[arg(long, requires = "check")]
    capture_report: bool,
    /// The new or empty folder for the capture [default: clift-capture, numbered if that exists]
    #[arg(long, value_name = "FOLDER")]
    capture_to: Option<PathBuf>,
}

pub struct Capturing<'a> {
    arguments: &'a CaptureArguments,
    folder: PathBuf,
}

fn default_folder() -> PathBuf {
    let numbered = (2..).map(|number: u64| format!("{DEFAULT_FOLDER}-{number}"));
    let mut names = [DEFAULT_FOLDER.into()].into_iter().chain(numbered).map(PathBuf::from);
    names.find(|name| Folder::is_vacant(name)).expect("the numbers do not end")
}

impl<'a> Capturing<'a> {
    /// Gives nothing if no capture is asked for.
    pub fn begin(command: &mut Command, arguments: &'a CaptureArguments) -> Result<Option<Self>> {
        if arguments.capture.is_none() && !arguments.capture_report {
            ensure!(arguments.capture_to.is_none(), "--capture-to needs --capture or --capture-report");
            return Ok(None);
        }
        let folder = arguments.capture_to.clone().unwrap_or_else(default_folder);
        ensure!(Folder::is_vacant(&folder), "{} exists, and a capture needs a new or empty folder", folder.display());
        command.env("CLIFT_CAPTURE_DIR", path::absolute(&folder)?);
        command.env("CLIFT_CAPTURE", arguments.capture.as_ref().map(NthLaunch::to_string).unwrap_or_default());
        command.env("CLIFT_CAPTURE_REPORT", if arguments.capture_report { "1" } else { "0" });
        Ok(Some(Self { arguments, folder }))
    }

    /// Gives the command's status for a program that has succeeded. It is no failure that no launch had a report.
    pub fn finish(self) -> u8 {
        let outcome = match &self.arguments.capture {
            _ if !Folder::is_vacant(&self.folder) => describe(&self.folder),
            Some(NthLaunch { kernel, number }) if !self.arguments.capture_report => {
                let often = if *number == 1 { String::new() } else { format!(" {number} times") };
                Err(format!(
                    "nothing was captured: no process launched a kernel `{kernel}`{often}. --trace lists the kernels that run"
                ))
            }
            _ => Ok("nothing was captured".into()),
        };
        let (Ok(sentence) | Err(sentence)) = &outcome;
        eprintln!("clift: {sentence}");
        if outcome.is_ok() { 0 } else { NOT_CAPTURED }
    }
}

fn describe(folder: &Path) -> Result<String, String> {
    if let Ok(sentence) = fs::read_to_string(folder.join(FAILURE_FILE)) {
        return Err(sentence.trim_end().into());
    }
    let capture = Capture::read_manifest(folder).map_err(|error| error.to_string())?;
    let how = match capture.ending {
        Ending::Completed => "a",
        Ending::Failed { .. } => "a failed",
        Ending::Unfinished => "an unfinished",
    };
    let notes = String::from_iter(capture.notes.iter().map(|note| format!("\n  note: {note}")));
    Ok(format!("captured {how} launch of `{}` in {}{notes}", capture.launch.kernel, folder.display()))
}
