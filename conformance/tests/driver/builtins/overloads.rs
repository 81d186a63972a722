//! Builds a call to every overload that clang's `opencl-c.h` declares for the device's features.

use std::collections::HashSet;
use std::fmt::Write;
use std::process::Command;

use clift_conformance::sys::*;
use clift_conformance::{Cl, in_child, info_text, query};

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
            } else if ty == "memory_scope" {
                "memory_scope_work_group".into()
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

/// The device's extensions, and then its features of OpenCL C.
fn offers(cl: &Cl) -> Vec<String> {
    const NAME_VERSION_SIZE: usize = 68;
    let extensions = info_text!(clGetDeviceInfo(cl.device(), CL_DEVICE_EXTENSIONS));
    // SAFETY: `query` passes a buffer of the size that it names.
    let features = query::<u8>(|size, value, needed| unsafe {
        clGetDeviceInfo(cl.device(), CL_DEVICE_OPENCL_C_FEATURES, size, value, needed)
    });
    let features = features.unwrap();
    let features =
        features.chunks(NAME_VERSION_SIZE).map(|entry| str::from_utf8(&entry[4..]).unwrap().trim_end_matches('\0'));
    extensions.split_whitespace().chain(features).map(Into::into).collect()
}

fn declarations(offers: &[String], standard: &str) -> Vec<String> {
    let enabled: String = offers.iter().flat_map(|name| [",+", name]).collect();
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
    let newest = declarations(&offers(&cl), "-cl-std=CL3.0");
    assert!(newest.len() > 10_000);
    build_calls(&cl, &newest, "-cl-std=CL3.0");
}

/// Only pointers are mangled differently where there is no generic address space.
#[test]
fn every_overload_with_a_pointer_builds_as_opencl_c_1_2() {
    let cl = Cl::new();
    let mut declarations = declarations(&offers(&cl), "-cl-std=CL1.2");
    declarations.retain(|text| text.contains('*'));
    assert!(declarations.len() > 1000);
    build_calls(&cl, &declarations, "-cl-std=CL1.2");
}

/// An extension's functions are those that clang's header loses without it.
#[test]
fn an_extension_whose_macro_is_defined_has_its_functions_in_every_version() {
    let cl = Cl::new();
    // Overloads that need a later version's pointers or images are left out.
    let later = ["generic_address_space", "read_write_images", "pipes", "device_enqueue"];
    let mut offers = offers(&cl);
    offers.retain(|name| !later.iter().any(|feature| name.ends_with(feature)));
    let all = declarations(&offers, "-cl-std=CL3.0");
    let is_in_extension = |name: &String| {
        let features = [
            "subgroups",
            "integer_dot_product",
            "kernel_clock",
            "atomic_add",
            "atomic_min_max",
            "load_store",
            "3d_image",
        ];
        let is_core = ["cl_khr_fp16", "cl_khr_fp64"].contains(&&**name) || name.starts_with("cl_khr_int64");
        name.starts_with("cl_") && !is_core || features.iter().any(|feature| name.contains(feature))
    };
    offers.retain(|name| !is_in_extension(name));
    let core: HashSet<_> = declarations(&offers, "-cl-std=CL3.0").into_iter().collect();
    let mut added: Vec<_> = all.into_iter().filter(|text| !core.contains(text)).collect();
    // One overload for each name and number of parameters shows that they are declared.
    let mut seen = HashSet::new();
    added.retain(|text| {
        let overload = Overload::parse(text).unwrap();
        let image = overload.parameters.iter().find(|ty| ty.contains("image")).cloned();
        seen.insert((overload.name, overload.parameters.len(), image))
    });
    assert!(added.len() > 150, "{}", added.len());

    for standard in ["", "CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++", "CLC++2021"] {
        let options = if standard.is_empty() { String::new() } else { format!("-cl-std={standard}") };
        let has_float_atomics = cl.program("constant int one = cl_ext_float_atomics;").try_build(&options).is_ok();
        assert_eq!(has_float_atomics, !standard.is_empty() && !standard.starts_with("CL1"));
        let usable = added.iter().filter(|text| has_float_atomics || !text.contains("atomic_"));
        build_calls(&cl, &Vec::from_iter(usable.cloned()), &options);
        let beyond_the_header = "kernel void k(global int *p) {
            *p = work_group_reduce_mul(*p) + work_group_scan_inclusive_xor(*p) + work_group_reduce_logical_or(*p);
        }";
        cl.build(beyond_the_header, &options);
    }
}

/// Without the generic address space, the atomics of OpenCL C 3.0 have an overload for each named one.
#[test]
fn every_overload_with_a_pointer_builds_on_a_device_that_lacks_features() {
    for profile in ["gpu", "intel", "minimum"] {
        in_child(&[("CLIFT_PROFILE", profile)], || {
            let cl = Cl::new();
            let mut declarations = declarations(&offers(&cl), "-cl-std=CL3.0");
            declarations.retain(|text| text.contains('*'));
            assert!(declarations.len() > 300);
            build_calls(&cl, &declarations, "-cl-std=CL3.0");
        });
    }
}
