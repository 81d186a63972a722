//! Handles: the addresses of slots that are never freed.
//!
//! The loader reads the dispatch table through a handle before we see it, so even a released one must be readable. A
//! slot names its object for as long as that lives, since queries return objects that the host has released, and is
//! reused only after many others. OpenCL's reference count is the slot's; while it is not zero, the slot holds one
//! `Arc`.

use std::any::Any;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, MutexGuard, OnceLock, Weak};

use clift_runtime::tools::host_check;
use clift_runtime::{Context, Device, Event, Kernel, Memory, Object, Program, Queue, Result, ensure, error};
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::pointers::StandsFor;
use super::signature::{Returned, parameters};

/// To the loader, a handle is the address of a pointer to the dispatch table. This pointer's address is the platform's
/// handle, and each slot begins with a copy of it.
static DISPATCH_TABLE: AtomicPtr<cl_icd_dispatch> = AtomicPtr::new(std::ptr::null_mut());

/// Must be called before any handle is made.
pub fn set_dispatch_table(table: &'static cl_icd_dispatch) {
    DISPATCH_TABLE.store(std::ptr::from_ref(table).cast_mut(), Ordering::Release);
}

/// A kind of object that has handles.
pub trait Kind: Object + Sized {
    const NOUN: &str;
    /// The error for a handle that is not a live one of this kind.
    const INVALID: cl_int;

    /// The object that exists without being created, if this kind has one.
    fn permanent() -> Option<&'static Arc<Self>> {
        None
    }
}

macro_rules! kinds {
    ($($type:ty: $noun:literal, $invalid:expr;)+) => {
        $(impl Kind for $type {
            const NOUN: &str = $noun;
            const INVALID: cl_int = $invalid;
        })+
    };
}

kinds! {
    Context: "context", CL_INVALID_CONTEXT;
    Queue: "command queue", CL_INVALID_COMMAND_QUEUE;
    Memory: "memory object", CL_INVALID_MEM_OBJECT;
    clift_runtime::Sampler: "sampler", CL_INVALID_SAMPLER;
    Program: "program", CL_INVALID_PROGRAM;
    Kernel: "kernel", CL_INVALID_KERNEL;
    Event: "event", CL_INVALID_EVENT;
    clift_runtime::Semaphore: "semaphore", CL_INVALID_SEMAPHORE_KHR;
    clift_runtime::command_buffer::CommandBuffer: "command buffer", CL_INVALID_COMMAND_BUFFER_KHR;
    clift_runtime::command_buffer::Dispatch: "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR;
}

impl Kind for Device {
    const NOUN: &str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;

    fn permanent() -> Option<&'static Arc<Self>> {
        Some(Device::root())
    }
}

/// What the host passes for an object of kind `T`. It may be anything.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

parameters! {
    impl[T] Handle<T> = |pointer: *mut c_void| Handle::from_address(pointer as usize);
}

// SAFETY: it is one word.
unsafe impl<T> StandsFor<*mut c_void> for Handle<T> {}

impl<T> Returned<*mut c_void> for Handle<T> {
    fn into_c(self) -> *mut c_void {
        self.0.into_c()
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl Handle<()> {
    /// The subject of a call that has no object.
    pub const NONE: Self = Self(0, PhantomData);
}

/// The platform has a handle, but no object.
pub enum Platform {}

impl Handle<Platform> {
    pub fn platform() -> Self {
        Self::from_address(DISPATCH_TABLE.as_ptr() as usize)
    }
}

impl<T> Handle<T> {
    pub fn from_address(address: usize) -> Self {
        Self(address, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Kind> Handle<T> {
    /// An object's handle, for a query's answer or a callback.
    pub fn of(object: &Arc<T>) -> Self {
        let assign = || Slot::assign(Arc::downgrade(object) as Weak<T>);
        Self(object.identity().token(assign, Slot::retire), PhantomData)
    }

    pub fn of_optional(object: Option<&Arc<T>>) -> Self {
        object.map(Self::of).unwrap_or_default()
    }

    /// Gives the host a reference.
    pub fn give(object: Arc<T>) -> Self {
        let handle = Self::of(&object);
        if let Some(slot) = Slot::at(handle.0) {
            let mut state = slot.state.lock();
            state.references += 1;
            state.held.get_or_insert(object);
            if state.references == 1 {
                host_check::object_given(handle.0, T::NOUN);
            }
        }
        handle
    }

    pub fn get(self) -> Result<Arc<T>> {
        self.try_get().ok_or_else(|| error!(T::INVALID, "{:#x} is not a live {}", self.0, T::NOUN))
    }

    pub fn try_get(self) -> Option<Arc<T>> {
        if let Some(permanent) = self.as_permanent() {
            return Some(permanent.clone());
        }
        (any_object(self.0)? as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// As `get`, for an argument that must belong to a context.
    pub fn get_in(self, name: &str, context: &Context) -> Result<Arc<T>> {
        let object = self.try_get().ok_or_else(|| error!(T::INVALID, "{name} is not a live {}", T::NOUN))?;
        context.check_owns(name, &*object)?;
        Ok(object)
    }

    pub fn retain(self) -> Result<()> {
        if self.as_permanent().is_none() {
            Self::give(self.get()?);
        }
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        // This reference outlasts the lock below, so the object never dies under it.
        let _object = self.get()?;
        if let Some(slot) = Slot::at(self.0).filter(|_| self.as_permanent().is_none()) {
            let mut state = slot.state.lock();
            ensure!(state.references > 0, T::INVALID, "the {} has been released as often as retained", T::NOUN);
            state.references -= 1;
            if state.references == 0 {
                state.held = None;
                host_check::object_released(self.0);
            }
        }
        Ok(())
    }

    /// An object that lives only because others need it reports their one reference.
    pub fn reference_count(self) -> cl_uint {
        Slot::at(self.0).map_or(0, |slot| slot.state.lock().references.max(1))
    }

    /// Takes no lock, so a forked child can use the root device whatever its parent's threads were doing.
    fn as_permanent(self) -> Option<&'static Arc<T>> {
        T::permanent().filter(|object| Self::of(object).0 == self.0)
    }
}

pub fn get_all<T: Kind>(handles: &[Handle<T>]) -> Result<Vec<Arc<T>>> {
    handles.iter().map(|handle| handle.get()).collect()
}

pub fn any_object(handle: usize) -> Option<Arc<dyn Object>> {
    Slot::at(handle)?.state.lock().object.as_ref()?.upgrade()
}

/// Defines a kind's `clRetain*` and `clRelease*` as `retain` and `release`.
macro_rules! reference_counting {
    ($type:ty, $name:literal) => {
        pub fn retain(handle: Handle<$type>) -> cl_int {
            boundary::call(concat!("clRetain", $name), handle, || handle.retain())
        }

        pub fn release(handle: Handle<$type>) -> cl_int {
            boundary::call(concat!("clRelease", $name), handle, || handle.release())
        }
    };
}
pub(crate) use reference_counting;

#[repr(C, align(64))]
struct Slot {
    dispatch_table: AtomicPtr<cl_icd_dispatch>,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    object: Option<Weak<dyn Object>>,
    held: Option<Arc<dyn Object>>,
    references: cl_uint,
}

/// The slots in the first chunk: an estimate of the objects that a small program makes.
const FIRST_CHUNK: usize = 64;
/// A retired slot waits until this many are retired after it: an estimate of how long programs keep a stale handle.
const QUARANTINE: usize = 1000;

/// Each chunk is twice the size of the one before.
static CHUNKS: [OnceLock<Box<[Slot]>>; 26] = [const { OnceLock::new() }; 26];

/// Slots whose objects have died, the oldest first.
fn retired() -> MutexGuard<'static, VecDeque<&'static Slot>> {
    static RETIRED: PerProcess<Lock<VecDeque<&'static Slot>>> = PerProcess::new();
    RETIRED.get(Lock::default).lock()
}

impl Slot {
    /// Reads nothing at `address` unless it is a slot's.
    fn at(address: usize) -> Option<&'static Slot> {
        CHUNKS.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = address.wrapping_sub(chunk.as_ptr() as usize);
            chunk.get(offset / size_of::<Slot>()).filter(|_| offset.is_multiple_of(size_of::<Slot>()))
        })
    }

    fn vacant() -> &'static Slot {
        static NEXT: AtomicUsize = AtomicUsize::new(FIRST_CHUNK);
        // Holding this lock also makes the chunks in order, which `at` relies on.
        let mut retired = retired();
        if retired.len() > QUARANTINE
            && let Some(slot) = retired.pop_front()
        {
            return slot;
        }
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let index = (number / FIRST_CHUNK).ilog2() as usize;
        let size = FIRST_CHUNK << index;
        let dispatch_table = DISPATCH_TABLE.load(Ordering::Acquire);
        let empty = |_| Slot { dispatch_table: dispatch_table.into(), state: Lock::default() };
        &CHUNKS[index].get_or_init(|| (0..size).map(empty).collect())[number - size]
    }

    fn assign(object: Weak<dyn Object>) -> usize {
        let slot = Self::vacant();
        slot.state.lock().object = Some(object);
        std::ptr::from_ref(slot) as usize
    }

    fn retire(address: usize) {
        if let Some(slot) = Self::at(address) {
            slot.state.lock().object = None;
            retired().push_back(slot);
        }
    }
}
