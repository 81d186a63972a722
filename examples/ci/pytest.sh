#!/bin/sh
# Installs Clift's wheel, given as a path or URL, and runs kernel tests on all cores. A kernel's bug fails its test.
# The results go into the folder that is named next, or else into `reports`.
set -eu
reports=${2:-reports}
mkdir -p "$reports"

pip install --quiet "$1" pyopencl pytest pytest-xdist
pytest --clift-check --clift-sarif="$reports/clift.sarif" --junit-xml="$reports/junit.xml" \
    -p no:cacheprovider --numprocesses auto "$(dirname "$0")/../pytest"
