// Builtins that clang does not declare.
//
// Parsing all these overloads would take a good part of a small build, so only programs that need them get this header.
// `DECLARED_PREFIXES` in `src/library.rs` has the start of every name here.

#define __CLIFT_DECLARE(R, f, ...) R __attribute__((overloadable, convergent)) f(__VA_ARGS__);

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define __CLIFT_FLOATS(M, f) M(float, f) M(double, f) M(half, f)
#else
#define __CLIFT_FLOATS(M, f) M(float, f) M(double, f)
#endif

#if defined(cl_khr_work_group_uniform_arithmetic) && __OPENCL_C_VERSION__ >= 200

#define __CLIFT_FOLD(T, f) __CLIFT_DECLARE(T, f, T)
#define __CLIFT_LOGICAL(f) __CLIFT_FOLD(int, f)
#define __CLIFT_BITWISE(f) __CLIFT_LOGICAL(f) __CLIFT_FOLD(uint, f) __CLIFT_FOLD(long, f) __CLIFT_FOLD(ulong, f)
#define __CLIFT_PRODUCT(f) __CLIFT_BITWISE(f) __CLIFT_FLOATS(__CLIFT_FOLD, f)

__CLIFT_PRODUCT(work_group_reduce_mul)
__CLIFT_PRODUCT(work_group_scan_inclusive_mul)
__CLIFT_PRODUCT(work_group_scan_exclusive_mul)
__CLIFT_BITWISE(work_group_reduce_and)
__CLIFT_BITWISE(work_group_scan_inclusive_and)
__CLIFT_BITWISE(work_group_scan_exclusive_and)
__CLIFT_BITWISE(work_group_reduce_or)
__CLIFT_BITWISE(work_group_scan_inclusive_or)
__CLIFT_BITWISE(work_group_scan_exclusive_or)
__CLIFT_BITWISE(work_group_reduce_xor)
__CLIFT_BITWISE(work_group_scan_inclusive_xor)
__CLIFT_BITWISE(work_group_scan_exclusive_xor)
__CLIFT_LOGICAL(work_group_reduce_logical_and)
__CLIFT_LOGICAL(work_group_scan_inclusive_logical_and)
__CLIFT_LOGICAL(work_group_scan_exclusive_logical_and)
__CLIFT_LOGICAL(work_group_reduce_logical_or)
__CLIFT_LOGICAL(work_group_scan_inclusive_logical_or)
__CLIFT_LOGICAL(work_group_scan_exclusive_logical_or)
__CLIFT_LOGICAL(work_group_reduce_logical_xor)
__CLIFT_LOGICAL(work_group_scan_inclusive_logical_xor)
__CLIFT_LOGICAL(work_group_scan_exclusive_logical_xor)

#endif

#ifdef cl_intel_subgroups

#define __CLIFT_WIDTHS(M, T, f) M(T, f) M(T##2, f) M(T##3, f) M(T##4, f) M(T##8, f) M(T##16, f)
#define __CLIFT_SHUFFLED(M, f)                                                         \
    __CLIFT_WIDTHS(M, float, f) __CLIFT_WIDTHS(M, int, f) __CLIFT_WIDTHS(M, uint, f)   \
    M(long, f) M(ulong, f) __CLIFT_FLOATS(M, f)
#define __CLIFT_ONE_SOURCE(T, f) __CLIFT_DECLARE(T, f, T, uint)
#define __CLIFT_TWO_SOURCES(T, f) __CLIFT_DECLARE(T, f, T, T, uint)
#define __CLIFT_SHUFFLE(f) __CLIFT_SHUFFLED(__CLIFT_ONE_SOURCE, f)
#define __CLIFT_SHIFT(f) __CLIFT_SHUFFLED(__CLIFT_TWO_SOURCES, f)

__CLIFT_SHUFFLE(intel_sub_group_shuffle)
__CLIFT_SHUFFLE(intel_sub_group_shuffle_xor)
__CLIFT_SHIFT(intel_sub_group_shuffle_up)
__CLIFT_SHIFT(intel_sub_group_shuffle_down)

#ifdef __opencl_c_read_write_images
#define __CLIFT_IF_READ_WRITE(declaration) declaration
#else
#define __CLIFT_IF_READ_WRITE(declaration)
#endif

#define __CLIFT_BLOCK_READ(T, f)                                                       \
    __CLIFT_DECLARE(T, f, const __global uint *)                                       \
    __CLIFT_DECLARE(T, f, __read_only image2d_t, int2)                                 \
    __CLIFT_IF_READ_WRITE(__CLIFT_DECLARE(T, f, __read_write image2d_t, int2))
#define __CLIFT_BLOCK_WRITE(T, f)                                                      \
    __CLIFT_DECLARE(void, f, __global uint *, T)                                       \
    __CLIFT_DECLARE(void, f, __write_only image2d_t, int2, T)                          \
    __CLIFT_IF_READ_WRITE(__CLIFT_DECLARE(void, f, __read_write image2d_t, int2, T))

__CLIFT_BLOCK_READ(uint, intel_sub_group_block_read)
__CLIFT_BLOCK_READ(uint2, intel_sub_group_block_read2)
__CLIFT_BLOCK_READ(uint4, intel_sub_group_block_read4)
__CLIFT_BLOCK_READ(uint8, intel_sub_group_block_read8)
__CLIFT_BLOCK_WRITE(uint, intel_sub_group_block_write)
__CLIFT_BLOCK_WRITE(uint2, intel_sub_group_block_write2)
__CLIFT_BLOCK_WRITE(uint4, intel_sub_group_block_write4)
__CLIFT_BLOCK_WRITE(uint8, intel_sub_group_block_write8)

#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
