#include "attribution/peaks.h"

#include "base/bounds.h"
#include "base/xalloc.h"

void peaks_begin(struct peaks *peaks, const struct snapshot *snapshot, bool past)
{
    if (peaks->started != snapshot->started)
        peaks_free(peaks);
    peaks->started = snapshot->started;
    peaks->in_past = past;
    peaks->highest_heap = larger(peaks->highest_heap, snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP));
}

void peaks_note(struct peaks *peaks, enum group_id group, struct row *row)
{
    row->peak = larger(row->peak, row->bytes);
    size_t id = peaks->count;
    if (!name_map_get(&peaks->rows[group], row->name, &id)) {
        XRESERVE(peaks->items, peaks->capacity, id + 1);
        name_map_put(&peaks->rows[group], row->name, id);
        peaks->items[peaks->count++] = (struct peak){.past = UNAVAILABLE, .any = UNAVAILABLE};
    }
    struct peak *peak = &peaks->items[id];
    peak->any = larger(peak->any, row->peak);
    if (peaks->in_past)
        peak->past = larger(peak->past, row->peak);
    row->peak = peaks->in_past ? peak->past : peak->any;
}

void peaks_recall(struct peaks *peaks, struct snapshot *snapshot)
{
    if (peaks->started != snapshot->started)
        return;
    peaks->highest_heap = larger(peaks->highest_heap, snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP)->peak);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct group *group = &snapshot->groups[id];
        for (size_t i = 0, at; i < group->count; i++) {
            struct row *row = &group->rows[i];
            if (row->peak_bound <= row->peak || !name_map_get(&peaks->rows[id], row->name, &at))
                continue;
            row->peak = larger(row->peak, peaks->items[at].any);
            row->peak_bound = larger(row->peak_bound, row->peak);
        }
    }
}

void peaks_forget_past(struct peaks *peaks)
{
    for (size_t i = 0; i < peaks->count; i++)
        peaks->items[i].past = UNAVAILABLE;
}

void peaks_free(struct peaks *peaks)
{
    for (size_t group = 0; group < GROUP_COUNT; group++)
        name_map_free(&peaks->rows[group]);
    mem_free(peaks->items);
    *peaks = (struct peaks){0};
}
