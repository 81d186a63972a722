//! A linked program as kernel IR, and what the API needs to know about its kernels.

use clift_ir::{Func, Module};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LinkedProgram {
    pub module: Module,
    /// In the order of the source.
    pub kernels: Vec<Signature>,
    /// Bytes of program-scope variables in the global address space.
    pub global_variables_size: u64,
    /// Kernels may enqueue others.
    pub uses_device_queues: bool,
    /// A kernel's enqueue says why it was refused.
    pub detailed_errors: bool,
    /// Present in checking mode.
    pub checks: Option<crate::checks::Tables>,
    /// The text that places and the IR's locations refer to. A binary may lack it.
    pub sources: Vec<crate::place::SourceFile>,
    /// Present if coverage is measured.
    pub coverage: Option<crate::coverage::CoverageMap>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub function: Func,
    pub parameters: Vec<Parameter>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_group_size: Option<[u64; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The number of sub-groups in a work-group, which only SPIR-V can require.
    pub required_sub_group_count: Option<u32>,
    /// The local size must divide the global size.
    pub uniform_groups: bool,
    /// The kernel runs a block, and only other kernels launch it. Blocks are numbered in their order here, from one.
    pub is_block: bool,
}

impl Signature {
    /// Kernels that the host never sees. One work-item of the first runs before all others, and one of the second after.
    pub const CONSTRUCTORS: &str = "<constructors>";
    pub const DESTRUCTORS: &str = "<destructors>";

    pub fn is_hidden(&self) -> bool {
        self.is_block || [Self::CONSTRUCTORS, Self::DESTRUCTORS].contains(&&*self.name)
    }
}

/// One parameter. Names and qualifiers are there with or without `-cl-kernel-arg-info`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub kind: ParameterKind,
    /// The `arg_size` that `clSetKernelArg` must be given, unless the kind is `Local`.
    pub size: u64,
    pub name: String,
    /// The text of `CL_KERNEL_ARG_TYPE_NAME`, such as `float4*` or `image2d_t`.
    pub type_name: String,
    /// Present exactly if the kind is `Image`.
    pub image: Option<ImageKind>,
    pub access: AccessQualifier,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// An integer or floating-point number. The kernel takes its bits.
    Scalar,
    /// A vector, struct or union. The kernel takes a pointer to its bytes.
    Bytes,
    /// A pointer to global memory.
    Global,
    /// A pointer to constant memory.
    Constant,
    /// A pointer to local memory.
    Local,
    Image,
    /// The kernel takes the sampler's `CLK_` bits.
    Sampler,
    Pipe,
    Queue,
}

/// The type of an image parameter, whatever name the program has for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageKind {
    /// From 1 to 3. An array's layers do not count.
    pub dimensions: usize,
    pub is_array: bool,
    pub is_buffer: bool,
    pub is_depth: bool,
    pub is_multisampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AccessQualifier {
    None,
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl LinkedProgram {
    /// Whether the code generator can rely on a program that came from outside.
    pub(crate) fn is_well_formed(&self) -> bool {
        let fits = |kernel: &Signature| {
            let function = self.module.functions.get(kernel.function);
            function.is_some_and(|entry| entry.params.len() == kernel.parameters.len() && entry.results.is_empty())
        };
        self.kernels.iter().all(fits) && clift_ir::verify(&self.module).is_ok()
    }
}
