//! Reads the values of images and samplers.

use anyhow::{Context, Result, bail, ensure};
use clift_capture::{Addressing, Filter, Image, ImageType, Sampler};

use super::values::{self, Input};
use crate::hostless::pixels::CHANNEL_TYPES;

/// The type of image that a parameter of this type takes, if it takes one that this command can make.
pub fn image_type(type_name: &str) -> Option<ImageType> {
    Some(match type_name {
        "image1d_t" => ImageType::Line,
        "image1d_array_t" => ImageType::LineArray,
        "image2d_t" => ImageType::Plane,
        "image2d_array_t" => ImageType::PlaneArray,
        "image3d_t" => ImageType::Volume,
        _ => return None,
    })
}

/// `pixel` is a type such as `float4`. After `norm_`, kernels read its integers as fractions.
pub fn image(image_type: ImageType, pixel: Option<&str>, text: &str) -> Result<(Image, Input)> {
    let name =
        pixel.context("an image needs the type of its pixels, as in NAME:float4=VALUE or NAME:norm_uchar4=VALUE")?;
    let plain = name.strip_prefix("norm_");
    let pixel = values::parse_type(plain.unwrap_or(name))?;
    let order = [(1, "R"), (2, "RG"), (4, "RGBA")].into_iter().find(|&(lanes, _)| lanes == pixel.lanes);
    let channel = CHANNEL_TYPES.iter().find(|it| (it.1, it.2) == (pixel.scalar, plain.is_some()));
    let ((_, order), (channel, ..)) =
        order.zip(channel).with_context(|| format!("no image has pixels of type `{name}`"))?;

    let input = values::input(text, Some(pixel))?;
    let (shape, axes) = (&input.array.shape, image_type.axes());
    ensure!(
        shape.len() == axes,
        "the pixels have the shape {shape:?}, and the image has {axes} axes, with the width last"
    );
    let size = std::array::from_fn(|axis| shape.iter().rev().nth(axis).map_or(1, |&length| length as u64));
    let (channel_order, channel_type) = (order.into(), channel.to_string());
    Ok((
        Image {
            image_type,
            channel_order,
            channel_type,
            size,
            mip_levels: 1,
            parent: None,
            row_pitch: 0,
            slice_pitch: 0,
        },
        input,
    ))
}

/// What is not said is `unnormalized`, `clamp-to-edge` and `nearest`.
pub fn sampler(text: &str) -> Result<Sampler> {
    let (mut normalized, mut addressing, mut filter) = (false, Addressing::ClampToEdge, Filter::Nearest);
    for word in text.split(',') {
        match word {
            "normalized" | "unnormalized" => normalized = word == "normalized",
            "none" => addressing = Addressing::None,
            "clamp-to-edge" => addressing = Addressing::ClampToEdge,
            "clamp" => addressing = Addressing::Clamp,
            "repeat" => addressing = Addressing::Repeat,
            "mirrored-repeat" => addressing = Addressing::MirroredRepeat,
            "nearest" => filter = Filter::Nearest,
            "linear" => filter = Filter::Linear,
            _ => bail!(
                "`{word}` is none of normalized, unnormalized, none, clamp-to-edge, clamp, repeat, mirrored-repeat, \
                 nearest and linear"
            ),
        }
    }
    Ok(Sampler { normalized, addressing, filter, mip_filter: None, least_lod: None, greatest_lod: None })
}
