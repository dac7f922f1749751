#include "segment/rss/rss_reading.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/varint.h"
#include "wire/ring.h"

#include <stddef.h>
#include <string.h>

enum entry_kind { ENTRY_METRIC, ENTRY_TAG, ENTRY_ACCOUNT_RSS };
enum entry_field { FIELD_BYTES, FIELD_PEAK, FIELD_RESERVED, FIELD_MAPPINGS, FIELD_ESTIMATE, FIELD_COUNT };
enum account_rss_field { ACCOUNT_RSS_BYTES, ACCOUNT_RSS_TAG, ACCOUNT_RSS_ESTIMATE, ACCOUNT_RSS_FIELD_COUNT };
enum { LARGEST_ENTRY = (3 + FIELD_COUNT) * VARINT_MAX_SIZE };

static_assert(WIRE_PART_COUNT == 6, "a new part needs a metric id that is not taken");

static bool grow_tags(struct rss_reading *reading, size_t count)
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
    return grow_tags(reading, tag_count);
}

void rss_reading_free(struct rss_reading *reading)
{
    mem_free(reading->tags);
    mapping_rss_free(&reading->mapping_rss);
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
    return true;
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
    if (!grow_tags(into, from->tag_count))
        return false;
    for (size_t id = 0; id < METRIC_COUNT; id++)
        into->metrics[id].peak = larger(into->metrics[id].peak, from->metrics[id].peak);
    for (size_t id = 0; id < from->tag_count; id++)
        into->tags[id].peak = larger(into->tags[id].peak, from->tags[id].peak);
    return true;
}

static uint32_t checksum_of(const uint8_t *stored, uint32_t body_size)
{
    const size_t first = offsetof(struct wire_reading, size);
    return hash_bytes(stored + first, sizeof(struct wire_reading) - first + body_size);
}

/* An UNAVAILABLE field would take ten bytes, so it is stored as -1, and a negative value as one less than it is. */
static uint8_t *put_field(uint8_t *out, int64_t value)
{
    return varint_put(out, value == UNAVAILABLE ? -1 : value < 0 ? value - 1 : value);
}

static int64_t get_field(struct varint_reader *in)
{
    const int64_t value = varint_get(in);
    return value == -1 ? UNAVAILABLE : value < 0 ? larger(value + 1, -LARGEST_VALUE) : bounded(value);
}

static uint8_t *put_fields(uint8_t *out, enum entry_kind kind, size_t id, const int64_t *fields, size_t count)
{
    out = varint_put(varint_put(varint_put(out, kind), (int64_t)id), (int64_t)count);
    for (size_t i = 0; i < count; i++)
        out = put_field(out, fields[i]);
    return out;
}

static uint8_t *put_entry(uint8_t *out, enum entry_kind kind, size_t id, const struct rss_metric *metric)
{
    const int64_t fields[FIELD_COUNT] = {metric->bytes, metric->peak, metric->reserved, metric->mappings,
                                         metric->estimate};
    return put_fields(out, kind, id, fields, FIELD_COUNT);
}

/* Writes the largest entries that fit into the room, and may write one entry past it. */
static uint8_t *put_mapping_rss(uint8_t *start, size_t room, const struct mapping_rss *mapping_rss)
{
    uint8_t *out = start;
    for (int64_t least = LARGEST_VALUE; least > 0; least /= 2) {
        for (size_t i = 0; i < mapping_rss->count; i++) {
            const struct account_rss *account_rss = &mapping_rss->items[i];
            if (account_rss->bytes < least || account_rss->bytes >= 2 * least)
                continue;
            const int64_t fields[ACCOUNT_RSS_FIELD_COUNT] = {account_rss->bytes, account_rss->tag,
                                                             account_rss->estimate};
            uint8_t *end = put_fields(out, ENTRY_ACCOUNT_RSS, account_rss->account, fields, ACCOUNT_RSS_FIELD_COUNT);
            if ((size_t)(end - start) > room)
                return out;
            out = end;
        }
    }
    return out;
}

static bool can_have_mappings(const struct tag_names *names, int64_t tag)
{
    return tag >= 0 && tag < (int64_t)names->tags.count && tag != WIRE_ID_OUTSIDE &&
           !names->tags.items[tag].is_allocator;
}

static bool take_account_rss(struct rss_reading *reading, const struct tag_names *names, int64_t account,
                             const int64_t *fields)
{
    const struct account_rss account_rss = {.tag = (uint32_t)fields[ACCOUNT_RSS_TAG],
                                            .account = (uint32_t)account,
                                            .bytes = fields[ACCOUNT_RSS_BYTES],
                                            .estimate = fields[ACCOUNT_RSS_ESTIMATE] == 1};
    return can_have_mappings(names, fields[ACCOUNT_RSS_TAG]) && account_rss.bytes >= 0 &&
           mapping_rss_add(&reading->mapping_rss, &account_rss);
}

static bool get_entry(struct rss_reading *reading, const struct tag_names *names, struct varint_reader *in)
{
    const int64_t kind = varint_get(in), id = varint_get(in), count = varint_get(in);
    int64_t fields[FIELD_COUNT] = {UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, 0};
    for (int64_t i = 0; i < count && !in->failed; i++) {
        const int64_t value = get_field(in);
        if (i < FIELD_COUNT)
            fields[i] = value;
    }
    if (in->failed || id < 0)
        return false;
    if (kind == ENTRY_ACCOUNT_RSS)
        return take_account_rss(reading, names, id, fields);

    const struct rss_metric metric = {fields[FIELD_BYTES], fields[FIELD_PEAK], fields[FIELD_RESERVED],
                                      fields[FIELD_MAPPINGS], fields[FIELD_ESTIMATE] == 1};
    if (kind == ENTRY_METRIC && id < METRIC_COUNT)
        reading->metrics[id] = metric;
    if (kind != ENTRY_TAG)
        return true;
    if (!can_have_mappings(names, id) || metric.bytes < 0 || metric.reserved < 0 || metric.mappings < 0 ||
        !grow_tags(reading, (size_t)id + 1))
        return false;
    reading->tags[id] = metric;
    return true;
}

/* The sums rest on a total, and on all of the owners or none. */
static bool is_complete(const struct rss_reading *reading)
{
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++) {
        const int64_t bytes = reading->metrics[id].bytes;
        if (rss_metric_is_owner(id) && (rss_reading_has_owners(reading) ? bytes < 0 : bytes != UNAVAILABLE))
            return false;
    }
    return reading->metrics[METRIC_RSS].bytes >= 0;
}

bool rss_reading_decode(struct rss_reading *reading, const struct tag_names *names, const uint8_t *bytes, size_t size)
{
    struct wire_reading head;
    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    if (head.size == 0 || head.size > size - sizeof head || head.time < 0 ||
        head.checksum != checksum_of(bytes, head.size) || !rss_reading_reset(reading, 0))
        return false;

    struct varint_reader in = {.at = bytes + sizeof head, .end = bytes + sizeof head + head.size};
    while (in.at < in.end)
        if (!get_entry(reading, names, &in))
            return false;
    for (enum rss_metric_id id = 0; id < METRIC_COUNT && rss_reading_has_owners(reading); id++)
        if (rss_metric_is_android(id) && reading->metrics[id].bytes == UNAVAILABLE)
            reading->metrics[id].bytes = 0;
    reading->time = head.time;
    rss_reading_add_up(reading, names);
    return is_complete(reading);
}

bool rss_reading_load(struct rss_reading *reading, const struct tag_names *names, const struct section_cache *sections)
{
    const uint64_t offset = sections->opened.sections[WIRE_READING].offset;
    struct error ignored;
    struct wire_reading head;
    uint32_t room;
    if (!section_cache_count(sections, WIRE_READING, &room, &ignored) || room < sizeof head ||
        !section_cache_read(sections, offset, &head, sizeof head, &ignored) || head.size > room - sizeof head)
        return false;
    const size_t size = sizeof head + head.size;
    return MEM_RESERVE(reading->stored, reading->stored_capacity, size) &&
           section_cache_read(sections, offset, reading->stored, size, &ignored) &&
           rss_reading_decode(reading, names, reading->stored, size);
}

void rss_reading_store(struct rss_reading *reading, const struct section_cache *sections)
{
    struct wire_reading head = {.time = reading->time};
    struct error ignored;
    uint32_t room;
    if (!section_cache_count(sections, WIRE_READING, &room, &ignored) ||
        !MEM_RESERVE(reading->stored, reading->stored_capacity,
                     sizeof head + (METRIC_COUNT + reading->tag_count + reading->mapping_rss.count) * LARGEST_ENTRY))
        return;

    uint8_t *const stored = reading->stored, *out = stored + sizeof head;
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++)
        if (!rss_metric_is_android(id) || reading->metrics[id].peak > 0)
            out = put_entry(out, ENTRY_METRIC, id, &reading->metrics[id]);
    for (size_t id = 0; id < reading->tag_count; id++)
        if (reading->tags[id].peak > 0 || reading->tags[id].reserved > 0)
            out = put_entry(out, ENTRY_TAG, id, &reading->tags[id]);
    if ((size_t)(out - stored) > room)
        return;
    const size_t size = (size_t)(put_mapping_rss(out, room - (size_t)(out - stored), &reading->mapping_rss) - stored);

    head.size = (uint32_t)(size - sizeof head);
    memcpy(stored, &head, sizeof head);
    head.checksum = checksum_of(stored, head.size);
    memcpy(stored, &head, sizeof head);
    sections->io.write(sections->io.context, sections->opened.sections[WIRE_READING].offset, stored, size);
}
