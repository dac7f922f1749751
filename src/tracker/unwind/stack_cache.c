#include "tracker/unwind/stack_cache.h"

#include "base/hash.h"
#include "tracker/memory/pages.h"
#include "tracker/unwind/stacks.h"

#include <string.h>

/* A wrapper such as xmalloc is reached by several stacks at one depth, hence the ways. */
enum { SETS = 128, WAYS = 4, ALL_CLUES = 16384 };

struct walk {
    struct frame start; /* its fp is 0 where that does not matter */
    uint32_t stack;
    uint16_t first_clue, clue_count;
};

/* Clues are only added, and when they run out everything is forgotten. */
struct recall {
    uint32_t clue_count;
    struct walk walks[SETS][WAYS];
    struct clue clues[ALL_CLUES];
};

void recall_forget(struct recall *recall)
{
    if (recall && recall->clue_count > 0) {
        memset(recall->walks, 0, sizeof recall->walks);
        recall->clue_count = 0;
    }
}

static bool is_mapped(const struct stack_span *span, uintptr_t sp, const struct clue *last)
{
    return sp >= span->start && (uintptr_t)(last->slot + 1) <= span->end;
}

/* In order, so it reads no word that a walk would not. */
static bool holds(const struct recall *recall, const struct walk *walk, const struct frame *caller,
                  const struct stack_span *span)
{
    if (walk->start.sp != caller->sp || walk->start.address != caller->address ||
        (walk->start.fp && walk->start.fp != caller->fp))
        return false;
    const struct clue *clue = &recall->clues[walk->first_clue], *end = clue + walk->clue_count;
    if (!is_mapped(span, caller->sp, end - 1))
        return false;
    while (clue != end && *clue->slot == clue->value)
        clue++;
    return clue == end;
}

static uint32_t walk_and_note(struct recall *recall, struct walk ways[WAYS], const struct frame *caller,
                              struct unwinder *unwinder)
{
    if (recall->clue_count + UNWIND_MAX_CLUES > ALL_CLUES)
        recall_forget(recall);
    struct clues clues = {.items = &recall->clues[recall->clue_count]};
    const uint32_t stack = stacks_record_whole(caller, unwinder, &clues);
    if (stack == 0 || clues.count == 0 || !is_mapped(&unwinder->span, caller->sp, &clues.items[clues.count - 1]))
        return stack;

    memmove(&ways[1], &ways[0], (WAYS - 1) * sizeof *ways);
    ways[0] = (struct walk){.start = {caller->address, caller->sp, clues.need_fp ? caller->fp : 0},
                            .stack = stack,
                            .first_clue = (uint16_t)recall->clue_count,
                            .clue_count = (uint16_t)clues.count};
    recall->clue_count += clues.count;
    return stack;
}

uint32_t recall_stack(struct recall **made, const struct frame *caller, struct unwinder *unwinder)
{
    if (UNLIKELY(!*made))
        *made = pages_new(sizeof **made, WIRE_PART_THREADS);
    struct recall *recall = *made;
    if (UNLIKELY(!recall))
        return stacks_record_whole(caller, unwinder, NULL);

    struct walk *ways = recall->walks[hash_word(caller->address ^ (uint64_t)caller->sp << 20) % SETS];
    for (size_t way = 0; way < WAYS; way++)
        if (holds(recall, &ways[way], caller, &unwinder->span))
            return ways[way].stack;
    return walk_and_note(recall, ways, caller, unwinder);
}
