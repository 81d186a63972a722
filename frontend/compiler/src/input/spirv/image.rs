//! Images.
//!
//! The builtins for signed and unsigned pixels are the same code, since the image's format has the sign. So one of them
//! serves, whatever `SignExtend` and `ZeroExtend` say.

use std::fmt;

use rspirv::spirv::{AccessQualifier, Dim, ImageOperands, Op};

use super::types::{FLOAT, INT, SIZE};
use super::{Instruction, Result, Translator, Type, TypedValue};

/// SPIR-V numbers channel orders and types from these.
const CL_R: u32 = 0x10B0;
const CL_SNORM_INT8: u32 = 0x10D0;

#[derive(Clone, Copy, PartialEq)]
pub struct Image {
    dim: Dim,
    is_depth: bool,
    is_array: bool,
    is_multisampled: bool,
    pub access: AccessQualifier,
}

impl Image {
    pub fn new(dim: Dim, [is_depth, is_array, is_multisampled]: [bool; 3], access: AccessQualifier) -> Result<Self> {
        match (dim, is_depth || is_multisampled, is_array) {
            (Dim::Dim2D, ..) | (Dim::Dim1D, false, _) | (Dim::Dim3D | Dim::DimBuffer, false, false) => {
                Ok(Self { dim, is_depth, is_array, is_multisampled, access })
            }
            _ => Err(format!("OpenCL has no such image of {dim:?}")),
        }
    }

    /// The opposite of `kind`, with or without underscores.
    pub fn from_kind(kind: &str, access: AccessQualifier) -> Option<Self> {
        let kind = kind.replace('_', "");
        let dims = [Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::DimBuffer];
        let traits = ["depth", "array", "msaa"].map(|word| kind.contains(word));
        let mut images = dims.into_iter().flat_map(|dim| Self::new(dim, traits, access));
        images.find(|image| image.kind().replace('_', "") == kind)
    }

    fn dimensions(self) -> u32 {
        if self.dim == Dim::DimBuffer { 1 } else { self.dim as u32 + 1 }
    }

    /// The type's name in OpenCL C, without `_t`.
    pub fn kind(self) -> String {
        let parts = [
            (self.dim == Dim::DimBuffer, "_buffer"),
            (self.is_array, "_array"),
            (self.is_multisampled, "_msaa"),
            (self.is_depth, "_depth"),
        ];
        let suffixes: String = parts.into_iter().filter_map(|(applies, suffix)| applies.then_some(suffix)).collect();
        format!("image{}d{suffixes}", self.dimensions())
    }

    pub fn mangled_name(self) -> String {
        format!("ocl_{}_{}", self.kind(), ["ro", "wo", "rw"][self.access as usize])
    }

    fn of(value: &TypedValue) -> Result<Self> {
        if let Type::Image(image) = value.ty { Ok(image) } else { Err(format!("`{}` is no image", value.ty)) }
    }

    /// The lanes of the builtins' coordinates.
    fn coordinates(self) -> u32 {
        (self.dimensions() + u32::from(self.is_array)).next_power_of_two()
    }

    /// The letters that end the names of the builtins for such pixels, and the type of their pixels.
    fn pixel(self, ty: &Type) -> (&'static str, Type) {
        let letters = match ty.scalar() {
            Type::Float(16) => "h",
            Type::Float(_) => "f",
            _ => "ui",
        };
        (letters, ty.scalar().times(if self.is_depth { 1 } else { 4 }))
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let depth = u8::from(self.is_depth);
        let array = u8::from(self.is_array);
        let multisampled = u8::from(self.is_multisampled);
        write!(
            f,
            "target(\"spirv.Image\", void, {}, {depth}, {array}, {multisampled}, 0, 0, {})",
            self.dim as u32, self.access as u32
        )
    }
}

impl Translator<'_> {
    pub fn image(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            Op::SampledImage => self.operands::<2>(inst).map(|pair| self.aggregate(ty, &pair))?,
            Op::Image => self.value(inst.word(0)?).and_then(|pair| self.extract(&pair, 0))?,
            Op::ImageSampleExplicitLod => {
                let [pair] = self.operands(inst)?;
                let image = self.extract(&pair, 0)?;
                let sampler = self.extract(&pair, 1)?;
                self.read_pixel(inst, ty, image, Some(sampler))?
            }
            Op::ImageRead => self.value(inst.word(0)?).and_then(|image| self.read_pixel(inst, ty, image, None))?,
            Op::ImageWrite => {
                let [image, at, color] = self.operands(inst)?;
                let kind = Image::of(&image)?;
                let level = self.level(&inst.skip(3))?;
                let (letters, pixel) = kind.pixel(&color.ty);
                let mut arguments = vec![image.signed(), self.with_lanes(&at, kind.coordinates()).signed()];
                arguments.extend(level.iter().map(TypedValue::signed));
                arguments.push(self.with_lanes(&color, pixel.lanes()).unsigned());
                self.builtin(&format!("write_image{letters}"), ty, &arguments)?
            }
            Op::ImageQueryFormat => self.image_number(inst, "channel_data_type", CL_SNORM_INT8, ty)?,
            Op::ImageQueryOrder => self.image_number(inst, "channel_order", CL_R, ty)?,
            Op::ImageQueryLevels => self.image_number(inst, "num_mip_levels", 0, ty)?,
            Op::ImageQuerySamples => self.image_number(inst, "num_samples", 0, ty)?,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(inst, ty)?,
            _ => return Ok(None),
        }))
    }

    /// The level of detail, the two gradients or the sample that the image operands give. It is nothing for level zero.
    fn level(&mut self, operands: &Instruction) -> Result<Vec<TypedValue>> {
        let mask = ImageOperands::from_bits_retain(operands.word(0).unwrap_or(0));
        let idle = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND | ImageOperands::NONTEMPORAL;
        match mask - idle {
            rest if rest.is_empty() => Ok(Vec::new()),
            ImageOperands::LOD => {
                Ok(Some(self.value(operands.word(1)?)?).filter(|lod| !lod.is_zero()).into_iter().collect())
            }
            ImageOperands::SAMPLE => {
                let sample = self.value(operands.word(1)?)?;
                Ok(vec![self.resize(&sample, INT.width(), false)])
            }
            ImageOperands::GRAD => Ok(self.operands::<2>(&operands.skip(1))?.into()),
            rest => Err(format!("the device does not support {rest:?}")),
        }
    }

    fn read_pixel(
        &mut self,
        inst: &Instruction,
        ty: &Type,
        image: TypedValue,
        mut sampler: Option<TypedValue>,
    ) -> Result<TypedValue> {
        let kind = Image::of(&image)?;
        let at = self.value(inst.word(1)?)?;
        let mut level = self.level(&inst.skip(2))?;
        let mut at = self.with_lanes(&at, kind.coordinates());
        if !level.is_empty() && !kind.is_multisampled {
            // The builtins for levels take a sampler and floating-point numbers.
            sampler = sampler.or_else(|| Some(self.sampler(0, 0)));
            for number in level.iter_mut().chain([&mut at]).filter(|number| !number.ty.is_float()) {
                *number = self.cast("sitofp", number, &FLOAT.times(number.ty.lanes()));
            }
            level.iter_mut().for_each(|it| *it = self.with_lanes(it, it.ty.lanes().next_power_of_two()));
        }
        let arguments: Vec<_> =
            [image].iter().chain(&sampler).chain([&at]).chain(&level).map(TypedValue::signed).collect();
        let (letters, pixel) = kind.pixel(ty);
        let pixel = self.builtin(&format!("read_image{letters}"), &pixel, &arguments)?;
        Ok(self.with_lanes(&pixel, ty.lanes()))
    }

    fn image_number(&mut self, inst: &Instruction, name: &str, first: u32, ty: &Type) -> Result<TypedValue> {
        let [image] = self.operands(inst)?;
        let number = self.builtin(&format!("get_image_{name}"), &INT, &[image.signed()])?;
        let number = self.binary("sub", &number, &TypedValue::int(&INT, first));
        Ok(self.resize(&number, ty.width(), false))
    }

    fn image_size(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let ([image], level) = (self.operands(inst)?, self.values(inst.rest(1))?);
        let kind = Image::of(&image)?;
        let mut sizes = Vec::new();
        for name in &["width", "height", "depth"][..kind.dimensions() as usize] {
            let mut size = self.image_number(inst, name, 0, ty)?;
            if let Some(level) = level.first().filter(|level| !level.is_zero()) {
                let level = self.resize(level, ty.width(), false);
                let halved = self.binary("lshr", &size, &level);
                size = self.intrinsic("umax", &[&halved, &TypedValue::int(&size.ty, 1)]);
            }
            sizes.push(size);
        }
        if kind.is_array {
            let layers = self.builtin("get_image_array_size", &SIZE, &[image.signed()])?;
            sizes.push(self.resize(&layers, ty.width(), false));
        }
        let sizes = self.gather(&sizes);
        Ok(self.with_lanes(&sizes, ty.lanes()))
    }
}
