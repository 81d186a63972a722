//! The kernels that are timed. To add one, put its source in `conformance/kernels` and give it a row in `all`; a math
//! function needs only a row in `MATH`.

use clift_conformance::{Range, Rng};

/// What a kernel gets after its first argument, which is the output.
pub enum Input {
    /// The bits of an `int` or a `float`.
    Value(u32),
    Buffer(Vec<u8>),
    Local(usize),
    /// A square RGBA image of bytes with this side.
    Image(usize),
}

#[derive(Clone, Copy)]
pub enum Output {
    Floats(usize),
    Doubles(usize),
    Words(usize),
}

pub struct Workload {
    pub name: String,
    pub source: String,
    pub range: Range,
    pub output: Output,
    pub inputs: Box<dyn Fn() -> Vec<Input>>,
    /// Arithmetic limits it and memory does not, so it should gain from every core.
    pub compute_bound: bool,
    /// The share of outputs that legal differences in rounding can change.
    pub may_differ: f64,
}

/// Name, type, expression of `x` and `y`, and their range. These run with `--only math`, or by name.
const MATH: &[(&str, &str, &str, f64, f64)] = &[
    ("exp", "float", "exp(x)", -20.0, 20.0),
    ("log", "float", "log(x)", 0.01, 1000.0),
    ("sin", "float", "sin(x)", -100.0, 100.0),
    ("pow", "float", "pow(x, y)", 0.1, 10.0),
    ("cos", "float", "cos(x)", -100.0, 100.0),
    ("tanh", "float", "tanh(x)", -5.0, 5.0),
    ("atan2", "float", "atan2(x, y)", -10.0, 10.0),
    ("exp", "double", "exp(x)", -20.0, 20.0),
    ("log", "double", "log(x)", 0.01, 1000.0),
    ("sin", "double", "sin(x)", -100.0, 100.0),
    ("pow", "double", "pow(x, y)", 0.1, 10.0),
    ("cos", "double", "cos(x)", -100.0, 100.0),
    ("tanh", "double", "tanh(x)", -5.0, 5.0),
    ("atan2", "double", "atan2(x, y)", -10.0, 10.0),
    ("native_exp", "float", "native_exp(x)", -20.0, 20.0),
    ("native_log", "float", "native_log(x)", 0.01, 1000.0),
    ("native_sin", "float", "native_sin(x)", -100.0, 100.0),
    ("native_powr", "float", "native_powr(x, y)", 0.1, 10.0),
    ("half_exp", "float", "half_exp(x)", -20.0, 20.0),
    ("half_log", "float", "half_log(x)", 0.01, 1000.0),
    ("half_sin", "float", "half_sin(x)", -100.0, 100.0),
    ("half_powr", "float", "half_powr(x, y)", 0.1, 10.0),
];

fn workload(
    name: &str,
    source: &str,
    range: impl Into<Range>,
    output: Output,
    inputs: impl Fn() -> Vec<Input> + 'static,
) -> Workload {
    let (name, source, range, inputs) = (name.to_owned(), source.to_owned(), range.into(), Box::new(inputs));
    Workload { name, source, range, output, inputs, compute_bound: false, may_differ: 0.0 }
}

macro_rules! kernel {
    ($name:literal, $range:expr, $output:expr, [$($input:expr),*]) => {
        workload($name, include_str!(concat!("../../../../kernels/", $name, ".cl")), $range, $output, move || vec![$($input),*])
    };
}

impl Workload {
    fn compute_bound(self) -> Self {
        Self { compute_bound: true, ..self }
    }
}

fn buffer<T: bytemuck::Pod>(count: usize, seed: u64, mut make: impl FnMut(&mut Rng) -> T) -> Input {
    // A period that is prime and long looks random to a kernel, and is quick to fill.
    const PERIOD: usize = 1_000_003;
    let mut rng = Rng::new(seed);
    let period: Vec<T> = (0..count.min(PERIOD)).map(|_| make(&mut rng)).collect();
    let mut bytes = bytemuck::cast_slice::<T, u8>(&period).repeat(count.div_ceil(PERIOD));
    bytes.truncate(count * size_of::<T>());
    Input::Buffer(bytes)
}

fn floats(count: usize, low: f64, high: f64) -> Input {
    buffer(count, (low + high).to_bits(), |rng| (low + rng.unit() * (high - low)) as f32)
}

fn doubles(count: usize, low: f64, high: f64) -> Input {
    buffer(count, (low + high).to_bits(), |rng| low + rng.unit() * (high - low))
}

fn words(count: usize, limit: usize) -> Input {
    buffer(count, 1, |rng| rng.below(limit) as u32)
}

fn int(value: usize) -> Input {
    Input::Value(value as u32)
}

fn sparse_matrix(rows: usize) -> Vec<Input> {
    let mut rng = Rng::new(2);
    let starts: Vec<u32> =
        std::iter::successors(Some(0), |start| Some(start + rng.within(1..=31) as u32)).take(rows + 1).collect();
    let count = starts[rows] as usize;
    vec![
        Input::Buffer(bytemuck::cast_slice(&starts).into()),
        words(count, rows),
        floats(count, 0.0, 1.0),
        floats(rows, 0.0, 2.0),
    ]
}

/// `small` sizes suit an interpreter.
#[rustfmt::skip]
pub fn all(small: bool) -> Vec<Workload> {
    use Output::*;
    let size = |full: usize, reduced: usize| if small { reduced } else { full };
    let square = |side: usize, local: [usize; 2]| Range::new([side, side]).local(local);
    let mut all = Vec::new();

    let n = size(1 << 25, 1 << 16);
    all.push(kernel!("saxpy", n, Floats(n),
        [floats(n, 0.0, 1.0), floats(n, 0.0, 2.0), Input::Value(1.5f32.to_bits()), int(n)]));
    let n = size(520, 56);
    all.push(kernel!("sgemm_naive", [n, n], Floats(n * n), [floats(n * n, 0.0, 1.0), floats(n * n, 0.0, 2.0), int(n)]));
    let n = size(768, 64);
    all.push(kernel!("sgemm_tiled", square(n, [16, 16]), Floats(n * n),
        [floats(n * n, 0.0, 1.0), floats(n * n, 0.0, 2.0), int(n)]).compute_bound());
    let n = size(8192, 256);
    all.push(kernel!("nbody", Range::groups(n, 64), Floats(4 * n), [floats(4 * n, 0.0, 1.0), int(n)]).compute_bound());
    let n = size(1024, 64);
    all.push(Workload { may_differ: 0.01, ..kernel!("mandelbrot", [n, n], Words(n * n), [int(n)]).compute_bound() });
    let n = size(1 << 22, 1 << 14);
    all.push(kernel!("black_scholes", n, Floats(n),
        [floats(n, 5.0, 30.0), floats(n, 1.0, 100.0), floats(n, 0.25, 10.0)]).compute_bound());
    let n = size(1 << 21, 1 << 15);
    all.push(kernel!("trig_double", n, Doubles(n), [doubles(n, 0.1, 20.0)]).compute_bound());
    let n = size(1 << 24, 1 << 14);
    all.push(kernel!("reduce_tree", Range::groups(n, 256), Floats(n / 256), [floats(n, 0.0, 1.0), Input::Local(1024)]));
    let n = size(1 << 23, 1 << 13);
    all.push(kernel!("scan_local", Range::groups(n, 256), Words(n), [words(n, 100)]));
    let n = size(1 << 20, 1 << 12);
    all.push(kernel!("bitonic_local", Range::groups(n, 256), Words(n), [words(n, 1 << 30)]).compute_bound());
    let n = size(4096, 192);
    all.push(kernel!("stencil", square(n, [32, 8]), Floats(n * n), [floats(n * n, 0.0, 1.0), int(n), int(n)]));
    let n = size(4000, 192);
    all.push(kernel!("transpose", square(n, [16, 16]), Floats(n * n), [floats(n * n, 0.0, 1.0), int(n)]));
    let (n, items) = (size(1 << 24, 1 << 17), size(64, 8) * 256);
    all.push(kernel!("histogram", Range::groups(items, 256), Words(items),
        [words(n / 4, 1 << 32), int(n), int(items)]));
    let n = size(1 << 19, 1 << 13);
    all.push(workload("spmv_csr", include_str!("../../../../kernels/spmv_csr.cl"), n, Floats(n),
        move || sparse_matrix(n)));
    let n = size(1 << 20, 1 << 10);
    all.push(kernel!("hash_rounds", n, Words(n), [words(64, 1 << 32)]).compute_bound());
    let n = size(2048, 96);
    all.push(kernel!("blur_uchar4", [n, n], Words(n * n), [words(n * n, 1 << 32), int(n), int(n)]));
    let (n, side) = (size(1536, 192), size(1000, 125));
    all.push(kernel!("image_resize", [n, n], Floats(4 * n * n), [Input::Image(side), int(n)]));

    let n = size(1 << 20, 1 << 14);
    all.extend(MATH.iter().map(|&(name, ty, expression, low, high)| {
        let source = format!(
            "kernel void k(global {ty} *out, global const {ty} *xs, global const {ty} *ys) {{
                size_t i = get_global_id(0);
                {ty} x = xs[i], y = ys[get_global_size(0) - 1 - i];
                out[i] = {expression};
            }}"
        );
        let (output, fill): (_, fn(_, _, _) -> _) =
            if ty == "float" { (Floats(n), floats) } else { (Doubles(n), doubles) };
        let inputs = move || vec![fill(n, low, high), fill(n, low, high)];
        workload(&format!("math/{name}_{ty}"), &source, n, output, inputs)
    }));
    all
}
