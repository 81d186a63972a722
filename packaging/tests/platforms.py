"""Prints the names of the platforms that the loader in a library lists."""

import sys
from ctypes import CDLL, byref, c_size_t, c_uint, c_void_p, create_string_buffer

CL_PLATFORM_NAME = 0x0902

loader = CDLL(sys.argv[1])
platforms, count = (c_void_p * 16)(), c_uint()
loader.clGetPlatformIDs(len(platforms), platforms, byref(count))
for platform in platforms[: count.value]:
    name = create_string_buffer(256)
    loader.clGetPlatformInfo(c_void_p(platform), CL_PLATFORM_NAME, c_size_t(len(name)), name, None)
    print(name.value.decode())
