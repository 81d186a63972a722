"""Compares OpenCV's OpenCL path with its CPU path. Arguments pick operations by name.

OpenCV falls back to the CPU silently, so an operation passes only if it launched a kernel. OPENCV_OPENCL_RUNTIME must
name the library built from count_launches.c. The bounds are those that other CPU drivers meet.
"""

import ctypes
import os
import sys
import time

import cv2
import numpy as np

RUNTIME = ctypes.CDLL(os.environ["OPENCV_OPENCL_RUNTIME"])
LAUNCHES = ctypes.c_long.in_dll(RUNTIME, "launches")

# The methods of cv2.ocl.Device, and the cl_device_info that each reports.
NUMBERS = {
    "maxComputeUnits": 0x1002, "maxWorkItemDims": 0x1003, "maxWorkGroupSize": 0x1004,
    "preferredVectorWidthChar": 0x1006, "preferredVectorWidthShort": 0x1007, "preferredVectorWidthInt": 0x1008,
    "preferredVectorWidthLong": 0x1009, "preferredVectorWidthFloat": 0x100A, "preferredVectorWidthDouble": 0x100B,
    "maxClockFrequency": 0x100C, "addressBits": 0x100D, "maxReadImageArgs": 0x100E, "maxWriteImageArgs": 0x100F,
    "maxMemAllocSize": 0x1010, "image2DMaxWidth": 0x1011, "image2DMaxHeight": 0x1012, "image3DMaxWidth": 0x1013,
    "image3DMaxHeight": 0x1014, "image3DMaxDepth": 0x1015, "imageSupport": 0x1016, "maxParameterSize": 0x1017,
    "maxSamplers": 0x1018, "memBaseAddrAlign": 0x1019, "singleFPConfig": 0x101B, "globalMemCacheType": 0x101C,
    "globalMemCacheLineSize": 0x101D, "globalMemCacheSize": 0x101E, "globalMemSize": 0x101F,
    "maxConstantBufferSize": 0x1020, "maxConstantArgs": 0x1021, "localMemType": 0x1022, "localMemSize": 0x1023,
    "errorCorrectionSupport": 0x1024, "profilingTimerResolution": 0x1025, "endianLittle": 0x1026, "available": 0x1027,
    "compilerAvailable": 0x1028, "executionCapabilities": 0x1029, "doubleFPConfig": 0x1032, "halfFPConfig": 0x1033,
    "preferredVectorWidthHalf": 0x1034, "hostUnifiedMemory": 0x1035, "nativeVectorWidthChar": 0x1036,
    "nativeVectorWidthShort": 0x1037, "nativeVectorWidthInt": 0x1038, "nativeVectorWidthLong": 0x1039,
    "nativeVectorWidthFloat": 0x103A, "nativeVectorWidthDouble": 0x103B, "nativeVectorWidthHalf": 0x103C,
    "linkerAvailable": 0x103E, "imageMaxBufferSize": 0x1040, "imageMaxArraySize": 0x1041, "printfBufferSize": 0x1049,
    "type": 0x1000,
}  # fmt: skip
TEXTS = {
    "name": 0x102B, "vendorName": 0x102C, "driverVersion": 0x102D, "version": 0x102F, "extensions": 0x1030,
    "OpenCL_C_Version": 0x103D,
}  # fmt: skip


def device_info(name):
    platform, device, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
    value = ctypes.create_string_buffer(1 << 16)
    assert RUNTIME.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0
    assert RUNTIME.clGetDeviceIDs(platform, ctypes.c_uint64(2), 1, ctypes.byref(device), None) == 0
    RUNTIME.clGetDeviceInfo(device, name, ctypes.c_size_t(len(value)), value, ctypes.byref(size))
    return value.raw[: size.value]


def wrong_queries():
    device = cv2.ocl.Device.getDefault()
    expected = {method: int.from_bytes(device_info(name), "little") for method, name in NUMBERS.items()}
    expected |= {method: device_info(name)[:-1].decode() for method, name in TEXTS.items()}
    expected["imageFromBufferSupport"] = True
    return [method for method, value in expected.items() if getattr(device, method)() != value]


def scene():
    """Soft texture under hard-edged shapes, at a size that no vector width divides."""
    rng = np.random.default_rng(1)
    picture = cv2.resize(rng.integers(0, 256, (31, 41, 3), np.uint8), (322, 243), interpolation=cv2.INTER_CUBIC)
    for x, y, w, h, *color in rng.integers([0, 0, 8, 8, 0, 0, 0], [300, 220, 40, 40, 256, 256, 256], (40, 7)).tolist():
        cv2.rectangle(picture, (x, y), (x + w, y + h), color, -1)
    return picture


COLOR = scene()
RGBA = cv2.cvtColor(COLOR, cv2.COLOR_BGR2BGRA)
GRAY = cv2.cvtColor(COLOR, cv2.COLOR_BGR2GRAY)
MOVED = np.roll(GRAY, (1, 2), (0, 1))
FLOAT = GRAY.astype(np.float32) / 255
# Only a picture taller than the largest group gets the tiled Laplacian kernel.
TALL = np.tile(GRAY, (3, 1))
EVEN = np.ascontiguousarray(GRAY[:240, :320])
SQUARE = np.random.default_rng(2).random((256, 256), np.float32)
PATCH = np.ascontiguousarray(FLOAT[50:62, 70:82])
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
SHARPEN = np.float32([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
TURN = cv2.getRotationMatrix2D((160, 120), 20, 1.1)
TILT = np.float64([[1, 0.1, -5], [0.05, 1, 3], [2e-4, 1e-4, 1]])
MAPS = [np.float32(axis * 0.75 + 3.25) for axis in np.meshgrid(np.arange(322), np.arange(243))]
CORNERS = cv2.goodFeaturesToTrack(GRAY[20:-20, 20:-20], 40, 0.05, 10).reshape(1, -1, 2) + 20
TABLE = np.uint8(255 - np.arange(256))


def plain(value):
    return np.float64(value.get() if isinstance(value, cv2.UMat) else value)


def positions(keypoints):
    return sorted(keypoint.pt for keypoint in keypoints)


def tracked(before, after, points):
    return cv2.calcOpticalFlowPyrLK(before, after, points, None)[0]


def flow(before, after):
    return cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 2, 15, 2, 5, 1.1, 0)


# Name: the greatest difference allowed, the operation, and its inputs.
OPERATIONS = {
    "blur": (0, lambda a: cv2.blur(a, (5, 5)), COLOR),
    "sqrBoxFilter": (1e-4, lambda a: cv2.sqrBoxFilter(a, cv2.CV_32F, (3, 3)), FLOAT),
    "GaussianBlur": (1, lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), COLOR),
    "medianBlur": (0, lambda a: cv2.medianBlur(a, 5), GRAY),
    "bilateralFilter": (1, lambda a: cv2.bilateralFilter(a, 5, 30, 3), GRAY),
    "filter2D": (0, lambda a: cv2.filter2D(a, -1, SHARPEN), COLOR),
    "Sobel": (0, lambda a: cv2.Sobel(a, cv2.CV_16S, 1, 0), GRAY),
    "Scharr": (1e-5, lambda a: cv2.Scharr(a, cv2.CV_32F, 0, 1), FLOAT),
    "Laplacian3": (0, lambda a: cv2.Laplacian(a, cv2.CV_16S, ksize=3), GRAY),
    "Laplacian5": (0, lambda a: cv2.Laplacian(a, cv2.CV_16S, ksize=5), TALL),
    "pyrDown": (1, cv2.pyrDown, COLOR),
    "pyrUp": (1, cv2.pyrUp, GRAY),
    "toGray": (0, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY), COLOR),
    "toHSV": (0, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), COLOR),
    "toLab": (0, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2Lab), COLOR),
    "fromNV12": (0, lambda a: cv2.cvtColor(a, cv2.COLOR_YUV2BGR_NV12), EVEN),
    "threshold": (0, lambda a: cv2.threshold(a, 120, 255, cv2.THRESH_BINARY)[1], GRAY),
    "LUT": (0, cv2.LUT, COLOR, TABLE),
    "resizeLinear": (1, lambda a: cv2.resize(a, (500, 333)), COLOR),
    "resizeSampled": (1, lambda a: cv2.resize(a, (500, 333)), np.ascontiguousarray(RGBA[:, :320])),
    "resizeArea": (0, lambda a: cv2.resize(a, (100, 77), interpolation=cv2.INTER_AREA), COLOR),
    "warpAffine": (3, lambda a: cv2.warpAffine(a, TURN, (322, 243)), COLOR),
    "warpPerspective": (5, lambda a: cv2.warpPerspective(a, TILT, (322, 243)), COLOR),
    "remap": (1, lambda a, x, y: cv2.remap(a, x, y, cv2.INTER_LINEAR), GRAY, *MAPS),
    "flip": (0, lambda a: cv2.flip(a, -1), COLOR),
    "transpose": (0, cv2.transpose, RGBA),
    "copyMakeBorder": (0, lambda a: cv2.copyMakeBorder(a, 3, 4, 5, 6, cv2.BORDER_REFLECT), COLOR),
    "erode": (0, lambda a: cv2.erode(a, DISC), GRAY),
    "dilate": (0, lambda a: cv2.dilate(a, None, iterations=2), RGBA),
    "morphologyEx": (0, lambda a: cv2.morphologyEx(a, cv2.MORPH_GRADIENT, DISC), GRAY),
    "calcHist": (0, lambda a: cv2.calcHist([a], [0], None, [256], [0, 256]), GRAY),
    "equalizeHist": (0, cv2.equalizeHist, GRAY),
    "CLAHE": (1, lambda a: cv2.createCLAHE(2.0, (8, 8)).apply(a), EVEN),
    "integral": (0, cv2.integral, GRAY),
    "addWeighted": (0, lambda a, b: cv2.addWeighted(a, 0.3, b, 0.7, 2), GRAY, MOVED),
    "exp": (1e-6, cv2.exp, FLOAT),
    "phase": (1e-3, cv2.phase, FLOAT - 0.4, FLOAT[::-1] - 0.6),
    "sumElems": (0, cv2.sumElems, COLOR),
    "countNonZero": (0, cv2.countNonZero, GRAY & 1),
    "minMaxLoc": (0, lambda a: cv2.minMaxLoc(a)[:2], SQUARE),
    "reduce": (0, lambda a: cv2.reduce(a, 1, cv2.REDUCE_MAX), GRAY),
    "Canny": (0, lambda a: cv2.Canny(a, 60, 150), GRAY),
    "cornerHarris": (1e-6, lambda a: cv2.cornerHarris(a, 3, 3, 0.04), GRAY),
    "FAST": (0, lambda a: positions(cv2.FastFeatureDetector_create(20).detect(a)), GRAY),
    "ORB": (0, lambda a: positions(cv2.ORB_create(100).detect(a)), GRAY),
    "matchTemplate": (1e-3, lambda a, b: cv2.matchTemplate(a, b, cv2.TM_CCORR_NORMED), FLOAT, PATCH),
    "goodFeatures": (0, lambda a: cv2.goodFeaturesToTrack(a, 30, 0.05, 10), GRAY),
    "PyrLK": (1e-2, tracked, GRAY, MOVED, CORNERS),
    "Farneback": (2.25, flow, GRAY, MOVED),
    "dft": (1e-2, lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT), SQUARE),
    "gemm": (1e-3, lambda a, b, c: cv2.gemm(a, b, 1, c, 0.5), SQUARE, SQUARE.T.copy(), SQUARE),
}


def passes(name):
    bound, operation, *inputs = OPERATIONS[name]
    cv2.ocl.setUseOpenCL(False)
    expected = plain(operation(*inputs))
    cv2.ocl.setUseOpenCL(True)
    before, start = LAUNCHES.value, time.perf_counter()
    result = plain(operation(*map(cv2.UMat, inputs)))
    launches, seconds = LAUNCHES.value - before, time.perf_counter() - start
    same_size = result.size == expected.size > 0
    difference = np.abs(result.ravel() - expected.ravel()).max() if same_size else np.inf
    print(f"{name:16} {launches:3} launches {seconds:7.3f} s  differs by {difference:g} of {bound:g}", flush=True)
    return launches > 0 and difference <= bound


if __name__ == "__main__":
    assert cv2.ocl.useOpenCL(), "OpenCV does not use the device"
    failures = wrong_queries() + [name for name in sys.argv[1:] or OPERATIONS if not passes(name)]
    sys.exit(f"failed: {' '.join(failures)}" if failures else 0)
