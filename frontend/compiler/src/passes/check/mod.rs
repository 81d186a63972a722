//! Checking mode: surrounds accesses and barriers with calls to the functions of `builtins/library/check`.
//!
//! It runs before any optimizer, which would delete the very accesses that it looks for. The checks are ordinary code,
//! so they are optimized and vectorized with the rest, and call the driver only when they fail.
//!
//! Needs: builtins linked. Leaves: calls to functions that are not linked yet. Cost: that of inlining every function
//! that takes a pointer.

mod access;
mod bounds;
mod catalog;
mod flatten;
mod image;
mod origin;
mod shadow;

use access::CheckedAccess;
use catalog::Catalog;
use clift_abi::check::{LABEL_OBJECT, LABEL_SITE, ObjectWord};
use clift_frontend::checks::{CheckLevel, Tables, Tracking};
use origin::{Companions, PointerOrigin};
use rustc_hash::FxHashMap;

use super::attributes::is_builtin;
use super::calls;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Shape, Type, Value, space};

pub fn instrument(module: &Module, level: CheckLevel) -> Result<Tables> {
    // Phase 1: inline the calls that would hide a pointer, a barrier or a shared access from its kernel.
    let order = calls::bottom_up(module)?;
    let with_barrier = flatten::reaching(&order, "__clift_barrier");
    let with_sub_groups = flatten::reaching(&order, "__clift_sub_group_barrier");
    let with_fence = shadow::with_fence(&order);
    let incomplete = flatten::flatten(module, &order, &with_barrier);

    let mut catalog = Catalog::new(module);
    let mut kernels = FxHashMap::default();
    for function in calls::bottom_up(module)?.into_iter().filter(|&function| !is_builtin(function)) {
        // Phase 2: guard the accesses to private variables.
        let is_private =
            |origin: &Option<PointerOrigin>| origin.as_ref().is_some_and(|it| it.space == Some(space::PRIVATE));
        let traced = |private: bool| -> Vec<_> {
            let all = CheckedAccess::all(module, function).into_iter();
            let all = all.map(|access| (access, PointerOrigin::of(module, function, access.pointer())));
            all.filter(|(_, origin)| is_private(origin) == private).collect()
        };
        Checker::new(module, function, &mut catalog).check_all(&traced(true), None);
        // With private accesses guarded, it is safe to take apart the structs that hold pointers.
        if traced(false).iter().any(|(_, origin)| origin.is_none()) {
            function.run_passes(c"sroa<preserve-cfg>");
            catalog.forget_private_variables();
        }

        // Phase 3: guard the other accesses, and record a kernel's accesses and barriers in shadow memory.
        let accesses = traced(false);
        let mut checker = Checker::new(module, function, &mut catalog);
        let is_tracked = level >= CheckLevel::All && function.is_kernel() && !incomplete.contains(&function);
        let tracker = is_tracked.then(|| {
            let barriers = function.calls().filter(|(_, callee)| with_barrier.contains(callee));
            let barriers: Vec<_> = barriers.map(|(call, _)| call).collect();
            let has_fence = with_fence.contains(&function);
            let has_sub_groups = with_sub_groups.contains(&function);
            checker.start_tracking(&accesses, &barriers, has_fence, has_sub_groups)
        });
        checker.check_all(&accesses, tracker.as_ref());

        // Phase 4: guard the reads and writes of images.
        checker.check_images();
        kernels.insert(function, tracker.map_or_else(Tracking::default, |tracker| tracker.tracking));
    }
    let in_order = module.definitions().filter(|function| function.is_kernel());
    catalog.tables.kernels = in_order.map(|kernel| kernels.remove(&kernel).unwrap_or_default()).collect();
    module.remove_unused();
    Ok(catalog.tables)
}

/// Instruments one function.
struct Checker<'a> {
    module: &'a Module<'a>,
    function: Value,
    catalog: &'a mut Catalog,
    /// An instruction that follows the function's variables. What holds for a whole launch is computed before it.
    start: Value,
    companions: Companions<'a>,
    /// The words that have been read at the start, from the rows of objects whose numbers are constants.
    words: FxHashMap<(Value, ObjectWord), Value>,
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module<'a>, function: Value, catalog: &'a mut Catalog) -> Self {
        let first = function.instructions().find(|it| !it.is(Opcode::LLVMAlloca)).expect("a block has an end");
        let start = Builder::before(module, first).freeze(module.context.int(1).int(0));
        Self {
            module,
            function,
            catalog,
            start,
            companions: Companions::new(module, start),
            words: FxHashMap::default(),
        }
    }

    fn int(&self, number: impl Into<u64>) -> Value {
        self.module.context.int(32).int(number.into())
    }

    fn long(&self, number: u64) -> Value {
        self.module.context.int(64).int(number)
    }

    /// Calls `__clift_check_NAME`, which gives an integer of `result` bits, or nothing if that is zero.
    fn call(&self, before: Value, name: &str, result: u32, arguments: &[Value]) -> Value {
        self.call_exactly(before, &format!("__clift_check_{name}"), result, arguments)
    }

    fn call_exactly(&self, before: Value, name: &str, result: u32, arguments: &[Value]) -> Value {
        let context = self.module.context;
        let result = if result == 0 { context.void() } else { context.int(result) };
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
        Builder::before(self.module, before).call(self.module.declare(name, result.function(&types)), arguments)
    }

    /// Builds a `CheckLabel`. The object may be known only when the kernel runs.
    fn label(&self, before: Value, site: u32, object: Value) -> Value {
        let builder = Builder::before(self.module, before);
        let object = builder.resize(object, self.module.context.int(64), false);
        let object = builder.binary(Opcode::LLVMShl, object, self.long(LABEL_OBJECT.shift.into()));
        builder.binary(Opcode::LLVMOr, object, self.long(LABEL_SITE.place(site.into())))
    }

    fn address(&self, before: Value, pointer: Value) -> Value {
        debug_assert!(matches!(pointer.ty().shape(), Shape::Pointer(_)));
        Builder::before(self.module, before).cast(Opcode::LLVMPtrToInt, pointer, self.module.context.int(64))
    }

    fn check_all(&mut self, accesses: &[(CheckedAccess, Option<PointerOrigin>)], tracker: Option<&shadow::Tracker>) {
        // Going backward, each split of a block has little to move. A copy is two accesses, and needs both to pass.
        for together in accesses.chunk_by(|(one, _), (other, _)| one.instruction == other.instruction).rev() {
            let places: Vec<_> =
                together.iter().filter_map(|(access, origin)| self.locate(*access, origin.as_ref())).collect();
            places.iter().for_each(|place| self.check_bounds(place));
            if let Some(tracker) = tracker {
                places.iter().rev().for_each(|place| self.track(tracker, place));
            }
        }
    }
}
