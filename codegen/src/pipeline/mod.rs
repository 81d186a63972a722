//! The order of passes, in three stages.
//!
//! 1. *Specialize*, once for each set of samplers and image formats: scalar code, inlined and expanded.
//! 2. *Vectorize*: shapes and masks. The result still has no lane count.
//! 3. *Lower* for a width: memory layout, barriers, addresses and the loops over batches. An emitter takes it from
//!    there.

mod lower;
mod specialize;
mod vectorize;

use clift_ir::{Cfg, Func, Function, Op};
pub use lower::{Lowered, lower};
pub use specialize::{Specialized, specialize};

use crate::code::Code;
use crate::edit::placed;
use crate::kernel::Compiled;
use crate::plan::Variant;
use crate::{Error, Kernel};

/// The kernel is the first function at every stage.
const KERNEL: Func = Func::FIRST;

#[derive(Clone, Copy, PartialEq)]
pub enum Emitter {
    Cranelift,
    Wide,
}

impl Emitter {
    /// The instructions that may be copied to spare masks: few while a user waits.
    fn copy_budget(self) -> usize {
        if self == Self::Cranelift { 100 } else { 1500 }
    }
}

/// In debug builds, the file that gets each pass's result. The latest machine code goes beside it.
pub fn dump_path() -> Option<std::path::PathBuf> {
    std::env::var_os("CLIFT_DUMP_PASSES").filter(|_| cfg!(debug_assertions)).map(Into::into)
}

/// Runs a pass. Debug builds verify its result.
fn run(name: &str, function: &mut Function, pass: impl FnOnce(&mut Function)) {
    pass(function);
    if cfg!(debug_assertions) {
        if let Some(path) = dump_path()
            && let Ok(mut file) = std::fs::File::options().create(true).append(true).open(path)
        {
            _ = std::io::Write::write_all(&mut file, format!("; after {name}\n{function}\n").as_bytes());
        }
        clift_ir::verify_function(function, None).unwrap_or_else(|error| panic!("after {name}: {error}"));
    }
}

/// Points each call at the function that `choose` gives for it.
fn redirect_calls(function: &mut Function, mut choose: impl FnMut(&mut Function, clift_ir::Value, Func) -> Func) {
    let is_call = |(_, value)| matches!(function.op(value), Op::Call(..)).then_some(value);
    for call in placed(function, &Cfg::new(function)).filter_map(is_call).collect::<Vec<_>>() {
        let Op::Call(callee, _) = *function.op(call) else { continue };
        let chosen = choose(function, call, callee);
        if let Op::Call(callee, _) = &mut function.insts[call].op {
            *callee = chosen;
        }
    }
}

pub fn compile(
    kernel: &Kernel,
    source: &Specialized,
    variant: Variant,
    emitter: Emitter,
    emit: impl FnOnce(&Lowered) -> Result<Code, Error>,
) -> Result<Compiled, Error> {
    let (lowered, frame) = lower(kernel, source, variant, emitter);
    if i32::try_from(frame.stride()).is_err() {
        let reason = format!("{} work-items need {} bytes of private memory", variant.width, frame.stride());
        return Err(Error::TooLarge { kernel: kernel.name(), reason });
    }
    let code = emit(&lowered)?;
    Ok(Compiled {
        program: kernel.program.clone(),
        variant,
        emitter,
        uses: source.needs.uses,
        code,
        frame_size: frame.stride(),
        frame_align: frame.align(),
    })
}
