//! Addresses that pass between kernels and the driver. Each type says what lies there, and how OpenCL C declares it.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::c::CType;

macro_rules! pointer_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name<T> {
            address: u64,
            target: PhantomData<fn() -> T>,
        }

        impl<T> $name<T> {
            pub fn new(pointer: *const T) -> Self {
                Self::from_address(pointer.expose_provenance() as u64)
            }

            pub fn from_address(address: u64) -> Self {
                Self { address, target: PhantomData }
            }

            pub fn as_ptr(&self) -> *mut T {
                ptr::with_exposed_provenance_mut(self.address as usize)
            }
        }

        /// The null pointer.
        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::from_address(0)
            }
        }
    };
}

pointer_type! {
    /// A pointer that OpenCL C holds in a `ulong`, because its address space is not fixed.
    Address
}
pointer_type! {
    /// `global T *`.
    GlobalPointer
}
pointer_type! {
    /// `constant T *`.
    ConstantPointer
}
pointer_type! {
    /// `const private T *`.
    PrivatePointer
}

impl<T> CType for Address<T> {
    fn declare(name: &str) -> String {
        u64::declare(name)
    }
}

impl<T: CType> CType for GlobalPointer<T> {
    fn declare(name: &str) -> String {
        format!("global {}", T::declare(&format!("*{name}")))
    }
}

impl<T: CType> CType for ConstantPointer<T> {
    fn declare(name: &str) -> String {
        format!("constant {}", T::declare(&format!("*{name}")))
    }
}

impl<T: CType> CType for PrivatePointer<T> {
    fn declare(name: &str) -> String {
        format!("const private {}", T::declare(&format!("*{name}")))
    }
}

/// The driver sets such a pointer before a launch runs, so it is constant to kernels.
impl<T: CType> CType for AtomicPtr<T> {
    fn declare(name: &str) -> String {
        ConstantPointer::<T>::declare(name)
    }
}
