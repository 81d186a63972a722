//! The kernel that the stages work on, and what they share.

use std::io::Write;

use clift_ir::{Cfg, Func, Function, Global, Op, Query, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::summary::Summaries;
use crate::error::Error;
use crate::plan::KernelInfo;
use crate::settings::CodegenSettings;
use crate::ssa::edit::placed;

/// The kernel is the first function in the result of every stage.
pub const KERNEL: Func = Func::FIRST;

/// A kernel as the front end gave it.
#[derive(Clone, Copy)]
pub struct PipelineInput<'a> {
    pub functions: &'a PrimaryMap<Func, Function>,
    pub entry: Func,
    pub summaries: &'a Summaries,
    pub info: KernelInfo,
    /// Where each local variable lies in the group's local memory.
    pub local_offsets: &'a FxHashMap<Global, u64>,
    /// Where each other variable lies in the program's data.
    pub data_offsets: &'a SecondaryMap<Global, u64>,
    pub settings: &'a CodegenSettings,
    /// Both back ends fuse `a * b + c` exactly if this is set, so that their results agree.
    pub has_fma: bool,
    /// The kernel is for the debugging tier, where code keeps the order and the calls of its source.
    pub for_debugger: bool,
}

impl PipelineInput<'_> {
    /// Runs a pass, and dumps its result if the settings ask for that. Debug builds verify the result.
    pub(super) fn run(&self, name: &str, function: &mut Function, pass: impl FnOnce(&mut Function)) {
        pass(function);
        if let Some(path) = &self.settings.dump_passes
            && let Ok(mut file) = std::fs::File::options().create(true).append(true).open(path)
        {
            _ = file.write_all(format!("; after {name}\n{function}\n").as_bytes());
        }
        if cfg!(debug_assertions) {
            clift_ir::verify_function(function, None).unwrap_or_else(|error| panic!("after {name}: {error}"));
        }
    }

    /// The query that gives the start of a variable's memory, and the variable's offset there.
    pub(super) fn locate(&self, global: Global) -> (Query, u64) {
        match self.local_offsets.get(&global) {
            Some(&offset) => (Query::LocalStart, offset),
            None => (Query::Data, self.data_offsets[global]),
        }
    }

    pub(super) fn too_large(&self, reason: String) -> Error {
        Error::TooLarge { kernel: self.functions[self.entry].name.clone(), reason }
    }
}

/// Points each call at the function that `choose` gives for it.
pub fn redirect_calls(function: &mut Function, mut choose: impl FnMut(&mut Function, Value, Func) -> Func) {
    let is_call = |(_, value)| matches!(function.op(value), Op::Call(..)).then_some(value);
    for call in placed(function, &Cfg::new(function)).filter_map(is_call).collect::<Vec<_>>() {
        let Op::Call(callee, _) = *function.op(call) else { continue };
        let chosen = choose(function, call, callee);
        if let Op::Call(callee, _) = &mut function.insts[call].op {
            *callee = chosen;
        }
    }
}
