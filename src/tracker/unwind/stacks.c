#include "tracker/unwind/stacks.h"

#include "base/mem.h"
#include "tracker/memory/arena.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#include <string.h>

struct stack {
    const uint32_t *sites;
    uint32_t depth;
    bool cut;
};

/* Item 0 is left empty. */
static struct {
    struct lock lock;
    struct chunked_array array;
    struct index index;
    struct arena sites;
    _Atomic uint32_t last, not_whole;
    uint32_t mirrored_frames;
} stacks;

/* How deep a new stack may be, by the number that were not wanted whole. The shortest may end inside the C++ runtime.
 */
static const struct {
    uint32_t from, depth;
    bool is_loss;
} depth_limits[] = {{4096, 24, false}, {16384, 16, false}, {65536, 8, true}};

static struct stack *stack_at(uint32_t id)
{
    return chunked_array_item(&stacks.array, sizeof(struct stack), id);
}

static uint32_t hash_of(const struct trace *trace)
{
    uint64_t hash = trace->cut;
    for (uint32_t i = 0; i < trace->depth; i++)
        hash = (hash + trace->sites[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32);
}

static bool matches(uint32_t id, const void *key)
{
    const struct trace *trace = key;
    const struct stack *stack = stack_at(id);
    return stack->depth == trace->depth && stack->cut == trace->cut &&
           memcmp(stack->sites, trace->sites, trace->depth * sizeof *trace->sites) == 0;
}

static uint32_t find(const struct trace *trace)
{
    return index_find(&stacks.index, hash_of(trace), matches, trace);
}

static bool mirror(uint32_t id, const uint32_t *sites, uint32_t depth, bool cut)
{
    const struct wire_stack wire = {stacks.mirrored_frames, (uint16_t)depth, cut ? WIRE_STACK_IS_CUT : 0};
    if (!segment_reserve(WIRE_STACKS, id + 1) || !segment_append(WIRE_FRAMES, wire.first, sites, depth))
        return false;
    stacks.mirrored_frames += depth;
    return segment_append(WIRE_STACKS, id, &wire, 1);
}

static uint32_t add(const struct trace *trace, bool whole)
{
    const uint32_t id = stacks.last + 1;
    const size_t size = trace->depth * sizeof *trace->sites;
    if (!index_reserve(&stacks.index) || !arena_reserve(&stacks.sites, size) ||
        !chunked_array_reserve(&stacks.array, sizeof(struct stack), id, WIRE_PART_TABLES) ||
        !mirror(id, trace->sites, trace->depth, trace->cut)) {
        losses_count(WIRE_LOSS_STACKS);
        return 0;
    }
    *stack_at(id) = (struct stack){arena_keep(&stacks.sites, trace->sites, size), trace->depth, trace->cut};
    stacks.last = id;
    stacks.not_whole += !whole;
    index_add(&stacks.index, hash_of(trace), id);
    return id;
}

static uint32_t find_or_add(const struct trace *trace, bool whole)
{
    lock_take(&stacks.lock);
    uint32_t id = find(trace);
    if (id == 0)
        id = add(trace, whole);
    lock_drop(&stacks.lock);
    return id;
}

uint32_t stacks_record(const struct call_frame *caller, struct unwinder *unwinder)
{
    struct trace trace;
    unwind_trace(caller, unwinder, &trace, NULL);
    uint32_t id = find(&trace);
    for (size_t i = 0; id == 0 && i < COUNT_OF(depth_limits) && stacks.not_whole >= depth_limits[i].from; i++) {
        if (trace.depth > depth_limits[i].depth) {
            trace.depth = depth_limits[i].depth;
            trace.cut = true;
            id = find(&trace);
            if (depth_limits[i].is_loss)
                losses_count(WIRE_LOSS_STACKS);
        }
    }
    return id != 0 ? id : find_or_add(&trace, false);
}

uint32_t stacks_record_whole(const struct call_frame *caller, struct unwinder *unwinder, struct stack_probes *probes)
{
    struct trace trace;
    unwind_trace(caller, unwinder, &trace, probes);
    const uint32_t id = find(&trace);
    return id != 0 ? id : find_or_add(&trace, true);
}

bool stacks_publish(void)
{
    stacks.mirrored_frames = 0;
    bool complete = segment_append(WIRE_STACKS, 1, NULL, 0);
    for (uint32_t id = 1; complete && id <= stacks.last; id++)
        complete = mirror(id, stack_at(id)->sites, stack_at(id)->depth, stack_at(id)->cut);
    return complete;
}

void stacks_after_fork(void)
{
    lock_after_fork(&stacks.lock);
    arena_after_fork(&stacks.sites);
}
