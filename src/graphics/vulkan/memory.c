/* Device memory, and the images and buffers that are bound to it. An engine puts many of those in one allocation. So
 * each that has a name takes its size out of the allocation's entry and into its own, and the sum stays the same. */
#include "graphics/rhi.h"
#include "graphics/vulkan/layer.h"

#include <string.h>
#include <sys/queue.h>

/* An image or a buffer. */
struct resource {
    struct entry entry;
    LIST_ENTRY(resource) link;
    struct memory *memory; /* NULL while it is not bound */
    uint64_t size;
    struct texel_block block;
    bool is_disjoint; /* its planes are bound one by one */
};

struct memory {
    struct entry entry; /* has the bytes that no resource has taken */
    LIST_HEAD(, resource) resources;
};

/* Whoever gives bytes up does so first, so that no peak has them twice. Aliased resources get what is left. */
static void settle(struct resource *resource)
{
    struct entry *own = &resource->entry, *whole = &resource->memory->entry;
    const uint64_t both = own->bytes + whole->bytes;
    const uint64_t share = !own->name ? 0 : resource->size < both ? resource->size : both;
    if (share > own->bytes)
        ledger_set(whole, MEMORY_DEVICE, both - share);
    ledger_set(own, MEMORY_DEVICE, share);
    ledger_set(whole, MEMORY_DEVICE, both - share);
}

static void unbind(struct resource *resource)
{
    if (!resource || !resource->memory)
        return;
    resource->size = 0;
    settle(resource);
    LIST_REMOVE(resource, link);
    resource->memory = NULL;
}

static void bind(struct ledger_key key, struct ledger_key memory_key, uint64_t size)
{
    LEDGER_LOCKED();
    struct memory *memory = ledger_find(memory_key);
    struct resource *resource = memory ? ledger_find_or_add(key, sizeof *resource) : NULL;
    if (!resource || resource->memory)
        return;
    resource->memory = memory;
    resource->size = size;
    LIST_INSERT_HEAD(&memory->resources, resource, link);
    settle(resource);
}

static void forget_resource(struct ledger_key key)
{
    LEDGER_LOCKED();
    struct resource *resource = ledger_find(key);
    unbind(resource);
    ledger_remove(resource);
}

static struct resource copy_of(struct ledger_key key)
{
    LEDGER_LOCKED();
    const struct resource *resource = ledger_find(key);
    return resource ? *resource : (struct resource){0};
}

static void store(struct ledger_key key, size_t record_size, enum memory_kind kind, uint64_t bytes)
{
    LEDGER_LOCKED();
    struct entry *entry = ledger_find_or_add(key, record_size);
    if (entry)
        ledger_set(entry, kind, bytes);
}

VkResult on_vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator,
                             VkDeviceMemory *memory)
{
    RHI_TIME("vkAllocateMemory", rhi_size(info->allocationSize));
    const VkResult result = VULKAN_NEXT(device, vkAllocateMemory)(device, info, allocator, memory);
    if (result == VK_SUCCESS)
        store(VULKAN_KEY(device, DEVICE_MEMORY, *memory), sizeof(struct memory), MEMORY_DEVICE, info->allocationSize);
    return result;
}

static void forget_memory(struct ledger_key key)
{
    LEDGER_LOCKED();
    struct memory *memory = ledger_find(key);
    while (memory && !LIST_EMPTY(&memory->resources))
        unbind(LIST_FIRST(&memory->resources));
    ledger_remove(memory);
}

void on_vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
    forget_memory(VULKAN_KEY(device, DEVICE_MEMORY, memory));
    VULKAN_NEXT(device, vkFreeMemory)(device, memory, allocator);
}

VkResult on_vkCreateImage(VkDevice device, const VkImageCreateInfo *info, const VkAllocationCallbacks *allocator,
                          VkImage *image)
{
    const VkResult result = VULKAN_NEXT(device, vkCreateImage)(device, info, allocator, image);
    if (result != VK_SUCCESS)
        return result;
    LEDGER_LOCKED();
    struct resource *resource = ledger_find_or_add(VULKAN_KEY(device, IMAGE, *image), sizeof *resource);
    if (resource) {
        resource->block = vulkan_format(info->format);
        resource->is_disjoint = info->flags & VK_IMAGE_CREATE_DISJOINT_BIT;
    }
    return result;
}

struct texel_block vulkan_image_block(struct ledger_key image)
{
    const struct texel_block block = copy_of(image).block;
    return block.bits ? block : vulkan_format(VK_FORMAT_UNDEFINED);
}

void on_vkDestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator)
{
    forget_resource(VULKAN_KEY(device, IMAGE, image));
    VULKAN_NEXT(device, vkDestroyImage)(device, image, allocator);
}

void on_vkDestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
    forget_resource(VULKAN_KEY(device, BUFFER, buffer));
    VULKAN_NEXT(device, vkDestroyBuffer)(device, buffer, allocator);
}

static void image_bound(VkDevice device, VkImage image, VkDeviceMemory memory)
{
    VkMemoryRequirements needs;
    if (!memory || copy_of(VULKAN_KEY(device, IMAGE, image)).is_disjoint)
        return;
    VULKAN_NEXT(device, vkGetImageMemoryRequirements)(device, image, &needs);
    bind(VULKAN_KEY(device, IMAGE, image), VULKAN_KEY(device, DEVICE_MEMORY, memory), needs.size);
}

static void buffer_bound(VkDevice device, VkBuffer buffer, VkDeviceMemory memory)
{
    VkMemoryRequirements needs;
    VULKAN_NEXT(device, vkGetBufferMemoryRequirements)(device, buffer, &needs);
    bind(VULKAN_KEY(device, BUFFER, buffer), VULKAN_KEY(device, DEVICE_MEMORY, memory), needs.size);
}

VkResult on_vkBindImageMemory(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset)
{
    const VkResult result = VULKAN_NEXT(device, vkBindImageMemory)(device, image, memory, offset);
    if (result == VK_SUCCESS)
        image_bound(device, image, memory);
    return result;
}

VkResult on_vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset)
{
    const VkResult result = VULKAN_NEXT(device, vkBindBufferMemory)(device, buffer, memory, offset);
    if (result == VK_SUCCESS)
        buffer_bound(device, buffer, memory);
    return result;
}

VkResult on_vkBindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos)
{
    const VkResult result = VULKAN_NEXT(device, vkBindImageMemory2)(device, count, infos);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        image_bound(device, infos[i].image, infos[i].memory);
    return result;
}

VkResult on_vkBindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos)
{
    const VkResult result = VULKAN_NEXT(device, vkBindBufferMemory2)(device, count, infos);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        buffer_bound(device, infos[i].buffer, infos[i].memory);
    return result;
}

/* Its images never pass through vkAllocateMemory. */
VkResult on_vkCreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
    const struct extent extent = {info->imageExtent.width, info->imageExtent.height, info->imageArrayLayers};
    const uint64_t each = image_size(vulkan_format(info->imageFormat), extent);
    RHI_TIME("vkCreateSwapchainKHR", rhi_size(each * info->minImageCount));
    const VkResult result = VULKAN_NEXT(device, vkCreateSwapchainKHR)(device, info, allocator, swapchain);
    uint32_t count = 0;
    if (result == VK_SUCCESS &&
        VULKAN_NEXT(device, vkGetSwapchainImagesKHR)(device, *swapchain, &count, NULL) == VK_SUCCESS)
        store(VULKAN_KEY(device, SWAPCHAIN_KHR, *swapchain), sizeof(struct entry), MEMORY_RENDER_TARGETS, each * count);
    return result;
}

void on_vkDestroySwapchainKHR(VkDevice device, VkSwapchainKHR swapchain, const VkAllocationCallbacks *allocator)
{
    vulkan_forget(VULKAN_KEY(device, SWAPCHAIN_KHR, swapchain));
    VULKAN_NEXT(device, vkDestroySwapchainKHR)(device, swapchain, allocator);
}

/* Buffers and shaders have no entry until one is needed. */
static void name_object(VkDevice device, uint32_t type, uint64_t handle, const char *name)
{
    const struct ledger_key key = {vulkan_chain(device), type, handle};
    LEDGER_LOCKED();
    struct entry *entry = type == VK_OBJECT_TYPE_BUFFER          ? ledger_find_or_add(key, sizeof(struct resource))
                          : type == VK_OBJECT_TYPE_SHADER_MODULE ? ledger_find_or_add(key, sizeof *entry)
                                                                 : ledger_find(key);
    if (!entry)
        return;
    ledger_name(entry, name, name ? strlen(name) : 0);
    if ((type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE) && ((struct resource *)entry)->memory)
        settle((struct resource *)entry);
}

VkResult on_vkSetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    const PFN_vkSetDebugUtilsObjectNameEXT next = VULKAN_NEXT(device, vkSetDebugUtilsObjectNameEXT);
    name_object(device, info->objectType, info->objectHandle, info->pObjectName);
    return next ? next(device, info) : VK_SUCCESS;
}

/* The types of Vulkan 1.0 have the same numbers in both extensions. */
VkResult on_vkDebugMarkerSetObjectNameEXT(VkDevice device, const VkDebugMarkerObjectNameInfoEXT *info)
{
    name_object(device, info->objectType, info->object, info->pObjectName);
    return VULKAN_NEXT(device, vkDebugMarkerSetObjectNameEXT)(device, info);
}
