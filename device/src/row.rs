//! The form of the tables of extensions and features.

use std::ffi::CStr;

use rspirv::spirv::Capability;

/// What an extension or a feature brings to kernels' languages.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The feature macros of OpenCL C. An extension's own name is a macro too.
    pub macros: &'static [&'static str],
    /// The names that `OpCapability` may give.
    pub capabilities: &'static [Capability],
    /// The names that `OpExtension` may give.
    pub spirv_extensions: &'static [&'static CStr],
    /// The names that `OpExtInstImport` may give.
    pub instruction_sets: &'static [&'static CStr],
}

impl Row {
    pub(crate) const EMPTY: Self =
        Self { macros: &[], capabilities: &[], spirv_extensions: &[], instruction_sets: &[] };
}

/// Declares an enum with a name and a [`Row`] for each variant. A row leaves out the fields that it has nothing for.
macro_rules! rows {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $text:literal { $($field:ident: $list:expr),* $(,)? })+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.name() == name)
            }

            #[allow(clippy::needless_update)]
            pub const fn row(self) -> $crate::row::Row {
                match self {
                    $(Self::$variant => $crate::row::Row { $($field: &$list,)* ..$crate::row::Row::EMPTY },)+
                }
            }
        }
    };
}

/// Declares `Extension`, whose variants also have a version and functions, and `ExtensionFunction`.
macro_rules! extensions {
    ($($variant:ident $name:literal $version:tt $([$($function:ident),+ $(,)?])? { $($fields:tt)* })+) => {
        $crate::row::rows! {
            /// An extension that Clift implements.
            Extension { $($variant $name { $($fields)* })+ }
        }

        impl Extension {
            pub const fn version(self) -> $crate::version::Version {
                match self {
                    $(Self::$variant => $crate::version::Version::new $version,)+
                }
            }
        }

        /// A function that programs look up by its name.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ExtensionFunction {
            $($($($function,)+)?)+
        }

        impl ExtensionFunction {
            /// The function with this name, and the extension that has it.
            pub fn find(name: &str) -> Option<(Self, Extension)> {
                match name {
                    $($($(stringify!($function) => Some((Self::$function, Extension::$variant)),)+)?)+
                    _ => None,
                }
            }
        }
    };
}

pub(crate) use {extensions, rows};
