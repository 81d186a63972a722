// Imports memory from Mesa's software Vulkan. Usage: vulkan CASE
#include "host.h"
#include <fcntl.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

// Older headers have another name for it.
#define CL_MEM_DEVICE_HANDLE_LIST_KHR 0x2051
#define OPAQUE_FD VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define IMPORT(descriptor) (cl_mem_properties[]){CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, descriptor, 0}
#define ACQUIRE(object) OK(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &object, PLAIN))
#define RELEASE(object) OK(EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &object, PLAIN) | clFinish(queue))

static VkDevice vulkan;
static VkCommandBuffer commands;

static void open_vulkan(void) {
    VkInstance instance;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    OK(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application}, NULL, &instance));
    VkPhysicalDevice all[16], lavapipe = NULL;
    uint32_t count = LENGTH(all);
    OK(vkEnumeratePhysicalDevices(instance, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[i], &properties);
        lavapipe = strstr(properties.deviceName, "llvmpipe") ? all[i] : lavapipe;
    }
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = 1, .ppEnabledExtensionNames = &(const char *){"VK_KHR_external_memory_fd"}};
    OK(vkCreateDevice(lavapipe, &info, NULL, &vulkan));

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
    OK(vkCreateCommandPool(vulkan, &pool, NULL, &one.commandPool));
    OK(vkAllocateCommandBuffers(vulkan, &one, &commands));
}

// Runs one `vkCmd` call to its end.
#define RUN(call)                                                                                                          \
    do {                                                                                                                   \
        VkQueue line;                                                                                                      \
        vkGetDeviceQueue(vulkan, 0, 0, &line);                                                                             \
        OK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));      \
        call;                                                                                                              \
        VkSubmitInfo submission = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};  \
        OK(vkEndCommandBuffer(commands) || vkQueueSubmit(line, 1, &submission, NULL) || vkQueueWaitIdle(line));            \
    } while (0)

static VkDeviceMemory allocate(size_t size) {
    VkDeviceMemory memory;
    VkExportMemoryAllocateInfo export = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, .handleTypes = OPAQUE_FD};
    OK(vkAllocateMemory(vulkan, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &export, size}, NULL, &memory));
    return memory;
}

static int export(VkDeviceMemory memory) {
    int descriptor;
    VkMemoryGetFdInfoKHR info = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = memory, .handleType = OPAQUE_FD};
    OK(((PFN_vkGetMemoryFdKHR)vkGetDeviceProcAddr(vulkan, "vkGetMemoryFdKHR"))(vulkan, &info, &descriptor));
    return descriptor;
}

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
} Buffer;

static Buffer new_buffer(size_t size) {
    Buffer made = {.memory = allocate(size)};
    VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = OPAQUE_FD};
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    OK(vkCreateBuffer(vulkan, &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &external, 0, size, usage}, NULL, &made.buffer));
    OK(vkBindBufferMemory(vulkan, made.buffer, made.memory, 0) || vkMapMemory(vulkan, made.memory, 0, size, 0, &made.mapped));
    return made;
}

static void buffers(void) {
    cl_uint type = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR;
    EQUAL(INFO(cl_uint, clGetPlatformInfo, platform, CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR), type);
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR), type);

    Buffer theirs = new_buffer(4000);
    int descriptor = export(theirs.memory);
    cl_mem_properties list[] = {CL_MEM_DEVICE_HANDLE_LIST_KHR, (intptr_t)device, 0, type, descriptor, 0}, kept[6];
    cl_mem ours = MAKE(clCreateBufferWithProperties, context, list, 0, 4000, NULL);
    EQUAL(fcntl(descriptor, F_GETFD), -1);
    OK(clGetMemObjectInfo(ours, CL_MEM_PROPERTIES, sizeof kept, kept, NULL));
    SAME_BYTES(kept, list, sizeof list);

    cl_kernel add = with(build("kernel void k(global int *p) { p[get_global_id(0)] += get_global_id(0); }"), ours, NULL);
    for (int round = 1; round <= 2; round++) {
        RUN(vkCmdFillBuffer(commands, theirs.buffer, 0, 4000, round));
        ACQUIRE(ours);
        LAUNCH(add, 1000, 1, 1);
        RELEASE(ours);
        for (int i = 0; i < 1000; i++)
            EQUAL(((int *)theirs.mapped)[i], round + i);
    }

    // The import keeps the memory alive.
    vkDestroyBuffer(vulkan, theirs.buffer, NULL);
    vkFreeMemory(vulkan, theirs.memory, NULL);
    ACQUIRE(ours);
    EQUAL(*(int *)MAKE(clEnqueueMapBuffer, queue, ours, CL_TRUE, CL_MAP_READ, 3996, 4, PLAIN), 1001);
}

static void exchange_image(cl_image_desc desc, VkImageType type, VkExtent3D extent, uint32_t layers, int channels) {
    sprintf(attempt, "image type %#x, %d channels", desc.image_type, channels);
    VkExternalMemoryImageCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, .handleTypes = OPAQUE_FD};
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, &external, 0, type,
                              channels == 4 ? VK_FORMAT_R8G8B8A8_UINT : VK_FORMAT_R8_UINT, extent, 1, layers, VK_SAMPLE_COUNT_1_BIT,
                              VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImage theirs;
    VkMemoryRequirements needs;
    OK(vkCreateImage(vulkan, &info, NULL, &theirs));
    vkGetImageMemoryRequirements(vulkan, theirs, &needs);
    VkDeviceMemory memory = allocate(needs.size);
    OK(vkBindImageMemory(vulkan, theirs, memory, 0));
    VkImageMemoryBarrier layout = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = theirs,
                                   .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers}};
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    RUN(vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &layout));

    size_t region[] = {extent.width, extent.height, extent.depth};
    region[type == VK_IMAGE_TYPE_1D ? 1 : 2] *= layers;
    size_t bytes = region[0] * region[1] * region[2] * channels;
    Buffer staging = new_buffer(bytes);
    memcpy(staging.mapped, pattern(1, bytes), bytes);
    VkBufferImageCopy whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, layers}, .imageExtent = extent};
    RUN(vkCmdCopyBufferToImage(commands, staging.buffer, theirs, VK_IMAGE_LAYOUT_GENERAL, 1, &whole));

    cl_image_format format = {channels == 4 ? CL_RGBA : CL_R, CL_UNSIGNED_INT8};
    cl_mem ours = MAKE(clCreateImageWithProperties, context, IMPORT(export(memory)), 0, &format, &desc, NULL);
    void *found = malloc(bytes);
    ACQUIRE(ours);
    OK(clEnqueueReadImage(queue, ours, CL_TRUE, (size_t[3]){0}, region, 0, 0, found, PLAIN));
    SAME_BYTES(found, pattern(1, bytes), bytes);
    OK(clEnqueueWriteImage(queue, ours, CL_FALSE, (size_t[3]){0}, region, 0, 0, pattern(2, bytes), PLAIN));
    RELEASE(ours);
    RUN(vkCmdCopyImageToBuffer(commands, theirs, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, 1, &whole));
    SAME_BYTES(staging.mapped, pattern(2, bytes), bytes);
}

static void images(void) {
    for (int channels = 1; channels <= 4; channels += 3) {
        exchange_image((cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 67}, VK_IMAGE_TYPE_1D, (VkExtent3D){67, 1, 1}, 1, channels);
        exchange_image((cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 67, 0, 0, 3}, VK_IMAGE_TYPE_1D, (VkExtent3D){67, 1, 1}, 3, channels);
        exchange_image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 67, 5}, VK_IMAGE_TYPE_2D, (VkExtent3D){67, 5, 1}, 1, channels);
        exchange_image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 67, 5, 0, 3}, VK_IMAGE_TYPE_2D, (VkExtent3D){67, 5, 1}, 3, channels);
        exchange_image((cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 67, 5, 3}, VK_IMAGE_TYPE_3D, (VkExtent3D){67, 5, 3}, 1, channels);
    }
}

static void a_refused_import_leaves_its_descriptor_open(void) {
    int descriptor = export(allocate(4096)), text = open(__FILE__, O_RDONLY), other = fileno(tmpfile());
    OK(ftruncate(other, 8192));
    __auto_type create = clCreateBufferWithProperties;
    REFUSED(CL_INVALID_PROPERTY, "cannot be imported", create, context, IMPORT(-1), 0, 4, NULL);
    REFUSED(CL_INVALID_PROPERTY, "cannot be imported", create, context, IMPORT(text), 0, 4, NULL);
    REFUSED(CL_INVALID_PROPERTY, "lavapipe", create, context, IMPORT(other), 0, 4, NULL);
    REFUSED(CL_INVALID_BUFFER_SIZE, "the memory has", create, context, IMPORT(descriptor), 0, 1 << 20, NULL);
    REFUSED(CL_INVALID_VALUE, "flags", create, context, IMPORT(descriptor), CL_MEM_ALLOC_HOST_PTR, 4, NULL);
    REFUSED(CL_INVALID_HOST_PTR, "host_ptr", create, context, IMPORT(descriptor), 0, 4, &status);
    cl_mem_properties only_devices[] = {CL_MEM_DEVICE_HANDLE_LIST_KHR, (intptr_t)device, 0, 0};
    REFUSED(CL_INVALID_PROPERTY, "no external memory", create, context, only_devices, 0, 4, NULL);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc large = {CL_MEM_OBJECT_IMAGE2D, 256, 256};
    REFUSED(CL_INVALID_IMAGE_SIZE, "the memory has", clCreateImageWithProperties, context, IMPORT(descriptor), 0, &format, &large, NULL);
    EQUAL(fcntl(descriptor, F_GETFD) < 0 || fcntl(text, F_GETFD) < 0 || fcntl(other, F_GETFD) < 0, false);

    cl_mem plain = MAKE(clCreateBuffer, context, 0, 4, NULL);
    EQUAL(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &plain, PLAIN), CL_INVALID_MEM_OBJECT);
}

int main(int count, char **arguments) {
    static const Case cases[] = {CASE(buffers), CASE(images), CASE(a_refused_import_leaves_its_descriptor_open)};
    open_vulkan();
    find_device();
    open_context(NULL);
    return run_case(cases, LENGTH(cases), arguments[1]);
}
