//! Building, compiling and linking. Each is checked and begun on the caller's thread, and may then run on any.

use std::sync::Arc;

use clift_device::{CoreFeature, DeviceType};
use clift_frontend::{BuildError, BuildOptions, BuildOutput, Compiler};
use clift_system::sync::Lock;
use clift_system::threads;
use opencl_sys::*;
use serde_json::json;

use super::load::load;
use super::recipe::Ingredients;
use super::{Binary, BinaryKind, Build, Header, Il, Origin, Program, built_in};
use crate::compiler::compiler;
use crate::threads::process_cpus;
use crate::tools::trace;
use crate::{Context, Device, Result, bail, catch_panic, ensure, error, settings};

#[derive(Clone, Copy, Debug)]
enum Stage {
    Build,
    Compile,
    Link,
}

impl Stage {
    fn parse_options(self, text: &[u8], device: DeviceType) -> Result<BuildOptions> {
        let (parsed, code) = match self {
            Self::Build => (BuildOptions::for_compiling(text, device), CL_INVALID_BUILD_OPTIONS),
            Self::Compile => (BuildOptions::for_compiling(text, device), CL_INVALID_COMPILER_OPTIONS),
            Self::Link => (BuildOptions::for_linking(text, device), CL_INVALID_LINKER_OPTIONS),
        };
        parsed.map_err(|refusal| error!(code, "{refusal}"))
    }

    fn failure(self) -> cl_int {
        match self {
            Self::Build => CL_BUILD_PROGRAM_FAILURE,
            Self::Compile => CL_COMPILE_PROGRAM_FAILURE,
            Self::Link => CL_LINK_PROGRAM_FAILURE,
        }
    }
}

type Request = Box<dyn FnOnce(&Compiler, &BuildOptions) -> Result<BuildOutput, BuildError> + Send>;

fn build_source(source: Vec<u8>) -> Request {
    Box::new(move |compiler, options| compiler.build(&source, options))
}

fn translate(il: &Il, kind: BinaryKind) -> Request {
    let module = il.module();
    Box::new(move |compiler, options| compiler.translate(module, options, kind))
}

/// Work that has begun: its devices report `CL_BUILD_IN_PROGRESS` until it has run.
#[must_use]
pub struct BuildJob {
    program: Arc<Program>,
    stage: Stage,
    /// The options as the host wrote them.
    option_text: Vec<u8>,
    options: BuildOptions,
    /// Each with the indices of the devices that get its result.
    requests: Vec<(Vec<usize>, Request)>,
    ingredients: Ingredients,
}

impl Program {
    /// With no devices given, this and the like work on all of the program's.
    pub fn begin_build(self: &Arc<Self>, devices: &[Arc<Device>], options: &[u8]) -> Result<BuildJob> {
        let indices = self.indices_of(devices)?;
        let requests = match &self.origin {
            Origin::Source(source) => vec![(indices, build_source(source.clone()))],
            Origin::Il(il) => vec![(indices, translate(il, BinaryKind::Executable))],
            Origin::Binary => {
                let binaries = self.binaries();
                let request = |index: usize| {
                    let binary =
                        binaries[index].clone().ok_or_else(|| error!(CL_INVALID_BINARY, "a binary is missing"))?;
                    let request: Request = Box::new(move |compiler, options| compiler.build_binary(&binary, options));
                    Ok((vec![index], request))
                };
                indices.into_iter().map(request).collect::<Result<_>>()?
            }
            Origin::Link { .. } | Origin::BuiltIn => {
                bail!(CL_INVALID_OPERATION, "program is not from source or a binary")
            }
        };
        self.begin(Stage::Build, options, requests)
    }

    pub fn begin_compile(
        self: &Arc<Self>,
        devices: &[Arc<Device>],
        options: &[u8],
        headers: Vec<Header>,
    ) -> Result<BuildJob> {
        let ingredients = Ingredients::headers(&headers);
        let indices = self.indices_of(devices)?;
        let requests = match &self.origin {
            Origin::Source(source) => {
                let source = source.clone();
                let request: Request =
                    Box::new(move |compiler, options| compiler.compile_lazily(&source, options, &headers));
                vec![(indices, request)]
            }
            Origin::Il(il) => vec![(indices, translate(il, BinaryKind::Object))],
            _ => {
                let binaries = self.binaries();
                let request = |index: usize| {
                    let spir = binaries[index].clone().filter(|binary| binary.kind() == BinaryKind::Intermediate);
                    let spir = spir.ok_or_else(|| error!(CL_INVALID_OPERATION, "program has no source or IL"))?;
                    let request: Request = Box::new(move |compiler, options| compiler.compile_spir(&spir, options));
                    Ok((vec![index], request))
                };
                indices.into_iter().map(request).collect::<Result<_>>()?
            }
        };
        Ok(BuildJob { ingredients, ..self.begin(Stage::Compile, options, requests)? })
    }

    pub fn begin_link(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        options: &[u8],
        inputs: &[Arc<Program>],
    ) -> Result<BuildJob> {
        inputs.iter().try_for_each(|input| context.check_owns("an input program", &**input))?;
        let origin = Origin::Link { shows_arguments: inputs.iter().any(|input| input.shows_arguments()) };
        let program = Self::unbuilt(context, origin, if devices.is_empty() { context.devices() } else { devices })?;
        let mut requests = Vec::new();
        for (index, device) in program.devices.iter().enumerate() {
            let builds: Vec<Build> = inputs.iter().filter_map(|input| input.build_for(device).ok()).collect();
            let settled = builds.iter().all(|build| build.status != CL_BUILD_IN_PROGRESS);
            ensure!(settled, CL_INVALID_OPERATION, "an input program is still being compiled");
            let linkable = |binary: &Binary| binary.kind() != BinaryKind::Executable;
            let binaries: Vec<Binary> = builds.into_iter().filter_map(|build| build.binary).filter(linkable).collect();
            if !binaries.is_empty() {
                ensure!(binaries.len() == inputs.len(), CL_INVALID_OPERATION, "an input is no object or library");
                let request: Request = Box::new(move |compiler, options| compiler.link(&binaries, options));
                requests.push((vec![index], request));
            }
        }
        ensure!(!requests.is_empty(), CL_INVALID_OPERATION, "no input program is a compiled object or a library");
        let ingredients = Ingredients::objects(inputs, &program.devices[requests[0].0[0]]);
        Ok(BuildJob { ingredients, ..program.begin(Stage::Link, options, requests)? })
    }

    pub fn from_built_in_kernels(context: &Arc<Context>, devices: &[Arc<Device>], names: &str) -> Result<Arc<Self>> {
        let program = Self::unbuilt(context, Origin::BuiltIn, devices)?;
        ensure!(
            context.features().has(CoreFeature::BuiltInKernels),
            CL_INVALID_VALUE,
            "the device has no built-in kernels"
        );
        let request = build_source(built_in::source_of(names)?);
        program.begin(Stage::Build, b"", vec![(program.indices_of(&[])?, request)])?.run()?;
        Ok(program)
    }

    fn indices_of(&self, devices: &[Arc<Device>]) -> Result<Vec<usize>> {
        match devices {
            [] => Ok((0..self.devices.len()).collect()),
            _ => devices.iter().map(|device| self.index_of(device)).collect(),
        }
    }

    fn begin(self: &Arc<Self>, stage: Stage, options: &[u8], requests: Vec<(Vec<usize>, Request)>) -> Result<BuildJob> {
        self.context.check_alive()?;
        let indices = || requests.iter().flat_map(|(indices, _)| indices).copied();
        // An executable that is replaced may run its destructors, which must happen outside the lock.
        let mut replaced = Vec::new();
        let mut state = self.state.lock();
        ensure!(state.kernels == 0, CL_INVALID_OPERATION, "kernel objects are attached to program");
        let idle = indices().all(|index| state.builds[index].status != CL_BUILD_IN_PROGRESS);
        ensure!(idle, CL_INVALID_OPERATION, "an earlier build of program has not ended");
        let device_type = self.devices[0].description().device_type;
        let mut parsed = stage.parse_options(options, device_type).inspect_err(|error| {
            // Bindings show the log of any failed build, so it gives the reason too.
            indices().for_each(|index| state.builds[index].log = format!("error: {error}\n"));
        })?;
        parsed.compile.zero_private_memory |= self.context.options().zero_memory;
        for index in indices() {
            let build = &mut state.builds[index];
            let given = build.binary.take().filter(|_| matches!(self.origin, Origin::Binary));
            let begun = Build {
                status: CL_BUILD_IN_PROGRESS,
                options: options.into(),
                kernel_arg_info: parsed.kernel_arg_info,
                ..Build::none(given)
            };
            replaced.push(std::mem::replace(build, begun));
        }
        Ok(BuildJob {
            program: self.clone(),
            stage,
            option_text: options.into(),
            options: parsed,
            requests,
            ingredients: Ingredients::default(),
        })
    }
}

impl BuildJob {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn run(mut self) -> Result<()> {
        let requests = std::mem::take(&mut self.requests);
        let details = || json!({ "options": String::from_utf8_lossy(&self.option_text) });
        trace::span("build", || (format!("{:?}", self.stage).to_lowercase(), details()), || self.work(requests))
    }

    fn work(&self, requests: Vec<(Vec<usize>, Request)>) -> Result<()> {
        let mut verdict = Ok(());
        let load = |linked| {
            // A program that passes a limit of the device fails this stage, whichever it is.
            let in_stage = |code| if code == CL_BUILD_PROGRAM_FAILURE { self.stage.failure() } else { code };
            load(linked, &self.program.context).map_err(|error| error!(in_stage(error.code), "{error}"))
        };
        for (indices, request) in requests {
            let outcome = catch_panic(|| {
                let output = request(compiler(), &self.options).map_err(|refusal| match refusal {
                    BuildError::Binary(_) => error!(CL_INVALID_BINARY, "{refusal}"),
                    BuildError::Options(_) | BuildError::Failed(_) => error!(self.stage.failure(), "{refusal}"),
                })?;
                let recipe = self.ingredients.recipe(&self.program, &self.option_text, &self.options, &output);
                let executable = output.linked.map(load).transpose()?;
                let explained = executable.as_deref().filter(|_| settings::get().explain);
                let remarks = explained.map(|executable| executable.explain()).transpose()?.unwrap_or_default();
                Ok((output.log + &remarks, output.binary, executable, recipe))
            });
            let mut state = self.program.state.lock();
            for index in indices {
                let build = &mut state.builds[index];
                match outcome.clone() {
                    Ok((log, binary, executable, recipe)) => {
                        build.status = CL_BUILD_SUCCESS;
                        build.log = log;
                        build.binary = Some(binary);
                        build.executable = executable;
                        build.recipe = recipe;
                    }
                    Err(error) => {
                        (build.status, build.log) = (CL_BUILD_ERROR, error.message.clone());
                        if let Some(profile) = &self.program.devices[index].description().profile {
                            build.log += &format!("note: the device follows the profile `{profile}`\n");
                        }
                        verdict = Err(error);
                    }
                }
            }
        }
        verdict
    }

    /// Runs on a new thread, which then calls `done`, whatever the outcome. If no thread can start, this one serves.
    pub fn run_in_background(self, done: impl FnOnce(&Arc<Program>) + Send + 'static) {
        let program = self.program.clone();
        let finish = move || {
            if let Err(error) = self.run() {
                program.context.report(&error.message);
            }
            done(&program);
        };
        let slot = Arc::new(Lock::new(Some(finish)));
        let take_and_run = move || {
            let finish = slot.lock().take();
            finish.into_iter().for_each(|finish| finish());
        };
        if threads::spawn("clift-build", process_cpus(), take_and_run.clone()).is_err() {
            take_and_run();
        }
    }
}
