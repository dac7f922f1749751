/* Command buffers. What one holds is counted as it is recorded, and goes to the frame each time that it is submitted.
 * Vulkan lets only one thread at a time record into a buffer, so its counts need no lock. */
#include "base/mem.h"
#include "graphics/rhi.h"
#include "graphics/vulkan/layer.h"

#include <sys/queue.h>

struct recording {
    struct entry entry;
    LIST_ENTRY(recording) link;
    uint32_t pipeline_topology, dynamic_topology;
    struct rhi_counts counts;
};

struct pool {
    struct entry entry; /* cppcheck-suppress unusedStructMember ; the ledger reads it */
    LIST_HEAD(, recording) recordings;
};

/* Patches have no fixed size. */
static const struct topology topologies[] = {
    [VK_PRIMITIVE_TOPOLOGY_POINT_LIST] = {1, 1},
    [VK_PRIMITIVE_TOPOLOGY_LINE_LIST] = {2, 2},
    [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP] = {2, 1},
    [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST] = {3, 3},
    [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP] = {3, 1},
    [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN] = {3, 1},
    [VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY] = {4, 4},
    [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY] = {4, 1},
    [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY] = {6, 6},
    [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY] = {6, 2},
};

/* A handle can come to mean another buffer only by an allocation. */
static _Atomic uint64_t allocations;

static __thread struct {
    VkCommandBuffer buffer;
    uint64_t allocations;
    struct recording *recording;
    struct recording spare; /* for a buffer whose record found no memory */
} latest __attribute__((tls_model("initial-exec")));

static struct recording *recording_of(VkCommandBuffer buffer)
{
    if (latest.buffer != buffer || latest.allocations != allocations) {
        LEDGER_LOCKED();
        latest.buffer = buffer;
        latest.allocations = allocations;
        latest.recording = ledger_find(VULKAN_KEY(buffer, COMMAND_BUFFER, buffer));
    }
    return latest.recording ? latest.recording : &latest.spare;
}

static void record(VkCommandBuffer buffer, struct rhi_counts counts)
{
    rhi_add(&recording_of(buffer)->counts, counts);
}

VkResult on_vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *buffers)
{
    const VkResult result = VULKAN_NEXT(device, vkAllocateCommandBuffers)(device, info, buffers);
    LEDGER_LOCKED();
    allocations++;
    struct pool *pool = ledger_find_or_add(VULKAN_KEY(device, COMMAND_POOL, info->commandPool), sizeof *pool);
    for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        struct recording *recording =
            ledger_find_or_add(VULKAN_KEY(device, COMMAND_BUFFER, buffers[i]), sizeof *recording);
        if (recording)
            LIST_INSERT_HEAD(&pool->recordings, recording, link);
    }
    return result;
}

static void forget_buffer(struct ledger_key key)
{
    LEDGER_LOCKED();
    struct recording *recording = ledger_find(key);
    if (recording)
        LIST_REMOVE(recording, link);
    ledger_remove(recording);
}

void on_vkFreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count, const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++)
        forget_buffer(VULKAN_KEY(device, COMMAND_BUFFER, buffers[i]));
    VULKAN_NEXT(device, vkFreeCommandBuffers)(device, pool, count, buffers);
}

static void forget_pool(struct ledger_key key)
{
    LEDGER_LOCKED();
    struct pool *pool = ledger_find(key);
    for (struct recording *recording = pool ? LIST_FIRST(&pool->recordings) : NULL, *next; recording;
         recording = next) {
        next = LIST_NEXT(recording, link);
        ledger_remove(recording);
    }
    ledger_remove(pool);
}

void on_vkDestroyCommandPool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks *allocator)
{
    forget_pool(VULKAN_KEY(device, COMMAND_POOL, pool));
    VULKAN_NEXT(device, vkDestroyCommandPool)(device, pool, allocator);
}

VkResult on_vkBeginCommandBuffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info)
{
    struct recording *recording = recording_of(buffer);
    recording->counts = (struct rhi_counts){0};
    recording->pipeline_topology = TOPOLOGY_DYNAMIC; /* as with shader objects, which need no pipeline */
    recording->dynamic_topology = TOPOLOGY_UNKNOWN;
    return VULKAN_NEXT(buffer, vkBeginCommandBuffer)(buffer, info);
}

void on_vkCmdBindPipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline pipeline)
{
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        recording_of(buffer)->pipeline_topology = vulkan_pipeline_topology(VULKAN_KEY(buffer, PIPELINE, pipeline));
    VULKAN_NEXT(buffer, vkCmdBindPipeline)(buffer, point, pipeline);
}

void on_vkCmdSetPrimitiveTopology(VkCommandBuffer buffer, VkPrimitiveTopology topology)
{
    recording_of(buffer)->dynamic_topology = topology;
    VULKAN_NEXT(buffer, vkCmdSetPrimitiveTopology)(buffer, topology);
}

void on_vkCmdExecuteCommands(VkCommandBuffer buffer, uint32_t count, const VkCommandBuffer *inner)
{
    struct recording *outer = recording_of(buffer);
    for (uint32_t i = 0; i < count; i++)
        rhi_add(&outer->counts, recording_of(inner[i])->counts);
    VULKAN_NEXT(buffer, vkCmdExecuteCommands)(buffer, count, inner);
}

static void record_draw(VkCommandBuffer buffer, uint32_t vertices, uint32_t instances)
{
    struct recording *recording = recording_of(buffer);
    const uint32_t id =
        recording->pipeline_topology == TOPOLOGY_DYNAMIC ? recording->dynamic_topology : recording->pipeline_topology;
    rhi_add(&recording->counts,
            rhi_draw(id < COUNT_OF(topologies) ? topologies[id] : (struct topology){0}, vertices, instances));
}

void on_vkCmdDraw(VkCommandBuffer buffer, uint32_t vertices, uint32_t instances, uint32_t first,
                  uint32_t first_instance)
{
    record_draw(buffer, vertices, instances);
    VULKAN_NEXT(buffer, vkCmdDraw)(buffer, vertices, instances, first, first_instance);
}

void on_vkCmdDrawIndexed(VkCommandBuffer buffer, uint32_t indices, uint32_t instances, uint32_t first, int32_t base,
                         uint32_t first_instance)
{
    record_draw(buffer, indices, instances);
    VULKAN_NEXT(buffer, vkCmdDrawIndexed)(buffer, indices, instances, first, base, first_instance);
}

#define DEFINE_INDIRECT(name)                                                                                \
    void on_##name(VkCommandBuffer buffer, VkBuffer draws, VkDeviceSize at, uint32_t count, uint32_t stride) \
    {                                                                                                        \
        record(buffer, rhi_unsized_draws(count));                                                            \
        VULKAN_NEXT(buffer, name)(buffer, draws, at, count, stride);                                         \
    }                                                                                                        \
    void on_##name##Count(VkCommandBuffer buffer, VkBuffer draws, VkDeviceSize at, VkBuffer counts,          \
                          VkDeviceSize count_at, uint32_t most, uint32_t stride)                             \
    {                                                                                                        \
        record(buffer, rhi_unsized_draws(1));                                                                \
        VULKAN_NEXT(buffer, name##Count)(buffer, draws, at, counts, count_at, most, stride);                 \
    }

DEFINE_INDIRECT(vkCmdDrawIndirect)
DEFINE_INDIRECT(vkCmdDrawIndexedIndirect)

static void record_upload(VkCommandBuffer buffer, uint64_t bytes)
{
    record(buffer, (struct rhi_counts){.uploaded_bytes = bytes});
}

static void record_image_upload(VkCommandBuffer buffer, VkImage image, VkExtent3D extent, uint32_t layers)
{
    const struct texel_block block = vulkan_image_block(VULKAN_KEY(buffer, IMAGE, image));
    const uint64_t each = image_size(block, (struct extent){extent.width, extent.height, extent.depth});
    record_upload(buffer, layers == VK_REMAINING_ARRAY_LAYERS ? each : each * layers);
}

void on_vkCmdUpdateBuffer(VkCommandBuffer buffer, VkBuffer to, VkDeviceSize at, VkDeviceSize size, const void *data)
{
    record_upload(buffer, size);
    VULKAN_NEXT(buffer, vkCmdUpdateBuffer)(buffer, to, at, size, data);
}

void on_vkCmdCopyBuffer(VkCommandBuffer buffer, VkBuffer from, VkBuffer to, uint32_t count, const VkBufferCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        record_upload(buffer, regions[i].size);
    VULKAN_NEXT(buffer, vkCmdCopyBuffer)(buffer, from, to, count, regions);
}

void on_vkCmdCopyBuffer2(VkCommandBuffer buffer, const VkCopyBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        record_upload(buffer, info->pRegions[i].size);
    VULKAN_NEXT(buffer, vkCmdCopyBuffer2)(buffer, info);
}

void on_vkCmdCopyBufferToImage(VkCommandBuffer buffer, VkBuffer from, VkImage to, VkImageLayout layout, uint32_t count,
                               const VkBufferImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        record_image_upload(buffer, to, regions[i].imageExtent, regions[i].imageSubresource.layerCount);
    VULKAN_NEXT(buffer, vkCmdCopyBufferToImage)(buffer, from, to, layout, count, regions);
}

void on_vkCmdCopyBufferToImage2(VkCommandBuffer buffer, const VkCopyBufferToImageInfo2 *info)
{
    for (const VkBufferImageCopy2 *region = info->pRegions; region < info->pRegions + info->regionCount; region++)
        record_image_upload(buffer, info->dstImage, region->imageExtent, region->imageSubresource.layerCount);
    VULKAN_NEXT(buffer, vkCmdCopyBufferToImage2)(buffer, info);
}

static struct rhi_detail submit(struct rhi_counts counts)
{
    rhi_count(counts);
    return counts.uploaded_bytes > 0 ? rhi_size(counts.uploaded_bytes) : (struct rhi_detail){""};
}

VkResult on_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    struct rhi_counts sum = {0};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < batches[i].commandBufferCount; k++)
            rhi_add(&sum, recording_of(batches[i].pCommandBuffers[k])->counts);
    RHI_TIME("vkQueueSubmit", submit(sum));
    return VULKAN_NEXT(queue, vkQueueSubmit)(queue, count, batches, fence);
}

VkResult on_vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
    struct rhi_counts sum = {0};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < batches[i].commandBufferInfoCount; k++)
            rhi_add(&sum, recording_of(batches[i].pCommandBufferInfos[k].commandBuffer)->counts);
    RHI_TIME("vkQueueSubmit2", submit(sum));
    return VULKAN_NEXT(queue, vkQueueSubmit2)(queue, count, batches, fence);
}
