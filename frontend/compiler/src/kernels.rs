//! What several stages ask about a program's kernels and variables.

use crate::llvm::{Module, Shape, Value, space};

pub fn global_variables_size(module: &Module) -> u64 {
    let variables = module.variables().filter(|variable| !variable.is_declaration());
    let in_global = variables.filter(|variable| variable.ty().shape() == Shape::Pointer(space::GLOBAL));
    in_global.fold(0, |total, variable| total.saturating_add(module.layout().size(variable.contents_type())))
}

pub fn required_group_size(kernel: Value) -> Option<[u64; 3]> {
    let sizes: Vec<_> = numbers(kernel, "reqd_work_group_size").into_iter().map(|size| size as u32 as u64).collect();
    sizes.try_into().ok()
}

pub fn has_uniform_groups(kernel: Value) -> bool {
    kernel.has_flag("uniform-work-group-size")
}

/// Clang makes a kernel for each block that is enqueued. No other kernel takes a generic pointer.
pub fn is_block(function: Value) -> bool {
    function.is_kernel() && function.params().next().is_some_and(|it| it.ty().shape() == Shape::Pointer(space::GENERIC))
}

/// The integers in the metadata of this name.
pub fn numbers(kernel: Value, name: &str) -> Vec<i64> {
    kernel.metadata(name).into_iter().filter_map(Value::as_signed).collect()
}
