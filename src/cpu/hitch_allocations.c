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
    int64_t before, now;               /* ever allocated */
    double usual_share, earlier_share; /* of all that was allocated between two readings without a hitch */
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

static double gain_of(const struct allocator *allocator)
{
    return (double)bounded(allocator->now - allocator->before);
}

/* The frames tell exactly how much was allocated outside the hitches, and that is taken off in the usual shares. */
static void compare(struct hitch_allocations *self, struct recent_hitches hitches)
{
    double gain = 0;
    for (size_t i = 0; i < self->functions.count; i++)
        gain += gain_of(&self->allocators[i]);
    const double outside = fmax(gain - (double)hitches.bytes, 0);
    self->excess = 0;
    for (size_t i = 0; i < self->functions.count; i++) {
        struct allocator *allocator = &self->allocators[i];
        allocator->excess = fmax(gain_of(allocator) - allocator->usual_share * outside, 0);
        self->excess += allocator->excess;
        allocator->earlier_share = allocator->usual_share;
        if (hitches.length == 0 && gain > 0)
            allocator->usual_share = gain_of(allocator) / gain;
    }
    self->hitch_bytes = hitches.bytes;
    self->is_in_doubt = hitches.bytes >= NOTABLE_BYTES && self->excess > (1 + NOTABLE_SHARE) * (double)hitches.bytes;
}

/* It fell into a frame that has since turned out to be a hitch. */
static void take_back_reading(struct hitch_allocations *self)
{
    for (size_t i = 0; i < self->functions.count; i++) {
        self->allocators[i].now = self->allocators[i].before;
        self->allocators[i].usual_share = self->allocators[i].earlier_share;
    }
    self->read_at = self->read_before;
}

/* Hitches that come thick and fast would leave no turn for learning the usual shares, once those are out of date. */
static bool is_reading_due(const struct hitch_allocations *self, struct recent_hitches hitches, int64_t now)
{
    const bool has_credit = now >= self->paid_until - CREDIT;
    if (hitches.bytes >= NOTABLE_BYTES)
        return has_credit;
    return !hitches.is_in_one &&
           (self->is_in_doubt ? has_credit : now >= larger(self->paid_until, self->read_at + SECOND));
}

void hitch_allocations_update(struct hitch_allocations *self, struct segment_reader *reader,
                              struct read_options *read_options, struct recent_hitches hitches)
{
    const int64_t now = clock_now(), worked = clock_read(CLOCK_THREAD_CPUTIME_ID);
    const bool is_due = is_reading_due(self, hitches, now);
    self->hitch_bytes = 0;
    if (is_due && hitches.length > 0 && hitches.began < self->read_at && self->read_before != 0 && self->was_routine)
        take_back_reading(self);
    if (!is_due || !read_heap(self, reader, read_options))
        return;
    if (self->read_at != 0) {
        const int64_t cost = smaller(clock_read(CLOCK_THREAD_CPUTIME_ID) - worked, LONGEST_READING);
        self->paid_until = larger(self->paid_until, now) + COST_SHARE * cost;
        compare(self, hitches);
    }
    self->was_routine = hitches.length == 0;
    self->read_before = self->read_at;
    self->read_at = now;
}

/* Excess beyond the hitches' own bytes was allocated outside them, and might all be this function's. */
static double share_of(const struct hitch_allocations *self, const struct allocator *allocator)
{
    const double bytes = (double)self->hitch_bytes, all = fmax(self->excess, bytes);
    return allocator->excess - (all - bytes) >= NOTABLE_SHARE * bytes ? allocator->excess / all : 0;
}

struct tally hitch_allocations_of(const struct hitch_allocations *self, struct log_builder *builder, int64_t bytes)
{
    struct tally tally = {0};
    for (size_t i = 0; self->hitch_bytes > 0 && bytes >= NOTABLE_BYTES && i < self->functions.count; i++) {
        const double share = share_of(self, &self->allocators[i]);
        if (share <= 0)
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
