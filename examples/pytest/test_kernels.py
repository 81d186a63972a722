import os

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

GROUP = 64
SOURCE = """
kernel void group_sums(global const int *numbers, uint count, global int *sums, local int *partial) {
    size_t i = get_global_id(0), item = get_local_id(0);
    partial[item] = i < count ? numbers[i] : 0;
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) partial[item] += partial[item + step];
    }
    if (item == 0) sums[get_group_id(0)] = partial[0];
}
"""


@pytest.mark.parametrize("count", [1, 63, 64, 65, 100_000])
def test_group_sums_add_up(queue, count):
    numbers = cl.array.arange(queue, 1, count + 1, dtype=np.int32)
    sums = cl.array.empty(queue, -(-count // GROUP), np.int32)
    kernel = cl.Program(queue.context, SOURCE).build().group_sums
    kernel(queue, (sums.size * GROUP,), (GROUP,), numbers.data, np.uint32(count), sums.data, cl.LocalMemory(4 * GROUP))
    assert sums.get().sum() == count * (count + 1) // 2


def test_workers_do_not_oversubscribe_the_cores(queue):
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    assert queue.device.max_compute_units * workers <= max(workers, len(os.sched_getaffinity(0)))
