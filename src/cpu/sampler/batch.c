#include "cpu/sampler/batch.h"

#include "base/xalloc.h"

#include <stdlib.h>

void batch_add(struct batch *batch, struct slice slice, const struct unwound_stack *stack)
{
    if (slice.amount <= 0)
        return;
    if (stack && stack->depth > 0) {
        slice.first = (uint32_t)batch->site_count;
        slice.depth = stack->depth;
        slice.is_whole = stack->is_whole;
        XRESERVE(batch->sites, batch->site_capacity, batch->site_count + stack->depth);
        memcpy(batch->sites + batch->site_count, stack->sites, stack->depth * sizeof *stack->sites);
        batch->site_count += stack->depth;
    }
    XRESERVE(batch->slices, batch->slice_capacity, batch->slice_count + 1);
    batch->slices[batch->slice_count++] = slice;
}

void batch_add_thread(struct batch *batch, const struct sampled_thread *thread)
{
    XRESERVE(batch->threads, batch->thread_capacity, batch->thread_count + 1);
    batch->threads[batch->thread_count++] = *thread;
}

void batch_free(struct batch *batch)
{
    free(batch->slices);
    free(batch->sites);
    free(batch->threads);
    *batch = (struct batch){0};
}
