/* Private copies of a segment's header and sections. The layout is checked once and then held, so a file that changes
 * under the reader can change its counts and contents, and never where they are looked for. One thread at a time. */
#ifndef SEGMENT_SECTION_CACHE_H
#define SEGMENT_SECTION_CACHE_H

#include "base/bounds.h"
#include "segment/segment_reader.h"
#include "wire/layout.h"

struct section_copy {
    uint8_t *bytes;
    size_t capacity; /* in bytes */
    uint32_t count, stride;
};

struct section_cache {
    struct segment_io io;
    struct wire_header opened; /* for the identity and the layout */
    struct wire_header latest; /* as of section_cache_update_header */
    struct section_copy copies[WIRE_SECTION_COUNT];
};

/* Reads a header and checks its version, identity and layout. */
bool section_cache_load_header(struct segment_io io, struct wire_header *header, struct error *error);

/* `sections` must be zeroed. */
bool section_cache_open(struct section_cache *sections, struct segment_io io, struct error *error);
void section_cache_close(struct section_cache *sections);

bool section_cache_read(const struct section_cache *sections, uint64_t offset, void *bytes, size_t size,
                        struct error *error);
bool section_cache_write(const struct section_cache *sections, uint64_t offset, const void *bytes, size_t size,
                         struct error *error);
bool section_cache_update_header(struct section_cache *sections, struct error *error);

/* The section's count at this instant. So whatever an earlier copy refers to is in a later copy. */
bool section_cache_count(const struct section_cache *sections, enum wire_section_id id, uint32_t *count,
                         struct error *error);

/* Brings copies[id] up to date. Of a section whose items never change, it reads only the new ones. */
bool section_cache_copy(struct section_cache *sections, enum wire_section_id id, struct error *error);

/* The same into a copy of the caller's, whose bytes it must free. */
bool section_cache_copy_to(const struct section_cache *sections, enum wire_section_id id, struct section_copy *copy,
                           struct error *error);

static inline const void *section_item(const struct section_copy *copy, size_t index)
{
    return copy->bytes + index * copy->stride;
}

/* Converts a time on the segment's clock to time since the epoch. */
int64_t section_cache_wall_time(const struct section_cache *sections, int64_t time);

/* Both set the error and return false. */
bool section_cache_damaged(struct error *error, const char *what);
bool section_cache_out_of_memory(struct error *error);

#endif
