//! One run of a command buffer, which is a single command.

use std::sync::Arc;

use crate::command::{Activity, Command, Effect, Execution, Thread, Work};
use crate::tools::observers;
use crate::{Context, Device, Result};

/// The commands in the order of their recording, each with the device that runs it.
pub(super) struct Run(pub Vec<(Arc<Device>, Arc<Command>)>);

impl Run {
    fn steps(&self) -> impl Iterator<Item = (&Arc<Device>, &dyn Work)> {
        self.0.iter().filter_map(|(device, command)| Some((device, command.work()?)))
    }
}

impl Work for Run {
    fn effects(&self, context: &Context, visit: &mut dyn FnMut(Effect)) {
        self.steps().for_each(|(_, work)| work.effects(context, visit));
    }

    fn thread(&self) -> Thread {
        self.steps().map(|(_, work)| work.thread()).fold(Thread::Any, Thread::max)
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Other
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        self.steps().try_for_each(|(device, work)| {
            execution.context.check_alive()?;
            let mut step = Execution::new(execution.context, device);
            step.kind = execution.kind;
            observers::run(work, &step)
        })
    }
}
