//! OpenCL C's scalar types as data, and a way to evaluate many expressions on many operands in one launch.

use std::fmt::Write;

use clift_conformance::{Cl, Rng};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// A value of any type travels as its bits in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub bits: u32,
    pub kind: Kind,
}

pub const CHAR: Type = Type { name: "char", bits: 8, kind: Kind::Signed };
pub const UCHAR: Type = Type { name: "uchar", bits: 8, kind: Kind::Unsigned };
pub const SHORT: Type = Type { name: "short", bits: 16, kind: Kind::Signed };
pub const USHORT: Type = Type { name: "ushort", bits: 16, kind: Kind::Unsigned };
pub const INT: Type = Type { name: "int", bits: 32, kind: Kind::Signed };
pub const UINT: Type = Type { name: "uint", bits: 32, kind: Kind::Unsigned };
pub const LONG: Type = Type { name: "long", bits: 64, kind: Kind::Signed };
pub const ULONG: Type = Type { name: "ulong", bits: 64, kind: Kind::Unsigned };
pub const HALF: Type = Type { name: "half", bits: 16, kind: Kind::Float };
pub const FLOAT: Type = Type { name: "float", bits: 32, kind: Kind::Float };
pub const DOUBLE: Type = Type { name: "double", bits: 64, kind: Kind::Float };

pub const INTEGERS: [Type; 8] = [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG];
pub const FLOATS: [Type; 3] = [HALF, FLOAT, DOUBLE];

pub const ENABLE_HALF: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

impl Type {
    pub fn unsigned(self) -> Self {
        INTEGERS[2 * (self.bits / 8).ilog2() as usize + 1]
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits)
    }

    pub fn saturate(self, value: i128) -> u64 {
        let lowest = if self.kind == Kind::Signed { -i128::from(self.sign_bit()) } else { 0 };
        self.wrap(value.clamp(lowest, lowest + (1 << self.bits) - 1))
    }

    pub fn integer(self, bits: u64) -> i128 {
        let negative = self.kind == Kind::Signed && bits & self.sign_bit() != 0;
        i128::from(bits) - (i128::from(negative) << self.bits)
    }

    pub fn float(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of a floating-point number that is close to this one.
    pub fn near(self, value: f64) -> u64 {
        match self.bits {
            16 => f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.kind == Kind::Float && self.float(bits).is_nan()
    }

    /// Random bits, or often a value at or beside some edge.
    pub fn sample(self, rng: &mut Rng) -> u64 {
        let edge = if self.kind == Kind::Float {
            let power = 2f64.powi(rng.within(0..=92) as i32 - 26);
            let tie = rng.below(600) as f64 / 2.0;
            let magnitude = rng.pick(&[0.0, f64::INFINITY, f64::NAN, 65520.0, power, power, power, tie, tie]);
            self.near(magnitude * rng.pick(&[1.0, -1.0])).into()
        } else {
            (1i128 << rng.within(0..=self.bits as usize)) * rng.pick(&[1, -1])
        };
        self.wrap(if rng.percent(25) { rng.bits().into() } else { edge + rng.pick(&[-1, 0, 0, 1]) })
    }
}

/// Gives the expected bits for the operands' bits, or nothing where any result is right.
type Model = Box<dyn Fn([u64; 3]) -> Option<u64>>;

/// Expressions of the operands `a`, `b` and `c`, which have one type.
pub struct Table {
    operand: Type,
    rows: Vec<(String, Type, Model)>,
}

impl Table {
    pub fn of(operand: Type) -> Self {
        Self { operand, rows: Vec::new() }
    }

    pub fn expect(&mut self, expression: &str, result: Type, model: impl Fn([u64; 3]) -> Option<u64> + 'static) {
        self.rows.push((expression.into(), result, Box::new(model)));
    }

    /// Any NaN stands for any other.
    pub fn check(&self, cl: &Cl) {
        const COUNT: usize = 2000;
        let (name, word) = (self.operand.name, self.operand.unsigned().name);
        let mut source = format!(
            "{ENABLE_HALF}
            #define OPERAND(n) as_{name}(({word})in[3 * i + n])
            kernel void k(global ulong *in, global ulong *out) {{
                size_t i = get_global_id(0);
                {name} a = OPERAND(0), b = OPERAND(1), c = OPERAND(2);\n"
        );
        for (row, (expression, result, _)) in self.rows.iter().enumerate() {
            writeln!(source, "out[{} + i] = as_{}({expression});", row * COUNT, result.unsigned().name).unwrap();
        }
        let mut rng = Rng::new(1);
        let operands: Vec<[u64; 3]> = (0..COUNT).map(|_| [(); 3].map(|()| self.operand.sample(&mut rng))).collect();
        let results = cl.zeroed::<u64>(self.rows.len() * COUNT);
        cl.build(source + "}", "-cl-std=CL3.0").only_kernel().run(COUNT, &[&cl.buffer(&operands), &results]);
        for ((expression, result, model), found) in self.rows.iter().zip(results.read().chunks(COUNT)) {
            for (&operands, &found) in operands.iter().zip(found) {
                let Some(expected) = model(operands) else { continue };
                assert!(
                    found == expected || result.is_nan(found) && result.is_nan(expected),
                    "{expression} on {name} {operands:x?} is {found:#x}, not {expected:#x}"
                );
            }
        }
    }
}
