// What comes before each file of kernels for checking mode. In those, a line that a report must name, as either of its
// sides, ends in a comment with the kinds. A kind in brackets need not be reported. A kernel with no such line is correct.
//
// Each runs with 64 work-items in groups of 32. `out`, `in` and `table` hold the numbers 0 to 63; `in` is read-only.
// `fresh` has 64 elements that were never written, `shared` has 32, `nothing` is null, and `one` is 1.
#define KERNEL(name) kernel void name(global int *out, global int *in, global int *fresh, constant int *table, \
                                      local int *shared, global int *nothing, int one)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
