#include "tracker/unwind/stack_cache.h"

#include "tracker/memory/pages.h"
#include "tracker/unwind/climb.h"
#include "tracker/unwind/stack_tree.h"
#include "tracker/unwind/stacks.h"

/* A walk goes further than a stack is recorded, so that a deep thread can return some way and still meet it. */
enum { DEPTH = WIRE_MAX_STACK_DEPTH, LONGEST_WALK = 2 * DEPTH, ROOM = 4 * DEPTH };

enum ending {
    ENDS_WHOLE,
    ENDS_IN_UNKNOWN_CODE,
    ENDS_OPEN, /* it was long enough, or a step failed that may not fail again */
};

/* Mostly the frame pointer's register holds other data, which must not count. */
struct kept_frame {
    struct call_frame at;
    int16_t callers_fp; /* where that is, from the caller's stack pointer; 0 if it has not moved or does not count */
    bool fp_counts;
};

struct new_frame {
    struct call_frame at;
    struct step step;
    uint32_t site;
};

/* The arrays grow downwards, as the stack does: the outermost frame is at ROOM - 1. */
struct stack_cache {
    uint32_t first_to_meet; /* no word vouches for a step that goes by its rules, so this is above any such */
    enum ending ending;
    uint32_t path_end; /* where the last stack ended, and so from where `nodes` count; 0 if there are none */
    bool path_is_cut;
    struct new_frame new_frames[LONGEST_WALK];
    struct kept_frame frames[ROOM + 1]; /* the last lies above every stack */
    uint32_t sites[ROOM], nodes[ROOM];
};

void stack_cache_forget(struct stack_cache *cache)
{
    if (cache) {
        cache->frames[ROOM].at.sp = UINTPTR_MAX;
        cache->first_to_meet = ROOM;
        cache->path_end = 0;
    }
}

/* Of a stack whose innermost frame is there. */
static uint32_t end_of_stack(uint32_t innermost)
{
    return innermost + DEPTH < ROOM ? innermost + DEPTH : ROOM;
}

/* The first caller of that frame that has changed, or `end`. In order, so it reads no word that a walk would not. */
static inline uint32_t first_changed(const struct stack_cache *cache, uint32_t frame, uint32_t end)
{
    const struct kept_frame *caller = &cache->frames[frame + 1];
    for (; caller < &cache->frames[end]; caller++) {
        const int16_t fp = caller[-1].callers_fp;
        if (without_signature(((const uintptr_t *)caller->at.sp)[-1]) != caller->at.address ||
            (fp != 0 && *(const uintptr_t *)(caller->at.sp + (uintptr_t)fp) != caller->at.fp))
            break;
    }
    return (uint32_t)(caller - cache->frames);
}

/* Whether a walk that has come to `frame` after `count` others can go on with the kept frame `*next`. If not, that
 * becomes the next to try. */
static inline bool meets(const struct stack_cache *cache, uint32_t *next, const struct call_frame *frame,
                         uint32_t count, const struct stack_span *span)
{
    while (cache->frames[*next].at.sp < frame->sp)
        ++*next;
    const struct kept_frame *kept = &cache->frames[*next];
    if (kept->at.sp != frame->sp || kept->at.address != frame->address || (kept->fp_counts && kept->at.fp != frame->fp))
        return false;
    if (count > *next || (cache->ending == ENDS_OPEN && count + ROOM - *next <= DEPTH))
        return false;
    const uint32_t end = end_of_stack(*next - count);
    if (cache->frames[end - 1].at.sp > span->end)
        return false;
    const uint32_t changed = first_changed(cache, *next, end);
    if (changed < end)
        *next = changed;
    return changed >= end;
}

struct walk {
    uint32_t count; /* of new frames */
    uint32_t met;   /* the kept frame that comes after them, or ROOM */
};

static enum ending ending_at(const struct call_frame *frame, struct step step)
{
    return climb_is_at_start(frame, step) ? ENDS_WHOLE : step.base == STEP_UNKNOWN ? ENDS_IN_UNKNOWN_CODE : ENDS_OPEN;
}

/* A walk that broke off may have strayed past the top of its stack, so its span is not kept. */
static inline struct walk walk_to_kept(struct stack_cache *cache, struct call_frame frame, struct unwinder *unwinder)
{
    struct stack_span span = climb_begin(&frame, unwinder);
    struct walk walk = {.met = cache->first_to_meet};
    while (!meets(cache, &walk.met, &frame, walk.count, &span)) {
        struct site *site = sites_find(frame.address);
        const struct step step = sites_step(site);
        cache->new_frames[walk.count++] = (struct new_frame){frame, step, site->id};
        if (UNLIKELY(walk.count == DEPTH))
            unwinder->span = span;
        if (walk.count == LONGEST_WALK || !climb(&frame, site, step, &span)) {
            cache->ending = ending_at(&frame, step);
            walk.met = ROOM;
            break;
        }
    }
    if (cache->ending == ENDS_WHOLE)
        unwinder->span = span;
    return walk;
}

static inline void keep_new_frames(struct stack_cache *cache, struct walk walk)
{
    const uint32_t innermost = walk.met - walk.count;
    bool fp_counts = cache->frames[walk.met].fp_counts, can_meet = true;
    cache->first_to_meet = walk.met;
    for (uint32_t i = walk.count; i-- > 0;) {
        const struct new_frame *frame = &cache->new_frames[i];
        const int16_t callers_fp = fp_counts ? frame->step.saved_fp : 0;
        fp_counts = frame->step.base == STEP_FROM_FP || (fp_counts && frame->step.saved_fp == 0);
        cache->frames[innermost + i] = (struct kept_frame){frame->at, callers_fp, fp_counts};
        cache->sites[innermost + i] = frame->site;
        can_meet &= frame->step.base != STEP_BY_RULES;
        cache->first_to_meet -= can_meet;
    }
}

static inline uint32_t identify(struct stack_cache *cache, struct walk walk)
{
    const uint32_t innermost = walk.met - walk.count, end = end_of_stack(innermost);
    struct stack_path path = {.sites = &cache->sites[innermost],
                              .nodes = &cache->nodes[innermost],
                              .depth = end - innermost,
                              .cut = end < ROOM || cache->ending != ENDS_WHOLE};
    const bool has_nodes = end == cache->path_end && path.cut == cache->path_is_cut && walk.count < path.depth;
    path.unknown = has_nodes ? walk.count : path.depth;
    uint32_t id = stack_tree_find(&path);
    if (UNLIKELY(id == 0))
        id = stack_tree_add(&path);
    cache->path_end = id != 0 ? end : 0;
    cache->path_is_cut = path.cut;
    return id;
}

uint32_t stack_cache_stack(struct stack_cache **made, const struct call_frame *caller, struct unwinder *unwinder)
{
    if (UNLIKELY(!*made)) {
        struct stack_cache *cache = pages_new(sizeof *cache, WIRE_PART_THREADS);
        if (!cache)
            return stacks_record_whole(caller, unwinder, NULL);
        stack_cache_forget(cache);
        *made = cache;
    }
    const struct walk walk = walk_to_kept(*made, *caller, unwinder);
    keep_new_frames(*made, walk);
    return identify(*made, walk);
}
