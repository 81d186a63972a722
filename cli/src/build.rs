//! `clift build` and `clift explain`.

use std::ffi::CString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clift_runtime::settings::PROFILE_VARIABLE;
use opencl_sys::{CL_INVALID_BUILD_OPTIONS, CL_SUCCESS};

use crate::opencl::{self, Library, OpenDevice, quote};
use crate::stand_in::ProfileArgument;
use crate::{build_limits, files};

#[derive(clap::Args)]
pub struct BuildArguments {
    /// OpenCL C source
    file: PathBuf,
    #[command(flatten)]
    profile: ProfileArgument,
    /// Write a binary that clCreateProgramWithBinary takes
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Build options, such as -cl-std=CL3.0 or -DN=4
    #[arg(last = true)]
    options: Vec<String>,
}

pub fn run(arguments: &BuildArguments, explain: bool) -> Result<ExitCode> {
    let file = &arguments.file;
    let source = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    // The driver never sees the file's name, so it must be told where headers lie beside it.
    let beside = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    let beside = beside.map(|folder| ["-I".to_owned(), folder.display().to_string()]).into_iter().flatten();
    let mut words: Vec<_> = beside.chain(arguments.options.iter().cloned()).map(|word| quote(&word)).collect();

    let chosen = arguments.profile.choose()?;
    if let Some(chosen) = &chosen {
        opencl::set_variable(PROFILE_VARIABLE, &chosen.setting);
        words.insert(0, "-cl-kernel-arg-info".into());
    }
    if explain {
        opencl::set_variable("CLIFT_EXPLAIN", "1");
    }
    // The command calls its own driver directly, so no loader or variable can lead it to another.
    let device = OpenDevice::open(Library::open(&files::library()?)?.platform_of_driver()?)?;
    let build = device.build(&source, &CString::new(words.join(" "))?)?;
    let log = build.log.replace("<source>", &file.display().to_string());
    if explain && build.status == CL_SUCCESS {
        print!("{log}")
    } else {
        eprint!("{log}")
    }
    ensure!(build.status != CL_INVALID_BUILD_OPTIONS, "invalid build options: {}", arguments.options.join(" "));
    if build.status != CL_SUCCESS {
        return Ok(ExitCode::FAILURE);
    }
    if let Some(chosen) = chosen.filter(|_| !explain)
        && !build_limits::report(&device.kernel_needs(&build)?, &chosen.profile.description.limits)
    {
        return Ok(ExitCode::FAILURE);
    }
    if let Some(output) = &arguments.output {
        fs::write(output, device.binary(&build)?).with_context(|| format!("cannot write {}", output.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}
