//! Reads what the API reports about a kernel from its parameters and metadata.

use clift_frontend::{AccessQualifier, ImageKind, Parameter, ParameterKind, Signature};
use clift_ir::Func;
use rspirv::spirv::Dim;

use crate::error::{CompileError, Result};
use crate::kernels::{has_uniform_groups, is_block, numbers, required_group_size};
use crate::llvm::{Module, Shape, Type, Value, space};

const HANDLE_SIZE: u64 = 8;

pub fn describe(module: &Module, kernel: Value, function: Func, sub_group_sizes: &[u32]) -> Result<Signature> {
    let name = kernel.name().into_owned();
    let required_sub_group_count = numbers(kernel, "reqd_num_sub_groups").first().map(|&count| count as u32);
    let stated_size = numbers(kernel, "intel_reqd_sub_group_size").first().copied();
    let implied_size = || implied_sub_group_size(kernel, required_sub_group_count?, sub_group_sizes);
    let required_sub_group_size = stated_size.or_else(implied_size);
    if let Some(size) = required_sub_group_size
        && !sub_group_sizes.iter().any(|&offered| i64::from(offered) == size)
    {
        let reason = format!("kernel `{name}` requires sub-groups of {size}, not one of {sub_group_sizes:?}");
        return Err(CompileError::new(reason).in_function(kernel));
    }
    Ok(Signature {
        name,
        function,
        parameters: parameters(module, kernel).map_err(|failure| failure.in_function(kernel))?,
        attributes: attributes(kernel),
        required_group_size: required_group_size(kernel),
        required_sub_group_size: required_sub_group_size.map(|size| size as u32),
        required_sub_group_count,
        uniform_groups: has_uniform_groups(kernel),
        is_block: is_block(kernel),
    })
}

/// The size that cuts a kernel's required work-group into this many sub-groups.
fn implied_sub_group_size(kernel: Value, count: u32, sizes: &[u32]) -> Option<i64> {
    let items = required_group_size(kernel)?.into_iter().fold(1, u64::saturating_mul);
    sizes.iter().map(|&size| i64::from(size)).find(|&size| items.div_ceil(size as u64) == u64::from(count))
}

fn parameters(module: &Module, kernel: Value) -> Result<Vec<Parameter>> {
    let columns =
        ["name", "type", "type_qual", "access_qual"].map(|name| kernel.metadata(&format!("kernel_arg_{name}")));
    let describe = |(index, param): (usize, Value)| {
        let [name, type_name, qualifiers, access] =
            columns.each_ref().map(|column| column.get(index).map_or(String::new(), |cell| cell.text()));
        // SPIR-V and SPIR need not name their parameters, and messages have to.
        let name = if name.is_empty() { format!("arg{index}") } else { name };
        let ty = kernel.by_value(index).map_or(param.ty(), |(ty, _)| ty);
        let size = module.layout().size(ty);
        let image = image_kind(ty);
        let (kind, size) = match ty.shape() {
            Shape::Int(8 | 16 | 32 | 64) | Shape::Half | Shape::Float | Shape::Double => (ParameterKind::Scalar, size),
            Shape::Int(_) | Shape::Vector(..) | Shape::Struct(_) | Shape::Array(..) => (ParameterKind::Bytes, size),
            Shape::Pointer(space::GLOBAL) => (ParameterKind::Global, size),
            Shape::Pointer(space::CONSTANT) => (ParameterKind::Constant, size),
            // A block's literal, whose size only its launch knows.
            Shape::Pointer(space::GENERIC) if index == 0 => (ParameterKind::Bytes, 0),
            Shape::Pointer(space::LOCAL) => (ParameterKind::Local, size),
            Shape::Opaque if image.is_some() => (ParameterKind::Image, HANDLE_SIZE),
            Shape::Opaque if ty.opaque_name() == b"spirv.Sampler" => (ParameterKind::Sampler, HANDLE_SIZE),
            Shape::Opaque if ty.opaque_name() == b"spirv.Pipe" => (ParameterKind::Pipe, HANDLE_SIZE),
            Shape::Opaque if ty.opaque_name() == b"spirv.Queue" => (ParameterKind::Queue, HANDLE_SIZE),
            _ => return Err(CompileError::new(format!("kernel `{}` cannot take `{type_name} {name}`", kernel.name()))),
        };
        let access = match &*access {
            "read_only" => AccessQualifier::ReadOnly,
            "write_only" => AccessQualifier::WriteOnly,
            "read_write" => AccessQualifier::ReadWrite,
            _ => AccessQualifier::None,
        };
        let [is_const, is_restrict, is_volatile] =
            ["const", "restrict", "volatile"].map(|word| qualifiers.contains(word));
        Ok(Parameter { kind, size, name, type_name, image, access, is_const, is_restrict, is_volatile })
    };
    kernel.params().enumerate().map(describe).collect()
}

/// An image's opaque type has the operands of SPIR-V's `OpTypeImage`, whichever language the program is in.
fn image_kind(ty: Type) -> Option<ImageKind> {
    if ty.shape() != Shape::Opaque || !ty.opaque_name().ends_with(b"Image") {
        return None;
    }
    let [dim, depth, arrayed, multisampled, ..] = ty.opaque_numbers()[..] else { return None };
    let dim = Dim::from_u32(dim)?;
    let dimensions = match dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim2D => 2,
        Dim::Dim3D => 3,
        _ => return None,
    };
    Some(ImageKind {
        dimensions,
        is_array: arrayed == 1,
        is_buffer: dim == Dim::DimBuffer,
        is_depth: depth == 1,
        is_multisampled: multisampled == 1,
    })
}

fn attributes(kernel: Value) -> String {
    let sizes = ["work_group_size_hint", "reqd_work_group_size", "intel_reqd_sub_group_size"].into_iter().map(|name| {
        let numbers: Vec<_> = numbers(kernel, name).iter().map(i64::to_string).collect();
        (!numbers.is_empty()).then(|| format!("{name}({})", numbers.join(",")))
    });
    let hint = vector_type_hint(kernel).map(|ty| format!("vec_type_hint({ty})"));
    sizes.chain([hint]).flatten().collect::<Vec<_>>().join(" ")
}

fn vector_type_hint(kernel: Value) -> Option<String> {
    let [sample, signed] = kernel.metadata("vec_type_hint").try_into().ok()?;
    let (element, lanes) = sample.ty().lanes();
    let sign = if matches!(element.shape(), Shape::Int(_)) && signed.is_blank() { "u" } else { "" };
    let name = match element.shape() {
        Shape::Int(8) => "char",
        Shape::Int(16) => "short",
        Shape::Int(32) => "int",
        Shape::Int(64) => "long",
        Shape::Half => "half",
        Shape::Float => "float",
        Shape::Double => "double",
        _ => return None,
    };
    Some(if lanes == 1 { format!("{sign}{name}") } else { format!("{sign}{name}{lanes}") })
}
