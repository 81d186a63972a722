// Go as a host, through cgo. It needs every handler to run on a signal stack, and preempts its threads with signals.
package main

/*
#cgo LDFLAGS: -lOpenCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
*/
import "C"

import (
	"fmt"
	"unsafe"
)

const source = "kernel void put(global int *p, long at) { p[at + get_global_id(0)] = get_global_id(0); }"
const count = 10000

// put gives the sum of what the kernel wrote, or the status if it failed.
func put(device C.cl_device_id, at int64) int {
	text, items := C.CString(source), C.size_t(count)
	context := C.clCreateContext(nil, 1, &device, nil, nil, nil)
	queue := C.clCreateCommandQueue(context, device, 0, nil)
	program := C.clCreateProgramWithSource(context, 1, &text, nil, nil)
	C.clBuildProgram(program, 0, nil, nil, nil, nil)
	kernel := C.clCreateKernel(program, C.CString("put"), nil)
	buffer := C.clCreateBuffer(context, 0, 4*count, nil, nil)
	C.clSetKernelArg(kernel, 0, 8, unsafe.Pointer(&buffer))
	C.clSetKernelArg(kernel, 1, 8, unsafe.Pointer(&at))
	C.clEnqueueNDRangeKernel(queue, kernel, 1, nil, &items, nil, 0, nil, nil)
	numbers := make([]int32, count)
	sum := int(C.clEnqueueReadBuffer(queue, buffer, 1, 0, 4*count, unsafe.Pointer(&numbers[0]), 0, nil, nil))
	if sum == 0 {
		for _, number := range numbers {
			sum += int(number)
		}
	}
	return sum
}

func main() {
	var platform C.cl_platform_id
	var device C.cl_device_id
	C.clGetPlatformIDs(1, &platform, nil)
	C.clGetDeviceIDs(platform, C.CL_DEVICE_TYPE_ALL, 1, &device, nil)
	known, room := 0, make([]byte, 65536)
	for name := C.cl_uint(0x1000); name < 0x1080; name++ {
		if C.clGetDeviceInfo(device, name, 65536, unsafe.Pointer(&room[0]), nil) == 0 {
			known++
		}
	}
	fmt.Println(known, "properties")

	sums, right := make(chan int), true
	for round := 0; round < 16; round++ {
		go func() { sums <- put(device, 0) }()
	}
	for round := 0; round < 16; round++ {
		right = <-sums == count*(count-1)/2 && right
	}
	if right {
		fmt.Println("sums are right")
	}
	fmt.Println("the fault gave", put(device, 1<<50))
	defer func() {
		if recover() != nil {
			fmt.Println("our own fault was caught")
		}
	}()
	var nowhere *int
	fmt.Println(*nowhere)
}
