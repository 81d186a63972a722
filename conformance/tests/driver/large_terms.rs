//! Valid indices whose terms are large, or wrap around in some lane, although their sum is small.

use clift_conformance::{Cl, Range};

use crate::back_ends::under_both_back_ends;

const ITEMS: i64 = 64;

/// Checks in each address space that `element` reads and writes element `wanted(i)`, and none where that is nothing.
///
/// `element` and `condition` see the local id `i`, the arguments `long big` and `int flag`, which is 1, and
/// `long key`, which is `big + i * 7 % 64` from memory. There are two arrays, `table` and `other`.
fn check_index(cl: &Cl, big: i64, condition: &str, element: &str, wanted: impl Fn(i64) -> Option<i64>) {
    let source = format!(
        "#define TOUCH(n) if ({condition}) {{ out[i * 6 + n] = {element}; {element} = -1; }}
        #define SHARED(n) table[i] = 100 + i; other[i] = 0; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
            TOUCH(n) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); out[i * 6 + n + 1] = table[i];
        kernel void k(global int *out, global int *memory, global const long *keys, long big, int flag) {{
            local int local_table[64], local_other[64];
            int i = get_local_id(0);
            long key = keys[i];
            {{ local int *table = local_table, *other = local_other; SHARED(0) }}
            {{ global int *table = memory, *other = memory + 64; SHARED(2) }}
            int table[64], other[64];
            for (int j = 0; j < 64 * flag; j++) table[j] = 100 + j, other[j] = 0;
            TOUCH(4)
            for (int j = 0; j < 64 * flag; j++) if (table[j] < 0) out[i * 6 + 5] += 100 + j;
        }}"
    );
    let keys: Vec<i64> = (0..ITEMS).map(|i| big.wrapping_add(i * 7 % 64)).collect();
    let out = cl.zeroed::<[i32; 6]>(ITEMS as usize);
    cl.kernel(source).run(Range::groups(64, 64), &[&out, &cl.zeroed::<i32>(128), &cl.buffer(&keys), &big, &1]);
    let row = |i: i64| {
        let read = wanted(i).map_or(0, |element| 100 + element as i32);
        let left = if (0..ITEMS).any(|writer| wanted(writer) == Some(i)) { -1 } else { 100 + i as i32 };
        [read, left, read, left, read, read]
    };
    assert_eq!(out.read(), (0..ITEMS).map(row).collect::<Vec<_>>(), "{element} with {big:#x}");
}

fn shuffled(i: i64) -> Option<i64> {
    Some(i * 7 % 64)
}

under_both_back_ends! {
    fn a_large_constant_cancels_a_loaded_key() {
        let cl = Cl::new();
        check_index(&cl, 1_700_000_000_000, "1", "table[key - 1700000000000L]", shuffled);
        check_index(&cl, 0xc0a8_0000, "1", "table[(uint)key - 0xc0a80000L]", shuffled);
        check_index(&cl, -0x7000_0000, "1", "table[(int)key + 0x70000000L]", shuffled);
        check_index(&cl, 1 << 40, "1", "(flag ? table : other)[key - (1L << 40)]", shuffled);
    }

    fn a_large_argument_cancels_a_loaded_key() {
        let cl = Cl::new();
        check_index(&cl, i64::MAX - 100, "1", "table[key - big]", shuffled);
        check_index(&cl, 0xc0a8_0000, "1", "table[(uint)key - big]", shuffled);
        check_index(&cl, 0x7fff_ffe0, "1", "table[(uint)key - big]", shuffled);
    }

    fn a_term_may_wrap_between_masked_off_and_active_lanes() {
        let cl = Cl::new();
        let from_third = |i: i64| (i >= 3).then_some(i - 3);
        check_index(&cl, -(1 << 31), "i >= 3", "table[(int)((uint)big - 3 + i) - big]", from_third);
        check_index(&cl, 1 << 31, "i >= 3", "table[((uint)big - 3 + i) - big]", from_third);
        check_index(&cl, 0, "i >= 3", "table[((uint)big - 3 + i) - big]", from_third);
        check_index(&cl, 0xffff_ffff, "i >= 3", "table[big - ((uint)big + 3 - i)]", from_third);
    }

    fn large_strides_may_cancel() {
        let cl = Cl::new();
        check_index(&cl, 0, "1", "table[i * 0x40000001L - ((long)i << 30) * flag]", Some);
        check_index(&cl, 0, "1", "table[(i * 0x40000001u + (uint)big) % 64]", Some);
        // Both sides have one stride, and wrap in different lanes.
        let difference = "table[(int)(i * 0x10000000u + (uint)big + 5 * flag) - (int)(i * 0x10000000u + (uint)big)]";
        check_index(&cl, 0x7fff_fffe, "i == 1", difference, |i| (i == 1).then_some(5));
    }
}
