//! Pipes. Their builtins have unmangled names, and take the instructions' operands in the same order.

use rspirv::spirv::{AccessQualifier, Op};

use super::{Instruction, Result, Translator, Type, TypedValue};
use crate::llvm::space;

impl Translator<'_> {
    pub fn pipe(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        let (name, is_of_group) = match inst.op {
            Op::ReadPipe => ("read_pipe_2", false),
            Op::WritePipe => ("write_pipe_2", false),
            Op::ReservedReadPipe => ("read_pipe_4", false),
            Op::ReservedWritePipe => ("write_pipe_4", false),
            Op::ReserveReadPipePackets => ("reserve_read_pipe", false),
            Op::ReserveWritePipePackets => ("reserve_write_pipe", false),
            Op::CommitReadPipe => ("commit_read_pipe", false),
            Op::CommitWritePipe => ("commit_write_pipe", false),
            Op::GroupReserveReadPipePackets => ("reserve_read_pipe", true),
            Op::GroupReserveWritePipePackets => ("reserve_write_pipe", true),
            Op::GroupCommitReadPipe => ("commit_read_pipe", true),
            Op::GroupCommitWritePipe => ("commit_write_pipe", true),
            Op::GetNumPipePackets => ("get_pipe_num_packets", false),
            Op::GetMaxPipePackets => ("get_pipe_max_packets", false),
            Op::IsValidReserveId => {
                let [id] = self.operands(inst)?;
                return self.builtin("is_valid_reserve_id", ty, &[id.signed()]).map(Some);
            }
            _ => return Ok(None),
        };
        let group = if is_of_group { format!("{}_", self.group_name(inst.word(0)?)?) } else { String::new() };
        let mut operands = self.values(inst.rest(is_of_group.into()))?;
        for operand in operands.iter_mut().filter(|operand| operand.ty.space().is_ok()) {
            *operand = self.cast_space(operand, space::GENERIC)?;
        }
        let side = match operands.first().map(|pipe| &pipe.ty) {
            _ if !name.starts_with("get_") => "",
            Some(Type::Pipe(AccessQualifier::WriteOnly)) => "_wo",
            _ => "_ro",
        };
        Ok(Some(self.call(&format!("__{group}{name}{side}"), ty, &operands.iter().collect::<Vec<_>>())))
    }
}
