//! Spells Rust's definitions in OpenCL C. Each macro here defines an item and describes it, so the two cannot differ.

use crate::bit_field::BitField;

/// A type that OpenCL C has too.
pub(crate) trait CType {
    /// Declares `name` to have this type.
    fn declare(name: &str) -> String;
}

macro_rules! scalar_types {
    ($($rust:ty => $c:literal,)*) => {
        $(impl CType for $rust {
            fn declare(name: &str) -> String {
                format!("{} {name}", $c)
            }
        })*
    };
}

scalar_types! {
    u8 => "uchar",
    i32 => "int",
    u32 => "uint",
    i64 => "long",
    u64 => "ulong",
    f32 => "float",
}

impl<T: CType, const LENGTH: usize> CType for [T; LENGTH] {
    fn declare(name: &str) -> String {
        T::declare(&format!("{name}[{LENGTH}]"))
    }
}

/// A type or a table whose definition goes into a header.
pub(crate) trait CDefinition {
    fn definition() -> String;
}

/// A constant's value, as one or more numbers with the suffixes of their names.
pub(crate) trait CConstant {
    fn numbers(self) -> Vec<(&'static str, i64)>;
}

impl CConstant for u32 {
    fn numbers(self) -> Vec<(&'static str, i64)> {
        vec![("", self.into())]
    }
}

impl CConstant for i64 {
    fn numbers(self) -> Vec<(&'static str, i64)> {
        vec![("", self)]
    }
}

impl CConstant for BitField {
    fn numbers(self) -> Vec<(&'static str, i64)> {
        vec![("_SHIFT", self.shift.into()), ("_WIDTH", self.width.into()), ("_MAX", self.max() as i64)]
    }
}

/// Numbers, each with its name in OpenCL C.
pub(crate) type NamedNumbers = Vec<(String, i64)>;

/// Defines constants, and a function that lists them for a header.
macro_rules! constants {
    (fn $list:ident; $($(#[$doc:meta])* $visibility:vis const $name:ident: $ty:ty = $value:expr;)*) => {
        $($(#[$doc])* $visibility const $name: $ty = $value;)*

        fn $list() -> $crate::c::NamedNumbers {
            let mut list = Vec::new();
            $(for (suffix, number) in $crate::c::CConstant::numbers($name) {
                list.push((format!("{}{suffix}", stringify!($name)), number));
            })*
            list
        }
    };
}
pub(crate) use constants;

/// Defines an enum whose variants count from zero. In OpenCL C, `Color::DarkRed` is `COLOR_DARK_RED`.
macro_rules! enumeration {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub fn from_number(number: u64) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|&variant| variant as u64 == number)
            }
        }

        impl $crate::c::CDefinition for $name {
            fn definition() -> String {
                $crate::c::define_enum(stringify!($name), &[$(stringify!($variant)),*])
            }
        }
    };
}
pub(crate) use enumeration;

pub(crate) fn define_enum(name: &str, variants: &[&str]) -> String {
    let names: Vec<_> = variants.iter().map(|variant| upper_snake_case(&format!("{name}{variant}"))).collect();
    format!("enum {{ {} }};\n", names.join(", "))
}

fn upper_snake_case(name: &str) -> String {
    let mut converted = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !converted.is_empty() {
            converted.push('_');
        }
        converted.push(letter.to_ascii_uppercase());
    }
    converted
}

/// Defines a struct that has the same name, fields and layout in both languages.
macro_rules! record {
    ($(#[$attribute:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $ty:ty,)* }) => {
        $(#[$attribute])*
        #[repr(C)]
        pub struct $name {
            $($(#[$doc])* pub $field: $ty,)*
        }

        impl $crate::c::CType for $name {
            fn declare(name: &str) -> String {
                format!("{} {name}", stringify!($name))
            }
        }

        impl $crate::c::CDefinition for $name {
            fn definition() -> String {
                let members = [$($crate::c::CMember {
                    name: stringify!($field),
                    declare: <$ty as $crate::c::CType>::declare,
                    offset: std::mem::offset_of!($name, $field),
                }),*];
                $crate::c::define_struct(stringify!($name), size_of::<$name>(), &members)
            }
        }
    };
}
pub(crate) use record;

pub(crate) struct CMember {
    pub name: &'static str,
    pub declare: fn(&str) -> String,
    pub offset: usize,
}

pub(crate) fn define_struct(name: &str, size: usize, members: &[CMember]) -> String {
    let mut text = String::from("typedef struct {\n");
    for member in members {
        text += &format!("    {};\n", (member.declare)(member.name));
    }
    text += &format!("}} {name};\n");
    text += &assert_equal(&format!("sizeof({name})"), size as i64);
    for member in members {
        text += &assert_equal(&format!("__builtin_offsetof({name}, {})", member.name), member.offset as i64);
    }
    text
}

fn assert_equal(expression: &str, number: i64) -> String {
    format!("_Static_assert({expression} == {number}, \"the driver has another value\");\n")
}

/// A generated header of OpenCL C.
pub struct CHeader {
    /// The path by which the library includes the header.
    pub path: String,
    pub text: String,
}

impl CHeader {
    /// The header for the definitions of one module of this crate.
    pub(crate) fn new(module: &str) -> Self {
        let text = format!("// Generated from `clift_abi::{module}`, which has the comments.\n#pragma once\n\n");
        Self { path: format!("abi/{module}.h"), text }
    }

    pub(crate) fn include(mut self, other: CHeader) -> Self {
        self.text += &format!("#include \"{}\"\n", other.path);
        self
    }

    pub(crate) fn define<T: CDefinition>(mut self) -> Self {
        self.text += &T::definition();
        self
    }

    pub(crate) fn define_constants(mut self, constants: NamedNumbers) -> Self {
        for (name, number) in constants {
            self.text += &format!("#define {name} ({number})\n");
        }
        self
    }

    /// Asserts that constants which OpenCL C itself defines have the values that the driver uses.
    pub(crate) fn assert_constants(mut self, constants: NamedNumbers) -> Self {
        for (name, number) in constants {
            self.text += &assert_equal(&name, number);
        }
        self
    }
}
