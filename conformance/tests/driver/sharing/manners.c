// Errors, the order of the two APIs' commands, and what the driver leaves alone. Usage: manners SYSTEM CASE
#include "gl_host.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void wrong_objects_get_their_errors(void) {
    GLuint texture = new_rgba_texture(8, 8, NULL), renderbuffer = NEW(Renderbuffers);
    REFUSED(CL_INVALID_GL_OBJECT, "99 is no buffer", clCreateFromGLBuffer, context, 0, 99);
    REFUSED(CL_INVALID_GL_OBJECT, "no data store", clCreateFromGLBuffer, context, 0, new_buffer(0, NULL));
    REFUSED(CL_INVALID_VALUE, "flags", clCreateFromGLBuffer, context, CL_MEM_HOST_NO_ACCESS, new_buffer(4, NULL));
    REFUSED(CL_INVALID_GL_OBJECT, "99 is no texture", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, 99);
    REFUSED(CL_INVALID_GL_OBJECT, "not of the target", clCreateFromGLTexture, context, 0, GL_TEXTURE_3D, 0, texture);
    REFUSED(CL_INVALID_VALUE, "texture_target", clCreateFromGLTexture, context, 0, GL_TEXTURE_CUBE_MAP, 0, texture);
    REFUSED(CL_INVALID_VALUE, "texture_target", clCreateFromGLTexture3D, context, 0, GL_TEXTURE_2D, 0, texture);
    REFUSED(CL_INVALID_MIP_LEVEL, "not from 0 to 3", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 4, texture);
    REFUSED(CL_INVALID_GL_OBJECT, "lacks a level", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 1, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
    REFUSED(CL_INVALID_GL_OBJECT, "needs the mipmap levels 0 to 3", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    if (!is_embedded)
        REFUSED(CL_INVALID_MIP_LEVEL, "not from 1 to 3", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);

    texture = new_texture(GL_TEXTURE_2D);
    REFUSED(CL_INVALID_GL_OBJECT, "has no pixels", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGB8, 8, 8);
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "0x8051", clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);
    texture = new_texture(GL_TEXTURE_CUBE_MAP);
    glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    REFUSED(CL_INVALID_GL_OBJECT, "faces differ", clCreateFromGLTexture, context, 0, GL_TEXTURE_CUBE_MAP_POSITIVE_X, 0, texture);

    REFUSED(CL_INVALID_GL_OBJECT, "no renderbuffer", clCreateFromGLRenderbuffer, context, 0, renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    REFUSED(CL_INVALID_GL_OBJECT, "no storage", clCreateFromGLRenderbuffer, context, 0, renderbuffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 8, 8);
    REFUSED(CL_INVALID_OPERATION, "multisampled", clCreateFromGLRenderbuffer, context, 0, renderbuffer);

    cl_mem plain = MAKE(clCreateBuffer, context, 0, 4, NULL);
    cl_mem shared = MAKE(clCreateFromGLBuffer, context, 0, new_buffer(4, NULL));
    EQUAL(clEnqueueAcquireGLObjects(queue, 1, &plain, PLAIN), CL_INVALID_GL_OBJECT);
    EQUAL(clEnqueueAcquireGLObjects(queue, 0, &shared, PLAIN), CL_INVALID_VALUE);
    EQUAL(clGetGLTextureInfo(shared, CL_GL_MIPMAP_LEVEL, 4, &status, NULL), CL_INVALID_GL_OBJECT);
    OK(clEnqueueAcquireGLObjects(queue, 0, NULL, PLAIN));
    EQUAL(glGetError(), GL_NO_ERROR);
}

static void a_deleted_or_resized_object_is_not_touched(void) {
    GLuint buffer = new_buffer(64, NULL), texture = new_rgba_texture(8, 8, NULL);
    cl_mem shared = MAKE(clCreateFromGLBuffer, context, 0, buffer);
    glDeleteBuffers(1, &buffer);
    EQUAL(clEnqueueAcquireGLObjects(queue, 1, &shared, PLAIN), CL_INVALID_GL_OBJECT);
    EQUAL(!strstr(sentence, "deleted or changed"), false);

    // The texture grows after the acquire is enqueued, and before it runs.
    cl_mem image = MAKE(clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);
    cl_event gate = MAKE(clCreateUserEvent, context), acquired;
    OK(clEnqueueAcquireGLObjects(queue, 1, &image, 1, &gate, &acquired));
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 2048, 2048, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glFinish();
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(clWaitForEvents(1, &acquired), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EQUAL(INFO(cl_int, clGetEventInfo, acquired, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_INVALID_GL_OBJECT);
}

static int x_errors;
static int count_x_error(Display *display, XErrorEvent *error) { return ++x_errors; }

static cl_int status_with(int index, intptr_t value, intptr_t further_name, intptr_t further_value) {
    cl_context_properties list[9] = {[6] = further_name, further_value};
    memcpy(list, properties, 6 * sizeof *list);
    list[index] = value;
    clCreateContext(list, 1, &device, NULL, NULL, &status);
    return status;
}

static void wrong_contexts_get_their_errors(void) {
    XSetErrorHandler(count_x_error);
    static char no_context[4096];
    intptr_t ours = (intptr_t)gl_context, other_display = x_display ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR;
    EQUAL(status_with(3, (intptr_t)no_context, 0, 0), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    EQUAL(status_with(5, 0, 0, 0), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    EQUAL(status_with(3, ours, other_display, 1), CL_INVALID_OPERATION);
    EQUAL(status_with(3, ours, CL_WGL_HDC_KHR, 1), CL_INVALID_OPERATION);
    EQUAL(status_with(3, ours, CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE), CL_INVALID_PROPERTY);
    EQUAL(status_with(3, ours, other_display, 0), CL_SUCCESS);

    __auto_type ask = EXTENSION(clGetGLContextInfoKHR);
    EQUAL(INFO(cl_device_id, ask, properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR), device);
    EQUAL(INFO(cl_device_id, ask, properties, CL_DEVICES_FOR_GL_CONTEXT_KHR), device);
    EQUAL(ask(properties, CL_CONTEXT_DEVICES, 0, NULL, &(size_t){0}), CL_INVALID_VALUE);
    properties[3] = (intptr_t)no_context;
    EQUAL(ask(properties, CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, NULL, &(size_t){0}), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    EQUAL(x_errors, 0);
    EQUAL(XSetErrorHandler(NULL), count_x_error);
}

// The program's own settings would garble a transfer that used its context.
static void the_programs_state_is_untouched(void) {
    GLuint texture = new_rgba_texture(8, 8, pattern(1, 256)), bound = new_rgba_texture(1, 1, NULL);
    GLuint buffer = new_buffer(4096, NULL);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    glPixelStorei(GL_PACK_ROW_LENGTH, 3);
    glEnable(0x1234);

    cl_mem image = MAKE(clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);
    ACQUIRE(image);
    EXCHANGE(image, ZERO, ((size_t[]){8, 8, 1}), pattern(1, 256), pattern(2, 256), 256);
    RELEASE(image);
    OK(clReleaseMemObject(image) | clReleaseCommandQueue(queue) | clReleaseContext(context));

    EQUAL(x_display ? (void *)glXGetCurrentContext() : eglGetCurrentContext(), gl_context);
    EQUAL(glGetError(), GL_INVALID_ENUM);
    GLint state[][2] = {{GL_TEXTURE_BINDING_2D, bound}, {GL_PIXEL_UNPACK_BUFFER_BINDING, buffer}, {GL_PACK_ROW_LENGTH, 3}};
    for (int i = 0; i < LENGTH(state); i++) {
        GLint value;
        glGetIntegerv(state[i][0], &value);
        EQUAL(value, state[i][1]);
    }
    glPixelStorei(GL_PACK_ROW_LENGTH, 0);
    draw_into(GL_COLOR_ATTACHMENT0, texture);
    SAME_BYTES(read_pixels(8, 8, GL_RGBA, GL_UNSIGNED_BYTE), pattern(2, 256), 256);
}

static void opencl_may_outlive_the_display(void) {
    cl_mem shared = MAKE(clCreateFromGLBuffer, context, 0, new_buffer(64, NULL));
    if (!fork())
        _exit(clEnqueueAcquireGLObjects(queue, 1, &shared, PLAIN) != CL_INVALID_GL_OBJECT);
    EQUAL((wait(&status), status), 0);

    if (x_display) {
        glXMakeCurrent(x_display, None, NULL);
        glXDestroyContext(x_display, gl_context);
        XCloseDisplay(x_display);
        EQUAL(clEnqueueAcquireGLObjects(queue, 1, &shared, PLAIN), CL_INVALID_GL_OBJECT);
    } else {
        eglMakeCurrent(egl_display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglTerminate(egl_display);
    }
    OK(clReleaseMemObject(shared) | clReleaseCommandQueue(queue) | clReleaseContext(context));
}

enum { SIDE = 256 };
static cl_mem canvas;
static cl_event fence_event;

// Starts a drawing that takes a while, and leaves `n` in every byte.
static void draw_slowly(int n) {
    if (!canvas) {
        GLuint texture = new_rgba_texture(SIDE, SIDE, NULL);
        canvas = MAKE(clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture);
        draw_into(GL_COLOR_ATTACHMENT0, texture);
        use_shader("out vec4 color; void main() {"
                   "    float x = gl_FragCoord.x;"
                   "    for (int i = 0; i < 300 + n; i++) x = sin(x);"
                   "    color = vec4(x < 2.0 ? float(n) / 255.0 : 0.0);"
                   "}");
    }
    cover(SIDE, SIDE, n);
}

static void *expect_drawing(void *n) {
    static char found[SIDE * SIDE * 4], wanted[sizeof found];
    OK(clEnqueueAcquireGLObjects(queue, 1, &canvas, !!fence_event, fence_event ? &fence_event : NULL, NULL));
    OK(clEnqueueReadImage(queue, canvas, CL_TRUE, ZERO, (size_t[]){SIDE, SIDE, 1}, 0, 0, found, PLAIN));
    SAME_BYTES(found, memset(wanted, (intptr_t)n, sizeof wanted), sizeof found);
    RELEASE(canvas);
    OK(clFinish(queue));
    return NULL;
}

static void a_current_context_needs_no_finish(void) {
    draw_slowly(1);
    expect_drawing((void *)1);
    ACQUIRE(canvas);
    OK(clEnqueueFillImage(queue, canvas, (float[]){1, 1, 1, 1}, ZERO, (size_t[]){SIDE, SIDE, 1}, PLAIN));
    RELEASE(canvas);
    EQUAL(((int *)read_pixels(SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE))[SIDE * SIDE - 1], -1);
}

static void a_release_behind_a_user_event_does_not_hang(void) {
    GLuint buffer = new_buffer(4, &(int){1});
    cl_mem shared = MAKE(clCreateFromGLBuffer, context, 0, buffer);
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clEnqueueAcquireGLObjects(queue, 1, &shared, 1, &gate, NULL));
    LAUNCH(with(build(INCREMENT), shared, NULL), 1, 1, 1);
    RELEASE(shared);
    EQUAL(!strstr(sentence, "waits for a user event"), false);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
    EQUAL(*(int *)contents_of(buffer, 4), 2);
}

// The other thread has no current context, so only the fence orders it with the drawing.
static void follow_fence(cl_command_type type, int n) {
    EQUAL(INFO(cl_command_type, clGetEventInfo, fence_event, CL_EVENT_COMMAND_TYPE), type);
    EQUAL(INFO(cl_command_queue, clGetEventInfo, fence_event, CL_EVENT_COMMAND_QUEUE), NULL);
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, &fence_event, NULL), CL_INVALID_EVENT);
    EQUAL(clSetUserEventStatus(fence_event, CL_COMPLETE), CL_INVALID_EVENT);
    pthread_t other;
    pthread_create(&other, NULL, expect_drawing, (void *)(intptr_t)n);
    pthread_join(other, NULL);
    OK(clWaitForEvents(1, &fence_event) | clReleaseEvent(fence_event));
}

static void fences_order_another_thread(void) {
    __auto_type from_gl = EXTENSION(clCreateEventFromGLsyncKHR);
    draw_slowly(1);
    GLsync sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    fence_event = MAKE(from_gl, context, (cl_GLsync)sync);
    glDeleteSync(sync);
    follow_fence(CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR, 1);
    REFUSED(CL_INVALID_GL_OBJECT, "no sync object", from_gl, context, (cl_GLsync)&status);
    if (x_display)
        return;

    draw_slowly(2);
    EGLSync egl_sync = eglCreateSync(egl_display, EGL_SYNC_FENCE, NULL);
    fence_event = MAKE(clCreateEventFromEGLSyncKHR, context, egl_sync, egl_display);
    eglDestroySync(egl_display, egl_sync);
    follow_fence(CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR, 2);
    REFUSED(CL_INVALID_EGL_OBJECT_KHR, "no fence", clCreateEventFromEGLSyncKHR, context, &status, egl_display);
}

int main(int count, char **arguments) {
    static const Case cases[] = {
        CASE(wrong_objects_get_their_errors), CASE(a_deleted_or_resized_object_is_not_touched),
        CASE(wrong_contexts_get_their_errors), CASE(the_programs_state_is_untouched), CASE(opencl_may_outlive_the_display),
        CASE(a_current_context_needs_no_finish), CASE(a_release_behind_a_user_event_does_not_hang),
        CASE(fences_order_another_thread),
    };
    start(arguments[1]);
    return run_case(cases, LENGTH(cases), arguments[2]);
}
