//! Times workloads on the driver of this process.

use std::time::{Duration, Instant};

use clift_conformance::sys::*;
use clift_conformance::{Arg, Cl, Kernel, Local, Object, Owned, Range, Rng, create};
use serde::{Deserialize, Serialize};

use super::workloads::{Input, Output, Workload};

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    /// Seconds from source to the result of one work-group, with an empty cache.
    pub first: f64,
    /// Seconds of the fastest full launch.
    pub steady: f64,
    /// Some of the outputs, as the bits of doubles.
    pub sample: Vec<u64>,
}

fn image(cl: &Cl, side: usize) -> Owned {
    let mut pixels = Rng::new(3).values::<u32>(side * side);
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    // SAFETY: a description is numbers and a pointer that may be null.
    let blank: cl_image_desc = unsafe { std::mem::zeroed() };
    let shape = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D, image_width: side, image_height: side, ..blank };
    let (flags, pixels) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr().cast());
    // SAFETY: there are as many pixels as the description says.
    Owned::new(
        Object::Memory,
        create(|status| unsafe { clCreateImage(cl.context(), flags, &format, &shape, pixels, status) }),
    )
}

fn launch(cl: &Cl, kernel: &Kernel, range: &Range) -> Duration {
    let start = Instant::now();
    kernel.try_enqueue(range).expect("the launch starts");
    cl.finish();
    start.elapsed()
}

/// Launches again and again for `time`.
pub fn measure(cl: &Cl, workload: &Workload, time: Duration) -> Measurement {
    let (count, size) = match workload.output {
        Output::Floats(count) | Output::Words(count) => (count, 4),
        Output::Doubles(count) => (count, 8),
    };
    let output = cl.buffer(&vec![0u8; count * size]);
    let argument = |input| -> Box<dyn Arg> {
        match input {
            Input::Value(bits) => Box::new(bits),
            Input::Buffer(bytes) => Box::new(cl.buffer_with(CL_MEM_READ_ONLY, &bytes)),
            Input::Local(size) => Box::new(Local(size)),
            Input::Image(side) => Box::new(image(cl, side)),
        }
    };
    let inputs: Vec<_> = (workload.inputs)().into_iter().map(argument).collect();

    let range = &workload.range;
    let one_group = range.local.clone().unwrap_or_else(|| range.global.iter().map(|&size| size.min(16)).collect());
    let start = Instant::now();
    let kernel = cl.kernel(&workload.source);
    kernel.set_args(&[&output as &dyn Arg].into_iter().chain(inputs.iter().map(Box::as_ref)).collect::<Vec<_>>());
    launch(cl, &kernel, &Range { global: one_group, ..range.clone() });
    let first = start.elapsed();

    let start = Instant::now();
    let mut steady = launch(cl, &kernel, range);
    while start.elapsed() < time {
        steady = steady.min(launch(cl, &kernel, range));
    }

    let number = |bytes: &[u8]| match workload.output {
        Output::Floats(_) => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        Output::Words(_) => bytemuck::pod_read_unaligned::<u32>(bytes).into(),
        Output::Doubles(_) => bytemuck::pod_read_unaligned::<f64>(bytes),
    };
    let sample = output.read().chunks(size).step_by(count / 5003 + 1).map(number).map(f64::to_bits).collect();
    Measurement { first: first.as_secs_f64(), steady: steady.as_secs_f64(), sample }
}

impl Measurement {
    pub fn agrees_with(&self, other: &Self, workload: &Workload) -> bool {
        let pairs = || self.sample.iter().zip(&other.sample).map(|(a, b)| (f64::from_bits(*a), f64::from_bits(*b)));
        let floor = 1e-4 * pairs().map(|(_, b)| b.abs()).fold(0.0, f64::max);
        let same = |&(a, b): &(f64, f64)| match workload.output {
            Output::Words(_) => a == b,
            _ => (a - b).abs() <= floor + 1e-3 * b.abs(),
        };
        pairs().filter(|pair| !same(pair)).count() as f64 <= workload.may_differ * self.sample.len() as f64
    }
}
