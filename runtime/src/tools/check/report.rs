//! Turns what a launch's checks found into reports.

use clift_abi::check::{FIRST_ARGUMENT, NOWHERE};
use clift_frontend::checks::{Action, Site};
use clift_report::{Access, Kind, Report, Side};

use super::finding::{Finding, Other, Span, Violation};
use super::{KernelChecks, Session};

/// Why a launch ended before its last work-item.
pub struct Stopped {
    pub error: crate::Error,
    /// The file and line at which a work-item was stopped, if they are known.
    pub location: Option<(String, u32)>,
}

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

fn place(site: &Site) -> String {
    format!("{}:{}:{}", site.file, site.line, site.column)
}

fn quote(site: &Site) -> String {
    if site.text.is_empty() { String::new() } else { format!("\n{:7} | {}", site.line, site.text) }
}

fn tuple(numbers: &[impl ToString]) -> String {
    format!("({})", numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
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

    fn side(&self, site: &Site, item: u64) -> Side {
        let site = clift_report::Site {
            file: Some(site.file.clone()),
            line: Some(site.line),
            column: Some(site.column),
            source: site.text.clone(),
            access: Some(words(site.action).access),
        };
        Side { site, work_item: Some(self.global_id(item)) }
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
        let id_of = |other: Other| tuple(&self.global_id(other.item));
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
            Violation::DivergentBarrier(other) => Wording {
                title: "divergent barrier".into(),
                sentence: format!("waits here, but work-item {} does not", id_of(other)),
            },
            Violation::Race(span, other) => {
                let there = match self.site_of(other) {
                    Some(site) => format!("{} there at {}{}", words(site.action).verb, place(site), quote(site)),
                    None => "is there too".into(),
                };
                let second_side = format!("with nothing to order them, work-item {} {there}", id_of(other));
                Wording { title: "data race".into(), sentence: format!("{}\n  {second_side}", access(span)) }
            }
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
        Report {
            kind: finding.violation.kind(),
            kernel: kernel.clone(),
            side: self.side(site, finding.item),
            count: finding.count,
            object: name.map(str::to_owned),
            offset: span.map(|span| span.offset),
            size: span.map(|span| span.size),
            other: finding.violation.other().and_then(|other| Some(self.side(self.site_of(other)?, other.item))),
            message: format!(
                "{}: {title} in kernel `{kernel}`{}\n  work-item {id} {sentence}",
                place(site),
                quote(site)
            ),
        }
    }

    pub(super) fn reports(&self) -> Vec<Report> {
        let findings = self.findings.lock();
        findings.values().filter_map(|&finding| Some(self.report(self.site(finding.site)?, finding))).collect()
    }
}

impl KernelChecks {
    pub(super) fn report_of_stop(&self, kernel: &str, stopped: &Stopped) -> Report {
        let mut site = clift_report::Site::default();
        let mut message = stopped.error.message.clone();
        if let Some((file, line)) = &stopped.location {
            site.file = Some(file.clone());
            site.line = Some(*line);
            // The program keeps the text of only those lines that have a check.
            if let Some(check) =
                self.program.tables.sites.iter().find(|check| check.file == *file && check.line == *line)
            {
                site.source = check.text.clone();
                message += &quote(check);
            }
        }
        Report {
            kind: Kind::Stopped,
            kernel: kernel.into(),
            side: Side { site, work_item: None },
            count: 1,
            object: None,
            offset: None,
            size: None,
            other: None,
            message,
        }
    }
}
