//! What a module may declare. The device's queries and the compiler both read these lists.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use rspirv::spirv::Capability::{self, *};

/// Of SPIR-V 1.
pub const MINOR_VERSIONS: RangeInclusive<u32> = 0..=4;

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std", c"OpenCL.DebugInfo.100"];

pub const EXTENSIONS: &[&CStr] = &[
    c"SPV_EXT_shader_atomic_float16_add",
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_INTEL_subgroups",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_non_semantic_info",
    c"SPV_KHR_shader_clock",
    c"SPV_KHR_subgroup_rotate",
    c"SPV_KHR_uniform_group_instructions",
];

pub const CAPABILITIES: &[Capability] = &[
    Addresses,
    DeviceEnqueue,
    GenericPointer,
    Kernel,
    Linkage,
    Pipes,
    // Types and arithmetic.
    BitInstructions,
    DotProduct,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    ExpectAssumeKHR,
    Float16,
    Float16Buffer,
    Float64,
    Int8,
    Int16,
    Int64,
    ShaderClockKHR,
    Vector16,
    // Atomics.
    AtomicFloat16AddEXT,
    AtomicFloat16MinMaxEXT,
    AtomicFloat32AddEXT,
    AtomicFloat32MinMaxEXT,
    AtomicFloat64AddEXT,
    AtomicFloat64MinMaxEXT,
    Int64Atomics,
    // Images.
    Image1D,
    ImageBasic,
    ImageBuffer,
    ImageMipmap,
    ImageReadWrite,
    LiteralSampler,
    Sampled1D,
    SampledBuffer,
    // Groups and sub-groups.
    GroupNonUniform,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformClustered,
    GroupNonUniformRotateKHR,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformVote,
    GroupUniformArithmeticKHR,
    Groups,
    SubgroupBufferBlockIOINTEL,
    SubgroupDispatch,
    SubgroupImageBlockIOINTEL,
    SubgroupShuffleINTEL,
];
