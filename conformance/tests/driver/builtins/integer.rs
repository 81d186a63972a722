//! Integer functions, bit fields, dot products, selects and shuffles, against arithmetic in 128 bits.

use clift_conformance::Cl;

use super::scalars::*;

fn expect(table: &mut Table, ty: Type, expression: &str, model: impl Fn(i128, i128, i128) -> i128 + 'static) {
    table.expect(expression, ty, move |operands| {
        let [a, b, c] = operands.map(|bits| ty.integer(bits));
        Some(ty.wrap(model(a, b, c)))
    });
}

#[test]
fn integer_functions_are_exact() {
    let cl = Cl::new();
    for ty in INTEGERS {
        let (table, bits) = (&mut Table::of(ty), ty.bits);
        let saturate = move |value| i128::from(ty.saturate(value));
        expect(table, ty, "abs(a)", |a, _, _| a.abs());
        expect(table, ty, "abs_diff(a, b)", |a, b, _| (a - b).abs());
        expect(table, ty, "add_sat(a, b)", move |a, b, _| saturate(a + b));
        expect(table, ty, "sub_sat(a, b)", move |a, b, _| saturate(a - b));
        expect(table, ty, "mad_sat(a, b, c)", move |a, b, c| saturate(a.saturating_mul(b).saturating_add(c)));
        expect(table, ty, "hadd(a, b)", |a, b, _| (a + b) >> 1);
        expect(table, ty, "rhadd(a, b)", |a, b, _| (a + b + 1) >> 1);
        expect(table, ty, "mul_hi(a, b)", move |a, b, _| a.wrapping_mul(b) >> bits);
        expect(table, ty, "mad_hi(a, b, c)", move |a, b, c| (a.wrapping_mul(b) >> bits) + c);
        expect(table, ty, "min(a, b)", |a, b, _| a.min(b));
        expect(table, ty, "max(a, b)", |a, b, _| a.max(b));
        expect(table, ty, "clamp(a, min(b, c), max(b, c))", |a, b, c| a.clamp(b.min(c), b.max(c)));
        expect(table, ty, "clz(a)", move |a, _, _| (ty.wrap(a).leading_zeros() - (64 - bits)).into());
        expect(table, ty, "ctz(a)", move |a, _, _| a.trailing_zeros().min(bits).into());
        expect(table, ty, "popcount(a)", move |a, _, _| ty.wrap(a).count_ones().into());
        expect(table, ty, "rotate(a, b)", move |a, b, _| {
            let shifted = i128::from(ty.wrap(a)) << b.rem_euclid(bits.into());
            shifted | shifted >> bits
        });
        expect(table, ty, "select(a, b, c)", |a, b, c| if c != 0 { b } else { a });
        expect(table, ty, "bitselect(a, b, c)", |a, b, c| a & !c | b & c);
        if let Some(&wide) = INTEGERS.iter().find(|wide| wide.kind == ty.kind && wide.bits == 2 * bits) {
            let expression = format!("upsample(a, ({})b)", ty.unsigned().name);
            table.expect(&expression, wide, move |[a, b, _]| Some(a << bits | b));
        }
        if bits == 32 {
            expect(table, ty, "mul24(a >> 8, b >> 8)", |a, b, _| (a >> 8) * (b >> 8));
            expect(table, ty, "mad24(a >> 8, b >> 8, c)", |a, b, c| (a >> 8) * (b >> 8) + c);
        }
        table.check(&cl);
    }
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    let cl = Cl::new();
    for ty in INTEGERS {
        let (table, bits) = (&mut Table::of(ty), ty.bits);
        expect(table, ty, "bit_reverse(a)", move |a, _, _| (ty.wrap(a).reverse_bits() >> (64 - bits)).into());
        let field = format!("(uchar)c % {0}, min((uchar)b % {0}, {bits} - (uchar)c % {0})", bits + 1);
        let bounds = move |b: i128, c: i128| {
            let offset = u32::from(c as u8) % (bits + 1);
            (offset, (u32::from(b as u8) % (bits + 1)).min(bits - offset))
        };
        expect(table, ty, &format!("bitfield_insert(a, b, {field})"), move |a, b, c| {
            let (offset, count) = bounds(b, c);
            let mask = ((1 << count) - 1) << offset;
            a & !mask | b << offset & mask
        });
        for (sign, extends) in [("unsigned", false), ("signed", true)] {
            expect(table, ty, &format!("bitfield_extract_{sign}(a, {field})"), move |a, b, c| {
                let (offset, count) = bounds(b, c);
                let field = a >> offset & ((1 << count) - 1);
                field - (i128::from(extends && 2 * field >= 1 << count) << count)
            });
        }
        table.check(&cl);
    }
}

#[test]
fn integer_dot_products_saturate_only_their_sum() {
    let mut table = Table::of(UINT);
    for (signs, left, right, sum) in
        [("uu", UCHAR, UCHAR, UINT), ("ss", CHAR, CHAR, INT), ("us", UCHAR, CHAR, INT), ("su", CHAR, UCHAR, INT)]
    {
        let dot = move |a: u64, b: u64| -> i128 {
            (0..4).map(|byte| left.integer(a >> (8 * byte) & 255) * right.integer(b >> (8 * byte) & 255)).sum()
        };
        let name = sum.name;
        table.expect(&format!("dot_4x8packed_{signs}_{name}(a, b)"), sum, move |[a, b, _]| Some(sum.wrap(dot(a, b))));
        table.expect(&format!("dot_acc_sat_4x8packed_{signs}_{name}(a, b, c)"), sum, move |[a, b, c]| {
            Some(sum.saturate(dot(a, b) + sum.integer(c)))
        });
    }
    table.check(&Cl::new());
}

#[test]
fn vector_overloads_keep_components_apart() {
    let table = &mut Table::of(INT);
    let ramp = "(a ^ (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))";
    for (part, width) in [(".s01", 2), (".s012", 3), (".s0123", 4), (".lo", 8), ("", 16)] {
        let pick = format!("[(uint)c % {width}]");
        let index = move |c: i128| i128::from(c as u32) % width;
        expect(table, INT, &format!("hadd({ramp}{part}, (int{width})b){pick}"), move |a, b, c| {
            ((a ^ index(c)) + b) >> 1
        });
        expect(table, INT, &format!("select({ramp}{part}, (int{width})7, (int{width})b){pick}"), move |a, b, c| {
            if b < 0 { 7 } else { a ^ index(c) }
        });
        expect(table, INT, &format!("any({ramp}{part} == b)"), move |a, b, _| (0..width).contains(&(a ^ b)).into());
        expect(table, INT, &format!("all({ramp}{part} != b)"), move |a, b, _| (!(0..width).contains(&(a ^ b))).into());
        if width != 3 {
            expect(table, INT, &format!("shuffle({ramp}{part}, (uint4)(0, 0, 0, c)).w"), move |a, _, c| a ^ index(c));
            expect(table, INT, &format!("shuffle2({ramp}{part}, (int{width})b, (uint2)c).y"), move |a, b, c| {
                if c & width == 0 { a ^ index(c) } else { b }
            });
        }
    }
    table.check(&Cl::new());
}
