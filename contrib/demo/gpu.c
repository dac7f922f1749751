#include "gpu.h"

#include "support.h"

#include <llm/stats.h>
#include <stdlib.h>

enum { UPLOAD_BYTES_PER_MICROSECOND = 80, MICROSECONDS_PER_DRAW = 60, GPU_NS_PER_DRAW = 210000 };

LLM_DECLARE_STAT_GROUP(Gpu, LLM_GROUP_ON);
LLM_DECLARE_STAT(buffers, Gpu, "Buffers", LLM_STAT_ACCUMULATOR);
LLM_DECLARE_STAT(video_memory, Gpu, "Video memory", LLM_STAT_MEMORY);

/* All that the process holds of a buffer. Its contents would be in video memory. */
struct gpu_buffer {
    uint64_t size;
};

struct gpu_buffer *gpu_create_buffer(uint64_t size)
{
    LLM_SCOPE_NAMED("Engine/Driver");
    struct gpu_buffer *buffer = game_alloc(sizeof *buffer);
    buffer->size = size;
    llm_report_alloc(LLM_KIND_EXTERNAL, buffer, buffer->size, llm_tag_register("Graphics", NULL));
    LLM_STAT_ADD(buffers, 1);
    LLM_STAT_ADD(video_memory, size);
    return buffer;
}

void gpu_upload(const struct gpu_buffer *buffer)
{
    sleep_for((uint32_t)(buffer->size / UPLOAD_BYTES_PER_MICROSECOND));
}

int64_t gpu_draw(uint32_t objects)
{
    pretend_to_work(objects * MICROSECONDS_PER_DRAW);
    return (int64_t)objects * GPU_NS_PER_DRAW;
}

void gpu_destroy_buffer(struct gpu_buffer *buffer)
{
    if (!buffer)
        return;
    LLM_STAT_SUBTRACT(buffers, 1);
    LLM_STAT_SUBTRACT(video_memory, buffer->size);
    llm_report_free(LLM_KIND_EXTERNAL, buffer);
    free(buffer);
}
