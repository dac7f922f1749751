/* One reader's position in a ring, with a private copy of the records that lie ahead. One thread at a time. */
#ifndef SEGMENT_RING_CURSOR_H
#define SEGMENT_RING_CURSOR_H

#include "segment/section_cache.h"
#include "wire/ring.h"

/* Zero means before the oldest record. */
struct ring_cursor {
    enum wire_section_id ring; /* of the last fill */
    uint8_t *bytes;
    size_t capacity, at, size;
    uint64_t position; /* in the ring, of the first byte that has not been copied */
    bool started;
    bool overtaken; /* records were overwritten between two fills; the caller clears it */
};

/* Copies the records that are new. A cursor keeps to one ring. Call it once ring_cursor_next has given READ_END. */
bool ring_cursor_fill(struct ring_cursor *cursor, enum wire_section_id ring, const struct section_cache *sections,
                      struct error *error);

/* Appends new records to those that are still unread, for a caller that may be slower than the ring. It adds nothing
 * past a gap or a bound, and leaves any failure to the next fill. Returns whether there is more now. */
bool ring_cursor_read_ahead(struct ring_cursor *cursor, const struct section_cache *sections);

/* The body is valid until the next fill or reading ahead. After a failure the cursor has dropped the rest of its copy.
 */
enum read_result ring_cursor_next(struct ring_cursor *cursor, struct wire_record *record, const uint8_t **body,
                                  struct error *error);

void ring_cursor_free(struct ring_cursor *cursor);

#endif
