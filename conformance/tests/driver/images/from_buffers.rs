//! `cl_ext_image_from_buffer` and `cl_ext_image_requirements_info`.

use clift_conformance::{Range, query};

use super::*;

fn requirement<T: Pod>(
    cl: &Cl,
    format: Option<&cl_image_format>,
    desc: Option<&cl_image_desc>,
    name: cl_uint,
) -> Result<T, cl_int> {
    let ask = extension!(
        clGetImageRequirementsInfoEXT(
            cl_context,
            *const u64,
            u64,
            Option<&cl_image_format>,
            Option<&cl_image_desc>,
            cl_uint,
            usize,
            *mut c_void,
            *mut usize,
        ) -> cl_int
    );
    let values =
        query(|size, value, written| call!(ask(cl.context(), null(), 0, format, desc, name, size, value, written)));
    values.map(|values| values[0])
}

#[test]
fn every_type_of_image_lies_in_a_buffer_with_its_pitches() {
    const ROW: usize = 7;
    let cl = Cl::new();
    for ty in TYPES {
        let size = ty.fit([5, 3, 2]);
        let slice = if ty.dimensions == 1 { 2 * ROW } else { 4 * ROW };
        let mut desc = cl_image_desc { image_row_pitch: 4 * ROW, image_slice_pitch: 4 * slice, ..ty.desc(size) };
        let bytes: usize = requirement(&cl, Some(&R_UINT), Some(&desc), CL_IMAGE_REQUIREMENTS_SIZE_EXT).unwrap();
        let (short, buffer) = (cl.zeroed::<u8>(bytes - 1), cl.zeroed::<u32>(bytes / 4));
        desc.buffer = short.raw();
        assert_eq!(try_image(&cl, 0, &R_UINT, &desc, null_mut()).unwrap_err(), CL_INVALID_IMAGE_SIZE);
        desc.buffer = buffer.raw();
        let crooked = cl_image_desc { image_row_pitch: 4 * ROW + 1, ..desc };
        assert_eq!(try_image(&cl, 0, &R_UINT, &crooked, null_mut()).unwrap_err(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

        let mark = "kernel void k(write_only IMAGE image) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imageui(image, at.AT, 1 + at.x + 10 * at.y + 100 * at.z);
        }";
        ty.build(&cl, mark).only_kernel().run(Range::new(size), &[&blank(&cl, &R_UINT, &desc)]);
        let mut wanted = vec![0; bytes / 4];
        for [x, y, z] in positions(size) {
            wanted[x + y * if ty.dimensions == 1 { slice } else { ROW } + z * slice] =
                (1 + x + 10 * y + 100 * z) as u32;
        }
        assert_eq!(buffer.read(), wanted, "{}", ty.name);
    }
}

#[test]
fn requirements_hold_for_whatever_the_query_leaves_open() {
    let cl = Cl::new();
    let (flat, solid) = (FLAT.desc([8; 3]), SOLID.desc([8; 3]));
    for name in [
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT,
        CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT,
        CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT,
    ] {
        assert_eq!(requirement(&cl, Some(&RGBA8), Some(&solid), name), Ok(4usize));
        assert_eq!(requirement(&cl, None, None, name), Ok(16usize));
        assert_eq!(requirement::<usize>(&cl, None, Some(&FLAT.desc([0; 3])), name), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    }
    let limit = |desc, name| requirement::<cl_uint>(&cl, None, desc, name);
    assert_eq!(limit(Some(&flat), CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT), Ok(32_768));
    assert_eq!(limit(None, CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT), Ok(4096));
    assert_eq!(limit(Some(&solid), CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT), Ok(4096));
    assert_eq!(limit(None, CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT), Ok(4096));
    assert_eq!(limit(Some(&flat), CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    assert_eq!(requirement::<usize>(&cl, None, Some(&flat), CL_IMAGE_REQUIREMENTS_SIZE_EXT), Err(CL_INVALID_VALUE));
}
