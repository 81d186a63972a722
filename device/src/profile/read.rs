//! What each key of a profile does to the description of its base.

use std::collections::BTreeSet;

use super::file::{Entry, Result};
use super::keys::{LIBERTY_KEYS, LIMIT_KEYS};
use crate::description::{Description, DeviceType, FeatureSet};
use crate::features::{CoreFeature, Extension};
use crate::image_format::ImageFormat;
use crate::limits::{BASE_ALIGNMENT, GroupLimits};
use crate::version::Version;

const KEYS: [&str; 13] = [
    "base",
    "type",
    "version",
    "c_versions",
    "spirv_version",
    "unified_memory",
    "extensions",
    "features",
    "add",
    "remove",
    "limits",
    "liberties",
    "image_formats",
];
const OTHER_LIMIT_KEYS: [&str; 5] =
    ["work_item_sizes", "work_group_multiple", "sub_group_sizes", "default_sub_group_size", "base_alignment"];
const API_VERSIONS: [(u32, u32); 6] = [(1, 2), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1)];
const C_VERSIONS: [(u32, u32); 6] = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)];
/// The device's heap aligns to no more than a page.
const LARGEST_ALIGNMENT: u64 = 4096;
const LARGEST_MULTIPLE: u64 = 256;

/// What a profile asks for, whether or not Clift has it.
pub(super) struct Request {
    pub description: Description,
    /// The names of extensions that Clift does not implement.
    pub foreign_extensions: BTreeSet<String>,
}

impl Request {
    pub fn new(cpu: &Description) -> Self {
        Self { description: cpu.clone(), foreign_extensions: BTreeSet::new() }
    }

    pub fn apply(&mut self, entries: &[Entry]) -> Result<()> {
        // `add` and `remove` change the whole lists, wherever those stand in the file.
        let (changes, others): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| matches!(entry.key(), "add" | "remove"));
        others.into_iter().chain(changes).try_for_each(|entry| self.set(entry))
    }

    fn set(&mut self, entry: &Entry) -> Result<()> {
        let description = &mut self.description;
        match entry.key() {
            "base" => {}
            "type" => description.device_type = entry.one_of(DeviceType::ALL.map(|kind| (kind.name(), kind)))?,
            "version" => description.version = version(entry, API_VERSIONS)?,
            "c_versions" => {
                let versions = entry.list()?.into_iter().map(|element| version(&element, C_VERSIONS));
                description.c_versions = Vec::from_iter(versions.collect::<Result<BTreeSet<_>>>()?);
                if !description.c_versions.contains(&Version::new(1, 2, 0)) {
                    return Err(entry.error("the list lacks \"1.2\", which a program gets without -cl-std"));
                }
            }
            "spirv_version" => {
                let minors = 0..=FeatureSet::all().spirv_minor_version;
                description.features.spirv_minor_version =
                    entry.one_of(minors.map(|minor| (format!("1.{minor}"), minor)))?;
            }
            "unified_memory" => description.has_unified_memory = entry.switch()?,
            "extensions" => {
                description.features.extensions.clear();
                self.foreign_extensions.clear();
                entry.list()?.iter().try_for_each(|element| self.add_extension(element))?;
            }
            "features" => description.features.core = entry.list()?.iter().map(feature).collect::<Result<_>>()?,
            "add" => entry.list()?.iter().try_for_each(|element| self.add(element))?,
            "remove" => entry.list()?.iter().try_for_each(|element| self.remove(element))?,
            "limits" => entry.table()?.iter().try_for_each(|entry| self.set_limit(entry))?,
            "liberties" => entry.table()?.iter().try_for_each(|entry| self.set_liberty(entry))?,
            "image_formats" => description.image_formats = Some(image_formats(entry)?),
            key if LIMIT_KEYS.iter().any(|limit| limit.name == key) || OTHER_LIMIT_KEYS.contains(&key) => {
                return Err(entry.error("this key belongs under [limits]"));
            }
            _ => return Err(entry.unknown_key(KEYS)),
        }
        Ok(())
    }

    fn add_extension(&mut self, element: &Entry) -> Result<()> {
        let name = element.text()?;
        if let Some(extension) = Extension::named(name) {
            self.description.features.extensions.insert(extension);
        } else if name.starts_with("cl") && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            self.foreign_extensions.insert(name.into());
        } else {
            return Err(element.expected("the name of one extension, such as \"cl_khr_fp64\""));
        }
        Ok(())
    }

    fn add(&mut self, element: &Entry) -> Result<()> {
        if element.text()?.starts_with("cl") {
            return self.add_extension(element);
        }
        self.description.features.core.insert(feature(element)?);
        Ok(())
    }

    fn remove(&mut self, element: &Entry) -> Result<()> {
        let name = element.text()?;
        let features = &mut self.description.features;
        if !name.starts_with("cl") {
            features.core.remove(&feature(element)?);
        } else if let Some(extension) = Extension::named(name) {
            features.extensions.remove(&extension);
        } else if !self.foreign_extensions.remove(name) {
            return Err(element.error(format_args!("neither Clift nor the base has an extension `{name}`")));
        }
        Ok(())
    }

    fn set_limit(&mut self, entry: &Entry) -> Result<()> {
        let limits = &mut self.description.limits;
        match entry.key_in_table() {
            "work_item_sizes" => {
                let sizes = entry.list()?.iter().map(|size| size.number(1)).collect::<Result<Vec<_>>>()?;
                limits.work_item_sizes = sizes.try_into().map_err(|_| entry.expected("three numbers"))?;
            }
            "work_group_multiple" => {
                limits.groups.preferred_multiple = power_of_two(entry, 1, LARGEST_MULTIPLE)? as u32
            }
            "base_alignment" => {
                limits.base_alignment = power_of_two(entry, BASE_ALIGNMENT as u64, LARGEST_ALIGNMENT)? as usize;
            }
            "default_sub_group_size" => limits.groups.default_sub_group_size = sub_group_size(entry)?,
            "sub_group_sizes" => {
                let sizes = entry.list()?.iter().map(sub_group_size).collect::<Result<BTreeSet<_>>>()?;
                if sizes.is_empty() {
                    return Err(entry.expected("at least one size"));
                }
                limits.groups.sub_group_size_bits = sizes.into_iter().sum();
            }
            name => {
                let names = LIMIT_KEYS.iter().map(|key| key.name).chain(OTHER_LIMIT_KEYS);
                let key = LIMIT_KEYS.iter().find(|key| key.name == name).ok_or_else(|| entry.unknown_key(names))?;
                (key.set)(limits, entry.number(key.least)?);
            }
        }
        Ok(())
    }

    fn set_liberty(&mut self, entry: &Entry) -> Result<()> {
        let key = LIBERTY_KEYS.iter().find(|key| key.name == entry.key_in_table());
        let key = key.ok_or_else(|| entry.unknown_key(LIBERTY_KEYS.iter().map(|key| key.name)))?;
        *(key.field)(&mut self.description.liberties) = entry.switch()?;
        Ok(())
    }
}

fn version(entry: &Entry, known: [(u32, u32); 6]) -> Result<Version> {
    entry.one_of(known.map(|(major, minor)| (format!("{major}.{minor}"), Version::new(major, minor, 0))))
}

fn feature(element: &Entry) -> Result<CoreFeature> {
    element.one_of(CoreFeature::ALL.iter().map(|&feature| (feature.name(), feature)))
}

fn power_of_two(entry: &Entry, least: u64, most: u64) -> Result<u64> {
    let number = entry.number(least).ok().filter(|&number| number.is_power_of_two() && number <= most);
    number.ok_or_else(|| entry.expected(format_args!("a power of two from {least} to {most}")))
}

fn sub_group_size(entry: &Entry) -> Result<u32> {
    let sizes = GroupLimits::CPU.sub_group_sizes();
    Ok(power_of_two(entry, sizes[0].into(), sizes[sizes.len() - 1].into())? as u32)
}

fn image_formats(table: &Entry) -> Result<BTreeSet<ImageFormat>> {
    let mut formats = BTreeSet::new();
    for entry in table.table()? {
        let order = ImageFormat::orders().find(|&(name, _)| name == entry.key_in_table());
        let (_, order) = order.ok_or_else(|| entry.unknown_key(ImageFormat::orders().map(|(name, _)| name)))?;
        for element in entry.list()? {
            formats.insert(ImageFormat { order, data_type: element.one_of(ImageFormat::data_types())? });
        }
    }
    Ok(formats)
}
