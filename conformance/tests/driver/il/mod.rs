//! Programs in SPIR-V, SPIR and C++ for OpenCL.

mod compiled;
mod cxx;
mod instructions;
mod programs;
mod queues;
mod refusals;
mod spir;
mod sub_groups;
mod sycl;

use std::io::{Seek, Write};
use std::process::Command;
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Program, check, create, try_create};

/// What a tool writes when it reads this text.
#[track_caller]
fn output_of(command: &str, input: &str) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let words: Vec<_> = command.split_whitespace().collect();
    let output = Command::new(words[0]).args(&words[1..]).stdin(file).output().expect(words[0]);
    assert!(output.status.success(), "{}\n{input}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn compile(source: &str, options: &str) -> Vec<u8> {
    output_of(&format!("clang-22 --target=spirv64 -cl-std=CL3.0 -w {options} -c -xcl - -o -"), source)
}

#[track_caller]
pub fn assemble(text: &str) -> Vec<u8> {
    output_of("spirv-as --target-env spv1.4 - -o -", text)
}

/// A module with common types, the `uint` constants `%u0` to `%u8`, and the kernel `k(global uint *out)`.
///
/// Each part is a list of instructions that end in `;`. The body may `put INDEX VALUE`, and has its global id in `%id`.
pub fn module(annotations: &str, globals: &str, body: &str) -> Vec<u8> {
    let constants: String = (0..=8).map(|number| format!("%u{number} = OpConstant %uint {number};")).collect();
    let put = |(line, text): (usize, &str)| match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["put", index, value] => {
            format!("%at{line} = OpPtrAccessChain %words %out {index}; OpStore %at{line} {value};")
        }
        _ => format!("{text};"),
    };
    let body: String = body.split(';').enumerate().map(put).collect();
    let text = format!(
        r#"OpCapability Addresses; OpCapability Kernel; OpCapability Linkage; OpCapability Int64;
        %std = OpExtInstImport "OpenCL.std"; OpMemoryModel Physical64 OpenCL; OpEntryPoint Kernel %k "k";
        {annotations}; OpDecorate %ids BuiltIn GlobalInvocationId;
        %void = OpTypeVoid; %bool = OpTypeBool; %uchar = OpTypeInt 8 0; %uint = OpTypeInt 32 0; %ulong = OpTypeInt 64 0;
        %float = OpTypeFloat 32; %uint4 = OpTypeVector %uint 4; %ulong3 = OpTypeVector %ulong 3;
        %words = OpTypePointer CrossWorkgroup %uint; %input = OpTypePointer Input %ulong3;
        %signature = OpTypeFunction %void %words; %ids = OpVariable %input Input; {constants} {globals};
        %k = OpFunction %void None %signature; %out = OpFunctionParameter %words; %entry = OpLabel;
        %id3 = OpLoad %ulong3 %ids; %id64 = OpCompositeExtract %ulong %id3 0; %id = OpUConvert %uint %id64;
        {body} OpReturn; OpFunctionEnd"#
    );
    assemble(&text.replace(';', "\n"))
}

fn try_load(cl: &Cl, il: &[u8]) -> Result<Program, cl_int> {
    // SAFETY: the length is that of the bytes.
    let raw =
        try_create(|status| unsafe { clCreateProgramWithIL(cl.context(), il.as_ptr().cast(), il.len(), status) })?;
    Ok(cl.adopt_program(raw))
}

#[track_caller]
fn built(program: Program, options: &str) -> Program {
    assert_eq!(program.try_build(options), Ok(()), "{}", program.log());
    program
}

#[track_caller]
pub fn build(cl: &Cl, il: &[u8]) -> Program {
    built(try_load(cl, il).unwrap(), "")
}

/// Builds LLVM assembly for `spir64`, by way of a binary.
#[track_caller]
pub fn build_spir(cl: &Cl, text: &str) -> Program {
    built(from_binary(cl, &output_of("llvm-as-22", text)), "")
}

fn from_binary(cl: &Cl, binary: &[u8]) -> Program {
    // SAFETY: there is one device, and one binary of this length.
    cl.adopt_program(create(|status| unsafe {
        clCreateProgramWithBinary(cl.context(), 1, &cl.device(), &binary.len(), &binary.as_ptr(), null_mut(), status)
    }))
}

#[track_caller]
fn compile_and_link(cl: &Cl, programs: &[Program]) -> Program {
    let raw: Vec<_> = programs.iter().map(Program::raw).collect();
    for &program in &raw {
        // SAFETY: there is no list or callback.
        check(unsafe { clCompileProgram(program, 0, null(), null(), 0, null(), null(), None, null_mut()) });
    }
    // SAFETY: the count is that of the programs.
    cl.adopt_program(create(|status| unsafe {
        clLinkProgram(cl.context(), 0, null(), null(), raw.len() as u32, raw.as_ptr(), None, null_mut(), status)
    }))
}

/// The words that one work-group of the kernel `k` writes.
#[track_caller]
fn results<const N: usize>(cl: &Cl, program: &Program, items: usize) -> [u32; N] {
    let out = cl.zeroed::<u32>(N);
    program.kernel("k").run(clift_conformance::Range::groups(items, items), &[&out]);
    out.read().try_into().unwrap()
}
