//! Writes a description as a profile.

use super::keys::{LIBERTY_KEYS, LIMIT_KEYS};
use crate::description::Description;
use crate::image_format::ImageFormat;

pub(super) fn print(description: &Description) -> String {
    let Description { features, limits, .. } = description;
    let mut lines = vec![
        "base = \"cpu\"".to_owned(),
        format!("type = \"{}\"", description.device_type.name()),
        format!("version = \"{}\"", description.version),
        format!("c_versions = {:?}", Vec::from_iter(description.c_versions.iter().map(ToString::to_string))),
        format!("spirv_version = \"1.{}\"", features.spirv_minor_version),
        format!("unified_memory = {}", description.has_unified_memory),
        format!("extensions = {}", long_list(features.extensions.iter().map(|extension| extension.name()))),
        format!("features = {}", long_list(features.core.iter().map(|feature| feature.name()))),
        "\n[limits]".to_owned(),
        format!("work_item_sizes = {:?}", limits.work_item_sizes),
        format!("work_group_multiple = {}", limits.groups.preferred_multiple),
        format!("sub_group_sizes = {:?}", limits.groups.sub_group_sizes()),
        format!("default_sub_group_size = {}", limits.groups.default_sub_group_size),
        format!("base_alignment = {}", limits.base_alignment),
    ];
    lines.extend(LIMIT_KEYS.iter().map(|key| format!("{} = {}", key.name, (key.get)(limits))));

    lines.push("\n[liberties]".to_owned());
    let mut liberties = description.liberties;
    lines.extend(LIBERTY_KEYS.iter().map(|key| format!("{} = {}", key.name, (key.field)(&mut liberties))));

    if let Some(formats) = &description.image_formats {
        lines.push(format!("\n{}", ImageFormat::table(formats)));
    }
    lines.join("\n") + "\n"
}

/// A list of TOML with one name on each line.
pub fn long_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("[\n{}]", String::from_iter(names.into_iter().map(|name| format!("    {name:?},\n"))))
}
