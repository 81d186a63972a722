//! Tells LLVM which loads and stores cannot touch the same memory, so that a sum in a buffer can stay in a register.
//!
//! LLVM takes pointers into different address spaces to alias. Here memory is divided into regions: global, constant
//! and local memory, and the buffer of each `restrict` parameter. Only plain accesses get a region, and only where all
//! that their pointer may come from lies in one. Barriers, calls, and atomic and volatile accesses get none, so nothing
//! moves past them that did not before.
//!
//! Needs: inlining done, and variables promoted. Leaves: alias scopes. Cost: a bounded search for each access.

use crate::llvm::{AttributePlace, Module, Opcode, Shape, Value, ValueKind, space};

const SPACES: [u32; 3] = [space::GLOBAL, space::CONSTANT, space::LOCAL];
/// Each access lists all other regions, so further `restrict` parameters stay in the region of their space. An estimate
/// of the most that real kernels have.
const MAX_RESTRICTED: usize = 24;
/// How many values are looked at to find where a pointer comes from. An estimate of the most that real kernels need.
const MAX_STEPS: usize = 48;

fn restrict_flag(param: usize) -> String {
    format!("clift-restrict-{param}")
}

/// Leaves of a parameter's `restrict` only what it says about the work-item's own plain accesses.
pub fn weaken_restrict(function: Value, param: usize) {
    if function.is_restrict(param) {
        function.remove_attribute(AttributePlace::Param(param), "noalias");
        function.set_flag(&restrict_flag(param));
    }
}

pub fn mark_regions(module: &Module, function: Value) {
    let restricted = function.params().enumerate().filter(|&(index, _)| function.has_flag(&restrict_flag(index)));
    let restricted: Vec<_> = restricted.map(|(_, param)| param).take(MAX_RESTRICTED).collect();
    for access in function.instructions() {
        let pointer = match access.opcode() {
            Some(Opcode::LLVMLoad) => access.operand(0),
            Some(Opcode::LLVMStore) => access.operand(1),
            _ => continue,
        };
        if !access.is_volatile()
            && !access.is_atomic()
            && let Some(own) = region_of(pointer, &restricted)
        {
            let others = (0..SPACES.len() + restricted.len()).filter(|&region| region != own);
            module.context.set_alias_scope(access, own, others);
        }
    }
}

/// Regions are numbered: first the spaces, then the `restrict` parameters. A pointer's own type is not trusted, since a
/// cast may have changed it. That of the parameter or variable which it comes from is.
fn region_of(pointer: Value, restricted: &[Value]) -> Option<usize> {
    use Opcode::*;
    let mut found = None;
    let mut seen = vec![pointer];
    let mut next = 0;
    while let Some(&value) = seen.get(next) {
        let inputs = match value.opcode() {
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast) => vec![value.operand(0)],
            Some(LLVMSelect) => vec![value.operand(1), value.operand(2)],
            Some(LLVMPHI) if value.operand_count() <= MAX_STEPS => value.operands().collect(),
            _ => {
                let region = region_of_object(value, restricted)?;
                if *found.get_or_insert(region) != region {
                    return None;
                }
                Vec::new()
            }
        };
        for input in inputs {
            if !seen.contains(&input) {
                seen.push(input);
            }
        }
        if seen.len() > MAX_STEPS {
            return None;
        }
        next += 1;
    }
    found
}

fn region_of_object(object: Value, restricted: &[Value]) -> Option<usize> {
    if !matches!(object.kind(), ValueKind::LLVMArgumentValueKind | ValueKind::LLVMGlobalVariableValueKind) {
        return None;
    }
    let of_space = SPACES.iter().position(|&space| object.ty().shape() == Shape::Pointer(space))?;
    Some(restricted.iter().position(|&param| param == object).map_or(of_space, |index| SPACES.len() + index))
}
