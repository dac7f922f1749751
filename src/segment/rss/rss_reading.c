#include "segment/rss/rss_reading.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/varint.h"
#include "wire/ring.h"

#include <stddef.h>
#include <string.h>

enum entry_kind { ENTRY_FIGURE, ENTRY_TAG, ENTRY_HOLDING };
enum entry_field { FIELD_BYTES, FIELD_PEAK, FIELD_RESERVED, FIELD_MAPPINGS, FIELD_ESTIMATE, FIELD_COUNT };
enum holding_field { HOLDING_BYTES, HOLDING_TAG, HOLDING_ESTIMATE, HOLDING_FIELD_COUNT };
enum { LARGEST_ENTRY = (3 + FIELD_COUNT) * VARINT_MAX_SIZE };

static_assert(WIRE_PART_COUNT == 6, "a new part needs a figure id that is not taken");

static bool grow_tags(struct measurement *measurement, size_t count)
{
    if (!MEM_RESERVE(measurement->tags, measurement->tag_capacity, count))
        return false;
    while (measurement->tag_count < count)
        measurement->tags[measurement->tag_count++] = (struct figure){0};
    return true;
}

bool measurement_reset(struct measurement *measurement, size_t tag_count)
{
    measurement->time = UNAVAILABLE;
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        measurement->figures[id] = (struct figure){UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, false};
    measurement->tag_count = 0;
    holdings_clear(&measurement->holdings);
    return grow_tags(measurement, tag_count);
}

void measurement_free(struct measurement *measurement)
{
    mem_free(measurement->tags);
    holdings_free(&measurement->holdings);
    mem_free(measurement->stored);
}

bool measurement_copy(struct measurement *to, const struct measurement *from)
{
    if (!measurement_reset(to, from->tag_count))
        return false;
    to->time = from->time;
    memcpy(to->figures, from->figures, sizeof to->figures);
    for (size_t id = 0; id < from->tag_count; id++)
        to->tags[id] = from->tags[id];
    for (size_t i = 0; i < from->holdings.count; i++)
        if (!holdings_add(&to->holdings, &from->holdings.items[i]))
            return false;
    return true;
}

void measurement_swap(struct measurement *a, struct measurement *b)
{
    const struct measurement held = *a;
    *a = *b;
    *b = held;
}

static int64_t plus(int64_t a, int64_t b)
{
    return a == UNAVAILABLE || b == UNAVAILABLE ? UNAVAILABLE : a + b;
}

static void add(struct figure *sum, const struct figure *term)
{
    sum->bytes = plus(sum->bytes, term->bytes);
    sum->reserved = plus(sum->reserved, term->reserved);
    sum->mappings = plus(sum->mappings, term->mappings);
    sum->estimate |= term->estimate;
}

static void subtract(struct figure *difference, const struct figure *a, const struct figure *b)
{
    difference->bytes = b->bytes == UNAVAILABLE ? UNAVAILABLE : plus(a->bytes, -b->bytes);
}

static struct figure *start_sum(struct figure *sum, int64_t rest)
{
    *sum = (struct figure){.peak = sum->peak, .reserved = rest, .mappings = rest};
    return sum;
}

void measurement_roll_up(struct measurement *measurement, const struct labels *labels)
{
    for (size_t id = measurement->tag_count; id-- > 0;)
        if (labels->tags.items[id].parent != 0)
            add(&measurement->tags[labels->tags.items[id].parent], &measurement->tags[id]);
}

void measurement_add_up(struct measurement *measurement, const struct labels *labels)
{
    struct figure *figures = measurement->figures;
    struct figure *mappings = start_sum(&figures[FIGURE_MAPPINGS], 0);
    for (size_t id = 0; id < measurement->tag_count; id++) {
        struct figure *tag = &measurement->tags[id];
        tag->peak = larger(tag->peak, tag->bytes);
        if (labels->tags.items[id].parent == 0)
            add(mappings, tag);
    }
    if (!measurement_has_owners(measurement))
        mappings->bytes = UNAVAILABLE;

    struct figure *overhead = start_sum(&figures[FIGURE_OVERHEAD], UNAVAILABLE);
    for (size_t part = 0; part < WIRE_PART_COUNT; part++)
        add(overhead, &figures[FIGURE_PART_MAP + part]);

    struct figure *tracked = start_sum(&figures[FIGURE_TRACKED], UNAVAILABLE);
    for (enum figure_id id = FIGURE_ALLOCATOR; id < FIGURE_COUNT; id++)
        if (id <= FIGURE_OVERHEAD || figure_is_android(id))
            add(tracked, &figures[id]);
    tracked->estimate = figures[FIGURE_UNTRACKED].estimate; /* what owners get wrong among themselves cancels out */

    subtract(&figures[FIGURE_UNTRACKED], &figures[FIGURE_RSS], tracked);
    subtract(&figures[FIGURE_OWN_RSS], &figures[FIGURE_RSS], overhead);
    subtract(&figures[FIGURE_OWN_TRACKED], tracked, overhead);
    figures[FIGURE_OWN_RSS].estimate = overhead->estimate;
    figures[FIGURE_OWN_TRACKED].estimate = overhead->estimate || tracked->estimate;
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        figures[id].peak = larger(figures[id].peak, figures[id].bytes);
}

bool measurement_merge_peaks(struct measurement *into, const struct measurement *from)
{
    if (!grow_tags(into, from->tag_count))
        return false;
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        into->figures[id].peak = larger(into->figures[id].peak, from->figures[id].peak);
    for (size_t id = 0; id < from->tag_count; id++)
        into->tags[id].peak = larger(into->tags[id].peak, from->tags[id].peak);
    return true;
}

static uint32_t checksum_of(const uint8_t *stored, uint32_t body_size)
{
    const size_t first = offsetof(struct wire_measurement, size);
    return hash_bytes(stored + first, sizeof(struct wire_measurement) - first + body_size);
}

/* An UNAVAILABLE field would take ten bytes, so it is stored as -1, and a negative figure as one less than it is. */
static uint8_t *put_field(uint8_t *out, int64_t value)
{
    return varint_put(out, value == UNAVAILABLE ? -1 : value < 0 ? value - 1 : value);
}

static int64_t get_field(struct varint_reader *in)
{
    const int64_t value = varint_get(in);
    return value == -1 ? UNAVAILABLE : value < 0 ? larger(value + 1, -LARGEST_FIGURE) : bounded(value);
}

static uint8_t *put_fields(uint8_t *out, enum entry_kind kind, size_t id, const int64_t *fields, size_t count)
{
    out = varint_put(varint_put(varint_put(out, kind), (int64_t)id), (int64_t)count);
    for (size_t i = 0; i < count; i++)
        out = put_field(out, fields[i]);
    return out;
}

static uint8_t *put_entry(uint8_t *out, enum entry_kind kind, size_t id, const struct figure *figure)
{
    const int64_t fields[FIELD_COUNT] = {figure->bytes, figure->peak, figure->reserved, figure->mappings,
                                         figure->estimate};
    return put_fields(out, kind, id, fields, FIELD_COUNT);
}

/* Takes the largest that fit into the room, and may write one entry past it. */
static uint8_t *put_holdings(uint8_t *start, size_t room, const struct holdings *holdings)
{
    uint8_t *out = start;
    for (int64_t least = LARGEST_FIGURE; least > 0; least /= 2) {
        for (size_t i = 0; i < holdings->count; i++) {
            const struct holding *holding = &holdings->items[i];
            if (holding->bytes < least || holding->bytes >= 2 * least)
                continue;
            const int64_t fields[HOLDING_FIELD_COUNT] = {holding->bytes, holding->tag, holding->estimate};
            uint8_t *end = put_fields(out, ENTRY_HOLDING, holding->account, fields, HOLDING_FIELD_COUNT);
            if ((size_t)(end - start) > room)
                return out;
            out = end;
        }
    }
    return out;
}

static bool can_have_mappings(const struct labels *labels, int64_t tag)
{
    return tag >= 0 && tag < (int64_t)labels->tags.count && tag != WIRE_ID_OUTSIDE &&
           !labels->tags.items[tag].is_allocator;
}

static bool take_holding(struct measurement *measurement, const struct labels *labels, int64_t account,
                         const int64_t *fields)
{
    const struct holding holding = {.tag = (uint32_t)fields[HOLDING_TAG],
                                    .account = (uint32_t)account,
                                    .bytes = fields[HOLDING_BYTES],
                                    .estimate = fields[HOLDING_ESTIMATE] == 1};
    return can_have_mappings(labels, fields[HOLDING_TAG]) && holding.bytes >= 0 &&
           holdings_add(&measurement->holdings, &holding);
}

static bool get_entry(struct measurement *measurement, const struct labels *labels, struct varint_reader *in)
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
    if (kind == ENTRY_HOLDING)
        return take_holding(measurement, labels, id, fields);

    const struct figure figure = {fields[FIELD_BYTES], fields[FIELD_PEAK], fields[FIELD_RESERVED],
                                  fields[FIELD_MAPPINGS], fields[FIELD_ESTIMATE] == 1};
    if (kind == ENTRY_FIGURE && id < FIGURE_COUNT)
        measurement->figures[id] = figure;
    if (kind != ENTRY_TAG)
        return true;
    if (!can_have_mappings(labels, id) || figure.bytes < 0 || figure.reserved < 0 || figure.mappings < 0 ||
        !grow_tags(measurement, (size_t)id + 1))
        return false;
    measurement->tags[id] = figure;
    return true;
}

/* The sums rest on a total, and on all of the owners or none. */
static bool is_complete(const struct measurement *measurement)
{
    for (enum figure_id id = 0; id < FIGURE_COUNT; id++) {
        const int64_t bytes = measurement->figures[id].bytes;
        if (figure_is_owner(id) && (measurement_has_owners(measurement) ? bytes < 0 : bytes != UNAVAILABLE))
            return false;
    }
    return measurement->figures[FIGURE_RSS].bytes >= 0;
}

bool measurement_decode(struct measurement *measurement, const struct labels *labels, const uint8_t *bytes, size_t size)
{
    struct wire_measurement head;
    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    if (head.size == 0 || head.size > size - sizeof head || head.time < 0 ||
        head.checksum != checksum_of(bytes, head.size) || !measurement_reset(measurement, 0))
        return false;

    struct varint_reader in = {.at = bytes + sizeof head, .end = bytes + sizeof head + head.size};
    while (in.at < in.end)
        if (!get_entry(measurement, labels, &in))
            return false;
    for (enum figure_id id = 0; id < FIGURE_COUNT && measurement_has_owners(measurement); id++)
        if (figure_is_android(id) && measurement->figures[id].bytes == UNAVAILABLE)
            measurement->figures[id].bytes = 0;
    measurement->time = head.time;
    measurement_add_up(measurement, labels);
    return is_complete(measurement);
}

bool measurement_load(struct measurement *measurement, const struct labels *labels, const struct reader *reader)
{
    const uint64_t offset = reader->opened.sections[WIRE_MEASUREMENT].offset;
    struct error ignored;
    struct wire_measurement head;
    uint32_t room;
    if (!reader_count(reader, WIRE_MEASUREMENT, &room, &ignored) || room < sizeof head ||
        !reader_read(reader, offset, &head, sizeof head, &ignored) || head.size > room - sizeof head)
        return false;
    const size_t size = sizeof head + head.size;
    return MEM_RESERVE(measurement->stored, measurement->stored_capacity, size) &&
           reader_read(reader, offset, measurement->stored, size, &ignored) &&
           measurement_decode(measurement, labels, measurement->stored, size);
}

void measurement_store(struct measurement *measurement, const struct reader *reader)
{
    struct wire_measurement head = {.time = measurement->time};
    struct error ignored;
    uint32_t room;
    if (!reader_count(reader, WIRE_MEASUREMENT, &room, &ignored) ||
        !MEM_RESERVE(measurement->stored, measurement->stored_capacity,
                     sizeof head +
                         (FIGURE_COUNT + measurement->tag_count + measurement->holdings.count) * LARGEST_ENTRY))
        return;

    uint8_t *const stored = measurement->stored, *out = stored + sizeof head;
    for (enum figure_id id = 0; id < FIGURE_COUNT; id++)
        if (!figure_is_android(id) || measurement->figures[id].peak > 0)
            out = put_entry(out, ENTRY_FIGURE, id, &measurement->figures[id]);
    for (size_t id = 0; id < measurement->tag_count; id++)
        if (measurement->tags[id].peak > 0 || measurement->tags[id].reserved > 0)
            out = put_entry(out, ENTRY_TAG, id, &measurement->tags[id]);
    if ((size_t)(out - stored) > room)
        return;
    const size_t size = (size_t)(put_holdings(out, room - (size_t)(out - stored), &measurement->holdings) - stored);

    head.size = (uint32_t)(size - sizeof head);
    memcpy(stored, &head, sizeof head);
    head.checksum = checksum_of(stored, head.size);
    memcpy(stored, &head, sizeof head);
    reader->io.write(reader->io.context, reader->opened.sections[WIRE_MEASUREMENT].offset, stored, size);
}
