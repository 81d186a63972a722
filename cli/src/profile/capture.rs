//! `clift profile capture`: writes a profile from what a real device reports.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clift_device::{CoreFeature, Extension, FeatureSet, ImageFormat, long_list};

use super::loader;
use super::report::DeviceReport;
use crate::opencl::{LOADER, Library};

#[derive(clap::Args)]
pub struct CaptureArguments {
    /// The output of `clinfo --raw`, in place of this machine's devices
    file: Option<PathBuf>,
    /// Take the first device whose name has this text, in place of the first GPU
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
}

/// Each key of `[limits]` that is one number, and the queries of which it takes the least answer.
const LIMITS: &[(&str, &[&str])] = &[
    ("work_group_size", &["CL_DEVICE_MAX_WORK_GROUP_SIZE"]),
    ("global_memory", &["CL_DEVICE_GLOBAL_MEM_SIZE"]),
    ("allocation", &["CL_DEVICE_MAX_MEM_ALLOC_SIZE"]),
    ("local_memory", &["CL_DEVICE_LOCAL_MEM_SIZE"]),
    ("constant_buffer", &["CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE"]),
    ("global_variable", &["CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"]),
    ("parameter_bytes", &["CL_DEVICE_MAX_PARAMETER_SIZE"]),
    ("constant_arguments", &["CL_DEVICE_MAX_CONSTANT_ARGS"]),
    ("read_image_arguments", &["CL_DEVICE_MAX_READ_IMAGE_ARGS"]),
    ("write_image_arguments", &["CL_DEVICE_MAX_WRITE_IMAGE_ARGS"]),
    ("read_write_image_arguments", &["CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS"]),
    ("sampler_arguments", &["CL_DEVICE_MAX_SAMPLERS"]),
    ("image_2d", &["CL_DEVICE_IMAGE2D_MAX_WIDTH", "CL_DEVICE_IMAGE2D_MAX_HEIGHT"]),
    ("image_3d", &["CL_DEVICE_IMAGE3D_MAX_WIDTH", "CL_DEVICE_IMAGE3D_MAX_HEIGHT", "CL_DEVICE_IMAGE3D_MAX_DEPTH"]),
    ("image_layers", &["CL_DEVICE_IMAGE_MAX_ARRAY_SIZE"]),
    ("image_buffer", &["CL_DEVICE_IMAGE_MAX_BUFFER_SIZE"]),
    ("pipe_arguments", &["CL_DEVICE_MAX_PIPE_ARGS"]),
    ("pipe_packet", &["CL_DEVICE_PIPE_MAX_PACKET_SIZE"]),
    ("device_queues", &["CL_DEVICE_MAX_ON_DEVICE_QUEUES"]),
    ("device_queue_bytes", &["CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE"]),
    ("device_events", &["CL_DEVICE_MAX_ON_DEVICE_EVENTS"]),
];

/// The features that OpenCL C does not show, each with a query and the word that its answer has.
const FEATURES_OF_THE_API: &[(CoreFeature, &str, &str)] = &[
    (CoreFeature::Images, "CL_DEVICE_IMAGE_SUPPORT", "CL_TRUE"),
    (CoreFeature::NonUniformGroups, "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", "CL_TRUE"),
    (CoreFeature::NativeKernels, "CL_DEVICE_EXECUTION_CAPABILITIES", "CL_EXEC_NATIVE_KERNEL"),
    (CoreFeature::CoarseGrainSvm, "CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"),
    (CoreFeature::FineGrainBufferSvm, "CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_SVM_FINE_GRAIN_BUFFER"),
    (CoreFeature::FineGrainSystemSvm, "CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM"),
    (CoreFeature::SvmAtomics, "CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_SVM_ATOMICS"),
    (CoreFeature::OutOfOrderQueues, "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"),
    (CoreFeature::OutOfOrderQueues, "CL_DEVICE_QUEUE_PROPERTIES", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"),
    (CoreFeature::SubDevices, "CL_DEVICE_PARTITION_PROPERTIES", "CL_DEVICE_PARTITION_EQUALLY"),
];

pub fn run(arguments: &CaptureArguments) -> Result<String> {
    let reports = match &arguments.file {
        Some(path) => {
            let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            let reports = DeviceReport::parse_all(&String::from_utf8_lossy(&bytes));
            ensure!(
                !reports.is_empty(),
                "{} has no device; is it the output of `clinfo --raw`, in UTF-8?",
                path.display()
            );
            reports
        }
        None => loader::reports(&Library::open(Path::new(LOADER)).context("cannot open the ICD loader")?)?,
    };
    ensure!(!reports.is_empty(), "the ICD loader lists no device");
    let names: Vec<_> = reports.iter().map(|report| report.text("CL_DEVICE_NAME")).collect();
    let index = match &arguments.device {
        Some(text) => {
            let found = names.iter().position(|name| name.to_lowercase().contains(&text.to_lowercase()));
            found.with_context(|| format!("no device's name has `{text}`; the names are {names:?}"))?
        }
        None => reports.iter().position(|report| device_type(report) == "gpu").unwrap_or(0),
    };
    write(&reports[index]).with_context(|| format!("cannot make a profile of {:?}", names[index]))
}

fn device_type(report: &DeviceReport) -> &'static str {
    if report.has("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_GPU") {
        "gpu"
    } else if report.has("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_CPU") {
        "cpu"
    } else {
        "accelerator"
    }
}

fn write(report: &DeviceReport) -> Result<String> {
    for query in ["CL_DEVICE_VERSION", "CL_DEVICE_MAX_WORK_GROUP_SIZE", "CL_DEVICE_EXTENSIONS"] {
        ensure!(report.answers.contains_key(query), "the report lacks {query}");
    }
    let version = report.words("CL_DEVICE_VERSION").nth(1).unwrap_or_default();
    let is_known = ["1.2", "2.0", "2.1", "2.2", "3.0", "3.1"].contains(&version);
    ensure!(is_known, "its version is {version:?}, and profiles are of OpenCL 1.2 to 3.1");
    let c_versions = c_versions(report);
    let mut lines = vec![
        format!("# Captured from {:?}, driver {:?}.", report.text("CL_DEVICE_NAME"), report.text("CL_DRIVER_VERSION")),
        "base = \"cpu\"".to_owned(),
        format!("type = {:?}", device_type(report)),
        format!("version = {version:?}"),
        format!("c_versions = {c_versions:?}"),
        format!("spirv_version = \"1.{}\"", spirv_minor_version(report)),
        format!("unified_memory = {}", report.has("CL_DEVICE_HOST_UNIFIED_MEMORY", "CL_TRUE")),
        format!("extensions = {}", long_list(extensions(report))),
        format!("features = {}", long_list(features(report, &c_versions).into_iter().map(CoreFeature::name))),
        "\n[limits]".to_owned(),
    ];
    lines.extend(limits(report));
    if device_type(report) != "cpu" {
        lines.push(
            "\n[liberties]\njunk = true\nlate_commands = true\nshuffled_order = true\ninexact_arithmetic = true".into(),
        );
    }
    if let Some(formats) = &report.image_formats {
        lines.push(format!("\n{}", ImageFormat::table(formats)));
    }
    Ok(lines.join("\n") + "\n")
}

/// Before OpenCL 3.0 a device names only its highest version.
fn c_versions(report: &DeviceReport) -> Vec<&'static str> {
    let highest = report.words("CL_DEVICE_OPENCL_C_VERSION").nth(2).unwrap_or_default().max("1.2");
    let known = [
        ("1.0", 0x400000),
        ("1.1", 0x401000),
        ("1.2", 0x402000),
        ("2.0", 0x800000),
        ("3.0", 0xc00000),
        ("3.1", 0xc01000),
    ];
    let is_listed = |number: u32| report.has("CL_DEVICE_OPENCL_C_ALL_VERSIONS", &format!("C:{number:#x}"));
    known.into_iter().filter(|&(name, number)| name <= highest || is_listed(number)).map(|(name, _)| name).collect()
}

fn spirv_minor_version(report: &DeviceReport) -> u32 {
    let minors = report.words("CL_DEVICE_IL_VERSION").filter_map(|word| word.strip_prefix("SPIR-V_1.")?.parse().ok());
    minors.max().unwrap_or(u32::MAX).min(FeatureSet::all().spirv_minor_version)
}

/// In a profile, an extension also stands for the part of the core specification that took it in.
fn extensions(report: &DeviceReport) -> BTreeSet<&str> {
    let mut names: BTreeSet<_> = report.words("CL_DEVICE_EXTENSIONS").filter(|name| name.starts_with("cl")).collect();
    if report.limit("CL_DEVICE_MAX_NUM_SUB_GROUPS").is_some() {
        names.insert(Extension::SubGroups.name());
    }
    if report.text("CL_DEVICE_IL_VERSION").contains("SPIR-V") {
        names.insert(Extension::IlProgram.name());
    }
    names
}

fn features(report: &DeviceReport, c_versions: &[&str]) -> BTreeSet<CoreFeature> {
    let of_api = FEATURES_OF_THE_API.iter().filter(|(_, query, word)| report.has(query, word));
    let mut features: BTreeSet<_> = of_api.map(|&(feature, ..)| feature).collect();
    let macros = report.words("CL_DEVICE_OPENCL_C_FEATURES").filter_map(|word| word.split(':').next());
    features.extend(macros.filter_map(|name| CoreFeature::named(name.strip_prefix("__opencl_c_")?)));
    // OpenCL C 2.0 has all that later became optional, but for images.
    if c_versions.contains(&"2.0") {
        let of_language = CoreFeature::ALL.iter().copied().filter(|feature| !feature.row().macros.is_empty());
        features.extend(of_language.filter(|&feature| feature != CoreFeature::Images));
        features.insert(CoreFeature::NonUniformGroups);
    }
    features
}

fn limits(report: &DeviceReport) -> Vec<String> {
    let mut lines = Vec::new();
    if let [x, y, z, ..] = report.numbers("CL_DEVICE_MAX_WORK_ITEM_SIZES")[..] {
        lines.push(format!("work_item_sizes = [{x}, {y}, {z}]"));
    }
    let multiple = report.limit("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE");
    if let Some(multiple) = multiple.or(report.limit("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE")) {
        lines.push(format!("work_group_multiple = {}", 1 << multiple.min(256).ilog2()));
    }
    let mut sizes = report.numbers("CL_DEVICE_SUB_GROUP_SIZES_INTEL");
    sizes.retain(|size| [4, 8, 16, 32, 64].contains(size));
    if !sizes.is_empty() {
        lines.push(format!("sub_group_sizes = {sizes:?}"));
    }
    if let Some(bits) = report.limit("CL_DEVICE_MEM_BASE_ADDR_ALIGN") {
        lines.push(format!("base_alignment = {}", (bits / 8).clamp(128, 4096)));
    }
    for (key, queries) in LIMITS {
        lines.extend(
            queries.iter().filter_map(|query| report.limit(query)).min().map(|least| format!("{key} = {least}")),
        );
    }
    lines
}
