//! Runs a program's constructors when it is loaded, and its destructors once nothing can use its variables.

use std::sync::Arc;

use super::Entry;
use crate::queue::QueueOptions;
use crate::{Context, Queue, Result, catch_panic, error, kernel};

/// An executable and each of its entry points hold this.
#[derive(Default)]
pub struct Lifetime {
    pub has_constructors: bool,
    destructors: Option<(Arc<Entry>, Arc<Context>)>,
}

impl Lifetime {
    pub(super) fn begin(
        context: &Arc<Context>,
        constructors: Option<Arc<Entry>>,
        destructors: Option<Arc<Entry>>,
    ) -> Result<Self> {
        if let Some(constructors) = &constructors {
            run(context, constructors).map_err(|error| error!(error.code, "error: {error}\n"))?;
        }
        Ok(Self { has_constructors: constructors.is_some(), destructors: destructors.map(|it| (it, context.clone())) })
    }

    pub fn has_destructors(&self) -> bool {
        self.destructors.is_some()
    }
}

impl Drop for Lifetime {
    fn drop(&mut self) {
        if let Some((destructors, context)) = &self.destructors
            && let Err(error) = catch_panic(|| run(context, destructors))
        {
            context.report(&error.message);
        }
    }
}

fn run(context: &Arc<Context>, entry: &Arc<Entry>) -> Result<()> {
    let queue = Queue::new(context.clone(), context.devices()[0].clone(), QueueOptions::default())?;
    kernel::run_one_item(entry, &queue)
}
