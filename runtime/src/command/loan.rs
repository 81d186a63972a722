//! Gives a command the device's side of coarse-grained SVM for as long as it runs.

use super::work::{Activity, Work};
use crate::Context;
use crate::storage::{Loan, LoanRequest};

/// Gives nothing if host and device share one memory.
pub(crate) fn borrow_svm<'a>(work: &dyn Work, context: &'a Context) -> Option<Loan<'a>> {
    if context.description().has_unified_memory {
        return None;
    }
    let needs_all = matches!(work.activity(), Activity::Kernel { .. });
    let mut request = LoanRequest { needs_all, ..LoanRequest::default() };
    work.effects(context, &mut |effect| request.uses.push((effect.span(), effect.access.may_write())));
    Some(context.svm.lend(request))
}
