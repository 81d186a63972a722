//! Checking mode at run time: the tables that a launch's checks read, and the reports that their failures become.
//!
//! The layouts here are those of `builtins/library/check`.

#[allow(unsafe_code)]
mod failures;
mod finding;
mod output;
mod report;
#[allow(unsafe_code)]
mod shadow;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clift_codegen::ir::Space;
use clift_codegen::{Argument, NdRange, SCRATCH_ALIGN};
use clift_frontend::checks::{ANYWHERE, FIRST_ARGUMENT, Site, Tables, Tracking};
use clift_frontend::{ParameterKind, Signature};
use clift_report::Kind;
use clift_system::pages::Pages;
use clift_system::sync::Lock;
pub use failures::host_function;
use finding::Finding;
pub use output::{kernel_stopped, launch_ended};
pub use report::Stopped;
use shadow::Shadow;
pub use written::WrittenBytes;

use crate::storage::MemFlags;
use crate::{Context, Memory, Result};

/// Addresses below this come from null pointers.
const FIRST_ADDRESS: u64 = 4096;
/// No CPU gives a process an address above this.
const LAST_ADDRESS: u64 = 1 << 57;
/// Local memory starts no further into a thread's scratch than this. The code generator puts padding before it.
const LOCAL_OFFSET: usize = 4 * SCRATCH_ALIGN;
/// The most that alignment and the builtin library's own scratch add to a kernel's local memory.
const LOCAL_OVERHEAD: usize = 64 << 10;
/// A cell of shadow has three records of two words each. Each word lies in an array of its own, called a plane.
const PLANES: usize = 6;
const CACHE_LINE: usize = 64;
/// The words in a row that work-items sign at a barrier: one for each item of the largest group, and a margin, since the
/// first item signs again after the last. It equals `ARRIVALS` in `shadow.cl`.
const ARRIVAL_WORDS: usize = clift_device::LARGEST_GROUP as usize + 64;
/// Barriers use two rows in turn.
const ARRIVAL_BYTES: usize = 2 * ARRIVAL_WORDS * size_of::<u32>();

/// What a program's checks refer to.
pub struct ProgramChecks {
    tables: Tables,
    /// A shadow for each variable. Only those of variables in global memory are used.
    shadows: Vec<Shadow>,
}

impl ProgramChecks {
    pub fn new(tables: Tables) -> Arc<Self> {
        Arc::new(Self { shadows: tables.variables.iter().map(|_| Shadow::default()).collect(), tables })
    }
}

/// One kernel of a program that has checks.
pub struct KernelChecks {
    program: Arc<ProgramChecks>,
    tracking: Tracking,
}

impl KernelChecks {
    pub fn new(program: &Arc<ProgramChecks>, index: usize) -> Self {
        Self { program: program.clone(), tracking: program.tables.kernels.get(index).cloned().unwrap_or_default() }
    }

    /// Whether the kernel notes each byte that it gives a value.
    pub fn notes_writes(&self) -> bool {
        self.tracking.enabled
    }

    fn writes(&self, object: usize) -> bool {
        [ANYWHERE, object as u32].iter().any(|object| self.tracking.written.contains(object))
    }
}

/// The memory that a pointer may reach: a buffer, an allocation or a variable. It is a row of `OBJECT_WORDS` in `check.h`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Object {
    /// The address that the kernel was given.
    start: u64,
    /// How many bytes before `start` belong to the object.
    before: u64,
    /// How many bytes from `start` on may be read.
    readable: u64,
    /// How many bytes from `start` on may be written.
    writable: u64,
    /// The address of the first shadow cell, or zero if no race is looked for.
    cells: u64,
    /// The bytes from one plane of the cells to the next.
    plane: u64,
    /// The address of the marks that say which bytes have a value, or zero if all have.
    has_value: u64,
}

impl Object {
    fn new(start: u64, before: u64, size: u64) -> Self {
        Self { start, before, readable: size, writable: size, ..Self::default() }
    }

    fn anywhere(start: u64) -> Self {
        Self::new(start, start.saturating_sub(FIRST_ADDRESS), LAST_ADDRESS.saturating_sub(start))
    }

    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start).wrapping_add(self.before) < self.before + self.readable
    }
}

/// What a kernel's checks read of their launch. It is `Launch` in `check.h`.
#[derive(Default)]
#[repr(C)]
struct Header {
    /// The address of the table of objects.
    objects: usize,
    /// A zero that the optimizer cannot fold.
    zero: u64,
    /// How far a thread's own shadow lies before its local memory.
    thread_shadow: usize,
    /// The bytes from one plane of that shadow to the next.
    local_plane: usize,
    first_stamp: u32,
    /// Zero if the launch is too large to give each work-item a stamp.
    stamp_count: u32,
}

/// One launch, as far as its checks need to know it.
pub struct CheckedLaunch<'a> {
    pub kernel: &'a KernelChecks,
    pub signature: &'a Signature,
    pub context: &'a Context,
    pub range: &'a NdRange,
    pub values: &'a [Argument],
    /// Each memory object, with its argument's index.
    pub memories: Vec<(usize, &'a Memory)>,
    pub local_size: usize,
    pub scratch_size: usize,
}

/// The checks of one run of a launch. It must stay in place while that runs.
#[repr(C)]
pub struct Session<'a> {
    header: Header,
    launch: CheckedLaunch<'a>,
    objects: Vec<Object>,
    /// The shadow that `objects` points into.
    pages: Vec<Arc<Pages>>,
    /// What has failed so far, by the site's number and the kind of report.
    findings: Lock<BTreeMap<(u32, Kind), Finding>>,
}

/// The stamps of one launch. A stamp is the number by which shadow memory knows a work-item.
struct Stamps {
    /// A new generation begins, with new shadow, when the stamps run out.
    generation: u32,
    first: u32,
}

/// Reserves stamps that no earlier launch of their generation had.
fn reserve_stamps(count: u32) -> Stamps {
    /// Zero marks a cell that no work-item has touched.
    const FIRST_STAMP: u32 = 1;
    /// The generation is in the upper half, and the next free stamp in the lower.
    static NEXT: AtomicU64 = AtomicU64::new(FIRST_STAMP as u64);
    let find_room = |next: u64| {
        let generation = (next >> 32) as u32;
        let first = next as u32;
        if first.checked_add(count).is_some() {
            Stamps { generation, first }
        } else {
            Stamps { generation: generation.wrapping_add(1), first: FIRST_STAMP }
        }
    };
    let advance = |next| {
        let stamps = find_room(next);
        u64::from(stamps.generation) << 32 | u64::from(stamps.first + count)
    };
    find_room(NEXT.update(Ordering::Relaxed, Ordering::Relaxed, advance))
}

/// One stamp for each work-item, with partial groups counted as whole ones. A launch that would need too many gets none.
fn stamps_needed(range: &NdRange) -> u32 {
    const TOO_MANY: u64 = 1 << 31;
    let padded_sizes = (0..3).map(|axis| range.global[axis].next_multiple_of(range.local[axis]));
    let items = padded_sizes.fold(1, u64::saturating_mul);
    if items < TOO_MANY { items as u32 } else { 0 }
}

impl<'a> Session<'a> {
    pub fn new(launch: CheckedLaunch<'a>) -> Result<Self> {
        let CheckedLaunch { kernel, range, .. } = launch;
        let stamp_count = stamps_needed(range);
        let stamps = reserve_stamps(stamp_count);
        let local_span = launch.scratch_size.min(2 * launch.local_size + LOCAL_OVERHEAD);
        let cells = (local_span >> kernel.tracking.local_shift) + 1;
        // Planes lie an odd number of cache lines apart, so that a cell's words fall into different sets of the cache.
        let local_plane = (cells * size_of::<u32>()).next_multiple_of(2 * CACHE_LINE) + CACHE_LINE;
        let header = Header {
            thread_shadow: (ARRIVAL_BYTES + PLANES * local_plane).next_multiple_of(SCRATCH_ALIGN) + LOCAL_OFFSET,
            local_plane,
            first_stamp: stamps.first,
            stamp_count,
            ..Header::default()
        };
        let mut session = Self { header, launch, objects: Vec::new(), pages: Vec::new(), findings: Lock::default() };
        session.describe_objects();
        let finds_races = stamp_count != 0 && kernel.tracking.finds_races;
        session.attach_shadows(finds_races.then_some(stamps.generation.into()))?;
        session.header.objects = session.objects.as_ptr() as usize;
        Ok(session)
    }

    fn tables(&self) -> &'a Tables {
        &self.launch.kernel.program.tables
    }

    fn site(&self, number: u32) -> Option<&'a Site> {
        self.tables().sites.get(number as usize)
    }

    fn object(&self, number: u32) -> Object {
        self.objects.get(number as usize).copied().unwrap_or_default()
    }

    fn buffers(&self) -> impl Iterator<Item = (usize, &'a Memory)> + use<'a> {
        let signature = self.launch.signature;
        let memories = self.launch.memories.clone();
        let is_pointer = move |index: usize| {
            matches!(signature.parameters[index].kind, ParameterKind::Global | ParameterKind::Constant)
        };
        let buffers = memories.into_iter().filter(move |(index, _)| is_pointer(*index));
        buffers.map(|(index, memory)| (FIRST_ARGUMENT as usize + index, memory))
    }

    fn describe_objects(&mut self) {
        let CheckedLaunch { signature, values, context, .. } = self.launch;
        self.objects = vec![Object::default(), Object::anywhere(FIRST_ADDRESS)];
        self.objects.extend(signature.parameters.iter().zip(values).map(|(parameter, value)| {
            match (parameter.kind, value) {
                (_, &Argument::Local(size)) => Object::new(0, 0, size),
                (ParameterKind::Global | ParameterKind::Constant, &Argument::Word(address @ 1..)) => {
                    match context.svm.extent_at(address as usize) {
                        Some(extent) => {
                            Object::new(address, address - extent.start as u64, extent.end as u64 - address)
                        }
                        None => Object::anywhere(address),
                    }
                }
                _ => Object::default(),
            }
        }));
        for (index, buffer) in self.buffers() {
            let object = Object::new(buffer.address() as u64, 0, buffer.size() as u64);
            let is_read_only = buffer.flags().contains(MemFlags::READ_ONLY);
            self.objects[index] = if is_read_only { Object { writable: 0, ..object } } else { object };
        }
        self.objects.resize(self.tables().first_variable as usize, Object::default());
        self.objects.extend(self.tables().variables.iter().map(|variable| Object::new(0, 0, variable.size)));
    }

    /// Gives the objects their marks of written bytes. With the generation of this launch's stamps, it also gives cells
    /// to those that the kernel may write, so that races are found.
    fn attach_shadows(&mut self, generation: Option<u64>) -> Result<()> {
        let kernel = self.launch.kernel;
        let shift = kernel.tracking.global_shift;
        let mut raced = Vec::new();
        for (index, buffer) in self.buffers().filter(|_| kernel.notes_writes()) {
            let (root, offset) = buffer.root();
            let shadow = root.tool_state::<Shadow>();
            if written::is_followed(root)
                && let Some(marks) = shadow.marks(root.size())?
            {
                self.objects[index].has_value = (marks.start() + offset) as u64;
                self.pages.push(marks);
            }
            // Two arguments may be views of one buffer.
            let mut views = self.buffers().filter(|(_, other)| std::ptr::eq(other.root().0, root));
            if views.any(|(other, _)| kernel.writes(other)) && root.address().trailing_zeros() >= shift {
                raced.push((index, shadow, root.size(), offset));
            }
        }
        let variables = self.tables().variables.iter().zip(&kernel.program.shadows);
        for (index, (variable, shadow)) in (self.tables().first_variable as usize..).zip(variables) {
            if variable.space == Space::Global && kernel.tracking.written.contains(&(index as u32)) {
                raced.push((index, shadow, variable.size as usize, 0));
            }
        }
        let Some(generation) = generation else { return Ok(()) };
        for (index, shadow, size, offset) in raced {
            let (cells, plane) = shadow.cells(size, generation)?;
            self.objects[index].cells = (cells.start() + (offset >> shift) * size_of::<u32>()) as u64;
            self.objects[index].plane = plane as u64;
            self.pages.push(cells);
        }
        Ok(())
    }

    /// The address by which the launch's environment leads the kernel's checks to this session.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// The zeroed bytes that each thread needs before its scratch memory.
    pub fn thread_shadow_size(&self) -> usize {
        if self.launch.kernel.tracking.needs_thread_shadow { self.header.thread_shadow } else { 0 }
    }
}
