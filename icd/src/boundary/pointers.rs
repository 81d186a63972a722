//! The pointers that the host passes, each with the number of elements behind it.

use std::ffi::{CStr, c_char, c_void};

use clift_runtime::{Result, ensure, error};
use opencl_sys::{CL_INVALID_VALUE, cl_buffer_region, cl_image_format, cl_int, cl_uint};

use super::signature::parameters;

/// A type as which we read or write what a C pointer to `C` points at.
///
/// # Safety
/// The type has the layout of `C`, or of an array of `C`, unless `C` is `void`. Any bits are a value of it.
pub unsafe trait StandsFor<C> {}

macro_rules! stands_for {
    ($($type:ty: $($c:ty),+;)+) => {
        // SAFETY: these are integers, and structures of them, with the layouts that the trait asks for.
        $($(unsafe impl StandsFor<$c> for $type {})+)+
    };
}

stands_for! {
    // C's `char` is one of the first two, depending on the architecture.
    u8: u8, i8, c_void;
    i32: i32;
    u32: u32, c_void;
    u64: u64, isize;
    isize: isize;
    usize: usize;
    [usize; 3]: usize;
    cl_image_format: cl_image_format;
    cl_buffer_region: c_void;
}

// SAFETY: it is one pointer.
unsafe impl StandsFor<*const c_char> for Text {}
// SAFETY: it is one pointer.
unsafe impl<T: StandsFor<C>, C> StandsFor<*const C> for In<T> {}
// SAFETY: it is one pointer.
unsafe impl<T: StandsFor<C>, C> StandsFor<*const C> for UnknownLength<T> {}

/// A C pointer through which we may read a `T`. The headers leave `const` off several that are only read.
pub trait PointerTo<T> {
    fn typed(self) -> *const T;
}

impl<T: StandsFor<C>, C> PointerTo<T> for *const C {
    fn typed(self) -> *const T {
        self.cast()
    }
}

impl<T: StandsFor<C>, C> PointerTo<T> for *mut C {
    fn typed(self) -> *const T {
        self.cast_const().cast()
    }
}

parameters! {
    impl[T, P: PointerTo<T>] In<T> = |pointer: P| In(pointer.typed());
    impl[T, P: PointerTo<T>] UnknownLength<T> = |pointer: P| UnknownLength(pointer.typed());
    impl[] Text = |pointer: *const c_char| Text(pointer);
    impl[T: StandsFor<C>, C] Out<T> = |pointer: *mut C| Out(pointer.cast());

    impl[T, P: PointerTo<T>] Array<T> = |count: cl_uint, pointer: P| Array::new(pointer.typed(), count as usize);
    impl[] Array<u8> = |size: usize, pointer: *const c_void| Array::new(pointer.cast(), size);
    impl[P: PointerTo<u8>] Array<u8> = |pointer: P, size: usize| Array::new(pointer.typed(), size);
    impl[T: StandsFor<C>, C] OutArray<T> = |count: cl_uint, pointer: *mut C| OutArray::with_count(pointer, count);

    impl[A: Counted<P>, B: Counted<Q>, P, Q] Parallel<(A, B)> =
        |count: cl_uint, a: P, b: Q| Parallel((A::with_count(a, count), B::with_count(b, count)));
    impl[A: Counted<P>, B: Counted<Q>, C: Counted<R>, P, Q, R] Parallel<(A, B, C)> =
        |count: cl_uint, a: P, b: Q, c: R| {
            Parallel((A::with_count(a, count), B::with_count(b, count), C::with_count(c, count)))
        };
    impl[A: Counted<P>, B: Counted<Q>, C: Counted<R>, D: Counted<S>, P, Q, R, S] Parallel<(A, B, C, D)> =
        |count: cl_uint, a: P, b: Q, c: R, d: S| Parallel((
            A::with_count(a, count), B::with_count(b, count), C::with_count(c, count), D::with_count(d, count),
        ));
}

/// Null, or one element to read.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self) -> Option<T> {
        // SAFETY: the host passes one element. Data behind a `void *` need not be aligned.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    pub fn read(&self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }
}

/// Null, or elements to read, and the count that came with them.
#[derive(Clone, Copy)]
pub struct Array<T> {
    start: *const T,
    count: usize,
}

impl<T> Array<T> {
    /// # Safety
    /// `start` is null, or points at `count` elements until the call returns.
    pub(super) unsafe fn new(start: *const T, count: usize) -> Self {
        Self { start, count }
    }

    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }

    /// What the host gave as the count, even with a null pointer.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn address(&self) -> usize {
        self.start as usize
    }

    pub fn optional(&self) -> Option<&[T]> {
        // SAFETY: `new`'s caller vouched for these elements.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.start, self.count) })
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.optional()?.get(index)
    }

    /// An array that must be there and have elements.
    pub fn required(&self, name: &str) -> Result<&[T]> {
        let elements = self.optional().filter(|elements| !elements.is_empty());
        elements.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null or empty"))
    }

    /// An array that is null exactly if it is empty.
    pub fn list(&self, name: &str, code: cl_int) -> Result<&[T]> {
        let count = self.count;
        ensure!(self.is_null() == (count == 0), code, "{name} must be null exactly if its count, {count}, is zero");
        Ok(self.optional().unwrap_or_default())
    }
}

/// Null, or elements to read whose number does not stand beside the pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UnknownLength<T>(pub(super) *const T);

impl<T: Copy> UnknownLength<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> usize {
        self.0 as usize
    }

    /// # Safety
    /// The specification has the host pass `count` elements here.
    pub unsafe fn with_length(self, count: usize) -> Array<T> {
        // SAFETY: the caller's promise is the same.
        unsafe { Array::new(self.0, count) }
    }

    /// # Safety
    /// The specification has the host pass more than `index` elements here.
    pub unsafe fn at(&self, index: usize) -> Option<T> {
        // SAFETY: the caller vouches for the element. Data behind a `void *` need not be aligned.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }
}

impl UnknownLength<u8> {
    /// # Safety
    /// The specification has these bytes end in a zero.
    pub unsafe fn terminated(self) -> Text {
        Text(self.0.cast())
    }
}

/// Null, or a string that ends in a zero byte.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn optional(&self) -> Option<&[u8]> {
        // SAFETY: the specification has strings without a length end in a zero byte.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn required(&self, name: &str) -> Result<&[u8]> {
        self.optional().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }
}

/// Null, or room for one element.
#[derive(Clone, Copy)]
pub struct Out<T>(pub(super) *mut T);

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if !self.is_null() {
            // SAFETY: the host passes room for one element.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Null, or room for elements, and the count that came with it.
pub struct OutArray<T> {
    start: *mut T,
    room: usize,
}

impl<T> OutArray<T> {
    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }

    pub fn room(&self) -> usize {
        self.room
    }

    /// Makes only the values that the host wants and has room for.
    pub fn set_each(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().take(self.room).enumerate() {
                // SAFETY: the index is within the room that the host passed.
                unsafe { self.start.add(index).write_unaligned(value) };
            }
        }
    }

    /// Writes all of the values unless the pointer is null. `name` is that of the count, for the error.
    pub fn set_all(&self, name: &str, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let room = self.room;
        let needed = values.len();
        ensure!(self.is_null() || room >= needed, CL_INVALID_VALUE, "{name} is {room}, less than {needed}");
        self.set_each(values);
        Ok(())
    }
}

/// A tuple of arrays that follow one count, which they share.
pub struct Parallel<T>(pub T);

/// An array that is made from a C pointer of type `P` and a count.
pub trait Counted<P> {
    /// # Safety
    /// The pointer is null, or valid for `count` elements until the call returns.
    unsafe fn with_count(pointer: P, count: cl_uint) -> Self;
}

impl<T, P: PointerTo<T>> Counted<P> for Array<T> {
    unsafe fn with_count(pointer: P, count: cl_uint) -> Self {
        Self { start: pointer.typed(), count: count as usize }
    }
}

impl<T: StandsFor<C>, C> Counted<*mut C> for OutArray<T> {
    unsafe fn with_count(pointer: *mut C, count: cl_uint) -> Self {
        Self { start: pointer.cast(), room: count as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::boundary::signature::Parameter;

    #[test]
    fn an_array_is_not_read_past_its_count() {
        let numbers = [1u32, 2, 3];
        // SAFETY: there are two elements, and one more.
        let (array, ()) = unsafe { Array::<u32>::take((2u32, (numbers.as_ptr(), ()))) };
        assert_eq!(array.optional(), Some(&numbers[..2]));
        assert_eq!(array.get(2), None);
    }

    #[test]
    fn an_array_is_not_written_past_its_room() {
        let mut numbers = [0u32; 3];
        // SAFETY: there is room for two elements, and one more.
        let (array, ()) = unsafe { OutArray::<u32>::take((2u32, (numbers.as_mut_ptr(), ()))) };
        array.set_each(1..10);
        assert_eq!(array.set_all("count", 7..10).unwrap_err().code, CL_INVALID_VALUE);
        assert_eq!(numbers, [1, 2, 0]);
    }
}
