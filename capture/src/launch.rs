//! A kernel's range and arguments, and the memory that they refer to.

use serde::{Deserialize, Serialize};

use crate::file::StoredFile;

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    #[serde(flatten)]
    pub range: Range,
    pub arguments: Vec<Argument>,
    /// An object comes after the one whose bytes it shares.
    pub memory: Vec<Memory>,
    /// The program may enqueue kernels, and so needs a default on-device queue.
    #[serde(default)]
    pub needs_device_queue: bool,
}

/// Each list has one number for each dimension.
#[derive(Clone, Serialize, Deserialize)]
pub struct Range {
    pub global_size: Vec<u64>,
    pub global_offset: Vec<u64>,
    /// Absent if the host left it to the driver.
    pub local_size: Option<Vec<u64>>,
    /// What the driver chose then.
    pub chosen_local_size: Option<Vec<u64>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// As the kernel declares it, such as `float4*`. It only decides how values are shown.
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(flatten)]
    pub value: Value,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Value {
    /// A number, a vector or a struct.
    Bytes {
        #[serde(with = "crate::hex")]
        hex: Vec<u8>,
    },
    Local {
        size: u64,
    },
    Null,
    /// A buffer or an image, by its index in the list of memory.
    Object {
        memory: usize,
    },
    /// A pointer into shared virtual memory.
    Pointer {
        memory: usize,
        offset: u64,
    },
    Sampler(Sampler),
    DeviceQueue,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
    /// These three matter only for an image with mipmaps. They are absent if they have OpenCL's defaults.
    pub mip_filter: Option<Filter>,
    pub least_lod: Option<f32>,
    pub greatest_lod: Option<f32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Memory {
    #[serde(flatten)]
    pub kind: MemoryKind,
    pub access: Access,
    /// Absent exactly if the object shares a parent's bytes.
    pub contents: Option<Contents>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MemoryKind {
    Buffer {
        size: u64,
        /// If the buffer lay in the host's memory, its address modulo [`Memory::PAGE`], which keeps its alignment.
        host_offset: Option<u64>,
    },
    SubBuffer {
        parent: usize,
        offset: u64,
        size: u64,
    },
    /// An allocation of shared virtual memory. The address that it had tells which words are pointers into it.
    Svm {
        size: u64,
        address: u64,
    },
    Image(Image),
}

/// What kernels may do with an object.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    ReadWrite,
    ReadOnly,
    WriteOnly,
}

/// An image's pixels are packed with no gaps, one mipmap level after another.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contents {
    pub input: StoredFile,
    /// A byte for each of the input's, which is zero if nothing had written to that. Absent if all had values.
    pub written: Option<StoredFile>,
    /// Absent if the launch changed nothing, or did not complete.
    pub output: Option<StoredFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    #[serde(rename = "type")]
    pub image_type: ImageType,
    /// These two are named as in a profile's table of image formats.
    pub channel_order: String,
    pub channel_type: String,
    /// An array's layers are the axis after its last one. An axis that the type lacks has size one.
    pub size: [u64; 3],
    pub mip_levels: u32,
    /// The buffer or image whose bytes this image shares.
    pub parent: Option<usize>,
    /// The bytes from row to row in a parent that is a buffer. Zero packs the rows.
    #[serde(default)]
    pub row_pitch: u64,
    /// The same for slices and layers.
    #[serde(default)]
    pub slice_pitch: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageType {
    #[serde(rename = "1d")]
    Line,
    #[serde(rename = "1d_buffer")]
    Buffer,
    #[serde(rename = "1d_array")]
    LineArray,
    #[serde(rename = "2d")]
    Plane,
    #[serde(rename = "2d_array")]
    PlaneArray,
    #[serde(rename = "3d")]
    Volume,
}

impl ImageType {
    /// The axes that mipmaps act on.
    pub fn dimensions(self) -> usize {
        match self {
            Self::Line | Self::Buffer | Self::LineArray => 1,
            Self::Plane | Self::PlaneArray => 2,
            Self::Volume => 3,
        }
    }

    /// The dimensions, and one more for an array's layers.
    pub fn axes(self) -> usize {
        self.dimensions() + usize::from(matches!(self, Self::LineArray | Self::PlaneArray))
    }
}

impl Image {
    /// The size of each mipmap level, the largest first.
    pub fn levels(&self) -> impl Iterator<Item = [u64; 3]> {
        let halve = |&size: &[u64; 3]| {
            let is_halved = |axis| axis < self.image_type.dimensions();
            Some(std::array::from_fn(|axis| if is_halved(axis) { (size[axis] / 2).max(1) } else { size[axis] }))
        };
        std::iter::successors(Some(self.size), halve).take(self.mip_levels as usize)
    }
}

impl Memory {
    pub const PAGE: u64 = 4096;

    /// The index of the object whose bytes this one shares.
    pub fn parent(&self) -> Option<usize> {
        match &self.kind {
            MemoryKind::SubBuffer { parent, .. } => Some(*parent),
            MemoryKind::Image(image) => image.parent,
            MemoryKind::Buffer { .. } | MemoryKind::Svm { .. } => None,
        }
    }
}

impl Value {
    /// The index of the memory that the value refers to.
    pub fn memory(&self) -> Option<usize> {
        match *self {
            Self::Object { memory } | Self::Pointer { memory, .. } => Some(memory),
            _ => None,
        }
    }
}
