#include "budget/range_peaks.h"

#include "base/bounds.h"
#include "snapshot/gap.h"
#include "snapshot/row_values.h"

#include <string.h>

bool range_is_ring_sample(const struct snapshot *snapshot)
{
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    return heap && heap->allocated == UNAVAILABLE;
}

static bool is_in_summary(const struct row *tag, const char *summary)
{
    return tag->summary && strcmp(tag->summary, summary) == 0;
}

/* A tag's peak covers its children. */
static int64_t sum_of_tag_peaks(const struct snapshot *snapshot, const char *summary)
{
    const struct group *tags = &snapshot->groups[GROUP_DEFAULT];
    int64_t sum = 0;
    for (const struct row *tag = tags->rows; tag < tags->rows + tags->count; tag++)
        if (is_in_summary(tag, summary) &&
            (tag->parent == NO_PARENT || !is_in_summary(&tags->rows[tag->parent], summary)))
            sum = bounded(sum + bounded(tag->peak));
    return sum;
}

int64_t range_peak_so_far(const struct snapshot *snapshot, enum group_id group, const struct row *row, bool counted)
{
    if (counted && (group == GROUP_DEFAULT || group == GROUP_PLATFORM || !range_is_ring_sample(snapshot)))
        return larger(row->peak, row->bytes);
    if (row->peak_bound != UNAVAILABLE)
        return row->peak_bound;
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (!heap || heap->peak == UNAVAILABLE || !(gap_class_of(group, row) & ROWS_OF_HEAP))
        return NO_CEILING;
    return counted && group == GROUP_SUMMARY && row->kind == ROW_TAG
               ? smaller(sum_of_tag_peaks(snapshot, row->name), heap->peak)
               : heap->peak;
}

static void set_anchor(struct range_trace *trace, const struct row *row)
{
    trace->bytes = row->bytes;
    trace->frees = value_subtract(row->allocations, row->blocks);
    trace->allocations = row->allocations;
    trace->allocated = row->allocated;
}

struct range_trace range_trace_begin(const struct row *row, int64_t peak_so_far)
{
    struct range_trace trace = {.earlier_low = bounded(row->peak), .earlier_high = peak_so_far};
    set_anchor(&trace, row);
    return trace;
}

struct range_trace range_trace_begin_late(int64_t earlier_high)
{
    return (struct range_trace){.earlier_high = earlier_high};
}

/* A row that has freed nothing has only risen. */
static int64_t bound_since_anchor(const struct range_trace *trace, const struct row *row, int64_t peak_so_far)
{
    const int64_t frees = value_subtract(row->allocations, row->blocks);
    const int64_t allocated = value_subtract(row->allocated, trace->allocated);
    if (row->bytes == UNAVAILABLE || trace->bytes == UNAVAILABLE)
        return NO_CEILING;
    if (frees != UNAVAILABLE && frees == trace->frees)
        return row->bytes;
    if (row->allocations != UNAVAILABLE && row->allocations == trace->allocations)
        return trace->bytes;
    return allocated == UNAVAILABLE
               ? NO_CEILING
               : bounded(trace->bytes) + gap_most_allocated(bounded(allocated), bounded(peak_so_far));
}

struct row range_trace_add(struct range_trace *trace, const struct row *row, int64_t peak_so_far)
{
    const int64_t bound = smaller(larger(trace->bound, bound_since_anchor(trace, row, peak_so_far)), peak_so_far);
    trace->highest = larger(trace->highest, row->bytes);
    if (row->allocations != UNAVAILABLE || row->allocated != UNAVAILABLE) {
        trace->bound = bound;
        set_anchor(trace, row);
    }
    struct row in_range = *row;
    in_range.peak = row->peak > trace->earlier_high ? row->peak : row->bytes;
    in_range.peak_bound = larger(bound, in_range.peak);
    return in_range;
}

int64_t range_trace_bound_by_end(const struct range_trace *trace, const struct row *at_end)
{
    if (at_end->allocated == UNAVAILABLE)
        return NO_CEILING;
    const int64_t allocated = bounded(at_end->allocated);
    return bounded(trace->highest) + gap_most_allocated(bounded(allocated - trace->earlier_low), allocated);
}
