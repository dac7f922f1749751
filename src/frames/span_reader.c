#include "frames/span_reader.h"

#include "base/text.h"
#include "base/xalloc.h"

#include <stdlib.h>

#define HEAD_SIZE offsetof(struct wire_span_block, spans)

struct block_progress {
    uint64_t serial;
    uint32_t track;
    uint32_t count, taken; /* spans that the host has written, and spans that were read */
    int64_t ordinal;       /* of the next scope */
};

/* One scope takes several wire spans, which are gathered here. */
struct partial_span {
    struct span span;
    char detail[WIRE_MAX_NAME + WIRE_SPAN_TEXT_SIZE];
    size_t length;
};

static uint64_t block_offset(const struct section_cache *cache, size_t index)
{
    const struct wire_section *section = &cache->opened.sections[WIRE_SPANS];
    return section->offset + index * section->stride;
}

static bool read_serial(const struct section_cache *cache, size_t index, uint64_t *serial, struct error *error)
{
    return section_cache_read(cache, block_offset(cache, index), serial, sizeof *serial, error);
}

/* One read copies its bytes in no certain order, so the serial is read separately. */
static bool read_head(struct block_progress *block, const struct section_cache *cache, size_t index,
                      struct error *error)
{
    struct wire_span_block head;
    uint64_t serial;
    if (!read_serial(cache, index, &serial, error) ||
        !section_cache_read(cache, block_offset(cache, index), &head, HEAD_SIZE, error))
        return false;
    if (serial != block->serial)
        *block = (struct block_progress){
            .serial = serial, .track = head.track, .ordinal = bounded((int64_t)head.scopes_before)};
    block->count = serial != 0 ? head.count : 0;
    return true;
}

/* Returns the span's type, or 0 if it makes no sense. */
static uint32_t gather(struct partial_span *scope, const struct wire_span *wire, const struct timing_reader *frames,
                       const struct section_cache *cache)
{
    const uint32_t type = wire->word & ((1U << WIRE_SPAN_PATH_SHIFT) - 1);
    const uint16_t path = (uint16_t)(wire->word >> WIRE_SPAN_PATH_SHIFT);
    const uint64_t value = wire->word >> WIRE_SPAN_VALUE_SHIFT;
    if (type == WIRE_SPAN_TEXT && scope->length < WIRE_MAX_NAME) {
        memcpy(scope->detail + scope->length, (const char *)wire + 1, WIRE_SPAN_TEXT_SIZE);
        scope->length += WIRE_SPAN_TEXT_SIZE;
    } else if (type == WIRE_SPAN_QUEUED && path < frames->timing.path_count && value < frames->names.track_count) {
        scope->span.queued = section_cache_wall_time(cache, wire->time);
        scope->span.queue_path = path;
        scope->span.queue_track = (uint16_t)value;
    } else if (type == WIRE_SPAN_SCOPE && path != 0 && path < frames->timing.path_count) {
        scope->span.path = path;
        scope->span.begin = section_cache_wall_time(cache, wire->time);
        scope->span.end = scope->span.begin + (int64_t)value;
        scope->span.queued = smaller(scope->span.queued, scope->span.begin);
    } else {
        return 0;
    }
    return type;
}

static bool decode(struct block_progress *block, const struct wire_span *spans, size_t count,
                   const struct timing_reader *frames, const struct section_cache *cache, struct span_list *list)
{
    struct partial_span scope = {0};
    char detail[TEXT_ESCAPED_SIZE(sizeof scope.detail)];
    for (size_t i = 0; i < count; i++) {
        const uint32_t type = gather(&scope, &spans[i], frames, cache);
        if (type == 0)
            return section_cache_damaged(&list->damage, "a span makes no sense");
        if (type != WIRE_SPAN_SCOPE)
            continue;
        text_escape(detail, sizeof detail, scope.detail, strnlen(scope.detail, scope.length));
        scope.span.detail = detail;
        scope.span.track = (uint16_t)block->track;
        scope.span.ordinal = block->ordinal++;
        span_list_add(list, &scope.span);
        scope.span = (struct span){0};
        scope.length = 0;
    }
    return true;
}

/* A block that the host has reused meanwhile is no error: the ordinals will tell what was missed. */
static bool take_block(struct block_progress *block, size_t index, const struct timing_reader *frames,
                       const struct section_cache *cache, struct span_list *list)
{
    struct wire_span spans[WIRE_BLOCK_SPANS];
    uint64_t serial;
    if (block->count > WIRE_BLOCK_SPANS)
        return section_cache_damaged(&list->damage, "a block of spans is overfull");
    const size_t first = block->taken, count = block->count - first;
    if (!section_cache_read(cache, block_offset(cache, index) + HEAD_SIZE + first * sizeof *spans, spans,
                            count * sizeof *spans, &list->damage) ||
        !read_serial(cache, index, &serial, &list->damage))
        return false;
    if (serial != block->serial)
        return true;
    block->taken = block->count;
    if (block->track == 0 || block->track >= frames->names.track_count)
        return section_cache_damaged(&list->damage, "spans are on no thread");
    return decode(block, spans, count, frames, cache, list);
}

/* The heads are read before the names, so that the names cover every span that a head counts. */
void span_reader_take(struct span_reader *self, struct timing_reader *frames, struct section_cache *cache,
                      struct span_list *list)
{
    uint32_t count, heads = 0;
    span_list_set_image(list, cache->opened.identity.began_wall);
    if (!section_cache_count(cache, WIRE_SPANS, &count, &list->damage) || frames->timing.path_count == 0)
        return;
    XRESERVE(self->blocks, self->capacity, count);
    while (heads < count && read_head(&self->blocks[heads], cache, heads, &list->damage))
        heads++;
    if (!timing_names_update(&frames->names, &frames->timing, cache, &list->damage))
        return;
    for (uint32_t track = 1; track < frames->names.track_count; track++)
        span_list_name(list, track, frames->names.threads[track]);
    for (size_t index = 0; index < heads; index++)
        if (self->blocks[index].count > self->blocks[index].taken)
            take_block(&self->blocks[index], index, frames, cache, list); /* one bad block spoils no other */
}

void span_reader_free(struct span_reader *self)
{
    free(self->blocks);
    *self = (struct span_reader){0};
}
