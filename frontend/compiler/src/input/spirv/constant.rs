//! Constants, with their specializations applied.

use rspirv::spirv::{Decoration, Op, SamplerAddressingMode, SamplerFilterMode};

use super::instruction::literal;
use super::types::{INT, SAMPLER, Type};
use super::{Instruction, Result, Translator, TypedValue, join};
use crate::llvm::text::list;

/// The most text that one constant may take when it is written out.
const MAX_TEXT_BYTES: usize = 256 << 20;

const CLK_FILTER_NEAREST: u32 = 0x10;

fn from_bits(ty: &Type, bits: u64) -> Result<TypedValue> {
    let bits = bits & u64::MAX >> (64 - ty.width());
    match ty {
        Type::Int(_) => Ok(TypedValue::int(ty, bits)),
        Type::Float(_) if bits == 0 => Ok(TypedValue::zero(ty)),
        Type::Float(width) => Ok(TypedValue::new(ty, format!("bitcast (i{width} {bits} to {ty})"))),
        _ => Err(format!("`{ty}` is no type of number")),
    }
}

fn from_members(ty: &Type, members: &[TypedValue]) -> Result<TypedValue> {
    if members.iter().map(|member| member.text.len()).sum::<usize>() > MAX_TEXT_BYTES {
        return Err("the constant is too large".into());
    }
    let (open, close) = match ty {
        Type::Vector(..) => ("<", ">"),
        Type::Array(..) => ("[", "]"),
        Type::Struct { is_packed: true, .. } => ("<{", "}>"),
        _ => ("{", "}"),
    };
    Ok(TypedValue::new(ty, format!("{open}{}{close}", list(members))))
}

/// The instruction that an `OpSpecConstantOp` holds.
fn inner<'a>(inst: &Instruction<'a>) -> Result<Instruction<'a>> {
    Ok(Instruction { op: inst.choice(0, Op::from_u32)?, ..inst.skip(1) })
}

impl<'a> Translator<'a> {
    pub fn define_constant(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let ty = self.result_type(inst)?;
        let spec_id = self.declared.number(inst.result, Decoration::SpecId);
        let given = spec_id.and_then(|id| self.source.specialized.get(&id)).copied();
        let truth = |default| TypedValue::int(&Type::Bool, given.map_or(default, |bits| bits != 0));
        let value = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(truth(true)),
            Op::ConstantFalse | Op::SpecConstantFalse => Some(truth(false)),
            Op::Constant | Op::SpecConstant => Some(from_bits(&ty, given.unwrap_or(literal(inst.operands)))?),
            Op::ConstantNull if !matches!(ty, Type::Image(_)) => Some(TypedValue::zero(&ty)),
            Op::ConstantNull | Op::Undef => Some(TypedValue::undefined(&ty)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members: Option<Vec<_>> = inst.operands.iter().map(|id| self.globals.get(id).cloned()).collect();
                members.map(|members| from_members(&ty, &members)).transpose()?
            }
            Op::SpecConstantOp => self.evaluate(&inner(inst)?, &ty)?,
            Op::ConstantSampler => None,
            _ => return Err("the device does not support this instruction outside a function".into()),
        };
        match value {
            Some(value) => drop(self.globals.insert(inst.result, value.with_type(ty)?)),
            None => drop(self.deferred.insert(inst.result, *inst)),
        }
        Ok(())
    }

    /// Gives nothing if the result is known only to running code.
    fn evaluate(&mut self, inst: &Instruction<'a>, ty: &Type) -> Result<Option<TypedValue>> {
        let literals_from = match inst.op {
            Op::CompositeExtract => 1,
            Op::CompositeInsert | Op::VectorShuffle => 2,
            _ => usize::MAX,
        };
        let ids = || inst.operands.iter().take(literals_from);
        if ids().any(|id| self.deferred.contains_key(id)) {
            return Ok(None);
        }
        let uses_address = ids().filter_map(|id| self.globals.get(id)).any(|value| value.text.contains('@'));
        let result = self.operation(inst)?;
        let lines = std::mem::take(&mut self.body).lines;
        let expression = match &lines[..] {
            [] => return Ok(Some(result)),
            [line] => line.text.split_once(" = ").map(|(_, expression)| expression),
            _ => None,
        };
        if uses_address {
            return Ok(expression.and_then(address_expression).map(|text| TypedValue::new(ty, text)));
        }

        // LLVM folds a function that holds just this operation.
        let text = join(&lines).replacen("\n%", &format!("\ndefine {ty} @constant() {{\n%"), 1);
        let imports = self.imports.values().fold(String::new(), |text, import| text + import + "\n");
        let module = self.context.assemble(&format!("{text}ret {result}\n}}\n{imports}"));
        let function = module.map_err(|mistake| mistake.reason)?.function("constant").ok_or("it is no constant")?;
        function.run_passes(c"instsimplify");
        let folded = function.instructions().next().filter(|first| first.is(crate::llvm::Opcode::LLVMRet));
        Ok(folded.and_then(|end| {
            let constant = end.operand(0);
            Some(TypedValue::new(ty, constant.to_string().strip_prefix(&constant.ty().to_string())?.trim()))
        }))
    }

    pub fn compute_deferred(&mut self, inst: &Instruction<'a>) -> Result<TypedValue> {
        match inst.op {
            Op::Variable => self.built_in_variable(inst),
            Op::SpecConstantOp => self.operation(&inner(inst)?),
            Op::ConstantSampler => {
                let addressing = inst.choice(0, SamplerAddressingMode::from_u32)? as u32;
                let filter = inst.choice(2, SamplerFilterMode::from_u32)? as u32;
                Ok(self.sampler(addressing << 1 | inst.word(1)? & 1, filter))
            }
            _ => self.operation(&Instruction { op: Op::CompositeConstruct, ..*inst }),
        }
    }

    /// A sampler with these `CLK_` bits for its coordinates, and this `SamplerFilterMode`.
    pub fn sampler(&mut self, bits: u32, filter: u32) -> TypedValue {
        self.call(
            "__translate_sampler_initializer",
            &SAMPLER,
            &[&TypedValue::int(&INT, bits | CLK_FILTER_NEAREST << filter)],
        )
    }
}

/// Respells an instruction as a constant expression, if LLVM has that kind.
fn address_expression(instruction: &str) -> Option<String> {
    let kinds =
        ["getelementptr inbounds", "getelementptr", "addrspacecast", "ptrtoint", "inttoptr", "bitcast", "trunc"];
    kinds.iter().find_map(|kind| Some(format!("{kind} ({})", instruction.strip_prefix(kind)?)))
}
