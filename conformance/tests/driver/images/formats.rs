//! Every listed format, against the specification's conversions.

use clift_conformance::{Rng, info};
use half::f16;

use super::*;

/// No vector width divides it.
const COUNT: usize = 259;

const SOURCE: &str = "
    #define PAIR(suffix, T) \
        kernel void load##suffix(read_only image2d_t image, global T *out) { \
            out[get_global_id(0)] = read_image##suffix(image, (int2)(get_global_id(0), 0)); \
        } \
        kernel void store##suffix(write_only image2d_t image, global T *in) { \
            write_image##suffix(image, (int2)(get_global_id(0), 0), in[get_global_id(0)]); \
        }
    PAIR(f, float4) PAIR(i, int4) PAIR(ui, uint4)";

fn listed(cl: &Cl, flags: cl_mem_flags, ty: Type) -> Vec<(cl_channel_order, cl_channel_type)> {
    let (mut formats, mut count) = ([[0u32; 2]; 512], 0);
    // SAFETY: there is room for 512 formats.
    check(unsafe {
        clGetSupportedImageFormats(cl.context(), flags, ty.code, 512, formats.as_mut_ptr().cast(), &mut count)
    });
    formats[..count as usize].iter().map(|&[order, data_type]| (order, data_type)).collect()
}

/// The specification's view of a format.
struct Model {
    data_type: cl_channel_type,
    is_srgb: bool,
    /// From the lowest bits up: a channel's width, and the components that it gives.
    channels: Vec<(u32, Vec<usize>)>,
}

impl Model {
    fn new(order: cl_channel_order, data_type: cl_channel_type) -> Self {
        let (names, widths): (_, &[u32]) = match (data_type, order) {
            (CL_UNORM_SHORT_565, _) => ("b g r", &[5, 6, 5]),
            (CL_UNORM_SHORT_555, _) => ("b g r", &[5; 3]),
            (CL_UNORM_INT_101010, _) => ("b g r", &[10; 3]),
            (CL_UNORM_INT_101010_2, _) => ("a b g r", &[2, 10, 10, 10]),
            (CL_UNORM_INT_2_101010_EXT, _) => ("r g b a", &[10, 10, 10, 2]),
            (CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8, _) => (Self::names(order), &[8; 4]),
            (CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT, _) => (Self::names(order), &[32; 4]),
            _ => (Self::names(order), &[16; 4]),
        };
        let components = names.split(' ').map(|name| name.chars().filter_map(|c| "rgba".find(c)).collect());
        let channels = widths.iter().copied().zip(components).collect();
        Self { data_type, is_srgb: order == CL_sRGBA || order == CL_sBGRA, channels }
    }

    fn names(order: cl_channel_order) -> &'static str {
        [
            (CL_R, "r"),
            (CL_A, "a"),
            (CL_RG, "r g"),
            (CL_RA, "r a"),
            (CL_RGBA, "r g b a"),
            (CL_sRGBA, "r g b a"),
            (CL_BGRA, "b g r a"),
            (CL_sBGRA, "b g r a"),
            (CL_ARGB, "a r g b"),
            (CL_ABGR, "a b g r"),
            (CL_INTENSITY, "rgba"),
            (CL_LUMINANCE, "rgb"),
        ]
        .into_iter()
        .find_map(|(known, names)| (known == order).then_some(names))
        .expect("a known order")
    }

    fn suffix(&self) -> &'static str {
        match self.data_type {
            CL_SIGNED_INT8..=CL_SIGNED_INT32 => "i",
            CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => "ui",
            _ => "f",
        }
    }

    fn is_signed(&self) -> bool {
        self.suffix() == "i" || matches!(self.data_type, CL_SNORM_INT8 | CL_SNORM_INT16)
    }

    /// A component as a kernel has it.
    fn number(&self, bits: u32) -> f64 {
        match self.suffix() {
            "i" => (bits as i32).into(),
            "ui" => bits.into(),
            _ => f32::from_bits(bits).into(),
        }
    }

    /// Each channel's components, its stored number, and the largest such number.
    fn stored(&self, pixel: &[u8]) -> impl Iterator<Item = (&[usize], f64, f64)> {
        let mut bits = pixel.iter().rfold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
        self.channels.iter().map(move |(width, components)| {
            let raw = (bits % (1 << width)) as i64;
            bits >>= width;
            let most = (1i64 << (width - u32::from(self.is_signed()))) - 1;
            let number = match self.data_type {
                CL_FLOAT => f32::from_bits(raw as u32).into(),
                CL_HALF_FLOAT => f16::from_bits(raw as u16).into(),
                _ => (if raw > most { raw - (1 << width) } else { raw }) as f64,
            };
            (&components[..], number, most as f64)
        })
    }

    fn is_normalized(&self) -> bool {
        self.suffix() == "f" && !matches!(self.data_type, CL_FLOAT | CL_HALF_FLOAT)
    }

    fn check_read(&self, pixel: &[u8], found: [u32; 4]) -> bool {
        let mut expected = [0.0, 0.0, 0.0, 1.0];
        for (components, number, most) in self.stored(pixel) {
            let mut value = if self.is_normalized() { (number / most).max(-1.0) } else { number };
            if self.is_srgb && components != [3] {
                value = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
            }
            components.iter().for_each(|&component| expected[component] = value);
        }
        expected.into_iter().zip(found.map(|bits| self.number(bits))).all(|(expected, found)| {
            let may_round = self.is_normalized() && expected.abs() != 1.0;
            same(expected, found) || may_round && (expected - found).abs() <= expected.abs() * 1.5 / (1 << 23) as f64
        })
    }

    fn check_write(&self, color: [u32; 4], pixel: &[u8]) -> bool {
        self.stored(pixel).all(|(components, found, most)| {
            let value = self.number(color[components[0]]);
            let saturate = |value: f64| value.clamp(if self.is_signed() { -most - 1.0 } else { 0.0 }, most);
            match self.data_type {
                CL_FLOAT => same(value, found),
                CL_HALF_FLOAT => same(f16::from_f32(value as f32).into(), found),
                _ if value.is_nan() => found == 0.0,
                _ if self.is_srgb && components != [3] => {
                    let curved = if value < 0.0031308 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
                    (saturate(curved * most) - found).abs() < 0.51
                }
                _ if self.is_normalized() => saturate(((value * most) as f32).round_ties_even().into()) == found,
                _ => saturate(value) == found,
            }
        })
    }
}

fn same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

fn colors(rng: &mut Rng, floats: bool) -> Vec<[u32; 4]> {
    let special = [0.0, 1.0, -1.0, 0.5, 0.002, 1e-6, 7e4, -1e30, f32::INFINITY, f32::NAN];
    let mut component = || match (floats, rng.percent(25)) {
        (true, true) => rng.pick(&special).to_bits(),
        (true, false) => ((rng.unit() * 2.2 - 1.1) as f32).to_bits(),
        (false, _) => (rng.bits() as i32 >> rng.below(32)) as u32,
    };
    (0..COUNT).map(|_| [(); 4].map(|()| component())).collect()
}

#[test]
fn every_format_is_read_written_and_filled_as_specified() {
    let (cl, mut rng) = (Cl::new(), Rng::new(1));
    let (program, desc, row) = (cl.build(SOURCE, ""), FLAT.desc([COUNT, 1, 1]), [COUNT, 1, 1]);
    for (order, data_type) in listed(&cl, CL_MEM_READ_WRITE, FLAT).into_iter().filter(|format| format.0 != CL_DEPTH) {
        let (model, name) = (Model::new(order, data_type), format!("format {order:#x}, {data_type:#x}"));
        let mut bytes = rng.values::<u8>(16 * COUNT);
        bytes[..16].fill(0xff);
        let image = image_of(&cl, &format(order, data_type), &desc, &bytes);
        let size = info!(usize, clGetImageInfo(image.raw(), CL_IMAGE_ELEMENT_SIZE));

        let out = cl.zeroed::<[u32; 4]>(COUNT);
        program.kernel(&format!("load{}", model.suffix())).run(COUNT, &[&image, &out]);
        for (pixel, found) in bytes.chunks(size).zip(out.read()) {
            assert!(model.check_read(pixel, found), "{name} read {pixel:x?} as {found:x?}");
        }

        // The host fills the first pixels again, with other colours.
        let mut colors = colors(&mut rng, model.suffix() == "f");
        program.kernel(&format!("store{}", model.suffix())).run(COUNT, &[&image, &cl.buffer(&colors)]);
        for x in 0..32 {
            colors[x] = colors[x + 32];
            check(try_fill(&cl, &image, colors[x], &[x, 0, 0], [1; 3]));
        }
        check(try_read(&cl, &image, &[0; 3], row, &mut bytes));
        for (x, (pixel, color)) in bytes.chunks(size).zip(colors).enumerate() {
            assert!(model.check_write(color, pixel), "{name} stored {color:x?} as {pixel:x?} at {x}");
        }
    }
}

#[test]
fn required_formats_are_listed_for_every_type_and_access() {
    let cl = Cl::new();
    let plain = (CL_SNORM_INT8..=CL_UNORM_INT16).chain(CL_SIGNED_INT8..=CL_FLOAT);
    let mut required: Vec<_> = plain.flat_map(|ty| [CL_R, CL_A, CL_RG, CL_RGBA].map(|order| (order, ty))).collect();
    required.extend([CL_BGRA, CL_ARGB, CL_sRGBA, CL_INTENSITY, CL_LUMINANCE].map(|order| (order, CL_UNORM_INT8)));
    required.extend((CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).map(|packed| (CL_RGB, packed)));
    for ty in TYPES.into_iter().chain([OF_BUFFER]) {
        for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE, CL_MEM_KERNEL_READ_AND_WRITE] {
            let listed = listed(&cl, flags, ty);
            assert!(required.iter().all(|format| listed.contains(format)), "{ty:?} with {flags:#x}");
            assert_eq!(listed.contains(&(CL_DEPTH, CL_FLOAT)), ty.dimensions == 2);
        }
    }
}

#[test]
fn depth_and_half_images_are_updated_in_place() {
    let cl = Cl::new();
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(read_write image2d_depth_t depth, read_write image2d_t color) {
            int2 at = (int2)(get_global_id(0), 0);
            write_imagef(depth, at, 1 - read_imagef(depth, at));
            write_imageh(color, at, read_imageh(color, at).yxzw * 2.0h);
        }";
    let desc = FLAT.desc([2, 1, 1]);
    let depth = image_of(&cl, &format(CL_DEPTH, CL_UNORM_INT16), &desc, &[0u16, 1000]);
    let color = image_of(&cl, &format(CL_RG, CL_HALF_FLOAT), &desc, &[0x3c00u16, 0x4000, 0xb800, 0]);
    cl.build(source, "-cl-std=CL3.0").only_kernel().run(2, &[&depth, &color]);
    assert_eq!(read::<u16>(&cl, &depth, &[0; 3], [2, 1, 1]), [65535, 64535]);
    assert_eq!(read::<[u16; 2]>(&cl, &color, &[0; 3], [2, 1, 1]), [[0x4400, 0x4000], [0, 0xbc00]]);
}
