//! Gives each private variable that stays in memory a second one, which holds its marks.
//!
//! That needs every access of the variable to be known. One that an unknown pointer may lead to is not followed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Opcode, Value, space};
use crate::passes::check::bounds::LocatedAccess;
use crate::passes::check::checker::{Checker, is_check};
use crate::passes::check::marker::is_marker;
use crate::passes::check::origin::{Companion, Root, sources, space_of};
use crate::passes::check::unset::UnsetVariables;

pub struct PrivateMarks(FxHashMap<Value, Value>);

/// Whether every access of a variable has been traced to its roots. Its address may be stored or taken as a number only
/// if `all_are_traced`, so that no access can come of that.
fn is_in_sight(variable: Value, traced: &FxHashSet<(Value, Value)>, all_are_traced: bool) -> bool {
    let mut seen = FxHashSet::from_iter([variable]);
    let mut pending = vec![variable];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let is_known = match user.opcode() {
                _ if sources(user).contains(&pointer) => {
                    pending.extend(seen.insert(user).then_some(user));
                    true
                }
                Some(Opcode::LLVMStore) if user.operand(0) == pointer => all_are_traced,
                Some(Opcode::LLVMPtrToInt) => all_are_traced,
                Some(Opcode::LLVMICmp) => true,
                _ => traced.contains(&(user, pointer)) || user.callee().is_some_and(is_check),
            };
            if !is_known {
                return false;
            }
        }
    }
    true
}

fn variables(place: &LocatedAccess) -> impl Iterator<Item = Value> {
    place.roots().iter().filter(|(_, root)| *root != Root::Null).map(|&(variable, _)| variable)
}

impl PrivateMarks {
    pub fn new(checker: &Checker, accesses: &[LocatedAccess], unset: &UnsetVariables, gaps: &mut Vec<String>) -> Self {
        let is_private =
            |place: &&LocatedAccess| place.origin.as_ref().is_some_and(|it| it.space == Some(space::PRIVATE));
        let places: Vec<_> = accesses.iter().filter(is_private).collect();
        let traced = places.iter().map(|place| (place.access.instruction, place.access.pointer())).collect();
        let mut seen = FxHashSet::default();
        let all: Vec<_> =
            places.iter().flat_map(|place| variables(place)).filter(|&variable| seen.insert(variable)).collect();
        let may_be_private =
            |place: &LocatedAccess| matches!(space_of(place.access.pointer()), space::PRIVATE | space::GENERIC);
        let all_are_traced = !accesses.iter().any(|place| place.origin.is_none() && may_be_private(place));
        let can_follow =
            |variable: &Value| variable.is(Opcode::LLVMAlloca) && is_in_sight(*variable, &traced, all_are_traced);
        let mut followed: FxHashSet<_> = all.iter().copied().filter(can_follow).collect();

        // An access that may be to several variables updates the marks of all of them or of none.
        let is_mixed = |place: &&&LocatedAccess, followed: &FxHashSet<Value>| {
            let is_followed = |variable| followed.contains(&variable);
            variables(place).any(is_followed) && !variables(place).all(is_followed)
        };
        while let Some(place) = places.iter().find(|place| is_mixed(place, &followed)) {
            variables(place).for_each(|variable| _ = followed.remove(&variable));
        }

        let unfollowed = places.iter().filter(|place| variables(place).any(|variable| !followed.contains(&variable)));
        let markers = unfollowed
            .filter_map(|place| place.access.instruction.operands().take(2).find(|&operand| is_marker(operand)));
        if let Some(variable) =
            markers.filter_map(|marker| unset.of(marker)).find(|variable| variable.is_at_declaration)
        {
            let name = &variable.name;
            gaps.push(format!(
                "the address of private `{name}` is kept in memory, so undefined values in it are not followed"
            ));
        }

        let with_marks = |variable: Value| {
            let marks = checker.variable(variable.allocated_type());
            marks.set_alignment(variable.alignment());
            (variable, marks)
        };
        Self(all.into_iter().filter(|variable| followed.contains(variable)).map(with_marks).collect())
    }

    pub fn follows(&self, place: &LocatedAccess) -> bool {
        variables(place).next().is_some_and(|variable| self.0.contains_key(&variable))
    }

    /// The start of the marks of the variable that a followed access is to.
    pub fn start(&self, checker: &mut Checker, place: &LocatedAccess) -> Value {
        let mut marks_of =
            |root: Value| self.0.get(&root).copied().unwrap_or(root.ty().pointer_beside(space::PRIVATE).zero());
        checker.companions.get(place.access.pointer(), Companion::Marks, &mut marks_of)
    }
}
