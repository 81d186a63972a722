//! Passes that tidy up after others, in every stage.

mod fold;
pub mod hoist;
pub mod preheaders;
pub mod simplify;
pub mod sink;
