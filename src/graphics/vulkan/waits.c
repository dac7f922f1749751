/* The calls in which a program waits for the GPU or the display. */
#include "graphics/rhi.h"
#include "graphics/vulkan/layer.h"

VkResult on_vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
    RHI_PRESENT("vkQueuePresentKHR");
    return VULKAN_NEXT(queue, vkQueuePresentKHR)(queue, info);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments */
#define DEFINE_WAIT(name, parameters, arguments)    \
    VkResult on_##name parameters                   \
    {                                               \
        RHI_WAIT(#name);                            \
        return VULKAN_NEXT(handle, name) arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
DEFINE_WAIT(vkAcquireNextImageKHR,
            (VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore signal, VkFence fence, uint32_t *index),
            (handle, swapchain, timeout, signal, fence, index))
DEFINE_WAIT(vkAcquireNextImage2KHR, (VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index),
            (handle, info, index))
DEFINE_WAIT(vkWaitForFences, (VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout),
            (handle, count, fences, all, timeout))
DEFINE_WAIT(vkWaitSemaphores, (VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout), (handle, info, timeout))
DEFINE_WAIT(vkQueueWaitIdle, (VkQueue handle), (handle))
DEFINE_WAIT(vkDeviceWaitIdle, (VkDevice handle), (handle))
/* clang-format on */
