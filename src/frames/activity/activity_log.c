#include "frames/activity/activity_log.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/order.h"
#include "base/string_arena.h"
#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

/* About an hour of a game. */
#define MAX_STRETCH_BYTES ((size_t)48 << 20)

/* A frame that was not sampled is taken to be like those that were, if they are this near. */
#define NEAR (2 * SECOND)

static const char *keep(struct activity_log *log, const char *text)
{
    return string_arena_keep(&log->text, text, strlen(text));
}

void activity_log_begin(struct activity_log *log)
{
    if (log->node_count > 0)
        return;
    activity_log_add_thread(log, "");
    activity_log_add_function(log, &(struct activity_function){.name = "", .module = ""});
    XRESERVE(log->nodes, log->node_capacity, 1);
    log->node_count = 1;
}

bool activity_log_add_thread(struct activity_log *log, const char *name)
{
    if (log->thread_count == ACTIVITY_MAX_THREADS)
        return false;
    mem_reserve(&log->threads, &log->thread_capacity, log->thread_count + 1, sizeof(const char *));
    log->threads[log->thread_count++] = keep(log, name);
    return true;
}

void activity_log_add_function(struct activity_log *log, const struct activity_function *function)
{
    XRESERVE(log->functions, log->function_capacity, log->function_count + 1);
    log->functions[log->function_count++] =
        (struct activity_function){keep(log, function->name), keep(log, function->module), function->is_runtime};
}

bool activity_log_add_node(struct activity_log *log, uint32_t caller, uint32_t function)
{
    if (caller >= log->node_count || function >= log->function_count || log->nodes[caller].depth == ACTIVITY_MAX_DEPTH)
        return false;
    XRESERVE(log->nodes, log->node_capacity, log->node_count + 1);
    log->nodes[log->node_count++] = (struct activity_node){caller, function, log->nodes[caller].depth + 1};
    return true;
}

static size_t size_of(const struct stretch *stretch)
{
    return sizeof *stretch + stretch->item_count * sizeof *stretch->items +
           stretch->sleep_count * sizeof *stretch->sleeps;
}

/* In one block. */
static struct stretch *copy_of(const struct stretch *stretch)
{
    struct stretch *copy = xresize(NULL, size_of(stretch));
    struct tally_item *items = (struct tally_item *)(copy + 1);
    struct frame_sleep *sleeps = (struct frame_sleep *)(items + stretch->item_count);
    for (size_t i = 0; i < stretch->item_count; i++)
        items[i] = stretch->items[i];
    for (size_t i = 0; i < stretch->sleep_count; i++)
        sleeps[i] = stretch->sleeps[i];
    *copy = *stretch;
    copy->items = items;
    copy->sleeps = sleeps;
    copy->findings = NULL;
    return copy;
}

static void free_stretch(struct stretch *stretch)
{
    if (stretch)
        free(stretch->findings);
    free(stretch);
}

static int64_t end_of(const struct activity_log *log)
{
    return log->stretch_count > 0 ? log->stretches[log->stretch_count - 1]->end : 0;
}

static bool can_follow(const struct activity_log *log, const struct stretch *stretch)
{
    bool is_valid =
        stretch->begin >= end_of(log) && stretch->end > stretch->begin && stretch->thread < log->thread_count;
    for (const struct tally_item *item = stretch->items; item && item < stretch->items + stretch->item_count; item++)
        is_valid &= item->key.thread < log->thread_count && item->key.stack < log->node_count;
    return is_valid;
}

/* Their stacks stay in the profile of the whole run. */
static void merge_oldest(struct activity_log *log, size_t count)
{
    struct stretch merged = {.begin = log->stretches[0]->begin, .end = log->stretches[count - 1]->end};
    struct tally sums = {0};
    for (size_t i = 0; i < count; i++) {
        struct stretch *stretch = log->stretches[i];
        tally_add_items(&sums, stretch->items, stretch->item_count);
        merged.frames = bounded(merged.frames + stretch->frames);
        merged.thread = stretch->thread;
        log->stretch_bytes -= i > 0 ? size_of(stretch) : 0;
        free_stretch(stretch);
    }
    merged.items = sums.items;
    merged.item_count = sums.count;
    log->stretches[0] = copy_of(&merged);
    memmove(log->stretches + 1, log->stretches + count, (log->stretch_count - count) * sizeof(struct stretch *));
    log->stretch_count -= count - 1;
    tally_free(&sums);
}

bool activity_log_add_stretch(struct activity_log *log, const struct stretch *stretch)
{
    if (!can_follow(log, stretch))
        return false;
    activity_log_set_open(log, NULL);
    if (log->stretch_bytes > MAX_STRETCH_BYTES)
        merge_oldest(log, (log->stretch_count + 7) / 4);
    mem_reserve(&log->stretches, &log->stretch_capacity, log->stretch_count + 1, sizeof(struct stretch *));
    log->stretch_bytes += log->stretch_count > 0 ? size_of(stretch) : 0;
    log->stretches[log->stretch_count++] = copy_of(stretch);
    return true;
}

bool activity_log_set_open(struct activity_log *log, const struct stretch *stretch)
{
    if (stretch && !can_follow(log, stretch))
        return false;
    free_stretch(log->open);
    log->open = stretch ? copy_of(stretch) : NULL;
    return true;
}

void activity_log_follow(struct activity_log *copy, const struct activity_log *log)
{
    activity_log_begin(copy);
    while (copy->thread_count < log->thread_count)
        activity_log_add_thread(copy, log->threads[copy->thread_count]);
    while (copy->function_count < log->function_count)
        activity_log_add_function(copy, &log->functions[copy->function_count]);
    while (copy->node_count < log->node_count)
        activity_log_add_node(copy, log->nodes[copy->node_count].caller, log->nodes[copy->node_count].function);
    for (size_t i = activity_log_until(log, end_of(copy)); i < log->stretch_count; i++)
        activity_log_add_stretch(copy, log->stretches[i]);
    activity_log_set_open(copy, log->open);
    copy->lack = log->lack;
}

size_t activity_log_until(const struct activity_log *log, int64_t time)
{
    return PARTITION_POINT(i, log->stretch_count, log->stretches[i]->end <= time);
}

/* UNAVAILABLE unless the stretch has frames near this one. */
static int64_t blocked_as_in(const struct stretch *stretch, const struct frame_stats *frame)
{
    if (!stretch || stretch->sleep_count == 0 || stretch->begin - frame->end > NEAR ||
        frame_begin(frame) - stretch->end > NEAR)
        return UNAVAILABLE;
    const size_t at = PARTITION_POINT(i, stretch->sleep_count, stretch->sleeps[i].end < frame->end);
    if (at < stretch->sleep_count && stretch->sleeps[at].end == frame->end && stretch->begin <= frame_begin(frame))
        return smaller(stretch->sleeps[at].blocked, frame->length);
    double blocked = 0;
    for (size_t i = 0; i < stretch->sleep_count; i++)
        blocked += (double)stretch->sleeps[i].blocked;
    const double share = blocked / (double)(stretch->end - stretch->begin);
    return share < 1 ? (int64_t)(share * (double)frame->length) : frame->length;
}

int64_t activity_log_blocked_in(const struct activity_log *log, const struct frame_stats *frame)
{
    if (!log || frame->number == 0)
        return UNAVAILABLE;
    const size_t at = activity_log_until(log, frame->end - 1);
    int64_t blocked = blocked_as_in(activity_log_at(log, at), frame);
    if (blocked == UNAVAILABLE && at > 0)
        blocked = blocked_as_in(log->stretches[at - 1], frame);
    return blocked == UNAVAILABLE ? blocked_as_in(activity_log_at(log, at + 1), frame) : blocked;
}

void activity_log_free(struct activity_log *log)
{
    for (size_t i = 0; i <= log->stretch_count; i++)
        free_stretch(activity_log_at(log, i));
    free(log->stretches);
    free((void *)log->threads);
    free(log->functions);
    free(log->nodes);
    string_arena_free(log->text);
    *log = (struct activity_log){0};
}
