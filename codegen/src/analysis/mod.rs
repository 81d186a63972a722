//! Facts about functions. Nothing here changes one.

pub mod access;
pub mod bounds;
pub mod bundles;
pub mod constructs;
pub mod loops;
pub mod shapes;
mod taint;
pub mod usage;
pub mod waiting;
pub mod width;
