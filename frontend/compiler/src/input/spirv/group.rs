//! What work-groups and sub-groups do together.

use rspirv::spirv::{GroupOperation, Op, Scope};

use super::library::Argument;
use super::types::{EVENT, INT, SIZE};
use super::{Id, Instruction, Result, Translator, Type, TypedValue};

/// The operation that a reduction or a scan folds with, and whether its integers are signed.
fn fold(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", false),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", false),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", true),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", true),
        GroupUMin | GroupNonUniformUMin => ("min", false),
        GroupUMax | GroupNonUniformUMax => ("max", false),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", false),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", false),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", false),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// The builtin for an instruction whose operands are a scope, a value and perhaps the number of a work-item.
fn exchange(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

impl Translator<'_> {
    /// What the names of builtins start with for this execution scope.
    pub fn group_name(&self, scope: Id) -> Result<&'static str> {
        match Scope::from_u32(self.number(scope)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("its scope is neither Workgroup nor Subgroup".into()),
        }
    }

    pub fn group(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            op if let Some((fold, is_signed)) = fold(op) => {
                let is_uniform = !format!("{op:?}").contains("NonUniform");
                let uniformity = if is_uniform { "" } else { "non_uniform_" };
                let form = match inst.choice(1, GroupOperation::from_u32)? {
                    GroupOperation::Reduce => format!("{uniformity}reduce"),
                    GroupOperation::InclusiveScan => format!("{uniformity}scan_inclusive"),
                    GroupOperation::ExclusiveScan => format!("{uniformity}scan_exclusive"),
                    GroupOperation::ClusteredReduce => "clustered_reduce".into(),
                    other => return Err(format!("the device does not support the group operation {other:?}")),
                };
                let name = format!("{}_{form}_{fold}", self.group_name(inst.word(0)?)?);
                let ([value], cluster) = (self.operands(&inst.skip(2))?, self.counts(inst.rest(3))?);
                self.each_lane(&name, &value, is_signed, &cluster)?
            }
            op if let Some(name) = exchange(op) => {
                let name = format!("{}_{name}", self.group_name(inst.word(0)?)?);
                let ([_, value], item) = (self.operands(inst)?, self.counts(inst.rest(2))?);
                self.each_lane(&name, &value, true, &item)?
            }
            Op::GroupBroadcast => {
                let (group, [_, value, item]) = (self.group_name(inst.word(0)?)?, self.operands(inst)?);
                let item = self.resize(&item, if group == "work_group" { 64 } else { 32 }, false);
                let item: Vec<_> = self.split(&item).iter().map(TypedValue::unsigned).collect();
                self.each_lane(&format!("{group}_broadcast"), &value, true, &item)?
            }
            Op::GroupNonUniformRotateKHR => {
                let [_, value, delta] = self.operands(inst)?;
                let rest = [vec![self.resize(&delta, 32, false).signed()], self.counts(inst.rest(3))?].concat();
                let name = if rest.len() == 1 { "sub_group_rotate" } else { "sub_group_clustered_rotate" };
                self.each_lane(name, &value, true, &rest)?
            }
            Op::GroupNonUniformAllEqual => {
                let [_, value] = self.operands(inst)?;
                let value = self.widen_bool(&value);
                let lanes = self.split(&value);
                let agree = |lane: TypedValue| self.builtin("sub_group_non_uniform_all_equal", &INT, &[lane.signed()]);
                let agreements = lanes.into_iter().map(agree).collect::<Result<Vec<_>>>()?;
                let agreements = self.gather(&agreements);
                let all = self.reduce("and", &agreements);
                self.is_nonzero(&all)
            }
            Op::GroupAsyncCopy => {
                let [_, to, from, count, stride] = self.operands(inst)?;
                let element = self.pointee(&to.ty)?;
                let [count, stride] = [count, stride].map(|size| self.resize(&size, 64, false).unsigned());
                let to = to.pointer_to(&element, false, "")?;
                let from = from.pointer_to(&element, false, "K")?;
                // Events hold nothing, and clang passes an integer for a null one.
                self.builtin(
                    "async_work_group_strided_copy",
                    ty,
                    &[to, from, count, stride, TypedValue::zero(ty).signed()],
                )?
            }
            Op::GroupWaitEvents => {
                let [_, count, events] = self.operands(inst)?;
                self.builtin("wait_group_events", ty, &[count.signed(), events.pointer_to(&EVENT, false, "")?])?
            }
            Op::ReadClockKHR => {
                let scope = self.group_name(inst.word(0)?).unwrap_or("device");
                let time = self.builtin(&format!("clock_read_{scope}"), &SIZE, &[])?;
                self.cast("bitcast", &time, ty)
            }
            _ => return self.ballot(inst, ty),
        }))
    }

    fn ballot(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        let (name, first) = match inst.op {
            Op::GroupNonUniformElect => ("elect", 1),
            Op::GroupNonUniformBallot => ("ballot", 1),
            Op::GroupNonUniformInverseBallot => ("inverse_ballot", 1),
            Op::GroupNonUniformBallotBitExtract => ("ballot_bit_extract", 1),
            Op::GroupNonUniformBallotFindLSB => ("ballot_find_lsb", 1),
            Op::GroupNonUniformBallotFindMSB => ("ballot_find_msb", 1),
            Op::GroupNonUniformBallotBitCount => match inst.choice(1, GroupOperation::from_u32)? {
                GroupOperation::InclusiveScan => ("ballot_inclusive_scan", 2),
                GroupOperation::ExclusiveScan => ("ballot_exclusive_scan", 2),
                _ => ("ballot_bit_count", 2),
            },
            _ => return Ok(None),
        };
        let operands = self.values(inst.rest(first))?;
        let argument = |value: &TypedValue| self.resize(value, 32, false).with_sign(value.ty == Type::Bool);
        let arguments: Vec<_> = operands.iter().map(argument).collect();
        let result = self.builtin(&format!("sub_group_{name}"), &INT.times(ty.lanes()), &arguments)?;
        Ok(Some(if *ty == Type::Bool { self.is_nonzero(&result) } else { self.resize(&result, ty.width(), false) }))
    }

    /// Operands as `uint`.
    fn counts(&mut self, ids: &[Id]) -> Result<Vec<Argument>> {
        Ok(self.values(ids)?.iter().map(|count| self.resize(count, 32, false).unsigned()).collect())
    }

    /// The builtins take an `int` for a Boolean.
    fn widen_bool(&mut self, value: &TypedValue) -> TypedValue {
        if *value.ty.scalar() == Type::Bool { self.resize(value, 32, false) } else { value.clone() }
    }

    /// Passes each lane of a value to a builtin that gives the same type.
    fn each_lane(&mut self, name: &str, value: &TypedValue, is_signed: bool, rest: &[Argument]) -> Result<TypedValue> {
        if name.starts_with("work_group") && matches!(value.ty.scalar(), Type::Int(8 | 16)) {
            return self.each_narrow_lane(name, value, is_signed, rest);
        }
        let wide = self.widen_bool(value);
        let mut lanes = self.split(&wide);
        for lane in &mut lanes {
            *lane = self.builtin(name, &lane.ty, &[&[lane.with_sign(is_signed)], rest].concat())?;
        }
        let result = self.gather(&lanes);
        Ok(if wide.ty == value.ty { result } else { self.is_nonzero(&result) })
    }

    /// The builtins of work-groups take no integer below 32 bits. For a minimum or a maximum the value goes in the top
    /// bits, since that is where the identity that starts an exclusive scan has the right ones.
    fn each_narrow_lane(
        &mut self,
        name: &str,
        value: &TypedValue,
        is_signed: bool,
        rest: &[Argument],
    ) -> Result<TypedValue> {
        let width = value.ty.width();
        let wide = self.resize(value, 32, false);
        let is_extreme = name.ends_with("min") || name.ends_with("max");
        let shift = TypedValue::int(&wide.ty, if is_extreme { 32 - width } else { 0 });
        let wide = self.binary("shl", &wide, &shift);
        let result = self.each_lane(name, &wide, is_signed, rest)?;
        let result = self.binary("lshr", &result, &shift);
        Ok(self.resize(&result, width, false))
    }
}
