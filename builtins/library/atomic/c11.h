// What the C11-style atomic functions share.
//
// Every update is sequentially consistent and every scope is the whole system, which is at least what was asked for.
#pragma once

#include "generic.h"

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define UNPARENTHESIZED(...) __VA_ARGS__

// Defines `f` and its two explicit forms with one body, which may read `order`.
#define EACH_FORM(R, f, parameters, ...)                                                   \
    BUILTIN R f parameters { memory_order order = memory_order_seq_cst; __VA_ARGS__ }      \
    BUILTIN R f##_explicit(UNPARENTHESIZED parameters, memory_order order) { __VA_ARGS__ } \
    BUILTIN R f##_explicit(UNPARENTHESIZED parameters, memory_order order, memory_scope scope) { __VA_ARGS__ }

// The object as the unsigned integer of its size.
#define WORD(SPACE, T, object) ((SPACE UNSIGNED(T) *)object)

// Stores `value` if the word holds `expected`, and gives what it held.
#define COMPARE_EXCHANGE __sync_val_compare_and_swap
