//! Compares dominators with their definition, on graphs of any shape.

use clift_ir::{Block, Cfg, Function, Terminator, Type};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

/// The blocks that can be reached without passing `avoided`.
fn reached(function: &Function, avoided: Block) -> Vec<Block> {
    let mut seen = Vec::new();
    let mut pending = vec![Function::ENTRY];
    while let Some(block) = pending.pop() {
        if block != avoided && !seen.contains(&block) {
            seen.push(block);
            pending.extend(function.blocks[block].end.successors());
        }
    }
    seen
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it(
        targets in prop::collection::vec((any::<Index>(), any::<Index>(), prop::bool::weighted(0.8)), 2..24),
    ) {
        let mut function = Function::new("f", vec![Type::Bool], Vec::new());
        let others: Vec<_> = targets[1..].iter().map(|_| function.add_block()).collect();
        for (block, (yes, no, branches)) in function.blocks.keys().zip(targets) {
            let yes = *yes.get(&others);
let no = *no.get(&others);
            function.blocks[block].end =
                if branches && yes != no { Terminator::Branch(function.param(0), yes, no) } else { Terminator::Jump(yes) };
        }
        let cfg = Cfg::new(&function);
        for &a in cfg.order() {
            let without = reached(&function, a);
            for &b in cfg.order() {
                prop_assert_eq!(cfg.dominates(a, b), !without.contains(&b), "{} over {} in\n{}", a, b, function);
            }
        }
    }
}
