//! Passes that fit a hot kernel to what is known of its launches.

pub mod coarsen;
pub mod known;
pub mod promote;
pub mod strides;
pub mod unroll;
