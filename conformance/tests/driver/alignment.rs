//! Variables lie where their `aligned` attribute says, even if that is more than a page.

use clift_conformance::{Child, Cl, Range};

use crate::back_ends::under_both_back_ends;

const SOURCE: &str = "
    #define ALIGNED __attribute__((aligned(ALIGN)))
    constant char first = 1;
    constant int fixed[2] ALIGNED = {2, 3};
    global int changing[2] ALIGNED = {4, 5};
    global int *global pointer = changing + 1;
    __attribute__((noinline)) ulong in_helper(int value, global int *sum) {
        volatile int own ALIGNED = value;
        *sum += own;
        return (ulong)&own;
    }
    kernel void k(global ulong *addresses, global int *sums, int one) {
        local char before;
        local int shared[8] ALIGNED;
        int own[2] ALIGNED;
        int i = get_global_id(0), me = get_local_id(0);
        own[one] = i, shared[me] = me;
        if (me == 0) before = (&first)[one - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] = own[one] + shared[7 - me] + before + fixed[one] + *pointer;
        global ulong *mine = addresses + 5 * i;
        mine[0] = (ulong)fixed, mine[1] = (ulong)changing, mine[2] = (ulong)shared, mine[3] = (ulong)own;
        mine[4] = in_helper(100, sums + i);
    }";

fn check_alignments() {
    let cl = Cl::new();
    for align in [64, 8192, 1 << 16, 1 << 20] {
        let kernel = cl.build(SOURCE, &format!("-cl-std=CL3.0 -DALIGN={align}")).only_kernel();
        let (addresses, sums) = (cl.zeroed::<u64>(5 * 24), cl.zeroed::<i32>(24));
        kernel.run(Range::groups(24, 8), &[&addresses, &sums, &1]);
        let excess: Vec<_> = addresses.read().iter().map(|address| address % align).collect();
        assert_eq!(excess, [0; 5 * 24], "aligned({align})");
        assert_eq!(sums.read(), (0..24).map(|i| i + 7 - i % 8 + 109).collect::<Vec<_>>());
    }
}

under_both_back_ends! {
    fn variables_in_every_address_space_are_aligned() {
        check_alignments();
    }
}

#[test]
fn variables_are_aligned_at_any_lane_count_and_raise_no_report() {
    let settings = [("CLIFT_LANES", "1"), ("CLIFT_LANES", "64"), ("CLIFT_CHECK", "1")];
    for outcome in settings.map(|(name, value)| Child::new().env(name, value).run(check_alignments)) {
        outcome.assert_success();
        assert_eq!(outcome.stderr, "");
    }
}
