#include "cpu/cutter.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>

#define LONGEST_STRETCH SECOND

/* One input as it is being cut. */
struct cut {
    struct cutter *cutter;
    struct activity_log *log;
    const struct cutter_input *input;
    int64_t taken;    /* the slices are in the tallies up to here; INT64_MIN at first */
    int64_t *blocked; /* for each frame */
};

static int64_t amount_before(const struct named_slice *slice, int64_t time)
{
    if (time <= slice->begin || time >= slice->end)
        return time <= slice->begin ? 0 : slice->amount;
    return (int64_t)((double)slice->amount * (double)(time - slice->begin) / (double)(slice->end - slice->begin));
}

static int64_t amount_between(const struct named_slice *slice, int64_t from, int64_t until)
{
    return amount_before(slice, until) - amount_before(slice, from);
}

static void take_slices(struct cut *cut, int64_t until)
{
    const struct cutter_input *input = cut->input;
    for (size_t i = 0; i < input->slice_count; i++)
        tally_add(&cut->cutter->after, input->slices[i].key, amount_between(&input->slices[i], cut->taken, until));
    cut->taken = until;
}

static void measure_sleeps(struct cut *cut)
{
    const struct cutter_input *input = cut->input;
    const struct cut_frame *frames = input->frames;
    cut->blocked = xalloc(input->frame_count, sizeof *cut->blocked);
    if (input->frame_count > 0 && frames->begin <= cut->cutter->boundary)
        cut->blocked[0] = tally_get(&cut->cutter->after, (struct tally_key){frames->thread, ACTIVITY_ALL_BLOCKED, 0});
    for (size_t i = 0; i < input->slice_count; i++) {
        const struct named_slice *slice = &input->slices[i];
        if (slice->key.kind != ACTIVITY_ALL_BLOCKED)
            continue;
        size_t at = PARTITION_POINT(j, input->frame_count, frames[j].end <= slice->begin);
        for (; at < input->frame_count && frames[at].begin < slice->end; at++)
            if (frames[at].thread == slice->key.thread)
                cut->blocked[at] += amount_between(slice, frames[at].begin, frames[at].end);
    }
}

static void end_stretch(struct cutter *cutter, struct activity_log *log)
{
    struct stretch *stretch = &cutter->pending;
    stretch->items = cutter->before.items;
    stretch->item_count = cutter->before.count;
    stretch->sleeps = cutter->sleeps;
    if (stretch->end > stretch->begin)
        activity_log_add_stretch(log, stretch);
    *stretch = (struct stretch){0};
    tally_clear(&cutter->before);
}

static void move_boundary(struct cut *cut, int64_t time)
{
    struct cutter *cutter = cut->cutter;
    if (time <= cutter->boundary)
        return;
    take_slices(cut, time);
    tally_add_items(&cutter->before, cutter->after.items, cutter->after.count);
    tally_clear(&cutter->after);
    if (cutter->pending.end == 0)
        cutter->pending.begin = cutter->boundary;
    cutter->pending.end = cutter->boundary = time;
}

/* Before the first frame, and where frames were lost. */
static void pass_without_frames(struct cut *cut, int64_t until)
{
    if (until > cut->cutter->boundary && cut->cutter->pending.frames > 0)
        end_stretch(cut->cutter, cut->log);
    move_boundary(cut, until);
}

/* The frames from `first` to before `end` adjoin, and are one hitch or none. */
static void add_frames(struct cut *cut, size_t first, size_t end)
{
    struct cutter *cutter = cut->cutter;
    struct stretch *pending = &cutter->pending;
    const struct cut_frame *frames = cut->input->frames, *last = &frames[end - 1];
    pass_without_frames(cut, frames[first].begin);
    if (pending->frames == 0 || last->hitch)
        end_stretch(cutter, cut->log);
    move_boundary(cut, last->end);

    XRESERVE(cutter->sleeps, cutter->sleep_capacity, pending->sleep_count + end - first);
    for (size_t i = first; i < end; i++)
        cutter->sleeps[pending->sleep_count++] = (struct frame_sleep){frames[i].end, cut->blocked[i]};
    pending->frames = (int64_t)pending->sleep_count;
    pending->thread = last->thread;
    pending->hitch = last->hitch;
    if (last->allocations)
        tally_add_items(&cutter->before, last->allocations->items, last->allocations->count);
    if (last->hitch)
        end_stretch(cutter, cut->log);
}

void cutter_add(struct cutter *cutter, struct activity_log *log, const struct cutter_input *input)
{
    struct cut cut = {cutter, log, input, .taken = INT64_MIN};
    const struct cut_frame *frames = input->frames;
    measure_sleeps(&cut);
    for (size_t first = 0, end = 1; end <= input->frame_count; end++) {
        if (end == input->frame_count || frames[end - 1].hitch || frames[end].hitch ||
            frames[end].begin != frames[end - 1].end) {
            add_frames(&cut, first, end);
            first = end;
        }
    }
    pass_without_frames(&cut, input->open ? smaller(input->open->begin, input->until) : input->until);
    take_slices(&cut, INT64_MAX);
    if (cutter->pending.end - cutter->pending.begin >= LONGEST_STRETCH)
        end_stretch(cutter, log);
    free(cut.blocked);
}

void cutter_flush(struct cutter *cutter, struct activity_log *log, const struct cutter_input *last)
{
    end_stretch(cutter, log);
    if (!last->open)
        return;
    const struct tally_key asleep = {last->open->thread, ACTIVITY_ALL_BLOCKED, 0};
    const struct frame_sleep sleep = {last->until, tally_get(&cutter->after, asleep)};
    activity_log_set_open(log, &(struct stretch){.begin = cutter->boundary,
                                                 .end = last->until,
                                                 .frames = last->open->hitch,
                                                 .hitch = last->open->hitch,
                                                 .thread = last->open->thread,
                                                 .items = cutter->after.items,
                                                 .item_count = cutter->after.count,
                                                 .sleeps = &sleep,
                                                 .sleep_count = last->open->hitch});
}

void cutter_free(struct cutter *cutter)
{
    tally_free(&cutter->after);
    tally_free(&cutter->before);
    free(cutter->sleeps);
}
