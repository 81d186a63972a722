"""A small project whose tests pass although its kernels have two bugs. `pytest --clift-check` finds both."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

KERNELS = Path(__file__).with_name("kernels")


@pytest.fixture(scope="session")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture
def run(queue):
    """Runs a kernel as one work-group, with a work-item for each pixel of a row."""

    def run(file, name, pixels):
        source = (KERNELS / "common.cl").read_text() + (KERNELS / file).read_text()
        kernel = cl.Kernel(cl.Program(queue.context, source).build(), name)
        row = cl.array.to_device(queue, np.array(pixels, np.float32))
        out = cl.array.to_device(queue, np.zeros(row.shape, np.float32))
        kernel(queue, row.shape, row.shape, row.data, np.int32(row.size), out.data)
        return out.get().tolist()

    return run
