//! The keys of a profile's tables, for reading and for printing.

use crate::liberties::Liberties;
use crate::limits::Limits;

/// A key of `[limits]` whose value is one number, and can be no more than the CPU's.
pub(super) struct LimitKey {
    pub name: &'static str,
    pub least: u64,
    pub get: fn(&Limits) -> u64,
    pub set: fn(&mut Limits, u64),
}

/// Each row has a key, the least value that it takes, and the field of `Limits` with its type.
macro_rules! limit_keys {
    ($($name:literal $least:literal $($field:ident).+: $type:ty,)+) => {
        #[allow(clippy::unnecessary_cast)]
        pub(super) const LIMIT_KEYS: &[LimitKey] = &[$(LimitKey {
            name: $name,
            least: $least,
            get: |limits| limits.$($field).+ as u64,
            set: |limits, value| limits.$($field).+ = value.min(<$type>::MAX as u64) as $type,
        },)+];
    };
}

limit_keys! {
    "work_group_size" 1 groups.max_size: u64,
    "global_memory" 1 global_memory: u64,
    "allocation" 1 allocation: u64,
    "local_memory" 1 local_memory: u64,
    "private_memory" 1 private_memory: u64,
    "constant_buffer" 1 constant_buffer: u64,
    "global_variable" 1 global_variable: u64,
    "parameter_bytes" 1 parameter_bytes: u64,
    "constant_arguments" 0 constant_arguments: u32,
    "read_image_arguments" 0 read_image_arguments: u32,
    "write_image_arguments" 0 write_image_arguments: u32,
    "read_write_image_arguments" 1 read_write_image_arguments: u32,
    "sampler_arguments" 0 sampler_arguments: u32,
    "image_2d" 1 image_2d: usize,
    "image_3d" 1 image_3d: usize,
    "image_layers" 1 image_layers: usize,
    "image_buffer" 1 image_buffer: usize,
    "pipe_arguments" 1 pipe_arguments: u32,
    "pipe_packet" 1 pipe_packet: u32,
    "device_queues" 1 device_queues: u32,
    "device_queue_bytes" 1 device_queue_bytes: u32,
    "device_events" 1 device_events: u32,
}

pub(super) struct LibertyKey {
    pub name: &'static str,
    pub field: fn(&mut Liberties) -> &mut bool,
}

pub(super) const LIBERTY_KEYS: &[LibertyKey] = &[
    LibertyKey { name: "junk", field: |liberties| &mut liberties.junk },
    LibertyKey { name: "late_commands", field: |liberties| &mut liberties.late_commands },
    LibertyKey { name: "shuffled_order", field: |liberties| &mut liberties.shuffled_order },
    LibertyKey { name: "inexact_arithmetic", field: |liberties| &mut liberties.inexact_arithmetic },
];
