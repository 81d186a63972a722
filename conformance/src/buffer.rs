//! Typed buffers. A vector of OpenCL C is an array here, and one of three elements takes the room of four.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use crate::sys::*;
use bytemuck::Pod;

use crate::{Cl, Object, Owned, check, create};

#[derive(Debug)]
pub struct Buffer<T> {
    pub(crate) memory: Owned,
    cl: Cl,
    count: usize,
    element: PhantomData<T>,
}

impl Cl {
    /// A buffer that starts as a copy of `data`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        self.buffer_with(CL_MEM_READ_WRITE, data)
    }

    /// As `buffer`, with these access flags.
    #[track_caller]
    pub fn buffer_with<T: Pod>(&self, flags: cl_mem_flags, data: &[T]) -> Buffer<T> {
        let (flags, source) = (flags | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads `data`, and only during the call.
        let raw = create(|status| unsafe { clCreateBuffer(self.context(), flags, size_of_val(data), source, status) });
        self.adopt(raw, data.len())
    }

    #[track_caller]
    pub fn zeroed<T: Pod>(&self, count: usize) -> Buffer<T> {
        self.buffer(&vec![T::zeroed(); count])
    }

    /// A buffer that nothing has written to.
    #[track_caller]
    pub fn uninitialized<T: Pod>(&self, count: usize) -> Buffer<T> {
        let size = count * size_of::<T>();
        // SAFETY: there is no host pointer.
        self.adopt(create(|status| unsafe { clCreateBuffer(self.context(), 0, size, null_mut(), status) }), count)
    }

    /// Takes over a reference to a buffer of `count` elements.
    pub fn adopt<T: Pod>(&self, raw: cl_mem, count: usize) -> Buffer<T> {
        Buffer { memory: Owned::new(Object::Memory, raw), cl: self.clone(), count, element: PhantomData }
    }
}

impl<T: Pod> Buffer<T> {
    pub fn raw(&self) -> cl_mem {
        self.memory.raw()
    }

    /// Waits for the queue, and gives the contents.
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let mut data = vec![T::zeroed(); self.count];
        let (queue, size, target) = (self.cl.queue(), size_of_val(&*data), data.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `data` holds `size` bytes.
        check(unsafe { clEnqueueReadBuffer(queue, self.raw(), CL_TRUE, 0, size, target, 0, null(), null_mut()) });
        data
    }

    /// Overwrites the first elements.
    #[track_caller]
    pub fn write(&self, data: &[T]) {
        let (queue, size, source) = (self.cl.queue(), size_of_val(data), data.as_ptr().cast());
        // SAFETY: the write blocks, and `data` holds `size` bytes.
        check(unsafe { clEnqueueWriteBuffer(queue, self.raw(), CL_TRUE, 0, size, source, 0, null(), null_mut()) });
    }

    /// A sub-buffer of these elements.
    #[track_caller]
    pub fn slice(&self, elements: std::ops::Range<usize>) -> Self {
        let region =
            cl_buffer_region { origin: elements.start * size_of::<T>(), size: elements.len() * size_of::<T>() };
        // SAFETY: this kind of sub-buffer is described by a region.
        let raw = create(|status| unsafe {
            clCreateSubBuffer(self.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), status)
        });
        self.cl.adopt(raw, elements.len())
    }
}
