/* Finds the items of a caller's array by hash. A zeroed index is empty. One thread at a time. */
#ifndef BASE_ID_INDEX_H
#define BASE_ID_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_slot {
    uint32_t hash, id_plus_one;
};

struct id_index {
    struct id_slot *slots; /* at most half are taken */
    size_t count, slot_count;
};

/* Gives the ids with that hash one by one. `step` must be 0 at first. */
bool id_index_next(const struct id_index *index, uint32_t hash, size_t *step, uint32_t *id);

/* False when out of memory. */
bool id_index_add(struct id_index *index, uint32_t hash, uint32_t id);

void id_index_clear(struct id_index *index);
void id_index_free(struct id_index *index);

#endif
