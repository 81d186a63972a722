//! The passes that reshape control flow.

use clift_ir::{Cfg, Type};
use insta::assert_snapshot;

use super::*;
use crate::analysis::constructs::Constructs;
use crate::analysis::shapes::{Shape, Shapes};
use crate::passes::cleanup::sink::sink;
use crate::passes::lower::barriers::cut_at_barriers;
use crate::passes::lower::batches::{Batching, wrap_kernel};
use crate::passes::lower::calls::{CallCells, lower_callee, lower_calls};
use crate::passes::lower::frame::MemoryLayout;
use crate::passes::lower::unmask::copy_for_all_lanes;
use crate::passes::lower::yields::add_yields;
use crate::passes::specialize::bind::Binding;
use crate::passes::vectorize::linearize::linearize;
use crate::passes::vectorize::normalize::normalize;

fn vectorize(function: &mut Function) {
    normalize(function);
    let cfg = Cfg::new(function);
    let all = function.constant(Type::Bool, 1);
    let shapes = Shapes::new(function, &cfg, rows());
    linearize(function, &cfg, &shapes, all);
}

fn cut(function: &mut Function) {
    cut_at_barriers(function, rows(), &mut MemoryLayout::default(), 8);
}

#[test]
fn a_break_is_led_through_the_latch() {
    let input = "
    fn f(%n: i32) -> i32 {
    entry:
        jump head
    head:
        %i = phi i32 entry 0_i32, body %next
        %done = eq %i, %n
        branch %done, end, body
    body:
        %next = add %i, 1_i32
        jump head
    end:
        return %i
    }";
    assert_snapshot!(tidied(normalize, input), @"
    fn f(%0: i32) -> i32 {
    b0:
        jump b1
    b1:
        %1 = phi i32 b0 0_i32, b4 %4
        %2 = eq %1, %0
        branch %2, b2, b3
    b2:
        jump b4
    b3:
        %3 = add %1, 1_i32
        jump b4
    b4:
        %4 = phi i32 b2 unused_i32, b3 %3
        %5 = phi bool b2 false, b3 true
        branch %5, b1, b5
    b5:
        return %1
    }
    ");
}

#[test]
fn a_varying_branch_becomes_a_guard_a_mask_and_a_select() {
    let input = "
    fn f(%p: ptr, %n: i64) -> i32 {
    entry:
        %id = query global_id 0
        %c = ult %id, %n
        branch %c, then, end
    then:
        %at = offset %p, %id
        %x = load global i32 1 [%at]
        jump end
    end:
        %r = phi i32 entry 7_i32, then %x
        return %r
    }";
    assert_snapshot!(tidied(vectorize, input), @"
    fn f(%0: ptr, %1: i64) -> i32 {
    b0:
        %2 = query global_id 0
        %3 = ult %2, %1
        %4 = ballot %3
        %5 = ne %4, 0_i64
        branch %5, b1, b2
    b1:
        %6 = offset %0, %2
        %7 = load global i32 1 [%6] if %3
        %8 = select %3, %7, 7_i32
        jump b2
    b2:
        %9 = phi i32 b0 7_i32, b1 %8
        return %9
    }
    ");
}

#[test]
fn a_uniform_branch_stays() {
    let input = "
    fn f(%p: ptr, %c: bool) {
    entry:
        %id = query global_id 0
        branch %c, yes, no
    yes:
        store global [%p], %id
        jump end
    no:
        store global [%p + 8], %id
        jump end
    end:
        return
    }";
    assert_snapshot!(tidied(vectorize, input), @"
    fn f(%0: ptr, %1: bool) {
    b0:
        %2 = query global_id 0
        branch %1, b1, b2
    b1:
        store global [%0], %2
        jump b3
    b2:
        store global [%0 + 8], %2
        jump b3
    b3:
        return
    }
    ");
}

#[test]
fn a_divergent_loop_keeps_its_counter_uniform_and_each_result_as_its_lane_left() {
    let input = "
    fn f() -> i64 {
    entry:
        %id = query global_id 0
        jump loop
    loop:
        %i = phi i64 entry 0_i64, loop %next
        %next = add %i, 1_i64
        %more = ult %next, %id
        branch %more, loop, end
    end:
        return %next
    }";
    assert_snapshot!(tidied(vectorize, input), @"
    fn f() -> i64 {
    b0:
        %0 = query global_id 0
        jump b1
    b1:
        %1 = phi i64 b0 0_i64, b1 %4
        %2 = phi bool b0 true, b1 %7
        %3 = phi i64 b0 unused_i64, b1 %6
        %4 = add %1, 1_i64
        %5 = ult %4, %0
        %6 = select %2, %4, %3
        %7 = and %2, %5
        %8 = ballot %7
        %9 = ne %8, 0_i64
        branch %9, b1, b2
    b2:
        return %6
    }
    ");
}

#[test]
fn a_load_is_saved_across_a_barrier_and_an_address_computed_again() {
    let input = "
    fn f(%p: ptr) {
    entry:
        %id = query local_id 0
        %at = offset %p, %id
        %x = load local i8 1 [%at]
        barrier
        store local [%at + 1], %x
        return
    }";
    assert_snapshot!(tidied(cut, input), @"
    fn f(%0: ptr, %1: i32) -> i32 {
    b0:
        %2 = ule 2_i32, %1
        branch %2, b1, b2
    b1:
        %3 = query local_id 0
        %4 = offset %0, %3
        %5 = query frame 0
        %6 = restore i8 varying 0 %5
        store local [%4 + 1], %6
        return 0_i32
    b2:
        %7 = query local_id 0
        %8 = offset %0, %7
        %9 = load local i8 1 [%8]
        %10 = query frame 0
        save varying 0 %10, %9
        return 2_i32
    }
    ");
}

#[test]
fn a_spin_lock_yields_on_its_back_edge() {
    let input = "
    fn f(%lock: ptr) {
    entry:
        jump spin
    spin:
        %old = cmpxchg global %lock, 0_i32, 1_i32
        %taken = ne %old, 0_i32
        branch %taken, spin, end
    end:
        return
    }";
    assert_snapshot!(after(|f| add_yields(f, true, Constructs::WAITING_WITHIN_GROUP, &|_| Constructs::empty(), 1), input), @"
    fn f(%0: ptr) {
    b0:
        jump b1
    b1:
        %1 = cmpxchg global %0, 0_i32, 1_i32
        %2 = ne %1, 0_i32
        branch %2, b2, b3
    b2:
        yield
        jump b1
    b3:
        return
    }
    ");
}

#[test]
fn a_wait_for_another_group_offers_its_core_now_and_then() {
    let input = "
    fn f(%flag: ptr) {
    entry:
        jump spin
    spin:
        %seen = load volatile global i32 1 [%flag]
        barrier
        %unset = eq %seen, 0_i32
        branch %unset, spin, end
    end:
        return
    }";
    assert_snapshot!(tidied(|f| add_yields(f, true, Constructs::all(), &|_| Constructs::empty(), 8), input), @"
    fn f(%0: ptr) {
    b0:
        jump b1
    b1:
        %1 = phi i32 b0 0_i32, b4 %4
        %2 = load volatile global i32 1 [%0]
        barrier
        %3 = eq %2, 0_i32
        branch %3, b2, b5
    b2:
        %4 = add %1, 1_i32
        %5 = and %4, 15_i32
        %6 = eq %5, 0_i32
        branch %6, b3, b4
    b3:
        %7 = query lane 0
        %8 = eq %7, 0_i64
        %9 = host yield() if %8
        jump b4
    b4:
        jump b1
    b5:
        return
    }
    ");
}

#[test]
fn a_kernel_is_wrapped_in_three_loops() {
    let input = "
    fn f(%p: ptr) {
    entry:
        %id = query local_id 0
        store global [%p], %id
        return
    }";
    let batching =
        Batching { layout: BatchLayout::Rows, width: 8, step: [8, 1, 1], sizes: [None; 3], order: Default::default() };
    assert_snapshot!(tidied(|f| wrap_kernel(f, batching, &[Binding::Free], None), input), @"
    fn f(%0: ptr) {
    b0:
        %1 = load constant ptr 1 [%0]
        %2 = load constant ptr 1 [%1]
        %3 = load constant i64 1 [%0 + 56]
        %4 = load constant i64 1 [%0 + 64]
        %5 = load constant i64 1 [%0 + 72]
        jump b1
    b1:
        %6 = phi i64 b0 0_i64, b5 %15
        jump b2
    b2:
        %7 = phi i64 b1 0_i64, b4 %13
        jump b3
    b3:
        %8 = phi i64 b2 0_i64, b3 %11
        %9 = query lane 0
        %10 = add %8, %9
        store global [%2], %10
        %11 = add %8, 8_i64
        %12 = ult %11, %3
        branch %12, b3, b4
    b4:
        %13 = add %7, 1_i64
        %14 = ult %13, %4
        branch %14, b2, b5
    b5:
        %15 = add %6, 1_i64
        %16 = ult %15, %5
        branch %16, b1, b6
    b6:
        return
    }
    ");
}

#[test]
fn arguments_and_results_travel_through_the_frame() {
    let input = "
    fn f(%a: i32) -> i32 {
    entry:
        %call = call fn1(%a)
        %r = part i32 %call, 0
        return %r
    }
    fn g(%x: i32) -> i32 {
    entry:
        return %x
    }";
    let functions = parse(input).functions;
    let callee = functions.values().last().unwrap();
    let cells = |_| CallCells::new(callee, &[Shape::Strided(1)], Shape::Varying, &mut MemoryLayout::default(), 4);
    let cells = functions.keys().map(cells).collect();
    let caller = tidied(|f| lower_calls(f, &cells), input);
    let callee = tidied(|f| lower_callee(f, &cells[Func::FIRST]), &callee.to_string());
    assert_snapshot!(caller + &callee, @"
    fn f(%0: i32) -> i32 {
    b0:
        %1 = query frame 0
        save 1 0 %1, %0
        %2 = call fn1()
        %3 = restore i32 varying 16 %1
        return %3
    }
    fn g() {
    b0:
        %0 = query frame 0
        %1 = restore i32 1 0 %0
        save varying 16 %0, %1
        return
    }
    ");
}

#[test]
fn a_bounds_check_gets_an_unmasked_copy_behind_a_scalar_test_and_its_mask_sinks() {
    let input = "
    fn f(%p: ptr, %n: i64) {
    entry:
        %id = query global_id 0
        %c = ult %id, %n
        branch %c, then, end
    then:
        %at = offset %p, %id
        store global [%at], 1_i8
        jump end
    end:
        return
    }";
    let passes = |f: &mut Function| {
        vectorize(f);
        simplify(f);
        copy_for_all_lanes(f, rows(), 8, 100);
        simplify(f);
        sink(f);
    };
    assert_snapshot!(after(passes, input), @"
    fn f(%0: ptr, %1: i64) {
    b0:
        %2 = query global_id 0
        %3 = shuffle %2, 0_i32
        %4 = add %3, 7_i64
        %5 = ult %3, %4
        %6 = ult %4, %1
        %7 = and %5, %6
        branch %7, b1, b2
    b1:
        %8 = offset %0, %2
        store global [%8], 1_i8
        jump b4
    b2:
        %9 = ult %2, %1
        %10 = ballot %9
        %11 = ne %10, 0_i64
        branch %11, b3, b4
    b3:
        %12 = offset %0, %2
        store global [%12], 1_i8 if %9
        jump b4
    b4:
        return
    }
    ");
}
