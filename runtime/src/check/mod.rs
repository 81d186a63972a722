//! Checking mode at run time: the tables that a launch's checks read, and the reports that their failures become.
//!
//! The layouts here are those of `builtins/library/check`.

mod failures;
mod report;
mod shadow;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clift_codegen::ir::Space;
use clift_codegen::{NdRange, SCRATCH_ALIGN};
use clift_frontend::checks::{ANYWHERE, FIRST_ARGUMENT, Tables, Tracking};
pub use failures::host_function;
use report::{Finding, Kind};
pub use report::{REPORT_KINDS, Stopped, launch_ended};
pub use shadow::Shadow;

use crate::kernel::{ArgumentKind, Signature, Value};
use crate::memory::{MemFlags, Pages};
use crate::process::Lock;
use crate::{Context, Memory, Result};

/// Addresses below this come from null pointers.
const FIRST_ADDRESS: u64 = 4096;
const LAST_ADDRESS: u64 = 1 << 57;
/// Local memory starts no further into a thread's scratch than this.
const LOCAL_OFFSET: usize = 4 * SCRATCH_ALIGN;
const PLANES: usize = 6;
const ARRIVAL_BYTES: usize = 2 * 4160 * size_of::<u32>();

/// What a program's checks refer to.
pub struct Program {
    tables: Tables,
    /// One for each variable, of which only those in global memory are used.
    shadows: Vec<Shadow>,
}

impl Program {
    pub fn new(tables: Tables) -> Arc<Self> {
        Arc::new(Self { shadows: tables.variables.iter().map(|_| Shadow::default()).collect(), tables })
    }
}

/// One kernel of a program that has checks.
pub struct Kernel {
    program: Arc<Program>,
    tracking: Tracking,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, index: usize) -> Self {
        Self { program: program.clone(), tracking: program.tables.kernels.get(index).cloned().unwrap_or_default() }
    }

    fn writes(&self, object: usize) -> bool {
        [ANYWHERE, object as u32].iter().any(|object| self.tracking.written.contains(object))
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Object {
    start: u64,
    before: u64,
    readable: u64,
    writable: u64,
    cells: u64,
    plane: u64,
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

#[derive(Default)]
#[repr(C)]
struct Header {
    objects: usize,
    zero: u64,
    thread_shadow: usize,
    local_plane: usize,
    first_stamp: u32,
    stamp_count: u32,
}

/// One launch, as far as its checks need to know it.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub signature: &'a Signature,
    pub context: &'a Context,
    pub range: &'a NdRange,
    pub values: &'a [Value],
    /// Each memory object, with its argument's index.
    pub memories: &'a [(usize, Arc<Memory>)],
    pub local_size: usize,
    pub scratch_size: usize,
}

/// The checks of one run of a launch. It must stay in place while that runs.
#[repr(C)]
pub struct Session<'a> {
    header: Header,
    launch: Launch<'a>,
    objects: Vec<Object>,
    /// The shadow that `objects` points into.
    pages: Vec<Arc<Pages>>,
    findings: Lock<BTreeMap<(u32, Kind), Finding>>,
}

/// Reserves stamps that no earlier launch of their generation had. A generation is the upper half of the result.
fn reserve_stamps(count: u32) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let place = |next: u64| if (next as u32).checked_add(count).is_some() { next } else { (next | 0xffff_ffff) + 2 };
    let (Ok(next) | Err(next)) =
        NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |next| Some(place(next) + u64::from(count)));
    place(next)
}

impl<'a> Session<'a> {
    pub fn new(launch: Launch<'a>) -> Result<Self> {
        let Launch { kernel, range, .. } = launch;
        let padded = (0..3).map(|axis| range.global[axis].next_multiple_of(range.local[axis]));
        let stamp_count =
            padded.fold(1, u64::saturating_mul).try_into().ok().filter(|&count| count < 1 << 31).unwrap_or(0);
        let stamps = reserve_stamps(stamp_count);
        // Alignment and the library's own scratch come on top of the kernel's local memory.
        let local_span = launch.scratch_size.min(2 * launch.local_size + (64 << 10));
        let cells = (local_span >> kernel.tracking.local_shift) + 1;
        let local_plane = (cells * size_of::<u32>()).next_multiple_of(128) + 64;
        let header = Header {
            thread_shadow: (ARRIVAL_BYTES + PLANES * local_plane).next_multiple_of(SCRATCH_ALIGN) + LOCAL_OFFSET,
            local_plane,
            first_stamp: stamps as u32,
            stamp_count,
            ..Header::default()
        };
        let mut session = Self { header, launch, objects: Vec::new(), pages: Vec::new(), findings: Lock::default() };
        session.describe_objects();
        session.attach_shadows((stamp_count != 0 && kernel.tracking.finds_races).then_some(stamps >> 32))?;
        session.header.objects = session.objects.as_ptr() as usize;
        Ok(session)
    }

    fn tables(&self) -> &'a Tables {
        &self.launch.kernel.program.tables
    }

    fn buffers(&self) -> impl Iterator<Item = (usize, &'a Memory)> + use<'a> {
        let Launch { memories, signature, .. } = self.launch;
        let is_pointer =
            |index: usize| matches!(signature.arguments[index].kind, ArgumentKind::Global | ArgumentKind::Constant);
        let buffers = memories.iter().filter(move |(index, _)| is_pointer(*index));
        buffers.map(|(index, memory)| (FIRST_ARGUMENT as usize + index, &**memory))
    }

    fn describe_objects(&mut self) {
        let Launch { signature, values, context, .. } = self.launch;
        self.objects = vec![Object::default(), Object::anywhere(FIRST_ADDRESS)];
        self.objects.extend(signature.arguments.iter().zip(values).map(|(parameter, value)| {
            match (parameter.kind, value) {
                (_, &Value::Local(size)) => Object::new(0, 0, size),
                (ArgumentKind::Global | ArgumentKind::Constant, &Value::Word(address @ 1..)) => {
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

    /// Races are looked for if there is a generation.
    fn attach_shadows(&mut self, generation: Option<u64>) -> Result<()> {
        let kernel = self.launch.kernel;
        let shift = kernel.tracking.global_shift;
        let mut raced = Vec::new();
        for (index, buffer) in self.buffers() {
            if !kernel.tracking.enabled {
                buffer.note_written(0, buffer.size());
                continue;
            }
            let (root, offset) = buffer.root();
            if let Some(marks) = root.shadow.marks(root.size())? {
                self.objects[index].has_value = (marks.start() + offset) as u64;
                self.pages.push(marks);
            }
            // Two arguments may be views of one buffer.
            let mut views = self.buffers().filter(|(_, other)| std::ptr::eq(other.root().0, root));
            if views.any(|(other, _)| kernel.writes(other)) && root.address().trailing_zeros() >= shift {
                raced.push((index, &root.shadow, root.size(), offset));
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

    /// For the launch's environment.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// The zeroed bytes that each thread needs before its scratch memory.
    pub fn thread_shadow_size(&self) -> usize {
        if self.launch.kernel.tracking.needs_thread_shadow { self.header.thread_shadow } else { 0 }
    }
}
