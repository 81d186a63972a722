//! Turns what a launch's checks found into reports, for people and for `clift run --check`.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;

use clift_frontend::checks::{Action, FIRST_ARGUMENT, NOWHERE, Site};
use serde_json::{Value as Json, json};

use super::Session;
use crate::process::{Lock, PerProcess};
use crate::settings;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    OutOfBounds,
    Misaligned,
    ReadOnly,
    OutsideImage,
    DivergentBarrier,
    Race,
    Uninitialized,
}

/// What reports call each kind, in the order of [`Kind`].
pub const REPORT_KINDS: [&str; 7] =
    ["out-of-bounds", "misaligned", "read-only", "outside-image", "divergent-barrier", "race", "uninitialized"];

impl Kind {
    fn name(self) -> &'static str {
        REPORT_KINDS[self as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// The offset and the size.
    pub access: Option<(i64, u64)>,
    /// The other work-item and its site.
    pub other: Option<(u64, u32)>,
    pub coordinates: Option<[i32; 3]>,
}

impl Detail {
    pub fn access(offset: u64, bytes: u64) -> Self {
        Self { access: Some((offset as i64, bytes)), ..Self::default() }
    }
}

/// One failure of a site, and how many it had.
#[derive(Clone, Copy)]
pub struct Finding {
    pub object: u32,
    pub item: u64,
    pub detail: Detail,
    pub count: u64,
}

/// Why a launch ended before its last work-item.
pub struct Stopped {
    pub error: crate::Error,
    /// The file and line at which a work-item was stopped, if they are known.
    pub location: Option<(String, u32)>,
}

/// Tells checking mode of the end of a launch. One whose kernel has no checks has no session.
pub fn launch_ended(_kernel: &str, session: Option<&Session>, _stopped: Option<&Stopped>) {
    session.into_iter().for_each(Session::finish);
}

/// The noun and the verb.
fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Read => ("read", "reads"),
        Action::Write => ("write", "writes"),
        Action::Atomic => ("atomic", "atomically accesses"),
        Action::Barrier => ("barrier", "waits at"),
    }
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
        let id = |(size, offset): (&u64, &u64)| {
            let id = item % size + offset;
            item /= size;
            id
        };
        range.global.iter().zip(&range.offset).take(range.dimensions as usize).map(id).collect()
    }

    /// An object's name, if it has one, and a phrase for it.
    fn describe(&self, object: u32) -> (Option<&str>, String) {
        let tables = self.tables();
        let argument =
            object.checked_sub(FIRST_ARGUMENT).and_then(|index| self.launch.signature.arguments.get(index as usize));
        let variable = object.checked_sub(tables.first_variable).and_then(|index| tables.variables.get(index as usize));
        match (argument, variable) {
            (Some(argument), _) => (Some(&argument.name), format!("argument `{}`", argument.name)),
            (_, Some(variable)) if variable.name.is_empty() => (None, format!("a {} variable", variable.space)),
            (_, Some(variable)) => (Some(&variable.name), format!("{} `{}`", variable.space, variable.name)),
            _ if object == NOWHERE => (None, "a null or stray pointer".into()),
            _ => (None, "memory".into()),
        }
    }

    fn side(&self, site: &Site, item: u64) -> Json {
        let Site { file, line, column, text, action, .. } = site;
        json!({
            "file": file, "line": line, "column": column, "source": text,
            "access": words(*action).0, "work_item": self.global_id(item),
        })
    }

    /// The size along each axis, if the object is an image.
    fn image_extent(&self, object: u32) -> Option<Vec<usize>> {
        let (_, memory) = self.launch.memories.iter().find(|(index, _)| FIRST_ARGUMENT + *index as u32 == object)?;
        let image = memory.image("image").ok()?;
        Some(image.first_level().size[..image.ty.axes()].to_vec())
    }

    fn report(&self, site: &Site, kind: Kind, finding: Finding) -> Json {
        let Finding { object, item, detail, count } = finding;
        let (kernel, (noun, verb)) = (&self.launch.signature.name, words(site.action));
        let (name, what) = self.describe(object);
        let row = self.objects.get(object as usize).copied().unwrap_or_default();
        let other =
            detail.other.map(|(item, site)| (item, self.tables().sites.get(site as usize).filter(|_| site < 0x7fff)));
        let other_id = other.map(|(item, _)| tuple(&self.global_id(item))).unwrap_or_default();
        let (offset, size) = detail.access.unwrap_or_default();
        let access = format!("{verb} {} at offset {offset} of {what}", bytes(size));

        let (title, sentence) = match kind {
            Kind::OutOfBounds if object == NOWHERE => (format!("out-of-bounds {noun}"), access),
            Kind::OutOfBounds if row.readable == 0 => {
                (format!("out-of-bounds {noun}"), format!("{access}, which is null"))
            }
            Kind::OutOfBounds => {
                (format!("out-of-bounds {noun}"), format!("{access}, which has {}", bytes(row.readable)))
            }
            Kind::Misaligned => (
                format!("misaligned {noun}"),
                format!("{access}, but the address must be a multiple of {}", site.alignment),
            ),
            Kind::ReadOnly => ("write to a read-only buffer".into(), format!("{access}, which is CL_MEM_READ_ONLY")),
            Kind::Uninitialized => {
                ("read of uninitialized memory".into(), format!("{access}, where nothing was written"))
            }
            Kind::DivergentBarrier => {
                ("divergent barrier".into(), format!("waits here, but work-item {other_id} does not"))
            }
            Kind::Race => {
                let there = |site: &Site| format!("{} there at {}{}", words(site.action).1, place(site), quote(site));
                let there = other.and_then(|(_, site)| site).map_or("is there too".into(), there);
                ("data race".into(), format!("{access}\n  with nothing to order them, work-item {other_id} {there}"))
            }
            Kind::OutsideImage => {
                let extent = self.image_extent(object);
                let at = &detail.coordinates.unwrap_or_default()[..extent.as_ref().map_or(3, Vec::len)];
                let extent = extent.map(|extent| format!(", whose size is {}", tuple(&extent))).unwrap_or_default();
                (format!("{noun} outside an image"), format!("{verb} pixel {} of {what}{extent}", tuple(at)))
            }
        };
        let id = tuple(&self.global_id(item));
        let message =
            format!("{}: {title} in kernel `{kernel}`{}\n  work-item {id} {sentence}", place(site), quote(site));

        let mut report = self.side(site, item);
        let mut set = |key: &str, value: Json| report[key] = value;
        set("kind", kind.name().into());
        set("kernel", kernel.as_str().into());
        set("message", message.into());
        set("count", count.into());
        set("object", name.into());
        set("offset", detail.access.map(|_| offset).into());
        set("size", detail.access.map(|_| size).into());
        set("other", other.and_then(|(item, site)| Some(self.side(site?, item))).into());
        report
    }

    /// Appends this launch's reports to the log if there is one, and otherwise prints those that are new.
    pub fn finish(&self) {
        type KernelSiteAndKind = (String, Site, &'static str);
        static PRINTED: PerProcess<Lock<HashSet<KernelSiteAndKind>>> = PerProcess::new();
        for (&(site, kind), &finding) in self.findings.lock().iter() {
            let Some(site) = self.tables().sites.get(site as usize) else { continue };
            let report = self.report(site, kind, finding);
            let append =
                |log| File::options().append(true).create(true).open(log)?.write_all(format!("{report}\n").as_bytes());
            if settings::get().check_log.as_ref().is_some_and(|log| append(log).is_ok()) {
                continue;
            }
            if PRINTED.get(Lock::default).lock().insert((self.launch.signature.name.clone(), site.clone(), kind.name()))
            {
                let message = report["message"].as_str().unwrap_or_default();
                settings::print(format_args!("{message}\n  count in this launch: {}", finding.count));
            }
        }
    }
}
