//! Moves a hot kernel from Cranelift's code to full-width code, between work-groups.

use std::borrow::Cow;
use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use clift_codegen::{Launch, MachineCode, Widening};
use clift_system::clock;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
use clift_system::threads;
use serde_json::json;

use crate::command::Execution;
use crate::compiler::compiler;
use crate::executable::Entry;
use crate::settings::{self, Tier};
use crate::threads::fitness;
use crate::tools::{perf_map, trace};
use crate::{Device, Result};

pub type Tasks<'a> = &'a mut dyn Iterator<Item = Range<u64>>;

/// Gives the launch on full-width code at once, if the user asked for nothing else.
pub fn honour_setting(entry: &Entry, launch: Launch, execution: &Execution) -> Result<Launch> {
    if settings::get().tier != Some(Tier::Wide) || launch.is_wide() {
        return Ok(launch);
    }
    if let Some(widening) = launch.heat(u64::MAX) {
        widen(entry, widening)?;
        execution.restart_clock();
    }
    Ok(launch.widened().unwrap_or(launch))
}

/// Hands the tasks to `run` with the fastest code that there is for each, until they run out or it fails.
pub fn run_with_best_code(
    entry: &Arc<Entry>,
    device: &Arc<Device>,
    launch: &Launch,
    tasks: Tasks,
    run: impl Fn(&Launch, Tasks) -> Result<()>,
) -> Result<()> {
    let timed = |clock: fn() -> u64, launch: &Launch, range| {
        let began = clock();
        run(launch, &mut once(range)).map(|()| clock() - began)
    };
    let mut launch = Cow::Borrowed(launch);
    while launch.can_widen() {
        let Some(range) = tasks.next() else { return Ok(()) };
        // A race must not count the time that another process had the core.
        if !launch.race(range.clone(), |launch, range| timed(clock::thread_time, launch, range))?
            && let Some(widening) = launch.heat(timed(clock::now, &launch, range)?)
        {
            widen_in_background(entry, device.clone(), widening);
        }
        if let Some(faster) = launch.widened() {
            launch = Cow::Owned(faster);
        }
    }
    run(&launch, tasks)
}

/// If this fails, the kernel stays as it is.
fn widen_in_background(entry: &Arc<Entry>, device: Arc<Device>, widening: Widening) {
    // One at a time, so that builds find a compiler process free and kernels keep the other cores. Rivals wait apart.
    static TURNS: PerProcess<[Lock<()>; 2]> = PerProcess::new();
    let entry = Arc::downgrade(entry);
    let body = move || {
        let _turn = TURNS.get(Default::default)[usize::from(widening.is_rival())].lock();
        let _core = device.workers().lend_core();
        if let Some(Err(error)) = entry.upgrade().map(|entry| widen(&entry, widening)) {
            settings::log(format_args!("cannot make full-width code: {error}"));
        }
    };
    _ = threads::spawn("clift-widen", &[], body);
}

fn widen(entry: &Entry, widening: Widening) -> Result<()> {
    let assemble = |assembly: &str, passes: &str| {
        let code = compiler().assemble(assembly, passes).map_err(|error| error.to_string())?;
        Ok(MachineCode { bytes: code.bytes.into_vec(), lines: code.lines })
    };
    let (name, lanes) = (&entry.signature.name, widening.lanes());
    let emit = || fitness::run_code_generator(|| Ok(entry.code.widen(widening, &assemble)?));
    let addresses =
        trace::span("emit", || (format!("emit {name}"), json!({ "emitter": "LLVM", "lanes": lanes })), emit)?;
    perf_map::announce(addresses, format_args!("{name} [wide]"));
    Ok(())
}
