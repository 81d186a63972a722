//! The shuffles and the block transfers of `SPV_INTEL_subgroups`.
//!
//! DPC++ uses them for every type of number, where `cl_intel_subgroups` has builtins for only some.

use rspirv::spirv::Op;

use super::types::INT;
use super::{Instruction, Result, Translator, Type, TypedValue};

impl Translator<'_> {
    pub fn intel_sub_group(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            Op::SubgroupShuffleINTEL => self.shuffle("shuffle", inst, 1)?,
            Op::SubgroupShuffleXorINTEL => self.shuffle("shuffle_xor", inst, 1)?,
            Op::SubgroupShuffleUpINTEL => self.shuffle("shuffle_up", inst, 2)?,
            Op::SubgroupShuffleDownINTEL => self.shuffle("shuffle_down", inst, 2)?,
            Op::SubgroupBlockReadINTEL => {
                let [block] = self.operands(inst)?;
                let (element, places) = (ty.scalar(), self.places_in_block(&block, ty)?);
                let load = |place: &TypedValue| self.emit(element, format_args!("load {element}, {place}"));
                let components: Vec<_> = places.iter().map(load).collect();
                self.gather(&components)
            }
            Op::SubgroupBlockWriteINTEL => {
                let [block, data] = self.operands(inst)?;
                for (place, component) in self.places_in_block(&block, &data.ty)?.iter().zip(self.split(&data)) {
                    self.statement(format_args!("store {component}, {place}"));
                }
                TypedValue::undefined(ty)
            }
            Op::SubgroupImageBlockReadINTEL => {
                let [image, at] = self.operands(inst)?;
                let name = format!("intel_sub_group_block_read{}", ty.lanes_suffix());
                let words = self.builtin(&name, &INT.times(ty.lanes()), &[image.unsigned(), at.signed()])?;
                words.with_type(ty.clone())?
            }
            Op::SubgroupImageBlockWriteINTEL => {
                let [image, at, data] = self.operands(inst)?;
                let name = format!("intel_sub_group_block_write{}", data.ty.lanes_suffix());
                self.builtin(&name, ty, &[image.unsigned(), at.signed(), data.unsigned()])?
            }
            _ => return Ok(None),
        }))
    }

    /// The operands are so many values to take from, and then what chooses the work-item.
    fn shuffle(&mut self, name: &str, inst: &Instruction, source_count: usize) -> Result<TypedValue> {
        let choice = self.value(inst.word(source_count)?)?;
        let choice = self.resize(&choice, 32, false).unsigned();
        let sources = self.values(&inst.operands[..source_count])?;
        let ty = &sources[0].ty;
        if sources.iter().any(|source| source.ty != *ty) {
            return Err("its two values differ in type".into());
        }
        let is_narrow = !ty.is_float() && ty.width() < 32;
        let mut arguments = vec![Vec::new(); ty.lanes() as usize];
        for source in &sources {
            let wide = if is_narrow { self.resize(source, 32, false) } else { source.clone() };
            arguments.iter_mut().zip(self.split(&wide)).for_each(|(list, component)| list.push(component.unsigned()));
        }
        let (name, element) = (format!("intel_sub_group_{name}"), if is_narrow { &INT } else { ty.scalar() });
        let call = |list: Vec<_>| self.builtin(&name, element, &[list, vec![choice.clone()]].concat());
        let components = arguments.into_iter().map(call).collect::<Result<Vec<_>>>()?;
        let result = self.gather(&components);
        Ok(if is_narrow { self.resize(&result, ty.width(), false) } else { result })
    }

    /// Where this work-item's components are. A block has a row for each component, with a place for each work-item.
    fn places_in_block(&mut self, block: &TypedValue, data: &Type) -> Result<Vec<TypedValue>> {
        let row_length = self.builtin("get_max_sub_group_size", &INT, &[])?;
        let mut step = self.builtin("get_sub_group_local_id", &INT, &[])?;
        let mut place = block.clone();
        let next = |_| {
            place = self.emit(&block.ty, format_args!("getelementptr {}, {place}, {step}", data.scalar()));
            step = row_length.clone();
            place.clone()
        };
        Ok((0..data.lanes()).map(next).collect())
    }
}
