//! The arguments of one launch, and the words that its code gets for them.

use std::ops::Range;
use std::sync::Arc;

use clift_codegen::LaunchArgument;
use smallvec::SmallVec;

use crate::Memory;
use crate::image::Descriptor;
use crate::memory::Kind;

/// A kernel's arguments as they were when a launch was enqueued.
#[derive(Default)]
pub(crate) struct Arguments(SmallVec<[Value; 6]>);

pub(crate) enum Value {
    Plain(LaunchArgument),
    /// A buffer, an image or a pipe.
    Object(Arc<Memory>),
}

/// The arguments with the addresses that their objects have during one run.
pub(super) struct Resolved {
    pub values: SmallVec<[LaunchArgument; 6]>,
    /// What the values of images point to. Each is boxed, so that it stays in place.
    _descriptors: SmallVec<[Box<Descriptor>; 2]>,
}

impl Arguments {
    pub fn push(&mut self, value: Value) {
        self.0.push(value);
    }

    pub fn values(&self) -> &[Value] {
        &self.0
    }

    /// Each memory object, with its argument's index.
    pub fn memories(&self) -> impl Iterator<Item = (usize, &Memory)> {
        self.0.iter().enumerate().filter_map(|(index, value)| match value {
            Value::Object(memory) => Some((index, &**memory)),
            Value::Plain(_) => None,
        })
    }

    /// A bit for each of the first arguments that is a buffer which overlaps no other argument's.
    pub(super) fn separate_buffers(&self) -> u64 {
        let span = |(index, memory): (usize, &Memory)| (index, memory.address()..memory.address() + memory.size());
        let is_buffer = |(_, memory): &(usize, &Memory)| matches!(memory.kind(), Kind::Buffer);
        let spans: SmallVec<[_; 8]> = self.memories().filter(is_buffer).map(span).collect();
        let is_separate = |(index, own): &&(usize, Range<usize>)| {
            spans.iter().all(|(other, span)| other == index || span.end <= own.start || own.end <= span.start)
        };
        spans.iter().filter(is_separate).filter_map(|(index, _)| 1u64.checked_shl(*index as u32)).sum()
    }

    /// The bytes of the arguments that are local memory.
    pub fn local_size(&self) -> u64 {
        self.0.iter().fold(0, |total: u64, value| match value {
            Value::Plain(LaunchArgument::Local(size)) => total.saturating_add(*size),
            Value::Plain(_) | Value::Object(_) => total,
        })
    }

    pub(super) fn resolve(&self) -> Resolved {
        let mut descriptors = SmallVec::new();
        let resolve = |value: &Value| match value {
            Value::Plain(argument) => argument.clone(),
            Value::Object(memory) => match memory.kind() {
                Kind::Buffer => LaunchArgument::Word(memory.address() as u64),
                Kind::Pipe(pipe) => LaunchArgument::Word((&raw const **pipe) as u64),
                Kind::Image(image) => {
                    let descriptor = Box::new(image.descriptor(memory.address()));
                    let argument =
                        LaunchArgument::Described { address: (&raw const *descriptor) as u64, key: descriptor.key };
                    descriptors.push(descriptor);
                    argument
                }
            },
        };
        Resolved { values: self.0.iter().map(resolve).collect(), _descriptors: descriptors }
    }
}
