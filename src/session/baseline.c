#include "session/baseline.h"

#include "base/clock.h"
#include "session/code_rows.h"
#include "session/overlay.h"

#include <math.h>

void baseline_set(struct baseline *baseline, const struct snapshot *snapshot)
{
    struct snapshot lighter = *snapshot;
    lighter.site_usage_count = lighter.tables.count = 0;
    baseline_clear(baseline);
    snapshot_copy(&baseline->snapshot, &lighter);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        for (size_t i = 0; i < snapshot->groups[id].count; i++)
            name_map_put(&baseline->rows[id], snapshot->groups[id].rows[i].name, i);
    baseline->set = true;
    baseline->has_code = snapshot->function_usage_count > 0 || snapshot->groups[GROUP_FUNCTIONS].on ||
                         snapshot->groups[GROUP_PLATFORM_FUNCTIONS].on;
}

void baseline_set_for_rates(struct baseline *baseline, const struct snapshot *snapshot)
{
    struct overlay overlay = {0};
    struct snapshot lighter = *overlay_show(&overlay, snapshot);
    lighter.groups[GROUP_ASSETS] = lighter.groups[GROUP_ASSET_CLASSES] = (struct group){0};
    lighter.function_usage_count = 0;
    baseline_set(baseline, &lighter);
    baseline->has_code |= snapshot->function_usage_count > 0;
    overlay_free(&overlay);
}

void baseline_clear(struct baseline *baseline)
{
    baseline->set = false;
    snapshot_free(&baseline->snapshot);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        name_map_free(&baseline->rows[id]);
}

void baseline_forget_code(struct baseline *baseline)
{
    baseline->has_code = false;
    baseline->snapshot.function_usage_count = 0;
    baseline->snapshot.groups[GROUP_FUNCTIONS].on = baseline->snapshot.groups[GROUP_PLATFORM_FUNCTIONS].on = false;
}

static const struct row *row_before(const struct baseline *baseline, enum group_id group, const char *name)
{
    static const struct row unknown = {
        .bytes = UNAVAILABLE, .blocks = UNAVAILABLE, .allocated = UNAVAILABLE, .allocations = UNAVAILABLE};
    static const struct row nothing = {0};
    const struct group *then = &baseline->snapshot.groups[group];
    size_t index;
    if (!baseline->set || !then->on || (!baseline->has_code && code_row_is_code(name)))
        return &unknown;
    return name_map_get(&baseline->rows[group], name, &index) ? &then->rows[index] : &nothing;
}

void baseline_compare(const struct baseline *baseline, enum group_id group, const struct row *row, size_t likely,
                      int64_t values[VALUE_COUNT])
{
    const struct group *then = &baseline->snapshot.groups[group];
    const bool has_stayed = likely < then->count && then->shared_names && then->rows[likely].name == row->name;
    const struct row *before = has_stayed ? &then->rows[likely] : row_before(baseline, group, row->name);
    values[VALUE_BYTES] = row->bytes;
    values[VALUE_PEAK] = row->peak;
    values[VALUE_BLOCKS] = row->blocks;
    values[VALUE_RESERVED] = group == GROUP_PLATFORM || group >= GROUP_FIRST_PLATFORM_SET ? row->reserved : UNAVAILABLE;
    values[VALUE_BYTES_CHANGE] = value_subtract(row->bytes, before->bytes);
    values[VALUE_BLOCKS_CHANGE] = value_subtract(row->blocks, before->blocks);
    values[VALUE_RATE] = values[VALUE_BUDGET] = values[VALUE_RESIDENT] = UNAVAILABLE;
    values[VALUE_CALLS] = values[VALUE_CALL_RATE] = UNAVAILABLE;
}

static int64_t rate_of(const struct baseline *baseline, const struct snapshot *snapshot, int64_t now, int64_t before)
{
    int64_t growth = value_subtract(now, before), time = value_subtract(snapshot->time, baseline->snapshot.time);
    if (growth == UNAVAILABLE || time <= 0) {
        growth = now;
        time = value_subtract(snapshot->time, snapshot->started);
    }
    if (growth == UNAVAILABLE || time <= 0)
        return UNAVAILABLE;
    return llround(fmin(fmax((double)growth, 0) / (double)time * (double)SECOND, 0x1p62));
}

void baseline_rates(const struct baseline *baseline, const struct snapshot *snapshot, enum group_id group,
                    const struct row *row, int64_t values[VALUE_COUNT])
{
    const int64_t calls = snapshot->has_allocations ? row->allocations : UNAVAILABLE;
    if (row->allocated == UNAVAILABLE && calls == UNAVAILABLE)
        return;
    const struct row *before = row_before(baseline, group, row->name);
    const bool had_calls = baseline->snapshot.has_allocations;
    values[VALUE_RATE] = rate_of(baseline, snapshot, row->allocated, before->allocated);
    values[VALUE_CALL_RATE] = rate_of(baseline, snapshot, calls, had_calls ? before->allocations : UNAVAILABLE);
}
