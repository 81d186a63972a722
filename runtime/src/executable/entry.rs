//! One kernel of an executable, and the sizes of group that it allows.

use std::sync::Arc;

use clift_codegen::KernelInfo;
use clift_frontend::Signature;

use super::pace::Pace;
use crate::tools::check::KernelChecks;
use crate::tools::coverage::ProgramCoverage;
use crate::tools::sources::Sources;
use crate::{Destructors, Result};

/// An entry point. Every kernel object of its name shares it, and so shares its machine code.
pub struct Entry {
    pub signature: Signature,
    pub info: KernelInfo,
    /// Those of the whole program.
    pub sources: Arc<Sources>,
    pub(crate) code: clift_codegen::JitKernel,
    pub(crate) pace: Pace,
    pub(crate) may_enqueue: bool,
    pub(crate) checks: Option<KernelChecks>,
    pub(crate) coverage: Option<Arc<ProgramCoverage>>,
    /// The error for every launch, if the kernel's parameters or private memory pass a limit of the device.
    pub(crate) within_limits: Result<()>,
    pub(super) _at_end: Option<Arc<Destructors>>,
}

impl Entry {
    pub fn max_group_size(&self) -> u64 {
        let required = self.signature.required_group_size.map(|local| local.into_iter().fold(1, u64::saturating_mul));
        self.info.max_group_size.min(required.or(self.items_in_required_sub_groups()).unwrap_or(u64::MAX))
    }

    /// The work-items that fill the number of sub-groups that the kernel requires, if it does.
    pub(crate) fn items_in_required_sub_groups(&self) -> Option<u64> {
        let count = self.signature.required_sub_group_count?;
        Some(u64::from(count) * u64::from(self.info.sub_group_size))
    }

    pub fn sub_group_count(&self, group_size: u64) -> u64 {
        group_size.div_ceil(self.info.sub_group_size.into())
    }

    /// A local size with exactly this many sub-groups, if the kernel allows one.
    pub fn local_size_for_sub_groups(&self, count: u64) -> Option<[u64; 3]> {
        let size = count.saturating_mul(self.info.sub_group_size.into());
        let local = self.signature.required_group_size.unwrap_or([size, 1, 1]);
        let items = local.iter().product();
        let is_allowed = self.signature.required_sub_group_count.is_none_or(|required| u64::from(required) == count);
        let fits = (1..=self.info.max_group_size).contains(&items);
        (is_allowed && fits && self.sub_group_count(items) == count).then_some(local)
    }
}
