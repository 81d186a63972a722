// Times a frame that a kernel changes through sharing, against OpenGL's own read and write of it. Usage: cost SYSTEM
#include "gl_host.h"
#include <time.h>

enum { WIDTH = 1920, HEIGHT = 1080, WARM_UP = 100, ROUNDS = 301 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double median(double *times) {
    qsort(times + WARM_UP, ROUNDS, sizeof *times, compare);
    return times[WARM_UP + ROUNDS / 2];
}

int main(int count, char **arguments) {
    start(arguments[1]);
    unsigned char *pixels = pattern(1, 4 * WIDTH * HEIGHT);
    GLuint texture = new_rgba_texture(WIDTH, HEIGHT, pixels);
    cl_mem image = MAKE(clCreateFromGLTexture, context, CL_MEM_READ_WRITE, GL_TEXTURE_2D, 0, texture);
    cl_kernel paint = with(build("kernel void k(write_only image2d_t image) {"
                                 "    int2 at = (int2)(get_global_id(0), get_global_id(1));"
                                 "    write_imagef(image, at, (float4)(at.x / 1920.0f, at.y / 1080.0f, 0, 1));"
                                 "}"), image, NULL);

    // The two take turns, so that both meet the same load on the machine.
    static double by_gl[WARM_UP + ROUNDS], by_sharing[WARM_UP + ROUNDS];
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        double began = milliseconds();
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        glFinish();
        double between = milliseconds();
        ACQUIRE(image);
        LAUNCH(paint, WIDTH, HEIGHT, 1);
        RELEASE(image);
        OK(clFinish(queue));
        by_gl[round] = between - began;
        by_sharing[round] = milliseconds() - between;
    }
    SAME_BYTES(pixels + 4 * WIDTH * HEIGHT - 4, "\xff\xff\0\xff", 4);
    double gl = median(by_gl), sharing = median(by_sharing);
    printf("%s: OpenGL %.2f ms, sharing %.2f ms, ratio %.2f\n", arguments[1], gl, sharing, sharing / gl);
}
