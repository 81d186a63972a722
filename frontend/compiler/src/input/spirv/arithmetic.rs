//! Arithmetic, bits, logic and comparisons.

use rspirv::spirv::{Decoration, FPFastMathMode, Op};

use super::types::{BYTE, INT};
use super::{Instruction, Result, Translator, Type, TypedValue};

fn plain_binary(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::SGreaterThan => "icmp sgt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::SGreaterThanEqual => "icmp sge",
        Op::ULessThan => "icmp ult",
        Op::SLessThan => "icmp slt",
        Op::ULessThanEqual => "icmp ule",
        Op::SLessThanEqual => "icmp sle",
        Op::FOrdEqual => "fcmp oeq",
        Op::FUnordEqual => "fcmp ueq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FUnordNotEqual => "fcmp une",
        Op::FOrdLessThan => "fcmp olt",
        Op::FUnordLessThan => "fcmp ult",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn arithmetic(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            op if let Some(op) = plain_binary(op) => {
                let [a, b] = self.operands(inst)?;
                self.binary(&self.with_flags(op, inst), &a, &b)
            }
            op if let Some(op) = comparison(op) => {
                let [a, b] = self.operands(inst)?;
                self.compare(op, &a, &b)
            }
            Op::ShiftLeftLogical => self.shift("shl", inst)?,
            Op::ShiftRightLogical => self.shift("lshr", inst)?,
            Op::ShiftRightArithmetic => self.shift("ashr", inst)?,
            Op::SMod | Op::FMod | Op::FRem => self.remainder(inst)?,
            Op::VectorTimesScalar => {
                let [vector, scalar] = self.operands(inst)?;
                let factor = self.gather(&vec![scalar; vector.ty.lanes() as usize]);
                self.binary(&self.with_flags("fmul", inst), &vector, &factor)
            }
            Op::Dot => match self.operands(inst)? {
                [a, b] if a.ty.lanes() <= 4 => self.builtin("dot", ty, &[a.signed(), b.signed()])?,
                [a, b] => {
                    let products = self.binary("fmul", &a, &b);
                    self.reduce("fadd", &products)
                }
            },
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(inst, ty)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.double_word(inst, ty)?,
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let (name, words) = match inst.op {
                    Op::BitFieldInsert => ("bitfield_insert", 2),
                    Op::BitFieldSExtract => ("bitfield_extract_signed", 1),
                    _ => ("bitfield_extract_unsigned", 1),
                };
                let mut operands = self.values(inst.operands)?;
                operands.iter_mut().skip(words).for_each(|count| *count = self.resize(count, 32, false));
                self.builtin(name, ty, &operands.iter().map(TypedValue::unsigned).collect::<Vec<_>>())?
            }
            Op::Select => {
                let [condition, a, b] = self.operands(inst)?;
                self.select(&condition, &a, &b)
            }
            Op::AssumeTrueKHR => TypedValue::undefined(ty),
            _ => return self.unary(inst, ty),
        }))
    }

    fn unary(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        let operand = |translator: &mut Self| translator.value(inst.word(0)?);
        Ok(Some(match inst.op {
            Op::ExpectKHR => operand(self)?,
            Op::ArithmeticFenceEXT => operand(self).map(|x| self.intrinsic("arithmetic.fence", &[&x]))?,
            Op::SNegate => {
                operand(self).map(|x| self.binary(&self.with_flags("sub", inst), &TypedValue::zero(ty), &x))?
            }
            Op::FNegate => operand(self).map(|x| self.emit(&x.ty, format_args!("fneg {x}")))?,
            Op::Not | Op::LogicalNot => operand(self).map(|x| self.binary("xor", &x, &TypedValue::int(ty, -1)))?,
            Op::Any | Op::All => {
                let combined = operand(self).map(|x| self.reduce(if inst.op == Op::Any { "or" } else { "and" }, &x))?;
                // Clang passes the integers that OpenCL C's `any` and `all` take, so the top bit decides.
                self.compare("icmp slt", &combined, &TypedValue::zero(&combined.ty))
            }
            Op::BitReverse => operand(self).map(|x| self.intrinsic("bitreverse", &[&x]))?,
            Op::BitCount => {
                let count = operand(self).map(|x| self.intrinsic("ctpop", &[&x]))?;
                self.resize(&count, ty.width(), false)
            }
            Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal | Op::SignBitSet => {
                let x = operand(self)?;
                let name = format!("{:?}", inst.op).to_lowercase();
                let result = if x.ty.lanes() == 1 { INT } else { Type::Int(x.ty.width()).times(x.ty.lanes()) };
                let truth = self.builtin(name.trim_end_matches("set"), &result, &[x.signed()])?;
                self.is_nonzero(&truth)
            }
            _ => return Ok(None),
        }))
    }

    /// Adds what the result's decorations permit. We never use the permission to contract or to reassociate.
    fn with_flags(&self, op: &str, inst: &Instruction) -> String {
        let has = |decoration| self.declared.has(inst.result, decoration);
        let mode = self.declared.number(inst.result, Decoration::FPFastMathMode).unwrap_or(0);
        let allows = |flag: FPFastMathMode| mode & (flag | FPFastMathMode::FAST).bits() != 0;
        let can_wrap = matches!(op, "add" | "sub" | "mul" | "shl");
        let is_float = op.starts_with('f');
        let flags = [
            (can_wrap && has(Decoration::NoSignedWrap), " nsw"),
            (can_wrap && has(Decoration::NoUnsignedWrap), " nuw"),
            (is_float && allows(FPFastMathMode::NOT_NAN), " nnan"),
            (is_float && allows(FPFastMathMode::NOT_INF), " ninf"),
            (is_float && allows(FPFastMathMode::NSZ), " nsz"),
            (is_float && allows(FPFastMathMode::ALLOW_RECIP), " arcp"),
        ];
        flags.iter().filter(|flag| flag.0).fold(op.into(), |text: String, flag| text + flag.1)
    }

    /// A count beyond the width wraps, as in OpenCL C, where LLVM would poison all that follows.
    fn shift(&mut self, op: &str, inst: &Instruction) -> Result<TypedValue> {
        let [base, count] = self.operands(inst)?;
        let count = self.resize(&count, base.ty.width(), false);
        let count = self.binary("and", &count, &TypedValue::int(&count.ty, base.ty.width() - 1));
        Ok(self.binary(&self.with_flags(op, inst), &base, &count))
    }

    /// A remainder has the sign of the dividend, and a modulus that of the divisor.
    fn remainder(&mut self, inst: &Instruction) -> Result<TypedValue> {
        let [a, b] = self.operands(inst)?;
        let (rest, [less, unequal, add]) = match inst.op {
            Op::SMod => (self.binary("srem", &a, &b), ["icmp slt", "icmp ne", "add"]),
            _ => (self.builtin("fmod", &a.ty, &[a.signed(), b.signed()])?, ["fcmp olt", "fcmp one", "fadd"]),
        };
        if inst.op == Op::FRem {
            return Ok(rest);
        }
        let zero = TypedValue::zero(&a.ty);
        let signs = [&rest, &b].map(|value| self.compare(less, value, &zero));
        let signs_differ = self.binary("xor", &signs[0], &signs[1]);
        let is_nonzero = self.compare(unequal, &rest, &zero);
        let needs_shift = self.binary("and", &signs_differ, &is_nonzero);
        let shifted = self.binary(add, &rest, &b);
        let modulus = self.select(&needs_shift, &shifted, &rest);
        Ok(if inst.op == Op::FMod { self.intrinsic("copysign", &[&modulus, &b]) } else { modulus })
    }

    fn integer_dot(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let signs = match inst.op {
            Op::UDot | Op::UDotAccSat => [false, false],
            Op::SUDot | Op::SUDotAccSat => [true, false],
            _ => [true, true],
        };
        let [a, b] = self.operands(inst)?;
        let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(factor, is_signed)| {
            let lanes = if factor.ty.lanes() == 1 { self.cast("bitcast", &factor, &BYTE.times(4)) } else { factor };
            self.resize(&lanes, ty.width(), is_signed)
        });
        let products = self.binary("mul", &a, &b);
        let sum = self.reduce("add", &products);
        if matches!(inst.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let accumulator = self.value(inst.word(2)?)?;
        Ok(self.intrinsic(if signs[0] { "sadd.sat" } else { "uadd.sat" }, &[&sum, &accumulator]))
    }

    /// Gives the low word of a result, and its carry or high word.
    fn double_word(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let [a, b] = self.operands(inst)?;
        let op = match inst.op {
            Op::IAddCarry => "add",
            Op::ISubBorrow => "sub",
            _ => "mul",
        };
        let low = self.binary(op, &a, &b);
        let high = if op == "mul" {
            self.builtin("mul_hi", &a.ty, &[&a, &b].map(|factor| factor.with_sign(inst.op == Op::SMulExtended)))?
        } else {
            let carries = self.compare(if op == "add" { "icmp ult" } else { "icmp ugt" }, &low, &a);
            self.resize(&carries, a.ty.width(), false)
        };
        Ok(self.aggregate(ty, &[low, high]))
    }
}
