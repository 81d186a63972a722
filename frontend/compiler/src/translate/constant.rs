//! Constants in code, and the initial values of variables.

use clift_ir::{Global, GlobalData, Op, Relocation, Type};
use smallvec::smallvec;

use super::body::Body;
use super::parts::{self, Parts};
use super::{Translation, memory};
use crate::error::{CompileError, Result};
use crate::llvm::{self, Opcode, ValueKind::*};
use crate::refusal::unsupported_value;

impl Body<'_> {
    pub fn constant(&mut self, value: llvm::Value) -> Result<Parts> {
        let ty = value.ty();
        match (value.kind(), ty.member_count()) {
            (LLVMGlobalVariableValueKind, _) => {
                let global = self.translation.global(value)?;
                Ok(smallvec![self.build.push(Op::GlobalAddress(global), Type::Ptr)])
            }
            (LLVMConstantExprValueKind, _) => self.instruction(value),
            (LLVMFunctionValueKind, _) => {
                Err(CompileError::new(format!("a kernel cannot point to `{}`", value.name())))
            }
            _ if value.is_blank() => Ok(self.zeros(&parts::types(ty)?)),
            (_, Some(count)) => {
                let members = (0..count).map(|index| self.parts(value.member(index))).collect::<Result<Vec<_>>>()?;
                Ok(members.into_iter().flatten().collect())
            }
            (LLVMConstantIntValueKind | LLVMConstantFPValueKind, _) => {
                let limbs = (0..).zip(parts::types(ty)?);
                Ok(limbs.map(|(index, ty)| self.build.function.constant(ty, value.word(index))).collect())
            }
            _ => Err(unsupported_value(value)),
        }
    }
}

impl Translation {
    fn global(&mut self, variable: llvm::Value) -> Result<Global> {
        if let Some(&global) = self.globals.get(&variable) {
            return Ok(global);
        }
        let name = variable.name().into_owned();
        let initial =
            variable.initializer().ok_or_else(|| CompileError::new(format!("undefined variable `{name}`")))?;
        let space = match memory::space_of_type(variable.ty()) {
            // Clang puts the initial values of some private arrays there.
            clift_ir::Space::Private | clift_ir::Space::Generic => clift_ir::Space::Constant,
            space => space,
        };
        let size = self.layout.size(initial.ty());
        let align = variable.alignment().max(self.layout.alignment(initial.ty()));
        let data = GlobalData { name, space, size, align, bytes: Vec::new(), relocations: Vec::new() };
        let global = self.module.globals.push(data);
        self.globals.insert(variable, global);
        self.initialize(global, 0, initial)?;
        Ok(global)
    }

    fn initialize(&mut self, global: Global, offset: u64, value: llvm::Value) -> Result<()> {
        let ty = value.ty();
        match (value.kind(), ty.member_count()) {
            _ if value.is_blank() => {}
            (LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind, _) => {
                self.put(global, offset, value.data())
            }
            (LLVMConstantExprValueKind | LLVMGlobalVariableValueKind, _) => match self.address(value)? {
                (Some(target), addend) if self.layout.size(ty) == 8 => {
                    self.module.globals[global].relocations.push(Relocation { offset, target, addend });
                }
                (None, number) => {
                    self.put(global, offset, &number.to_le_bytes()[..self.layout.size(ty).min(8) as usize])
                }
                _ => return Err(unsupported_value(value)),
            },
            (_, Some(count)) => {
                for index in 0..count {
                    self.initialize(global, offset + self.layout.offset(ty, index), value.member(index))?;
                }
            }
            (LLVMConstantIntValueKind | LLVMConstantFPValueKind, _) => {
                let width = parts::lane_width(ty);
                let bytes = (0..width.div_ceil(64)).flat_map(|index| value.word(index).to_le_bytes());
                self.put(global, offset, &bytes.take(width.div_ceil(8) as usize).collect::<Vec<_>>());
            }
            _ => return Err(unsupported_value(value)),
        }
        Ok(())
    }

    /// Initial values are written in rising order of their offsets.
    fn put(&mut self, global: Global, offset: u64, bytes: &[u8]) {
        let image = &mut self.module.globals[global].bytes;
        image.resize(offset as usize, 0);
        image.extend_from_slice(bytes);
    }

    /// A constant as a number of bytes from a variable, or from null.
    fn address(&mut self, value: llvm::Value) -> Result<(Option<Global>, i64)> {
        use Opcode::*;
        match value.opcode() {
            None if value.kind() == LLVMGlobalVariableValueKind => Ok((Some(self.global(value)?), 0)),
            None if value.is_blank() => Ok((None, 0)),
            None => Ok((None, value.as_signed().ok_or_else(|| unsupported_value(value))?)),
            Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr) => self.address(value.operand(0)),
            Some(LLVMGetElementPtr) => {
                let (base, start) = self.address(value.operand(0))?;
                let (offset, variable_steps) = memory::steps(self.layout, value);
                variable_steps
                    .is_empty()
                    .then(|| (base, start.wrapping_add(offset)))
                    .ok_or_else(|| unsupported_value(value))
            }
            Some(opcode) => match (opcode, self.address(value.operand(0))?, value.operands().nth(1)) {
                (LLVMAdd, (base, start), Some(step)) if let Some(step) = step.as_signed() => {
                    Ok((base, start.wrapping_add(step)))
                }
                _ => Err(unsupported_value(value)),
            },
        }
    }
}
