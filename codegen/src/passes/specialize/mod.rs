//! The passes of the first stage, which see one work-item's scalar code.

pub mod bind;
pub mod coverage;
pub mod expand;
pub mod inline;
pub mod rereads;
