// The JVM as a host, through JNA. It handles SIGSEGV itself, for null checks and safepoints.

import com.sun.jna.*;
import com.sun.jna.ptr.*;
import java.util.stream.IntStream;

public class Host {
    static final NativeLibrary CL = NativeLibrary.getInstance("libOpenCL.so.1");
    static final String SOURCE = "kernel void put(global int *p, long at) { p[at + get_global_id(0)] = get_global_id(0); }";
    static final int COUNT = 10_000;

    static int call(String name, Object... arguments) {
        return CL.getFunction(name).invokeInt(arguments);
    }

    static Pointer make(String name, Object... arguments) {
        return CL.getFunction(name).invokePointer(arguments);
    }

    /** Gives the sum of what the kernel wrote, or the status if it failed. */
    static int put(Pointer device, long at) {
        Pointer context = make("clCreateContext", null, 1, new Pointer[] {device}, null, null, null);
        Pointer queue = make("clCreateCommandQueue", context, device, 0L, null);
        Pointer program = make("clCreateProgramWithSource", context, 1, new String[] {SOURCE}, null, null);
        call("clBuildProgram", program, 0, null, "", null, null);
        Pointer kernel = make("clCreateKernel", program, "put", null);
        Pointer buffer = make("clCreateBuffer", context, 0L, 4L * COUNT, null, null);
        call("clSetKernelArg", kernel, 0, 8L, new Pointer[] {buffer});
        call("clSetKernelArg", kernel, 1, 8L, new long[] {at});
        call("clEnqueueNDRangeKernel", queue, kernel, 1, null, new long[] {COUNT}, null, 0, null, null);
        int[] numbers = new int[COUNT];
        int status = call("clEnqueueReadBuffer", queue, buffer, 1, 0L, 4L * COUNT, numbers, 0, null, null);
        return status == 0 ? IntStream.of(numbers).sum() : status;
    }

    static Pointer firstCore(Pointer platform, Pointer device) {
        final long byCounts = 0x4051;
        Pointer address = make("clGetExtensionFunctionAddressForPlatform", platform, "clCreateSubDevicesEXT");
        PointerByReference part = new PointerByReference();
        Function.getFunction(address).invokeInt(new Object[] {device, new long[] {byCounts, 1, 0, 0}, 1, part, null});
        return part.getValue();
    }

    static int length(String text) {
        return text.length();
    }

    public static void main(String[] arguments) {
        PointerByReference platform = new PointerByReference(), found = new PointerByReference();
        call("clGetPlatformIDs", 1, platform, null);
        call("clGetDeviceIDs", platform.getValue(), 0xffffffffL, 1, found, null);
        Pointer device = found.getValue();
        long known = IntStream.range(0x1000, 0x1080)
            .filter(name -> call("clGetDeviceInfo", device, name, 65536L, new byte[65536], null) == 0).count();
        System.out.println(known + " properties");

        Pointer[] devices = {device, firstCore(platform.getValue(), device)};
        if (IntStream.range(0, 16).parallel().allMatch(round -> put(devices[round % 2], 0) == COUNT * (COUNT - 1) / 2))
            System.out.println("sums are right");
        System.out.println("the fault gave " + put(device, 1L << 50));
        try {
            // Compiled code checks for null by faulting.
            for (int round = 1_000_000; ; round--) length(round > 0 ? "" : null);
        } catch (NullPointerException expected) {
            System.out.println("our own fault was caught");
        }
    }
}
