//! The rules of `cl_mem_flags` and `cl_map_flags`.

use opencl_sys::*;

use crate::{Result, ensure, error};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MemFlags: cl_mem_flags {
        const READ_WRITE = CL_MEM_READ_WRITE;
        const WRITE_ONLY = CL_MEM_WRITE_ONLY;
        const READ_ONLY = CL_MEM_READ_ONLY;
        const USE_HOST_PTR = CL_MEM_USE_HOST_PTR;
        const ALLOC_HOST_PTR = CL_MEM_ALLOC_HOST_PTR;
        const COPY_HOST_PTR = CL_MEM_COPY_HOST_PTR;
        const HOST_WRITE_ONLY = CL_MEM_HOST_WRITE_ONLY;
        const HOST_READ_ONLY = CL_MEM_HOST_READ_ONLY;
        const HOST_NO_ACCESS = CL_MEM_HOST_NO_ACCESS;
        const IMMUTABLE_EXT = CL_MEM_IMMUTABLE_EXT;
    }
}

impl MemFlags {
    pub const KERNEL_ACCESS: Self = Self::READ_WRITE.union(Self::WRITE_ONLY).union(Self::READ_ONLY);
    pub const HOST_ACCESS: Self = Self::HOST_WRITE_ONLY.union(Self::HOST_READ_ONLY).union(Self::HOST_NO_ACCESS);
    pub const PLACEMENT: Self = Self::USE_HOST_PTR.union(Self::ALLOC_HOST_PTR).union(Self::COPY_HOST_PTR);
    /// With either, kernels must not write.
    pub const CONSTANT: Self = Self::READ_ONLY.union(Self::IMMUTABLE_EXT);

    pub fn parse(bits: cl_mem_flags) -> Result<Self> {
        let flags =
            Self::from_bits(bits).ok_or_else(|| error!(CL_INVALID_VALUE, "flags {bits:#x} has unknown bits"))?;
        for exclusive in [
            Self::KERNEL_ACCESS,
            Self::HOST_ACCESS,
            Self::USE_HOST_PTR | Self::ALLOC_HOST_PTR,
            Self::USE_HOST_PTR | Self::COPY_HOST_PTR,
            Self::IMMUTABLE_EXT | Self::READ_WRITE | Self::WRITE_ONLY,
            Self::IMMUTABLE_EXT | Self::HOST_WRITE_ONLY,
        ] {
            let given = flags & exclusive;
            ensure!(given.bits().count_ones() <= 1, CL_INVALID_VALUE, "flags has {}, which conflict", given.names());
        }
        Ok(flags)
    }

    /// Checks that a host pointer is given exactly if these flags use one.
    pub fn check_host_pointer(self, address: usize) -> Result<()> {
        let wanted = self.intersects(Self::USE_HOST_PTR | Self::COPY_HOST_PTR);
        ensure!(!wanted || address != 0, CL_INVALID_HOST_PTR, "host_ptr is null, but flags asks to use or copy it");
        ensure!(wanted || address == 0, CL_INVALID_HOST_PTR, "host_ptr is given, but flags neither uses nor copies it");
        Ok(())
    }

    /// Checks that an object with memory of its own gets its contents now, if it can get none later.
    pub fn check_first_contents(self) -> Result<()> {
        let is_fine = !self.contains(Self::IMMUTABLE_EXT) || self.intersects(Self::USE_HOST_PTR | Self::COPY_HOST_PTR);
        ensure!(is_fine, CL_INVALID_VALUE, "CL_MEM_IMMUTABLE_EXT needs CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR");
        Ok(())
    }

    /// The flags of an object that shares its parent's memory. It may narrow the parent's rights, and inherits the
    /// rest.
    pub fn inherit(self, parent: Self) -> Result<Self> {
        let placement = self & Self::PLACEMENT;
        ensure!(placement.is_empty(), CL_INVALID_VALUE, "flags has {}, which the parent decides", placement.names());
        let mut flags = Self::parse((self | parent & (Self::PLACEMENT | Self::IMMUTABLE_EXT)).bits())?;
        for group in [Self::KERNEL_ACCESS, Self::HOST_ACCESS] {
            let (own, inherited) = (self & group, parent & group);
            let unlimited = inherited.is_empty() || inherited == Self::READ_WRITE;
            let narrows = unlimited || own.is_empty() || own == inherited || own == Self::HOST_NO_ACCESS;
            ensure!(narrows, CL_INVALID_VALUE, "flags has {}, but the parent has {}", own.names(), inherited.names());
            if own.is_empty() {
                flags |= inherited;
            }
        }
        if flags.contains(Self::IMMUTABLE_EXT) {
            flags -= Self::READ_WRITE;
        }
        Ok(flags)
    }

    /// Checks that the host may do with the contents what a mapping with these flags would let it.
    pub fn check_host_access(self, access: MapFlags) -> Result<()> {
        let mut forbidding = Self::HOST_NO_ACCESS;
        forbidding.set(Self::HOST_WRITE_ONLY, access.contains(MapFlags::READ));
        forbidding.set(Self::HOST_READ_ONLY | Self::IMMUTABLE_EXT, access.writes());
        let found = self & forbidding;
        ensure!(found.is_empty(), CL_INVALID_OPERATION, "the memory object was made with {}", found.names());
        Ok(())
    }

    fn names(self) -> String {
        self.iter_names().map(|(name, _)| format!("CL_MEM_{name}")).collect::<Vec<_>>().join(" and ")
    }
}

bitflags::bitflags! {
    /// What the host is about to do with some contents.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MapFlags: cl_map_flags {
        const READ = CL_MAP_READ;
        const WRITE = CL_MAP_WRITE;
        const WRITE_INVALIDATE_REGION = CL_MAP_WRITE_INVALIDATE_REGION;
    }
}

impl MapFlags {
    pub fn parse(bits: cl_map_flags) -> Result<Self> {
        let agree =
            |flags: &Self| *flags == Self::WRITE_INVALIDATE_REGION || !flags.contains(Self::WRITE_INVALIDATE_REGION);
        let flags = Self::from_bits(bits).filter(agree);
        flags.ok_or_else(|| error!(CL_INVALID_VALUE, "map_flags {bits:#x} has unknown or conflicting bits"))
    }

    pub fn writes(self) -> bool {
        self.intersects(Self::WRITE | Self::WRITE_INVALIDATE_REGION)
    }
}
