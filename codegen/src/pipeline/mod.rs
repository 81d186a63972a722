//! The order of passes, in three stages.
//!
//! 1. *Specialize*, once for each set of samplers and image formats: scalar code, inlined and expanded.
//! 2. *Vectorize*: shapes and masks. The result still has no lane count.
//! 3. *Lower* for a width and a back end: memory layout, barriers, addresses, the loops over batches and the tests
//!    that choose between vector accesses and gathers. A back end takes it from there.
//!
//! A kernel that stays hot is also *tailored*, after the first stage, to the sizes and arguments of its launches.

mod input;
mod lower;
mod specialize;
mod tailor;
mod vectorize;

pub use input::PipelineInput;
pub use lower::{Lowered, lower, lower_fully};
pub use specialize::{Specialized, specialize};
pub use tailor::tailor;
