//! Makes a C function of an entry point, if their signatures agree.
//!
//! The C function puts its arguments in a nested list, `(a, (b, (c, ())))`. Each parameter of the entry point takes
//! what it stands for from the front of that list, and nothing may be left. No function pointer is cast.

use std::ffi::c_void;

use opencl_sys::cl_int;

/// A parameter of an entry point, which is made from the first C arguments in `List`.
#[diagnostic::on_unimplemented(message = "`{Self}` does not stand for the first C parameters in `{List}`")]
pub trait Parameter<List>: Sized {
    type Rest;

    /// # Safety
    /// The arguments mean what this type takes them to, and their pointers are null or valid until the call returns.
    unsafe fn take(list: List) -> (Self, Self::Rest);
}

/// Makes `(a, (b, rest))` of `a, b; rest`, as a type, a pattern or a value.
macro_rules! nest {
    (; $rest:tt) => { $rest };
    ($first:tt $(, $others:tt)*; $rest:tt) => { ($first, $crate::boundary::signature::nest!($($others),*; $rest)) };
}

/// Says which C parameters a type stands for, and how it is made of them. Generic parameters go in the brackets.
macro_rules! parameters {
    ($(impl[$($generics:tt)*] $type:ty = |$($name:ident: $c:ty),+| $value:expr;)+) => {
        $(impl<Rest, $($generics)*>
            $crate::boundary::signature::Parameter<$crate::boundary::signature::nest!($($c),+; Rest)> for $type
        {
            type Rest = Rest;

            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn take(list: $crate::boundary::signature::nest!($($c),+; Rest)) -> (Self, Rest) {
                let $crate::boundary::signature::nest!($($name),+; rest) = list;
                // SAFETY: the caller vouches for the pointers, and for the counts that go with them.
                (unsafe { $value }, rest)
            }
        })+
    };
}

pub(super) use {nest, parameters};

parameters! {
    impl[] i32 = |number: i32| number;
    impl[] u32 = |number: u32| number;
    impl[] u64 = |number: u64| number;
    impl[] usize = |number: usize| number;
}

/// A parameter that is made of others.
pub trait Compound {
    type Parts;

    fn from_parts(parts: Self::Parts) -> Self;
}

impl<List, T: Compound<Parts: Parameter<List>>> Parameter<List> for T {
    type Rest = <T::Parts as Parameter<List>>::Rest;

    #[inline]
    unsafe fn take(list: List) -> (Self, Self::Rest) {
        // SAFETY: the caller's promise covers the parts.
        let (parts, rest) = unsafe { T::Parts::take(list) };
        (T::from_parts(parts), rest)
    }
}

/// All of the remaining arguments, whatever they are.
pub struct Ignored;

impl<List> Parameter<List> for Ignored {
    type Rest = ();

    unsafe fn take(_: List) -> (Self, ()) {
        (Self, ())
    }
}

/// All of the remaining arguments, of which only the last, `errcode_ret`, is kept.
pub struct OnlyStatus<T>(pub T);

impl<T: Parameter<(*mut cl_int, ())>> Parameter<(*mut cl_int, ())> for OnlyStatus<T> {
    type Rest = ();

    unsafe fn take(list: (*mut cl_int, ())) -> (Self, ()) {
        // SAFETY: the caller's promise is the same.
        (Self(unsafe { T::take(list) }.0), ())
    }
}

impl<T, Skipped, Next, Others> Parameter<(Skipped, (Next, Others))> for OnlyStatus<T>
where
    Self: Parameter<(Next, Others)>,
{
    type Rest = ();

    unsafe fn take((_, list): (Skipped, (Next, Others))) -> (Self, ()) {
        // SAFETY: the caller's promise is the same.
        (unsafe { <Self as Parameter<(Next, Others)>>::take(list) }.0, ())
    }
}

/// What an entry point may return where the C function returns `C`.
pub trait Returned<C> {
    fn into_c(self) -> C;
}

impl Returned<cl_int> for cl_int {
    fn into_c(self) -> cl_int {
        self
    }
}

/// An address.
impl Returned<*mut c_void> for usize {
    fn into_c(self) -> *mut c_void {
        self as *mut c_void
    }
}

impl Returned<()> for () {
    fn into_c(self) {}
}

/// A safe function, with its parameters as a tuple.
pub trait EntryPoint<Parameters>: Copy {
    type Output;

    fn call(self, parameters: Parameters) -> Self::Output;
}

/// The type of a C function that the entry point `F` can serve.
pub trait CFunction<F, Parameters>: Copy {
    /// The function that converts its arguments and calls `F`.
    const ADAPTER: Self;

    fn address(self) -> usize;
}

/// Gives the C function that calls an entry point.
///
/// # Safety
/// The compiler checks the types, but not their meaning. Each count that a parameter pairs with a pointer must be the
/// one that the specification gives for that pointer, and an `In` or `Out` must have the type of what is behind it.
pub unsafe fn bind<F: EntryPoint<Parameters>, Parameters, C: CFunction<F, Parameters>>(_entry_point: F) -> C {
    C::ADAPTER
}

/// Gives the address of the C function that calls an entry point. The first argument only names its type, which
/// `opencl-sys` declares as an `Option`.
///
/// # Safety
/// As for [`bind`].
pub unsafe fn address_of<F: EntryPoint<P>, P, C: CFunction<F, P>>(_type: Option<C>, _entry_point: F) -> usize {
    C::ADAPTER.address()
}

impl<List> Parameter<List> for () {
    type Rest = List;

    #[inline]
    unsafe fn take(list: List) -> ((), List) {
        ((), list)
    }
}

/// Implements the traits for functions with these parameters, and with each smaller number of them.
macro_rules! arities {
    () => {
        arities!(@functions);
    };
    ($first:ident: $First:ident $(, $name:ident: $Type:ident)*) => {
        impl<List, $First: Parameter<List>, $($Type),*> Parameter<List> for ($First, $($Type,)*)
        where
            ($($Type,)*): Parameter<$First::Rest>,
        {
            type Rest = <($($Type,)*) as Parameter<$First::Rest>>::Rest;

            #[inline]
            unsafe fn take(list: List) -> (Self, Self::Rest) {
                // SAFETY: the caller's promise covers each parameter.
                unsafe {
                    let ($first, list) = $First::take(list);
                    let (($($name,)*), rest) = <($($Type,)*)>::take(list);
                    (($first, $($name,)*), rest)
                }
            }
        }

        arities!(@functions $first: $First $(, $name: $Type)*);
        arities!($($name: $Type),*);
    };
    (@functions $($name:ident: $Type:ident),*) => {
        impl<F: Fn($($Type),*) -> R + Copy, R, $($Type),*> EntryPoint<($($Type,)*)> for F {
            type Output = R;

            #[inline]
            fn call(self, ($($name,)*): ($($Type,)*)) -> R {
                self($($name),*)
            }
        }

        impl<F, P, R, $($Type),*> CFunction<F, P> for unsafe extern "C" fn($($Type),*) -> R
        where
            F: EntryPoint<P, Output: Returned<R>>,
            P: Parameter<nest!($($Type),*; ()), Rest = ()>,
        {
            const ADAPTER: Self = {
                assert!(size_of::<F>() == 0, "an entry point is a named function, not a pointer to one");

                unsafe extern "C" fn adapter<F, P, R, $($Type),*>($($name: $Type),*) -> R
                where
                    F: EntryPoint<P, Output: Returned<R>>,
                    P: Parameter<nest!($($Type),*; ()), Rest = ()>,
                {
                    // SAFETY: the host keeps to the specification, and `bind`'s caller vouched for the parameters.
                    let (parameters, ()) = unsafe { P::take(nest!($($name),*; ())) };
                    // SAFETY: `F` has no bytes and is `Copy`, so this is a copy of the value that `bind` got.
                    let entry_point: F = unsafe { std::mem::zeroed() };
                    entry_point.call(parameters).into_c()
                }

                adapter::<F, P, R, $($Type),*>
            };

            fn address(self) -> usize {
                self as usize
            }
        }
    };
}

// `clCommandCopyBufferRectKHR` has the most parameters.
arities!(
    a1: A1, a2: A2, a3: A3, a4: A4, a5: A5, a6: A6, a7: A7, a8: A8,
    a9: A9, a10: A10, a11: A11, a12: A12, a13: A13, a14: A14, a15: A15, a16: A16
);
