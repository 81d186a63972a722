// Builtins that clang does not declare, or only in later versions of the language.
//
// A program gets only those that it uses and does not declare itself, so its own functions may have these names. When
// a source fails for want of NAME, and `__CLIFT_FOR_NAME` is defined here, it is compiled again after this header and
// `__CLIFT_FOR_NAME(NAME)`. The front end defines `__CLIFT_DEFAULT_STANDARD` if the options have no `-cl-std`.

#define __CLIFT_DECLARE(R, f, ...) R __attribute__((overloadable, convergent)) f(__VA_ARGS__);

#ifdef cl_khr_fp64
#define __CLIFT_DOUBLES(M, f) M(double, f)
#else
#define __CLIFT_DOUBLES(M, f)
#endif
#ifdef cl_khr_fp16
#define __CLIFT_FLOATS(M, f) M(float, f) __CLIFT_DOUBLES(M, f) M(half, f)
#else
#define __CLIFT_FLOATS(M, f) M(float, f) __CLIFT_DOUBLES(M, f)
#endif
#define __CLIFT_WIDTHS(M, T, f) M(T, f) M(T##2, f) M(T##3, f) M(T##4, f) M(T##8, f) M(T##16, f)
#define __CLIFT_INTEGERS(M, f) M(int, f) M(uint, f) M(long, f) M(ulong, f)

#define __CLIFT_FOLD(T, f) __CLIFT_DECLARE(T, f, T)
#define __CLIFT_LOGICAL(f) __CLIFT_FOLD(int, f)
#define __CLIFT_BITWISE(f) __CLIFT_INTEGERS(__CLIFT_FOLD, f)
#define __CLIFT_ARITHMETIC(f) __CLIFT_BITWISE(f) __CLIFT_FLOATS(__CLIFT_FOLD, f)

#if !defined(__OPENCL_CPP_VERSION__) && __OPENCL_C_VERSION__ < 200

// OpenCL C 1.x has no enumeration of scopes, so a barrier takes a number, under the name of its later form.
#define __CLIFT_SCOPED_BARRIER(f, mangled)                       \
    __CLIFT_DECLARE(void, f, cl_mem_fence_flags)                 \
    void __attribute__((overloadable, convergent)) f(cl_mem_fence_flags, uint) __asm__(mangled);
#define __CLIFT_SCOPE(f, scope)                  \
    enum { f = __OPENCL_MEMORY_SCOPE_##scope };  \
    __CLIFT_SCOPED_BARRIER(sub_group_barrier, "_Z17sub_group_barrierj12memory_scope")

#define __CLIFT_FOR_memory_scope(f) typedef uint f;
#define __CLIFT_FOR_memory_scope_work_item(f) __CLIFT_SCOPE(f, WORK_ITEM)
#define __CLIFT_FOR_memory_scope_sub_group(f) __CLIFT_SCOPE(f, SUB_GROUP)
#define __CLIFT_FOR_memory_scope_work_group(f) __CLIFT_SCOPE(f, WORK_GROUP)
#define __CLIFT_FOR_memory_scope_device(f) __CLIFT_SCOPE(f, DEVICE)
#define __CLIFT_FOR_memory_scope_all_svm_devices(f) __CLIFT_SCOPE(f, ALL_SVM_DEVICES)
#define __CLIFT_FOR_memory_scope_all_devices(f) __CLIFT_SCOPE(f, ALL_SVM_DEVICES)
#define __CLIFT_FOR_CLK_IMAGE_MEM_FENCE(f) enum { f = 4 };

#ifdef cl_khr_subgroups
#define __CLIFT_FOR_get_enqueued_num_sub_groups(f) __CLIFT_DECLARE(uint, f, void)
#endif

#ifdef __CLIFT_DEFAULT_STANDARD

#define __CLIFT_BROADCAST(T, f)              \
    __CLIFT_DECLARE(T, f, T, size_t)         \
    __CLIFT_DECLARE(T, f, T, size_t, size_t) \
    __CLIFT_DECLARE(T, f, T, size_t, size_t, size_t)
#define __CLIFT_BOTH_SIGNS(T, f) __CLIFT_WIDTHS(__CLIFT_FOLD, T, f) __CLIFT_WIDTHS(__CLIFT_FOLD, u##T, f)

#define __CLIFT_FOR_ctz(f) \
    __CLIFT_BOTH_SIGNS(char, f) __CLIFT_BOTH_SIGNS(short, f) __CLIFT_BOTH_SIGNS(int, f) __CLIFT_BOTH_SIGNS(long, f)
#define __CLIFT_FOR_get_enqueued_local_size(f) __CLIFT_DECLARE(size_t, f, uint)
#define __CLIFT_FOR_get_global_linear_id(f) __CLIFT_DECLARE(size_t, f, void)
#define __CLIFT_FOR_get_local_linear_id(f) __CLIFT_DECLARE(size_t, f, void)
#define __CLIFT_FOR_work_group_barrier(f) __CLIFT_SCOPED_BARRIER(f, "_Z18work_group_barrierj12memory_scope")
#define __CLIFT_FOR_work_group_broadcast(f) __CLIFT_INTEGERS(__CLIFT_BROADCAST, f) __CLIFT_FLOATS(__CLIFT_BROADCAST, f)
#define __CLIFT_FOR_work_group_all __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_any __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_reduce_add __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_inclusive_add __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_exclusive_add __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_reduce_min __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_inclusive_min __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_exclusive_min __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_reduce_max __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_inclusive_max __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_exclusive_max __CLIFT_ARITHMETIC

#endif
#endif

#ifdef cl_khr_work_group_uniform_arithmetic

#define __CLIFT_FOR_work_group_reduce_mul __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_inclusive_mul __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_scan_exclusive_mul __CLIFT_ARITHMETIC
#define __CLIFT_FOR_work_group_reduce_and __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_scan_inclusive_and __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_scan_exclusive_and __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_reduce_or __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_scan_inclusive_or __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_scan_exclusive_or __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_reduce_xor __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_scan_inclusive_xor __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_scan_exclusive_xor __CLIFT_BITWISE
#define __CLIFT_FOR_work_group_reduce_logical_and __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_scan_inclusive_logical_and __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_scan_exclusive_logical_and __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_reduce_logical_or __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_scan_inclusive_logical_or __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_scan_exclusive_logical_or __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_reduce_logical_xor __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_scan_inclusive_logical_xor __CLIFT_LOGICAL
#define __CLIFT_FOR_work_group_scan_exclusive_logical_xor __CLIFT_LOGICAL

#endif

#ifdef cl_khr_async_work_group_copy_fence
#define __CLIFT_FOR_async_work_group_copy_fence(f) __CLIFT_DECLARE(void, f, cl_mem_fence_flags)
#endif

#ifdef cl_khr_extended_async_copies

#define __CLIFT_BOX_COPY(f, ...)                                                                        \
    __CLIFT_DECLARE(event_t, f, __local void *, size_t, const __global void *, __VA_ARGS__, event_t)    \
    __CLIFT_DECLARE(event_t, f, __global void *, size_t, const __local void *, __VA_ARGS__, event_t)
#define __CLIFT_SIZES size_t, size_t, size_t

#define __CLIFT_FOR_async_work_group_copy_2D2D(f) __CLIFT_BOX_COPY(f, __CLIFT_SIZES, __CLIFT_SIZES)
#define __CLIFT_FOR_async_work_group_copy_3D3D(f) __CLIFT_BOX_COPY(f, __CLIFT_SIZES, __CLIFT_SIZES, __CLIFT_SIZES)

#endif

#ifdef cl_intel_subgroups

#define __CLIFT_SHUFFLED(M, f)                                                         \
    __CLIFT_WIDTHS(M, float, f) __CLIFT_WIDTHS(M, int, f) __CLIFT_WIDTHS(M, uint, f)   \
    M(long, f) M(ulong, f) __CLIFT_FLOATS(M, f)
#define __CLIFT_ONE_SOURCE(T, f) __CLIFT_DECLARE(T, f, T, uint)
#define __CLIFT_TWO_SOURCES(T, f) __CLIFT_DECLARE(T, f, T, T, uint)
#define __CLIFT_SHUFFLE(f) __CLIFT_SHUFFLED(__CLIFT_ONE_SOURCE, f)
#define __CLIFT_SHIFT(f) __CLIFT_SHUFFLED(__CLIFT_TWO_SOURCES, f)

#define __CLIFT_FOR_intel_sub_group_shuffle __CLIFT_SHUFFLE
#define __CLIFT_FOR_intel_sub_group_shuffle_xor __CLIFT_SHUFFLE
#define __CLIFT_FOR_intel_sub_group_shuffle_up __CLIFT_SHIFT
#define __CLIFT_FOR_intel_sub_group_shuffle_down __CLIFT_SHIFT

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

#define __CLIFT_FOR_intel_sub_group_block_read(f) __CLIFT_BLOCK_READ(uint, f)
#define __CLIFT_FOR_intel_sub_group_block_read2(f) __CLIFT_BLOCK_READ(uint2, f)
#define __CLIFT_FOR_intel_sub_group_block_read4(f) __CLIFT_BLOCK_READ(uint4, f)
#define __CLIFT_FOR_intel_sub_group_block_read8(f) __CLIFT_BLOCK_READ(uint8, f)
#define __CLIFT_FOR_intel_sub_group_block_write(f) __CLIFT_BLOCK_WRITE(uint, f)
#define __CLIFT_FOR_intel_sub_group_block_write2(f) __CLIFT_BLOCK_WRITE(uint2, f)
#define __CLIFT_FOR_intel_sub_group_block_write4(f) __CLIFT_BLOCK_WRITE(uint4, f)
#define __CLIFT_FOR_intel_sub_group_block_write8(f) __CLIFT_BLOCK_WRITE(uint8, f)

#endif
