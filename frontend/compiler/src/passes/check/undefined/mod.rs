//! Follows undefined values, and reports one where it decides a branch or an address, or is stored to global memory.
//!
//! The method is MemorySanitizer's. Beside each value that may be undefined, and whose marks something asks for, the kernel
//! computes its *marks*: one byte for each of the value's, which is zero or the tag of the byte's origin. Memory has
//! marks too. Where exact marks would cost much, a byte counts as defined.
//!
//! Needs: a kernel whose accesses are guarded, and which makes all shared ones itself. Cost: a few walks, and up to a few
//! instructions for each of the user's.

mod builtins;
mod choices;
mod marks;
mod memory;
mod origins;
mod padding;
mod private;
mod rules;

pub use choices::Choices;
use clift_abi::check::{ANYWHERE, FIRST_ARGUMENT, Purpose};
use clift_frontend::checks::{Action, Origin, Tracking};
use marks::Marks;
use origins::Origins;
use private::PrivateMarks;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::LocatedAccess;
use super::checker::{Checker, is_check};
use super::image::ImageAccess;
use super::intent::builtin_name;
use super::marker::is_marker;
use super::unset::UnsetVariables;
use crate::llvm::{Opcode, Shape, Value};
use crate::names::source_name;
use crate::passes::attributes::is_builtin;

struct Follower<'a, 'c> {
    checker: &'a mut Checker<'c>,
    choices: &'a Choices,
    unset: &'a UnsetVariables,
    /// The accesses that each instruction makes. A copy's read comes before its write.
    accesses: FxHashMap<Value, Vec<&'a LocatedAccess>>,
    images: FxHashMap<Value, &'a ImageAccess>,
    private: PrivateMarks,
    origins: Origins,
    /// The values that get marks. All others are defined, or nothing asks whether they are.
    followed: FxHashSet<Value>,
    marks: FxHashMap<Value, Value>,
    /// For each block where choices end, the variable with the marks of the branches taken.
    decisions: FxHashMap<Value, Value>,
    marks_local_memory: bool,
}

pub fn follow(
    checker: &mut Checker,
    accesses: &[LocatedAccess],
    images: &[ImageAccess],
    choices: &Choices,
    unset: &UnsetVariables,
) -> Tracking {
    let instructions: Vec<_> =
        checker.function.reverse_postorder().into_iter().flat_map(|block| block.instructions()).collect();
    let mut gaps = Vec::from_iter(gap_for_calls(checker.function));
    let marked_images = marked_images(checker.function, images);
    let private = PrivateMarks::new(checker, accesses, unset, &mut gaps);
    let mut follower = Follower {
        checker,
        choices,
        unset,
        accesses: FxHashMap::default(),
        images: images.iter().map(|image| (image.call, image)).collect(),
        private,
        origins: Origins::default(),
        followed: FxHashSet::default(),
        marks: FxHashMap::default(),
        decisions: FxHashMap::default(),
        marks_local_memory: false,
    };
    for place in accesses {
        follower.accesses.entry(place.access.instruction).or_default().push(place);
    }
    follower.choose_values(&instructions);
    follower.instrument(&instructions, accesses, images);
    let Follower { origins, marks_local_memory, .. } = follower;
    Tracking {
        enabled: true,
        gaps,
        origins: origins.into_list(),
        marks_local_memory,
        marked_images,
        ..Tracking::default()
    }
}

fn gap_for_calls(kernel: Value) -> Option<String> {
    let (_, helper) = kernel.calls().find(|&(_, callee)| !is_builtin(callee))?;
    Some(format!(
        "it is too large to take in all its helpers, so undefined values are not followed through `{}` and the like",
        source_name(helper)
    ))
}

/// The image arguments that only builtins use whose pixels are known.
fn marked_images(kernel: Value, images: &[ImageAccess]) -> Vec<u32> {
    let is_known = |user: Value| {
        let is_query =
            |callee| is_check(callee) || builtin_name(callee).is_some_and(|name| name.starts_with("get_image_"));
        user.callee().is_some_and(is_query) || images.iter().any(|image| image.call == user)
    };
    let params = (FIRST_ARGUMENT..).zip(kernel.params());
    params
        .filter(|(_, param)| param.ty().shape() == Shape::Opaque && param.users().all(is_known))
        .map(|(object, _)| object)
        .collect()
}

/// The value that a branch or a switch decides by.
fn condition(instruction: Value) -> Option<Value> {
    let decides =
        instruction.is(Opcode::LLVMSwitch) || instruction.is(Opcode::LLVMBr) && instruction.operand_count() > 1;
    decides.then(|| instruction.operand(0))
}

impl Follower<'_, '_> {
    /// Whether an instruction may give an undefined value from defined operands.
    fn is_source(&self, instruction: Value) -> bool {
        let reads_image = |image: &&ImageAccess| image.action == Action::Read && image.object != ANYWHERE;
        let reads_memory = |places: &Vec<&LocatedAccess>| self.may_read_undefined(places[0]);
        instruction.ty().shape() != Shape::Void
            && (is_marker(instruction)
                || self.images.get(&instruction).is_some_and(reads_image)
                || self.accesses.get(&instruction).is_some_and(reads_memory))
    }

    /// Whether an instruction's result is undefined if an operand is.
    fn passes_on(&self, instruction: Value) -> bool {
        let computes =
            |callee: Value| is_builtin(callee) && !callee.name().starts_with("__clift_host_") && !is_check(callee);
        instruction.ty().shape() != Shape::Void
            && !self.accesses.contains_key(&instruction)
            && !self.images.contains_key(&instruction)
            && (!instruction.is(Opcode::LLVMCall) || instruction.callee().is_some_and(computes))
    }

    /// The values whose marks an instruction checks or stores.
    fn asked_by(&self, instruction: Value) -> Vec<Value> {
        if self.accesses.contains_key(&instruction) || self.images.contains_key(&instruction) {
            return instruction.operands().collect();
        }
        condition(instruction).filter(|_| self.choices.chosen_by(instruction).is_none()).into_iter().collect()
    }

    /// Fills `followed` with the values that a source reaches, and that reach an instruction which asks.
    fn choose_values(&mut self, instructions: &[Value]) {
        let mut pending: Vec<_> =
            instructions.iter().copied().filter(|&instruction| self.is_source(instruction)).collect();
        let mut reached: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(value) = pending.pop() {
            for user in value.users() {
                let chosen = self.choices.chosen_by(user).unwrap_or_default().iter().copied();
                pending.extend(chosen.chain(self.passes_on(user).then_some(user)).filter(|&next| reached.insert(next)));
            }
        }
        let mut pending: Vec<_> = instructions.iter().flat_map(|&instruction| self.asked_by(instruction)).collect();
        while let Some(value) = pending.pop() {
            if reached.contains(&value) && self.followed.insert(value) && self.passes_on(value) {
                pending.extend(value.operands());
                pending.extend(self.choices.choosing(value).iter().map(|branch| branch.operand(0)));
            }
        }
    }

    fn instrument(&mut self, instructions: &[Value], accesses: &[LocatedAccess], images: &[ImageAccess]) {
        // Phase 1: go through the instructions, each after its operands but for those of phis.
        let attempts: FxHashMap<_, _> = accesses.iter().map(|place| (place.attempt, place)).collect();
        let image_attempts: FxHashMap<_, _> = images.iter().map(|image| (image.attempt, image)).collect();
        let mut phis = Vec::new();
        let mut ends_of_choices = FxHashMap::default();
        for &instruction in instructions {
            let marks = if let Some(place) = attempts.get(&instruction) {
                self.check_address(place);
                None
            } else if let Some(image) = image_attempts.get(&instruction) {
                self.check_coordinates(image);
                None
            } else if let Some(places) = self.accesses.get(&instruction).cloned() {
                self.follow_access(&places)
            } else if let Some(&image) = self.images.get(&instruction) {
                self.follow_pixel(image)
            } else if let Some(condition) = condition(instruction) {
                self.follow_branch(instruction, condition);
                None
            } else if !self.followed.contains(&instruction) {
                None
            } else if instruction.is(Opcode::LLVMPHI) {
                let merged = self.checker.before(instruction).phi(self.at(instruction).type_for(instruction.ty()));
                phis.push((instruction, merged));
                Some(self.add_decisions(instruction, merged, &mut ends_of_choices))
            } else if is_marker(instruction) {
                Some(self.of_marker(instruction))
            } else {
                self.of_operation(instruction)
            };
            self.marks.extend(marks.map(|marks| (instruction, marks)));
        }

        // Phase 2: now that all values have marks, and no more blocks are split, complete the phis.
        for (phi, merged) in phis {
            for (block, value) in phi.incoming() {
                merged.add_incoming(block, self.of(value).unwrap_or(merged.ty().zero()));
            }
        }
    }

    /// Builds marks before an instruction.
    fn at(&self, before: Value) -> Marks<'_> {
        Marks::before(self.checker.module, before)
    }

    /// A value's marks, or nothing if it is surely defined.
    fn of(&self, value: Value) -> Option<Value> {
        self.marks.get(&value).copied()
    }

    fn of_marker(&mut self, marker: Value) -> Value {
        let variable = self.unset.of(marker);
        let site =
            variable.filter(|it| it.is_at_declaration).map(|_| self.checker.catalog.site(marker, Action::Declaration));
        let tag =
            self.origins.tag(Origin::Variable { name: variable.map(|it| it.name.clone()).unwrap_or_default(), site });
        marks::all_tagged(self.at(marker).type_for(marker.ty()), tag)
    }

    /// Reports marks that are not all zero, with this label.
    fn check(&self, before: Value, marks: Value, label: Value, purpose: Purpose) {
        let word = self.at(before).word(marks);
        self.checker.call(before, "defined", 0, &[word, label, self.checker.int(purpose as u32)]);
    }

    fn follow_branch(&mut self, branch: Value, condition: Value) {
        let Some(marks) = self.of(condition) else { return };
        let Some(chosen) = self.choices.chosen_by(branch) else {
            let label = self.checker.label_of(branch, Action::Use);
            return self.check(branch, marks, label, Purpose::Branch);
        };
        if !chosen.iter().any(|phi| self.followed.contains(phi)) {
            return;
        }
        let variable = self.decision_variable(chosen[0]);
        let mut word = self.at(branch).word(marks);
        if let Some(tag) = self.origins.tag_for_choice(|| self.checker.catalog.site(branch, Action::Use)) {
            word = self.checker.call(branch, "choice", 32, &[word, self.checker.int(tag)]);
        }
        let at = self.at(branch);
        at.builder.write(at.join(at.builder.load(word.ty(), variable, 4), word), variable, 4);
    }

    /// `first_phi` stands for the block where some choices end.
    fn decision_variable(&mut self, first_phi: Value) -> Value {
        let checker = &*self.checker;
        *self.decisions.entry(first_phi).or_insert_with(|| {
            let variable = checker.variable(checker.module.context.int(32));
            checker.before(checker.start).write(checker.int(0u32), variable, 4);
            variable
        })
    }

    /// Makes a phi undefined if a branch that chose its value was. `taken` has what each such block has loaded already.
    fn add_decisions(&self, phi: Value, marks: Value, taken: &mut FxHashMap<Value, (Value, Value)>) -> Value {
        let first_phi = self.choices.choosing(phi).first().and_then(|&branch| self.choices.chosen_by(branch)?.first());
        let Some(&variable) = first_phi.and_then(|first_phi| self.decisions.get(first_phi)) else { return marks };
        let &mut (word, reset) = taken.entry(variable).or_insert_with(|| {
            let first = phi.block().instructions().find(|it| !it.is(Opcode::LLVMPHI)).expect("a block has an end");
            let builder = self.checker.before(first);
            (
                builder.load(self.checker.module.context.int(32), variable, 4),
                builder.write(self.checker.int(0u32), variable, 4),
            )
        });
        let at = self.at(reset);
        at.join(marks, at.convert(word, marks.ty()))
    }
}
