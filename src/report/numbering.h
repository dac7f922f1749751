/* Numbers names from 0 in the order in which they are first seen. Uses libc alone. A zeroed numbering is empty.
 * One thread at a time. */
#ifndef REPORT_NUMBERING_H
#define REPORT_NUMBERING_H

#include "report/buffer.h"

#include <stdint.h>

struct numbering {
    size_t count;
    struct buffer text; /* the names, each with its terminator */
    size_t *starts;     /* in `text`, by number */
    size_t capacity;
    uint32_t *slots; /* a hash table, at most half full, of numbers plus one */
    size_t slot_count;
};

/* A new name gets the number `count`. False when out of memory, and nothing has then changed. */
bool numbering_get(struct numbering *numbering, const char *name, size_t *number);

const char *numbering_name(const struct numbering *numbering, size_t number);
void numbering_free(struct numbering *numbering);

#endif
