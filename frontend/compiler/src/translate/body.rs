//! One function: its parameters, its control flow, and the choice of how to translate each instruction.

use clift_ir::{Block, Builder, Function, Space, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::debug::FunctionScopes;
use super::parts::{self, Parts};
use super::{Convention, Translation};
use crate::error::Result;
use crate::llvm::{self, Opcode, Shape};
use crate::refusal::unsupported_value;

pub struct Body<'a> {
    pub translation: &'a mut Translation,
    pub build: Builder<'a>,
    pub values: FxHashMap<llvm::Value, Parts>,
    /// Where pointers are known to point, when their types say less or something else.
    pub spaces: FxHashMap<llvm::Value, Space>,
    /// The last vector that was loaded, with its pointer, until memory may have changed.
    pub last_load: Option<(llvm::Value, Parts)>,
    blocks: FxHashMap<llvm::Block, Block>,
}

pub fn translate(translation: &mut Translation, source: llvm::Value, convention: Convention) -> Result<Function> {
    let results = parts::types(source.contents_type().result()).map_err(|failure| failure.in_function(source))?;
    let mut function = Function::new(source.name(), Vec::new(), results.to_vec());
    let order = source.reverse_postorder();
    // The entry block stays open for the addresses of variables, which any block may come to need.
    let start = function.add_block();
    function.blocks[Function::ENTRY].end = Terminator::Jump(start);
    function.blocks[Function::ENTRY].is_rare = source.has_attribute("cold") && convention == Convention::Call;
    let blocks = order.iter().map(|&block| (block, function.add_block())).collect();
    let build = Builder::new(&mut function, start);
    let mut body = Body {
        translation,
        build,
        values: FxHashMap::default(),
        spaces: FxHashMap::default(),
        last_load: None,
        blocks,
    };
    body.params(source, convention).map_err(|failure| failure.in_function(source))?;
    body.build.jump(body.blocks[&source.entry()]);

    // One instruction may become several blocks, so a block's edges leave from the last of them.
    let mut exits = FxHashMap::default();
    let mut scopes = body.translation.scopes.is_some().then(|| FunctionScopes::new(source));
    for &block in &order {
        body.build.block = body.blocks[&block];
        body.last_load = None;
        scopes.iter_mut().for_each(|scopes| scopes.enter_block(block));
        for instruction in block.instructions() {
            if let Some(scopes) = &mut scopes {
                body.describe(scopes, instruction).map_err(|failure| failure.at(instruction))?;
            }
            body.build.location = body.translation.location(instruction);
            let parts = body.instruction(instruction).map_err(|failure| failure.at(instruction))?;
            body.values.insert(instruction, parts);
        }
        body.build.function.blocks[body.build.block].end_location = body.build.location;
        exits.insert(block, body.build.block);
        scopes.iter_mut().for_each(|scopes| scopes.leave_block(block));
    }
    for block in order {
        let mut phis = block.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI));
        phis.try_for_each(|phi| body.fill_phi(phi, &exits).map_err(|failure| failure.at(phi)))?;
    }
    Ok(function)
}

impl Body<'_> {
    fn params(&mut self, source: llvm::Value, convention: Convention) -> Result<()> {
        for (index, param) in source.params().enumerate() {
            let types = parts::types(param.ty())?;
            let is_plain = !matches!(param.ty().shape(), Shape::Vector(..) | Shape::Int(1 | 65..)) && types.len() == 1;
            let parts = if let Some((ty, align)) = source.by_value(index) {
                let original = self.build.function.add_param(Type::Ptr);
                Parts::from_elem(self.by_value(param, original, ty, align, convention)?, 1)
            } else if convention == Convention::Kernel && !is_plain {
                let bytes = self.build.function.add_param(Type::Ptr);
                self.read(param.ty(), bytes, Space::Constant.into())?
            } else {
                types.into_iter().map(|ty| self.build.function.add_param(ty)).collect()
            };
            self.values.insert(param, parts);
        }
        Ok(())
    }

    fn fill_phi(&mut self, phi: llvm::Value, exits: &FxHashMap<llvm::Block, Block>) -> Result<()> {
        let mut entries: Vec<_> =
            phi.incoming().filter_map(|(from, value)| Some((*exits.get(&from)?, value))).collect();
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        let phis = self.values[&phi].clone();
        for (from, value) in entries {
            for (&phi, part) in phis.iter().zip(self.parts(value)?) {
                self.build.function.phi_entries_mut(phi).push((from, part));
            }
        }
        Ok(())
    }

    pub fn parts(&mut self, value: llvm::Value) -> Result<Parts> {
        if let Some(parts) = self.values.get(&value) {
            return Ok(parts.clone());
        }
        let parts = self.in_entry(|body| body.constant(value))?;
        self.values.insert(value, parts.clone());
        Ok(parts)
    }

    /// The one part of a plain scalar.
    pub fn scalar(&mut self, value: llvm::Value) -> Result<Value> {
        Ok(self.parts(value)?[0])
    }

    pub fn in_entry<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let block = std::mem::replace(&mut self.build.block, Function::ENTRY);
        let result = work(self);
        self.build.block = block;
        result
    }

    pub fn zeros(&mut self, types: &[Type]) -> Parts {
        types.iter().map(|&ty| self.build.int(ty, 0)).collect()
    }

    /// Repeats `step`, at least once, for as long as the condition that it gives holds. It takes the state and gives
    /// the next one. The result is the state that the last round took.
    pub fn repeat(&mut self, first: Value, step: impl FnOnce(&mut Self, Value) -> (Value, Value)) -> Value {
        let before = self.build.block;
        let head = self.build.function.add_block();
        let after = self.build.function.add_block();
        self.build.jump(head);
        self.build.block = head;
        let state = self.build.function.add_phi(head, self.build.ty(first), vec![(before, first)]);
        let (next, again) = step(self, state);
        self.build.function.phi_entries_mut(state).push((self.build.block, next));
        self.build.branch(again, head, after);
        self.build.block = after;
        state
    }

    /// Translates an instruction or a constant expression.
    pub fn instruction(&mut self, inst: llvm::Value) -> Result<Parts> {
        use Opcode::*;
        let opcode = inst.opcode().ok_or_else(|| unsupported_value(inst))?;
        if matches!(opcode, LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence)
            || inst.callee().is_some_and(|callee| !callee.is_intrinsic() || inst.ty().shape() == Shape::Void)
        {
            self.last_load = None;
        }
        match opcode {
            LLVMRet | LLVMUnreachable | LLVMBr => self.terminator(inst).map(|()| Parts::new()),
            LLVMIndirectBr | LLVMCallBr | LLVMVAArg => Err(unsupported_value(inst)),
            LLVMPHI => {
                let add = |ty| self.build.push(clift_ir::Op::Phi(Vec::new()), ty);
                Ok(parts::types(inst.ty())?.into_iter().map(add).collect())
            }
            LLVMCall => self.call(inst),
            LLVMAlloca => self.alloca(inst),
            LLVMLoad => self.load(inst),
            LLVMStore => self.store(inst).map(|()| Parts::new()),
            LLVMGetElementPtr => self.element_pointer(inst),
            LLVMAtomicRMW => self.read_modify_write(inst),
            LLVMAtomicCmpXchg => self.compare_exchange(inst),
            LLVMFence => {
                self.fence(inst);
                Ok(Parts::new())
            }
            LLVMFreeze | LLVMAddrSpaceCast => self.parts(inst.operand(0)),
            LLVMBitCast => self.bitcast(inst),
            LLVMSelect | LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue
            | LLVMInsertValue => self.rearrange(inst, opcode),
            _ => self.arithmetic(inst, opcode),
        }
    }

    fn terminator(&mut self, inst: llvm::Value) -> Result<()> {
        let first = inst.operands().next();
        match (&inst.block().successors()[..], first) {
            ([to], _) => self.build.jump(self.blocks[to]),
            ([yes, no], Some(condition)) => {
                let condition = self.scalar(condition)?;
                self.build.branch(condition, self.blocks[yes], self.blocks[no]);
            }
            (_, Some(result)) => {
                let results = self.parts(result)?;
                self.build.end(Terminator::Return(results.to_vec()));
            }
            (_, None) => {
                let results = self.zeros(&self.build.function.results.clone());
                self.build.end(Terminator::Return(results.to_vec()));
            }
        }
        Ok(())
    }

    pub fn select_parts(&mut self, condition: Value, yes: &[Value], no: &[Value]) -> Parts {
        let choose = |(&yes, &no)| if yes == no { yes } else { self.build.select(condition, yes, no) };
        yes.iter().zip(no).map(choose).collect()
    }

    /// The instructions that only pick parts.
    fn rearrange(&mut self, inst: llvm::Value, opcode: Opcode) -> Result<Parts> {
        let source = inst.operand(0);
        let mut first = self.parts(inst.operand(0))?;
        let step = parts::parts_in_lane(inst.ty());
        let lane = |index: usize| index * step..(index + 1) * step;
        let mut result = Parts::new();
        match opcode {
            Opcode::LLVMSelect => {
                let yes = self.parts(inst.operand(1))?;
                let no = self.parts(inst.operand(2))?;
                let step = (yes.len() / first.len()).max(1);
                for (&condition, (yes, no)) in first.iter().zip(yes.chunks(step).zip(no.chunks(step))) {
                    result.extend(self.select_parts(condition, yes, no));
                }
            }
            Opcode::LLVMExtractElement => {
                result = first[lane(0)].into();
                for (index, is_chosen) in self.candidate_lanes(inst.operand(1), first.len() / step)? {
                    let parts = &first[lane(index)];
                    result = is_chosen.map_or(parts.into(), |is_chosen| self.select_parts(is_chosen, parts, &result));
                }
            }
            Opcode::LLVMInsertElement => {
                let new = self.parts(inst.operand(1))?;
                for (index, is_chosen) in self.candidate_lanes(inst.operand(2), first.len() / step)? {
                    let old = &mut first[lane(index)];
                    let parts = is_chosen.map_or(new.clone(), |is_chosen| self.select_parts(is_chosen, &new, old));
                    old.copy_from_slice(&parts);
                }
                result = first;
            }
            Opcode::LLVMShuffleVector => {
                first.extend(self.parts(inst.operand(1))?);
                let zeros = self.zeros(&parts::types(inst.ty().lanes().0)?);
                for index in 0..inst.ty().lanes().1 {
                    result.extend_from_slice(inst.shuffled_lane(index).map_or(&zeros, |from| &first[lane(from)]));
                }
            }
            Opcode::LLVMExtractValue => result = first[parts::member_range(source.ty(), inst.indices())?].into(),
            _ => {
                first[parts::member_range(source.ty(), inst.indices())?].copy_from_slice(&self.parts(inst.operand(1))?);
                result = first;
            }
        }
        Ok(result)
    }

    /// The lanes that an index may name, each with the condition that it does, unless that is certain.
    fn candidate_lanes(&mut self, index: llvm::Value, lanes: usize) -> Result<Vec<(usize, Option<Value>)>> {
        let index = self.int(index)?;
        let index = self.resize(&index, 32, false).limbs[0];
        if let Some(known) = self.build.function.as_constant(index) {
            return Ok(Vec::from_iter((known < lanes as u64).then_some((known as usize, None))));
        }
        let test = |lane| (lane, Some(self.build.compare_with(clift_ir::Compare::Eq, index, lane as i64)));
        Ok((0..lanes).map(test).collect())
    }
}
