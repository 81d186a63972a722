//! Making vectors, arrays and structs, and taking them apart.

use rspirv::spirv::Op;

use super::types::INT;
use super::{Instruction, Result, Translator, Type, TypedValue};

/// A shuffle's index for a lane whose value does not matter.
const ANY_LANE: u32 = u32::MAX;

impl Translator<'_> {
    pub fn composite(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            Op::Undef => TypedValue::undefined(ty),
            Op::CopyObject => self.value(inst.word(0)?)?,
            Op::CopyLogical => self.value(inst.word(0)?).and_then(|value| self.copy_logical(value, ty))?,
            Op::CompositeConstruct => match self.values(inst.operands)? {
                parts if ty.lanes() > 1 => {
                    let lanes: Vec<_> = parts.iter().flat_map(|part| self.split(part)).collect();
                    self.gather(&lanes)
                }
                members => self.aggregate(ty, &members),
            },
            Op::CompositeExtract => {
                let [whole] = self.operands(inst)?;
                inst.rest(1).iter().try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert => {
                let [part, whole] = self.operands(inst)?;
                self.insert(&whole, inst.rest(2), part)?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands(inst)?;
                // An index out of range gives some value, and no poison.
                let lane = self.emit(vector.ty.scalar(), format_args!("extractelement {vector}, {index}"));
                self.emit(&lane.ty, format_args!("freeze {lane}"))
            }
            Op::VectorInsertDynamic => {
                let [vector, lane, index] = self.operands(inst)?;
                self.emit(&vector.ty, format_args!("insertelement {vector}, {lane}, {index}"))
            }
            Op::VectorShuffle => {
                let sources = self.operands::<2>(inst)?.map(|vector| self.split(&vector)).concat();
                let pick = |&index: &u32| match sources.get(index as usize) {
                    None if index == ANY_LANE => Ok(TypedValue::undefined(ty.scalar())),
                    lane => lane.cloned().ok_or_else(|| format!("the vectors have no component {index}")),
                };
                self.gather(&inst.rest(2).iter().map(pick).collect::<Result<Vec<_>>>()?)
            }
            _ => return Ok(None),
        }))
    }

    pub fn extract(&mut self, whole: &TypedValue, index: u32) -> Result<TypedValue> {
        let member = whole.ty.member(index.into())?;
        Ok(match whole.ty {
            Type::Vector(..) => self.emit(member, format_args!("extractelement {whole}, {INT} {index}")),
            _ => self.emit(member, format_args!("extractvalue {whole}, {index}")),
        })
    }

    fn insert(&mut self, whole: &TypedValue, path: &[u32], part: TypedValue) -> Result<TypedValue> {
        let (index, member) = match *path {
            [] => return Ok(part),
            [index] => (index, part),
            [index, ref rest @ ..] => (index, self.extract(whole, index).and_then(|it| self.insert(&it, rest, part))?),
        };
        Ok(match whole.ty {
            Type::Vector(..) => self.emit(&whole.ty, format_args!("insertelement {whole}, {member}, {INT} {index}")),
            _ => self.emit(&whole.ty, format_args!("insertvalue {whole}, {member}, {index}")),
        })
    }

    /// Types that match logically differ to LLVM only in which of their structs are packed.
    fn copy_logical(&mut self, value: TypedValue, ty: &Type) -> Result<TypedValue> {
        let count = match ty {
            _ if value.ty == *ty => return Ok(value),
            Type::Struct { members, .. } => members.len() as u32,
            Type::Array(_, count) => u16::try_from(*count).map_err(|_| "the array is too long to copy")?.into(),
            _ => return Ok(value),
        };
        let copy =
            |index| self.extract(&value, index).and_then(|member| self.copy_logical(member, ty.member(index.into())?));
        let members = (0..count).map(copy).collect::<Result<Vec<_>>>()?;
        Ok(self.aggregate(ty, &members))
    }
}
