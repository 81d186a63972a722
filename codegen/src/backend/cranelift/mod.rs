//! The baseline tier: compiles lowered IR through Cranelift.
//!
//! A uniform or strided value is one scalar. A varying one is as many 128-bit registers as the width needs, with no
//! lane narrower than 32 bits. Cranelift does not optimize, so the order of emission is the schedule.

mod compile;
mod control;
mod convert;
mod debugging;
mod isa;
mod lanes;
mod link;
mod memory;
mod scalar;
mod transpose;
mod unwind;
mod values;
mod vector;

pub use compile::compile;
pub use isa::CraneliftIsa;
