//! The part of a launch's memory that one argument refers to, and the type in which it is shown.

use std::ops::Range;

use anyhow::Result;
use clift_capture::{Argument, Launch, MemoryKind, Value, ValueType};

use super::array::Array;
use super::pixels;

pub struct View {
    pub name: String,
    /// The index of the memory that owns the bytes.
    pub owner: usize,
    pub bytes: Range<usize>,
    pub element: ValueType,
    /// It is empty for an array with one axis.
    pub shape: Vec<usize>,
}

impl View {
    /// A view for each argument that refers to memory.
    pub fn all(launch: &Launch) -> Result<Vec<Self>> {
        let with_memory = launch.arguments.iter().filter_map(|argument| Some((argument, argument.value.memory()?)));
        with_memory.map(|(argument, index)| Self::of(argument, index, launch)).collect()
    }

    fn of(argument: &Argument, index: usize, launch: &Launch) -> Result<Self> {
        let (owner, mut bytes) = extent(index, launch);
        if let Value::Pointer { offset, .. } = argument.value {
            bytes.start = offset as usize;
        }
        let (element, shape) = match &launch.memory[index].kind {
            MemoryKind::Image(image) => {
                let axes = image.size[..image.image_type.axes()].iter().rev();
                (pixels::format_of(image)?.1, axes.map(|&length| length as usize).collect())
            }
            _ => (ValueType::parse(&argument.type_name).unwrap_or(ValueType::BYTE), Vec::new()),
        };
        Ok(Self { name: argument.name.clone(), owner, bytes, element, shape })
    }

    /// `whole` is the bytes of the owner.
    pub fn array(&self, whole: &[u8]) -> Array {
        Array::flat(self.element, whole[self.bytes.clone()].to_vec()).with_shape(&self.shape)
    }
}

/// The memory that owns an object's bytes, and where they are in it. An image of a buffer counts as all of that.
fn extent(index: usize, launch: &Launch) -> (usize, Range<usize>) {
    let memory = &launch.memory[index];
    match (&memory.kind, memory.parent()) {
        (&MemoryKind::SubBuffer { parent, offset, size }, _) => (parent, offset as usize..(offset + size) as usize),
        (_, Some(parent)) => extent(parent, launch),
        (_, None) => (index, 0..memory.contents.as_ref().map_or(0, |contents| contents.input.bytes.len())),
    }
}
