#include "cpu/analysis.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/xalloc.h"
#include "cpu/cutter.h"
#include "cpu/hitch_allocations.h"
#include "cpu/sampler/sampler.h"
#include "cpu/stack_names.h"
#include "cpu/thread_names.h"
#include "frames/timing_reader.h"

#include <stdlib.h>

struct analysis {
    int32_t pid;
    int64_t started;
    struct read_options *read_options;
    struct sampler *sampler;
    struct batch batch;
    struct text lack;
    struct stack_names stacks;
    struct thread_names threads;
    struct cutter cutter;
    int64_t began;   /* the sampling, as clock_now */
    int64_t to_wall; /* the same difference of clocks as the frames' times have */

    /* Of the latest program image. */
    int64_t image;
    struct timing_reader frames;
    struct hitch_allocations allocations;
    bool has_exited;
    struct cut_frame last; /* that has ended; zeroed before the first */
};

struct analysis *analysis_start(int32_t pid, int64_t started, struct read_options *read_options, struct error *error)
{
    struct sampler *sampler = sampler_start(pid, error);
    if (!sampler)
        return NULL;
    struct analysis *self = xalloc(1, sizeof *self);
    self->pid = pid;
    self->started = started;
    self->read_options = read_options_share(read_options);
    self->sampler = sampler;
    self->began = clock_now();
    self->to_wall = clock_wall() - self->began;
    return self;
}

static void forget_image(struct analysis *self)
{
    timing_reader_free(&self->frames);
    hitch_allocations_free(&self->allocations);
    self->last = (struct cut_frame){0};
}

void analysis_stop(struct analysis *self)
{
    forget_image(self);
    stack_names_free(&self->stacks);
    thread_names_free(&self->threads);
    cutter_free(&self->cutter);
    batch_free(&self->batch);
    sampler_stop(self->sampler);
    read_options_release(self->read_options);
    free(self);
}

static int64_t batch_end(const struct analysis *self)
{
    return self->batch.until + self->to_wall;
}

/* A program's stand-ins for frames are no frames. */
static bool is_new_frame(const struct analysis *self, const struct frame_stats *frame)
{
    return frame->number > 0 && frame->end > self->began + self->to_wall && frame->end <= batch_end(self);
}

static void read_allocations(struct analysis *self, struct segment_reader *reader)
{
    const struct timing *timing = &self->frames.timing;
    struct recent_hitches hitches = {.is_in_one = timing->open && timing->open->hitch};
    bool has_frames = false;
    for (size_t i = 0; i < timing->recent.count; i++) {
        const struct frame_stats *frame = timing->recent.items[i];
        has_frames |= frame->number > 0;
        hitches.is_in_one |= frame->hitch && frame->end > batch_end(self);
        if (frame->hitch && is_new_frame(self, frame)) {
            hitches.began = hitches.length == 0 ? frame_begin(frame) - self->to_wall : hitches.began;
            hitches.length = bounded(hitches.length + frame->length);
            hitches.bytes = bounded(hitches.bytes + frame->bytes);
        }
    }
    if (has_frames)
        hitch_allocations_update(&self->allocations, reader, self->read_options, hitches);
}

static void read_frames(struct analysis *self, struct segment_reader *reader)
{
    struct section_cache *sections = segment_reader_sections(reader);
    const struct wire_identity *identity = &sections->opened.identity;
    if (identity->began != self->image)
        forget_image(self);
    self->image = identity->began;
    self->to_wall = identity->began_wall - identity->began;
    timing_reader_update(&self->frames, sections, PROCESS_LIVE, batch_end(self));
    self->has_exited = sections->latest.state == WIRE_EXITING;
}

void analysis_read(struct analysis *self, struct segment_reader *reader)
{
    sampler_take(self->sampler, &self->batch, &self->lack);
    if (reader) {
        read_frames(self, reader);
        read_allocations(self, reader);
    }
    stack_names_update(&self->stacks, sampler_code(self->sampler), self->read_options, self->pid, self->started);
}

static struct named_slice *name_slices(struct analysis *self, struct log_builder *builder)
{
    struct named_slice *named = xalloc(self->batch.slice_count, sizeof *named);
    for (size_t i = 0; i < self->batch.slice_count; i++) {
        const struct slice *slice = &self->batch.slices[i];
        const struct tally_key key = {thread_names_find(&self->threads, slice->thread_id)->id, slice->kind,
                                      stack_names_node(&self->stacks, builder, &self->batch, slice)};
        named[i] = (struct named_slice){slice->begin + self->to_wall, slice->end + self->to_wall, slice->amount, key};
    }
    return named;
}

static struct cut_frame describe_frame(struct analysis *self, const struct frame_stats *frame)
{
    const struct named_thread *thread = thread_names_of_track(&self->threads, &self->frames.names, frame->track);
    if (thread)
        sampler_attend_to(self->sampler, thread->sampled.id);
    return (struct cut_frame){frame_begin(frame), frame->end, frame->hitch, .thread = thread ? thread->id : 0};
}

/* `allocations` has room for each frame's. */
static size_t describe_frames(struct analysis *self, struct log_builder *builder, struct cut_frame *frames,
                              struct tally *allocations)
{
    const struct frame_list *recent = &self->frames.timing.recent;
    size_t count = 0;
    for (size_t i = 0; i < recent->count; i++) {
        const struct frame_stats *frame = recent->items[i];
        if (!is_new_frame(self, frame))
            continue;
        frames[count] = self->last = describe_frame(self, frame);
        if (frame->hitch)
            allocations[count] = hitch_allocations_of(&self->allocations, builder, frame->bytes);
        frames[count].allocations = &allocations[count];
        count++;
    }
    return count;
}

/* The frame that was under way at the batch's end may have ended since. Returns whether there is one. */
static bool describe_open_frame(struct analysis *self, struct cut_frame *open)
{
    const struct timing *timing = &self->frames.timing;
    const size_t ended = frame_list_until(&timing->recent, batch_end(self));
    const struct frame_stats *frame = ended < timing->recent.count ? timing->recent.items[ended] : timing->open;
    *open = (struct cut_frame){.begin = self->last.end, .thread = self->last.thread};
    if (!frame || frame->number == 0)
        return self->last.end != 0;
    const struct named_thread *main_thread = thread_names_find(&self->threads, self->pid);
    open->begin = frame_begin(frame);
    open->hitch = frame->hitch && !(frame->open && self->has_exited);
    if (frame->track != 0)
        open->thread = describe_frame(self, frame).thread;
    else if (open->thread == 0 && main_thread)
        open->thread = main_thread->id;
    return true;
}

void analysis_write(struct analysis *self, struct log_builder *builder, bool flush)
{
    struct timing *timing = &self->frames.timing;
    struct activity_log *log = &builder->log;
    if (self->cutter.boundary == 0)
        self->cutter.boundary = self->began + self->to_wall;
    log->lack = self->lack;
    thread_names_update(&self->threads, builder, &self->batch, &self->frames.names);

    struct named_slice *slices = name_slices(self, builder);
    struct cut_frame *frames = xalloc(timing->recent.count, sizeof *frames), open;
    struct tally *allocations = xalloc(timing->recent.count, sizeof *allocations);
    struct cutter_input input = {batch_end(self), slices, frames, .slice_count = self->batch.slice_count};
    input.frame_count = describe_frames(self, builder, frames, allocations);
    input.open = describe_open_frame(self, &open) ? &open : NULL;
    cutter_add(&self->cutter, log, &input);
    if (flush)
        cutter_flush(&self->cutter, log, &input);

    for (size_t i = 0; i < input.frame_count; i++)
        tally_free(&allocations[i]);
    free(allocations);
    free(frames);
    free(slices);
    frame_list_forget(&timing->recent, input.until);
    frame_list_forget(&timing->kept, input.until);
}
