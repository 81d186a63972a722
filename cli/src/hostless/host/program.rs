//! Makes a program as a capture describes it.

use std::env;
use std::ffi::CString;
use std::path::{Component, Path};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, bail, ensure};
use clift_capture::{Constant, Program, Source};
use opencl_sys::*;

use super::context::{Host, Kind, check};
use crate::opencl::{self, call, error_name, quote};

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Executable,
    /// The input of a link.
    Object,
}

fn quoted(words: &[String]) -> Vec<String> {
    words.iter().map(|word| quote(word)).collect()
}

impl Host {
    /// Gives the executable, and its build log. `folder` is the absolute path of the program's capture.
    pub fn build(&self, program: &Program, folder: &Path) -> Result<(cl_program, String)> {
        let program = self.make(program, folder, Goal::Executable)?;
        Ok((program, self.log(program)?))
    }

    /// As `build`, for a text whose includes are found from the working folder.
    pub fn build_text(&self, text: &[u8], options: &[String]) -> Result<(cl_program, String)> {
        let program = self.program_of_text(text)?;
        self.finish(program, &quoted(options), &[], Goal::Executable)?;
        Ok((program, self.log(program)?))
    }

    fn make(&self, program: &Program, folder: &Path, goal: Goal) -> Result<cl_program> {
        match program {
            Program::Source(source) => self.make_from_source(source, folder, goal),
            Program::Binary { file, .. } if self.is_clift => self.make_from_binary(&file.bytes, goal),
            Program::Binary { .. } => bail!(
                "the host loaded the program from a binary, which only Clift can run. Capture the launch again with the \
                 host's cache of binaries cleared or turned off"
            ),
            Program::Spirv { file, options, constants } => {
                let program = self.program_of_spirv(&file.bytes, constants)?;
                self.finish(program, &quoted(options), &[], goal).map(|()| program)
            }
            Program::Link { options, inputs } => {
                let inputs = inputs.iter().map(|input| self.make(input, folder, Goal::Object));
                self.link(&inputs.collect::<Result<Vec<_>>>()?, options)
            }
        }
    }

    fn make_from_source(&self, source: &Source, folder: &Path, goal: Goal) -> Result<cl_program> {
        let mut headers = Vec::new();
        for header in &source.headers {
            // Other drivers write each header to a file of its name.
            let descends =
                Path::new(&header.name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            ensure!(self.is_clift || descends, "only Clift can take a header with the name {:?}", header.name);
            headers.push((CString::new(&*header.name)?, self.program_of_text(&header.file.bytes)?));
        }
        let mut options = quoted(&source.options);
        for include in &source.include_folders {
            let path = folder.join(include);
            options.push(format!("-I {}", quote(path.to_str().context("the capture's path is not UTF-8")?)));
        }
        let program = self.program_of_text(&source.file.bytes)?;

        // Compilers look in the working folder too, and must not find the user's files there.
        let before = env::current_dir().context("cannot find the working folder")?;
        env::set_current_dir(source.working_folder.as_ref().map_or(folder.into(), |inner| folder.join(inner)))?;
        let outcome = self.finish(program, &options, &headers, goal);
        env::set_current_dir(before)?;
        outcome.map(|()| program)
    }

    fn make_from_binary(&self, binary: &[u8], goal: Goal) -> Result<cl_program> {
        let program = self.create(Kind::Program, "loading the binary", |status| {
            let (size, mut start) = (binary.len(), binary.as_ptr());
            let (context, device) = (self.context, self.device);
            Ok(call!(
                self.platform,
                clCreateProgramWithBinary(context, 1, &device, &size, &mut start, null_mut(), status)
            ))
        })?;
        if goal == Goal::Executable {
            self.finish(program, &[], &[], goal)?;
        }
        Ok(program)
    }

    fn program_of_text(&self, text: &[u8]) -> Result<cl_program> {
        // A length of zero means a C string.
        let terminated = [text, b"\0"].concat();
        let (mut start, length) = (terminated.as_ptr().cast(), text.len());
        self.create(Kind::Program, "making a program", |status| {
            Ok(call!(self.platform, clCreateProgramWithSource(self.context, 1, &mut start, &length, status)))
        })
    }

    fn program_of_spirv(&self, module: &[u8], constants: &[Constant]) -> Result<cl_program> {
        let program = self.create(Kind::Program, "loading the SPIR-V", |status| {
            Ok(call!(self.platform, clCreateProgramWithIL(self.context, module.as_ptr().cast(), module.len(), status)))
        })?;
        for Constant { id, hex } in constants {
            let status =
                call!(self.platform, clSetProgramSpecializationConstant(program, *id, hex.len(), hex.as_ptr().cast()));
            check(status, "setting a specialization constant")?;
        }
        Ok(program)
    }

    /// Builds or compiles a program. The options have their quotes.
    fn finish(
        &self,
        program: cl_program,
        options: &[String],
        headers: &[(CString, cl_program)],
        goal: Goal,
    ) -> Result<()> {
        let options = CString::new(options.join(" "))?;
        let status = if goal == Goal::Executable {
            call!(self.platform, clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
        } else {
            let (mut names, programs): (Vec<_>, Vec<_>) = headers.iter().map(|(name, it)| (name.as_ptr(), *it)).unzip();
            let count = headers.len() as cl_uint;
            let (programs, names) =
                if count == 0 { (null(), null_mut()) } else { (programs.as_ptr(), names.as_mut_ptr()) };
            call!(
                self.platform,
                clCompileProgram(program, 0, null(), options.as_ptr(), count, programs, names, None, null_mut())
            )
        };
        self.check_build(program, status)
    }

    fn link(&self, inputs: &[cl_program], options: &[String]) -> Result<cl_program> {
        let options = CString::new(quoted(options).join(" "))?;
        let (count, devices, mut status) = (inputs.len() as cl_uint, &self.device, 0);
        let program = call!(
            self.platform,
            clLinkProgram(
                self.context,
                1,
                devices,
                options.as_ptr(),
                count,
                inputs.as_ptr(),
                None,
                null_mut(),
                &mut status
            )
        );
        self.own(Kind::Program, program);
        if program.is_null() { check(status, "linking") } else { self.check_build(program, status) }.map(|()| program)
    }

    fn check_build(&self, program: cl_program, status: cl_int) -> Result<()> {
        ensure!(
            status == CL_SUCCESS,
            "the build failed with {}:\n{}",
            error_name(status),
            self.log(program)?.trim_end()
        );
        Ok(())
    }

    fn log(&self, program: cl_program) -> Result<String> {
        opencl::text(|size, to, written| {
            Ok(call!(
                self.platform,
                clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG, size, to, written)
            ))
        })
    }
}
