//! The description of a device.

use std::collections::BTreeSet;
use std::ffi::CStr;

use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};

use crate::features::{CoreFeature, Extension, FOR_SYCL, REQUIRED};
use crate::image_format::ImageFormat;
use crate::liberties::Liberties;
use crate::limits::Limits;
use crate::row::Row;
use crate::version::Version;

#[derive(Clone, Debug)]
pub struct Description {
    /// The name or file of the profile that the device follows. The CPU follows none.
    pub profile: Option<String>,
    pub device_type: DeviceType,
    /// The version of the API.
    pub version: Version,
    /// The versions of OpenCL C that are supported in full.
    pub c_versions: Vec<Version>,
    pub features: FeatureSet,
    pub limits: Limits,
    /// The only image formats that may be offered. Without a list, all that Clift implements are.
    pub image_formats: Option<BTreeSet<ImageFormat>>,
    pub liberties: Liberties,
    /// Multiply-add is fused in hardware.
    pub has_fma: bool,
    /// The device and the host work on the same memory.
    pub has_unified_memory: bool,
    /// The width of the vector registers that kernels use.
    pub vector_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

impl DeviceType {
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Gpu, Self::Accelerator];

    /// What profiles call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Accelerator => "accelerator",
        }
    }
}

/// What the CPU's description takes from the machine.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// The bytes that this process may use.
    pub memory: u64,
    pub has_fma: bool,
    pub vector_bytes: u32,
}

impl Description {
    /// The CPU, with all that Clift implements.
    pub fn of_cpu(machine: Machine) -> Self {
        let c_versions = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)];
        Self {
            profile: None,
            device_type: DeviceType::Cpu,
            version: Version::new(3, 1, 0),
            c_versions: c_versions.map(|(major, minor)| Version::new(major, minor, 0)).into(),
            features: FeatureSet::all(),
            limits: Limits::of_cpu(machine.memory),
            image_formats: None,
            liberties: Liberties::default(),
            has_fma: machine.has_fma,
            has_unified_memory: true,
            vector_bytes: machine.vector_bytes,
        }
    }

    /// The highest version of OpenCL C that takes every program of the versions before it. OpenCL C 3.0 made parts of
    /// 2.0 optional, so the specification counts neither it nor a later one.
    pub fn compatible_c_version(&self) -> Version {
        let compatible = self.c_versions.iter().copied().filter(|version| version.major < 3);
        compatible.max().unwrap_or(Version::new(1, 0, 0))
    }
}

/// The extensions and optional features that a device has, and what follows from their rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeatureSet {
    pub extensions: BTreeSet<Extension>,
    pub core: BTreeSet<CoreFeature>,
    /// The newest minor version of SPIR-V 1 that modules may have.
    pub spirv_minor_version: u32,
}

impl FeatureSet {
    pub fn all() -> Self {
        Self {
            extensions: Extension::ALL.iter().copied().collect(),
            core: CoreFeature::ALL.iter().copied().collect(),
            spirv_minor_version: 6,
        }
    }

    pub fn has_extension(&self, extension: Extension) -> bool {
        self.extensions.contains(&extension)
    }

    pub fn has(&self, feature: CoreFeature) -> bool {
        self.core.contains(&feature)
    }

    /// Each extension's name and version.
    pub fn named_extensions(&self) -> impl Iterator<Item = (&'static str, Version)> {
        self.extensions.iter().map(|extension| (extension.name(), extension.version()))
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        let core = self.core.iter().map(|feature| feature.row());
        [REQUIRED, FOR_SYCL].into_iter().chain(core).chain(self.extensions.iter().map(|extension| extension.row()))
    }

    /// The `__opencl_c_` macros.
    pub fn feature_macros(&self) -> impl Iterator<Item = &'static str> {
        self.rows().flat_map(|row| row.macros).copied().filter(|name| self.has_type_of(name))
    }

    /// Whether the device has the type that a macro is about, as `__opencl_c_ext_fp64_local_atomic_add` is about doubles.
    fn has_type_of(&self, name: &str) -> bool {
        let types = [("_fp16_", Extension::Fp16), ("_fp64_", Extension::Fp64)];
        types.into_iter().all(|(part, extension)| !name.contains(part) || self.has_extension(extension))
    }

    pub fn spirv_capabilities(&self) -> impl Iterator<Item = Capability> {
        // The instructions of `Groups` serve sub-groups as well as work-groups.
        let has_only_sub_groups =
            self.has_extension(Extension::SubGroups) && !self.has(CoreFeature::WorkGroupCollectives);
        self.rows().flat_map(|row| row.capabilities).copied().chain(has_only_sub_groups.then_some(Capability::Groups))
    }

    pub fn spirv_extensions(&self) -> impl Iterator<Item = &'static CStr> {
        self.rows().flat_map(|row| row.spirv_extensions).copied()
    }

    pub fn spirv_instruction_sets(&self) -> impl Iterator<Item = &'static CStr> {
        self.rows().flat_map(|row| row.instruction_sets).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_macro_or_capability_has_two_rows() {
        let all = FeatureSet::all();
        assert_eq!(all.feature_macros().collect::<BTreeSet<_>>().len(), all.feature_macros().count());
        assert_eq!(all.spirv_capabilities().collect::<BTreeSet<_>>().len(), all.spirv_capabilities().count());
    }

    #[test]
    fn an_extension_takes_its_macros_and_capabilities_with_it() {
        let has_doubles = |features: &FeatureSet| {
            let has_macro = features.feature_macros().any(|name| name == "__opencl_c_fp64");
            [has_macro, features.spirv_capabilities().any(|capability| capability == Capability::Float64)]
        };
        let mut features = FeatureSet::all();
        assert_eq!(has_doubles(&features), [true; 2]);
        features.extensions.remove(&Extension::Fp64);
        assert_eq!(has_doubles(&features), [false; 2]);
    }
}
