#include "budget/upper_bound.h"

#include "base/bounds.h"
#include "budget/scan_rows.h"
#include "snapshot/stat_traits.h"

static const struct gap_cause shared_peak = {
    .name = "SharedPeak",
    .text = "this row has no peak of its own, as it sums several functions or shares a wrapper with others",
    .remedy = "budget its library or Heap, or give that code a scope of its own and budget the tag"};

static const struct gap_cause earlier_peak = {
    .name = "EarlierPeak",
    .text = "memory came and went between two samples of the range, and an earlier peak hides how much",
    .remedy = "begin the range at the start, or give that part of the program a tag of its own"};

static const struct gap_cause later_peak = {
    .name = "LaterPeak",
    .text = "this row's peak is kept only for the whole run, and may lie after the range",
    .remedy = "let the range reach the end, or end it at a mark and budget a tag"};

static const struct gap_cause members_peaks = {
    .name = "MembersPeaks",
    .text = "the tree's processes had peaks between two readings, which may have come together",
    .remedy = "raise the budget to that figure, or judge each process by itself"};

static int64_t peak_of(const struct capture_summary *summary, size_t group, enum builtin_row id)
{
    const struct capture_summary_row *row = capture_summary_builtin(summary, group, id);
    return row ? row->peak : UNAVAILABLE;
}

int64_t upper_bound_rss_mark(const struct capture_summary *summary)
{
    return summary->peaks_sampled ? UNAVAILABLE : peak_of(summary, GROUP_PLATFORM, BUILTIN_WORKING_SET);
}

int64_t upper_bound_whole(const struct capture_summary *summary, enum row_class class)
{
    const struct capture_summary_row *whole =
        class & ROWS_RESIDENT ? capture_summary_builtin(summary, GROUP_PLATFORM, BUILTIN_WORKING_SET)
                              : capture_summary_builtin(summary, GROUP_DEFAULT, BUILTIN_HEAP);
    return whole && (class & ROWS_WITHIN_RSS) && !summary->peaks_sampled ? larger(whole->peak, whole->peak_bound)
                                                                         : UNAVAILABLE;
}

bool upper_bound_rss_is_sampled(const struct capture_summary *summary)
{
    return upper_bound_rss_mark(summary) == UNAVAILABLE ||
           upper_bound_whole(summary, ROWS_RSS) > upper_bound_rss_mark(summary);
}

enum row_class upper_bound_class_of(size_t group, const struct capture_summary_row *row)
{
    if (group == CAPTURE_SUMMARY_SCAN)
        return ROWS_SCAN;
    if (group == CAPTURE_SUMMARY_STATS)
        return stat_traits_of(row->name)->class;
    return gap_class_of((enum group_id)group, &(struct row){.name = row->name,
                                                            .kind = row->kind,
                                                            .builtin = row->builtin,
                                                            .parent = row->parent,
                                                            .derived = row->derived});
}

static bool children_are_accounted_for(const struct capture_summary *summary, enum row_class class)
{
    const int64_t *ceilings = summary->omissions.ceilings;
    return ceilings[OMISSION_BY_CHOICE] > 0 || (ceilings[OMISSION_LOST_CHILD] > 0 && (class & ROWS_WITHIN_RSS));
}

struct gap upper_bound_by_gaps(const struct capture_summary *summary, size_t group,
                               const struct capture_summary_row *row)
{
    if (group == CAPTURE_SUMMARY_SCAN)
        return scan_rows_gap(summary, row);
    if (summary->gaps == 0)
        return (struct gap){0};
    const enum row_class class = upper_bound_class_of(group, row);
    const uint32_t of_frames = gap_bit(GAP_FRAMES) | gap_bit(GAP_HISTORY);
    const uint32_t apart = of_frames | (children_are_accounted_for(summary, class) ? gap_bit(GAP_CHILDREN) : 0);
    const struct gap other = gap_widest(summary->gaps & ~apart, class, row->peak, &summary->evidence);
    struct gap frames = gap_widest(summary->gaps & of_frames, class, row->peak, &summary->evidence);
    if (frames.cause && class == ROWS_FRAMES && stat_traits_of(row->name)->is_longest_frame &&
        summary->longest_lost_frame != UNAVAILABLE)
        frames.ceiling = larger(summary->longest_lost_frame, row->peak);
    return frames.ceiling > other.ceiling ? frames : other;
}

static struct gap spike(enum gap_id cause, int64_t peak, int64_t missed, int64_t whole)
{
    const int64_t ceiling = smaller(bounded(peak) + missed, whole);
    return ceiling > peak ? (struct gap){gap_cause(cause), ceiling} : (struct gap){0};
}

static struct gap heap_spike(const struct capture_summary *summary, size_t group, const struct capture_summary_row *row)
{
    const int64_t heap = bounded(upper_bound_whole(summary, ROWS_HEAP));
    const int64_t missed = heap - summary->groups[row->derived ? GROUP_MODULES : group].highest_sum;
    if (missed <= HEAP_SLACK)
        return (struct gap){0};
    const int64_t most = row->allocated == UNAVAILABLE ? missed : gap_most_allocated(bounded(row->allocated), missed);
    return spike(GAP_HEAP_SPIKE, row->peak, smaller(missed, most), heap);
}

static struct gap up_to_bound(const struct capture_summary *summary, const struct capture_summary_row *row,
                              enum row_class class)
{
    const int64_t whole = upper_bound_whole(summary, class);
    const int64_t ceiling =
        smaller(larger(row->peak_bound, summary->earlier_heap), whole == UNAVAILABLE ? NO_CEILING : whole);
    if (ceiling <= bounded(row->peak) + HEAP_SLACK)
        return (struct gap){0};
    return (struct gap){summary->begins_late      ? &earlier_peak
                        : summary->early_end != 0 ? &later_peak
                                                  : &shared_peak,
                        ceiling};
}

/* Where an earlier peak hides the kernel's mark, what the heap may have held unseen is the only sign of a spike. */
static struct gap hidden_resident_spike(const struct capture_summary *summary, const struct capture_summary_row *row)
{
    const struct capture_summary_row *heap = capture_summary_builtin(summary, GROUP_DEFAULT, BUILTIN_HEAP);
    const int64_t missed = heap ? bounded(larger(heap->peak, heap->peak_bound)) - heap->trace.highest : 0;
    const bool is_hidden = upper_bound_whole(summary, ROWS_RSS) > upper_bound_rss_mark(summary);
    if (!is_hidden || missed <= RSS_SLACK || row->peak == UNAVAILABLE)
        return (struct gap){0};
    return (struct gap){&earlier_peak, smaller(bounded(row->peak) + missed, upper_bound_whole(summary, ROWS_RSS))};
}

int64_t upper_bound_growth_before_kill(const struct capture_summary *summary)
{
    const int64_t heap = bounded(peak_of(summary, GROUP_DEFAULT, BUILTIN_HEAP)) -
                         bounded(peak_of(summary, GROUP_PLATFORM, BUILTIN_FMALLOC));
    const int64_t known = larger(summary->reserved_when_measured, peak_of(summary, GROUP_DEFAULT, BUILTIN_MAPPINGS));
    const int64_t mapped = bounded(summary->reserved) - bounded(known);
    const int64_t limit = summary->omissions.ceilings[OMISSION_RSS_LIMIT];
    const int64_t growth = smaller(bounded(heap) + bounded(mapped),
                                   limit > 0 ? limit - bounded(upper_bound_rss_mark(summary)) : NO_CEILING);
    return summary->killed && growth > RSS_SLACK ? growth : 0;
}

static struct gap resident_spike(const struct capture_summary *summary, enum group_id group,
                                 const struct capture_summary_row *row, enum row_class class)
{
    const int64_t mark = upper_bound_rss_mark(summary), growth = upper_bound_growth_before_kill(summary);
    if (mark == UNAVAILABLE)
        return (struct gap){0};
    const int64_t whole = bounded(mark) + growth;
    if (class == ROWS_RSS)
        return spike(GAP_KILLED, mark, growth, whole);
    if (row->peak == UNAVAILABLE)
        return (struct gap){gap_cause(GAP_NOT_MEASURED), whole};

    /* Unlike Total, these two rows have values only where the owners of resident memory were measured. */
    int64_t missed = whole - bounded(peak_of(summary, GROUP_PLATFORM, BUILTIN_TRACKED_TOTAL)) -
                     bounded(peak_of(summary, GROUP_PLATFORM, BUILTIN_UNTRACKED));
    if (group_heap_set(group) != group)
        missed += bounded(peak_of(summary, GROUP_DEFAULT, BUILTIN_MAPPINGS)) - summary->groups[group].highest_sum;
    return missed > RSS_SLACK ? spike(growth > 0 ? GAP_KILLED : GAP_RESIDENT_SPIKE, row->peak, missed, whole)
                              : (struct gap){0};
}

/* In a tree, the row that bounds those of this class. NULL for one process. */
static const struct capture_summary_row *whole_of_tree(const struct capture_summary *summary, enum row_class class)
{
    const struct capture_summary_row *whole = class & ROWS_RESIDENT
                                                  ? capture_summary_builtin(summary, GROUP_PLATFORM, BUILTIN_TOTAL)
                                                  : capture_summary_builtin(summary, GROUP_DEFAULT, BUILTIN_HEAP);
    const bool applies = summary->peaks_sampled && (class & (ROWS_WITHIN_RSS | ROWS_EXTERNAL));
    return applies && whole && whole->peak_bound != UNAVAILABLE ? whole : NULL;
}

/* A row with no bound of its own may have had all that its whole had unseen. */
static struct gap among_members(const struct capture_summary *summary, const struct capture_summary_row *row,
                                const struct capture_summary_row *whole, enum row_class class)
{
    const int64_t seen = class & ROWS_RESIDENT ? whole->peak : summary->groups[GROUP_MODULES].highest_sum;
    const int64_t missed = bounded(bounded(whole->peak_bound) - bounded(seen));
    const int64_t most =
        row->allocated == UNAVAILABLE ? missed : smaller(missed, gap_most_allocated(bounded(row->allocated), missed));
    const int64_t ceiling = row->peak_bound != UNAVAILABLE ? row->peak_bound : bounded(row->peak) + most;
    return row->peak != UNAVAILABLE && ceiling > bounded(row->peak) + HEAP_SLACK ? (struct gap){&members_peaks, ceiling}
                                                                                 : (struct gap){0};
}

struct gap upper_bound_by_spikes(const struct capture_summary *summary, size_t group,
                                 const struct capture_summary_row *row)
{
    const enum row_class class = upper_bound_class_of(group, row);
    const struct capture_summary_row *whole = whole_of_tree(summary, class);
    if (whole)
        return among_members(summary, row, whole, class);
    if (class & ROWS_RESIDENT) {
        const struct gap seen = resident_spike(summary, (enum group_id)group, row, class);
        const struct gap hidden = hidden_resident_spike(summary, row);
        return hidden.ceiling > seen.ceiling ? hidden : seen;
    }
    if (row->peak_bound != UNAVAILABLE)
        return up_to_bound(summary, row, class);
    return (class & (ROWS_ORIGINS | ROWS_RULED)) ? heap_spike(summary, group, row) : (struct gap){0};
}

static int64_t seen_whole(const struct capture_summary *summary, enum omission id)
{
    if (id == OMISSION_HEAP_SPIKE)
        return bounded(peak_of(summary, GROUP_DEFAULT, BUILTIN_HEAP));
    return bounded(larger(peak_of(summary, GROUP_PLATFORM, BUILTIN_TOTAL), upper_bound_rss_mark(summary)));
}

int64_t upper_bound_known_whole(const struct capture_summary *summary, enum omission id)
{
    return larger(summary->omissions.ceilings[id], seen_whole(summary, id));
}

struct gap upper_bound_by_omission(const struct capture_summary *summary, enum omission id, enum row_class class,
                                   int64_t peak)
{
    const struct gap_cause *cause = omission_cause(id);
    int64_t ceiling = (cause->bounded & class) ? summary->omissions.ceilings[id] : 0;
    if (ceiling > 0 && (id == OMISSION_HEAP_SPIKE || id == OMISSION_RSS_SPIKE))
        ceiling = smaller(ceiling, bounded(peak) + bounded(ceiling) - seen_whole(summary, id));
    return ceiling > bounded(peak) ? (struct gap){cause, ceiling} : (struct gap){0};
}
