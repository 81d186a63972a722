//! The passes of the third stage, which know the number of lanes and the back end.

pub mod accesses;
pub mod addresses;
pub mod barriers;
pub mod batch_loops;
pub mod batches;
pub mod calls;
pub mod coalesce;
pub mod coverage;
pub mod exponents;
pub mod forward;
pub mod frame;
pub mod halves;
pub mod interleave;
pub mod pack;
pub mod prefetch;
pub mod schedule;
pub mod slp;
pub mod unmask;
pub mod variables;
pub mod windows;
pub mod yields;
