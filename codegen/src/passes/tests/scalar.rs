//! The passes that see one work-item's arithmetic.

use insta::assert_snapshot;

use super::*;
use crate::analysis::summary::Summaries;
use crate::passes::cleanup::hoist::hoist;
use crate::passes::lower::halves::expand_halves;
use crate::passes::lower::schedule::schedule_for_pressure;
use crate::passes::specialize::bind::{Binding, bind_arguments, bind_target, load_keys};
use crate::passes::specialize::expand::expand;
use crate::passes::specialize::inline::inline_round;
use crate::passes::vectorize::compares::narrow_compares;
use crate::passes::vectorize::division::lower_divisions;
use crate::passes::vectorize::inductions::rebase_pointers;

#[test]
fn simplify_folds_a_branch_with_its_phi_and_numbers_values() {
    let input = "
    fn f(%a: i32) -> i32 {
    entry:
        %x = mul %a, %a
        %c = slt 1_i32, 2_i32
        branch %c, yes, no
    yes:
        %y = mul %a, %a
        jump end
    no:
        jump end
    end:
        %p = phi i32 yes %y, no 0_i32
        %r = add %p, %x
        return %r
    }";
    assert_snapshot!(after(simplify, input), @"
    fn f(%0: i32) -> i32 {
    b0:
        %1 = mul %0, %0
        %2 = add %1, %1
        return %2
    }
    ");
}

#[test]
fn simplify_spells_a_widened_int_one_way() {
    let input = "
    fn f(%a: i64) -> i64, i64 {
    entry:
        %high = shl %a, 32_i64
        %signed = ashr %high, 30_i64
        %unsigned = and %a, 4294967295_i64
        return %signed, %unsigned
    }";
    assert_snapshot!(after(simplify, input), @"
    fn f(%0: i64) -> i64, i64 {
    b0:
        %1 = trunc i32 %0
        %2 = sext i64 %1
        %3 = shl %2, 2_i64
        %4 = zext i64 %1
        return %3, %4
    }
    ");
}

#[test]
fn a_bound_sampler_and_key_become_constants_and_a_free_key_a_load() {
    let input = "
    fn f(%sampler: ptr, %image: ptr, %other: ptr) -> ptr, i64, i64, i64 {
    entry:
        %known = key %image
        %free = key %other
        %fma = query has_fma 0
        return %sampler, %known, %free, %fma
    }";
    let bind = |f: &mut Function| {
        bind_arguments(f, &[Binding::Fixed(18), Binding::Key(7), Binding::Free]);
        bind_target(f, true, 8);
        load_keys(f);
    };
    assert_snapshot!(tidied(bind, input), @"
    fn f(%0: ptr, %1: ptr, %2: ptr) -> ptr, i64, i64, i64 {
    b0:
        %3 = load constant i64 1 [%2]
        return 18_ptr, 7_i64, %3, 1_i64
    }
    ");
}

#[test]
fn inlined_code_takes_the_line_of_its_call() {
    let input = "
    fn f(%a: i32) -> i32 {
    entry:
        %call = call fn1(%a, 3_i32) @ 12 5
        %r = part i32 %call, 0
        return %r
    }
    fn g(%x: i32, %y: i32) -> i32 {
    entry:
        %z = xor %x, %y
        return %z
    }";
    let functions = parse(input).functions;
    let summaries = Summaries::new(&functions, Func::FIRST);
    assert_snapshot!(tidied(|f| assert!(inline_round(f, &functions, &summaries)), input), @"
    fn f(%0: i32) -> i32 {
    b0:
        %1 = xor %0, 3_i32 @ 12 5
        return %1
    }
    ");
}

#[test]
fn unsigned_division_checks_only_for_zero() {
    let input = "
    fn f(%a: i32, %b: i32) -> i32 {
    entry:
        %q = udiv %a, %b
        return %q
    }";
    assert_snapshot!(after(|f| lower_divisions(f, rows()), input), @"
    fn f(%0: i32, %1: i32) -> i32 {
    b0:
        %2 = umax %1, 1_i32
        %3 = udiv %0, %2
        return %3
    }
    ");
}

#[test]
fn signed_division_checks_for_overflow_too() {
    let input = "
    fn f(%a: i32, %b: i32) -> i32 {
    entry:
        %q = srem %a, %b
        return %q
    }";
    assert_snapshot!(after(|f| lower_divisions(f, rows()), input), @"
    fn f(%0: i32, %1: i32) -> i32 {
    b0:
        %2 = eq %1, 0_i32
        %3 = eq %0, -2147483648_i32
        %4 = eq %1, -1_i32
        %5 = and %3, %4
        %6 = or %2, %5
        %7 = select %6, 1_i32, %1
        %8 = srem %0, %7
        return %8
    }
    ");
}

#[test]
fn division_by_a_constant_is_a_multiplication() {
    let input = "
    fn f(%a: i32) -> i32 {
    entry:
        %q = udiv %a, 10_i32
        return %q
    }";
    assert_snapshot!(after(|f| lower_divisions(f, rows()), input), @"
    fn f(%0: i32) -> i32 {
    b0:
        %1 = umulhi %0, -858993459_i32
        %2 = lshr %1, 3_i32
        return %2
    }
    ");
}

#[test]
fn a_narrow_shift_is_done_in_32_bits_with_its_count_wrapped() {
    let input = "
    fn f(%a: i8, %n: i8) -> i8 {
    entry:
        %r = ashr %a, %n
        return %r
    }";
    assert_snapshot!(after(|f| expand(f, true), input), @"
    fn f(%0: i8, %1: i8) -> i8 {
    b0:
        %2 = sext i32 %0
        %3 = sext i32 %1
        %4 = and %3, 7_i32
        %5 = ashr %2, %4
        %6 = trunc i8 %5
        return %6
    }
    ");
}

#[test]
fn contraction_follows_the_cpu() {
    let input = "
    fn f(%a: f32) -> f32 {
    entry:
        %r = muladd %a, %a, 1.0_f32
        return %r
    }";
    assert_snapshot!(after(|f| expand(f, true), input) + &after(|f| expand(f, false), input), @"
    fn f(%0: f32) -> f32 {
    b0:
        %1 = fma %0, %0, 1.0_f32
        return %1
    }
    fn f(%0: f32) -> f32 {
    b0:
        %1 = fmul %0, %0
        %2 = fadd %1, 1.0_f32
        return %2
    }
    ");
}

#[test]
fn an_id_is_compared_in_32_bits_with_a_clamped_limit() {
    let input = "
    fn f(%n: i64) -> bool {
    entry:
        %id = query global_id 0
        %c = ult %id, %n
        return %c
    }";
    assert_snapshot!(after(|f| narrow_compares(f, rows(), SMALL), input), @"
    fn f(%0: i64) -> bool {
    b0:
        %1 = query global_id 0
        %2 = trunc i32 %1
        %3 = umin %0, 2147483647_i64
        %4 = trunc i32 %3
        %5 = slt %2, %4
        return %5
    }
    ");
}

#[test]
fn hoisting_leaves_a_conditional_load_in_its_loop() {
    let input = "
    fn f(%p: ptr, %q: ptr, %c: bool) {
    entry:
        jump head
    head:
        %always = load constant i32 1 [%p]
        branch %c, arm, latch
    arm:
        %sometimes = load constant i32 1 [%q]
        %pure = mul %always, 3_i32
        store global [%q], %sometimes, %pure
        jump latch
    latch:
        branch %c, head, end
    end:
        return
    }";
    assert_snapshot!(after(hoist, input), @"
    fn f(%0: ptr, %1: ptr, %2: bool) {
    b0:
        %3 = load constant i32 1 [%0]
        %4 = mul %3, 3_i32
        jump b1
    b1:
        branch %2, b2, b3
    b2:
        %5 = load constant i32 1 [%1]
        store global [%1], %5, %4
        jump b3
    b3:
        branch %2, b1, b4
    b4:
        return
    }
    ");
}

#[test]
fn a_varying_division_by_a_uniform_number_is_a_multiplication_of_doubles() {
    let input = "
    fn f(%n: i32) -> i32 {
    entry:
        %id = query global_id 0
        %i = trunc i32 %id
        %q = sdiv %i, %n
        return %q
    }";
    assert_snapshot!(after(|f| lower_divisions(f, rows()), input), @"
    fn f(%0: i32) -> i32 {
    b0:
        %1 = query global_id 0
        %2 = trunc i32 %1
        %3 = umax %0, 1_i32
        %4 = stof f64 %2
        %5 = stof f64 %3
        %6 = fdiv 1.0000000000009095_f64, %5
        %7 = fmul %4, %6
        %8 = ftrunc %7
        %9 = fadd %8, 6755399441055744.0_f64
        %10 = bits i64 %9
        %11 = trunc i32 %10
        return %11
    }
    ");
}

#[test]
fn a_varying_pointer_with_a_uniform_step_keeps_its_start() {
    let input = "
    fn f(%base: ptr, %step: i64, %again: bool) -> ptr {
    entry:
        %id = query global_id 0
        %scattered = mul %id, %id
        %start = offset %base, %scattered
        jump loop
    loop:
        %p = phi ptr entry %start, loop %next
        %next = offset %p, %step
        branch %again, loop, exit
    exit:
        return %next
    }";
    assert_snapshot!(after(|f| rebase_pointers(f, rows()), input), @"
    fn f(%0: ptr, %1: i64, %2: bool) -> ptr {
    b0:
        %3 = query global_id 0
        %4 = mul %3, %3
        %5 = offset %0, %4
        jump b1
    b1:
        %6 = phi i64 b0 0_i64, b1 %9
        %7 = offset %5, %6
        %8 = offset %7, %1
        %9 = add %6, %1
        branch %2, b1, b2
    b2:
        return %8
    }
    ");
}

#[test]
fn chains_take_turns_only_where_the_registers_cannot_hold_them_all() {
    const CHAINS: usize = 16;
    let mut input = "fn f(%p: ptr) {\nentry:\n%id = query global_id 0\n%own = offset %p, %id\n".to_owned();
    input.extend((0..CHAINS).map(|chain| format!("%v{chain} = load global i32 1 [%own + {}]\n", 4 * chain)));
    input.extend((0..7 * CHAINS).map(|at| format!("%v{} = xor %v{at}, {}_i32\n", at + CHAINS, at % CHAINS)));
    input += "return\n}";
    // The chain of each operation is its constant.
    let first_turn = |room| {
        let text = after(|f| schedule_for_pressure(f, rows(), room), &input);
        let chains = text.lines().filter(|line| line.contains("xor")).filter_map(|line| line.split(", ").nth(1));
        chains.take(CHAINS).collect::<std::collections::HashSet<_>>().len()
    };
    assert_eq!(first_turn(32), 4);
    assert_eq!(first_turn(256), CHAINS);
}

#[test]
fn a_half_is_widened_with_integer_operations() {
    let input = "
    fn f(%h: i16) -> f32 {
    entry:
        %x = fromhalf f32 %h
        return %x
    }";
    assert_snapshot!(after(expand_halves, input), @"
    fn f(%0: i16) -> f32 {
    b0:
        %1 = zext i32 %0
        %2 = and %1, 32767_i32
        %3 = shl %2, 13_i32
        %4 = slt %2, 31744_i32
        %5 = select %4, 939524096_i32, 1879048192_i32
        %6 = add %3, %5
        %7 = stof f32 %2
        %8 = fmul %7, 5.9604645e-8_f32
        %9 = bits i32 %8
        %10 = slt %2, 1024_i32
        %11 = select %10, %9, %6
        %12 = xor %1, %2
        %13 = shl %12, 16_i32
        %14 = or %11, %13
        %15 = bits f32 %14
        return %15
    }
    ");
}

#[test]
fn a_float_is_rounded_to_a_half_with_integer_operations() {
    let input = "
    fn f(%x: f32) -> i16 {
    entry:
        %h = tohalf i16 %x
        return %h
    }";
    assert_snapshot!(after(expand_halves, input), @"
    fn f(%0: f32) -> i16 {
    b0:
        %1 = bits i32 %0
        %2 = and %1, 2147483647_i32
        %3 = lshr %2, 13_i32
        %4 = and %3, 1_i32
        %5 = add %2, -939520001_i32
        %6 = add %5, %4
        %7 = lshr %6, 13_i32
        %8 = smin %7, 31744_i32
        %9 = bits f32 %2
        %10 = fadd %9, 0.5_f32
        %11 = bits i32 %10
        %12 = sub %11, 1056964608_i32
        %13 = slt %2, 947912704_i32
        %14 = select %13, %12, %8
        %15 = and %3, 511_i32
        %16 = or %15, 32256_i32
        %17 = slt %2, 2139095041_i32
        %18 = select %17, %14, %16
        %19 = xor %1, %2
        %20 = lshr %19, 16_i32
        %21 = or %18, %20
        %22 = trunc i16 %21
        return %22
    }
    ");
}
