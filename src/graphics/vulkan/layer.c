#include "graphics/vulkan/layer.h"

#include "base/mem.h"
#include "graphics/rhi.h"

#include <string.h>
#include <vulkan/vk_layer.h>

#define WRAPPED_ROW(name) {#name, NULL, (PFN_vkVoidFunction)on_##name},
#define ALIASED_ROW(name, suffix) {#name, #name #suffix, (PFN_vkVoidFunction)on_##name},
#define QUERY_ROW(name) {#name, NULL, NULL},

static const struct {
    const char *name, *alias;
    PFN_vkVoidFunction wrapper;
} calls[VULKAN_CALL_COUNT] = {VULKAN_CALLS(WRAPPED_ROW, ALIASED_ROW) VULKAN_QUERIES(QUERY_ROW)};

/* Chains are used again and never freed, so the list can be read without a lock. */
static struct chain *_Atomic chains;

/* Each dispatchable object begins with the loader's table, which is its device's or its instance's. */
static const void *key_of(const void *handle)
{
    return *(const void *const *)handle;
}

static struct chain *find_chain(const void *key)
{
    struct chain *chain = chains;
    while (chain && chain->key != key)
        chain = chain->next;
    return chain;
}

struct chain *vulkan_chain(const void *handle)
{
    return find_chain(key_of(handle));
}

/* It is taken before the object is made, so that nothing has to be undone for want of memory. */
static struct chain *reserve_chain(void)
{
    LEDGER_LOCKED();
    struct chain *chain = find_chain(NULL);
    if (!chain && (chain = ledger_allocate(sizeof *chain))) {
        chain->next = chains;
        chains = chain;
    }
    if (chain)
        chain->key = chain;
    return chain;
}

/* The loader's links for an instance and for a device begin alike. */
static void *find_link(const void *next, VkStructureType type)
{
    VkLayerInstanceCreateInfo *info = (VkLayerInstanceCreateInfo *)next;
    while (info && (info->sType != type || info->function != VK_LAYER_LINK_INFO))
        info = (VkLayerInstanceCreateInfo *)info->pNext;
    return info;
}

static VkResult on_vkCreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                    VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    struct chain *chain = link ? reserve_chain() : NULL;
    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const VkResult result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(info, allocator, instance);
    if (result == VK_SUCCESS) {
        const char *engine = info->pApplicationInfo ? info->pApplicationInfo->pEngineName : NULL;
        chain->is_for_opengl = engine && strcmp(engine, "mesa zink") == 0;
        chain->instance = *instance;
        chain->get_instance_proc_addr = find;
        chain->destroy_instance = (PFN_vkDestroyInstance)find(*instance, "vkDestroyInstance");
    }
    chain->key = result == VK_SUCCESS ? key_of(*instance) : NULL;
    return result;
}

static void on_vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks *allocator)
{
    struct chain *chain = vulkan_chain(instance);
    const PFN_vkDestroyInstance destroy = chain->destroy_instance;
    chain->key = NULL;
    destroy(instance, allocator);
}

static void load_calls(struct chain *chain, VkDevice device, const VkLayerDeviceLink *below, VkInstance instance)
{
    for (size_t i = 0; i < VULKAN_CALL_COUNT; i++) {
        /* The alias first: a device of an older version may offer the newer name, which must not be called. */
        chain->calls[i] = calls[i].alias ? below->pfnNextGetDeviceProcAddr(device, calls[i].alias) : NULL;
        if (!chain->calls[i])
            chain->calls[i] = below->pfnNextGetDeviceProcAddr(device, calls[i].name);
    }
    chain->calls[VULKAN_CALL_vkGetDeviceProcAddr] = (PFN_vkVoidFunction)below->pfnNextGetDeviceProcAddr;

    /* Its extension is the instance's, and that is where the loader itself looks for it. */
    const size_t naming = VULKAN_CALL_vkSetDebugUtilsObjectNameEXT;
    const PFN_vkVoidFunction of_instance = below->pfnNextGetInstanceProcAddr(instance, calls[naming].name);
    if (of_instance)
        chain->calls[naming] = of_instance;
}

static VkResult on_vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    struct chain *chain = link ? reserve_chain() : NULL;
    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkInstance instance = vulkan_chain(physical)->instance;
    const VkLayerDeviceLink below = *link->u.pLayerInfo;
    link->u.pLayerInfo = below.pNext;
    const PFN_vkCreateDevice create = (PFN_vkCreateDevice)below.pfnNextGetInstanceProcAddr(instance, "vkCreateDevice");
    const VkResult result = create(physical, info, allocator, device);
    if (result == VK_SUCCESS) {
        rhi_begin();
        chain->is_for_opengl = vulkan_chain(physical)->is_for_opengl;
        load_calls(chain, *device, &below, instance);
    }
    chain->key = result == VK_SUCCESS ? key_of(*device) : NULL;
    return result;
}

static void release_device(struct chain *chain)
{
    LEDGER_LOCKED();
    ledger_remove_owned(chain);
    chain->key = NULL;
}

void on_vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    if (!device)
        return;
    const PFN_vkDestroyDevice destroy = VULKAN_NEXT(device, vkDestroyDevice);
    release_device(vulkan_chain(device));
    destroy(device, allocator);
}

void vulkan_forget(struct ledger_key key)
{
    LEDGER_LOCKED();
    ledger_remove(ledger_find(key));
}

/* A function that the layers below lack stays absent. */
static PFN_vkVoidFunction wrap(const struct chain *chain, const char *name, PFN_vkVoidFunction below)
{
    const size_t count = chain->is_for_opengl ? VULKAN_CALL_vkDestroyDevice + 1 : VULKAN_CALL_COUNT;
    for (size_t i = 0; below && i < count; i++)
        if (calls[i].wrapper &&
            (strcmp(name, calls[i].name) == 0 || (calls[i].alias && strcmp(name, calls[i].alias) == 0)))
            return calls[i].wrapper;
    return below;
}

PFN_vkVoidFunction on_vkGetDeviceProcAddr(VkDevice device, const char *name)
{
    return wrap(vulkan_chain(device), name, VULKAN_NEXT(device, vkGetDeviceProcAddr)(device, name));
}

static PFN_vkVoidFunction on_vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    static const struct {
        const char *name;
        PFN_vkVoidFunction wrapper;
    } own[] = {
        {"vkGetInstanceProcAddr", (PFN_vkVoidFunction)on_vkGetInstanceProcAddr},
        {"vkCreateInstance", (PFN_vkVoidFunction)on_vkCreateInstance},
        {"vkDestroyInstance", (PFN_vkVoidFunction)on_vkDestroyInstance},
        {"vkCreateDevice", (PFN_vkVoidFunction)on_vkCreateDevice},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(name, own[i].name) == 0)
            return own[i].wrapper;
    const struct chain *chain = instance ? vulkan_chain(instance) : NULL;
    return chain ? wrap(chain, name, chain->get_instance_proc_addr(instance, name)) : NULL;
}

/* llm.json names it. The usual name could capture another layer's own references, as this library is preloaded. */
__attribute__((visibility("default"))) VkResult llm_graphics_negotiate(VkNegotiateLayerInterface *interface);

VkResult llm_graphics_negotiate(VkNegotiateLayerInterface *interface)
{
    if (interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = on_vkGetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = on_vkGetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
