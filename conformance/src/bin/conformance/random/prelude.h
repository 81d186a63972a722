// What a random kernel needs beyond OpenCL C. The reference defines the macros at the end otherwise.
#define PARAMETERS global const uchar *bytes, global const float *floats, global const double *doubles, int items, ulong noise
#define INPUTS bytes, floats, doubles, items, noise
#define ID(d) (get_global_id(d) - get_global_offset(d))
#define LINEAR_ID ((ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0))
#define NARROW_ID (((int)ID(2) * (int)get_global_size(1) + (int)ID(1)) * (int)get_global_size(0) + (int)ID(0))
#define LOCAL_ID ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
#define GROUP_SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define GROUP_ID ((get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0))
#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define CONVERT(type, value) convert_##type(value)
#define COUNT(count, mask) (count)
#define LOCAL_VARIABLE local
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define MISALIGNMENT(address, bytes) ((address) % (bytes))
#define SUB_GROUP_SIZE(size) __attribute__((intel_reqd_sub_group_size(size)))
#define POLL(value) (value)
#endif
