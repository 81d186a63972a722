//! Every `convert_` between scalars, with and without saturation, in each rounding mode.

use std::cmp::Ordering;

use clift_conformance::Cl;

use super::scalars::*;

const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

fn to_integer(from: Type, bits: u64, mode: &str) -> i128 {
    if from.kind != Kind::Float {
        return from.integer(bits);
    }
    let round = match mode {
        "_rte" => f64::round_ties_even,
        "_rtp" => f64::ceil,
        "_rtn" => f64::floor,
        _ => f64::trunc,
    };
    round(from.float(bits)) as i128
}

/// Searches for the two numbers of type `to` around the value, and picks one.
fn to_float(to: Type, from: Type, bits: u64, mode: &str) -> u64 {
    // The magnitude is `high + low`, exactly.
    let (negative, high, low) = if from.kind == Kind::Float {
        (from.float(bits).is_sign_negative(), from.float(bits).abs(), 0.0)
    } else {
        let magnitude = from.integer(bits).abs();
        (from.integer(bits) < 0, magnitude as f64, (magnitude - magnitude as f64 as i128) as f64)
    };
    let sign = if negative { to.sign_bit() } else { 0 };
    if !high.is_finite() {
        return sign | to.near(high);
    }
    let excess_over = |candidate: u64| high - to.float(candidate) + low;
    let with_bit =
        |below: u64, bit: u32| if excess_over(below | 1u64 << bit) >= 0.0 { below | 1u64 << bit } else { below };
    let below = (0..to.bits - 1).rev().fold(0, with_bit);
    let excess = excess_over(below);
    let away = excess > 0.0
        && match mode {
            "_rtz" => false,
            "_rtp" => !negative,
            "_rtn" => negative,
            _ => {
                let top = if to.float(below + 1).is_finite() { below + 1 } else { below };
                match (2.0 * excess).total_cmp(&(to.float(top) - to.float(top - 1))) {
                    Ordering::Equal => below % 2 == 1,
                    order => order.is_gt(),
                }
            }
        };
    sign | (below + u64::from(away))
}

#[test]
fn conversions_round_and_saturate_as_named() {
    let cl = Cl::new();
    for from in INTEGERS.into_iter().chain(FLOATS) {
        let mut table = Table::of(from);
        for mode in MODES {
            for to in INTEGERS {
                let exact = move |bits| to_integer(from, bits, mode);
                table.expect(&format!("convert_{}_sat{mode}(a)", to.name), to, move |[a, ..]| {
                    Some(to.saturate(exact(a)))
                });
                table.expect(&format!("convert_{}{mode}(a)", to.name), to, move |[a, ..]| {
                    let fits = !from.is_nan(a) && to.integer(to.wrap(exact(a))) == exact(a);
                    (fits || from.kind != Kind::Float).then(|| to.wrap(exact(a)))
                });
            }
            for to in FLOATS {
                table.expect(&format!("convert_{}{mode}(a)", to.name), to, move |[a, ..]| {
                    Some(to_float(to, from, a, mode))
                });
            }
        }
        table.check(&cl);
    }
}

#[test]
fn halves_are_stored_in_each_rounding_mode() {
    let cl = Cl::new();
    for from in [FLOAT, DOUBLE] {
        let (mut table, name) = (Table::of(from), from.name);
        for mode in MODES {
            for store in [
                format!("vstore_half{mode}(a, 4, h)"),
                format!("vstore_half3{mode}(({name}3)(b, a, c), 1, h)"),
                format!("vstorea_half3{mode}(({name}3)(a, b, c), 1, h)"),
            ] {
                let expression = format!("({{ half8 all; private half *h = (private half *)&all; {store}; h[4]; }})");
                table.expect(&expression, HALF, move |[a, ..]| Some(to_float(HALF, from, a, mode)));
            }
        }
        table.check(&cl);
    }
}
