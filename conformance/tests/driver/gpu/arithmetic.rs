//! Arithmetic with no more precision than promised. The modules `math` and `images` check the bounds of functions and
//! the weights of filters.

use clift_conformance::{Cl, Rng, in_child};

use crate::back_ends::has_llvm_or_skip;

const CORRECT_ROUNDING: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

/// Runs `body` under the profile `gpu`, with one lane and with many, and in each back end.
pub fn on_each_back_end(body: fn()) {
    in_child(&[("CLIFT_PROFILE", "gpu"), ("CLIFT_TIER", "cranelift"), ("CLIFT_LANES", "1")], body);
    in_child(&[("CLIFT_PROFILE", "gpu"), ("CLIFT_TIER", "cranelift")], body);
    if has_llvm_or_skip() {
        in_child(&[("CLIFT_PROFILE", "gpu"), ("CLIFT_TIER", "wide")], body);
    }
}

/// Evaluates an expression of `x` and `y`, which have the named type, for each pair.
pub fn evaluate<T: bytemuck::Pod>(ty: &str, expression: &str, options: &str, pairs: &[[T; 2]]) -> Vec<T> {
    let cl = Cl::new();
    let source = format!(
        "kernel void k(global const {ty} *pairs, global {ty} *results) {{
            size_t i = get_global_id(0);
            {ty} x = pairs[2 * i], y = pairs[2 * i + 1];
            results[i] = {expression};
        }}"
    );
    let results = cl.zeroed::<T>(pairs.len());
    cl.build(source, options).only_kernel().run(pairs.len(), &[&cl.buffer(pairs), &results]);
    results.read()
}

fn random_pairs() -> Vec<[f32; 2]> {
    let mut rng = Rng::new(1);
    (0..512).map(|_| [(); 2].map(|()| (1.5 + 8.0 * rng.unit()) as f32)).collect()
}

fn without_last_bit(x: f32) -> f32 {
    f32::from_bits(x.to_bits() & !1)
}

#[test]
fn mul24_and_mad24_use_24_bits() {
    on_each_back_end(|| {
        let signed = [[20_000_000, 3], [-5, 7], [0x80_0000, 1], [0x7f_ffff, -0x80_0000]];
        let products = [3 * (20_000_000 - (1 << 24)), -35, -0x80_0000, 0x80_0000];
        assert_eq!(evaluate("int", "mul24(x, y)", "", &signed), products);
        assert_eq!(evaluate("int", "mad24((int3)x, (int3)y, (int3)(1 << 30)).z - (1 << 30)", "", &signed), products);
        assert_eq!(evaluate("uint", "mul24(x, y)", "", &[[0x1ff_ffffu32, 2], [2, 0x100_0001]]), [0x1ff_fffe, 2]);
    });
}

#[test]
fn an_integer_division_by_zero_gives_all_ones() {
    on_each_back_end(|| {
        let pairs = [[7, 0], [0, 0], [7, 2], [-7, 1]];
        assert_eq!(evaluate("int", "x / y", "", &pairs), [-1, -1, 3, -7]);
        assert_eq!(evaluate("int", "x % y", "", &pairs), [-1, -1, 1, 0]);
        assert_eq!(evaluate("int", "((char2)x / (char2)(1, y)).y", "", &pairs), [-1, -1, 3, -7]);
        assert_eq!(evaluate("int", "y ? x / y : 5", "", &pairs), [5, 5, 3, -7]);
        assert_eq!(evaluate("ulong", "x / y", "", &[[7u64, 0], [7, 2]]), [u64::MAX, 3]);
    });
}

#[test]
fn division_and_square_root_err_by_their_operands_alone() {
    on_each_back_end(|| {
        let pairs = random_pairs();
        let each = |model: fn(f32, f32) -> f32| pairs.iter().map(|&[x, y]| model(x, y)).collect::<Vec<_>>();
        let quotients = each(|x, y| x * (1.0 / y));
        assert_ne!(quotients, each(|x, y| x / y));
        assert_eq!(evaluate("float", "x / y", "", &pairs), quotients);
        assert_eq!(evaluate("float", "((float4)x / y).w", "", &pairs), quotients);
        assert_eq!(evaluate("float", "1 / y", "", &pairs), each(|_, y| without_last_bit(1.0 / y)));
        assert_eq!(evaluate("float", "sqrt((float2)x).y", "", &pairs), each(|x, _| without_last_bit(x.sqrt())));
        let folded = evaluate("float", "(x = 41, y = 41, x / y)", "", &pairs[..1]);
        assert_eq!(folded, [41.0 * (1.0 / 41.0f32)]);
        assert_ne!(folded, [1.0]);
    });
}

#[test]
fn plainly_exact_results_stay_exact() {
    in_child(&[("CLIFT_PROFILE", "gpu")], || {
        let pairs = [[0.1, 1.0], [0.1, -8.0], [1.0, 0.0], [-0.0, 3.0], [3.0, f32::INFINITY], [f32::MAX, 1.0]];
        let bits = |numbers: &[f32]| numbers.iter().map(|number| number.to_bits()).collect::<Vec<_>>();
        assert_eq!(bits(&evaluate("float", "x / y", "", &pairs)), bits(&pairs.map(|[x, y]| x / y)));
        let roots = [0.0, 1.0, 3.0, 4095.0, f32::INFINITY];
        assert_eq!(evaluate("float", "sqrt(x)", "", &roots.map(|root| [root * root, 0.0])), roots);
        assert_eq!(evaluate("float", "atan2(x, y)", "", &[[0.0f32, -1.0]]), [std::f32::consts::PI]);
    });
}

#[test]
fn correct_rounding_is_kept_where_it_is_promised() {
    in_child(&[("CLIFT_PROFILE", "gpu")], || {
        let pairs = random_pairs();
        let wanted: Vec<_> = pairs.iter().map(|[x, y]| x.sqrt() / y).collect();
        assert_eq!(evaluate("float", "sqrt(x) / y", CORRECT_ROUNDING, &pairs), wanted);
        let pairs: Vec<_> = pairs.iter().map(|pair| pair.map(f64::from)).collect();
        let wanted: Vec<_> = pairs.iter().map(|[x, y]| x.sqrt() / y).collect();
        assert_eq!(evaluate("double", "sqrt(x) / y", "", &pairs), wanted);
    });
}

#[test]
fn functions_lose_their_last_bits() {
    in_child(&[("CLIFT_PROFILE", "gpu")], || {
        for (call, lost) in [("log(x)", 1), ("native_divide(x, y)", 2), ("half_sqrt(x)", 10)] {
            let results = evaluate("float", call, "", &random_pairs());
            assert_eq!(results.iter().map(|result| result.to_bits().trailing_zeros()).min(), Some(lost), "{call}");
        }
    });
}
