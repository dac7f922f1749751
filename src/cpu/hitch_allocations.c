#include "cpu/hitch_allocations.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/xalloc.h"

#include <math.h>
#include <stdlib.h>

enum { NOTABLE_BYTES = 64 << 10 };
#define NOTABLE_SHARE 0.08

/* Readings take one part in so many of a processor. Hitches may run that far into debt. A reading that takes longer
 * than LONGEST_READING has loaded symbols, which happens once. */
enum { COST_SHARE = 1000 };
#define CREDIT (30 * SECOND)
#define LONGEST_READING (10 * MILLISECOND)

struct allocator {
    int64_t before, now; /* ever allocated */
    double usual_rate, earlier_rate;
    double excess;
};

static void sum_by_function(struct hitch_allocations *self)
{
    for (size_t i = 0; i < self->functions.count; i++) {
        self->allocators[i].before = self->allocators[i].now;
        self->allocators[i].now = 0;
    }
    for (size_t i = 0; i < self->snapshot.function_usage_count; i++) {
        const struct function_usage *usage = &self->snapshot.function_usages[i];
        size_t at;
        if (usage->mapping || !name_map_number(&self->functions, usage->function, &at))
            continue;
        XRESERVE(self->allocators, self->allocator_capacity, at + 1);
        self->allocators[at].now = large_sum(self->allocators[at].now, usage->allocated);
    }
}

/* With no folder in /proc, resident memory is not measured. */
static bool read_heap(struct hitch_allocations *self, struct segment_reader *reader, struct read_options *read_options)
{
    struct error ignored;
    if (!segment_reader_now(reader, "", &self->raw.counted, &ignored))
        return false;
    const struct attribution_input input = {
        .read_options = read_options, .code = segment_reader_stacks(reader), .from_process = true};
    attribution_finish(&self->attribution, &input, &self->raw, &self->snapshot);
    sum_by_function(self);
    return true;
}

static void compare(struct hitch_allocations *self, int64_t interval, struct recent_hitches hitches)
{
    for (size_t i = 0; i < self->functions.count; i++) {
        struct allocator *allocator = &self->allocators[i];
        const double gain = (double)bounded(allocator->now - allocator->before);
        allocator->excess = gain - allocator->usual_rate * (double)bounded(interval - hitches.length);
        allocator->earlier_rate = allocator->usual_rate;
        if (hitches.length == 0)
            allocator->usual_rate = gain / (double)larger(interval, 1);
    }
    self->hitch_bytes = hitches.bytes;
}

/* It fell into a frame that has since turned out to be a hitch. */
static void take_back_reading(struct hitch_allocations *self)
{
    for (size_t i = 0; i < self->functions.count; i++) {
        self->allocators[i].now = self->allocators[i].before;
        self->allocators[i].usual_rate = self->allocators[i].earlier_rate;
    }
    self->read_at = self->read_before;
}

void hitch_allocations_update(struct hitch_allocations *self, struct segment_reader *reader,
                              struct read_options *read_options, struct recent_hitches hitches)
{
    const int64_t now = clock_now(), worked = clock_read(CLOCK_THREAD_CPUTIME_ID);
    const bool is_due = hitches.bytes >= NOTABLE_BYTES
                            ? now >= self->paid_until - CREDIT
                            : !hitches.is_in_one && now >= larger(self->paid_until, self->read_at + SECOND);
    self->hitch_bytes = 0;
    if (is_due && hitches.length > 0 && hitches.began < self->read_at && self->read_before != 0 && self->was_routine)
        take_back_reading(self);
    if (!is_due || !read_heap(self, reader, read_options))
        return;
    if (self->read_at != 0) {
        const int64_t cost = smaller(clock_read(CLOCK_THREAD_CPUTIME_ID) - worked, LONGEST_READING);
        self->paid_until = larger(self->paid_until, now) + COST_SHARE * cost;
        compare(self, now - self->read_at, hitches);
    }
    self->was_routine = hitches.length == 0;
    self->read_before = self->read_at;
    self->read_at = now;
}

struct tally hitch_allocations_of(const struct hitch_allocations *self, struct log_builder *builder, int64_t bytes)
{
    struct tally tally = {0};
    for (size_t i = 0; self->hitch_bytes > 0 && bytes >= NOTABLE_BYTES && i < self->functions.count; i++) {
        const double share = fmin(self->allocators[i].excess / (double)self->hitch_bytes, 1);
        if (share < NOTABLE_SHARE)
            continue;
        const struct activity_function function = {.name = name_map_name(&self->functions, i), .module = ""};
        const uint32_t node = log_builder_node(builder, 0, log_builder_function(builder, &function));
        tally_add(&tally, (struct tally_key){0, ACTIVITY_ALLOCATED, node}, (int64_t)(share * (double)bytes));
    }
    return tally;
}

void hitch_allocations_free(struct hitch_allocations *self)
{
    attribution_free(&self->attribution);
    snapshot_free(&self->raw.counted);
    snapshot_free(&self->snapshot);
    name_map_free(&self->functions);
    free(self->allocators);
    *self = (struct hitch_allocations){0};
}
