"""Makes two calls that fail. `PyDLL` holds the interpreter's lock during a call, and `CDLL` releases it."""

import ctypes


def ask(opencl: ctypes.CDLL) -> None:
    platform = ctypes.c_void_p()
    opencl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    opencl.clGetPlatformInfo(platform, 1, ctypes.c_size_t(0), None, None)


ask(ctypes.PyDLL("libOpenCL.so.1"))
ask(ctypes.CDLL("libOpenCL.so.1"))
