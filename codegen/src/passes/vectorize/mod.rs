//! The passes of the second stage, which know how values differ between lanes but not how many lanes there are.

pub mod compares;
pub mod division;
pub mod inductions;
pub mod linearize;
pub mod normalize;
pub mod patterns;
pub mod turns;
