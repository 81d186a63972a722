//! The functions that the host passes for us to call.

use std::ffi::{CStr, c_char, c_void};

use clift_runtime::command::NativeFunction;
use clift_runtime::{Event, Queue, Result, ensure, error};
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};

use super::handles::Handle;
use super::signature::{Returned, parameters};

pub type ErrorFunction = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);
pub type ObjectFunction = unsafe extern "C" fn(*mut c_void, *mut c_void);
pub type EventFunction = unsafe extern "C" fn(*mut c_void, cl_int, *mut c_void);
pub type SvmFreeFunction = unsafe extern "C" fn(*mut c_void, cl_uint, *mut *mut c_void, *mut c_void);
pub type PrintfFunction = unsafe extern "C" fn(*const c_char, usize, usize, *mut c_void);
type UserFunction = unsafe extern "C" fn(*mut c_void);

parameters! {
    impl[F] Notify<F> = |function: Option<F>, data: *mut c_void| Notify { function, data: data as usize };
    // The two types differ only in what their argument points at.
    impl[] Option<NativeFunction> = |function: Option<UserFunction>| {
        std::mem::transmute::<Option<UserFunction>, Option<NativeFunction>>(function)
    };
}

/// `pfn_notify`, which may be null, and `user_data`.
pub struct Notify<F> {
    function: Option<F>,
    data: usize,
}

impl<F> Notify<F> {
    /// For a call that ignores `user_data` if it has no function.
    pub fn get(self) -> Option<Callback<F>> {
        self.function.map(|function| Callback { function, data: self.data })
    }

    /// A function that the host has passed as a number, with the same `user_data`.
    ///
    /// # Safety
    /// The address is null or that of such a function.
    pub unsafe fn printf_callback(&self, address: usize) -> Option<Callback<PrintfFunction>> {
        // SAFETY: the caller vouches for the function.
        let function = unsafe { std::mem::transmute::<usize, Option<PrintfFunction>>(address) };
        Notify { function, data: self.data }.get()
    }

    pub fn optional(self) -> Result<Option<Callback<F>>> {
        ensure!(self.function.is_some() || self.data == 0, CL_INVALID_VALUE, "user_data is given without pfn_notify");
        Ok(self.get())
    }

    pub fn required(self) -> Result<Callback<F>> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))
    }
}

/// A function of the host, and the pointer that it gets back. The specification lets any thread call it.
pub struct Callback<F> {
    function: F,
    data: usize,
}

impl Callback<ErrorFunction> {
    pub fn call(&self, sentence: &CStr) {
        // SAFETY: the function takes a string, and further data that may be absent.
        unsafe { (self.function)(sentence.as_ptr(), std::ptr::null(), 0, self.data.into_c()) }
    }
}

impl Callback<PrintfFunction> {
    pub fn call(&self, text: &[u8], is_complete: bool) {
        // SAFETY: the function takes characters and their number.
        unsafe { (self.function)(text.as_ptr().cast(), text.len(), is_complete.into(), self.data.into_c()) }
    }
}

impl Callback<ObjectFunction> {
    pub fn call<T>(&self, object: Handle<T>) {
        // SAFETY: the function takes a handle.
        unsafe { (self.function)(object.into_c(), self.data.into_c()) }
    }
}

impl Callback<EventFunction> {
    pub fn call(&self, event: Handle<Event>, status: cl_int) {
        // SAFETY: the function takes a handle and a number.
        unsafe { (self.function)(event.into_c(), status, self.data.into_c()) }
    }
}

impl Callback<SvmFreeFunction> {
    pub fn call(&self, queue: Handle<Queue>, addresses: &mut [usize]) {
        let count = addresses.len() as cl_uint;
        // SAFETY: the function takes a handle and an array of this many pointers.
        unsafe { (self.function)(queue.into_c(), count, addresses.as_mut_ptr().cast(), self.data.into_c()) }
    }
}
