//! Runs compiled code over a range.

use std::ops::Range;
use std::sync::Arc;

use clift_abi::scratch::{LOCAL_MEMORY_OFFSET, SCRATCH_ALIGN, SCRATCH_PADDING};
use clift_device::JUNK_WORD;
use smallvec::SmallVec;

use super::code::LoadedCode;
use super::debugging::DebuggedTask;
use super::kernel::{CompiledVariant, Specialization};
use super::stages::{TierPath, TierUp};
use super::tiering::SlicePlan;
use crate::analysis::constructs::Constructs;
use crate::context::TaskContext;
use crate::passes::lower::frame::MemoryLayout;
use crate::passes::specialize::bind::Binding;
use crate::plan::{NdRange, Plan};

/// The alignment of `long16`.
const LOCAL_ALIGN: u64 = 128;

/// One argument of a launch.
#[derive(Clone, Debug)]
pub enum LaunchArgument {
    /// A scalar's bits, or an address.
    Word(u64),
    /// A vector or struct.
    Bytes(Arc<[u8]>),
    /// This many bytes of local memory.
    Local(u64),
    /// A word that the code is specialized on, such as a sampler.
    Fixed(u64),
    /// The address of a descriptor whose first word is `key`, on which the code is specialized.
    Described { address: u64, key: u64 },
}

impl LaunchArgument {
    pub(super) fn binding(&self) -> Binding {
        match *self {
            Self::Word(_) | Self::Bytes(_) => Binding::Free,
            Self::Local(_) => Binding::Local,
            Self::Fixed(word) => Binding::Fixed(word),
            Self::Described { key, .. } => Binding::Key(key),
        }
    }
}

/// What a launch gives its kernel.
#[derive(Clone, Copy)]
pub struct LaunchInputs<'a> {
    pub range: &'a NdRange,
    pub arguments: &'a [LaunchArgument],
    /// A bit for each argument that is the address of a buffer which overlaps no other argument's.
    pub separate_buffers: u64,
    /// The word that host functions get.
    pub environment: u64,
}

/// A kernel with its range and arguments, cut into tasks: work-groups, or tiles where the kernel cannot tell.
#[derive(Clone)]
pub struct Launch {
    compiled: Arc<CompiledVariant>,
    /// Present while faster code may yet take over.
    path: Option<TierPath>,
    /// The context's addresses in scratch memory are offsets until a thread runs the launch.
    context: TaskContext,
    /// The alignment of local memory, which is more than the scratch's where a variable asks for that.
    local_align: u64,
    tile: [u64; 3],
    tiles: [u64; 3],
    words: SmallVec<[u64; 8]>,
    /// What `words` points to.
    _bytes: Vec<Arc<[u8]>>,
}

impl Launch {
    pub(super) fn new(
        specialization: Arc<Specialization>,
        compiled: Arc<CompiledVariant>,
        local_variables: MemoryLayout,
        plan: Plan,
        LaunchInputs { arguments, separate_buffers, environment, .. }: LaunchInputs,
    ) -> Self {
        let Plan { range, tile, .. } = plan;
        let mut scratch = MemoryLayout::default();
        scratch.reserve(LOCAL_MEMORY_OFFSET as u64, 1);
        let local_start = scratch.reserve(local_variables.end(), SCRATCH_ALIGN as u64);
        let mut bytes = Vec::new();
        let words = arguments.iter().map(|argument| match argument {
            LaunchArgument::Word(word)
            | LaunchArgument::Fixed(word)
            | LaunchArgument::Described { address: word, .. } => *word,
            LaunchArgument::Local(size) => scratch.reserve(*size, LOCAL_ALIGN) - local_start,
            LaunchArgument::Bytes(contents) => {
                bytes.push(Arc::clone(contents));
                contents.as_ptr() as u64
            }
        });
        let words: SmallVec<_> = words.collect();
        // `Query::GroupScratch` promises this size.
        let collective = if compiled.constructs.contains(Constructs::GROUP_SCRATCH) {
            16 * range.local.iter().product::<u64>() + 448
        } else {
            0
        };
        let group_scratch = scratch.reserve(collective, LOCAL_ALIGN);
        let local_end = scratch.end();

        let count = |size: [u64; 3]| std::array::from_fn(|d| range.global[d].div_ceil(size[d]));
        let context = TaskContext {
            enqueued_size: range.local,
            global_size: range.global,
            groups: count(range.local),
            offset: range.offset,
            dimensions: range.dimensions.into(),
            group_scratch,
            local_start,
            local_end,
            environment,
            data: compiled.program.data_address(),
            ..TaskContext::default()
        };
        let local_align = local_variables.align().max(SCRATCH_ALIGN as u64);
        let path = TierPath::new(specialization, compiled.clone(), plan, &words, separate_buffers);
        let mut launch = Self { compiled, path, context, local_align, tile, tiles: count(tile), words, _bytes: bytes };
        launch.catch_up();
        launch
    }

    /// Switches to the best code that there is, past each stage that has its winner.
    fn catch_up(&mut self) {
        while let Some(path) = &self.path
            && let Some((code, is_final)) = path.stage.tiering.best()
        {
            self.compiled = code;
            if !is_final {
                break;
            }
            self.path = path.after(&self.compiled, &self.words);
        }
        self.lay_out_frames();
    }

    /// Puts the frames of the launch's code after local memory.
    fn lay_out_frames(&mut self) {
        let CompiledVariant { variant, constructs, frame, ref code, .. } = *self.compiled;
        let frames = if constructs.intersects(Constructs::SUSPENDING) { variant.batches(self.tile) } else { 1 };
        let mut scratch = MemoryLayout::default();
        // One byte parts the two, so that a pointer to the end of local memory is not a private one.
        scratch.reserve(self.context.local_end.saturating_add(1), 1);
        let align = frame.align().min(SCRATCH_ALIGN as u64);
        self.context.private_start = scratch.reserve(frame.stride().saturating_mul(frames), align);
        self.context.private_end = scratch.end();
        self.context.hosts = code.hosts();
    }

    /// The same launch for one thread, whose counters of coverage start at this address.
    pub fn with_counters(&self, counters: *mut u64) -> Self {
        Self { context: TaskContext { counters: counters as u64, ..self.context }, ..self.clone() }
    }

    /// Whether faster code may yet take over from this launch's.
    pub fn can_tier_up(&self) -> bool {
        self.path.is_some()
    }

    /// Whether the launch has the optimizing tier's code.
    pub fn is_optimized(&self) -> bool {
        self.compiled.back_end.is_optimizing()
    }

    /// Gives the right to make the next optimized code at once, unless another caller has it.
    pub fn hurry(&self) -> Option<TierUp> {
        let path = self.path.as_ref()?;
        path.stage.tiering.hurry().map(|variant| TierUp { variant, path: path.clone() })
    }

    /// The same tasks on faster code, or in a later stage, if there is one by now.
    pub fn with_faster_code(&self) -> Option<Self> {
        let (code, is_final) = self.path.as_ref()?.stage.tiering.best()?;
        (is_final || !Arc::ptr_eq(&code, &self.compiled)).then(|| {
            let mut launch = self.clone();
            launch.catch_up();
            launch
        })
    }

    /// Takes some tasks from the start of a range, and has `run` run them and give the nanoseconds that it took. It is
    /// also told whether they are a turn in a trial. One caller gets the right to make optimized code, once that is
    /// likely to repay its cost.
    ///
    /// # Panics
    /// If the launch cannot tier up.
    pub fn run_slice<E>(
        &self,
        tasks: &mut Range<u64>,
        run: impl FnOnce(&Self, Range<u64>, bool) -> Result<u64, E>,
    ) -> Result<Option<TierUp>, E> {
        let path = self.path.as_ref().expect("the launch can tier up");
        let tiering = &path.stage.tiering;
        let items_in_task: u64 = self.tile.iter().product();
        let items = |tasks: u64| tasks.saturating_mul(items_in_task);
        let SlicePlan { items: wanted, on_trial } = tiering.plan_slice(items(tasks.end - tasks.start));
        let count = wanted.div_ceil(items_in_task).max(1);
        let slice = tasks.start..tasks.start + count;
        tasks.start = slice.end;

        let Some(code) = on_trial else {
            let due = tiering.add_time(run(self, slice, false)?, items(count), items(self.tasks()));
            return Ok(due.map(|variant| TierUp { variant, path: path.clone() }));
        };
        let mut launch = Self { compiled: code.clone(), ..self.clone() };
        launch.lay_out_frames();
        if let Some((winner, candidates_left)) = tiering.add_turn(&code, items(count), run(&launch, slice, true)?) {
            path.remember(&winner, candidates_left);
        }
        Ok(None)
    }

    /// Where the machine code lies, for profilers.
    pub fn addresses(&self) -> Range<usize> {
        self.compiled.code.addresses()
    }

    /// Whether an instruction at this address would be the kernel's.
    pub fn has_code_at(&self, address: usize) -> bool {
        self.code_at(address).is_some()
    }

    fn code_at(&self, address: usize) -> Option<&LoadedCode> {
        let copy = self.compiled.debugged.as_ref().and_then(|debugged| debugged.chosen.as_ref()).map(|(_, copy)| copy);
        std::iter::once(&self.compiled.code).chain(copy).find(|code| code.addresses().contains(&address))
    }

    /// Whether the launch has the debugging tier's code.
    pub fn is_for_debugger(&self) -> bool {
        self.compiled.debugged.is_some()
    }

    pub fn tasks(&self) -> u64 {
        self.tiles.iter().fold(1, |total, &count| total.saturating_mul(count))
    }

    /// The bytes of local and private memory that each thread needs.
    pub fn scratch_size(&self) -> usize {
        self.stacks().map_or(self.memory_size(), |stacks| stacks.end) as usize
    }

    /// Where in the scratch the batches' stacks lie, if they have their own. They follow everything else.
    fn stacks(&self) -> Option<Range<u64>> {
        let CompiledVariant { variant, constructs, debugged, .. } = &*self.compiled;
        let each = debugged.as_ref().filter(|_| constructs.intersects(Constructs::SUSPENDING))?.stack_size();
        let mut scratch = MemoryLayout::default();
        scratch.reserve(self.memory_size(), 1);
        let start = scratch.reserve(each.saturating_mul(variant.batches(self.tile)), SCRATCH_ALIGN as u64);
        Some(start..scratch.end())
    }

    fn memory_size(&self) -> u64 {
        let slack = |align: u64| align.saturating_sub(SCRATCH_ALIGN as u64);
        let room = SCRATCH_PADDING + slack(self.local_align) + slack(self.compiled.frame.align());
        self.context.private_end.saturating_add(room)
    }

    /// Where local memory lies if the scratch starts at this address.
    pub fn local_memory(&self, scratch: *const u8) -> Range<usize> {
        let (context, _) = self.place_in(scratch as u64);
        context.local_start as usize..context.local_end as usize
    }

    /// The addresses of the program's global and constant variables.
    pub fn program_data(&self) -> Range<u64> {
        self.compiled.program.data_addresses()
    }

    /// The context with addresses in place of its offsets into the scratch, and how many bytes at the scratch's start
    /// it skips to align local memory.
    fn place_in(&self, scratch: u64) -> (TaskContext, usize) {
        let mut context = TaskContext { arguments: self.words.as_ptr() as u64, ..self.context };
        let gap = |address: u64, align: u64| address.next_multiple_of(align.max(1)) - address;

        let skipped = gap(scratch + context.local_start, self.local_align);
        let local_shift = scratch + skipped;
        context.local_start += local_shift;
        context.group_scratch += local_shift;
        context.local_end += local_shift;

        let private_shift = local_shift + gap(local_shift + context.private_start, self.compiled.frame.align());
        context.private_start += private_shift;
        context.private_end += private_shift;
        (context, skipped as usize)
    }

    /// Fills a task's local memory and the frame of its first batch. The front end gives small private variables junk of
    /// their own. In large ones, later batches find what earlier ones left, as on a GPU.
    ///
    /// # Safety
    /// The context is placed in a scratch that is for this call alone.
    unsafe fn fill_with_junk(&self, context: &TaskContext) {
        let local = context.local_start..context.local_end;
        let first_frame = context.private_start..context.private_start + self.compiled.frame.stride();
        for bytes in [local, first_frame] {
            let words = (bytes.end - bytes.start).div_ceil(size_of::<u32>() as u64);
            // SAFETY: both start at a word's boundary, and the scratch's padding has room for the rest of a last word.
            unsafe { std::slice::from_raw_parts_mut(bytes.start as *mut u32, words as usize) }.fill(JUNK_WORD);
        }
    }

    /// Whether the instruction at this address stands for a line of the source. Some only run the loops over batches.
    pub fn has_line(&self, address: usize) -> bool {
        self.code_at(address).and_then(|code| code.locate(address)).is_some_and(|(_, distance)| distance == 0)
    }

    /// The source line of the instruction at this address, or of the nearest with a line, if it is in this launch's code.
    pub fn locate(&self, address: usize) -> Option<(&str, u32)> {
        let (location, _) = self.code_at(address)?.locate(address)?;
        Some((self.compiled.program.module.files.get(location.file)?, location.line))
    }

    /// Runs tasks on this thread. The call holds no lock and owns nothing, so a fault handler may abandon its frames.
    ///
    /// # Safety
    /// The kernel runs with the process's rights on the addresses that it was given. `scratch` is aligned to
    /// [`SCRATCH_ALIGN`], and `scratch_size` bytes there are for this call alone. The floating-point mode is the
    /// default.
    pub unsafe fn run(&self, tasks: Range<u64>, scratch: *mut u8) {
        let (mut context, skipped) = self.place_in(scratch as u64);
        if skipped > 0 {
            // Checking mode keeps its shadow at a fixed distance below local memory, and needs zeros there.
            // SAFETY: `scratch_size` counts the bytes that may be skipped.
            unsafe { scratch.write_bytes(0, skipped) };
        }
        let [columns, rows, _] = self.tiles;
        let entry = self.compiled.code.entry();
        let is_plain = !self.compiled.program.settings.liberties.junk && self.compiled.debugged.is_none();
        let mut task = tasks.start;
        while task < tasks.end {
            // A task may take only tens of nanoseconds, so those of one row change as little of the context as they can.
            let mut column = task % columns;
            let end = columns.min(column + (tasks.end - task));
            self.move_to(&mut context, 1, task / columns % rows);
            self.move_to(&mut context, 2, task / columns / rows);
            task += end - column;
            while column < end {
                self.move_to(&mut context, 0, column);
                // SAFETY: the code was compiled for this plan and these bindings, and the caller vouches for the memory.
                unsafe { if is_plain { entry(&context) } else { self.run_with_care(&context, scratch) } }
                column += 1;
            }
        }
        #[cfg(target_arch = "x86_64")]
        if self.compiled.variant.non_temporal {
            // SAFETY: every x86-64 CPU has it. Later stores, which say that the tasks are done, now cannot overtake.
            unsafe { std::arch::x86_64::_mm_sfence() };
        }
    }

    /// Makes a context that of the task with this index in a dimension.
    #[inline(always)]
    fn move_to(&self, context: &mut TaskContext, dimension: usize, index: u64) {
        let size = self.tile[dimension];
        let first = index * size;
        // A tile that is not a group is seen as one only where groups are one work-item wide.
        context.group_id[dimension] = if size == context.enqueued_size[dimension] { index } else { first };
        context.first_id[dimension] = context.offset[dimension] + first;
        context.size[dimension] = size.min(context.global_size[dimension] - first);
    }

    /// Runs one task that starts with junk in its memory, or that a debugger may stop in.
    ///
    /// # Safety
    /// As for [`Self::run`], and the context is placed in that scratch.
    unsafe fn run_with_care(&self, context: &TaskContext, scratch: *mut u8) {
        let CompiledVariant { program, variant, code, frame, debugged, .. } = &*self.compiled;
        if program.settings.liberties.junk {
            // SAFETY: the context's addresses lie in the scratch, which the caller vouches for.
            unsafe { self.fill_with_junk(context) };
        }
        let stacks = self.stacks().map(|stacks| scratch as u64 + stacks.start);
        // SAFETY: the caller vouches for the code and the memory.
        unsafe {
            match debugged {
                None => code.entry()(context),
                Some(debugged) => {
                    DebuggedTask { debugged, code, variant: *variant, context, frame_size: frame.stride(), stacks }
                        .run()
                }
            }
        }
    }
}
