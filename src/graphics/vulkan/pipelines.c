/* Shaders and pipelines. Making a pipeline is what compiles. */
#include "graphics/rhi.h"
#include "graphics/vulkan/layer.h"

struct pipeline {
    struct entry entry;
    uint32_t topology;
};

VkResult on_vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
    RHI_TIME("vkCreateShaderModule", rhi_size(info->codeSize));
    return VULKAN_NEXT(device, vkCreateShaderModule)(device, info, allocator, module);
}

void on_vkDestroyShaderModule(VkDevice device, VkShaderModule module, const VkAllocationCallbacks *allocator)
{
    vulkan_forget(VULKAN_KEY(device, SHADER_MODULE, module));
    VULKAN_NEXT(device, vkDestroyShaderModule)(device, module, allocator);
}

/* Where a pipeline is made in parts, the pointers for its other parts need not be valid. */
static bool is_whole(const VkGraphicsPipelineCreateInfo *info)
{
    for (const VkBaseInStructure *more = info->pNext; more; more = more->pNext)
        if (more->sType == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT ||
            more->sType == VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR)
            return false;
    return !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
}

static uint32_t topology_of(const VkGraphicsPipelineCreateInfo *info)
{
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++)
        if (info->pDynamicState->pDynamicStates[i] == VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY)
            return TOPOLOGY_DYNAMIC;
    for (uint32_t i = 0; is_whole(info) && i < info->stageCount; i++)
        if (info->pStages[i].stage == VK_SHADER_STAGE_VERTEX_BIT && info->pInputAssemblyState)
            return info->pInputAssemblyState->topology;
    return TOPOLOGY_UNKNOWN;
}

/* A pipeline gets its name only afterwards, so it goes by that of its shader. */
static struct rhi_detail describe(VkDevice device, VkShaderModule shader, uint32_t count)
{
    return rhi_name(VULKAN_KEY(device, SHADER_MODULE, shader), "batch of", count);
}

VkResult on_vkCreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                      const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                      VkPipeline *pipelines)
{
    const uint32_t stages = count > 0 && is_whole(infos) ? infos->stageCount : 0;
    RHI_TIME("vkCreateGraphicsPipelines", describe(device, stages ? infos->pStages[stages - 1].module : NULL, count));
    const VkResult result =
        VULKAN_NEXT(device, vkCreateGraphicsPipelines)(device, cache, count, infos, allocator, pipelines);
    rhi_count((struct rhi_counts){.compiles = count});

    LEDGER_LOCKED();
    for (uint32_t i = 0; i < count; i++) {
        struct pipeline *pipeline =
            pipelines[i] ? ledger_find_or_add(VULKAN_KEY(device, PIPELINE, pipelines[i]), sizeof *pipeline) : NULL;
        if (pipeline)
            pipeline->topology = topology_of(&infos[i]);
    }
    return result;
}

VkResult on_vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                     const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                     VkPipeline *pipelines)
{
    RHI_TIME("vkCreateComputePipelines", describe(device, count > 0 ? infos->stage.module : NULL, count));
    rhi_count((struct rhi_counts){.compiles = count});
    return VULKAN_NEXT(device, vkCreateComputePipelines)(device, cache, count, infos, allocator, pipelines);
}

void on_vkDestroyPipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks *allocator)
{
    vulkan_forget(VULKAN_KEY(device, PIPELINE, pipeline));
    VULKAN_NEXT(device, vkDestroyPipeline)(device, pipeline, allocator);
}

uint32_t vulkan_pipeline_topology(struct ledger_key pipeline)
{
    LEDGER_LOCKED();
    const struct pipeline *known = ledger_find(pipeline);
    return known ? known->topology : TOPOLOGY_UNKNOWN;
}
