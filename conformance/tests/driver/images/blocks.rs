//! The block reads and writes of `cl_intel_subgroups`.

use clift_conformance::Range;

use super::*;

/// Four lanes copy two rows of words from one place to another.
fn copy_block<T: Pod>(
    format: &cl_image_format,
    size: [usize; 3],
    pixels: &[T],
    from: [i32; 2],
    to: [i32; 2],
) -> Vec<T> {
    let cl = Cl::new();
    let copy = cl.kernel(
        "__attribute__((intel_reqd_sub_group_size(4)))
        kernel void k(read_only image2d_t in, write_only image2d_t out, int2 from, int2 to) {
            intel_sub_group_block_write2(out, to, intel_sub_group_block_read2(in, from));
        }",
    );
    let input = image_of(&cl, format, &FLAT.desc(size), pixels);
    let output = image_of(&cl, format, &FLAT.desc(size), &vec![T::zeroed(); pixels.len()]);
    copy.run(Range::groups(4, 4), &[&input, &output, &from, &to]);
    read(&cl, &output, &[0; 3], size)
}

#[test]
fn reads_clamp_to_the_edge_and_writes_stop_there() {
    let copy = |from, to| copy_block(&R_UINT, [3, 2, 1], &[1u32, 2, 3, 4, 5, 6], from, to);
    assert_eq!(copy([-4, 1], [0, 0]), [4, 4, 5, 4, 4, 5]);
    assert_eq!(copy([0, 0], [-4, -1]), [5, 6, 6, 0, 0, 0]);
    assert_eq!(copy([0, 0], [4, 1]), [0, 0, 0, 0, 1, 2]);
}

#[test]
fn a_row_may_end_inside_a_word() {
    for width in [1, 6] {
        let pixels = Vec::from_iter(1..=2 * width as u8);
        assert_eq!(copy_block(&format(CL_R, CL_UNORM_INT8), [width, 2, 1], &pixels, [0, 0], [0, 0]), pixels);
    }
}
