//! The table of the objects that a launch's pointers may reach, with their bounds and their shadow.

use std::ops::Range;
use std::sync::Arc;

use clift_abi::check::{ANYWHERE, FIRST_ARGUMENT, FOREIGN, NOWHERE, ObjectRow};
use clift_abi::image::{KEY_COMPONENT_BITS, KEY_COMPONENT_STRIDE, KEY_PIXEL_SIZE};
use clift_codegen::LaunchArgument;
use clift_codegen::ir::Space;
use clift_device::CoreFeature;
use clift_frontend::ParameterKind;
use clift_frontend::checks::ObjectUse;
use clift_system::pages::Pages;

use super::finding::ForeignMemory;
use super::separation::{self, Separation};
use super::session::CheckedLaunch;
use super::shadow::Shadow;
use super::stamps::Stamps;
use super::written;
use crate::memory::Kind;
use crate::storage::{Grain, MemFlags, SvmFacts};
use crate::{Memory, Result};

/// Addresses below this come from null pointers.
const FIRST_ADDRESS: u64 = 4096;
/// No CPU gives a process an address above this.
const LAST_ADDRESS: u64 = 1 << 57;

/// An object of which all may be read and written.
fn bounded_object(start: u64, before: u64, size: u64) -> ObjectRow {
    ObjectRow { start, before, size, writable: size, ..ObjectRow::default() }
}

/// The object of a pointer into memory that the driver does not know.
fn unbounded_object(start: u64) -> ObjectRow {
    bounded_object(start, start.saturating_sub(FIRST_ADDRESS), LAST_ADDRESS.saturating_sub(start))
}

fn holds(object: &ObjectRow, address: u64) -> bool {
    address.wrapping_sub(object.start).wrapping_add(object.before) < object.before + object.size
}

/// An object in global memory, as a part of something that has a shadow. Several may be views of one.
struct View {
    object: u32,
    shadow: Arc<Shadow>,
    /// The size of the whole, and the offset in it of the object's `start`.
    whole_size: usize,
    offset: usize,
    /// The driver sees every write of the whole, so it knows which bytes have a value.
    is_followed: bool,
    is_image: bool,
}

#[derive(Default)]
pub struct Objects {
    rows: Vec<ObjectRow>,
    /// The objects that stand for whole SVM allocations, in the order of their addresses.
    allocations: Range<usize>,
    may_reach_host: bool,
    /// The shadow that the rows point into.
    pages: Vec<Arc<Pages>>,
    pub has_cells: bool,
    pub groups_share_cells: bool,
    pub gaps: Vec<&'static str>,
}

impl Objects {
    pub fn new(launch: &CheckedLaunch, stamps: Stamps) -> Result<Self> {
        let mut objects = Self::default();
        let views = objects.describe(launch);
        if launch.kernel.tracking.enabled {
            objects.attach_marks(&views)?;
            if stamps.count != 0 {
                objects.attach_cells(launch, views, stamps.generation)?;
            }
        }
        Ok(objects)
    }

    pub fn rows(&self) -> &[ObjectRow] {
        &self.rows
    }

    pub fn row(&self, number: u32) -> ObjectRow {
        self.rows.get(number as usize).copied().unwrap_or_default()
    }

    pub fn is_allocation(&self, number: u32) -> bool {
        self.allocations.contains(&(number as usize))
    }

    /// Fills in the bounds and rights of all objects.
    fn describe(&mut self, launch: &CheckedLaunch) -> Vec<View> {
        let program = &launch.kernel.program;
        let tables = &program.tables;
        let svm = &launch.context.svm;
        self.rows = vec![ObjectRow::default(); tables.first_variable as usize];
        // A write to an unknown image is taken to store red.
        self.rows[ANYWHERE as usize] = ObjectRow { components: 1, ..unbounded_object(FIRST_ADDRESS) };
        let mut views = Vec::new();
        let mut has_raw_pointers = false;
        for (index, (parameter, value)) in launch.signature.parameters.iter().zip(launch.values).enumerate() {
            let object = FIRST_ARGUMENT + index as u32;
            let memory = launch.memories.iter().find(|&&(at, _)| at == index).map(|&(_, memory)| memory);
            match (parameter.kind, value, memory) {
                (_, &LaunchArgument::Local(size), _) => self.rows[object as usize] = bounded_object(0, 0, size),
                (_, _, Some(memory)) => views.extend(self.describe_memory(launch, index, memory)),
                (ParameterKind::Global | ParameterKind::Constant, &LaunchArgument::Word(address @ 1..), None) => {
                    has_raw_pointers = true;
                    match svm.facts_at(address as usize) {
                        Some(allocation) => views.push(self.describe_allocation(object, address, &allocation)),
                        None => self.rows[object as usize] = unbounded_object(address),
                    }
                }
                _ => {}
            }
        }
        for (variable, shadow) in tables.variables.iter().zip(&program.shadows) {
            if variable.space == Space::Global {
                let (object, whole_size) = (self.rows.len() as u32, variable.size as usize);
                views.push(View {
                    object,
                    shadow: shadow.clone(),
                    whole_size,
                    offset: 0,
                    is_followed: false,
                    is_image: false,
                });
            }
            self.rows.push(bounded_object(0, 0, variable.size));
        }
        let allocations = if tables.has_stray_pointers { svm.all_facts() } else { Vec::new() };
        self.allocations = self.rows.len()..self.rows.len() + allocations.len();
        self.rows.resize(self.allocations.end, ObjectRow::default());
        for (object, allocation) in (self.allocations.start as u32..).zip(&allocations) {
            if !launch.kernel.notes_writes(0, None) {
                written::note_whole_allocation(allocation);
            }
            views.push(self.describe_allocation(object, allocation.extent.start as u64, allocation));
        }

        // OpenCL C 1.x has no SVM, so there only a program that shows that it uses some is taken to share the host's memory.
        let uses_svm = tables.knows_svm || has_raw_pointers || !allocations.is_empty();
        self.may_reach_host = uses_svm && launch.context.features().has(CoreFeature::FineGrainSystemSvm)
            || tables.reaches_driver_memory
            || Memory::has_given_device_address();
        views
    }

    fn describe_memory(&mut self, launch: &CheckedLaunch, index: usize, memory: &Memory) -> Option<View> {
        let object = FIRST_ARGUMENT + index as u32;
        let row = &mut self.rows[object as usize];
        let (root, offset) = memory.root();
        let is_image = matches!(memory.kind(), Kind::Image(_));
        match (memory.kind(), &launch.values[index]) {
            (Kind::Buffer, _) => {
                *row = bounded_object(memory.address() as u64, 0, memory.size() as u64);
                row.writable *= u64::from(!memory.flags().intersects(MemFlags::CONSTANT));
                row.is_write_only = memory.flags().contains(MemFlags::WRITE_ONLY).into();
                written::note_buffer_on_svm(launch.context, root);
            }
            (Kind::Image(_), &LaunchArgument::Described { key, .. }) => {
                let is_stored =
                    |component: &u32| KEY_COMPONENT_BITS.get(key >> (component * KEY_COMPONENT_STRIDE)) != 0;
                // Intensity and luminance are read as several components, and written from red.
                let fields =
                    |component: u32| key >> (component * KEY_COMPONENT_STRIDE) & ((1 << KEY_COMPONENT_STRIDE) - 1);
                let stored =
                    (0..4).filter(is_stored).filter(|&component| component == 0 || fields(component) != fields(0));
                row.components = stored.map(|component| 1 << component).sum();
                row.pixel_size = 1 << KEY_PIXEL_SIZE.get(key);
                if !launch.kernel.tracking.marked_images.contains(&object) || !written::has_plain_pixels(memory) {
                    let gap = "the pixels of an image are not followed, since it has mipmaps, lies in a buffer, or is chosen as the kernel runs";
                    self.gaps.extend(launch.kernel.tracking.enabled.then_some(gap));
                    return None;
                }
            }
            _ => return None,
        }
        let shadow = root.tool_state::<Arc<Shadow>>().clone();
        Some(View {
            object,
            shadow,
            whole_size: root.size(),
            offset,
            is_followed: written::is_followed(root),
            is_image,
        })
    }

    fn describe_allocation(&mut self, object: u32, address: u64, allocation: &SvmFacts) -> View {
        let Range { start, end } = allocation.extent;
        self.rows[object as usize] = bounded_object(address, address - start as u64, end as u64 - address);
        View {
            object,
            shadow: allocation.tool_state::<Arc<Shadow>>().clone(),
            whole_size: end - start,
            offset: address as usize - start,
            is_followed: allocation.grain == Grain::Coarse,
            is_image: false,
        }
    }

    fn attach_marks(&mut self, views: &[View]) -> Result<()> {
        for view in views.iter().filter(|view| view.is_followed) {
            if let Some(marks) = view.shadow.marks(view.whole_size)? {
                self.rows[view.object as usize].has_value = (marks.start() + view.offset) as u64;
                self.pages.push(marks);
            }
        }
        Ok(())
    }

    /// Gives cells to the objects in which the launch may have a race.
    fn attach_cells(&mut self, launch: &CheckedLaunch, mut views: Vec<View>, generation: u32) -> Result<()> {
        let races = &launch.kernel.tracking.races;
        views.sort_by_key(|view| Arc::as_ptr(&view.shadow));
        for views in views.chunk_by(|one, other| Arc::ptr_eq(&one.shadow, &other.shadow)) {
            let uses_of = |view: &'_ View| {
                let (object, offset) = (view.object, view.offset);
                let objects = [object, if view.is_image { object } else { ANYWHERE }];
                races.uses.iter().filter(move |it| objects.contains(&it.object)).map(move |it| (it, offset))
            };
            let uses: Vec<(&ObjectUse, usize)> = views.iter().flat_map(uses_of).collect();
            if !uses.iter().any(|(it, _)| it.writes) || uses.iter().all(|(it, _)| it.is_atomic) {
                continue;
            }
            let separation = separation::of(&uses, launch.range, launch.values);
            if separation == Separation::Items {
                continue;
            }
            self.has_cells = true;
            self.groups_share_cells |= separation == Separation::None;
            let (cells, plane) = views[0].shadow.cells(views[0].whole_size, generation.into())?;
            for view in views {
                let row = &mut self.rows[view.object as usize];
                let shift = if view.is_image { 0 } else { races.global_shift };
                if (row.start | view.offset as u64).trailing_zeros() < shift {
                    self.gaps
                        .push("races are not looked for in memory that is less aligned than what the kernel writes");
                    continue;
                }
                row.cells = (cells.start() + (view.offset >> shift) * size_of::<u32>()) as u64;
                row.plane = plane as u64;
            }
            self.pages.push(cells);
        }
        Ok(())
    }

    /// The object that an address lies in, and why the device may not use the address, if it may not.
    pub fn find(&self, launch: &CheckedLaunch, address: u64) -> (u32, Option<ForeignMemory>) {
        // A buffer may be passed twice, in part or with fewer rights, so the most generous view counts. An argument that
        // points into unknown memory reaches to the last address.
        let arguments = (FIRST_ARGUMENT..).zip(&self.rows[FIRST_ARGUMENT as usize..][..launch.values.len()]);
        let holders = arguments.filter(|(_, row)| row.start != 0 && row.size < LAST_ADDRESS / 2 && holds(row, address));
        if let Some((number, _)) = holders.max_by_key(|(_, row)| (row.writable, row.is_write_only == 0, row.size)) {
            return (number, None);
        }
        let allocations = &self.rows[self.allocations.clone()];
        let nearest = allocations.partition_point(|row| row.start <= address).checked_sub(1);
        if let Some(index) = nearest.filter(|&index| holds(&allocations[index], address)) {
            return ((self.allocations.start + index) as u32, None);
        }
        let is_in_value = |value: &LaunchArgument| matches!(value, LaunchArgument::Bytes(bytes) if bytes.as_ptr_range().contains(&(address as *const u8)));
        if address < FIRST_ADDRESS {
            (NOWHERE, None)
        } else if launch.context.svm.facts_at(address as usize).is_some_and(|facts| facts.is_freed) {
            (FOREIGN, Some(ForeignMemory::Released))
        } else if self.may_reach_host || launch.program_data.contains(&address) || launch.values.iter().any(is_in_value)
        {
            (ANYWHERE, None)
        } else if launch.context.features().has(CoreFeature::FineGrainSystemSvm) {
            // This device can make the access, so the program's results stay as they are.
            (ANYWHERE, Some(ForeignMemory::Unknown))
        } else {
            (FOREIGN, Some(ForeignMemory::Unknown))
        }
    }
}
