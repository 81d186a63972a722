//! Shared virtual memory. Kernels run in the host's address space, so an allocation is one memory for both, unless it
//! is [coarse-grained on a device with memory of its own](super::coarse).

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use clift_device::Description;
use clift_frontend::checks::CheckLevel;
use clift_system::memory;
use clift_system::sync::Lock;
use opencl_sys::*;
use smallvec::SmallVec;

use super::allocation::Allocation;
use super::coarse::Coarse;
use super::flags::{MapFlags, MemFlags};
use super::mapping::{Mapping, Mappings};
use super::tool_state::ToolState;
use crate::{Destructors, Result, ensure, settings};

/// Checking mode keeps the addresses of this many freed allocations from reuse, if they have no more bytes in all.
const MOST_FREED: usize = 256;
const MOST_FREED_BYTES: usize = 128 << 20;

/// A context's allocations, by address.
#[derive(Default)]
pub struct SvmHeap(Lock<Heap>);

#[derive(Default)]
struct Heap {
    allocations: BTreeMap<usize, Shared>,
    /// Allocations that the host has freed, the oldest first. A command that still uses one is reported, and harms nothing.
    freed: VecDeque<Shared>,
    /// The starts of the coarse-grained allocations that have been shown since they were last hidden.
    shown: BTreeSet<usize>,
    /// How many running commands have a [`Loan`].
    loans: usize,
    /// The host has looked while there were loans, so the last of those to end hides the device's bytes.
    is_hiding_due: bool,
}

/// Whether the host must map an allocation to use it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Coarse,
    Fine,
}

/// What checking mode needs to know of an allocation.
pub struct SvmFacts {
    pub extent: Range<usize>,
    pub grain: Grain,
    pub is_freed: bool,
    tool_state: Arc<ToolState>,
}

impl SvmFacts {
    pub(crate) fn tool_state<T: Any + Default + Send + Sync>(&self) -> &T {
        self.tool_state.get()
    }
}

/// What a command needs of the coarse-grained allocations.
#[derive(Default)]
pub struct LoanRequest {
    /// A kernel can follow a pointer into any of them.
    pub needs_all: bool,
    /// The bytes that the command names, and whether it may write them.
    pub uses: SmallVec<[(Range<usize>, bool); 4]>,
}

/// While this lives, the device's bytes are at their addresses.
pub struct Loan<'a> {
    heap: &'a SvmHeap,
    /// An address in each allocation that a kernel has as an argument.
    arguments: SmallVec<[usize; 4]>,
}

struct Shared {
    // Fields drop in this order, so these run before the addresses can be reused.
    destructors: Destructors,
    grain: Grain,
    allocation: Allocation,
    /// Present if the device has bytes of its own.
    coarse: Option<Coarse>,
    /// The bytes that the host asked for.
    size: usize,
    mappings: Mappings,
    is_freed: bool,
    tool_state: Arc<ToolState>,
}

impl Heap {
    /// The allocation that holds an address, and its start.
    fn holder(&mut self, address: usize) -> Option<(usize, &mut Shared)> {
        let (&start, shared) = self.allocations.range_mut(..=address).next_back()?;
        (address - start < shared.size).then_some((start, shared))
    }

    fn coarse_at(&mut self, address: usize) -> Option<&mut Coarse> {
        self.holder(address)?.1.coarse.as_mut()
    }

    /// Returns the allocations that no longer fit, for the caller to drop outside the lock.
    fn keep_freed(&mut self, mut shared: Shared) -> Vec<Shared> {
        shared.coarse = None;
        shared.is_freed = true;
        shared.allocation.stop_counting();
        self.freed.push_back(shared);
        let mut surplus = Vec::new();
        while self.freed.len() > MOST_FREED || self.freed.iter().map(|it| it.size).sum::<usize>() > MOST_FREED_BYTES {
            surplus.extend(self.freed.pop_front());
        }
        surplus
    }

    fn hide_unless_lent(&mut self) {
        self.is_hiding_due = self.loans > 0;
        if self.loans == 0 {
            for start in std::mem::take(&mut self.shown) {
                self.allocations.get_mut(&start).map(Shared::hide);
            }
        }
    }
}

impl Shared {
    fn facts(&self) -> SvmFacts {
        let start = self.allocation.address();
        SvmFacts {
            extent: start..start + self.size,
            grain: self.grain,
            is_freed: self.is_freed,
            tool_state: self.tool_state.clone(),
        }
    }

    fn hide(&mut self) {
        self.coarse.iter_mut().for_each(|coarse| coarse.hide(&self.allocation));
    }

    /// Says whether there was anything to show.
    fn show(&mut self) -> bool {
        self.coarse.as_mut().map(|coarse| coarse.show(&self.allocation)).is_some()
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut heap = self.heap.0.lock();
        for &address in &self.arguments {
            heap.coarse_at(address).into_iter().for_each(|coarse| coarse.count_launch(false));
        }
        heap.loans -= 1;
        if heap.is_hiding_due {
            heap.hide_unless_lent();
        }
    }
}

impl SvmHeap {
    pub fn allocate(
        &self,
        grain: Grain,
        flags: cl_svm_mem_flags,
        size: usize,
        alignment: usize,
        device: &Description,
    ) -> Result<usize> {
        let access = MemFlags::parse(flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS))?;
        ensure!(MemFlags::KERNEL_ACCESS.contains(access), CL_INVALID_VALUE, "flags {flags:#x} has bits for buffers");
        let coarse_atomics = flags & CL_MEM_SVM_ATOMICS != 0 && flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0;
        ensure!(!coarse_atomics, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
        let aligned = alignment.count_ones() <= 1 && alignment <= memory::page_size();
        ensure!(aligned, CL_INVALID_VALUE, "alignment is {alignment}, not a power of two up to the size of a page");
        let mut allocation = Allocation::new(size, alignment, &device.limits)?;
        if device.liberties.junk {
            allocation.fill_with_junk();
        }
        let address = allocation.address();
        let coarse = (grain == Grain::Coarse && !device.has_unified_memory).then(Coarse::default);
        let mut shared = Shared {
            destructors: Destructors::default(),
            grain,
            is_freed: false,
            tool_state: Arc::default(),
            allocation,
            coarse,
            size,
            mappings: Mappings::default(),
        };
        shared.hide();
        self.0.lock().allocations.insert(address, shared);
        Ok(address)
    }

    pub fn free(&self, address: usize) -> Result<()> {
        let mut heap = self.0.lock();
        let Some(shared) = heap.allocations.remove(&address) else {
            ensure!(address == 0, CL_INVALID_VALUE, "{address:#x} is no SVM allocation of the context");
            return Ok(());
        };
        let is_kept = settings::get().check >= CheckLevel::All && shared.size <= MOST_FREED_BYTES;
        let gone = if is_kept { heap.keep_freed(shared) } else { vec![shared] };
        drop(heap);
        drop(gone);
        Ok(())
    }

    /// Describes the allocation that holds an address, even if it has been freed but is still kept.
    pub(crate) fn facts_at(&self, address: usize) -> Option<SvmFacts> {
        let mut heap = self.0.lock();
        let live = heap.holder(address).map(|(_, shared)| shared.facts());
        live.or_else(|| heap.freed.iter().map(Shared::facts).find(|facts| facts.extent.contains(&address)))
    }

    /// Describes the allocations that have not been freed, in the order of their addresses.
    pub(crate) fn all_facts(&self) -> Vec<SvmFacts> {
        self.0.lock().allocations.values().map(Shared::facts).collect()
    }

    /// Calls back just before the addresses of the allocation that holds an address can be reused.
    pub(crate) fn call_when_gone(&self, address: usize, callback: impl FnOnce() + Send + 'static) {
        self.with_holder(address, |_, shared| shared.destructors.push(callback));
    }

    /// The allocation that holds an address.
    pub fn extent_at(&self, address: usize) -> Option<Range<usize>> {
        self.with_holder(address, |start, shared| start..start + shared.size)
    }

    /// The addresses from the first allocation's start to the last one's end.
    pub(crate) fn bounds(&self) -> Option<Range<usize>> {
        let allocations = &self.0.lock().allocations;
        let (start, last) = allocations.last_key_value()?;
        Some(*allocations.keys().next()?..start + last.size)
    }

    /// The host's own memory is always its to use, so only mappings of allocations are recorded.
    pub(crate) fn add_mapping(&self, address: usize, mapping: Mapping) {
        self.with_holder(address, |_, shared| shared.mappings.add(address, mapping));
    }

    pub(crate) fn remove_mapping(&self, address: usize) -> Option<Mapping> {
        self.with_holder(address, |_, shared| shared.mappings.remove(address))?
    }

    /// Calls `action` with the start of the allocation that holds an address, and that allocation.
    fn with_holder<T>(&self, address: usize, action: impl FnOnce(usize, &mut Shared) -> T) -> Option<T> {
        self.0.lock().holder(address).map(|(start, shared)| action(start, shared))
    }

    /// Shows the device's bytes to a command that is about to run.
    pub(crate) fn lend(&self, request: LoanRequest) -> Loan<'_> {
        let heap = &mut *self.0.lock();
        heap.loans += 1;
        if request.needs_all {
            let shown = heap.allocations.iter_mut().filter_map(|(&start, shared)| shared.show().then_some(start));
            heap.shown.extend(shown);
        }
        let mut arguments = SmallVec::new();
        for (addresses, may_write) in request.uses {
            let Some((start, shared)) = heap.holder(addresses.start) else { continue };
            shared.show();
            let Some(coarse) = &mut shared.coarse else { continue };
            if may_write {
                coarse.expect_write(&addresses);
            }
            if request.needs_all {
                coarse.count_launch(true);
                arguments.push(start);
            }
            heap.shown.insert(start);
        }
        Loan { heap: self, arguments }
    }

    /// Notes that a map command runs, under its loan.
    pub(crate) fn open_mapping(&self, addresses: Range<usize>, flags: MapFlags) {
        self.with_holder(addresses.start, |_, shared| {
            let is_whole = addresses.len() == shared.size;
            shared.coarse.as_mut().map(|coarse| coarse.open_mapping(addresses, flags, is_whole))
        });
    }

    /// Notes that an unmap command runs, under its loan.
    pub(crate) fn close_mapping(&self, addresses: Range<usize>, flags: MapFlags) {
        if let Some(coarse) = self.0.lock().coarse_at(addresses.start) {
            coarse.close_mapping(addresses, flags);
        }
    }

    /// Takes the device's bytes out of the host's sight, except those that it has mapped. This waits for the host to learn
    /// that a command has ended, so that a row of commands pays for it once.
    pub(crate) fn hide_from_host(&self) {
        self.0.lock().hide_unless_lent();
    }

    /// The bytes from `address` to the end of its allocation, if it is in one.
    pub fn room_at(&self, address: usize) -> Option<usize> {
        self.extent_at(address).map(|extent| extent.end - address)
    }

    /// Checks what can be known of a range: memory from the host's own allocator is shared too.
    pub fn check_range(&self, name: &str, address: usize, size: usize) -> Result<()> {
        ensure!(address != 0, CL_INVALID_VALUE, "{name} is null");
        let room = self.room_at(address).unwrap_or(usize::MAX - address);
        ensure!(size <= room, CL_INVALID_VALUE, "size is {size}, but {name} has {room} bytes");
        Ok(())
    }
}
