/* The segment's names as safe text, with the tags' tree. A name never changes, so each is checked and escaped once.
 * One thread at a time. */
#ifndef SEGMENT_HEAP_TAG_NAMES_H
#define SEGMENT_HEAP_TAG_NAMES_H

#include "base/id_index.h"
#include "segment/section_cache.h"

/* The reserved ids have empty text. */
struct stored_name {
    uint32_t offset, length; /* in `text` */
    uint32_t parent;         /* of a tag: a lower id, or 0 at the top */
    uint32_t summary;        /* of a tag: an id in `summaries` */
    bool is_estimate;        /* some of the tag's external memory, or of a descendant's, has been one */
    bool is_allocator;       /* the tag FMalloc or a descendant, whose mappings are an engine's own arenas */
    bool is_earlier;         /* the tag of what was there before an attach */
};

struct name_table {
    struct stored_name *items;
    size_t count, capacity;
    struct id_index by_text;
};

/* Zero means empty. */
struct tag_names {
    struct name_table tags, summaries, threads, sets[WIRE_SET_COUNT];
    char *text;
    size_t text_used, text_capacity;
};

/* Takes in what is new in the cached copies of the tags, the summaries, the threads' names and the sets. */
bool tag_names_update(struct tag_names *names, struct section_cache *sections, struct error *error);
void tag_names_free(struct tag_names *names);

/* With a terminator. Valid until the next update. */
static inline const char *tag_names_text(const struct tag_names *names, const struct stored_name *name)
{
    return names->text + name->offset;
}

#endif
