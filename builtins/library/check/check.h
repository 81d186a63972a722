// What the checks have in common. The front end inserts the calls to them, and they are all inlined: parameters that
// describe an access are constants then, so most branches in them fold away.
//
// `abi/src/check.rs` defines the tables that they read, and the words site, object, stamp, label, mark and tag.
#pragma once

#include "abi/check.h"
#include "abi/host.h"
#include "work_item.h"

#define CHECK __attribute__((always_inline))

HELPER constant LaunchHeader *launch(void) {
    return ((constant EnvironmentHead *)(ulong)__clift_environment())->checks;
}
