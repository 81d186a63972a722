//! Chooses how many work-items share a batch.
//!
//! More registers to a value hide latency and spread the scalar work over more lanes, but multiply the code, and with it
//! the time to a first result.

use clift_ir::{Cfg, Func, Function};
use cranelift_entity::PrimaryMap;

use crate::edit::placed;
use crate::wide::Isa;

/// The vector instructions that a wider batch may bring a kernel to.
const CODE_BUDGET: u32 = 3000;
/// The private memory that a wider batch may bring its frame to.
const FRAME_BUDGET: u64 = 256 << 10;

/// For Cranelift's registers, unless a wider instruction set is given.
pub fn preferred_width(functions: &PrimaryMap<Func, Function>, private_size: u64, isa: Option<Isa>) -> u32 {
    let registers = |function: &Function| {
        placed(function, &Cfg::new(function)).map(|(_, value)| function.ty(value).bytes().div_ceil(4)).sum::<u32>()
    };
    let size: u32 = functions.values().map(registers).sum();
    let (lanes, most) = isa.map_or((4, 4), |isa| (isa.lanes(), 2));
    let fits = |&count: &u32| size * count <= CODE_BUDGET && private_size <= FRAME_BUDGET / u64::from(count * lanes);
    lanes * [most, most / 2].into_iter().find(fits).unwrap_or(1)
}
