#include "segment/rss/rss_reading.h"

#include "base/mem.h"

#include <string.h>

static_assert(WIRE_PART_COUNT == 6, "a new part needs a metric id that is not taken");

bool rss_reading_grow_tags(struct rss_reading *reading, size_t count)
{
    if (!MEM_RESERVE(reading->tags, reading->tag_capacity, count))
        return false;
    while (reading->tag_count < count)
        reading->tags[reading->tag_count++] = (struct rss_metric){0};
    return true;
}

bool rss_reading_reset(struct rss_reading *reading, size_t tag_count)
{
    reading->time = UNAVAILABLE;
    for (size_t id = 0; id < METRIC_COUNT; id++)
        reading->metrics[id] = (struct rss_metric){UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, false};
    reading->tag_count = 0;
    mapping_rss_clear(&reading->mapping_rss);
    untouched_clear(&reading->untouched);
    file_list_clear(&reading->files);
    return rss_reading_grow_tags(reading, tag_count);
}

void rss_reading_free(struct rss_reading *reading)
{
    mem_free(reading->tags);
    mapping_rss_free(&reading->mapping_rss);
    untouched_free(&reading->untouched);
    file_list_free(&reading->files);
    mem_free(reading->stored);
}

bool rss_reading_copy(struct rss_reading *to, const struct rss_reading *from)
{
    if (!rss_reading_reset(to, from->tag_count))
        return false;
    to->time = from->time;
    memcpy(to->metrics, from->metrics, sizeof to->metrics);
    for (size_t id = 0; id < from->tag_count; id++)
        to->tags[id] = from->tags[id];
    for (size_t i = 0; i < from->mapping_rss.count; i++)
        if (!mapping_rss_add(&to->mapping_rss, &from->mapping_rss.items[i]))
            return false;
    return untouched_copy(&to->untouched, &from->untouched) && file_list_copy(&to->files, &from->files);
}

void rss_reading_swap(struct rss_reading *a, struct rss_reading *b)
{
    const struct rss_reading held = *a;
    *a = *b;
    *b = held;
}

static int64_t plus(int64_t a, int64_t b)
{
    return a == UNAVAILABLE || b == UNAVAILABLE ? UNAVAILABLE : a + b;
}

static void add(struct rss_metric *sum, const struct rss_metric *term)
{
    sum->bytes = plus(sum->bytes, term->bytes);
    sum->reserved = plus(sum->reserved, term->reserved);
    sum->mappings = plus(sum->mappings, term->mappings);
    sum->estimate |= term->estimate;
}

static void subtract(struct rss_metric *difference, const struct rss_metric *a, const struct rss_metric *b)
{
    difference->bytes = b->bytes == UNAVAILABLE ? UNAVAILABLE : plus(a->bytes, -b->bytes);
}

static struct rss_metric *start_sum(struct rss_metric *sum, int64_t rest)
{
    *sum = (struct rss_metric){.peak = sum->peak, .reserved = rest, .mappings = rest};
    return sum;
}

void rss_reading_roll_up(struct rss_reading *reading, const struct tag_names *names)
{
    for (size_t id = reading->tag_count; id-- > 0;)
        if (names->tags.items[id].parent != 0)
            add(&reading->tags[names->tags.items[id].parent], &reading->tags[id]);
}

void rss_reading_add_up(struct rss_reading *reading, const struct tag_names *names)
{
    struct rss_metric *metrics = reading->metrics;
    struct rss_metric *mappings = start_sum(&metrics[METRIC_MAPPINGS], 0);
    for (size_t id = 0; id < reading->tag_count; id++) {
        struct rss_metric *tag = &reading->tags[id];
        tag->peak = larger(tag->peak, tag->bytes);
        if (names->tags.items[id].parent == 0)
            add(mappings, tag);
    }
    if (!rss_reading_has_owners(reading))
        mappings->bytes = UNAVAILABLE;

    struct rss_metric *overhead = start_sum(&metrics[METRIC_OVERHEAD], UNAVAILABLE);
    for (size_t part = 0; part < WIRE_PART_COUNT; part++)
        add(overhead, &metrics[METRIC_PART_MAP + part]);

    struct rss_metric *tracked = start_sum(&metrics[METRIC_TRACKED], UNAVAILABLE);
    for (enum rss_metric_id id = METRIC_ALLOCATOR; id < METRIC_COUNT; id++)
        if (id <= METRIC_OVERHEAD || rss_metric_is_android(id))
            add(tracked, &metrics[id]);
    tracked->estimate = metrics[METRIC_UNTRACKED].estimate; /* what owners get wrong among themselves cancels out */

    subtract(&metrics[METRIC_UNTRACKED], &metrics[METRIC_RSS], tracked);
    subtract(&metrics[METRIC_OWN_RSS], &metrics[METRIC_RSS], overhead);
    subtract(&metrics[METRIC_OWN_TRACKED], tracked, overhead);
    metrics[METRIC_OWN_RSS].estimate = overhead->estimate;
    metrics[METRIC_OWN_TRACKED].estimate = overhead->estimate || tracked->estimate;
    for (size_t id = 0; id < METRIC_COUNT; id++)
        metrics[id].peak = larger(metrics[id].peak, metrics[id].bytes);
}

bool rss_reading_merge_peaks(struct rss_reading *into, const struct rss_reading *from)
{
    if (!rss_reading_grow_tags(into, from->tag_count))
        return false;
    for (size_t id = 0; id < METRIC_COUNT; id++)
        into->metrics[id].peak = larger(into->metrics[id].peak, from->metrics[id].peak);
    for (size_t id = 0; id < from->tag_count; id++)
        into->tags[id].peak = larger(into->tags[id].peak, from->tags[id].peak);
    file_list_merge_peaks(&into->files, &from->files);
    return true;
}
