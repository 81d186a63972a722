//! What is known of a launch, and of the lanes of a batch.

use clift_ir::{Function, Query};

use super::{SMALL, rows, tidied};
use crate::analysis::copies::has_uniform_barriers;
use crate::analysis::intervals::Interval;
use crate::passes::cleanup::simplify::simplify;
use crate::passes::lower::addresses::lower_addresses;
use crate::passes::lower::forward::forward_local_memory;
use crate::passes::lower::windows::shuffle_windows;
use crate::passes::tailor::{coarsen, known, promote, strides, unroll};
use crate::passes::vectorize::normalize::normalize;
use crate::passes::vectorize::patterns::{BatchStarts, resolve_lane_patterns};
use crate::target::VectorTarget;

/// Every id is below 64.
fn ids(_: Query, _: usize) -> Option<Interval> {
    Some(Interval { low: 0, high: 63 })
}

/// For passes that need the normalized form, and leave it to `simplify` to make the function valid.
fn on_loops(pass: impl FnOnce(&mut Function) -> bool, input: &str) -> Option<String> {
    let mut changed = false;
    let both = |function: &mut Function| {
        normalize(function);
        changed = pass(function);
        simplify(function);
    };
    let result = tidied(both, input);
    changed.then_some(result)
}

/// A loop from an id up to `limit`, with this body.
fn counting(step: u32, limit: u32, body: &str) -> String {
    format!(
        "fn f(%p: ptr, %q: ptr) {{
        entry:
            %id = query global_id 0
            jump again
        again:
            %i = phi i64 entry %id, again %next
            {body}
            %next = add %i, {step}_i64
            %more = slt %next, {limit}_i64
            branch %more, again, done
        done:
            return
        }}"
    )
}

#[test]
fn a_bounds_check_goes_only_if_it_holds_for_every_id() {
    let is_checked = |limit: u32| {
        let input = format!(
            "fn f() -> bool {{
            entry:
                %id = query global_id 0
                %inside = ult %id, {limit}_i64
                return %inside
            }}"
        );
        tidied(|function| known::fold_known(function, &ids), &input).contains("ult")
    };
    assert!(is_checked(63) && !is_checked(64));
}

#[test]
fn a_loop_is_unrolled_for_the_work_item_that_stays_longest() {
    let stores = |limit, mut budget| {
        let input = counting(64, limit, "store global [%p], %i");
        on_loops(|function| unroll::unroll(function, &ids, &mut budget), &input)
            .map(|text| text.matches("store").count())
    };
    assert_eq!(
        [stores(128, 100), stores(129, 100), stores(129, 5), stores(100_000, 100)],
        [Some(2), Some(3), None, None]
    );
}

#[test]
fn a_grid_stride_loop_gets_one_test_only_if_all_make_the_same_rounds() {
    let is_even = |limit| {
        on_loops(|function| strides::even_out_strides(function, &ids), &counting(64, limit, "store global [%p], %i"))
            .is_some()
    };
    assert!(is_even(6400) && !is_even(6399) && !is_even(6401));
}

#[test]
fn a_sum_stays_in_a_register_only_if_every_buffer_is_separate() {
    let body = "%at = offset %q, %i
        %term = load global i32 1 [%at]
        %old = load global i32 1 [%p]
        %new = add %old, %term
        store global [%p], %new";
    let is_promoted = |separate, more: &str| {
        on_loops(|function| promote::promote_updates(function, separate), &counting(1, 99, &format!("{body}\n{more}")))
            .is_some()
    };
    assert!(is_promoted(0b11, ""));
    assert!(!is_promoted(0b01, "") && !is_promoted(0b10, ""));
    assert!(!is_promoted(0b11, "barrier") && !is_promoted(0b11, "store global [%p + 4], %new"));
}

/// Each row loads an element of its own, and one that all rows share.
const TWO_LOADS: &str = "fn f(%p: ptr, %test: bool) {
    entry:
        %row = query local_id 1
        %at = offset %p, %row
        %shared = load global i32 1 [%p]
        %own = load local i32 1 [%at]
        %differs = slt %own, %shared
        %stays = load constant i32 1 [%p]
        %same = slt %stays, 0_i32
        %racy = slt %shared, 0_i32
        branch CONDITION, inside, done
    inside:
        barrier
        store local [%at], %own
        jump done
    done:
        return
    }";

fn barrier_under(condition: &str) -> String {
    TWO_LOADS.replace("CONDITION", condition)
}

#[test]
fn rows_that_run_as_one_share_what_does_not_differ_and_must_not_part_at_a_barrier() {
    let as_one =
        |condition| on_loops(|f| coarsen::coarsen(f, &[[0; 3], [0, 1, 0], [0, 2, 0]], 100), &barrier_under(condition));
    let text = as_one("%racy").unwrap();
    assert_eq!(["load global", "load local", "barrier"].map(|what| text.matches(what).count()), [1, 3, 1]);
    assert_eq!(as_one("%differs"), None);
}

#[test]
fn barriers_count_as_uniform_only_under_conditions_that_cannot_change() {
    let is_uniform =
        |condition| on_loops(|function| has_uniform_barriers(function), &barrier_under(condition)).is_some();
    assert_eq!(["%test", "%same", "%racy", "%differs"].map(is_uniform), [true, true, false, false]);
}

/// Stores the local id in local memory, and then loads from there or from `%p`, at an index made of the id.
fn exchange(index: &str, space: &str) -> String {
    let source = if space == "local" { "%start" } else { "%p" };
    format!(
        "fn f(%p: ptr) {{
        entry:
            %id = query local_id 0
            %start = query local_start 0
            %bytes = mul %id, 8_i64
            %own = offset %start, %bytes
            store local [%own], %id
            %index = {index}
            %far = mul %index, 8_i64
            %other = offset {source}, %far
            %found = load {space} i64 1 [%other]
            %out = offset %p, %bytes
            store global [%out], %found
            return
        }}"
    )
}

fn with_lanes_known(pass: impl FnOnce(&mut Function), input: &str) -> String {
    let all = |function: &mut Function| {
        resolve_lane_patterns(function, rows(), BatchStarts { width: 8, local_is_zero: true, global_zeros: 0 });
        lower_addresses(function, rows(), SMALL);
        simplify(function);
        pass(function);
    };
    tidied(all, input)
}

#[test]
fn a_butterfly_through_local_memory_becomes_one_shuffle() {
    let forwarded = |index| with_lanes_known(|f| forward_local_memory(f, rows(), 8), &exchange(index, "local"));
    let butterfly = forwarded("xor %id, 2_i64");
    assert!(butterfly.contains("shuffle") && !butterfly.contains("local ["), "{butterfly}");
    // The last lane reads what nothing here has stored.
    let shifted = forwarded("add %id, 1_i64");
    assert!(shifted.contains("load local") && shifted.contains("store local"), "{shifted}");
}

#[test]
fn a_gather_becomes_windows_only_if_few_cover_it() {
    let loads = |index| {
        let text =
            with_lanes_known(|f| shuffle_windows(f, rows(), VectorTarget::AVX512, 8), &exchange(index, "global"));
        (text.matches("load global").count(), text.contains("pack"))
    };
    assert_eq!(loads("lshr %id, 1_i64"), (1, true));
    assert_eq!(loads("mul %id, 3_i64"), (3, true));
    assert_eq!(loads("mul %id, 9_i64"), (1, false));
}
