//! The arithmetic types of OpenCL C.

use std::fmt;

use clift_conformance::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: usize,
    pub width: usize,
}

impl Type {
    pub const INT: Self = Self { class: Class::Signed, bits: 32, width: 1 };
    pub const UINT: Self = Self::INT.with(Class::Unsigned);
    pub const LONG: Self = Self { bits: 64, ..Self::INT };
    pub const ULONG: Self = Self { bits: 64, ..Self::UINT };
    pub const FLOAT: Self = Self::INT.with(Class::Float);

    pub fn random_scalar(rng: &mut Rng) -> Self {
        match rng.pick(&[Class::Signed, Class::Signed, Class::Unsigned, Class::Unsigned, Class::Float, Class::Float]) {
            Class::Float => Self { bits: rng.pick(&[32, 32, 64]), ..Self::FLOAT },
            class => Self { class, bits: rng.pick(&[8, 16, 32, 32, 32, 64]), width: 1 },
        }
    }

    pub fn random_vector(rng: &mut Rng) -> Self {
        Self::random_scalar(rng).wide(rng.pick(&[2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 8, 8, 16]))
    }

    pub const fn with(self, class: Class) -> Self {
        Self { class, ..self }
    }

    pub fn wide(self, width: usize) -> Self {
        Self { width, ..self }
    }

    pub fn element(self) -> Self {
        self.wide(1)
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn is_vector(self) -> bool {
        self.width > 1
    }

    pub fn size(self) -> usize {
        self.bits / 8 * self.width.next_power_of_two()
    }

    /// Converts an expression of the same width to this type.
    pub fn convert(self, value: &str) -> String {
        if self.is_vector() { format!("CONVERT({self}, {value})") } else { format!("({self})({value})") }
    }

    pub fn literal(self, rng: &mut Rng) -> String {
        let text = if self.is_float() {
            let number = match rng.below(8) {
                0 => rng.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 1e20, 1e-20]),
                _ => (rng.below(4000) as f64 - 2000.0) / 100.0,
            };
            format!("{number:?}{}", if self.bits == 32 { "f" } else { "" })
        } else {
            let top = 1u64 << (self.bits - 1);
            let bits = match rng.below(8) {
                0 => rng.pick(&[top, top - 1, top - 1 + top, top + 1]),
                1 => 1 << rng.below(self.bits),
                2 | 3 => rng.bits() >> (64 - self.bits),
                _ => rng.below(20) as u64,
            };
            if bits < 100 { bits.to_string() } else { format!("{bits:#x}") }
        };
        self.constant(&text)
    }

    /// A number as this very type, in every component.
    pub fn constant(self, number: &str) -> String {
        let scalar = format!("({}){number}", self.element());
        if self.is_vector() { format!("(({self})({scalar}))") } else { scalar }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.bits.ilog2() as usize - 3;
        match self.class {
            Class::Float => out.write_str(["float", "double"][size - 2])?,
            Class::Signed => out.write_str(["char", "short", "int", "long"][size])?,
            Class::Unsigned => out.write_str(["uchar", "ushort", "uint", "ulong"][size])?,
        }
        if self.is_vector() { write!(out, "{}", self.width) } else { Ok(()) }
    }
}
