#include "tracker/unwind/last_walk.h"

#include "tracker/memory/pages.h"
#include "tracker/unwind/climb.h"
#include "tracker/unwind/stack_tree.h"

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
struct last_walk {
    uint32_t innermost;
    uint32_t first_to_meet; /* no word vouches for a step that goes by its rules, so this is above any such */
    enum ending ending;
    uint32_t path_end; /* where the last stack ended, and so from where `nodes` count; 0 if there are none */
    bool path_is_cut;
    struct new_frame new_frames[LONGEST_WALK];
    struct kept_frame frames[ROOM + 1]; /* the last lies above every stack */
    uint32_t sites[ROOM];
    struct stack_node nodes[ROOM];
};

void last_walk_forget(struct last_walk *last)
{
    last->first_to_meet = ROOM;
    last->path_end = 0;
}

struct last_walk *last_walk_new(void)
{
    struct last_walk *last = pages_new(sizeof *last, WIRE_PART_THREADS);
    if (last) {
        last->frames[ROOM].at.sp = UINTPTR_MAX;
        last_walk_forget(last);
    }
    return last;
}

/* Of a stack whose innermost frame is there. */
static uint32_t end_of_stack(uint32_t innermost)
{
    return innermost + DEPTH < ROOM ? innermost + DEPTH : ROOM;
}

/* The first caller of that frame that has changed, or `end`. In order, so it reads no word that a walk would not. */
static inline uint32_t first_changed(const struct last_walk *last, uint32_t frame, uint32_t end)
{
    const struct kept_frame *caller = &last->frames[frame + 1];
    for (; caller < &last->frames[end]; caller++) {
        const int16_t fp = caller[-1].callers_fp;
        if (without_signature(((const uintptr_t *)caller->at.sp)[-1]) != caller->at.address ||
            (fp != 0 && *(const uintptr_t *)(caller->at.sp + (uintptr_t)fp) != caller->at.fp))
            break;
    }
    return (uint32_t)(caller - last->frames);
}

/* Whether a walk that has come to `frame` after `count` others can go on with the kept frame `*next`. If not, that
 * becomes the next to try. */
static inline bool meets(const struct last_walk *last, uint32_t *next, const struct call_frame *frame, uint32_t count,
                         const struct stack_span *span)
{
    while (last->frames[*next].at.sp < frame->sp)
        ++*next;
    const struct kept_frame *kept = &last->frames[*next];
    if (kept->at.sp != frame->sp || kept->at.address != frame->address || (kept->fp_counts && kept->at.fp != frame->fp))
        return false;
    if (count > *next || (last->ending == ENDS_OPEN && count + ROOM - *next <= DEPTH))
        return false;
    const uint32_t end = end_of_stack(*next - count);
    if (last->frames[end - 1].at.sp > span->end)
        return false;
    const uint32_t changed = first_changed(last, *next, end);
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
static inline struct walk walk_to_kept(struct last_walk *last, struct call_frame frame, struct unwinder *unwinder)
{
    struct stack_span span = climb_begin(&frame, unwinder);
    struct walk walk = {.met = last->first_to_meet};
    struct site *site = NULL;
    while (!meets(last, &walk.met, &frame, walk.count, &span)) {
        site = sites_find_caller(site, frame.address);
        const struct step step = sites_step(site);
        last->new_frames[walk.count++] = (struct new_frame){frame, step, site->id};
        if (UNLIKELY(walk.count == DEPTH))
            unwinder->span = span;
        if (walk.count == LONGEST_WALK || !climb(&frame, site, step, &span)) {
            last->ending = ending_at(&frame, step);
            walk.met = ROOM;
            break;
        }
    }
    if (last->ending == ENDS_WHOLE)
        unwinder->span = span;
    return walk;
}

static inline void keep_new_frames(struct last_walk *last, struct walk walk)
{
    const uint32_t innermost = last->innermost;
    bool fp_counts = last->frames[walk.met].fp_counts, can_meet = true;
    last->first_to_meet = walk.met;
    for (uint32_t i = walk.count; i-- > 0;) {
        const struct new_frame *frame = &last->new_frames[i];
        const int16_t callers_fp = (int16_t)(fp_counts ? frame->step.saved_fp : 0);
        fp_counts = frame->step.base == STEP_FROM_FP || (fp_counts && frame->step.saved_fp == 0);
        last->frames[innermost + i] = (struct kept_frame){frame->at, callers_fp, fp_counts};
        last->sites[innermost + i] = frame->site;
        can_meet &= frame->step.base != STEP_BY_RULES;
        last->first_to_meet -= can_meet;
    }
}

static inline uint32_t identify(struct last_walk *last, struct walk walk)
{
    const uint32_t innermost = last->innermost, end = end_of_stack(innermost);
    struct stack_path path = {.sites = &last->sites[innermost],
                              .nodes = &last->nodes[innermost],
                              .depth = end - innermost,
                              .cut = end < ROOM || last->ending != ENDS_WHOLE};
    const bool has_nodes = end == last->path_end && path.cut == last->path_is_cut && walk.count < path.depth;
    path.unknown = has_nodes ? walk.count : path.depth;
    uint32_t id = stack_tree_find(&path);
    if (UNLIKELY(id == 0))
        id = stack_tree_add(&path);
    last->path_end = id != 0 ? end : 0;
    last->path_is_cut = path.cut;
    return id;
}

uint32_t last_walk_stack(struct last_walk *last, const struct call_frame *caller, struct unwinder *unwinder)
{
    const struct walk walk = walk_to_kept(last, *caller, unwinder);
    last->innermost = walk.met - walk.count;
    keep_new_frames(last, walk);
    return identify(last, walk);
}

static struct stack_probe probe_at(uintptr_t slot)
{
    return (struct stack_probe){(const uintptr_t *)slot, *(const uintptr_t *)slot};
}

struct stack_probes last_walk_probes(const struct last_walk *last, struct stack_probe items[LAST_WALK_MAX_PROBES])
{
    const uint32_t end = end_of_stack(last->innermost);
    if (last->first_to_meet != last->innermost || (last->ending == ENDS_OPEN && end == ROOM))
        return (struct stack_probes){0};
    uint32_t count = 0;
    for (const struct kept_frame *frame = &last->frames[last->innermost]; frame < &last->frames[end - 1]; frame++) {
        if (frame->callers_fp != 0)
            items[count++] = probe_at(frame[1].at.sp + (uintptr_t)frame->callers_fp);
        items[count++] = probe_at(frame[1].at.sp - sizeof(uintptr_t));
    }
    return (struct stack_probes){count, last->frames[last->innermost].fp_counts};
}
