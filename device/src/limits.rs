//! The limits that the device reports and the runtime enforces.

use serde::{Deserialize, Serialize};

/// The size of `long16`, the largest built-in type. No description aligns buffers and sub-buffers to less.
pub const BASE_ALIGNMENT: usize = 128;
/// The most work-items in a group that any description may allow. Checking mode's tables have room for this many.
pub const LARGEST_GROUP: u64 = 4096;
/// The most pixels along an axis that any description may allow. An image's descriptor has room for its mipmap levels.
pub const LARGEST_IMAGE: usize = 32768;

/// The most parameters that clang lets a function have.
const MOST_PARAMETERS: u32 = 65535;
/// A kernel with this many arguments of one kind still has room for a pointer to its results.
const MOST_OF_ONE_KIND: u32 = MOST_PARAMETERS - 1;

#[derive(Clone, Debug)]
pub struct Limits {
    pub groups: GroupLimits,
    /// The most work-items of a group along each dimension.
    pub work_item_sizes: [u64; 3],
    /// The bytes to which buffers and sub-buffers are aligned.
    pub base_alignment: usize,

    /// The bytes of all buffers and allocations together.
    pub global_memory: u64,
    /// The bytes of one buffer or allocation.
    pub allocation: u64,
    /// The bytes of one work-group's local memory.
    pub local_memory: u64,
    /// The bytes of one work-item's private memory.
    pub private_memory: u64,
    /// The bytes of one `constant` argument or variable.
    pub constant_buffer: u64,
    /// The bytes of one program-scope `global` variable.
    pub global_variable: u64,

    /// The bytes of all of a kernel's arguments.
    pub parameter_bytes: u64,
    pub constant_arguments: u32,
    pub read_image_arguments: u32,
    pub write_image_arguments: u32,
    /// For `write_only` and `read_write` images together.
    pub read_write_image_arguments: u32,
    pub sampler_arguments: u32,
    pub pipe_arguments: u32,

    /// The bytes of one packet.
    pub pipe_packet: u32,
    /// The reservations that may be active on one pipe.
    pub pipe_reservations: u32,

    /// The on-device queues of one context.
    pub device_queues: u32,
    /// The bytes of waiting commands under one launch from the host.
    pub device_queue_bytes: u32,
    /// The events under one launch from the host.
    pub device_events: u32,

    /// Pixels along each axis of a 1D or 2D image.
    pub image_2d: usize,
    /// Pixels along each axis of a 3D image.
    pub image_3d: usize,
    pub image_layers: usize,
    /// Pixels in an image of a buffer.
    pub image_buffer: usize,
}

/// The sizes of work-groups and sub-groups.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GroupLimits {
    /// The most work-items in a group.
    pub max_size: u64,
    /// A multiple of this fills the batches of most kernels.
    pub preferred_multiple: u32,
    /// The sizes that a kernel may require of its sub-groups. Each is a power of two, and so one bit.
    pub sub_group_size_bits: u32,
    /// The size for a kernel that requires none.
    pub default_sub_group_size: u32,
}

impl GroupLimits {
    pub const CPU: Self = Self {
        max_size: LARGEST_GROUP,
        preferred_multiple: 16,
        sub_group_size_bits: 4 | 8 | 16 | 32 | 64,
        // Each 32-bit value then takes two of Cranelift's 128-bit registers.
        default_sub_group_size: 8,
    };

    /// The sizes that a kernel may require of its sub-groups, the smallest first.
    pub fn sub_group_sizes(&self) -> Vec<u32> {
        (0..u32::BITS).map(|bit| 1 << bit).filter(|size| self.sub_group_size_bits & size != 0).collect()
    }

    pub fn max_sub_groups(&self) -> u32 {
        (self.max_size as u32).div_ceil(self.sub_group_sizes()[0])
    }
}

impl Limits {
    /// Cuts each side of a work-group to its largest divisor that the dimension allows.
    pub fn within_work_item_sizes(&self, local: [u64; 3]) -> [u64; 3] {
        std::array::from_fn(|axis| {
            let mut sizes = (1..=local[axis].min(self.work_item_sizes[axis])).rev();
            sizes.find(|&size| local[axis].is_multiple_of(size)).unwrap_or(1)
        })
    }

    /// What a CPU with this many bytes of memory can do.
    pub fn of_cpu(memory: u64) -> Self {
        const LARGEST_PIXEL: u64 = 16;
        // The host needs room for what it copies to a buffer.
        let allocation = memory / 2;
        Self {
            groups: GroupLimits::CPU,
            work_item_sizes: [LARGEST_GROUP; 3],
            base_alignment: BASE_ALIGNMENT,
            global_memory: memory,
            allocation,
            local_memory: 256 << 10,
            // Only the memory that a launch can get bounds it. This is the largest number of TOML.
            private_memory: i64::MAX as u64,
            constant_buffer: allocation,
            // Kernels see this limit as a macro. A power of two lets similar machines share their caches of programs.
            global_variable: 1 << memory.ilog2(),
            parameter_bytes: u64::from(MOST_PARAMETERS) * size_of::<u64>() as u64,
            constant_arguments: MOST_OF_ONE_KIND,
            read_image_arguments: MOST_OF_ONE_KIND,
            write_image_arguments: MOST_OF_ONE_KIND,
            read_write_image_arguments: MOST_OF_ONE_KIND,
            sampler_arguments: MOST_OF_ONE_KIND,
            pipe_arguments: MOST_OF_ONE_KIND,
            pipe_packet: 4096,
            // A pipe has no more packets than this, and each reservation takes at least one.
            pipe_reservations: u32::MAX,
            device_queues: 1 << 16,
            device_queue_bytes: 64 << 20,
            device_events: 1 << 16,
            image_2d: LARGEST_IMAGE,
            image_3d: 4096,
            image_layers: 4096,
            image_buffer: 1 << (allocation / LARGEST_PIXEL).ilog2().min(28),
        }
    }
}
