/* The perf maps behind one table of code: its own process's under the PID 0, and in a tree those of the members. Zero
 * means empty. One thread at a time. */
#ifndef SYMBOLS_PERF_MAPS_H
#define SYMBOLS_PERF_MAPS_H

#include "symbols/perf_map.h"

struct perf_maps {
    struct followed_map *items;
    size_t count, capacity;
};

/* As perf_map_find, and if `only_new`, by what the last update brought. From now on that process's map is followed. */
const char *perf_maps_find(struct perf_maps *maps, int32_t pid, uint64_t address, bool only_new);

/* Returns whether any has grown. `own_pid` and `is_live` are those of the table's own process. */
bool perf_maps_update(struct perf_maps *maps, int32_t own_pid, bool is_live, int64_t started);

void perf_maps_free(struct perf_maps *maps);

#endif
