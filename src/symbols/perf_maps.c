#include "symbols/perf_maps.h"

#include "base/xalloc.h"
#include "proc/procfs.h"

#include <unistd.h>

struct followed_map {
    int32_t pid;
    bool has_ended;
    uint64_t count_before; /* the last update */
    struct perf_map map;
};

const char *perf_maps_find(struct perf_maps *maps, int32_t pid, uint64_t address, bool only_new)
{
    for (size_t i = 0; i < maps->count; i++)
        if (maps->items[i].pid == pid)
            return perf_map_find(&maps->items[i].map, address, only_new ? maps->items[i].count_before : 0);
    XRESERVE(maps->items, maps->capacity, maps->count + 1);
    maps->items[maps->count++] = (struct followed_map){.pid = pid};
    return NULL;
}

/* Workers come and go, so the map of one that has ended is read a last time, and then let go. */
static void update_member(struct followed_map *member, int64_t started)
{
    if (member->has_ended) {
        perf_map_free(&member->map);
        return;
    }
    member->has_ended = access(procfs_folder_of(member->pid).path, F_OK) != 0;
    perf_map_update(&member->map, member->pid, !member->has_ended, started);
}

bool perf_maps_update(struct perf_maps *maps, int32_t own_pid, bool is_live, int64_t started)
{
    bool has_grown = false;
    for (size_t i = 0; i < maps->count; i++) {
        struct followed_map *followed = &maps->items[i];
        followed->count_before = followed->map.count;
        if (followed->pid == 0)
            perf_map_update(&followed->map, own_pid, is_live, started);
        else
            update_member(followed, started);
        has_grown |= followed->map.count > followed->count_before;
    }
    return has_grown;
}

void perf_maps_free(struct perf_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++)
        perf_map_free(&maps->items[i].map);
    mem_free(maps->items);
    *maps = (struct perf_maps){0};
}
