//! Commands that move pixels.

use clift_conformance::Rng;

use super::*;

/// Pixels with gaps after rows and slices.
struct Padded {
    pixels: Vec<u32>,
    /// Along y and z, in pixels.
    pitch: [usize; 2],
    /// As the API takes them.
    row_pitch: usize,
    slice_pitch: usize,
}

impl Padded {
    fn new(rng: &mut Rng, ty: Type, size: [usize; 3]) -> Self {
        let row = size[0] + rng.below(3);
        let slice = row * (if ty.dimensions == 1 { 1 } else { size[1] } + rng.below(3));
        let pitch = if ty.dimensions == 1 { [slice, slice * size[1]] } else { [row, slice] };
        let has_slices = ty.axes > ty.dimensions || ty.axes == 3;
        let pixels = rng.values(pitch[1] * size[2]);
        Self { pixels, pitch, row_pitch: 4 * row, slice_pitch: if has_slices { 4 * slice } else { 0 } }
    }

    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        x + y * self.pitch[0] + z * self.pitch[1]
    }

    fn get(&self, origin: [usize; 3], region: [usize; 3]) -> Vec<u32> {
        positions(region).map(|at| self.pixels[self.index(origin) + self.index(at)]).collect()
    }

    fn set(&mut self, origin: [usize; 3], region: [usize; 3], values: impl IntoIterator<Item = u32>) {
        for (at, value) in positions(region).zip(values) {
            let index = self.index(origin) + self.index(at);
            self.pixels[index] = value;
        }
    }
}

#[test]
fn random_commands_with_any_pitch_match_a_model() {
    let (cl, mut rng) = (Cl::new(), Rng::new(4));
    for (ty, flags) in TYPES.into_iter().flat_map(|ty| [(ty, CL_MEM_USE_HOST_PTR), (ty, CL_MEM_COPY_HOST_PTR)]) {
        let size = ty.fit([11, 6, 4]);
        let mut model = Padded::new(&mut rng, ty, size);
        let mut host = model.pixels.clone();
        let (image_row_pitch, image_slice_pitch) = (model.row_pitch, model.slice_pitch);
        let desc = cl_image_desc { image_row_pitch, image_slice_pitch, ..ty.desc(size) };
        let image = try_image(&cl, flags, &R_UINT, &desc, host.as_mut_ptr().cast()).unwrap();
        for step in 0..70 {
            let region = size.map(|size| rng.within(1..=size));
            let origin = [0, 1, 2].map(|axis| rng.within(0..=size[axis] - region[axis]));
            let mut other = Padded::new(&mut rng, ty, region);
            let packed = other.get([0; 3], region);
            let (queue, raw, at, extent) = (cl.queue(), image.raw(), origin.as_ptr(), region.as_ptr());
            let (row, slice, data) = (other.row_pitch, other.slice_pitch, other.pixels.as_mut_ptr().cast());
            let (waits, event) = (null(), null_mut());
            match step % 7 {
                0 => {
                    // SAFETY: the write blocks, and `other` has these pitches.
                    check(unsafe {
                        clEnqueueWriteImage(queue, raw, CL_TRUE, at, extent, row, slice, data, 0, waits, event)
                    });
                    model.set(origin, region, packed);
                }
                1 => {
                    let before = other.pixels.clone();
                    // SAFETY: the read blocks, and `other` has these pitches.
                    check(unsafe {
                        clEnqueueReadImage(queue, raw, CL_TRUE, at, extent, row, slice, data, 0, waits, event)
                    });
                    assert_eq!(other.get([0; 3], region), model.get(origin, region));
                    other.set([0; 3], region, packed);
                    assert_eq!(other.pixels, before, "the read touched the gaps");
                }
                2 => {
                    check(try_fill(&cl, &image, [packed[0]; 4], &origin, region));
                    model.set(origin, region, std::iter::repeat(packed[0]));
                }
                3 => {
                    let solid = image_of(&cl, &R_UINT, &SOLID.desc(region), &packed);
                    check(try_copy(&cl, (&solid, [0; 3]), (&image, origin), region));
                    model.set(origin, region, packed);
                }
                4 => {
                    let buffer = cl.buffer(&[&[0], &packed[..]].concat());
                    // SAFETY: both lists have three entries.
                    check(unsafe {
                        clEnqueueCopyBufferToImage(queue, buffer.raw(), raw, 4, at, extent, 0, waits, event)
                    });
                    model.set(origin, region, packed);
                }
                5 => {
                    let buffer = cl.zeroed::<u32>(packed.len() + 1);
                    // SAFETY: both lists have three entries.
                    check(unsafe {
                        clEnqueueCopyImageToBuffer(queue, raw, buffer.raw(), at, extent, 4, 0, waits, event)
                    });
                    assert_eq!(buffer.read()[1..], model.get(origin, region));
                }
                _ => {
                    let (mut row, mut slice, access) = (1, 1, CL_MAP_READ | CL_MAP_WRITE);
                    // SAFETY: the map blocks, and the region's last pixel is mapped until the unmap.
                    unsafe {
                        let mapped = create(|status| {
                            let (row, slice) = (&raw mut row, &raw mut slice);
                            clEnqueueMapImage(
                                queue, raw, CL_TRUE, access, at, extent, row, slice, 0, waits, event, status,
                            )
                        });
                        assert_eq!([row, slice], [image_row_pitch, image_slice_pitch]);
                        let last = model.index(region.map(|size| size - 1));
                        *mapped.cast::<u32>().add(last) ^= 1;
                        let index = model.index(origin) + last;
                        model.pixels[index] ^= 1;
                        check(clEnqueueUnmapMemObject(queue, raw, mapped, 0, waits, event));
                    }
                }
            }
            assert_eq!(read::<u32>(&cl, &image, &[0; 3], size), model.get([0; 3], size), "{} at {step}", ty.name);
        }
        assert!(flags != CL_MEM_USE_HOST_PTR || host == model.pixels, "the image's gaps changed");
    }
}

#[test]
fn bad_commands_are_refused_and_change_nothing() {
    let cl = Cl::new();
    let (size, pixels) = ([4, 3, 1], Vec::from_iter(0..12u32));
    let image = image_of(&cl, &R_UINT, &FLAT.desc(size), &pixels);
    for (origin, region) in [
        ([1, 0, 0], size),
        ([0, 3, 0], [1; 3]),
        ([0, 0, 1], [1; 3]),
        ([0; 3], [1, 1, 2]),
        ([0; 3], [1, 0, 1]),
        ([usize::MAX, 0, 0], [2, 1, 1]),
        ([2, 0, 0], [usize::MAX, 1, 1]),
    ] {
        assert_eq!(try_fill(&cl, &image, [99; 4], &origin, region), CL_INVALID_VALUE, "{origin:?} {region:?}");
    }
    assert_eq!(try_copy(&cl, (&image, [0; 3]), (&image, [1, 1, 0]), [2, 2, 1]), CL_MEM_COPY_OVERLAP);
    let floats = blank(&cl, &R_FLOAT, &FLAT.desc(size));
    assert_eq!(try_copy(&cl, (&floats, [0; 3]), (&image, [0; 3]), size), CL_IMAGE_FORMAT_MISMATCH);
    let sealed = try_image(&cl, CL_MEM_HOST_NO_ACCESS, &R_UINT, &FLAT.desc(size), null_mut()).unwrap();
    assert_eq!(try_read(&cl, &sealed, &[0; 3], size, &mut [0u32; 12]), CL_INVALID_OPERATION);
    assert_eq!(try_fill(&Cl::new(), &image, [99; 4], &[0; 3], size), CL_INVALID_CONTEXT);

    let (small, zeros, origin) = (cl.zeroed::<u32>(11), [0u32; 64], [0; 3]);
    let (queue, raw, at, extent, data) =
        (cl.queue(), image.raw(), origin.as_ptr(), size.as_ptr(), zeros.as_ptr().cast());
    // SAFETY: every pointer is null or valid.
    unsafe {
        let write = |to, at, row, slice, data| {
            clEnqueueWriteImage(queue, to, CL_TRUE, at, extent, row, slice, data, 0, null(), null_mut())
        };
        assert_eq!(write(raw, at, 15, 0, data), CL_INVALID_VALUE);
        assert_eq!(write(raw, at, 0, 48, data), CL_INVALID_VALUE);
        assert_eq!(write(raw, null(), 0, 0, data), CL_INVALID_VALUE);
        assert_eq!(write(raw, at, 0, 0, null()), CL_INVALID_VALUE);
        assert_eq!(write(small.raw(), at, 0, 0, data), CL_INVALID_MEM_OBJECT);
        assert_eq!(clEnqueueFillImage(queue, raw, null(), at, extent, 0, null(), null_mut()), CL_INVALID_VALUE);
        let from_buffer = |from| clEnqueueCopyBufferToImage(queue, from, raw, 0, at, extent, 0, null(), null_mut());
        assert_eq!(from_buffer(small.raw()), CL_INVALID_VALUE);
        assert_eq!(from_buffer(floats.raw()), CL_INVALID_MEM_OBJECT);
    }
    assert_eq!(read::<u32>(&cl, &image, &[0; 3], size), pixels);
}
