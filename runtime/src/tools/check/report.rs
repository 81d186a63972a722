//! Turns what a launch's checks found into reports.

use clift_abi::check::{EventMistake, FIRST_ARGUMENT, NOWHERE, Purpose, Suspicion, UNWRITTEN_LOCAL};
use clift_frontend::checks::{Action, Origin, Site};
use clift_report::{Access, Report, Side, tuple};

use super::finding::{Finding, ForeignMemory, Other, Span, Violation};
use super::findings::origin_of;
use super::{Session, arguments};
use crate::image::Image;

/// What reports call an action.
struct ActionWords {
    access: Access,
    noun: &'static str,
    verb: &'static str,
}

fn words(site: &Site) -> ActionWords {
    let (access, noun, verb) = match (site.action, site.is_copy) {
        (Action::Read, false) => (Access::Read, "read", "reads"),
        (Action::Read, true) => (Access::Read, "read", "has an asynchronous copy read"),
        (Action::Write, false) => (Access::Write, "write", "writes"),
        (Action::Write, true) => (Access::Write, "write", "has an asynchronous copy write"),
        (Action::Atomic, _) => (Access::Atomic, "atomic", "atomically accesses"),
        (Action::Barrier, _) => (Access::Barrier, "barrier", "waits"),
        (Action::Copy, _) => (Access::Copy, "copy", "copies"),
        (Action::Use, _) => (Access::Use, "use", "computes"),
        (Action::Declaration, _) => (Access::Declaration, "declaration", "declares"),
    };
    ActionWords { access, noun, verb }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

/// A report's title, and what its work-item did. The work-item is that sentence's subject.
type Wording = (String, String);

fn plainly(title: &str, sentence: &str) -> Wording {
    (title.into(), sentence.into())
}

fn explain_suspicion(suspicion: Suspicion) -> Wording {
    match suspicion {
        Suspicion::Nan => plainly("new NaN", "makes NaN from operands that are not NaN"),
        Suspicion::Infinity => plainly("new infinity", "makes an infinity from finite operands"),
        Suspicion::DivisionByZero => {
            plainly("integer division by zero", "divides by zero, which gives an unspecified value")
        }
        Suspicion::Overflow => plainly("signed overflow", "computes a signed integer that does not fit in its type"),
        Suspicion::WideFactor => {
            plainly("24-bit multiplication out of range", "passes a factor that does not fit in 24 bits")
        }
        Suspicion::Conversion => {
            plainly("conversion out of range", "converts NaN, or a number that does not fit, to an integer")
        }
    }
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
            _ if self.objects.is_allocation(object) => (None, "an SVM allocation".into()),
            _ => (None, "memory".into()),
        }
    }

    fn side(&self, site: Option<&Site>, item: Option<u64>, detail: String) -> Side {
        let sources = &self.launch.kernel.program.sources;
        let site =
            site.map(|site| clift_report::Site { access: Some(words(site).access), ..sources.site(&site.place) });
        Side { site: site.unwrap_or_default(), work_item: item.map(|item| self.global_id(item)), detail }
    }

    fn side_of_item(&self, other: Other, sentence: impl FnOnce(Option<&Site>, String) -> String) -> Side {
        let site = other.site.and_then(|site| self.site(site));
        self.side(site, Some(other.item), sentence(site, format!("work-item {}", tuple(&self.global_id(other.item)))))
    }

    /// The name of what an undefined value came from, and the side that tells.
    fn origin(&self, tag: u32) -> (Option<&str>, Side) {
        let (name, site, detail) = match origin_of(&self.tracking().origins, tag) {
            Some(Origin::Variable { name, site }) => {
                let variable = match &**name {
                    "" => "a private variable that was never set".into(),
                    "retval" => "a function that ends with no `return`".into(),
                    name => format!(
                        "private `{name}`, which was never set{}",
                        if site.is_some() { " after its declaration" } else { "" }
                    ),
                };
                (Some(&**name).filter(|name| !name.is_empty()), *site, format!("the value comes from {variable}"))
            }
            Some(&Origin::Memory { object, site }) => {
                let (name, object) = self.describe(object);
                (
                    name,
                    site,
                    format!("the value comes from bytes of {object} that nothing had written when they were read"),
                )
            }
            _ if tag == UNWRITTEN_LOCAL => {
                (None, None, "the value comes from local memory that the group had not written".into())
            }
            _ => (None, None, "the kernel has too many variables and reads to tell where the value comes from".into()),
        };
        (name, self.side(site.and_then(|site| self.site(site)), None, detail))
    }

    fn other_side(&self, violation: Violation) -> Option<Side> {
        Some(match violation {
            Violation::Divergence { other, has_arrived: true, .. } => {
                self.side_of_item(other, |_, item| format!("{item} passes others"))
            }
            Violation::Divergence { other, .. } => {
                self.side_of_item(other, |_, item| format!("{item} does not arrive"))
            }
            Violation::Race { other, .. } => self.side_of_item(other, |site, item| {
                format!("with nothing to order them, {item} {} there", site.map_or("is", |site| words(site).verb))
            }),
            Violation::Undefined { origin, .. } => self.origin(origin).1,
            _ => return None,
        })
    }

    fn image(&self, object: u32) -> Option<&Image> {
        let (_, memory) = self.launch.memories.iter().find(|(index, _)| FIRST_ARGUMENT + *index as u32 == object)?;
        memory.image("image").ok()
    }

    /// The coordinates of the pixel with this index.
    fn pixel(&self, image: &Image, object: u32, index: i64) -> String {
        let pixel_size = self.objects.row(object).pixel_size as usize;
        let [_, row, slice] = image.first_level().pitch.map(|pitch| (pitch / pixel_size).max(1));
        let index = index as usize;
        let axes = image.ty.axes();
        let (z, in_slice) = if axes > 2 { (index / slice, index % slice) } else { (0, index) };
        let (y, x) = if axes > 1 { (in_slice / row, in_slice % row) } else { (0, in_slice) };
        tuple(&[x, y, z][..axes])
    }

    fn explain(&self, site: &Site, finding: Finding) -> Wording {
        let ActionWords { noun, verb, .. } = words(site);
        let (_, object) = self.describe(finding.object);
        let image = self.image(finding.object);
        let access = |span: Span| match image {
            Some(image) => format!("{verb} pixel {} of {object}", self.pixel(image, finding.object, span.offset)),
            None => format!("{verb} {} at offset {} of {object}", bytes(span.size), span.offset),
        };
        match finding.violation {
            Violation::OutOfBounds(span) => {
                let size = match self.objects.row(finding.object).size {
                    _ if finding.object == NOWHERE => String::new(),
                    0 => ", which is null".into(),
                    size => format!(", which has {}", bytes(size)),
                };
                (format!("out-of-bounds {noun}"), access(span) + &size)
            }
            Violation::OutOfMember { span, inner } => (
                format!("out-of-bounds {noun}"),
                format!(
                    "{}, which is offset {} of a row or member that has {}",
                    access(span),
                    inner.offset,
                    bytes(inner.size)
                ),
            ),
            Violation::Misaligned(span) => (
                format!("misaligned {noun}"),
                format!("{}, but the address must be a multiple of {}", access(span), site.alignment),
            ),
            Violation::ReadOnly(span) => {
                ("write to a read-only buffer".into(), access(span) + ", which is CL_MEM_READ_ONLY")
            }
            Violation::WriteOnly(span) => {
                ("read of a write-only buffer".into(), access(span) + ", which is CL_MEM_WRITE_ONLY")
            }
            Violation::Foreign(ForeignMemory::Released) => {
                (format!("{noun} of freed memory"), format!("{verb} an SVM allocation that the host has freed"))
            }
            Violation::Foreign(ForeignMemory::Unknown) => (
                format!("{noun} through a foreign pointer"),
                format!("{verb} an address that is in no argument and no SVM allocation, such as one of the host's"),
            ),
            Violation::OutsideImage { coordinates } => {
                let extent = image.map(|image| &image.first_level().size[..image.ty.axes()]);
                let pixel = tuple(&coordinates[..extent.map_or(3, <[_]>::len)]);
                let size = extent.map(|extent| format!(", whose size is {}", tuple(extent))).unwrap_or_default();
                (format!("{noun} outside an image"), format!("{verb} pixel {pixel} of {object}{size}"))
            }
            Violation::Divergence { is_copy: false, .. } => plainly("divergent barrier", "waits here"),
            Violation::Divergence { has_arrived, .. } => plainly(
                "divergent asynchronous copy or wait",
                if has_arrived {
                    "passes arguments that must be the same in the whole group"
                } else {
                    "makes a call that the whole group must make"
                },
            ),
            Violation::Event(EventMistake::NoSuchEvent) => {
                plainly("wait for no copy", "waits for an event that no asynchronous copy has made")
            }
            Violation::Event(EventMistake::NeverWaited) => {
                plainly("asynchronous copy with no wait", "ends without waiting for this copy")
            }
            Violation::Race { span, .. } => ("data race".into(), access(span)),
            Violation::Undefined { purpose, .. } => match purpose {
                Purpose::Branch => plainly("branch on an uninitialized value", "decides by a value that is undefined"),
                Purpose::Address => {
                    ("uninitialized address".into(), format!("{verb} {object} at a place that is undefined"))
                }
                Purpose::Store => {
                    ("store of an uninitialized value".into(), format!("leaves an undefined value in {object}"))
                }
            },
            Violation::Suspect(suspicion) => explain_suspicion(suspicion),
        }
    }

    pub(super) fn report(&self, site: &Site, finding: Finding) -> Report {
        let (title, sentence) = self.explain(site, finding);
        let detail = format!("work-item {} {sentence}", tuple(&self.global_id(finding.item)));
        let name = match finding.violation {
            Violation::Undefined { origin, .. } => self.origin(origin).0,
            _ => self.describe(finding.object).0,
        };
        let span = finding.violation.span().filter(|_| self.image(finding.object).is_none());
        let side = self.side(Some(site), Some(finding.item), detail);
        Report {
            count: finding.count,
            object: name.map(str::to_owned),
            offset: span.map(|span| span.offset),
            size: span.map(|span| span.size),
            other: self.other_side(finding.violation),
            launch: Some(arguments::describe(&self.launch)),
            ..Report::new(finding.violation.kind(), title, &self.launch.signature.name, side)
        }
        .with_message()
    }

    pub(super) fn reports(&self) -> Vec<Report> {
        let bugs = self.findings.lock().bugs(&self.tables().sites, &self.tracking().origins);
        bugs.into_iter().filter_map(|finding| Some(self.report(self.site(finding.site)?, finding))).collect()
    }
}
