#include "model/baseline.h"

bool baseline_set(struct baseline *baseline, const struct snapshot *moment)
{
    baseline_clear(baseline);
    bool whole = snapshot_copy(&baseline->moment, moment);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        for (size_t i = 0; whole && i < moment->groups[id].count; i++)
            whole = name_map_put(&baseline->rows[id], moment->groups[id].rows[i].name, i);
    baseline->set = whole;
    return whole;
}

void baseline_clear(struct baseline *baseline)
{
    baseline->set = false;
    snapshot_free(&baseline->moment);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        name_map_free(&baseline->rows[id]);
}

void baseline_compare(const struct baseline *baseline, enum group_id group, const struct row *row,
                      int64_t figures[FIGURE_COUNT])
{
    static const struct row unknown = {.bytes = UNAVAILABLE, .blocks = UNAVAILABLE}, nothing = {0};
    const struct group *then = &baseline->moment.groups[group];
    const struct row *before = &unknown;
    size_t index;
    if (baseline->set && then->on)
        before = name_map_get(&baseline->rows[group], row->name, &index) ? &then->rows[index] : &nothing;

    figures[FIGURE_BYTES] = row->bytes;
    figures[FIGURE_PEAK] = row->peak;
    figures[FIGURE_BLOCKS] = row->blocks;
    figures[FIGURE_RESERVED] = group == GROUP_PLATFORM ? row->reserved : UNAVAILABLE;
    figures[FIGURE_BYTES_CHANGE] = figure_subtract(row->bytes, before->bytes);
    figures[FIGURE_BLOCKS_CHANGE] = figure_subtract(row->blocks, before->blocks);
}
