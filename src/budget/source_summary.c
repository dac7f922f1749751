#include "budget/source_summary.h"

#include "base/bounds.h"
#include "frames/timing.h"
#include "source/range_source.h"

/* The summary's row for a row of the heap in the same program image, or NULL. */
static struct capture_summary_row *kept_row(struct capture_summary *summary, const struct snapshot *snapshot,
                                            enum group_id id, const struct row *row)
{
    size_t index;
    const bool is_kept = snapshot->started == summary->started && (gap_class_of(id, row) & ROWS_OF_HEAP) &&
                         name_map_get(&summary->groups[id].names, row->name, &index);
    return is_kept ? &summary->groups[id].rows[index] : NULL;
}

static void raise_peaks(struct capture_summary *summary, const struct snapshot *peak)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        for (size_t i = 0; i < peak->groups[id].count; i++) {
            const struct row *row = &peak->groups[id].rows[i];
            struct capture_summary_row *kept = kept_row(summary, peak, id, row);
            if (!kept || row->bytes <= kept->peak)
                continue;
            kept->peak = row->bytes;
            kept->peak_time = peak->time;
            kept->peak_is_estimate = row->estimate;
            kept->estimate |= row->estimate;
        }
    }
}

static void lower_bound(struct capture_summary_row *kept, enum group_id id, const struct row *at_end, bool begins_late)
{
    if (kept->peak_bound != UNAVAILABLE && capture_summary_peak_is_counted(id, at_end))
        kept->peak_bound = smaller(kept->peak_bound, at_end->peak);
    if (at_end->peak_bound != UNAVAILABLE)
        kept->peak_bound =
            kept->peak_bound == UNAVAILABLE ? at_end->peak_bound : smaller(kept->peak_bound, at_end->peak_bound);
    if (begins_late)
        kept->peak_bound = smaller(kept->peak_bound, range_trace_bound_by_end(&kept->trace, at_end));
    kept->sampled &= !capture_summary_bound_is_tight(kept);
}

static void lower_bounds(struct capture_summary *summary, const struct snapshot *end)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        for (size_t i = 0; i < end->groups[id].count; i++) {
            struct capture_summary_row *kept = kept_row(summary, end, id, &end->groups[id].rows[i]);
            if (kept)
                lower_bound(kept, id, &end->groups[id].rows[i], summary->begins_late);
        }
    }
}

static int64_t longest_in(const struct frame_list *list)
{
    int64_t longest = UNAVAILABLE;
    for (size_t i = 0; i < list->count; i++)
        longest = larger(longest, list->items[i]->length);
    return longest;
}

static struct range_frames frames_of(const struct timing *timing)
{
    struct range_frames frames = {
        .started = timing->started,
        .longest = larger(longest_in(&timing->kept), larger(longest_in(&timing->recent), longest_in(&timing->brief)))};
    for (size_t i = 0; i < timing->kept.count; i++)
        frames.hitches += timing->kept.items[i]->hitch;
    if (timing->open && timing->open->hitch) {
        frames.longest = larger(frames.longest, timing->open->length);
        frames.hitches++;
    }
    return frames;
}

void source_summary_begin(struct capture_summary *summary, const struct source *source)
{
    const struct range *range = source_range(source);
    summary->begins_late = range && range->from != RANGE_FROM_START;
    summary->early_end = range && !range->reaches_end ? range->until : 0;
    if (summary->begins_late)
        summary->frames = frames_of(source_timing(source));
}

/* A range's snapshots may lack what the whole target knows of their rows' peaks. */
bool source_summary_finish(struct capture_summary *summary, const struct source *source, struct error *error)
{
    if (!source_range(source))
        return true;
    struct snapshot snapshot = {0};
    struct source *whole = range_source_whole(source, error);
    const bool done = whole && source_now(whole, &snapshot, error);
    if (done && !range_is_ring_sample(&snapshot))
        lower_bounds(summary, &snapshot);
    const enum read_result peak = done ? source_peak(whole, &snapshot, error) : READ_FAILED;
    /* A peak may precede the first sample. */
    if (peak == READ_OK && (!summary->begins_late || snapshot.time >= summary->begin) && snapshot.time <= summary->end)
        raise_peaks(summary, &snapshot);
    snapshot_free(&snapshot);
    source_close(whole);
    return peak != READ_FAILED;
}

bool source_summary_needs_code(const struct source *source, const struct budget_limits *limits)
{
    if (!limits)
        return false;
    for (size_t i = 0; i < limits->budgets->count; i++) {
        const size_t group = limits->budgets->items[i].group;
        if (group >= GROUP_FIRST_SET && group < GROUP_COUNT)
            return true;
    }
    return limits->baseline || source_range(source);
}
