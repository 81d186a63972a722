//! Which code a kernel gets and keeps. No code runs here: each test says how long each kind of code takes.

mod common;

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;

use clift_abi::MachineCode;
use clift_codegen::ir::Func;
use clift_codegen::{
    CodegenSettings, CpuLevel, JitKernel, JitProgram, Launch, LaunchArgument, LaunchInputs, NdRange, WinnerStore,
};

const BASELINE: &str = "baseline";

thread_local! {
    static STORED: RefCell<HashMap<u64, Vec<u8>>> = RefCell::default();
}

/// One run of a program, whose kernel has a barrier.
struct Run {
    kernel: JitKernel,
    /// The description of each optimized code, in the order of compiling, with its address.
    compiled: Vec<(String, usize)>,
    /// The nanoseconds that a task takes, by the description of its code.
    pace: fn(&str) -> u64,
}

impl Run {
    fn new(pace: fn(&str) -> u64) -> Self {
        let text = "fn k(%out: ptr, %number: i32) {
            entry:
                %id = query global_id 0
                %bytes = mul %id, 4_i64
                %at = offset %out, %bytes
                barrier
                store global [%at], %number
                return
            }";
        let winner_store = Some(WinnerStore {
            read: |name| STORED.with_borrow(|stored| stored.get(&name).cloned()),
            write: |name, bytes| _ = STORED.with_borrow_mut(|stored| stored.insert(name, bytes.into())),
        });
        let settings = CodegenSettings { winner_store, ..common::settings() };
        let kernel = JitProgram::load(text.parse().unwrap(), settings, None).unwrap().kernel(Func::FIRST, None);
        Self { kernel, compiled: Vec::new(), pace }
    }

    fn describe(&self, launch: &Launch) -> &str {
        // The address of code that lost its trial may be used again.
        let known = self.compiled.iter().rev().find(|code| code.1 == launch.addresses().start);
        known.map_or(BASELINE, |code| &code.0)
    }

    /// Launches 1,024 groups, and gives the code that each slice of them ran on, with its number of groups.
    fn launch(&mut self, number: u64) -> Vec<(String, u64)> {
        let range = &NdRange { dimensions: 1, offset: [0; 3], global: [1024 * 128, 1, 1], local: [128, 1, 1] };
        let arguments = &[LaunchArgument::Word(0), LaunchArgument::Word(number)];
        let inputs = LaunchInputs { range, arguments, separate_buffers: 0, environment: 0 };
        let mut launch = self.kernel.prepare(inputs).unwrap();
        let mut slices = Vec::new();
        let mut tasks = 0..launch.tasks();
        while launch.can_tier_up() && !tasks.is_empty() {
            let Ok(request) = launch.run_slice(&mut tasks, |launch, slice, _| {
                slices.push((self.describe(launch).to_owned(), slice.end - slice.start));
                Ok::<_, Infallible>((self.pace)(self.describe(launch)) * (slice.end - slice.start))
            });
            if let Some(request) = request {
                let description = request.description();
                let assemble =
                    |_: &str, _: &str| Ok(MachineCode { bytes: vec![0], unwind_start: 1, lines: Vec::new() });
                let addresses = self.kernel.tier_up(request, &assemble).unwrap();
                self.compiled.extend(addresses.map(|addresses| (description, addresses.start)));
            }
            launch = launch.with_faster_code().unwrap_or(launch);
        }
        slices.extend((!tasks.is_empty()).then(|| (self.describe(&launch).to_owned(), tasks.end - tasks.start)));
        slices
    }

    /// The code that a launch runs on after many others like it.
    fn settled(&mut self, number: impl Fn(u64) -> u64) -> String {
        (0..500).for_each(|count| _ = self.launch(number(count)));
        let [(code, 1024)] = &self.launch(number(500))[..] else { panic!("the kernel is still on trial") };
        code.clone()
    }
}

fn whole_group_wins(code: &str) -> u64 {
    match code {
        BASELINE => 9000,
        _ if code.contains("as one") => 1000,
        _ => 3000,
    }
}

#[test]
fn the_baseline_code_stays_if_it_is_fastest() {
    if common::has_level_or_skip(CpuLevel::V3) {
        let mut run = Run::new(|code| if code == BASELINE { 1000 } else { 3000 });
        assert_eq!(run.settled(|_| 7), BASELINE);
        assert!(run.compiled.len() > 1);
    }
}

#[test]
fn a_launch_with_another_argument_does_not_get_code_that_was_tailored_to_the_first() {
    if common::has_level_or_skip(CpuLevel::V3) {
        let mut run = Run::new(whole_group_wins);
        assert!(run.settled(|_| 7).contains("as one"));
        let (other, _) = &run.launch(8)[0];
        assert!(other != BASELINE && !other.contains("tailored"), "{other}");
    }
}

#[test]
fn an_argument_that_keeps_changing_costs_no_further_compilations() {
    if common::has_level_or_skip(CpuLevel::V3) {
        let mut steady = Run::new(whole_group_wins);
        steady.settled(|_| 7);
        STORED.take();
        let mut changing = Run::new(whole_group_wins);
        assert!(changing.settled(|count| count).contains("as one"));
        assert_eq!(changing.compiled.len(), steady.compiled.len());
    }
}

#[test]
fn a_long_launch_moves_to_optimized_code_after_its_first_slice() {
    if common::has_level_or_skip(CpuLevel::V3) {
        // The first slice is a quarter of the launch, and by itself too short to repay the compilation.
        let slices = Run::new(|code| if code == BASELINE { 50_000 } else { 1000 }).launch(7);
        assert!(slices[0].0 == BASELINE && slices[1].0 != BASELINE, "{slices:?}");
    }
}

#[test]
fn a_second_run_compiles_only_the_first_ones_winner_and_does_so_at_once() {
    if common::has_level_or_skip(CpuLevel::V3) {
        let winner = Run::new(whole_group_wins).settled(|_| 7);
        let mut second = Run::new(whole_group_wins);
        assert_eq!(second.launch(7)[1].0, winner);
        assert_eq!(second.settled(|_| 7), winner);
        assert_eq!(second.compiled.len(), 1);
    }
}

#[test]
fn a_damaged_record_only_costs_time() {
    if common::has_level_or_skip(CpuLevel::V3) {
        let winner = Run::new(whole_group_wins).settled(|_| 7);
        STORED.with_borrow_mut(|stored| stored.values_mut().for_each(|bytes| bytes.truncate(5)));
        assert_eq!(Run::new(whole_group_wins).settled(|_| 7), winner);
    }
}
