//! The passes for counts of coverage.

use super::{after, tidied};
use crate::passes::lower::coverage::lower_counts;
use crate::passes::specialize::coverage::gather_counts;

#[test]
fn counts_that_are_alike_are_joined_but_not_across_a_barrier() {
    let input = "
    fn f(%c: bool) {
    entry:
        count 0 1 true
        count 1 1 %c
        fence
        count 0 2 true
        count 1 1 false
        barrier
        count 0 1 true
        return
    }";
    insta::assert_snapshot!(after(gather_counts, input), @"
    fn f(%0: bool) {
    b0:
        fence
        count 0 3 true
        count 1 1 %0
        barrier
        count 0 1 true
        return
    }
    ");
}

#[test]
fn a_batch_adds_the_number_of_its_lanes_that_count() {
    let input = "
    fn f(%mask: bool) {
    entry:
        count 0 2 true
        count 1 1 true if %mask
        return
    }";
    insta::assert_snapshot!(tidied(|f| lower_counts(f, 16), input), @"
    fn f(%0: bool) {
    b0:
        %1 = query counters 0
        %2 = load global i64 1 [%1]
        %3 = add %2, 32_i64
        store global [%1], %3
        %4 = ballot %0
        %5 = popcount %4
        %6 = load global i64 1 [%1 + 8]
        %7 = add %6, %5
        store global [%1 + 8], %7
        return
    }
    ");
}
