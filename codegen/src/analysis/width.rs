//! Chooses how many work-items share a batch.
//!
//! More registers to a value hide latency and spread the scalar work over more lanes, but multiply the code, and with it
//! the time to a first result.

use clift_ir::{Cfg, Func, Function};
use cranelift_entity::PrimaryMap;

use crate::edit::placed;
use crate::pipeline::WIDEST;

/// The vector instructions that a wider batch may bring a kernel to.
const CODE_BUDGET: u32 = 3000;
/// The private memory that a wider batch may bring its frame to.
const FRAME_BUDGET: u64 = 256 << 10;

pub fn preferred_width(functions: &PrimaryMap<Func, Function>, private_size: u64) -> u32 {
    let registers = |function: &Function| {
        placed(function, &Cfg::new(function)).map(|(_, value)| function.ty(value).bytes().div_ceil(4)).sum::<u32>()
    };
    let size: u32 = functions.values().map(registers).sum();
    let fits = |width: &u32| size * (width / 4) <= CODE_BUDGET && private_size <= FRAME_BUDGET / u64::from(*width);
    [WIDEST, WIDEST / 2].into_iter().find(fits).unwrap_or(4)
}
