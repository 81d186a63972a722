import os

import pyopencl as cl
import pytest

# Each of pytest-xdist's workers takes its share of the cores. Clift reads this at the first OpenCL call.
if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
    os.environ.setdefault("CLIFT_THREADS", str(max(1, len(os.sched_getaffinity(0)) // int(workers))))


@pytest.fixture(scope="session")
def queue() -> cl.CommandQueue:
    platform = next(it for it in cl.get_platforms() if it.name == "Clift")
    return cl.CommandQueue(cl.Context(platform.get_devices()))
