//! The transforms, one to a file, in a folder for each stage. `pipeline` puts them in order.

pub mod cleanup;
pub mod lower;
pub mod specialize;
pub mod tailor;
pub mod vectorize;

#[cfg(test)]
mod tests;
