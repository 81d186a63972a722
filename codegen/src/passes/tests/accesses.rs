//! The tests and branches that the two back ends share for loads and stores.

use insta::assert_snapshot;

use super::*;
use crate::passes::lower::accesses::{AccessOptions, lower_accesses};
use crate::target::VectorTarget;

/// Lowers an access. It may use the id `%i`, the dense pointer `%own` and the varying `%mask`, which
/// are printed as `%4`, `%6` and `%7`.
fn lowered_with(options: AccessOptions, access: &str) -> String {
    let input = format!(
        "fn f(%context: ptr, %p: ptr, %n: i32) {{
        entry:
            %id = query global_id 0
            %i = trunc i32 %id
            %bytes = mul %id, 4_i64
            %own = offset %p, %bytes
            %mask = slt %i, %n
            {access}
            return
        }}"
    );
    // The lines above are the same in every test, and so is the end.
    let text = after(|f| lower_accesses(f, rows(), options), &input);
    text.lines().skip(7).take_while(|line| line.trim() != "return").map(|line| format!("{line}\n")).collect()
}

fn lowered(target: VectorTarget, access: &str) -> String {
    lowered_with(AccessOptions { target, width: 8, non_temporal: false }, access)
}

#[test]
fn an_index_that_may_wrap_is_tested_by_its_first_lane() {
    assert_snapshot!(lowered(VectorTarget::AVX2, "%x = load global i32 1 [%p + zext %i * 4]"), @"
        %8 = shuffle %4, 0_i32
        %9 = query lane 0
        %10 = mul %9, 4_i64
        %11 = offset %1, %10
        %12 = ule %8, -8_i32
        branch %12, b1, b2
    b1:
        %13 = load global i32 1 [%11 + zext %8 * 4]
        jump b3
    b2: rare
        %14 = load global i32 1 [%1 + zext %4 * 4]
        jump b3
    b3:
        %15 = phi i32 b1 %13, b2 %14
    ");
}

#[test]
fn a_clamped_index_is_tested_for_its_stride() {
    assert_snapshot!(lowered(VectorTarget::BASELINE, "%j = smin %i, %n\nstore local [%p + sext %j * 4], %i"), @"
        %8 = smin %4, %2
        %9 = shuffle %8, 0_i32
        %10 = query lane 0
        %11 = mul %10, 4_i64
        %12 = offset %1, %11
        %13 = query lane 0
        %14 = trunc i32 %13
        %15 = mul %14, 1_i32
        %16 = add %9, %15
        %17 = eq %8, %16
        %18 = ballot %17
        %19 = eq %18, 255_i64
        branch %19, b1, b2
    b1:
        store local [%12 + sext %9 * 4], %4
        jump b3
    b2: rare
        store local [%1 + sext %8 * 4], %4
        jump b3
    b3:
    ");
}

#[test]
fn a_costly_mask_is_tested_for_being_full() {
    assert_snapshot!(lowered(VectorTarget::AVX2, "store global [%own], %i if %mask"), @"
        %8 = ballot %7
        %9 = eq %8, 255_i64
        branch %9, b1, b2
    b1:
        store global [%6], %4
        jump b3
    b2: rare
        store global [%6], %4 if %7
        jump b3
    b3:
    ");
}

#[test]
fn mask_registers_need_no_test() {
    assert_snapshot!(lowered(VectorTarget::AVX512, "store global [%own], %i if %mask"), @"
        store global [%6], %4 if %7
    ");
}

#[test]
fn padded_memory_is_loaded_without_its_mask() {
    assert_snapshot!(lowered(VectorTarget::BASELINE, "%x = load local i32 1 [%own] if %mask"), @"
        %8 = load local i32 1 [%6]
    ");
}

#[test]
fn without_masked_moves_a_load_across_pages_goes_through_the_staging_buffer() {
    assert_snapshot!(lowered(VectorTarget::BASELINE, "%x = load global i32 1 [%own] if %mask"), @"
        %8 = ballot %7
        %9 = eq %8, 255_i64
        branch %9, b3, b1
    b1: rare
        %10 = shuffle %6, 0_i32
        %11 = bits i64 %10
        %12 = and %11, 4095_i64
        %13 = sle %12, 4064_i64
        branch %13, b3, b2
    b2: rare
        %14 = staging_buffer 32
        %15 = query lane 0
        %16 = mul %15, 4_i64
        %17 = offset %14, %16
        copy_lanes 4 [%17], [%6] if %7
        jump b3
    b3:
        %18 = phi ptr b0 %6, b1 %6, b2 %17
        %19 = load global i32 1 [%18]
    ");
}

#[test]
fn without_masked_moves_a_partial_store_goes_through_the_staging_buffer() {
    assert_snapshot!(lowered(VectorTarget::BASELINE, "store global [%own], %i if %mask"), @"
        %8 = ballot %7
        %9 = eq %8, 255_i64
        %10 = staging_buffer 32
        %11 = query lane 0
        %12 = mul %11, 4_i64
        %13 = offset %10, %12
        %14 = select %9, %6, %13
        store global [%14], %4
        branch %9, b2, b1
    b1: rare
        copy_lanes 4 [%6], [%14] if %7
        jump b2
    b2:
    ");
}

#[test]
fn a_store_to_one_place_takes_the_last_active_lane() {
    assert_snapshot!(lowered(VectorTarget::AVX2, "store global [%p], %i if %mask"), @"
    %8 = ballot %7
    %9 = clz %8
    %10 = xor %9, 63_i64
    %11 = trunc i32 %10
    %12 = shuffle %4, %11
    store global [%1], %12
    ");
}

#[test]
fn a_store_is_non_temporal_where_it_starts_a_cache_line() {
    let options = AccessOptions { target: VectorTarget::AVX512, width: 16, non_temporal: true };
    assert_snapshot!(lowered_with(options, "store global [%own], %i"), @"
        %8 = shuffle %6, 0_i32
        %9 = bits i64 %8
        %10 = and %9, 63_i64
        %11 = eq %10, 0_i64
        branch %11, b1, b2
    b1:
        store_non_temporal %6, %4
        jump b3
    b2: rare
        store global [%6], %4
        jump b3
    b3:
    ");
}

#[test]
fn the_parts_of_a_gather_stay_with_it_when_a_later_access_splits_the_block() {
    let text = lowered(
        VectorTarget::AVX2,
        "%j = mul %i, %i
        %pair = load global i32 2 [%p + zext %j * 8]
        store global [%p + zext %i * 4], %i
        %second = part i32 %pair, 1
        store global [%p + zext %j * 4], %second",
    );
    let place = |word| text.find(word).unwrap();
    assert!(place("part i32") < place("branch"), "{text}");
}
