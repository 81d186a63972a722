//! Bytes: the device's heap, the shapes that commands cut from memory, and the flags and mappings that the host has for it.

mod allocation;
#[allow(unsafe_code)]
mod coarse;
mod flags;
mod host_view;
mod imported;
#[allow(unsafe_code)]
mod junk;
mod layout;
mod mapping;
mod svm;
mod tool_state;

pub use allocation::Allocation;
pub use flags::{MapFlags, MemFlags};
pub use host_view::{HostView, Staging};
pub use imported::ImportedMemory;
pub use junk::fill_with_junk;
pub use layout::{Layout, first_common, overlap};
pub use mapping::{Mapping, Mappings};
pub use svm::{Grain, Loan, LoanRequest, SvmFacts, SvmHeap};
pub use tool_state::ToolState;
