//! One run of a launch: finds or makes its code, and spreads its tasks over the cores.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use clift_builtins::PrintfBuffer;
use clift_codegen::{Launch, LaunchArgument, LaunchInputs};
use clift_system::clock;
use serde_json::json;

use super::KernelLaunch;
use super::scratch::{self, Preparation};
use super::shuffle::shuffled_pieces;
use super::tiering::{self, Tasks};
use crate::command::Execution;
use crate::host_functions::{EnqueuerHandle, Environment};
use crate::threads::{Start, fitness};
use crate::tools::check::{self, CheckedLaunch, Session, Stopped};
use crate::tools::{perf_map, trace};
use crate::turns::Turns;
use crate::{Context, Result};

impl KernelLaunch {
    pub fn run_with_enqueuer(&self, enqueuer: EnqueuerHandle, execution: &Execution) -> Result<()> {
        let output = PrintfBuffer::new(execution.context.options().printf_listener.clone());
        let environment = Environment::new(enqueuer, output);
        let arguments = self.arguments.resolve();
        let launch = self.compile(&arguments.values, &environment, execution)?;
        let checks = self.start_checks(&launch, &arguments.values, execution.context)?;
        if let Some(checks) = &checks {
            environment.head.checks.store(checks.header_pointer(), Ordering::Relaxed);
        }

        let outcome = self.run_tasks(&launch, execution, checks.as_ref(), &environment.turns);
        environment.output.flush();

        check::launch_ended(&self.entry.signature.name, checks.as_ref(), outcome.is_err());
        outcome.map_err(|stopped| self.announce(stopped))
    }

    /// Gives the code for these arguments, which an earlier launch has usually made.
    fn compile(
        &self,
        arguments: &[LaunchArgument],
        environment: &Environment,
        execution: &Execution,
    ) -> Result<Launch> {
        let code = &self.entry.code;
        let separate_buffers = self.arguments.separate_buffers();
        let inputs =
            LaunchInputs { range: &self.range, arguments, separate_buffers, environment: environment.address() };
        let launch = match code.prepare_compiled(inputs) {
            Some(launch) => launch,
            None => {
                let name = &self.entry.signature.name;
                let describe = || (format!("emit {name}"), json!({ "emitter": "Cranelift" }));
                let prepare = || Ok(code.prepare(inputs)?);
                let launch = trace::span("emit", describe, || fitness::run_code_generator(prepare))?;
                perf_map::announce(launch.addresses(), name);
                execution.restart_clock();
                launch
            }
        };
        tiering::honour_setting(&self.entry, launch, execution)
    }

    fn start_checks<'a>(
        &'a self,
        launch: &Launch,
        values: &'a [LaunchArgument],
        context: &'a Context,
    ) -> Result<Option<Session<'a>>> {
        let Some(kernel) = &self.entry.checks else { return Ok(None) };
        let launch = CheckedLaunch {
            kernel,
            signature: &self.entry.signature,
            context,
            range: &self.range,
            values,
            memories: self.arguments.memories().collect(),
            local_span: launch.local_memory(std::ptr::null()).len(),
            sub_group_size: self.entry.info.sub_group_size,
            program_data: launch.program_data(),
        };
        Session::new(launch).map(Some)
    }

    fn run_tasks(
        &self,
        launch: &Launch,
        execution: &Execution,
        checks: Option<&Session>,
        turns: &Turns,
    ) -> Result<(), Stopped> {
        let watch = execution.context.watch_launch();
        let preparation = Preparation {
            zeroes_memory: execution.context.options().zero_memory,
            shadow: checks.map(Session::thread_shadow).unwrap_or_default(),
        };
        let takes_turns = checks.is_some_and(Session::groups_share_cells);
        let coverage = self.entry.coverage.as_ref().map(|program| program.begin_launch());
        let first_stop = OnceLock::new();
        let verdict = || watch.as_ref()?.verdict();
        let run = |launch: &Launch, tasks: Tasks| {
            // SAFETY: `self` keeps the arguments' memory alive, and the host vouches for raw addresses.
            let mut run = || unsafe { scratch::run(launch, tasks, preparation) };
            let outcome = match &watch {
                Some(watch) => watch.interruptible(run),
                None => run(),
            };
            let stopped = match outcome {
                Ok(None) => return Ok(()),
                Ok(Some(fault)) => self.explain(fault, launch, verdict()),
                Err(error) => Stopped { error, location: None },
            };
            Err(first_stop.get_or_init(|| stopped).error.clone())
        };
        let body = |tasks: Tasks| {
            let _turn = takes_turns.then(|| turns.take());
            let mut tasks = tasks.take_while(|_| first_stop.get().is_none() && verdict().is_none());
            // `first_stop` has any error.
            let mut run_all = |launch: &Launch| {
                _ = tiering::run_with_best_code(&self.entry, execution.device, launch, &mut tasks, run)
            };
            match &coverage {
                Some(coverage) => coverage.with_counters(|counters| run_all(&launch.with_counters(counters))),
                None => run_all(launch),
            }
        };

        let workers = execution.device.workers();
        let tasks = launch.tasks();
        if tasks == 1 {
            body(&mut std::iter::once(0..1));
        } else if self.entry.info.may_wait {
            workers.parallel_for(tasks, Start::InOrder, &body);
        } else {
            let items = self.range.global.iter().product::<u64>() as f32;
            let began = clock::now();
            // Under a debugger, no other thread's breakpoint must interrupt a step.
            let start = if takes_turns || launch.is_for_debugger() {
                Start::OneThread
            } else {
                self.entry.pace.start_for(items)
            };
            let liberties = &execution.device.description().liberties;
            if liberties.shuffled_order {
                let pieces = shuffled_pieces(tasks, liberties.seed);
                let run_pieces =
                    |indices: Tasks| body(&mut indices.flatten().map(|index| pieces[index as usize].clone()));
                workers.parallel_for(pieces.len() as u64, start, &run_pieces);
            } else {
                workers.parallel_for(tasks, start, &body);
            }
            self.entry.pace.record(items, clock::now() - began);
        }
        let between_tasks = || verdict().map(|error| Stopped { error: error.clone(), location: None });
        let stopped = first_stop.into_inner().or_else(between_tasks);
        if let Some(coverage) = coverage {
            coverage.finish(&self.entry.signature.name, stopped.is_some());
        }
        stopped.map_or(Ok(()), Err)
    }
}
