"""Runs a kernel on Clift through pyopencl, and checks its results."""

import numpy as np
import pyopencl as cl

platform = next(it for it in cl.get_platforms() if it.name == "Clift")
context = cl.Context(platform.get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void square(global int *p) { p[get_global_id(0)] *= p[get_global_id(0)]; }")

numbers = np.arange(1000, dtype=np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
program.build().square(queue, numbers.shape, None, buffer)
squares = np.empty_like(numbers)
cl.enqueue_copy(queue, squares, buffer)
assert (squares == numbers**2).all()
print(f"pyopencl ran a kernel on {platform.version}")
