// Moves stars with OpenCL, draws them with OpenGL from the same buffer, and saves the frame. It needs no display, and
// nothing here is particular to Clift.
//
//     cc galaxy.c -o galaxy -lOpenCL -lEGL -lOpenGL && clift run -- ./galaxy galaxy.ppm
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>

enum { STARS = 50000, STEPS = 150, SIDE = 512 };

typedef struct {
    float x, y, speed_x, speed_y;
} Star;

// The pull towards the centre gives all orbits the same speed. Inner stars so go round sooner, and a bar winds up.
static const char *source =
    "kernel void move(global float4 *stars) {\n"
    "    float4 star = stars[get_global_id(0)];\n"
    "    const float time = 0.02f;\n"
    "    star.zw -= time * star.xy / (dot(star.xy, star.xy) + 0.001f);\n"
    "    star.xy += time * star.zw;\n"
    "    stars[get_global_id(0)] = star;\n"
    "}\n";

static void require(int holds, const char *step) {
    if (!holds) {
        fprintf(stderr, "%s failed\n", step);
        exit(1);
    }
}

// A number between -1 and 1, and most often near 0.
static float scatter(void) { return (float)rand() / RAND_MAX - (float)rand() / RAND_MAX; }

static GLuint make_stars(void) {
    static Star stars[STARS];
    for (int i = 0; i < STARS; i++) {
        float x = 0.9f * scatter();
        stars[i] = (Star){x, 0.08f * scatter(), 0.1f * scatter(), (x < 0 ? -1 : 1) + 0.1f * scatter()};
    }
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof stars, stars, GL_DYNAMIC_DRAW);
    return buffer;
}

static void simulate(GLuint buffer) {
    cl_platform_id platform;
    cl_device_id device;
    require(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, "finding a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS, "finding a device");
    cl_context_properties properties[] = {
        CL_GL_CONTEXT_KHR, (cl_context_properties)eglGetCurrentContext(),
        CL_EGL_DISPLAY_KHR, (cl_context_properties)eglGetCurrentDisplay(),
        0,
    };
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, NULL);
    require(context != NULL, "sharing with OpenGL");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS, "building the kernel");
    cl_kernel move = clCreateKernel(program, "move", NULL);
    cl_mem stars = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, NULL);
    require(stars && clSetKernelArg(move, 0, sizeof stars, &stars) == CL_SUCCESS, "sharing the buffer");

    // Between the acquire and the release, the buffer is OpenCL's.
    glFinish();
    cl_int status = clEnqueueAcquireGLObjects(queue, 1, &stars, 0, NULL, NULL);
    for (int step = 0; step < STEPS; step++)
        status |= clEnqueueNDRangeKernel(queue, move, 1, NULL, &(size_t){STARS}, NULL, 0, NULL, NULL);
    status |= clEnqueueReleaseGLObjects(queue, 1, &stars, 0, NULL, NULL);
    require(status == CL_SUCCESS && clFinish(queue) == CL_SUCCESS, "moving the stars");

    clReleaseMemObject(stars);
    clReleaseKernel(move);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

// Each star of the bound buffer adds a little light to its pixel.
static void draw(void) {
    GLuint framebuffer, frame;
    glGenRenderbuffers(1, &frame);
    glBindRenderbuffer(GL_RENDERBUFFER, frame);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, frame);
    glViewport(0, 0, SIDE, SIDE);
    glClear(GL_COLOR_BUFFER_BIT);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    glColor3f(0.16f, 0.2f, 0.35f);
    glEnableClientState(GL_VERTEX_ARRAY);
    glVertexPointer(2, GL_FLOAT, sizeof(Star), NULL);
    glDrawArrays(GL_POINTS, 0, STARS);
}

static void save(const char *path) {
    static unsigned char pixels[SIDE][SIDE][3];
    glReadPixels(0, 0, SIDE, SIDE, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    FILE *file = fopen(path, "wb");
    require(file != NULL, "opening the picture");
    fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
    // OpenGL's first row is the lowest.
    for (int row = SIDE - 1; row >= 0; row--)
        fwrite(pixels[row], sizeof pixels[row], 1, file);
    require(fclose(file) == 0, "saving the picture");
}

int main(int count, char **arguments) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "starting EGL");
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    require(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "starting OpenGL");

    simulate(make_stars());
    draw();
    save(count > 1 ? arguments[1] : "galaxy.ppm");
    return 0;
}
