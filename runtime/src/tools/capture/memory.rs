//! Gathers the memory that a launch can reach, each object once, and copies its bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use clift_capture::{Access, Contents, ImageType, MemoryKind, StoredFile};
use clift_device::ImageFormat;
use opencl_sys::*;

use crate::image::Image;
use crate::memory::Kind;
use crate::storage::MemFlags;
use crate::tools::check::{written_bytes, written_bytes_of_svm};
use crate::{Context, Memory};

/// Where the bytes of each gathered object are. One that shares a parent's has none.
#[derive(Default)]
pub struct Places(Vec<Vec<Range<usize>>>);

fn copy(place: &[Range<usize>]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(place.iter().map(Range::len).sum());
    for run in place {
        // SAFETY: the launch's command keeps its objects alive, and the host must keep what else the kernel can reach.
        bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(run.start as *const u8, run.len()) });
    }
    bytes
}

impl Places {
    /// Whether two objects lie in the same bytes, though neither was made from the other. The host can arrange that.
    pub fn overlap(&self) -> bool {
        let mut runs = self.0.concat();
        runs.sort_by_key(|run| run.start);
        runs.windows(2).any(|pair| pair[0].end > pair[1].start)
    }

    /// Gives an output to each object that the launch has changed.
    pub fn add_outputs(&self, memory: &mut [clift_capture::Memory]) {
        for (index, (memory, place)) in memory.iter_mut().zip(&self.0).enumerate() {
            let Some(contents) = &mut memory.contents else { continue };
            let bytes = Some(copy(place)).filter(|bytes| *bytes != contents.input.bytes);
            contents.output = bytes.map(|bytes| StoredFile::new(format!("memory/{index}.output"), bytes));
        }
    }
}

pub struct Gatherer<'a> {
    context: &'a Context,
    memory: Vec<clift_capture::Memory>,
    places: Places,
    /// Each object with its index in `memory`.
    objects: Vec<(&'a Memory, usize)>,
    /// The index in `memory` of each SVM allocation, by its address.
    allocations: BTreeMap<usize, usize>,
}

impl<'a> Gatherer<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            memory: Vec::new(),
            places: Places::default(),
            objects: Vec::new(),
            allocations: BTreeMap::new(),
        }
    }

    /// Adds a buffer or an image, and gives its index.
    pub fn object(&mut self, object: &'a Memory) -> Result<usize, &'static str> {
        if let Some(&(_, index)) = self.objects.iter().find(|(known, _)| std::ptr::eq(*known, object)) {
            return Ok(index);
        }
        let parent = object.parent().map(|(parent, _)| self.object(parent)).transpose()?;
        let (address, size) = (object.address(), object.size() as u64);
        let (kind, place) = match (object.kind(), parent.zip(object.parent())) {
            (Kind::Pipe(_), _) => return Err("is a pipe"),
            (Kind::Image(image), _) if image.is_only_for_kernels() => return Err("has samples or a stencil"),
            (Kind::Image(image), None) if image.ty.code == CL_MEM_OBJECT_IMAGE1D_BUFFER => {
                return Err("is a buffer image of another API");
            }
            (Kind::Image(image), _) => (describe_image(image, parent), pixels(image, address)),
            (Kind::Buffer, Some((parent, (_, offset)))) => {
                (MemoryKind::SubBuffer { parent, offset: offset as u64, size }, Vec::new())
            }
            (Kind::Buffer, None) => {
                let host_offset = object.host_pointer().map(|host| host as u64 % clift_capture::Memory::PAGE);
                (MemoryKind::Buffer { size, host_offset }, Vec::from_iter(Some(address..address + object.size())))
            }
        };
        let access = match object.flags() & MemFlags::KERNEL_ACCESS {
            _ if object.flags().intersects(MemFlags::CONSTANT) => Access::ReadOnly,
            MemFlags::WRITE_ONLY => Access::WriteOnly,
            _ => Access::ReadWrite,
        };
        let index = match parent {
            Some(_) => self.add(kind, access, None, None),
            None => self.add(kind, access, Some(place), written_bytes(object)),
        };
        self.objects.push((object, index));
        Ok(index)
    }

    /// Adds the SVM allocation that an address lies in or just after. Gives its index, and the offset there.
    pub fn shared(&mut self, address: usize) -> Option<(usize, u64)> {
        let svm = &self.context.svm;
        let extent = svm.extent_at(address).or_else(|| svm.extent_at(address.checked_sub(1)?))?;
        let start = extent.start;
        if !self.allocations.contains_key(&start) {
            let kind = MemoryKind::Svm { size: extent.len() as u64, address: start as u64 };
            let index = self.add(
                kind,
                Access::ReadWrite,
                Some(Vec::from_iter(Some(extent))),
                written_bytes_of_svm(self.context, start),
            );
            self.allocations.insert(start, index);
        }
        Some((self.allocations[&start], (address - start) as u64))
    }

    /// Adds the SVM allocations that aligned words in these bytes point into.
    pub fn follow_pointers_in(&mut self, bytes: &[u8]) {
        let Some(bounds) = self.context.svm.bounds() else { return };
        for word in bytes.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word)) {
            if (bounds.start..=bounds.end).contains(&word) {
                self.shared(word);
            }
        }
    }

    /// Gives all that has been added, and all that pointers in it lead to.
    pub fn finish(mut self) -> (Vec<clift_capture::Memory>, Places) {
        let mut index = 0;
        while index < self.memory.len() {
            let contents = self.memory[index].contents.take();
            if !matches!(self.memory[index].kind, MemoryKind::Image(_)) {
                contents.iter().for_each(|contents| self.follow_pointers_in(&contents.input.bytes));
            }
            self.memory[index].contents = contents;
            index += 1;
        }
        (self.memory, self.places)
    }

    /// An object that shares a parent's bytes has no `place`.
    fn add(
        &mut self,
        kind: MemoryKind,
        access: Access,
        place: Option<Vec<Range<usize>>>,
        written: Option<Vec<u8>>,
    ) -> usize {
        let index = self.memory.len();
        // The marks of an image with gaps between its rows do not match its packed pixels.
        let written = written.filter(|marks| marks.len() == place.iter().flatten().map(Range::len).sum::<usize>());
        let contents = place.as_ref().map(|place| Contents {
            input: StoredFile::new(format!("memory/{index}.input"), copy(place)),
            written: written.map(|marks| StoredFile::new(format!("memory/{index}.written"), marks)),
            output: None,
        });
        self.memory.push(clift_capture::Memory { kind, access, contents });
        self.places.0.push(place.unwrap_or_default());
        index
    }
}

/// The addresses of an image's pixels, without the gaps between rows.
fn pixels(image: &Image, address: usize) -> Vec<Range<usize>> {
    let layouts = image.levels.iter().filter_map(|level| level.layout([0; 3], level.size).ok());
    let runs = layouts.flat_map(|layout| Vec::from_iter(layout.runs()));
    runs.map(|run| address + run.start..address + run.end).collect()
}

fn describe_image(image: &Image, parent: Option<usize>) -> MemoryKind {
    let image_type = match image.ty.code {
        CL_MEM_OBJECT_IMAGE1D => ImageType::Line,
        CL_MEM_OBJECT_IMAGE1D_BUFFER => ImageType::Buffer,
        CL_MEM_OBJECT_IMAGE1D_ARRAY => ImageType::LineArray,
        CL_MEM_OBJECT_IMAGE2D => ImageType::Plane,
        CL_MEM_OBJECT_IMAGE2D_ARRAY => ImageType::PlaneArray,
        _ => ImageType::Volume,
    };
    let format = ImageFormat { order: image.format.order, data_type: image.format.data_type }.to_string();
    let (channel_order, channel_type) = format.split_once(' ').unwrap_or_default();
    let has_rows_in_parent = parent.is_some() && image.ty.axes() > 1;
    MemoryKind::Image(clift_capture::Image {
        image_type,
        channel_order: channel_order.into(),
        channel_type: channel_type.into(),
        size: image.first_level().size.map(|size| size as u64),
        mip_levels: image.levels.len() as u32,
        parent,
        row_pitch: if has_rows_in_parent { image.first_level().row_pitch as u64 } else { 0 },
        slice_pitch: if has_rows_in_parent { image.first_level().slice_pitch as u64 } else { 0 },
    })
}
