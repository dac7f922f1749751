/* The Vulkan layer's table of functions, and the way to the next layer's. Any thread. */
#ifndef GRAPHICS_VULKAN_LAYER_H
#define GRAPHICS_VULKAN_LAYER_H

#include "graphics/image_size.h"
#include "graphics/ledger.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* CALL(NAME) is wrapped by on_NAME. ALIASED(NAME, SUFFIX) has an extension's name too, for the same command. */
/* clang-format off */
#define VULKAN_CALLS(CALL, ALIASED) \
    /* layer.c, first, since every device needs these */ \
    CALL(vkGetDeviceProcAddr) CALL(vkDestroyDevice) \
    /* memory.c */ \
    CALL(vkAllocateMemory) CALL(vkFreeMemory) CALL(vkCreateImage) CALL(vkDestroyImage) CALL(vkDestroyBuffer) \
    CALL(vkBindImageMemory) CALL(vkBindBufferMemory) ALIASED(vkBindImageMemory2, KHR) ALIASED(vkBindBufferMemory2, KHR) \
    CALL(vkCreateSwapchainKHR) CALL(vkDestroySwapchainKHR) \
    CALL(vkSetDebugUtilsObjectNameEXT) CALL(vkDebugMarkerSetObjectNameEXT) \
    /* pipelines.c */ \
    CALL(vkCreateShaderModule) CALL(vkDestroyShaderModule) \
    CALL(vkCreateGraphicsPipelines) CALL(vkCreateComputePipelines) CALL(vkDestroyPipeline) \
    /* commands.c */ \
    CALL(vkAllocateCommandBuffers) CALL(vkFreeCommandBuffers) CALL(vkDestroyCommandPool) CALL(vkBeginCommandBuffer) \
    CALL(vkCmdBindPipeline) ALIASED(vkCmdSetPrimitiveTopology, EXT) CALL(vkCmdExecuteCommands) \
    CALL(vkCmdDraw) CALL(vkCmdDrawIndexed) CALL(vkCmdDrawIndirect) CALL(vkCmdDrawIndexedIndirect) \
    ALIASED(vkCmdDrawIndirectCount, KHR) ALIASED(vkCmdDrawIndexedIndirectCount, KHR) \
    CALL(vkCmdUpdateBuffer) CALL(vkCmdCopyBuffer) ALIASED(vkCmdCopyBuffer2, KHR) \
    CALL(vkCmdCopyBufferToImage) ALIASED(vkCmdCopyBufferToImage2, KHR) \
    CALL(vkQueueSubmit) ALIASED(vkQueueSubmit2, KHR) \
    /* waits.c */ \
    CALL(vkQueuePresentKHR) CALL(vkAcquireNextImageKHR) CALL(vkAcquireNextImage2KHR) CALL(vkWaitForFences) \
    ALIASED(vkWaitSemaphores, KHR) CALL(vkQueueWaitIdle) CALL(vkDeviceWaitIdle)

/* Those that the wrappers call. */
#define VULKAN_QUERIES(CALL) \
    CALL(vkGetImageMemoryRequirements) CALL(vkGetBufferMemoryRequirements) CALL(vkGetSwapchainImagesKHR)
/* clang-format on */

#define VULKAN_CALL_ID(name, ...) VULKAN_CALL_##name,
enum { VULKAN_CALLS(VULKAN_CALL_ID, VULKAN_CALL_ID) VULKAN_QUERIES(VULKAN_CALL_ID) VULKAN_CALL_COUNT };

#define VULKAN_DECLARE(name, ...) __typeof__(*(PFN_##name)0) on_##name;
VULKAN_CALLS(VULKAN_DECLARE, VULKAN_DECLARE)

/* What lies below this layer for one instance or one device. */
struct chain {
    const void *_Atomic key; /* NULL while it is unused */
    struct chain *next;
    bool is_for_opengl; /* it belongs to a driver of OpenGL, where its work has been counted already */
    VkInstance instance;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    PFN_vkDestroyInstance destroy_instance;
    PFN_vkVoidFunction calls[VULKAN_CALL_COUNT];
};

/* For a device, or any of its queues and command buffers. It takes no lock. */
struct chain *vulkan_chain(const void *handle);

#define VULKAN_NEXT(handle, name) ((PFN_##name)vulkan_chain(handle)->calls[VULKAN_CALL_##name])

/* A device owns its objects in the ledger. */
#define VULKAN_KEY(handle, type, object) \
    ((struct ledger_key){vulkan_chain(handle), VK_OBJECT_TYPE_##type, (uint64_t)(object)})

/* These take the ledger's lock. Forget an object before the driver can give its handle to another thread. */
void vulkan_forget(struct ledger_key key);
struct texel_block vulkan_image_block(struct ledger_key image);

struct texel_block vulkan_format(VkFormat format);

/* Beside the values of VkPrimitiveTopology. */
enum { TOPOLOGY_UNKNOWN = 100, TOPOLOGY_DYNAMIC };
uint32_t vulkan_pipeline_topology(struct ledger_key pipeline);

#endif
