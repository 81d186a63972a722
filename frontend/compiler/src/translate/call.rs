//! Calls, and the primitives of `builtins/library/primitives.h`.

use clift_ir::{BinaryOp, Cast, Compare, Op, Query, Type, UnaryOp, Value};
use smallvec::smallvec;

use super::Convention;
use super::body::Body;
use super::parts::{self, Parts};
use crate::error::{CompileError, Result};
use crate::llvm;
use crate::names::source_name;
use crate::refusal::unsupported;

impl Body<'_> {
    pub fn call(&mut self, call: llvm::Value) -> Result<Parts> {
        let Some(callee) = call.callee() else {
            return Err(CompileError::new("a kernel cannot use inline assembly or call through a pointer"));
        };
        if callee.is_intrinsic() {
            return self.intrinsic(call, &callee.intrinsic_stem());
        }
        let mut arguments = Vec::new();
        for argument in call.arguments() {
            arguments.extend(self.parts(argument)?);
        }
        let results = parts::types(call.ty())?;
        if !callee.is_declaration() {
            if call.argument_count() != callee.params().count() {
                return Err(unsupported(format!("the variable arguments of `{}`", source_name(callee))));
            }
            let func = self.translation.function(callee, Convention::Call);
            return Ok(self.build.call(func, arguments, &results).into());
        }
        let name = source_name(callee);
        let primitive = name.strip_prefix("__clift_").or((name == "__translate_sampler_initializer").then_some("word"));
        let parts = primitive.and_then(|primitive| self.primitive(primitive, &arguments, &results));
        // A program that declares a primitive for itself may get the types wrong.
        let parts = parts.filter(|parts| parts.iter().map(|&part| self.build.ty(part)).eq(results));
        parts.ok_or_else(|| CompileError::new(format!("undefined function `{name}`")))
    }

    fn primitive(&mut self, name: &str, arguments: &[Value], results: &[Type]) -> Option<Parts> {
        let types: Vec<_> = arguments.iter().map(|&argument| self.build.ty(argument)).collect();
        let value = match (name, &types[..], arguments) {
            ("barrier", [], _) => {
                self.build.push(Op::Barrier, Type::Void);
                return Some(Parts::new());
            }
            // A vote that nobody reads still tells the code generator to keep the sub-group in lockstep.
            ("sub_group_barrier", [], _) => {
                let truth = self.build.int(Type::Bool, 1);
                self.build.push(Op::Ballot(truth), Type::I64);
                return Some(Parts::new());
            }
            ("coverage.count", [Type::I32, Type::Bool], &[counter, condition]) => {
                let counter = self.build.function.as_constant(counter)? as u32;
                self.build.push(Op::Count { counter, times: 1, condition }, Type::Void);
                return Some(Parts::new());
            }
            ("ballot", [Type::Bool], &[predicate]) => self.build.push(Op::Ballot(predicate), Type::I64),
            ("shuffle32" | "shuffle64", &[ty, Type::I32], &[value, lane]) => {
                self.build.push(Op::Shuffle(value, lane), ty)
            }
            ("key", [Type::Ptr], &[descriptor]) => self.build.push(Op::Key(descriptor), Type::I64),
            ("smulhi" | "umulhi", [Type::I64, Type::I64], &[a, b]) => {
                self.build.binary(BinaryOp::from_word(name)?, a, b)
            }
            ("scale32", [Type::F32, Type::F32], &[x, power]) | ("scale64", [Type::F64, Type::F64], &[x, power]) => {
                self.build.binary(BinaryOp::Scale, x, power)
            }
            ("exponent32" | "mantissa32", [Type::F32], &[x]) | ("exponent64" | "mantissa64", [Type::F64], &[x]) => {
                self.build.unary(UnaryOp::from_word(&name[..name.len() - 2])?, x)
            }
            // The bits of an opaque object, or the object with these bits.
            ("word", [Type::I32 | Type::I64 | Type::Ptr], &[value]) => {
                let to = *results.first().filter(|ty| ty.bits() == 64)?;
                let value = if types[0] == Type::I32 { self.convert_int(value, Type::I64, false) } else { value };
                match self.build.function.as_constant(value) {
                    Some(bits) => self.build.function.constant(to, bits),
                    None => self.build.cast(Cast::Bits, value, to),
                }
            }
            _ if let Some(host) = name.strip_prefix("host_") => {
                let fits = types.len() <= 5 && types.iter().all(|ty| matches!(ty, Type::I64 | Type::Ptr));
                fits.then(|| self.build.push(Op::Host(host.into(), arguments.to_vec()), Type::I64))?
            }
            (_, [], _) => self.build.query(Query::from_word(name).filter(|query| !query.is_internal())?, 0),
            (_, [Type::I32], &[dimension]) => {
                self.query(Query::from_word(name).filter(|query| query.has_dimension())?, dimension)
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    fn query(&mut self, query: Query, dimension: Value) -> Value {
        let is_size =
            matches!(query, Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize | Query::NumGroups);
        let beyond = self.build.int(Type::I64, is_size.into());
        match self.build.function.as_constant(dimension) {
            Some(known @ 0..3) => self.build.query(query, known as u8),
            Some(_) => beyond,
            None => (0..3).fold(beyond, |otherwise, candidate| {
                let is_asked = self.build.compare_with(Compare::Eq, dimension, candidate.into());
                let answer = self.build.query(query, candidate);
                self.build.select(is_asked, answer, otherwise)
            }),
        }
    }
}
