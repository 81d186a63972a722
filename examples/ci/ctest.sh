#!/bin/sh
# Builds a CMake project in the given folder, and runs its tests on Clift. A kernel's bug fails its test.
set -eu

cmake -S "$(dirname "$0")/../ctest" -B "$1"
cmake --build "$1"
# The setting fails each guilty test. The command gathers all reports, and fails a run that checked nothing.
CLIFT_CHECK_FAIL=exit clift run --check --sarif "$1/clift.sarif" -- ctest --test-dir "$1" --output-on-failure
