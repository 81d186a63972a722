//! How a kernel calls a host function: each argument, and the result, is one 64-bit word.

use std::sync::atomic::AtomicPtr;

use crate::c::{CType, record};
use crate::check::{Asker, CheckLabel, LaunchHeader, ShadowRecord};
use crate::pointer::{Address, ConstantPointer, GlobalPointer, PrivatePointer};

/// The arguments that fit in registers beside the environment.
pub const MOST_ARGUMENTS: usize = 5;

/// A function of the driver, as compiled code calls it: once for each active work-item, on the thread that runs the
/// work-item. It takes the address of the launch's environment, and then [`MOST_ARGUMENTS`] words, of which it ignores
/// those that it has no parameter for.
///
/// A kernel may pass a bad pointer, and the fault then stops the kernel by abandoning this function's frames: no
/// destructor runs. So a host function must read all that the kernel's pointers lead to before it takes a lock or changes
/// any state of the thread.
pub type HostFunction = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

record! {
    /// The start of a launch's environment, which is the part that kernels read. The rest is the driver's own.
    #[derive(Default)]
    pub struct EnvironmentHead {
        /// It is null unless the kernel has checks.
        pub checks: AtomicPtr<LaunchHeader>,
    }
}

/// The arguments of one host function. The table defines such a struct for each.
pub trait HostArguments {
    type Result: HostResult;

    fn from_words(words: [u64; MOST_ARGUMENTS]) -> Self;
}

/// A driver that has the host function with these arguments.
pub trait Provides<Arguments: HostArguments> {
    const FUNCTION: HostFunction;
}

/// A type that a host function may return. OpenCL C declares every result as a `ulong`.
pub trait HostResult {
    fn into_word(self) -> u64;
}

impl HostResult for () {
    fn into_word(self) -> u64 {
        0
    }
}

impl HostResult for bool {
    fn into_word(self) -> u64 {
        self.into()
    }
}

impl HostResult for u64 {
    fn into_word(self) -> u64 {
        self
    }
}

impl HostResult for i64 {
    fn into_word(self) -> u64 {
        self as u64
    }
}

/// A type that a host function may take.
pub(super) trait HostParameter {
    /// The type that OpenCL C passes.
    type Passed: CType;

    fn from_word(word: u64) -> Self;
}

macro_rules! parameter_types {
    ($($ty:ty as $passed:ty = $convert:expr;)*) => {
        $(impl HostParameter for $ty {
            type Passed = $passed;

            fn from_word(word: u64) -> Self {
                $convert(word)
            }
        })*
    };
}

parameter_types! {
    u64 as u64 = u64::from;
    i64 as i64 = u64::cast_signed;
    bool as u64 = |word| word != 0;
    Asker as u64 = Asker;
    CheckLabel as u64 = CheckLabel;
    ShadowRecord as u64 = ShadowRecord;
}

macro_rules! pointer_parameters {
    ($($pointer:ident),*) => {
        $(impl<T> HostParameter for $pointer<T> where Self: CType {
            type Passed = Self;

            fn from_word(word: u64) -> Self {
                Self::from_address(word)
            }
        })*
    };
}

pointer_parameters!(Address, ConstantPointer, GlobalPointer, PrivatePointer);

/// Declares a parameter in OpenCL C.
pub(super) fn declare_parameter<T: HostParameter>(name: &str) -> String {
    T::Passed::declare(name)
}

/// Makes the table of host functions. A row is `Name = "name" (parameter: Type, ...) -> Result;`.
macro_rules! host_functions {
    ($($(#[$doc:meta])* $function:ident = $name:literal ($($parameter:ident: $ty:ty),* $(,)?) -> $result:ty;)*) => {
        $(
            $(#[$doc])*
            pub struct $function {
                $(pub $parameter: $ty,)*
            }

            impl HostArguments for $function {
                type Result = $result;

                fn from_words(words: [u64; MOST_ARGUMENTS]) -> Self {
                    // The pattern does not compile if the row has too many parameters.
                    let [$($parameter,)* ..] = words;
                    Self { $($parameter: HostParameter::from_word($parameter),)* }
                }
            }
        )*

        /// Names one of the host functions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum HostFunctionName {
            $($function,)*
        }

        impl HostFunctionName {
            pub const ALL: &[Self] = &[$(Self::$function),*];

            /// The function's name in the kernel IR.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$function => $name,)*
                }
            }

            /// The function's name in OpenCL C and in LLVM's IR.
            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$function => concat!("__clift_host_", $name),)*
                }
            }

            /// The driver's code for the function. A call of this compiles only for a driver that provides every one.
            pub fn implementation<Driver>(self) -> HostFunction
            where
                $(Driver: Provides<$function>,)*
            {
                match self {
                    $(Self::$function => <Driver as Provides<$function>>::FUNCTION,)*
                }
            }

            /// The function's parameters, as OpenCL C declares them.
            fn parameters(self) -> Vec<String> {
                match self {
                    $(Self::$function => vec![$(declare_parameter::<$ty>(stringify!($parameter))),*],)*
                }
            }
        }
    };
}
pub(super) use host_functions;
