//! Work-group and sub-group functions, against a model of who takes part.

use std::fmt::Write;

use clift_conformance::{Child, Cl, Range, Rng};

use super::scalars::ENABLE_HALF;

/// Two-dimensional, and no multiple of any sub-group size.
const GROUP: [usize; 2] = [15, 5];
const ITEMS: usize = GROUP[0] * GROUP[1];

/// One work-item's view of its work-group or sub-group.
struct View<'a> {
    values: &'a [i64],
    own: usize,
    lanes: usize,
}

/// An expression of the item's value `x`, and its result if that is defined.
type Case = (String, Box<dyn Fn(&View) -> Option<i64>>);

fn case(expression: &str, model: impl Fn(&View) -> Option<i64> + 'static) -> Case {
    (expression.into(), Box::new(model))
}

/// Runs one work-group. Without a sub-group size, a view is of the whole group.
fn check(cl: &Cl, ty: &str, sub_group_size: Option<usize>, cases: &[Case]) {
    let attribute = sub_group_size.map(|size| format!("__attribute__((intel_reqd_sub_group_size({size})))"));
    let mut source = format!(
        "{ENABLE_HALF} {} kernel void k(global long *in, global long *out) {{
            size_t i = get_local_linear_id();
            {ty} x = in[i];\n",
        attribute.unwrap_or_default()
    );
    for (row, (expression, _)) in cases.iter().enumerate() {
        writeln!(source, "out[{} + i] = {expression};", row * ITEMS).unwrap();
    }
    let mut rng = Rng::new(1);
    let values: Vec<i64> = (0..ITEMS).map(|_| rng.below(15) as i64 - 7).collect();
    let out = cl.zeroed::<i64>(cases.len() * ITEMS);
    cl.build(source + "}", "-cl-std=CL3.0")
        .only_kernel()
        .run(Range::new(GROUP).local(GROUP), &[&cl.buffer(&values), &out]);
    let lanes = sub_group_size.unwrap_or(ITEMS);
    for ((expression, model), results) in cases.iter().zip(out.read().chunks(ITEMS)) {
        for (item, &found) in results.iter().enumerate() {
            let view = View { values: values.chunks(lanes).nth(item / lanes).unwrap(), own: item % lanes, lanes };
            assert_eq!(found, model(&view).unwrap_or(found), "{expression} on {ty}, item {item} in groups of {lanes}");
        }
    }
}

type Operation = (&'static str, fn(i64, i64) -> i64);

const ARITHMETIC: [Operation; 3] = [("add", |a, b| a + b), ("min", i64::min), ("max", i64::max)];
const BITWISE: [Operation; 4] =
    [("mul", i64::wrapping_mul), ("and", |a, b| a & b), ("or", |a, b| a | b), ("xor", |a, b| a ^ b)];

/// Reductions and scans over the items whose value is not below `least`.
fn folds(prefix: &str, operations: &[Operation], least: Option<i64>) -> Vec<Case> {
    let mut cases = Vec::new();
    for &(name, combine) in operations {
        for (kind, reach) in [("reduce", ITEMS), ("scan_inclusive", 1), ("scan_exclusive", 0)] {
            let call = format!("{prefix}_{kind}_{name}(x)");
            let expression = least.map_or(call.clone(), |least| format!("x >= {least} ? {call} : 0"));
            cases.push(case(&expression, move |view| {
                let is_active = |value: &i64| least.is_none_or(|least| *value >= least);
                let total = view.values.iter().take(view.own + reach).copied().filter(is_active).reduce(combine);
                total.filter(|_| is_active(&view.values[view.own]))
            }));
        }
    }
    cases
}

#[test]
fn work_group_collectives_span_the_group() {
    let cl = Cl::new();
    for ty in ["int", "long", "half", "double"] {
        let mut cases = folds("work_group", &ARITHMETIC, None);
        if ty == "long" {
            cases.extend(folds("work_group", &BITWISE, None));
        }
        cases.extend([
            case("work_group_broadcast(x, 3, 2)", |view| Some(view.values[2 * GROUP[0] + 3])),
            case("work_group_broadcast(x, 1, 4, 0)", |view| Some(view.values[4 * GROUP[0] + 1])),
            case("work_group_any(x == 7) + 2 * work_group_any(x == 8)", |_| Some(1)),
            case("work_group_all(x < 8) + 2 * work_group_all(x < 7)", |_| Some(1)),
            case("work_group_scan_exclusive_min((int)x) == INT_MAX", |view| Some((view.own == 0).into())),
            case("work_group_scan_inclusive_logical_xor(x)", |view| {
                Some(view.values[..=view.own].iter().filter(|&&value| value != 0).count() as i64 % 2)
            }),
        ]);
        check(&cl, ty, None, &cases);
    }
}

/// Values are folded in rows of 16. Collectives of two types follow each other, and share their scratch memory.
#[test]
fn work_group_folds_suit_groups_of_any_size() {
    let cl = Cl::new();
    let source = "kernel void k(global const int *in, global long4 *out) {
        int x = in[get_global_id(0)];
        out[get_global_id(0)] = (long4)(work_group_scan_inclusive_add(x), work_group_reduce_add((long)x),
                                        work_group_scan_exclusive_add((long)x), work_group_reduce_max(-x));
    }";
    let kernel = cl.build(source, "-cl-std=CL3.0").only_kernel();
    let mut rng = Rng::new(2);
    for size in [1, 2, 5, 15, 16, 17, 31, 32, 33, 256, 1000] {
        // The last group is a smaller one.
        let values: Vec<_> = (0..3 * size - size / 2).map(|_| 1 + rng.below(1000) as i32).collect();
        let out = cl.zeroed::<[i64; 4]>(values.len());
        kernel.run(Range::groups(values.len(), size), &[&cl.buffer(&values), &out]);
        for (group, results) in values.chunks(size).zip(out.read().chunks(size)) {
            let sum = |count: usize| i64::from(group[..count].iter().sum::<i32>());
            let least = i64::from(*group.iter().min().unwrap());
            let expected = (0..group.len()).map(|item| [sum(item + 1), sum(group.len()), sum(item), -least]);
            assert_eq!(results, Vec::from_iter(expected), "groups of {size}");
        }
    }
}

#[test]
fn work_group_sums_round_alike_at_any_width() {
    let print_sums = || {
        let cl = Cl::new();
        let source = "kernel void k(global float2 *out) {
            float x = 1.0f / (get_local_id(0) + 3);
            out[get_local_id(0)] = (float2)(work_group_reduce_add(x), work_group_scan_inclusive_add(x));
        }";
        let out = cl.zeroed::<[u32; 2]>(200);
        cl.build(source, "-cl-std=CL3.0").only_kernel().run(Range::groups(200, 200), &[&out]);
        println!("{:?}", out.read());
    };
    let [first, others @ ..] = [("cranelift", "1"), ("cranelift", "8"), ("wide", "64")].map(|(tier, lanes)| {
        let outcome = Child::new().env("CLIFT_TIER", tier).env("CLIFT_LANES", lanes).run(print_sums);
        outcome.assert_success();
        outcome.stdout
    });
    others.iter().for_each(|other| assert_eq!(*other, first));
}

const SUB_GROUPS: [(usize, &str); 5] = [(4, "half"), (8, "long"), (16, "char"), (32, "double"), (64, "int")];

#[test]
fn sub_group_folds_take_the_active_lanes() {
    let cl = Cl::new();
    for (size, ty) in SUB_GROUPS {
        let mut cases = folds("sub_group", &ARITHMETIC, None);
        cases.extend(folds("sub_group_non_uniform", &ARITHMETIC, Some(-2)));
        if ty == "long" {
            cases.extend(folds("sub_group_non_uniform", &BITWISE, Some(1)));
        }
        cases.push(case("sub_group_clustered_reduce_add(x, 4)", |view| {
            Some(view.values.chunks(4).nth(view.own / 4)?.iter().sum())
        }));
        check(&cl, ty, Some(size), &cases);
    }
}

#[test]
fn sub_group_shuffles_read_the_named_lane() {
    let cl = Cl::new();
    let reading =
        |expression, lane: fn(&View) -> usize| case(expression, move |view| view.values.get(lane(view)).copied());
    let cases = [
        reading("sub_group_broadcast(x, 2)", |_| 2),
        reading("sub_group_shuffle(x, (int)x & 3)", |view| view.values[view.own] as usize & 3),
        reading("sub_group_shuffle_xor(x, 3)", |view| view.own ^ 3),
        reading("sub_group_shuffle_up(x, 1)", |view| view.own.wrapping_sub(1)),
        reading("sub_group_shuffle_down(x, 2)", |view| view.own + 2),
        reading("sub_group_rotate(x, 3)", |view| (view.own + 3) % view.lanes),
        reading("sub_group_clustered_rotate(x, 1, 4)", |view| view.own / 4 * 4 + (view.own + 1) % 4),
        reading("intel_sub_group_shuffle_xor((int2)(0, (int)x), 1).y", |view| view.own ^ 1),
        case("intel_sub_group_shuffle_down((int)x, (int)x + 20, 1)", |view| {
            Some(view.values.get((view.own + 1) % view.lanes)? + 20 * i64::from(view.own + 1 == view.lanes))
        }),
        case("intel_sub_group_shuffle_up((int)x + 20, (int)x, 1)", |view| {
            Some(view.values.get((view.own + view.lanes - 1) % view.lanes)? + 20 * i64::from(view.own == 0))
        }),
        case("x > 0 ? sub_group_broadcast_first(x) : 0", |view| {
            view.values.iter().copied().find(|&value| value > 0).filter(|_| view.values[view.own] > 0)
        }),
    ];
    for (size, ty) in SUB_GROUPS {
        check(&cl, ty, Some(size), &cases);
    }
}

#[test]
fn sub_groups_know_their_members_and_votes() {
    let cl = Cl::new();
    let positive = |view: &View| view.values.iter().rev().fold(0u64, |mask, &value| mask << 1 | u64::from(value > 0));
    let cases = [
        case("get_sub_group_size()", |view| Some(view.values.len() as i64)),
        case("get_sub_group_local_id()", |view| Some(view.own as i64)),
        case("get_num_sub_groups()", |view| Some(ITEMS.div_ceil(view.lanes) as i64)),
        case("i - get_sub_group_id() * get_max_sub_group_size()", |view| Some(view.own as i64)),
        case("sub_group_any(x == 7)", |view| Some(view.values.contains(&7).into())),
        case("sub_group_all(x != 7)", |view| Some((!view.values.contains(&7)).into())),
        case("sub_group_non_uniform_all_equal((int)(x == 7))", |view| Some((!view.values.contains(&7)).into())),
        case("x > 0 && sub_group_elect()", move |view| {
            Some((positive(view).trailing_zeros() == view.own as u32).into())
        }),
        case("as_long(sub_group_ballot(x > 0).xy)", move |view| Some(positive(view) as i64)),
        case("sub_group_inverse_ballot(sub_group_ballot(x > 0))", |view| Some((view.values[view.own] > 0).into())),
        case("sub_group_ballot_find_msb(sub_group_ballot(x > 0))", move |view| {
            positive(view).checked_ilog2().map(i64::from)
        }),
        case("sub_group_ballot_bit_count((uint4)UINT_MAX)", |view| Some(view.lanes as i64)),
        case("sub_group_ballot_find_msb((uint4)UINT_MAX)", |view| Some(view.lanes as i64 - 1)),
        case("sub_group_ballot_bit_count(get_sub_group_ge_mask())", |view| Some((view.values.len() - view.own) as i64)),
        case("sub_group_ballot_exclusive_scan(sub_group_ballot(x > 0))", |view| {
            Some(view.values[..view.own].iter().filter(|&&value| value > 0).count() as i64)
        }),
    ];
    for (size, _) in SUB_GROUPS {
        check(&cl, "int", Some(size), &cases);
    }
}

#[test]
fn blocks_are_rows_of_one_word_a_lane() {
    let cl = Cl::new();
    let reverse_rows = cl.kernel(
        "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global uint *p) {
            intel_sub_group_block_write4(p, intel_sub_group_block_read4(p).wzyx);
        }",
    );
    let words = cl.buffer(&Vec::from_iter(0..32u32));
    reverse_rows.run(Range::groups(8, 8), &[&words]);
    assert_eq!(words.read(), Vec::from_iter((0..32).map(|word| word ^ 24)));
}
