"""`plugin.rs` runs these under `--clift-check`. The second word of each name is what must become of the test."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

SLOW = """kernel void slow(volatile global int *p) {
    for (int i = 0; i < 100000; i++) p[get_global_id(0)] += 1;
    p[8] = 1;
}"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path("kernels.cl").read_text() + SLOW).build()


def launch(name, on=queue, **options):
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(8, np.int32))
    return cl.Kernel(program, name)(on, (8,), (8,), buffer, **options)


def in_subprocess(name, **options):
    subprocess.run(["./host", "kernels.cl", name], check=True, **options)


@pytest.fixture
def bad_setup():
    launch("overrun").wait()


@pytest.fixture
def bad_teardown():
    yield
    launch("overrun")


def test_passed_when_clean():
    launch("clean").wait()


@pytest.mark.parametrize("time", [1, 2])
def test_failure_each_time(time):
    launch("overrun").wait()


def test_failure_for_a_kernel_left_running_on_a_released_queue():
    launch("slow", on=cl.CommandQueue(context))


def test_passed_after_it():
    launch("clean").wait()


def test_passed_with_a_kernel_that_can_never_start():
    global never
    never = cl.UserEvent(context)
    launch("clean", on=cl.CommandQueue(context), wait_for=[never])


def test_failure_in_a_subprocess():
    in_subprocess("overrun")


def test_failure_in_a_subprocess_that_lost_its_environment():
    in_subprocess("overrun", env={name: os.environ[name] for name in ["OCL_ICD_VENDORS", "CLIFT_CACHE_DIR"]})


def test_passed_with_a_clean_subprocess_and_a_gap():
    in_subprocess("clean")
    subprocess.run(["./send", "gap"], check=True)


def test_failure_in_a_fixture(bad_setup):
    pass


def test_error_in_a_teardown(bad_teardown):
    pass


def test_failure_of_its_own_too():
    launch("overrun").wait()
    assert sys.maxsize < 0, "its own"


@pytest.mark.xfail
def test_failure_despite_xfail():
    launch("overrun").wait()
    raise AssertionError


def test_failure_despite_a_skip():
    launch("overrun").wait()
    pytest.skip()


class TestOldStyle(unittest.TestCase):
    def test_failure_in_a_class(self):
        launch("overrun").wait()


def test_passed_with_a_suppressed_report():
    launch("nested").wait()


@pytest.mark.clift(expect="out-of-bounds:over")
def test_passed_as_expected():
    launch("overrun").wait()


@pytest.mark.clift(expect="out-of-bounds")
def test_passed_as_expected_although_suppressed():
    in_subprocess("nested")


@pytest.mark.clift(allow=["race", "uninitialized"])
@pytest.mark.parametrize("name", ["racy", "clean"])
def test_passed_as_allowed(name):
    launch(name).wait()


@pytest.mark.clift(allow="race")
def test_failure_for_another_kind():
    launch("overrun").wait()


@pytest.mark.clift(expect="out-of-bounds")
def test_failure_for_a_missing_report():
    launch("clean").wait()


@pytest.mark.clift(allow="out-of-bound")
def test_failure_for_an_unknown_kind():
    pass


@pytest.mark.clift("out-of-bounds")
def test_error_for_a_wrong_marker():
    pass


@pytest.mark.clift(level="strict")
def test_skipped_below_its_level():
    pass
