//! Mipmapped images.

use super::*;

#[test]
fn each_level_has_pixels_of_its_own() {
    let cl = Cl::new();
    let source = "
        kernel void store(write_only IMAGE image, int lod) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imageui(image, at.AT, lod, (uint4)(1000 * lod + at.x + 10 * at.y + 100 * at.z));
            write_imageui(image, at.AT, get_image_num_mip_levels(image), (uint4)0);
        }
        kernel void first_pixels(read_only IMAGE image, sampler_t sampler, global uint *out) {
            out[get_global_id(0)] = read_imageui(image, sampler, ((float4)0).AT, (float)get_global_id(0)).x;
        }";
    for ty in TYPES {
        let size = ty.fit([9, 6, 3]);
        let image = blank(&cl, &R_UINT, &cl_image_desc { num_mip_levels: 4, ..ty.desc(size) });
        let size_at = |lod| [0, 1, 2].map(|axis| (size[axis] >> if axis < ty.dimensions { lod } else { 0 }).max(1));
        let origin_at = |lod| [0, 1, 2, 3].map(|axis| if axis == ty.axes { lod } else { 0 });
        let program = ty.build(&cl, source);
        let store = program.kernel("store");
        // The surplus work-items write outside the smaller levels.
        (0..4).for_each(|lod: i32| store.run(size, &[&image, &lod]));
        for lod in 0..4 {
            let expected: Vec<_> =
                positions(size_at(lod)).map(|[x, y, z]| (1000 * lod + x + 10 * y + 100 * z) as u32).collect();
            assert_eq!(read::<u32>(&cl, &image, &origin_at(lod), size_at(lod)), expected, "{}", ty.name);
        }
        assert_eq!(try_fill(&cl, &image, [0; 4], &origin_at(4), [1; 3]), CL_INVALID_MIP_LEVEL);
        assert_eq!(try_fill(&cl, &image, [0; 4], &origin_at(1), size), CL_INVALID_VALUE);
        let out = cl.zeroed::<u32>(5);
        program.kernel("first_pixels").run(5, &[&image, &try_sampler(&cl, &[]).unwrap(), &out]);
        assert_eq!(out.read(), [0, 1000, 2000, 3000, 3000]);
    }
}

#[test]
fn levels_go_on_at_one_pixel() {
    let cl = Cl::new();
    let image = blank(&cl, &R_UINT, &cl_image_desc { num_mip_levels: 16, ..FLAT.desc([2, 1, 1]) });
    (0..16).for_each(|lod| check(try_fill(&cl, &image, [lod as u32; 4], &[0, 0, lod], [1; 3])));
    (0..16).for_each(|lod| assert_eq!(read::<u32>(&cl, &image, &[0, 0, lod], [1; 3]), [lod as u32]));
}

#[test]
fn the_sampler_bounds_and_blends_the_level_of_detail() {
    let cl = Cl::new();
    let image = blank(&cl, &R_FLOAT, &cl_image_desc { num_mip_levels: 4, ..FLAT.desc([16, 8, 1]) });
    for lod in 0..4 {
        check(try_fill(&cl, &image, [(lod as f32).to_bits(); 4], &[0, 0, lod], [16 >> lod, 8 >> lod, 1]));
    }
    let kernel = cl.kernel(
        "kernel void k(read_only image2d_t image, sampler_t sampler, global float *lods, global float2 *out) {
            float lod = lods[get_global_id(0)], step = exp2(lod);
            float2 along_x = (float2)(step / 32, 0), along_y = step * (float2)(0.6f / 16, 0.8f / 8);
            out[get_global_id(0)] = (float2)(read_imagef(image, sampler, (float2)0.5f, lod).x,
                                             read_imagef(image, sampler, (float2)0.5f, along_x, along_y).x);
        }",
    );
    let (lods, out) = (cl.buffer(&[-2.0, 0.25, 1.75, 2.0, 50.0, f32::NAN]), cl.zeroed::<[f32; 2]>(6));
    let linear = (CL_SAMPLER_MIP_FILTER_MODE, CL_FILTER_LINEAR);
    let bounded = [linear, (CL_SAMPLER_LOD_MIN, 0.5f32.to_bits()), (CL_SAMPLER_LOD_MAX, 2.25f32.to_bits())];
    for (properties, expected) in [
        (&[][..], [0.0, 0.0, 2.0, 2.0, 3.0, 0.0]),
        (&[linear], [0.0, 0.25, 1.75, 2.0, 3.0, 0.0]),
        (&bounded, [0.5, 0.5, 1.75, 2.0, 2.25, 0.5]),
    ] {
        kernel.run(6, &[&image, &try_sampler(&cl, properties).unwrap(), &lods, &out]);
        for ([given, derived], expected) in out.read().into_iter().zip(expected) {
            assert!(given == expected && (derived - expected).abs() < 1e-5, "{given} and {derived}, not {expected}");
        }
    }
}
