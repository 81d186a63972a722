//! Facts about functions. Nothing here changes one.

pub mod access;
pub mod bounds;
pub mod bundles;
pub mod loops;
pub mod shapes;
pub mod usage;
pub mod waiting;
pub mod width;
