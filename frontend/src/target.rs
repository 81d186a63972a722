//! What a program is compiled for.

use clift_device::{Description, FeatureSet, GroupLimits, Liberties, Version};
use serde::{Deserialize, Serialize};

use crate::checks::CheckLevel;

/// The part of the device's description that decides how a program is compiled. It is in the cache's key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompileTarget {
    pub version: Version,
    pub c_versions: Vec<Version>,
    pub features: FeatureSet,
    pub groups: GroupLimits,
    pub liberties: Liberties,
    /// The value of `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE`.
    pub max_global_variable_size: u64,
    /// The CPU fuses multiply-add, so `FP_FAST_FMA` and `FP_FAST_FMAF` are defined.
    pub fast_fma: bool,
    /// What kernels check while they run.
    pub checks: CheckLevel,
    /// Kernels count how often their lines and branches run.
    pub coverage: bool,
    pub debugging: Debugging,
}

/// Which programs are compiled for a debugger, and so are not optimized.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Debugging {
    Off,
    /// Those that were built with `-g`.
    OnRequest,
    All,
}

impl CompileTarget {
    pub fn new(device: &Description, checks: CheckLevel) -> Self {
        Self {
            version: device.version,
            c_versions: device.c_versions.clone(),
            features: device.features.clone(),
            groups: device.limits.groups,
            liberties: device.liberties,
            max_global_variable_size: device.limits.global_variable,
            fast_fma: device.has_fma,
            checks,
            coverage: false,
            debugging: Debugging::Off,
        }
    }
}
