//! Refuses a program that uses an optional feature which the device lacks.
//!
//! Clang hides most of these from a source. But a binary may have been made for another device, and a source without
//! `-cl-std` is lent some builtins of later versions.

use clift_device::{CoreFeature, Extension, FeatureSet};
use clift_frontend::{CompileTarget, Language};

use crate::error::{CompileError, Result};
use crate::llvm::{Module, Opcode, Shape, Value, space};
use crate::names::source_name;

pub fn check_language(language: Language, target: &CompileTarget) -> Result<()> {
    let is_offered = match language.c_version() {
        Some(version) => target.c_versions.contains(&version),
        None => target.features.has_extension(Extension::CxxForOpenCl),
    };
    if is_offered {
        return Ok(());
    }
    let offered: Vec<_> = target.c_versions.iter().map(|version| format!("CL{version}")).collect();
    let (name, offered) = (language.name(), offered.join(", "));
    Err(CompileError::new(format!("`-cl-std={name}` is none of this device's versions: {offered}")))
}

pub fn check_builtins(module: &Module, features: &FeatureSet) -> Result<()> {
    for function in module.functions().filter(|function| function.is_declaration()) {
        let name = source_name(function);
        if let Some(lack) = lack_for(&name, features)
            && let Some(call) = function.users().next()
        {
            return Err(CompileError::new(format!("`{name}` needs {lack}, which the device lacks")).at(call));
        }
    }
    Ok(())
}

/// The name of what a builtin needs, if the device lacks that.
fn lack_for(builtin: &str, features: &FeatureSet) -> Option<&'static str> {
    let feature = |feature: CoreFeature| (!features.has(feature)).then(|| feature.name());
    let extension = |extension: Extension| (!features.has_extension(extension)).then(|| extension.name());
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| builtin.starts_with(prefix));
    if starts(&["__"]) && builtin.contains("_pipe") {
        feature(CoreFeature::Pipes)
    } else if starts(&["__enqueue_kernel", "get_default_queue"]) {
        feature(CoreFeature::DeviceEnqueue)
    } else if starts(&["read_image", "write_image", "get_image_"]) {
        feature(CoreFeature::Images)
    } else if starts(&["intel_sub_group_"]) {
        extension(Extension::IntelSubGroups)
    } else if starts(&["sub_group_", "get_sub_group_", "get_max_sub_group_size", "get_num_sub_groups"]) {
        extension(Extension::SubGroups)
    } else if starts(&["work_group_"]) && builtin != "work_group_barrier" {
        feature(CoreFeature::WorkGroupCollectives)
    } else {
        None
    }
}

/// For bitcode, which nothing else has held to the device's types.
pub fn check_types(module: &Module, features: &FeatureSet) -> Result<()> {
    for instruction in module.definitions().flat_map(Value::instructions) {
        let is_any_of = |opcodes: &[Opcode]| opcodes.iter().any(|&opcode| instruction.is(opcode));
        let lack = match instruction.ty().lanes().0.shape() {
            Shape::Double if !features.has_extension(Extension::Fp64) => "`double` needs cl_khr_fp64",
            // Every device can convert to and from halves in memory.
            Shape::Half
                if !features.has_extension(Extension::Fp16) && !is_any_of(&[Opcode::LLVMLoad, Opcode::LLVMFPTrunc]) =>
            {
                "`half` needs cl_khr_fp16"
            }
            // A pointer that is only converted for a builtin would have found another overload on this device.
            Shape::Pointer(space::GENERIC)
                if !features.has(CoreFeature::GenericAddressSpace) && !instruction.is(Opcode::LLVMAddrSpaceCast) =>
            {
                "a generic pointer needs generic_address_space"
            }
            _ => continue,
        };
        return Err(CompileError::new(format!("{lack}, which the device lacks")).at(instruction));
    }
    Ok(())
}
