//! What every source is compiled after: the device's macros and the declarations of types and builtins.

use clift_device::{Extension, FeatureSet};
use clift_frontend::{CompileOptions, CompileTarget, Language};

const BASE_HEADER: &str = include_str!(concat!(env!("CLANG_RESOURCES"), "/include/opencl-c-base.h"));

/// The extensions whose feature macros do not exist before OpenCL C 2.0. Version 3.0 took the first three in as optional
/// features, and the last needs the atomic types.
const WITH_LATER_FEATURES: [Extension; 4] =
    [Extension::Fp64, Extension::Image3dWrites, Extension::SubGroups, Extension::FloatAtomics];

pub fn text(options: &CompileOptions, target: &CompileTarget) -> String {
    let mut text = String::from("#pragma clang system_header\n");
    for name in macros(&target.features, options.language) {
        text += &format!("#define {name} 1\n");
    }
    if !options.language_is_given {
        text += "#define __CLIFT_DEFAULT_STANDARD\n";
    }
    if options.language.is_before_2_0() {
        // This extension's functions take the atomic types of 2.0. A macro that was once defined still lets a pragma
        // name the extension without a warning.
        text += &format!("#undef {}\n", Extension::FloatAtomics.name());
    } else {
        text += &format!("#define CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE {}\n", target.max_global_variable_size);
    }
    if target.fast_fma {
        text += "#define FP_FAST_FMAF 1\n#ifdef cl_khr_fp64\n#define FP_FAST_FMA 1\n#endif\n";
    }
    text = text + BASE_HEADER + clift_builtins::OVERRIDES + "#define CL_VERSION_3_1 310\n";
    if options.language == Language::C3_1 {
        // This comes last, since clang's header knows the versions by their exact numbers.
        text += "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 310\n";
    }
    text
}

/// The names of the device's extensions, and of the features that this language has.
fn macros(features: &FeatureSet, language: Language) -> Vec<&'static str> {
    let extensions = features.extensions.iter();
    if !language.is_before_2_0() {
        return extensions.map(|extension| extension.name()).chain(features.feature_macros()).collect();
    }
    let mut names = Vec::new();
    for extension in extensions {
        names.push(extension.name());
        // Clang declares an extension's functions only if its feature macros are defined.
        if !WITH_LATER_FEATURES.contains(extension) {
            names.extend(extension.row().macros);
        }
    }
    names
}
