//! OpenCL C's numbers and vectors, between their bytes and their text.

use std::fmt;

use half::f16;

use crate::hex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Each has its size in bytes.
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

const SCALARS: [(&str, Scalar); 11] = [
    ("char", Scalar::Signed(1)),
    ("uchar", Scalar::Unsigned(1)),
    ("short", Scalar::Signed(2)),
    ("ushort", Scalar::Unsigned(2)),
    ("int", Scalar::Signed(4)),
    ("uint", Scalar::Unsigned(4)),
    ("long", Scalar::Signed(8)),
    ("ulong", Scalar::Unsigned(8)),
    ("half", Scalar::Float(2)),
    ("float", Scalar::Float(4)),
    ("double", Scalar::Float(8)),
];

/// A number, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl ValueType {
    pub const BYTE: Self = Self { scalar: Scalar::Unsigned(1), lanes: 1 };

    /// Reads a name such as `float4`. Of a pointer it gives the type that it points to.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.strip_suffix('*').unwrap_or(name);
        let name = name.strip_prefix("atomic_").unwrap_or(name);
        let (name, lanes) = name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(name.len()));
        let lanes = match lanes {
            "" => 1,
            "2" | "3" | "4" | "8" | "16" => lanes.parse().ok()?,
            _ => return None,
        };
        SCALARS.iter().find(|(known, _)| *known == name).map(|&(_, scalar)| Self { scalar, lanes })
    }

    /// A vector of three takes the room of four.
    pub fn size(self) -> usize {
        self.scalar.size() * self.lanes.next_power_of_two()
    }

    /// The bytes of each lane of one value.
    pub fn lanes_of(self, value: &[u8]) -> impl Iterator<Item = &[u8]> {
        value.chunks_exact(self.scalar.size()).take(self.lanes)
    }

    pub fn show(self, value: &[u8]) -> String {
        let lanes = Vec::from_iter(self.lanes_of(value).map(|lane| self.scalar.show(lane))).join(", ");
        if self.lanes == 1 { lanes } else { format!("({lanes})") }
    }
}

/// An argument that is passed by value, as text. One of an unknown type, such as a struct, is shown as its bytes.
pub fn show_value(type_name: &str, bytes: &[u8]) -> String {
    match ValueType::parse(type_name).filter(|ty| ty.size() == bytes.len()) {
        Some(ty) => ty.show(bytes),
        None => format!("bytes {}", hex::encode(bytes)),
    }
}

fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}

impl Scalar {
    pub fn size(self) -> usize {
        let (Self::Signed(size) | Self::Unsigned(size) | Self::Float(size)) = self;
        size
    }

    /// Whether OpenCL C has this type.
    pub fn exists(self) -> bool {
        SCALARS.iter().any(|&(_, scalar)| scalar == self)
    }

    /// The value of an integer. A floating-point number gives its bits.
    pub fn integer(self, bytes: &[u8]) -> i128 {
        let unused = 64 - 8 * self.size();
        match self {
            Self::Signed(_) => ((bits(bytes) << unused) as i64 >> unused).into(),
            Self::Unsigned(_) | Self::Float(_) => bits(bytes).into(),
        }
    }

    pub fn real(self, bytes: &[u8]) -> f64 {
        match self {
            Self::Float(2) => f16::from_bits(bits(bytes) as u16).into(),
            Self::Float(4) => f32::from_bits(bits(bytes) as u32).into(),
            Self::Float(_) => f64::from_bits(bits(bytes)),
            Self::Signed(_) | Self::Unsigned(_) => self.integer(bytes) as f64,
        }
    }

    /// The shortest text that reads back as the same number.
    pub fn show(self, bytes: &[u8]) -> String {
        match self {
            Self::Float(8) => format!("{:?}", self.real(bytes)),
            Self::Float(_) => format!("{:?}", self.real(bytes) as f32),
            Self::Signed(_) | Self::Unsigned(_) => self.integer(bytes).to_string(),
        }
    }

    /// Appends an integer's bytes, if this integer type can hold it.
    pub fn push_integer(self, number: i128, to: &mut Vec<u8>) -> Result<(), String> {
        let bytes = &number.to_le_bytes()[..self.size()];
        if self.integer(bytes) != number {
            return Err(format!("{number} does not fit in `{self}`"));
        }
        to.extend(bytes);
        Ok(())
    }

    /// Appends the bytes of the nearest number of this floating-point type.
    pub fn push_real(self, number: f64, to: &mut Vec<u8>) -> Result<(), String> {
        let start = to.len();
        match self.size() {
            2 => to.extend(f16::from_f64(number).to_le_bytes()),
            4 => to.extend((number as f32).to_le_bytes()),
            _ => to.extend(number.to_le_bytes()),
        }
        let overflows = number.is_finite() && !self.real(&to[start..]).is_finite();
        if overflows { Err(format!("{number:?} does not fit in `{self}`")) } else { Ok(()) }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(SCALARS.iter().find(|(_, scalar)| scalar == self).map_or("?", |(name, _)| name))
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => write!(formatter, "{}", self.scalar),
            lanes => write!(formatter, "{}{lanes}", self.scalar),
        }
    }
}
