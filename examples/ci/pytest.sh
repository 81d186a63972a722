#!/bin/sh
# Installs Clift's wheel, given as a path or URL, and runs kernel tests on all cores. A kernel's bug fails the run.
set -eu

pip install --quiet "$1" pyopencl pytest pytest-xdist
clift run --check -- pytest -p no:cacheprovider --numprocesses auto "$(dirname "$0")/../pytest"
