//! Moves a hot kernel from Cranelift's code to full-width code, between work-groups.

use std::ops::Range;
use std::sync::Arc;

use clift_codegen::{Launch, MachineCode, Widening};
use serde_json::json;

use crate::process::{self, Lock, PerProcess};
use crate::program::{Entry, compiler};
use crate::settings::{self, Tier};
use crate::{Error, Result, clock, guest, profiler, trace};

pub type Tasks<'a> = &'a mut dyn Iterator<Item = Range<u64>>;

/// Gives the launch on full-width code at once, if the user asked for nothing else.
pub fn force(entry: &Entry, launch: Launch) -> Result<Launch> {
    if settings::get().tier != Some(Tier::Wide) {
        return Ok(launch);
    }
    if let Some(widening) = launch.heat(u64::MAX) {
        widen(entry, widening)?;
    }
    Ok(launch.widened().unwrap_or(launch))
}

/// Hands the tasks to `run` with the fastest code that there is for each, until they run out or it fails.
pub fn run_warming(
    entry: &Arc<Entry>,
    launch: &Launch,
    tasks: Tasks,
    run: impl Fn(&Launch, Tasks) -> Option<Error>,
) -> Option<Error> {
    if !launch.can_widen() {
        return run(launch, tasks);
    }
    loop {
        let (mut began, mut widening, mut wide) = (None, None, None);
        // This is called on the kernel's stack, so it only notes what to do next.
        let mut while_cold = std::iter::from_fn(|| {
            let now = clock::now();
            widening = began.replace(now).and_then(|began| launch.heat(now - began));
            wide = launch.widened();
            if widening.is_some() || wide.is_some() { None } else { tasks.next() }
        });
        match (run(launch, &mut while_cold), widening, wide) {
            (None, Some(widening), _) => widen_in_background(entry, widening),
            (None, _, Some(wide)) => return run(&wide, tasks),
            (outcome, ..) => return outcome,
        }
    }
}

/// If this fails, the kernel stays as it is.
fn widen_in_background(entry: &Arc<Entry>, widening: Widening) {
    // One at a time, so that builds find a compiler process free and kernels keep the other cores.
    static TURN: PerProcess<Lock<()>> = PerProcess::new();
    let entry = Arc::downgrade(entry);
    let body = move || {
        let _turn = TURN.get(Lock::default).lock();
        if let Some(Err(error)) = entry.upgrade().map(|entry| widen(&entry, widening)) {
            settings::log(format_args!("cannot make full-width code: {error}"));
        }
    };
    _ = process::spawn("clift-widen", &[], body);
}

fn widen(entry: &Entry, widening: Widening) -> Result<()> {
    let assemble = |assembly: &str, passes: &str| {
        let code = compiler().assemble(assembly, passes).map_err(|error| error.to_string())?;
        Ok(MachineCode { bytes: code.bytes.into_vec(), lines: code.lines })
    };
    let (name, emit) = (&entry.signature.name, || guest::on_own_stack(|| Ok(entry.code.widen(widening, &assemble)?)));
    let addresses = trace::span("emit", || (format!("emit {name}"), json!({ "emitter": "LLVM" })), emit)?;
    profiler::announce(addresses, format_args!("{name} [wide]"));
    Ok(())
}
