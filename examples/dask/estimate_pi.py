"""Estimates pi on Dask workers, which each run pyopencl on Clift: `python estimate_pi.py [SCHEDULER_ADDRESS]`.

A worker on another machine needs the wheel, and `CLIFT_THREADS` if it shares that machine with others.
"""

import os
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array
from distributed import Client

PARTS, ROWS, WORKERS = 8, 1024, 2
SOURCE = """
kernel void count_inside(global uint *counts, uint side) {
    ulong y = get_global_id(0), inside = 0;
    for (ulong x = 0; x < side; x++) inside += x * x + y * y < (ulong)side * side;
    counts[y - get_global_offset(0)] = inside;
}
"""


def count_inside(part: int) -> int:
    """Counts the points of one band of a grid that lie in a quarter circle."""
    platform = next(it for it in cl.get_platforms() if it.name == "Clift")
    queue = cl.CommandQueue(cl.Context(platform.get_devices()))
    counts = cl.array.empty(queue, ROWS, np.uint32)
    kernel = cl.Program(queue.context, SOURCE).build().count_inside
    kernel(queue, (ROWS,), None, counts.data, np.uint32(PARTS * ROWS), global_offset=(part * ROWS,))
    return int(counts.get().sum())


def connect(address: str | None) -> Client:
    if address:
        return Client(address)
    share = max(1, len(os.sched_getaffinity(0)) // WORKERS)
    return Client(n_workers=WORKERS, threads_per_worker=1, dashboard_address=None, env={"CLIFT_THREADS": str(share)})


if __name__ == "__main__":
    with connect(sys.argv[1] if sys.argv[1:] else None) as client:
        inside = sum(client.gather(client.map(count_inside, range(PARTS))))
    print(f"pi is about {4 * inside / (PARTS * ROWS) ** 2:.4f}")
