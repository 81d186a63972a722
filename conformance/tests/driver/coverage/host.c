// An OpenCL program for the tests of coverage. Its arguments are steps, each a word and its operands.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROGRAMS = 16, NUMBERS = 1 << 16 };

static cl_device_id device;
static cl_context context;
// Steps push their programs here, and take the last ones.
static cl_program programs[MOST_PROGRAMS], header;
static int depth;
static const char *header_name;

static const char *read_file(const char *path, size_t *size) {
    char *text = calloc(1, 1 << 20);
    FILE *file = fopen(path, "rb");
    if (!file) exit(20);
    *size = fread(text, 1, 1 << 20, file);
    fclose(file);
    return text;
}

// Joins the files of a list such as `a.cl+b.cl`.
static cl_program from_source(char *paths) {
    const char *texts[MOST_PROGRAMS];
    size_t sizes[MOST_PROGRAMS], count = 0;
    for (char *path = strtok(paths, "+"); path; path = strtok(NULL, "+"), count++)
        texts[count] = read_file(path, &sizes[count]);
    return clCreateProgramWithSource(context, count, texts, sizes, NULL);
}

static void expect_built(cl_int status) {
    static char log[1 << 16];
    clGetProgramBuildInfo(programs[depth - 1], device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stdout);
    if (status) exit(21);
}

// The kernel gets a buffer that holds 0, 1, 2 and so on. This prints how much it added to them.
static void launch(const char *name, size_t items, size_t group) {
    static cl_int numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++) numbers[i] = i;
    cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    clCreateCommandQueueWithProperties(context, device, on_device, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    cl_kernel kernel = clCreateKernel(programs[depth - 1], name, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL)) exit(22);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    long change = 0;
    for (int i = 0; i < NUMBERS; i++) change += numbers[i] - i;
    printf("%s: %ld\n", name, change);
}

int main(int count, char **words) {
    setbuf(stdout, NULL);
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) exit(23);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    char options[256] = "";
    size_t size, group = 0;
    for (char **word = words + 1; *word; word++) {
        const char *step = *word;
        cl_int status;
        if (step[0] == '-') {
            // An option for the next build, compilation or link.
            strcat(strcat(options, " "), step);
            continue;
        } else if (!strcmp(step, "build")) {
            programs[depth++] = from_source(*++word);
            expect_built(clBuildProgram(programs[depth - 1], 0, NULL, options, NULL, NULL));
        } else if (!strcmp(step, "header")) {
            header_name = *++word;
            header = from_source(*++word);
        } else if (!strcmp(step, "compile")) {
            programs[depth++] = from_source(*++word);
            expect_built(clCompileProgram(programs[depth - 1], 0, NULL, options, !!header, header ? &header : NULL,
                                          header ? &header_name : NULL, NULL, NULL));
        } else if (!strcmp(step, "link")) {
            programs[0] = clLinkProgram(context, 0, NULL, options, depth, programs, NULL, NULL, &status);
            depth = 1;
            expect_built(status);
        } else if (!strcmp(step, "save")) {
            unsigned char *binary = malloc(1 << 20);
            clGetProgramInfo(programs[depth - 1], CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
            clGetProgramInfo(programs[depth - 1], CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
            FILE *file = fopen(*++word, "wb");
            fwrite(binary, 1, size, file);
            fclose(file);
        } else if (!strcmp(step, "load")) {
            const unsigned char *binary = (const unsigned char *)read_file(*++word, &size);
            programs[depth++] = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
        } else if (!strcmp(step, "load-il")) {
            const char *il = read_file(*++word, &size);
            programs[depth++] = clCreateProgramWithIL(context, il, size, NULL);
        } else if (!strcmp(step, "build-loaded")) {
            expect_built(clBuildProgram(programs[depth - 1], 0, NULL, options, NULL, NULL));
        } else if (!strcmp(step, "compile-loaded")) {
            expect_built(clCompileProgram(programs[depth - 1], 0, NULL, options, 0, NULL, NULL, NULL, NULL));
        } else if (!strcmp(step, "groups")) {
            group = atoi(*++word);
        } else if (!strcmp(step, "launch")) {
            launch(word[1], atoi(word[2]), group);
            word += 2;
        } else if (!strcmp(step, "fork")) {
            // The child takes the remaining steps, and then the parent does.
            if (fork()) wait(NULL);
        } else if (!strcmp(step, "_exit")) {
            _exit(0);
        } else if (!strcmp(step, "die")) {
            raise(SIGKILL);
        } else if (!strcmp(step, "limit-files")) {
            freopen("/dev/null", "w", stdout);
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        } else {
            exit(24);
        }
        options[0] = 0;
    }
}
