//! Loops with several entries, which the front end must give one.

use clift_conformance::{Cl, Program, Rng, in_child};

use crate::il;

const ITEMS: usize = 64;
const STEPS: u32 = 12;
const SEEDS: u64 = 20;

/// A state machine written with `goto`. It may start in any state, and each state has a few successors.
struct Machine {
    successors: Vec<Vec<usize>>,
}

impl Machine {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let states = rng.within(3..=7);
        let successors = |_| (0..rng.within(1..=3)).map(|_| rng.below(states)).collect();
        Self { successors: (0..states).map(successors).collect() }
    }

    fn source(&self) -> String {
        let jump = |targets: &[usize]| {
            let choice = format!("(x >> 8) % {}", targets.len());
            match targets {
                [first, second] => format!("if ({choice}) goto s{second}; goto s{first};"),
                _ => {
                    let cases = targets.iter().enumerate().map(|(case, to)| format!("case {case}: goto s{to}; "));
                    format!("switch ({choice}) {{ default: {} }}", cases.collect::<String>())
                }
            }
        };
        let mut body = jump(&Vec::from_iter(0..self.successors.len()));
        for (state, successors) in self.successors.iter().enumerate() {
            let factor = 2 * state + 3;
            body += &format!("\ns{state}: x = x * {factor} + {state}; if (++steps == {STEPS}) goto end; ");
            body += &jump(successors);
        }
        format!(
            "kernel void k(global uint *p) {{
                uint x = p[get_global_id(0)], steps = 0;
                {body}
                end: p[get_global_id(0)] = x;
            }}"
        )
    }

    fn model(&self, mut x: u32) -> u32 {
        let mut state = (x >> 8) as usize % self.successors.len();
        for _ in 0..STEPS {
            x = x.wrapping_mul(2 * state as u32 + 3).wrapping_add(state as u32);
            let successors = &self.successors[state];
            state = successors[(x >> 8) as usize % successors.len()];
        }
        x
    }
}

fn run_machines(build: impl Fn(&Cl, &str) -> Program) {
    let cl = Cl::new();
    let inputs: Vec<u32> = Rng::new(1).values(ITEMS);
    for machine in (0..SEEDS).map(Machine::new) {
        let values = cl.buffer(&inputs);
        build(&cl, &machine.source()).kernel("k").run(ITEMS, &[&values]);
        let wanted: Vec<_> = inputs.iter().map(|&x| machine.model(x)).collect();
        assert_eq!(values.read(), wanted, "{}", machine.source());
    }
}

#[test]
fn state_machines_start_in_any_state() {
    run_machines(|cl, source| cl.build(source, ""));
    run_machines(|cl, source| cl.build(source, "-cl-opt-disable"));
}

#[test]
fn state_machines_start_in_any_state_in_checking_mode() {
    in_child(&[("CLIFT_CHECK", "1")], || run_machines(|cl, source| cl.build(source, "")));
}

#[test]
fn state_machines_in_spirv_start_in_any_state() {
    run_machines(|cl, source| il::build(cl, &il::compile(source, "-O0")));
}

#[test]
fn a_switch_enters_nested_loops_in_a_helper() {
    let source = "__attribute__((noinline)) uint walk(uint x) {
            uint i = 1, j = 1;
            switch (x & 3) {
                case 0: for (i = 0; i < 3; i++) {
                    x += 5;
                    case 1: for (j = 0; j < 2; j++) {
                        case 2: x *= 3;
                        case 3: x ^= i + j;
                    }
                }
            }
            return x;
        }
        kernel void k(global uint *p) { p[get_global_id(0)] = walk(get_global_id(0)); }";
    let model = |start: u32| {
        let (mut x, mut entry) = (start, start & 3);
        for i in u32::from(entry > 0)..3 {
            x += if entry == 0 { 5 } else { 0 };
            for j in u32::from(entry > 1)..2 {
                x *= if entry == 3 { 1 } else { 3 };
                x ^= i + j;
                entry = 0;
            }
        }
        x
    };
    let cl = Cl::new();
    for options in ["", "-cl-opt-disable"] {
        let out = cl.zeroed::<u32>(ITEMS);
        cl.build(source, options).kernel("k").run(ITEMS, &[&out]);
        assert_eq!(out.read(), Vec::from_iter((0..ITEMS as u32).map(model)));
    }
}
