//! What can be learned of functions. Nothing here changes one, or decides how it is compiled.

pub mod access;
pub mod bounds;
pub mod constructs;
pub mod copies;
pub mod counters;
pub mod intervals;
pub mod lane_offsets;
pub mod leaders;
pub mod loops;
pub mod post_dominators;
pub mod remarks;
pub mod retries;
pub mod shapes;
pub mod slp;
pub mod summary;
mod taint;
pub mod waiting;
