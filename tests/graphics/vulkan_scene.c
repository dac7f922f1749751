/* Known resources in Vulkan, with no window. */
#include "steps.h"

#include <llm/llm.h>
#include <vulkan/vulkan.h>

#define MUST(call) REQUIRE((call) == VK_SUCCESS)
#define INFO(type, ...)                                \
    {                                                  \
        .sType = VK_STRUCTURE_TYPE_##type, __VA_ARGS__ \
    }

static VkInstance instance;
static VkDevice device;
static VkDeviceMemory pool, spare;
static VkBuffer early, late;
static VkImage image;

static void open_device(void)
{
    const VkInstanceCreateInfo instance_info = INFO(INSTANCE_CREATE_INFO, .enabledExtensionCount = 1,
                                                    .ppEnabledExtensionNames = (const char *[]){"VK_EXT_debug_utils"});
    MUST(vkCreateInstance(&instance_info, NULL, &instance));
    VkPhysicalDevice physical;
    REQUIRE(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= 0);
    const VkDeviceQueueCreateInfo queue =
        INFO(DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
    const VkDeviceCreateInfo info = INFO(DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue);
    MUST(vkCreateDevice(physical, &info, NULL, &device));
}

static void name(VkObjectType type, void *handle, const char *text)
{
    const VkDebugUtilsObjectNameInfoEXT info = INFO(DEBUG_UTILS_OBJECT_NAME_INFO_EXT, .objectType = type,
                                                    .objectHandle = (uint64_t)handle, .pObjectName = text);
    MUST(((PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT"))(device,
                                                                                                             &info));
}

static VkBuffer new_buffer(VkDeviceSize size)
{
    VkBuffer buffer;
    const VkBufferCreateInfo info = INFO(BUFFER_CREATE_INFO, .size = size,
                                         .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    MUST(vkCreateBuffer(device, &info, NULL, &buffer));
    return buffer;
}

static void reserve(void)
{
    VkMemoryAllocateInfo info = INFO(MEMORY_ALLOCATE_INFO, .allocationSize = 1 << 20);
    MUST(vkAllocateMemory(device, &info, NULL, &pool));
    info.allocationSize = 4096;
    MUST(vkAllocateMemory(device, &info, NULL, &spare));
    name(VK_OBJECT_TYPE_DEVICE_MEMORY, spare, "spare");
    info.allocationSize = (VkDeviceSize)1 << 50;
    REQUIRE(vkAllocateMemory(device, &info, NULL, &(VkDeviceMemory){0}) != VK_SUCCESS);
}

static void place(void)
{
    name(VK_OBJECT_TYPE_BUFFER, early = new_buffer(8192), "early");
    MUST(vkBindBufferMemory(device, early, pool, 0));
    MUST(vkBindBufferMemory(device, late = new_buffer(16384), pool, 8192));
    name(VK_OBJECT_TYPE_BUFFER, late, "late");
    const VkImageCreateInfo info =
        INFO(IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = VK_FORMAT_R8G8_UNORM, .extent = {64, 64, 1},
             .mipLevels = 1, .arrayLayers = 1, .samples = 1, .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    MUST(vkCreateImage(device, &info, NULL, &image));
    MUST(vkBindImageMemory(device, image, pool, 65536));
    name(VK_OBJECT_TYPE_IMAGE, image, "image");
}

/* 100 + 2 * 10 * 10 bytes, twice. */
static void upload(void)
{
    VkQueue queue;
    VkCommandPool commands;
    VkCommandBuffer buffer;
    vkGetDeviceQueue(device, 0, 0, &queue);
    MUST(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo)INFO(COMMAND_POOL_CREATE_INFO), NULL, &commands));
    const VkCommandBufferAllocateInfo info =
        INFO(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = commands, .commandBufferCount = 1);
    MUST(vkAllocateCommandBuffers(device, &info, &buffer));
    MUST(vkBeginCommandBuffer(buffer, &(VkCommandBufferBeginInfo)INFO(COMMAND_BUFFER_BEGIN_INFO)));
    vkCmdCopyBuffer(buffer, early, late, 1, &(VkBufferCopy){.size = 100});
    const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                      .imageExtent = {10, 10, 1}};
    vkCmdCopyBufferToImage(buffer, early, image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    MUST(vkEndCommandBuffer(buffer));
    for (int i = 0; i < 2; i++) {
        MUST(vkQueueSubmit(
            queue, 1, &(VkSubmitInfo)INFO(SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer), NULL));
        MUST(vkQueueWaitIdle(queue));
    }
    vkDestroyCommandPool(device, commands, NULL);
}

static void destroy_buffer(void)
{
    vkDestroyBuffer(device, early, NULL);
}

static void free_pool_first(void)
{
    vkFreeMemory(device, pool, NULL);
    vkDestroyBuffer(device, late, NULL);
}

static void close_device(void)
{
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}

static void own_frame(void)
{
    llm_frame();
}

static void nothing(void)
{
}

int main(void)
{
    static const struct step steps[] = {STEP(reserve),        STEP(place),           STEP(upload),
                                        STEP(destroy_buffer), STEP(free_pool_first), STEP(close_device),
                                        STEP(open_device),    STEP(own_frame),       {0}};
    open_device();
    return run_steps(steps, nothing);
}
