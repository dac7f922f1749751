#include "gpu.h"

#include "support.h"

#include <llm/llm.h>
#include <stdlib.h>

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
    return buffer;
}

void gpu_destroy_buffer(struct gpu_buffer *buffer)
{
    if (!buffer)
        return;
    llm_report_free(LLM_KIND_EXTERNAL, buffer);
    free(buffer);
}
