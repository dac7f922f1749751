#include "budget/source_summary.h"

#include "source/range_source.h"

void source_summary_begin(struct capture_summary *summary, const struct source *source)
{
    const struct range *range = source_range(source);
    summary->begins_late = range && range->from != RANGE_FROM_START;
}

/* A range's snapshots may lack what the whole target knows of their rows' peaks. */
bool source_summary_finish(struct capture_summary *summary, const struct source *source, struct error *error)
{
    if (!source_range(source))
        return true;
    struct snapshot snapshot = {0};
    struct source *whole = range_source_whole(source, error);
    const bool done = whole && source_now(whole, &snapshot, error);
    if (done)
        capture_summary_lower_bounds(summary, &snapshot);
    const enum read_result peak = done ? source_peak(whole, &snapshot, error) : READ_FAILED;
    if (peak == READ_OK)
        capture_summary_raise_peaks(summary, &snapshot);
    snapshot_free(&snapshot);
    source_close(whole);
    return peak != READ_FAILED;
}
