// Conversions between opaque objects and the words that stand for them.
#pragma once

#include "generic.h"

// Overloads can differ neither in their result alone nor in a pipe's access, so these have their names spelled out.
#define WORD_OF(f, T) PRIMITIVE_CONST ulong f(T object) __asm__("_Z12__clift_word_" #f)
#define FROM_WORD(f, T) PRIMITIVE_CONST T f(ulong word) __asm__("_Z12__clift_word_" #f)
