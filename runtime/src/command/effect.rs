//! What a command does to memory.

use std::ops::Range;

use crate::Memory;
use crate::storage::{Layout, MapFlags};

/// One access of a command to one box of bytes.
#[derive(Clone, Copy)]
pub struct Effect<'a> {
    pub target: Target<'a>,
    /// Its offsets count from the target's start.
    pub layout: Layout,
    pub access: Access,
    /// Present if the command is a launch.
    pub argument: Option<KernelArgument<'a>>,
}

/// The argument through which a kernel has an effect, and what the kernel's code can do with it.
#[derive(Clone, Copy)]
pub struct KernelArgument<'a> {
    pub kernel: &'a str,
    pub name: &'a str,
    /// The address that the kernel is given.
    pub address: usize,
    /// The first address that the kernel can touch and the end of the last, if its code tells.
    pub span: Option<(usize, usize)>,
    pub work_items: u64,
    pub may_read: bool,
    pub may_write: bool,
    /// Some of its accesses may be atomic.
    pub has_atomics: bool,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Object(&'a Memory),
    /// Shared virtual memory, or the host's own.
    Address(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The command may read any of the bytes.
    Read,
    /// The command writes all of the bytes.
    Write,
    /// The host's code, or a kernel, may read and write any of the bytes.
    Modify,
    /// As `Modify`, by a kernel whose own checks note each byte that it writes.
    ModifyWithChecks,
    Map(MapFlags),
    /// The flags are those of the mapping.
    Unmap(MapFlags),
    Migrate,
    Free,
}

impl<'a> Effect<'a> {
    pub(crate) fn on_whole(memory: &'a Memory, access: Access) -> Self {
        Self { target: Target::Object(memory), layout: Layout::linear(0, memory.size()), access, argument: None }
    }

    /// The address of the first byte.
    pub(crate) fn start(&self) -> usize {
        let base = match self.target {
            Target::Object(memory) => memory.address(),
            Target::Address(address) => address,
        };
        base + self.layout.offset()
    }

    /// The addresses from the first byte to the last.
    pub(crate) fn span(&self) -> Range<usize> {
        self.start()..self.start() + self.layout.span()
    }
}

impl Access {
    /// Whether the bytes may get new values, from the command or from the host through its mapping.
    pub fn may_write(self) -> bool {
        match self {
            Self::Write | Self::Modify | Self::ModifyWithChecks => true,
            // A mapping with no flags allows both reading and writing.
            Self::Map(flags) => flags != MapFlags::READ,
            Self::Read | Self::Unmap(_) | Self::Migrate | Self::Free => false,
        }
    }
}
