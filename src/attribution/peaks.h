/* The highest that each derived row has been seen, in one program image. A zeroed struct is empty. One thread at a
 * time. */
#ifndef ATTRIBUTION_PEAKS_H
#define ATTRIBUTION_PEAKS_H

#include "base/name_map.h"
#include "snapshot/snapshot.h"

struct peaks {
    bool in_past; /* the moment at hand is a past one, whose peaks must not count the present's */
    int64_t started;
    struct name_map rows[GROUP_COUNT]; /* to items */
    struct peak {
        int64_t past, any;
    } * items;
    size_t count, capacity;
};

/* Before the rows of each moment. */
void peaks_begin(struct peaks *peaks, const struct snapshot *snapshot, bool past);

/* Remembers the row's bytes and peak, and raises the peak to what is remembered. */
void peaks_note(struct peaks *peaks, enum group_id group, struct row *row);

void peaks_free(struct peaks *peaks);

#endif
