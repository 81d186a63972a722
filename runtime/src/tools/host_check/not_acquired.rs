//! Finds commands on memory of OpenGL, EGL or Vulkan that is not acquired.

use std::sync::Arc;

use clift_report::Kind;

use super::finding::{Findings, Mistake};
use super::order::Step;
use super::touch::Touch;
use crate::Context;
use crate::command::{Work, foreign_effects};

/// Checks a command that is about to run. One that nothing orders with the acquire is also found by the history.
pub fn check(step: &Arc<Step>, work: &dyn Work, context: &Context, findings: &mut Findings) {
    foreign_effects(work, step.kind, context, |effect, foreign, _| {
        if let Some(touch) = Touch::new(step, effect, context).filter(|_| !foreign.is_acquired()) {
            let (subject, object, function) = (touch.subject(), touch.object(), foreign.owner.acquiring_function());
            let detail =
                format!("{subject} uses {object}, which {function} has not acquired, or which is released again");
            findings.add(Mistake::of(Kind::NotAcquired, "use of an object that is not acquired", &touch, detail));
        }
    });
}
