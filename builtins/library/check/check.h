// What checking mode's code shares with `runtime/src/check`. The front end inserts the calls, and they are all inlined:
// parameters that describe an access are constants then, so most branches here fold away.
//
// A `label` has the number of a site in its low half and that of an object in its high half.
#pragma once

#include "work_item.h"

#define CHECK __attribute__((always_inline))

enum { NOWHERE, ANYWHERE };

// An object is a row of words: its address; the bytes before that address, and from it on, which may be read, and
// written; its shadow cells and the bytes between their planes; and a byte for each of its own that is set once that
// has a value. The last three are zero where there is nothing to find.
enum { OBJECT_WORDS = 7 };

typedef struct {
    constant ulong *objects;
    // Zero, but the optimizer cannot know.
    ulong zero;
    // How far a thread's own shadow lies before its local memory, and the bytes between its planes.
    ulong thread_shadow, local_plane;
    // The stamps of this launch's work-items. No earlier launch used them, so shadow needs no clearing.
    uint first_stamp, stamp_count;
} Launch;

HELPER constant Launch *launch(void) { return *(constant Launch *constant *)(ulong)__clift_environment(); }
