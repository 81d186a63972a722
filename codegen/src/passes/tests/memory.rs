//! The passes that lay out memory and improve accesses.

use clift_ir::Query;
use insta::assert_snapshot;

use super::*;
use crate::passes::lower::addresses::lower_addresses;
use crate::passes::lower::coalesce::coalesce;
use crate::passes::lower::frame::MemoryLayout;
use crate::passes::lower::interleave::keep_interleaved;
use crate::passes::lower::pack::pack_narrow_accesses;
use crate::passes::lower::slp::vectorize_slp;
use crate::passes::lower::variables::place_variables;

fn place(function: &mut Function) {
    place_variables(function, &mut MemoryLayout::default(), 8, &|_| (Query::LocalStart, 32), false);
}

fn addresses(function: &mut Function) {
    lower_addresses(function, rows(), SMALL);
}

#[test]
fn a_private_array_of_one_element_size_is_interleaved() {
    let input = "
    fn f(%i: i64) {
        slot0 64 4
    entry:
        %array = address slot0
        %bytes = shl %i, 2_i64
        %at = offset %array, %bytes
        store private [%at], 1_i32
        return
    }";
    assert_snapshot!(tidied(place, input), @"
    fn f(%0: i64) {
    b0:
        %1 = query frame 0
        %2 = query lane 0
        %3 = mul %2, 4_i64
        %4 = offset %1, %3
        %5 = shl %0, 2_i64
        %6 = mul %5, 8_i64
        %7 = offset %4, %6
        store private [%7], 1_i32
        return
    }
    ");
}

#[test]
fn a_private_array_whose_address_escapes_has_a_block_for_each_lane() {
    let input = "
    global0 shared local 8 8
    fn f() {
        slot0 64 4
    entry:
        %array = address slot0
        %shared = address global0
        store local [%shared], %array
        return
    }";
    assert_snapshot!(tidied(place, input), @"
    fn f() {
    b0:
        %0 = query frame 0
        %1 = query lane 0
        %2 = mul %1, 64_i64
        %3 = offset %0, %2
        %4 = query local_start 0
        %5 = offset %4, 32_i64
        store local [%5], %3
        return
    }
    ");
}

#[test]
fn a_signed_index_keeps_its_stride_in_the_base() {
    let input = "
    fn f(%p: ptr, %row: i32) {
    entry:
        %id = query global_id 0
        %x = trunc i32 %id
        %i = add.nsw %row, %x
        %j = add.nsw %i, 1_i32
        %wide = sext i64 %j
        %bytes = shl %wide, 2_i64
        %at = offset %p, %bytes
        store global [%at], 0_i32
        return
    }";
    assert_snapshot!(tidied(addresses, input), @"
    fn f(%0: ptr, %1: i32) {
    b0:
        %2 = query global_id 0
        %3 = sext i64 %1
        %4 = mul %3, 4_i64
        %5 = offset %0, %4
        %6 = mul %2, 4_i64
        %7 = offset %5, %6
        store global [%7 + 4], 0_i32
        return
    }
    ");
}

#[test]
fn an_unsigned_index_that_may_wrap_stays_32_bits() {
    let input = "
    fn f(%p: ptr) {
    entry:
        %id = query global_id 0
        %x = trunc i32 %id
        %i = add %x, -1_i32
        %wide = zext i64 %i
        %bytes = shl %wide, 2_i64
        %at = offset %p, %bytes
        store global [%at], 0_i32
        return
    }";
    assert_snapshot!(tidied(addresses, input), @"
    fn f(%0: ptr) {
    b0:
        %1 = query global_id 0
        %2 = trunc i32 %1
        %3 = add %2, -1_i32
        store global [%0 + zext %3 * 4], 0_i32
        return
    }
    ");
}

#[test]
fn bytes_move_as_one_word() {
    let input = "
    fn f(%p: ptr) -> i8 {
    entry:
        %all = load global i8 4 [%p]
        %third = part i8 %all, 2
        return %third
    }";
    assert_snapshot!(tidied(pack_narrow_accesses, input), @"
    fn f(%0: ptr) -> i8 {
    b0:
        %1 = load global i32 1 [%0]
        %2 = lshr %1, 16_i32
        %3 = trunc i8 %2
        return %3
    }
    ");
}

#[test]
fn fields_are_joined_but_not_across_a_store() {
    let input = "
    fn f(%p: ptr, %q: ptr) -> f32, f32, f32 {
    entry:
        %id = query global_id 0
        %bytes = mul %id, 12_i64
        %at = offset %p, %bytes
        %y = load global f32 1 [%at + 4]
        %x = load global f32 1 [%at]
        store global [%q], 0_i32
        %z = load global f32 1 [%at + 8]
        return %x, %y, %z
    }";
    assert_snapshot!(after(|f| coalesce(f, rows()), input), @"
    fn f(%0: ptr, %1: ptr) -> f32, f32, f32 {
    b0:
        %2 = query global_id 0
        %3 = mul %2, 12_i64
        %4 = offset %0, %3
        %5 = load global f32 2 [%4]
        %6 = part f32 %5, 0
        %7 = part f32 %5, 1
        store global [%1], 0_i32
        %8 = load global f32 1 [%4 + 8]
        return %6, %7, %8
    }
    ");
}

/// A line for each of four lanes, with its number in place of `#`.
fn each(line: &str) -> String {
    (0..4).map(|lane| line.replace('#', &lane.to_string()) + "\n").collect()
}

#[test]
fn a_vector_stays_whole_from_its_load_through_a_loop_to_its_store() {
    let input = format!(
        "fn f(%p: ptr, %step: f32, %again: bool) -> f32 {{
        entry:
            %v = load global f32 4 [%p]
            {} jump loop
        loop:
            {} {} branch %again, loop, exit
        exit:
            store global [%p + 16], %n0, %n1, %n2, %n3
            return %n2
        }}",
        each("%v# = part f32 %v, #"),
        each("%x# = phi f32 entry %v#, loop %n#"),
        each("%n# = fadd %x#, %step"),
    );
    assert_snapshot!(tidied(|f| vectorize_slp(f, 4), &input), @"
    fn f(%0: ptr, %1: f32, %2: bool) -> f32 {
    b0:
        %3 = query lane 0
        %4 = mul %3, 4_i64
        %5 = offset %0, %4
        %6 = load global f32 1 [%5]
        jump b1
    b1:
        %7 = phi f32 b0 %6, b1 %8
        %8 = fadd %7, %1
        %9 = shuffle %8, 2_i32
        branch %2, b1, b2
    b2:
        store global [%5 + 16], %8
        return %9
    }
    ");
}

#[test]
fn loads_on_two_sides_of_a_store_are_packed_and_not_joined() {
    let input = format!(
        "fn f(%p: ptr, %q: ptr) {{
        entry:
            %v0 = load global i32 1 [%p]
            %v1 = load global i32 1 [%p + 4]
            %v2 = load global i32 1 [%p + 8]
            store global [%q], %v0
            %v3 = load global i32 1 [%p + 12]
            {} store global [%p], %m0, %m1, %m2, %m3, %m0, %m1, %m2, %m3
            return
        }}",
        each("%m# = mul %v#, %v#"),
    );
    assert_snapshot!(tidied(|f| vectorize_slp(f, 4), &input), @"
    fn f(%0: ptr, %1: ptr) {
    b0:
        %2 = load global i32 1 [%0]
        %3 = load global i32 1 [%0 + 4]
        %4 = load global i32 1 [%0 + 8]
        store global [%1], %2
        %5 = load global i32 1 [%0 + 12]
        %6 = pack %2, %3, %4, %5
        %7 = mul %6, %6
        %8 = query lane 0
        %9 = mul %8, 4_i64
        %10 = offset %0, %9
        store global [%10], %7
        store global [%10 + 16], %7
        return
    }
    ");
}

/// Each work-item loads a `float4`, and stores the results of these lines.
fn on_own_vector(lines: &str) -> String {
    format!(
        "fn f(%p: ptr, %by: f32) {{
        entry:
            %id = query global_id 0
            %bytes = mul %id, 16_i64
            %own = offset %p, %bytes
            %v = load global f32 4 [%own]
            {} {lines} store global [%own], %n0, %n1, %n2, %n3
            return
        }}",
        each("%v# = part f32 %v, #"),
    )
}

#[test]
fn vectors_are_not_transposed_where_all_components_are_treated_alike() {
    let input = on_own_vector(&each("%n# = fmul %v#, %by"));
    assert_snapshot!(tidied(|f| keep_interleaved(f, rows(), 8), &input), @"
    fn f(%0: ptr, %1: f32) {
    b0:
        %2 = query global_id 0
        %3 = mul %2, 16_i64
        %4 = offset %0, %3
        %5 = query lane 0
        %6 = mul %5, -12_i64
        %7 = offset %4, %6
        %8 = load global f32 1 [%7]
        %9 = load global f32 1 [%7 + 32]
        %10 = load global f32 1 [%7 + 64]
        %11 = load global f32 1 [%7 + 96]
        %12 = fmul %8, %1
        %13 = fmul %9, %1
        %14 = fmul %10, %1
        %15 = fmul %11, %1
        store global [%7], %12
        store global [%7 + 32], %13
        store global [%7 + 64], %14
        store global [%7 + 96], %15
        return
    }
    ");
}

#[test]
fn vectors_are_transposed_where_one_component_reaches_the_others() {
    let input = on_own_vector(&each("%n# = fmul %v#, %v0"));
    assert_eq!(tidied(|f| keep_interleaved(f, rows(), 8), &input), tidied(|_| (), &input));
}

#[test]
fn a_large_constant_joins_the_wrapping_index_into_local_memory() {
    let input = "
    fn f(%table: ptr) {
    entry:
        %id = query global_id 0
        %key = mul %id, %id
        %slot = add %key, -1700000000000_i64
        %bytes = shl %slot, 2_i64
        %at = offset %table, %bytes
        store local [%at], 0_i32
        return
    }";
    assert_snapshot!(tidied(addresses, input), @"
    fn f(%0: ptr) {
    b0:
        %1 = query global_id 0
        %2 = mul %1, %1
        %3 = trunc i32 %2
        %4 = add %3, 807403520_i32
        store local [%0 + sext %4 * 4 + -1417216], 0_i32
        return
    }
    ");
}

#[test]
fn a_uniform_difference_of_two_strides_is_not_taken_apart() {
    let input = "
    fn f(%p: ptr, %n: i32) {
    entry:
        %id = query global_id 0
        %x = trunc i32 %id
        %a = mul %x, 268435457_i32
        %b = add %a, %n
        %difference = sub.nsw %b, %a
        %bytes = sext i64 %difference
        %at = offset %p, %bytes
        store global [%at], 0_i8
        return
    }";
    // Extended apart, the two would give each masked-off lane an address of its own.
    let text = tidied(|f| lower_addresses(f, rows(), SMALL), input);
    assert_eq!(text.matches("sext").count(), 1, "{text}");
    assert!(text.contains("sub.nsw"), "{text}");
}
