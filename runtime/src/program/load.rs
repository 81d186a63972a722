//! Loads a linked program: gives it the driver's functions, runs its constructors, and arranges for its destructors.

use std::sync::Arc;

use clift_abi::{HostFunction, HostFunctionName};
use clift_frontend::{LinkedProgram, Signature};

use crate::command::Execution;
use crate::executable::{Entry, Executable};
use crate::host_functions::HostFunctions;
use crate::launch::{Arguments, KernelLaunch, Range};
use crate::threads::fitness;
use crate::tools::observers;
use crate::{Context, Result, catch_panic, error};

fn host_function(name: &str) -> Option<HostFunction> {
    HostFunctionName::parse(name).map(HostFunctionName::implementation::<HostFunctions>)
}

pub(super) fn load(linked: LinkedProgram, context: &Arc<Context>) -> Result<Arc<Executable>> {
    let executable = Executable::new(linked, context, host_function)?;
    if let Some(constructors) = executable.hidden_entry(Signature::CONSTRUCTORS)? {
        run_one_item(context, constructors).map_err(|error| error!(error.code, "error: {error}\n"))?;
    }
    if let Some(destructors) = executable.hidden_entry(Signature::DESTRUCTORS)? {
        let context = context.clone();
        executable.at_end.push(move || {
            if let Err(error) = catch_panic(|| run_one_item(&context, destructors)) {
                context.report(&error.message);
            }
        });
    }
    Ok(Arc::new(executable))
}

/// Runs a kernel that has no arguments now, outside any queue.
fn run_one_item(context: &Arc<Context>, entry: Arc<Entry>) -> Result<()> {
    let device = &context.devices()[0];
    let range = Range::SINGLE_ITEM.resolve(&entry, device)?;
    let launch = KernelLaunch::new(entry, range, Arguments::default(), context.limits())?;
    fitness::run_kernel(|| observers::run(&launch, &Execution::new(context, device)))
}
