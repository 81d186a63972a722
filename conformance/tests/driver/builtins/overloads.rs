//! Builds a call to every overload that clang's `opencl-c.h` declares for the device's features.

use std::fmt::Write;
use std::process::Command;

use clift_conformance::sys::*;
use clift_conformance::{Cl, info_text, query};

use super::scalars::ENABLE_HALF;

struct Overload {
    result: String,
    name: String,
    parameters: Vec<String>,
}

impl Overload {
    fn parse(declaration: &str) -> Option<Self> {
        let mut parts = declaration.split("__attribute__((");
        let mut text = parts.next()?.to_owned();
        text.extend(parts.map(|part| part.split_once("))").unwrap().1));
        let (head, list) = text.trim().strip_suffix(')')?.split_once('(')?;
        let (result, name) = head.trim().rsplit_once(' ')?;
        let parameters = list.split(',').map(type_of).filter(|ty| !matches!(ty.as_str(), "" | "void")).collect();
        Some(Self { result: result.trim().into(), name: name.into(), parameters })
    }

    /// The header lets read-write images take samplers and mipmap levels, which the specification does not.
    fn is_specified(&self) -> bool {
        let has = |text: &str| self.parameters.iter().any(|ty| ty.contains(text));
        !(has("read_write") && (has("sampler_t") || self.name.starts_with("write_") && self.parameters.len() == 4))
    }

    /// Operands come from memory and the result goes there, so that the call cannot be dropped.
    fn call(&self, opaque: &mut Vec<String>) -> String {
        let operand = |ty: &String| {
            if ty == "event_t" {
                "0".into()
            } else if ty.contains('*') {
                format!("({ty})*p")
            } else if ty.contains("image") || ty.contains("sampler_t") {
                if !opaque.contains(ty) {
                    opaque.push(ty.clone());
                }
                format!("o{}", opaque.iter().position(|known| known == ty).unwrap())
            } else {
                format!("*(global {ty} *)p")
            }
        };
        let call = format!("{}({});", self.name, Vec::from_iter(self.parameters.iter().map(operand)).join(", "));
        match self.result.as_str() {
            "void" | "event_t" => call,
            result => format!("*(volatile global {result} *)p = {call}"),
        }
    }
}

/// Drops the parameter's name, if it has one.
fn type_of(parameter: &str) -> String {
    if let Some((element, _)) = parameter.split_once('[') {
        return format!("private {element} *");
    }
    if let Some(star) = parameter.rfind('*') {
        return parameter[..=star].trim().into();
    }
    let words: Vec<_> = parameter.split_whitespace().collect();
    let is_qualifier = |word: &&&str| word.ends_with("_only") || word.ends_with("read_write") || **word == "unsigned";
    words[..words.len().min(words.iter().take_while(is_qualifier).count() + 1)].join(" ")
}

fn declarations(cl: &Cl, standard: &str) -> Vec<String> {
    const NAME_VERSION_SIZE: usize = 68;
    let extensions = info_text!(clGetDeviceInfo(cl.device(), CL_DEVICE_EXTENSIONS));
    // SAFETY: `query` passes a buffer of the size that it names.
    let features = query::<u8>(|size, value, needed| unsafe {
        clGetDeviceInfo(cl.device(), CL_DEVICE_OPENCL_C_FEATURES, size, value, needed)
    });
    let features = features.unwrap();
    let features =
        features.chunks(NAME_VERSION_SIZE).map(|entry| str::from_utf8(&entry[4..]).unwrap().trim_end_matches('\0'));
    let enabled: String = extensions.split_whitespace().chain(features).flat_map(|name| [",+", name]).collect();
    let output = Command::new("clang-22")
        .args(["--target=spir64", "-xcl", "-E", "-P", "-cl-no-stdinc", "-include", "opencl-c.h", standard, "/dev/null"])
        .arg(format!("-Xclang=-cl-ext=-all{enabled}"))
        .output()
        .expect("clang-22 is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let header = String::from_utf8(output.stdout).unwrap();
    let code: String = header.lines().filter(|line| !line.starts_with('#')).collect();
    code.split(';').filter(|text| text.contains("overloadable")).map(Into::into).collect()
}

fn build_calls(cl: &Cl, declarations: &[String], standard: &str) {
    let overloads =
        declarations.iter().map(|text| Overload::parse(text).unwrap_or_else(|| panic!("cannot read {text}")));
    let overloads: Vec<_> = overloads.filter(Overload::is_specified).collect();
    for program in overloads.chunks(1000) {
        let mut source = ENABLE_HALF.to_owned();
        for (number, kernel) in program.chunks(10).enumerate() {
            let mut opaque = Vec::new();
            let calls: Vec<_> = kernel.iter().map(|overload| overload.call(&mut opaque)).collect();
            let opaque: String = opaque.iter().enumerate().flat_map(|(i, ty)| [format!(", {ty} o{i}")]).collect();
            writeln!(source, "kernel void k{number}(global ulong *p{opaque}) {{\n{}\n}}", calls.join("\n")).unwrap();
        }
        let program = cl.program(source);
        assert!(program.try_build(&format!("{standard} -w")).is_ok(), "{}", program.log());
    }
}

#[test]
fn every_declared_overload_builds() {
    let cl = Cl::new();
    let newest = declarations(&cl, "-cl-std=CL3.0");
    assert!(newest.len() > 10_000);
    build_calls(&cl, &newest, "-cl-std=CL3.0");
}

/// Only pointers are mangled differently where there is no generic address space.
#[test]
fn every_overload_with_a_pointer_builds_as_opencl_c_1_2() {
    let cl = Cl::new();
    let mut declarations = declarations(&cl, "-cl-std=CL1.2");
    declarations.retain(|text| text.contains('*'));
    assert!(declarations.len() > 1000);
    build_calls(&cl, &declarations, "-cl-std=CL1.2");
}
