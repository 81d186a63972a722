//! Loops that retry an update, and loops that only leaders run.

use super::{after, rows, tidied};
use crate::passes::specialize::rereads::load_before_exchanges;
use crate::passes::vectorize::normalize::normalize;
use crate::passes::vectorize::turns::run_in_turns;

/// `%own` differs between lanes and `%p` does not.
fn retry(pointer: &str, added: i32) -> String {
    format!(
        "fn f(%p: ptr) {{
        entry:
            %id = query global_id 0
            %own = offset %p, %id
            jump again
        again:
            %old = atomic add global {pointer}, {added}_i32
            %new = mul %old, %old
            %found = cmpxchg global {pointer}, %old, %new
            %same = eq %found, %old
            branch %same, done, again
        done:
            return
        }}"
    )
}

fn in_turns(input: &str) -> String {
    let pass = |function: &mut _| {
        normalize(function);
        run_in_turns(function, rows());
    };
    tidied(pass, input)
}

#[test]
fn only_an_atomic_that_changes_nothing_becomes_a_load() {
    assert!(after(load_before_exchanges, &retry("%p", 0)).contains("load volatile global"));
    assert!(after(load_before_exchanges, &retry("%p", 1)).contains("atomic add"));
}

#[test]
fn lanes_retry_in_turns_only_where_they_share_the_address() {
    assert!(in_turns(&retry("%p", 0)).contains("ballot"));
    assert!(!in_turns(&retry("%own", 0)).contains("ballot"));
}

#[test]
fn a_loop_becomes_scalar_only_where_few_lanes_run_it_and_need_no_others() {
    let is_scalar = |rank_bits: i64, more: &str| {
        let input = format!(
            "fn f(%p: ptr, %more: bool) {{
            entry:
                %id = query global_id 0
                %own = offset %p, %id
                %rank = and %id, {rank_bits}_i64
                %leads = eq %rank, 0_i64
                branch %leads, again, done
            again:
                store global [%own], 1_i8
                {more}
                branch %more, again, done
            done:
                return
            }}"
        );
        in_turns(&input).contains("shuffle")
    };
    assert!(is_scalar(31, ""));
    assert!(!is_scalar(3, ""));
    assert!(!is_scalar(31, "barrier"));
}
