//! Addressing and filtering, against the specification's formulas.

use clift_conformance::Rng;

use super::*;

const SOURCE: &str = "
    kernel void sample(read_only IMAGE image, sampler_t sampler, global float4 *at, global float4 *out) {
        size_t i = get_global_id(0);
        out[i] = read_imagef(image, sampler, at[i].AT);
    }
    kernel void fetch(read_only IMAGE image, sampler_t sampler, global int4 *at, global float4 *out) {
        size_t i = get_global_id(0);
        out[i] = read_imagef(image, sampler, at[i].AT);
    }
    kernel void scribble(write_only IMAGE image, global int4 *at) {
        write_imagef(image, at[get_global_id(0)].AT, (float4)3);
    }";

/// Every sampler that the specification defines.
fn modes() -> impl Iterator<Item = (bool, cl_addressing_mode, cl_filter_mode)> {
    let unnormalized = (CL_ADDRESS_NONE..=CL_ADDRESS_CLAMP).map(|addressing| (false, addressing));
    let normalized = (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).map(|addressing| (true, addressing));
    unnormalized.chain(normalized).flat_map(|(n, a)| [(n, a, CL_FILTER_NEAREST), (n, a, CL_FILTER_LINEAR)])
}

/// The pixels along one axis that a coordinate takes, and their weights. Those outside are the border.
fn taps(at: f64, size: usize, (normalized, addressing, filter): (bool, u32, u32)) -> Vec<(f64, f64)> {
    let size = size as f64;
    let u = match addressing {
        CL_ADDRESS_REPEAT => (at - at.floor()) * size,
        CL_ADDRESS_MIRRORED_REPEAT => (at - 2.0 * (at / 2.0).round_ties_even()).abs() * size,
        _ if normalized => at * size,
        _ => at,
    };
    let place = |index: f64| match addressing {
        CL_ADDRESS_CLAMP => index,
        CL_ADDRESS_REPEAT => index.rem_euclid(size),
        _ => index.clamp(0.0, size - 1.0),
    };
    if filter == CL_FILTER_NEAREST {
        return vec![(place(u.floor()), 1.0)];
    }
    let (first, share) = ((u - 0.5).floor(), (u - 0.5).rem_euclid(1.0));
    vec![(place(first), 1.0 - share), (place(first + 1.0), share)]
}

fn expected(ty: Type, size: [usize; 3], pixels: &[f32], at: [f32; 4], mode: (bool, u32, u32)) -> f32 {
    let taps: [_; 3] = std::array::from_fn(|axis| {
        let layer = f64::from(at[axis]).round_ties_even().clamp(0.0, size[axis] as f64 - 1.0);
        if axis < ty.dimensions { taps(at[axis].into(), size[axis], mode) } else { vec![(layer, 1.0)] }
    });
    let term = |choice: [usize; 3]| {
        let [(x, a), (y, b), (z, c)] = [0, 1, 2].map(|axis| taps[axis][choice[axis]]);
        let inside = [x, y, z].iter().zip(size).all(|(index, size)| (0.0..size as f64).contains(index));
        let index = (z as usize * size[1] + y as usize) * size[0] + x as usize;
        if inside { a * b * c * f64::from(pixels[index]) } else { 0.0 }
    };
    positions(taps.each_ref().map(Vec::len)).map(term).sum::<f64>() as f32
}

/// Pixels and coordinates have few bits, so that no step rounds.
#[test]
fn every_sampler_on_every_type_gives_the_specified_colour() {
    let (cl, mut rng) = (Cl::new(), Rng::new(2));
    for ty in TYPES {
        let size = ty.fit([7, 5, 3]);
        let pixels: Vec<f32> = positions(size).map(|_| rng.below(256) as f32).collect();
        let (image, program) = (image_of(&cl, &R_FLOAT, &ty.desc(size), &pixels), ty.build(&cl, SOURCE));
        let (sample, fetch, out) = (program.kernel("sample"), program.kernel("fetch"), cl.zeroed::<[f32; 4]>(501));
        for mode @ (normalized, addressing, filter) in modes() {
            let scale = if normalized { 32.0 } else { 8.0 };
            let mut at: Vec<_> = (0..501).map(|_| [(); 4].map(|()| (rng.below(120) as f32 - 40.0) / scale)).collect();
            let sampler = sampler(&cl, normalized, addressing, filter);
            let compare = |at: &[[f32; 4]]| {
                for (&at, found) in at.iter().zip(out.read()) {
                    let red = expected(ty, size, &pixels, at, mode);
                    assert_eq!(found, [red, 0.0, 0.0, 1.0], "{} at {at:?} with {mode:x?}", ty.name);
                }
            };
            sample.run(at.len(), &[&image, &sampler, &cl.buffer(&at), &out]);
            compare(&at);
            if !normalized && filter == CL_FILTER_NEAREST {
                at.iter_mut().for_each(|at| *at = at.map(f32::floor));
                let whole: Vec<_> = at.iter().map(|at| at.map(|value| value as i32)).collect();
                fetch.run(at.len(), &[&image, &sampler, &cl.buffer(&whole), &out]);
                compare(&at);
            }
        }
    }
}

#[test]
fn wild_coordinates_stay_inside_the_image() {
    const OUTSIDE: f32 = -1e9;
    let (cl, mut rng) = (Cl::new(), Rng::new(3));
    let floats = [f32::NAN, -f32::NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, -3e9, 3e9, 5e6, -1.3e7, -1e-30, 0.5];
    let floats: Vec<_> = (0..500).map(|_| [(); 4].map(|()| rng.pick(&floats))).collect();
    let integers = [i32::MIN, i32::MAX, -1, 0, 1, 3, 1 << 16, 1 << 29, 1 << 30];
    let integers: Vec<_> = (0..500).map(|_| [(); 4].map(|()| rng.pick(&integers))).collect();
    let (floats, integers, out) = (cl.buffer(&floats), cl.buffer(&integers), cl.zeroed::<[f32; 4]>(500));
    for ty in TYPES {
        // Rows have gaps between them, and the image has margins.
        let (size, mut memory) = (ty.fit([3; 3]), vec![OUTSIDE; 200]);
        let inside: Vec<_> = positions(size).map(|[x, y, z]| 50 + x + 4 * y + 12 * z).collect();
        inside.iter().for_each(|&index| memory[index] = 1.0);
        let desc = cl_image_desc { image_row_pitch: 16, ..ty.desc(size) };
        let image = try_image(&cl, CL_MEM_USE_HOST_PTR, &R_FLOAT, &desc, memory[50..].as_mut_ptr().cast()).unwrap();
        let program = ty.build(&cl, SOURCE);
        let (sample, fetch) = (program.kernel("sample"), program.kernel("fetch"));
        for mode @ (normalized, addressing, filter) in modes() {
            let sampler = sampler(&cl, normalized, addressing, filter);
            let stayed = || !out.read().iter().any(|color| color[0] < 0.0);
            sample.run(500, &[&image, &sampler, &floats, &out]);
            assert!(stayed(), "{} with {mode:x?}", ty.name);
            if !normalized {
                fetch.run(500, &[&image, &sampler, &integers, &out]);
                assert!(stayed(), "{} with {mode:x?}", ty.name);
            }
        }
        program.kernel("scribble").run(500, &[&image, &integers]);
        assert!(memory.contains(&3.0));
        assert!(memory.iter().enumerate().all(|(index, &value)| inside.contains(&index) || value == OUTSIDE));
    }
}

#[test]
fn samplers_in_source_reach_through_calls_and_choices() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        __attribute__((noinline)) float4 at(read_only image2d_t image, sampler_t sampler, float x) {
            return read_imagef(image, sampler, (float2)(x, 0.5f));
        }
        kernel void k(read_only image2d_t color, read_only image2d_t red, global float4 *out) {
            const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            int i = get_global_id(0);
            if (i == 0) out[i] = at(color, edge, 1e20f);
            else if (i == 1) out[i] = at(color, border, 2);
            else if (i == 2) out[i] = at(red, border, -1);
            else out[i] = at(red, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR, 3);
        }",
    );
    let (desc, out) = (FLAT.desc([2, 1, 1]), cl.zeroed::<[f32; 4]>(4));
    let color = image_of(&cl, &RGBA8, &desc, &[[9u8; 4], [255, 0, 255, 255]]);
    kernel.run(4, &[&color, &image_of(&cl, &R_FLOAT, &desc, &[2f32, 6.0]), &out]);
    assert_eq!(out.read(), [[1.0, 0.0, 1.0, 1.0], [0.0; 4], [0.0, 0.0, 0.0, 1.0], [4.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn a_gpu_filters_with_weights_of_8_bits() {
    clift_conformance::in_child(&[("CLIFT_PROFILE", "gpu")], || {
        let (cl, mut rng) = (Cl::new(), Rng::new(3));
        // The colour is the sum of the weights along the two axes.
        let image = image_of(&cl, &R_FLOAT, &FLAT.desc([2, 2, 1]), &[0f32, 1.0, 1.0, 2.0]);
        let sampler = sampler(&cl, false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
        let at: Vec<_> = (0..256).map(|_| [(); 4].map(|()| 0.5 + rng.unit() as f32)).collect();
        let out = cl.zeroed::<[f32; 4]>(at.len());
        FLAT.build(&cl, SOURCE).kernel("sample").run(at.len(), &[&image, &sampler, &cl.buffer(&at), &out]);
        let weight = |at: f32| ((at - 0.5) * 256.0).round_ties_even() / 256.0;
        for (at, found) in at.iter().zip(out.read()) {
            assert_eq!(found[0], weight(at[0]) + weight(at[1]), "at {at:?}");
        }
    });
}
