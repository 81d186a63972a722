//! The table of host functions. Each row makes a declaration in OpenCL C, a variant of [`HostFunctionName`], and a struct
//! of the arguments, for which the driver must have an implementation.

use super::convention::{
    EnvironmentHead, HostArguments, HostFunction, HostParameter, MOST_ARGUMENTS, Provides, declare_parameter,
    host_functions,
};
use crate::c::{CDefinition, CHeader};
use crate::check::{self, Asker, CheckLabel, ShadowRecord};
use crate::enqueue::{self, EnqueueRange, EnqueueRequest};
use crate::image::{self, ImageDescriptor};
use crate::pointer::{Address, ConstantPointer, GlobalPointer, PrivatePointer};

host_functions! {
    /// Gives the nanoseconds since the first reading. All threads share the clock, so it serves every scope.
    Clock = "clock" () -> u64;
    /// Offers this core to another thread. The code generator calls it in a loop that has waited long for another group.
    Yield = "yield" () -> ();
    /// Prints, and gives 0, or gives -1. The front end lowers `printf` to this. Each scalar argument, and each component of
    /// a vector, takes one slot: an integer extended in either way, an address, or a floating-point number as a `double`.
    Printf = "printf" (format: ConstantPointer<u8>, slots: PrivatePointer<u64>, count: u64) -> i64;

    // Pipes. `ring` is the word that the kernel has for a pipe.

    /// Reserves packets for reading or for writing, and gives the reservation's id or `NO_RESERVATION`.
    PipeReserve = "pipe_reserve" (ring: u64, reads: bool, count: u64, packet_size: u64) -> u64;
    /// Gives the address of a reservation's packet, or zero if it has no such packet.
    PipePacket = "pipe_packet" (ring: u64, reservation: u64, index: u64) -> u64;
    /// Hands a reservation's packets to the pipe's other side.
    PipeCommit = "pipe_commit" (ring: u64, reservation: u64) -> ();
    /// Gives the packets that the pipe holds.
    PipeLength = "pipe_length" (ring: u64) -> u64;
    /// Gives the packets that the pipe has room for.
    PipeCapacity = "pipe_capacity" (ring: u64) -> u64;

    // Device-side enqueue. A queue or an event is a word, and the null one is zero.

    /// Gives the default on-device queue.
    DefaultQueue = "device_queue_default_queue" () -> u64;
    /// Enqueues a block or a marker, and gives its event or a negative `CLK_` code.
    Enqueue = "device_queue_enqueue" (request: PrivatePointer<EnqueueRequest>) -> i64;
    /// Answers a `BlockQuery` about the block with this number. The range is null unless the query needs one.
    QueryBlock = "device_queue_ask" (query: u64, block: u64, range: Address<EnqueueRange>) -> u64;
    /// Gives a new user event.
    NewEvent = "device_queue_new_event" () -> u64;
    /// Adds to an event's references, and says whether the event was valid.
    CountEvent = "device_queue_count_event" (event: u64, change: i64) -> bool;
    /// Sets the status of a user event.
    SetEvent = "device_queue_set_event" (event: u64, status: i64) -> ();
    /// Has two durations written to `times` when the event ends. The caller has shown that they can be written.
    TimeEvent = "device_queue_time_event" (event: u64, times: GlobalPointer<u64>) -> ();

    // Checking mode. `item` is a work-item's linear global id, and `offset` and `size` are bytes of the label's object.

    /// Gives the object that an address lies in, and reports one that the device may not use.
    CheckFind = "check_find" (label: CheckLabel, item: u64, address: u64) -> u64;
    /// Reports an access that was out of bounds, misaligned or a write to read-only memory, and so was not made.
    CheckRefused = "check_refused" (label: CheckLabel, item: u64, offset: i64, size: u64) -> ();
    /// Reports an access at `inner_offset` of a row or member that has `inner_size` bytes.
    CheckMember = "check_member" (label: CheckLabel, item: u64, offset: i64, inner_offset: i64, inner_size: u64) -> ();
    /// Reports a read of a write-only buffer.
    CheckWriteOnly = "check_write_only" (label: CheckLabel, item: u64, offset: i64, size: u64) -> ();
    /// Reports that a value with these marks serves a `Purpose`.
    CheckUndefined = "check_undefined" (label: CheckLabel, item: u64, marks: u64, purpose: u64) -> ();
    /// Notes that a value with these marks has chosen between others, which now have this tag.
    CheckChoice = "check_choice" (tag: u64, marks: u64) -> ();
    /// Reports a race with the access that left the other record, unless atomics order the two.
    CheckRace = "check_race"
        (label: CheckLabel, asker: Asker, offset: i64, other: ShadowRecord, other_time: u64) -> ();
    /// Notes that the atomic at an address has published what came before these moments.
    CheckRelease = "check_release" (asker: Asker, address: u64, global_moment: u64, local_moment: u64) -> ();
    /// Notes that a work-item has seen what the atomic at an address published.
    CheckAcquire = "check_acquire" (asker: Asker, address: u64) -> ();
    /// Reports a barrier or copy that the work-item with the other stamp did not reach, or reached with other arguments.
    CheckDiverged = "check_diverged" (label: CheckLabel, asker: Asker, other_stamp: u64, has_arrived: bool) -> ();
    /// Notes that a work-group has passed more barriers than a record can count.
    CheckLastEpoch = "check_last_epoch" () -> ();
    /// Reports an `EventMistake`.
    CheckEvent = "check_event" (label: CheckLabel, item: u64, mistake: u64) -> ();
    /// Reports a `Suspicion`.
    CheckSuspect = "check_suspect" (label: CheckLabel, item: u64, suspicion: u64) -> ();
    /// Reports a pixel outside its image. `xy` has the fields `PIXEL_X` and `PIXEL_Y`.
    CheckOutside = "check_outside"
        (label: CheckLabel, item: u64, xy: u64, z: i64, image: ConstantPointer<ImageDescriptor>) -> ();
}

impl HostFunctionName {
    /// The function with this name in the kernel IR.
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|function| function.as_str() == name)
    }

    /// Whether a kernel that calls the function must be launched with the means to enqueue others.
    pub fn uses_device_queues(self) -> bool {
        self.as_str().starts_with("device_queue_")
    }
}

impl CDefinition for HostFunctionName {
    fn definition() -> String {
        let declare = |function: &Self| {
            let parameters = function.parameters();
            let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
            format!("ulong {}({list});\n", function.symbol())
        };
        Self::ALL.iter().map(declare).collect()
    }
}

pub(crate) fn header() -> CHeader {
    CHeader::new("host")
        .include(check::header())
        .include(enqueue::header())
        .include(image::header())
        .define::<EnvironmentHead>()
        .define::<HostFunctionName>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_leads_to_its_own_function() {
        for &function in HostFunctionName::ALL {
            assert_eq!(HostFunctionName::parse(function.as_str()), Some(function));
        }
        assert_eq!(HostFunctionName::parse("pipe"), None);
    }

    #[test]
    fn arguments_are_taken_in_the_order_that_the_library_declares() {
        let declaration = "ulong __clift_host_check_member(ulong label, ulong item, long offset, long inner_offset, ulong inner_size);";
        assert!(header().text.contains(declaration));
        let call = CheckMember::from_words([3 << 32 | 7, 1, -4i64 as u64, 16, 8]);
        assert_eq!((call.label.site(), call.label.object()), (7, 3));
        assert_eq!((call.item, call.offset, call.inner_offset, call.inner_size), (1, -4, 16, 8));
    }
}
