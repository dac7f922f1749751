#include "segment/ring_cursor.h"

#include "base/mem.h"

#include <stddef.h>
#include <string.h>

enum { MOST_AHEAD = 32 << 20 };

enum ring_end { HEAD = offsetof(struct wire_ring_ends, head), TAIL = offsetof(struct wire_ring_ends, tail) };

static bool read_end(const struct ring_cursor *cursor, const struct section_cache *sections, enum ring_end end,
                     uint64_t *position, struct error *error)
{
    const struct wire_header *header = &sections->opened;
    const ptrdiff_t ends = (const char *)WIRE_RING_ENDS(header, cursor->ring) - (const char *)header;
    return section_cache_read(sections, (uint64_t)ends + end, position, sizeof *position, error);
}

/* Copies to the end of the buffer, and leaves `size` to the caller. */
static bool copy_span(struct ring_cursor *cursor, const struct section_cache *sections, uint64_t from, uint64_t size,
                      struct error *error)
{
    const struct wire_section *ring = &sections->opened.sections[cursor->ring];
    uint32_t committed;
    if (!section_cache_count(sections, cursor->ring, &committed, error))
        return false;
    if (size > committed)
        return section_cache_damaged(error, "the ring holds more than it has room for");
    if (!MEM_RESERVE(cursor->bytes, cursor->capacity, cursor->size + (size_t)size))
        return section_cache_out_of_memory(error);
    const uint64_t at = from % ring->capacity;
    const size_t first = (size_t)smaller((int64_t)size, (int64_t)(ring->capacity - at));
    uint8_t *end = cursor->bytes + cursor->size;
    return section_cache_read(sections, ring->offset + at, end, first, error) &&
           section_cache_read(sections, ring->offset, end + first, (size_t)size - first, error);
}

bool ring_cursor_fill(struct ring_cursor *cursor, enum wire_section_id ring, const struct section_cache *sections,
                      struct error *error)
{
    uint64_t head, tail;
    cursor->ring = ring;
    cursor->at = cursor->size = 0;
    if (!read_end(cursor, sections, HEAD, &head, error) || !read_end(cursor, sections, TAIL, &tail, error))
        return false;

    const uint64_t from = tail > cursor->position ? tail : cursor->position;
    if (from < head) {
        if (!copy_span(cursor, sections, from, head - from, error) || !read_end(cursor, sections, TAIL, &tail, error))
            return false;
        cursor->size = (size_t)(head - from);
        if (tail > from)
            cursor->at = tail < head ? (size_t)(tail - from) : cursor->size;
        cursor->overtaken |= cursor->started && tail > cursor->position;
        cursor->position = head;
    }
    cursor->started = true;
    return true;
}

bool ring_cursor_read_ahead(struct ring_cursor *cursor, const struct section_cache *sections)
{
    struct error ignored;
    uint64_t head, tail;
    const size_t ahead = cursor->size - cursor->at;
    if (ahead == 0 || ahead > MOST_AHEAD || !read_end(cursor, sections, HEAD, &head, &ignored) ||
        head <= cursor->position)
        return false;
    if (cursor->at > ahead) {
        memmove(cursor->bytes, cursor->bytes + cursor->at, ahead);
        cursor->at = 0;
        cursor->size = ahead;
    }
    if (!copy_span(cursor, sections, cursor->position, head - cursor->position, &ignored) ||
        !read_end(cursor, sections, TAIL, &tail, &ignored) || tail > cursor->position)
        return false;
    cursor->size += (size_t)(head - cursor->position);
    cursor->position = head;
    return true;
}

enum read_result ring_cursor_next(struct ring_cursor *cursor, struct wire_record *record, const uint8_t **body,
                                  struct error *error)
{
    const size_t left = cursor->size - cursor->at;
    if (left == 0)
        return READ_END;
    if (left >= sizeof *record)
        memcpy(record, cursor->bytes + cursor->at, sizeof *record);
    if (left < sizeof *record || wire_record_span(record->size) > left) {
        cursor->at = cursor->size;
        section_cache_damaged(error, "a record runs past the end of the ring");
        return READ_FAILED;
    }
    *body = cursor->bytes + cursor->at + sizeof *record;
    cursor->at += (size_t)wire_record_span(record->size);
    return READ_OK;
}

void ring_cursor_free(struct ring_cursor *cursor)
{
    mem_free(cursor->bytes);
}
