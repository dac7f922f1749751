#include "tracker/unwind/stack_cache.h"

#include "base/hash.h"
#include "tracker/memory/pages.h"
#include "tracker/unwind/last_walk.h"
#include "tracker/unwind/stacks.h"

#include <string.h>

/* A wrapper such as xmalloc is reached by several stacks at one depth, so the cache is set-associative. */
enum { SETS = 512, WAYS = 4, ALL_PROBES = 32768 };

struct walk {
    struct call_frame start; /* its fp is 0 where that does not matter */
    uint32_t stack;
    uint16_t first_probe, probe_count;
};

/* Probes are only added, and when they run out everything is forgotten. */
struct stack_cache {
    struct last_walk *last_walk;
    uint32_t probe_count;
    struct walk walks[SETS][WAYS];
    struct stack_probe probes[ALL_PROBES];
};

static void forget_walks(struct stack_cache *stack_cache)
{
    if (stack_cache->probe_count > 0)
        memset(stack_cache->walks, 0, sizeof stack_cache->walks);
    stack_cache->probe_count = 0;
}

void stack_cache_forget(struct stack_cache *stack_cache)
{
    if (stack_cache) {
        forget_walks(stack_cache);
        last_walk_forget(stack_cache->last_walk);
    }
}

static bool is_mapped(const struct stack_span *span, uintptr_t sp, const struct stack_probe *last)
{
    return sp >= span->start && (uintptr_t)(last->slot + 1) <= span->end;
}

/* In order, so it reads no word that a walk would not. */
static bool holds(const struct stack_cache *stack_cache, const struct walk *walk, const struct call_frame *caller,
                  const struct stack_span *span)
{
    if (walk->start.sp != caller->sp || walk->start.address != caller->address ||
        (walk->start.fp && walk->start.fp != caller->fp))
        return false;
    const struct stack_probe *probe = &stack_cache->probes[walk->first_probe], *end = probe + walk->probe_count;
    if (!is_mapped(span, caller->sp, end - 1))
        return false;
    while (probe != end && *probe->slot == probe->value)
        probe++;
    return probe == end;
}

static uint32_t walk_and_note(struct stack_cache *stack_cache, struct walk ways[WAYS], const struct call_frame *caller,
                              struct unwinder *unwinder)
{
    if (stack_cache->probe_count + LAST_WALK_MAX_PROBES > ALL_PROBES)
        forget_walks(stack_cache);
    const uint32_t stack = last_walk_stack(stack_cache->last_walk, caller, unwinder);
    struct stack_probe *items = &stack_cache->probes[stack_cache->probe_count];
    const struct stack_probes probes = last_walk_probes(stack_cache->last_walk, items);
    if (stack == 0 || probes.count == 0 || !is_mapped(&unwinder->span, caller->sp, &items[probes.count - 1]))
        return stack;

    memmove(&ways[1], &ways[0], (WAYS - 1) * sizeof *ways);
    ways[0] = (struct walk){.start = {caller->address, caller->sp, probes.need_fp ? caller->fp : 0},
                            .stack = stack,
                            .first_probe = (uint16_t)stack_cache->probe_count,
                            .probe_count = (uint16_t)probes.count};
    stack_cache->probe_count += probes.count;
    return stack;
}

static struct stack_cache *new_cache(void)
{
    struct stack_cache *stack_cache = pages_new(sizeof *stack_cache, WIRE_PART_THREADS);
    if (!stack_cache || (stack_cache->last_walk = last_walk_new()))
        return stack_cache;
    pages_free(stack_cache, sizeof *stack_cache);
    return NULL;
}

uint32_t stack_cache_stack(struct stack_cache **made, const struct call_frame *caller, struct unwinder *unwinder)
{
    if (UNLIKELY(!*made))
        *made = new_cache();
    struct stack_cache *stack_cache = *made;
    if (UNLIKELY(!stack_cache))
        return stacks_record_whole(caller, unwinder);

    struct walk *ways = stack_cache->walks[hash_word(caller->address ^ (uint64_t)caller->sp << 20) % SETS];
    for (size_t way = 0; way < WAYS; way++)
        if (holds(stack_cache, &ways[way], caller, &unwinder->span))
            return ways[way].stack;
    return walk_and_note(stack_cache, ways, caller, unwinder);
}
