//! `clift launch`: runs one kernel of a file, with arguments from the command line.

mod arguments;
mod images;
mod values;

use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clift_capture::{Launch, Range};

use super::again::Again;
use super::host::{Host, Unwritten};
use super::outputs::{self, OutputArguments};
use super::view::View;

const ARGUMENT_HELP: &str = "\
Values:
  n=100  a=-0.5  v=1,2,3,4    A number or a vector
  p=int:3,float:0.5           A struct, by its members
  x=1,2,3  x=data.npy         A buffer, by its elements or from a NumPy file
  x=zeros:N  x=fill:N:VALUE   A buffer of N elements; N may be a shape, such as 480x640
  x=ramp:N[:START[:STEP]]     0, 1, 2 and so on, unless START and STEP are given
  x=empty:N                   A buffer that nothing has written
  x=null  y=@x                A null pointer; the same buffer as another argument
  tile=local:N                N elements of local memory
  x:float=ramp:8              The elements' type, where the kernel has a typedef or void
  image:norm_uchar4=in.npy    An image, with the type of its pixels
  s=linear,repeat,normalized  A sampler";

#[derive(clap::Args)]
#[command(after_help = ARGUMENT_HELP)]
pub struct LaunchArguments {
    /// OpenCL C source
    file: PathBuf,
    /// A value for each of the kernel's arguments
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// The kernel, if the file has several
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// The global size, such as 1024 or 640,480
    #[arg(long, value_name = "SIZES", value_delimiter = ',', required = true, action = clap::ArgAction::Set)]
    global: Vec<u64>,
    /// The local size [default: the driver picks one]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', action = clap::ArgAction::Set)]
    local: Option<Vec<u64>>,
    /// The global offset
    #[arg(long, value_name = "SIZES", value_delimiter = ',', action = clap::ArgAction::Set)]
    offset: Option<Vec<u64>>,
    #[command(flatten)]
    outputs: OutputArguments,
    /// Build options, such as -cl-std=CL3.0 or -DN=4
    #[arg(last = true)]
    options: Vec<String>,
    #[command(flatten)]
    again: Again,
}

impl LaunchArguments {
    fn range(&self) -> Result<Range> {
        let dimensions = self.global.len();
        ensure!(dimensions <= 3, "--global has {dimensions} sizes, and a range has at most 3 dimensions");
        ensure!(!self.global.contains(&0), "--global has a size of 0, so no work-item would run");
        for (option, sizes) in [("--local", &self.local), ("--offset", &self.offset)] {
            let count = sizes.as_ref().map_or(dimensions, Vec::len);
            ensure!(
                count == dimensions,
                "{option} and --global must have as many sizes, and have {count} and {dimensions}"
            );
        }
        Ok(Range {
            global_size: self.global.clone(),
            global_offset: self.offset.clone().unwrap_or_else(|| vec![0; dimensions]),
            local_size: self.local.clone(),
            chosen_local_size: None,
        })
    }

    fn choose_kernel(&self, names: &[String]) -> Result<String> {
        let (file, listed) = (self.file.display(), names.join("`, `"));
        match (&self.kernel, names) {
            (_, []) => bail!("{file} has no kernel"),
            (Some(name), _) if names.contains(name) => Ok(name.clone()),
            (Some(name), _) => bail!("{file} has no kernel `{name}`; it has `{listed}`"),
            (None, [only]) => Ok(only.clone()),
            (None, _) => bail!("{file} has the kernels `{listed}`; choose one with --kernel"),
        }
    }
}

/// A source that only includes the file. So diagnostics and reports have the file's name, and headers beside it are found.
fn source_for(file: &Path) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", file.display());
    ensure!(file.metadata().with_context(cannot_read)?.is_file(), "{} is not a plain file", file.display());
    let name = path::absolute(file)?.into_os_string().into_encoded_bytes();
    ensure!(!name.iter().any(|byte| b"\"\n".contains(byte)), "OpenCL C cannot include a path like {file:?}");
    Ok([b"#include \"", &name[..], b"\"\n"].concat())
}

fn without_inclusion(log: &str) -> String {
    log.split_inclusive('\n').filter(|line| !line.starts_with("In file included from <source>")).collect()
}

pub fn run(arguments: &LaunchArguments) -> Result<ExitCode> {
    let range = arguments.range()?;
    let source = source_for(&arguments.file)?;
    if !arguments.again.is_done() {
        return arguments.again.run();
    }

    let host = Host::on_clift(false)?;
    let options = [&["-cl-kernel-arg-info".into()], &arguments.options[..]].concat();
    let (program, log) =
        host.build_text(&source, &options).map_err(|error| anyhow!(without_inclusion(&error.to_string())))?;
    eprint!("{}", without_inclusion(&log));
    let name = arguments.choose_kernel(&host.kernel_names(program)?)?;
    let kernel = host.kernel(program, &name)?;
    let parameters = host.parameters(kernel)?;

    let is_modern = |option: &String| option.starts_with("-cl-std=") && !option.starts_with("-cl-std=CL1");
    let needs_device_queue = options.iter().any(is_modern) && host.has_device_queues()?;
    let bound = arguments::bind(&name, &parameters, &arguments.values)?;
    let launch = Launch { kernel: name, range, arguments: bound.arguments, memory: bound.memory, needs_device_queue };
    let mut views = View::all(&launch)?;
    for view in &mut views {
        (view.element, view.shape) = bound.layouts[view.owner].clone();
    }
    arguments.outputs.check(&views)?;

    let memory = host.launch(kernel, &launch, Unwritten::Leave)?;
    arguments.outputs.write(&views, &memory)?;
    if arguments.outputs.is_empty() {
        let is_output = |view: &&View| parameters.iter().any(|it| it.name == view.name && !it.is_input);
        views.iter().filter(is_output).try_for_each(|view| outputs::print(view, &memory, true))?;
    }
    Ok(ExitCode::SUCCESS)
}
