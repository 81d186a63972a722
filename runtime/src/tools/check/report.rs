//! Turns what a launch's checks found into reports.

use clift_abi::check::{FIRST_ARGUMENT, NOWHERE};
use clift_frontend::checks::{Action, Site};
use clift_report::{Access, Report, Side, tuple};

use super::Session;
use super::finding::{Finding, Other, Span, Violation};

/// What reports call an action.
struct ActionWords {
    access: Access,
    noun: &'static str,
    verb: &'static str,
}

fn words(action: Action) -> ActionWords {
    match action {
        Action::Read => ActionWords { access: Access::Read, noun: "read", verb: "reads" },
        Action::Write => ActionWords { access: Access::Write, noun: "write", verb: "writes" },
        Action::Atomic => ActionWords { access: Access::Atomic, noun: "atomic", verb: "atomically accesses" },
        Action::Barrier => ActionWords { access: Access::Barrier, noun: "barrier", verb: "waits at" },
    }
}

/// The parts of a report's message that depend on its kind.
struct Wording {
    title: String,
    /// What the work-item did. The work-item is this sentence's subject.
    sentence: String,
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl Session<'_> {
    fn global_id(&self, mut item: u64) -> Vec<u64> {
        let range = self.launch.range;
        let mut id = Vec::new();
        for axis in 0..range.dimensions as usize {
            id.push(item % range.global[axis] + range.offset[axis]);
            item /= range.global[axis];
        }
        id
    }

    /// An object's name, if it has one, and a phrase for it.
    fn describe(&self, object: u32) -> (Option<&str>, String) {
        let tables = self.tables();
        let argument =
            object.checked_sub(FIRST_ARGUMENT).and_then(|index| self.launch.signature.parameters.get(index as usize));
        let variable = object.checked_sub(tables.first_variable).and_then(|index| tables.variables.get(index as usize));
        match (argument, variable) {
            (Some(argument), _) => (Some(&argument.name), format!("argument `{}`", argument.name)),
            (_, Some(variable)) if variable.name.is_empty() => (None, format!("a {} variable", variable.space)),
            (_, Some(variable)) => (Some(&variable.name), format!("{} `{}`", variable.space, variable.name)),
            _ if object == NOWHERE => (None, "a null or stray pointer".into()),
            _ => (None, "memory".into()),
        }
    }

    fn side(&self, site: Option<&Site>, item: u64, detail: String) -> Side {
        let sources = &self.launch.kernel.program.sources;
        let site = site
            .map(|site| clift_report::Site { access: Some(words(site.action).access), ..sources.site(&site.place) });
        Side { site: site.unwrap_or_default(), work_item: Some(self.global_id(item)), detail }
    }

    fn other_side(&self, violation: Violation) -> Option<Side> {
        let other = violation.other()?;
        let site = self.site_of(other);
        let id = tuple(&self.global_id(other.item));
        let detail = match violation {
            Violation::DivergentBarrier(_) => format!("work-item {id} does not wait"),
            _ => format!(
                "with nothing to order them, work-item {id} {} there",
                site.map_or("is", |site| words(site.action).verb)
            ),
        };
        Some(self.side(site, other.item, detail))
    }

    fn site_of(&self, other: Other) -> Option<&Site> {
        self.site(other.site?)
    }

    /// The size along each axis, if the object is an image.
    fn image_extent(&self, object: u32) -> Option<Vec<usize>> {
        let (_, memory) = self.launch.memories.iter().find(|(index, _)| FIRST_ARGUMENT + *index as u32 == object)?;
        let image = memory.image("image").ok()?;
        Some(image.first_level().size[..image.ty.axes()].to_vec())
    }

    fn explain(&self, site: &Site, finding: Finding) -> Wording {
        let ActionWords { noun, verb, .. } = words(site.action);
        let (_, object) = self.describe(finding.object);
        let access = |span: Span| format!("{verb} {} at offset {} of {object}", bytes(span.size), span.offset);
        match finding.violation {
            Violation::OutOfBounds(span) => {
                let size = match self.object(finding.object).readable {
                    _ if finding.object == NOWHERE => String::new(),
                    0 => ", which is null".into(),
                    size => format!(", which has {}", bytes(size)),
                };
                Wording { title: format!("out-of-bounds {noun}"), sentence: access(span) + &size }
            }
            Violation::Misaligned(span) => Wording {
                title: format!("misaligned {noun}"),
                sentence: format!("{}, but the address must be a multiple of {}", access(span), site.alignment),
            },
            Violation::ReadOnly(span) => Wording {
                title: "write to a read-only buffer".into(),
                sentence: format!("{}, which is CL_MEM_READ_ONLY", access(span)),
            },
            Violation::OutsideImage { coordinates } => {
                let extent = self.image_extent(finding.object);
                let pixel = tuple(&coordinates[..extent.as_ref().map_or(3, Vec::len)]);
                let size = extent.map(|extent| format!(", whose size is {}", tuple(&extent))).unwrap_or_default();
                Wording {
                    title: format!("{noun} outside an image"),
                    sentence: format!("{verb} pixel {pixel} of {object}{size}"),
                }
            }
            Violation::DivergentBarrier(_) => {
                Wording { title: "divergent barrier".into(), sentence: "waits here".into() }
            }
            Violation::Race(span, _) => Wording { title: "data race".into(), sentence: access(span) },
            Violation::Uninitialized(span) => Wording {
                title: "read of uninitialized memory".into(),
                sentence: format!("{}, where nothing was written", access(span)),
            },
        }
    }

    pub(super) fn report(&self, site: &Site, finding: Finding) -> Report {
        let kernel = &self.launch.signature.name;
        let Wording { title, sentence } = self.explain(site, finding);
        let id = tuple(&self.global_id(finding.item));
        let (name, _) = self.describe(finding.object);
        let span = finding.violation.span();
        let side = self.side(Some(site), finding.item, format!("work-item {id} {sentence}"));
        Report {
            count: finding.count,
            object: name.map(str::to_owned),
            offset: span.map(|span| span.offset),
            size: span.map(|span| span.size),
            other: self.other_side(finding.violation),
            ..Report::new(finding.violation.kind(), title, kernel, side)
        }
        .with_message()
    }

    pub(super) fn reports(&self) -> Vec<Report> {
        let findings = self.findings.lock();
        findings.values().filter_map(|&finding| Some(self.report(self.site(finding.site)?, finding))).collect()
    }
}
