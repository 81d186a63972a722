#!/bin/sh
# Builds a CMake project in the given folder, and runs its tests on Clift. A kernel's bug fails its test.
set -eu

cmake -S "$(dirname "$0")/../ctest" -B "$1"
cmake --build "$1"
ctest --test-dir "$1" --output-on-failure
