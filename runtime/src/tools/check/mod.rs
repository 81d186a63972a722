//! Checking mode at run time: the tables that a launch's checks read, and the reports that their failures become.
//!
//! `clift_abi::check` defines those tables.

#[allow(unsafe_code)]
mod failures;
mod finding;
mod report;
#[allow(unsafe_code)]
mod shadow;
mod stopped;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clift_abi::ConstantPointer;
use clift_abi::check::{ANYWHERE, BARRIER_ROW_WORDS, BARRIER_ROWS, FIRST_ARGUMENT, LaunchHeader, ObjectRow, PLANES};
use clift_abi::scratch::{LOCAL_MEMORY_OFFSET, SCRATCH_ALIGN};
use clift_codegen::ir::Space;
use clift_codegen::{LaunchArgument, NdRange};
use clift_frontend::checks::{Site, Tables, Tracking};
use clift_frontend::{ParameterKind, Signature};
use clift_report::Kind;
use clift_system::pages::Pages;
use clift_system::sync::Lock;
use finding::Finding;
use shadow::Shadow;
pub use stopped::Stopped;
pub use written::{WrittenBytes, written_bytes};

use crate::storage::MemFlags;
use crate::tools::reporting;
use crate::tools::sources::Sources;
use crate::{Context, Memory, Result};

/// Addresses below this come from null pointers.
const FIRST_ADDRESS: u64 = 4096;
/// No CPU gives a process an address above this.
const LAST_ADDRESS: u64 = 1 << 57;
/// The most that alignment and the builtin library's own scratch add to a kernel's local memory.
const LOCAL_OVERHEAD: usize = 64 << 10;
const CACHE_LINE: usize = 64;
/// The rows that work-items sign at barriers, at the start of a thread's shadow.
const BARRIER_BYTES: usize = (BARRIER_ROWS * BARRIER_ROW_WORDS) as usize * size_of::<u32>();

/// What a program's checks refer to.
pub struct ProgramChecks {
    tables: Tables,
    sources: Arc<Sources>,
    /// A shadow for each variable. Only those of variables in global memory are used.
    shadows: Vec<Shadow>,
}

impl ProgramChecks {
    pub fn new(tables: Tables, sources: Arc<Sources>) -> Arc<Self> {
        Arc::new(Self { shadows: tables.variables.iter().map(|_| Shadow::default()).collect(), tables, sources })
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

    pub fn may_write_argument(&self, index: usize) -> bool {
        !self.tracking.enabled || self.writes(FIRST_ARGUMENT as usize + index)
    }

    /// Whether any kernel of the program has an atomic operation.
    pub fn has_atomics(&self) -> bool {
        self.program.tables.sites.iter().any(|site| site.action == clift_frontend::checks::Action::Atomic)
    }

    fn writes(&self, object: usize) -> bool {
        [ANYWHERE, object as u32].iter().any(|object| self.tracking.written.contains(object))
    }
}

/// Tells checking mode of the end of a launch. One whose kernel has no checks has no session.
pub fn launch_ended(kernel: &str, session: Option<&Session>) {
    session.into_iter().flat_map(Session::reports).for_each(reporting::report);
    reporting::launch_ended(kernel, session.is_some());
}

pub fn kernel_stopped(kernel: &str, site: clift_report::Site, sentence: &str) {
    reporting::report(stopped::report_of_stop(kernel, site, sentence));
}

/// An object of which all may be read and written.
fn bounded_object(start: u64, before: u64, size: u64) -> ObjectRow {
    ObjectRow { start, before, readable: size, writable: size, ..ObjectRow::default() }
}

/// The object of a pointer into memory that the driver does not know.
fn unbounded_object(start: u64) -> ObjectRow {
    bounded_object(start, start.saturating_sub(FIRST_ADDRESS), LAST_ADDRESS.saturating_sub(start))
}

/// One launch, as far as its checks need to know it.
pub struct CheckedLaunch<'a> {
    pub kernel: &'a KernelChecks,
    pub signature: &'a Signature,
    pub context: &'a Context,
    pub range: &'a NdRange,
    pub values: &'a [LaunchArgument],
    /// Each memory object, with its argument's index.
    pub memories: Vec<(usize, &'a Memory)>,
    pub local_size: usize,
    pub scratch_size: usize,
}

/// The checks of one run of a launch. It must stay in place while that runs.
#[repr(C)]
pub struct Session<'a> {
    /// It comes first, so that the pointer by which kernels find it also leads the driver to the session.
    header: LaunchHeader,
    launch: CheckedLaunch<'a>,
    objects: Vec<ObjectRow>,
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
        let shadow_size = (BARRIER_BYTES + PLANES as usize * local_plane).next_multiple_of(SCRATCH_ALIGN);
        let header = LaunchHeader {
            thread_shadow: (shadow_size + LOCAL_MEMORY_OFFSET) as u64,
            local_plane: local_plane as u64,
            first_stamp: stamps.first,
            stamp_count,
            ..LaunchHeader::default()
        };
        let mut session = Self { header, launch, objects: Vec::new(), pages: Vec::new(), findings: Lock::default() };
        session.describe_objects();
        let finds_races = stamp_count != 0 && kernel.tracking.finds_races;
        session.attach_shadows(finds_races.then_some(stamps.generation.into()))?;
        session.header.objects = ConstantPointer::new(session.objects.as_ptr());
        Ok(session)
    }

    fn tables(&self) -> &'a Tables {
        &self.launch.kernel.program.tables
    }

    fn site(&self, number: u32) -> Option<&'a Site> {
        self.tables().sites.get(number as usize)
    }

    fn object(&self, number: u32) -> ObjectRow {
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
        self.objects = vec![ObjectRow::default(), unbounded_object(FIRST_ADDRESS)];
        self.objects.extend(signature.parameters.iter().zip(values).map(|(parameter, value)| {
            match (parameter.kind, value) {
                (_, &LaunchArgument::Local(size)) => bounded_object(0, 0, size),
                (ParameterKind::Global | ParameterKind::Constant, &LaunchArgument::Word(address @ 1..)) => {
                    match context.svm.extent_at(address as usize) {
                        Some(extent) => {
                            bounded_object(address, address - extent.start as u64, extent.end as u64 - address)
                        }
                        None => unbounded_object(address),
                    }
                }
                _ => ObjectRow::default(),
            }
        }));
        for (index, buffer) in self.buffers() {
            let object = bounded_object(buffer.address() as u64, 0, buffer.size() as u64);
            let is_read_only = buffer.flags().contains(MemFlags::READ_ONLY);
            self.objects[index] = if is_read_only { ObjectRow { writable: 0, ..object } } else { object };
        }
        self.objects.resize(self.tables().first_variable as usize, ObjectRow::default());
        self.objects.extend(self.tables().variables.iter().map(|variable| bounded_object(0, 0, variable.size)));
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

    /// The pointer for the launch's environment. Nothing writes through it.
    pub fn header_pointer(&self) -> *mut LaunchHeader {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// The zeroed bytes that each thread needs before its scratch memory.
    pub fn thread_shadow_size(&self) -> usize {
        if self.launch.kernel.tracking.needs_thread_shadow { self.header.thread_shadow as usize } else { 0 }
    }
}
