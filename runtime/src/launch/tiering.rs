//! Tiering: moves a hot kernel from Cranelift's code to LLVM's, between work-groups.

use std::borrow::Cow;
use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use clift_codegen::{Launch, TierUp};
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
use clift_system::{clock, threads};
use serde_json::json;

use crate::command::Execution;
use crate::compiler::compiler;
use crate::executable::Entry;
use crate::settings;
use crate::threads::fitness;
use crate::tools::{perf_map, trace};
use crate::{Device, Result};

pub type Tasks<'a> = &'a mut dyn Iterator<Item = Range<u64>>;

/// Gives the launch on LLVM's code at once, if `CLIFT_TIER` asks for no other.
pub fn honour_setting(entry: &Entry, mut launch: Launch, execution: &Execution) -> Result<Launch> {
    while settings::get().tier.is_some()
        && !launch.is_optimized()
        && let Some(request) = launch.hurry()
    {
        compile(entry, request)?;
        execution.restart_clock();
        launch = launch.with_faster_code().unwrap_or(launch);
    }
    Ok(launch)
}

/// Hands the tasks to `run` with the fastest code that there is for each, until they run out or it fails.
pub fn run_with_best_code(
    entry: &Arc<Entry>,
    device: &Arc<Device>,
    launch: &Launch,
    tasks: Tasks,
    run: impl Fn(&Launch, Tasks) -> Result<()>,
) -> Result<()> {
    let timed = |launch: &Launch, range, is_trial| {
        // A trial must not count the time that another process had the core.
        let clock = if is_trial { clock::thread_time } else { clock::now };
        let began = clock();
        run(launch, &mut once(range)).map(|()| clock() - began)
    };
    let mut launch = Cow::Borrowed(launch);
    let mut rest = 0..0;
    while launch.can_tier_up() {
        if rest.is_empty() {
            let Some(range) = tasks.next() else { return Ok(()) };
            rest = range;
        }
        if let Some(request) = launch.run_slice(&mut rest, timed)? {
            compile_in_background(entry, device.clone(), request);
        }
        if let Some(faster) = launch.with_faster_code() {
            launch = Cow::Owned(faster);
        }
    }
    run(&launch, &mut once(rest).filter(|rest| !rest.is_empty()).chain(tasks))
}

/// Compilations run one at a time, so that builds find a compiler process free and kernels keep the other cores.
#[derive(Default)]
struct Turns {
    first_code: Lock<()>,
    /// Candidates for a trial have turns of their own, so that they never delay another kernel's first fast code.
    candidates: Lock<()>,
}

/// If this fails, the kernel keeps the code that it has.
fn compile_in_background(entry: &Arc<Entry>, device: Arc<Device>, request: TierUp) {
    static TURNS: PerProcess<Turns> = PerProcess::new();
    let entry = Arc::downgrade(entry);
    let body = move || {
        let turns = TURNS.get(Turns::default);
        let _turn = if request.is_tailored() { turns.candidates.lock() } else { turns.first_code.lock() };
        let _core = device.workers().lend_core();
        if let Some(Err(error)) = entry.upgrade().map(|entry| compile(&entry, request)) {
            settings::log(format_args!("cannot make optimized code: {error}"));
        }
    };
    _ = threads::spawn("clift-tier-up", &[], body);
}

fn compile(entry: &Entry, request: TierUp) -> Result<()> {
    let assemble =
        |assembly: &str, passes: &str| compiler().assemble(assembly, passes).map_err(|error| error.to_string());
    let name = &entry.signature.name;
    let lanes = request.lanes();
    let form = request.description();
    let describe = || (format!("emit {name}"), json!({ "emitter": "LLVM", "lanes": lanes, "form": form }));
    let tier_up = || Ok(entry.code.tier_up(request, &assemble)?);
    if let Some(addresses) = trace::span("emit", describe, || fitness::run_code_generator(tier_up))? {
        perf_map::announce(addresses, format_args!("{name} [wide] {form}"));
    }
    Ok(())
}
