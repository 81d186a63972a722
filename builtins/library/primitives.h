// What the library may ask of the compiler. The front end turns each of these calls into one operation of the kernel
// IR, where `ir/src/op.rs` defines it.
//
// Arithmetic needs no primitive: operators, `__builtin_elementwise_*` and the LLVM intrinsics and atomic instructions
// that clang makes of other `__builtin_*` calls are all translated. An `fmuladd` is fused exactly where the CPU has FMA,
// and a cast from floating point to integer saturates and gives zero for NaN.
//
// The driver's own functions are not here: `abi/host.h` declares them.
#pragma once

#define PRIMITIVE_CONST __attribute__((const, nothrow))
#define PRIMITIVE_CONVERGENT __attribute__((convergent, nothrow))

// Any dimension may be given. Above 2, ids and offsets are 0 and sizes are 1.
PRIMITIVE_CONST ulong __clift_global_id(uint dimension);
PRIMITIVE_CONST ulong __clift_local_id(uint dimension);
PRIMITIVE_CONST ulong __clift_group_id(uint dimension);
PRIMITIVE_CONST ulong __clift_global_size(uint dimension);
PRIMITIVE_CONST ulong __clift_local_size(uint dimension);
PRIMITIVE_CONST ulong __clift_enqueued_local_size(uint dimension);
PRIMITIVE_CONST ulong __clift_num_groups(uint dimension);
PRIMITIVE_CONST ulong __clift_global_offset(uint dimension);

PRIMITIVE_CONST ulong __clift_work_dim(void);
PRIMITIVE_CONST ulong __clift_sub_group_size(void);
PRIMITIVE_CONST ulong __clift_sub_group_id(void);
PRIMITIVE_CONST ulong __clift_sub_group_local_id(void);
PRIMITIVE_CONST ulong __clift_has_fma(void);
PRIMITIVE_CONST local void *__clift_group_scratch(void);
PRIMITIVE_CONST void *__clift_local_start(void);
PRIMITIVE_CONST void *__clift_local_end(void);
PRIMITIVE_CONST void *__clift_private_start(void);
PRIMITIVE_CONST void *__clift_private_end(void);
PRIMITIVE_CONST global void *__clift_environment(void);

// Declares `__clift_word` for an opaque type, such as an image or a sampler: it gives the 64 bits that stand for the
// object. LLVM has no cast that does. Each overload's name starts with `_Z12__clift_word`.
#define PRIMITIVE_WORD(T) PRIMITIVE_CONST __attribute__((overloadable)) ulong __clift_word(T object)

// The first word of an opaque argument's descriptor: a constant once the kernel is specialized for a launch.
PRIMITIVE_CONST ulong __clift_key(const global void *descriptor);

// A weight of linear filtering, as precise as the device holds it. The front end's `passes/inexact.rs` answers this one.
PRIMITIVE_CONST float __clift_filter_weight(float weight);

// `Exponent`, `Mantissa` and `Scale`, which `ir/src/operators.rs` defines for only some operands.
PRIMITIVE_CONST float __clift_exponent32(float x);
PRIMITIVE_CONST double __clift_exponent64(double x);
PRIMITIVE_CONST float __clift_mantissa32(float x);
PRIMITIVE_CONST double __clift_mantissa64(double x);
PRIMITIVE_CONST float __clift_scale32(float x, float power);
PRIMITIVE_CONST double __clift_scale64(double x, double power);

// The upper half of a 64-bit product.
PRIMITIVE_CONST long __clift_smulhi(long a, long b);
PRIMITIVE_CONST ulong __clift_umulhi(ulong a, ulong b);

PRIMITIVE_CONVERGENT void __clift_barrier(void);

// A sub-group runs in lockstep, so it needs no barrier of its own beyond one that stops the optimizer.
PRIMITIVE_CONVERGENT void __clift_sub_group_barrier(void);
PRIMITIVE_CONVERGENT ulong __clift_ballot(bool predicate);
PRIMITIVE_CONVERGENT uint __clift_shuffle32(uint value, uint lane);
PRIMITIVE_CONVERGENT ulong __clift_shuffle64(ulong value, uint lane);
