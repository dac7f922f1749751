#include "budget/upper_bound.h"

#include "base/mem.h"
#include "segment/section_cache.h"

#include <string.h>

/* Whatever allocates one part in so many of a spike is all but sure to have its stack sampled. */
enum { SAMPLED_SHARE = 64 };

static int64_t peak_of(const struct digest *digest, size_t group, const char *name)
{
    const struct digest_row *row = digest_find(digest, group, name);
    return row ? row->peak : UNAVAILABLE;
}

int64_t ceiling_rss_mark(const struct digest *digest)
{
    return digest->peaks_sampled ? UNAVAILABLE : peak_of(digest, GROUP_PLATFORM, "WorkingSetSize");
}

int64_t ceiling_whole(const struct digest *digest, enum row_class class)
{
    if (class & ROWS_RESIDENT)
        return ceiling_rss_mark(digest);
    return (class & ROWS_OF_HEAP) && !digest->peaks_sampled ? peak_of(digest, GROUP_DEFAULT, "Heap") : UNAVAILABLE;
}

static enum row_class class_of_stat(const char *name)
{
    static const struct {
        const char *start;
        enum row_class class;
    } classes[] = {
        {"unit/Run.hitches", ROWS_HITCHES}, {"unit/", ROWS_FRAMES}, {"assets", ROWS_DEMANDS}, {"world", ROWS_WORLDS}};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strncmp(name, classes[i].start, strlen(classes[i].start)) == 0)
            return classes[i].class;
    return ROWS_CYCLES;
}

enum row_class ceiling_class_of(size_t group, const struct digest_row *row)
{
    if (group == DIGEST_STATS)
        return class_of_stat(row->name);
    return gap_class_of(
        (enum group_id)group,
        &(struct row){.name = row->name, .kind = row->kind, .parent = row->parent, .derived = row->derived});
}

static bool children_are_accounted_for(const struct digest *digest, enum row_class class)
{
    const int64_t *ceilings = digest->omissions.ceilings;
    return ceilings[OMISSION_BY_CHOICE] > 0 || (ceilings[OMISSION_LOST_CHILD] > 0 && (class & ROWS_WITHIN_RSS));
}

struct gap ceiling_by_gaps(const struct digest *digest, size_t group, const struct digest_row *row)
{
    if (digest->gaps == 0)
        return (struct gap){0};
    const enum row_class class = ceiling_class_of(group, row);
    const uint32_t of_frames = gap_bit(GAP_FRAMES) | gap_bit(GAP_HISTORY);
    const uint32_t apart = of_frames | (children_are_accounted_for(digest, class) ? gap_bit(GAP_CHILDREN) : 0);
    const struct gap other = gap_widest(digest->gaps & ~apart, class, row->peak, &digest->evidence);
    struct gap frames = gap_widest(digest->gaps & of_frames, class, row->peak, &digest->evidence);
    if (frames.cause && row->is_worst_frame && digest->longest_lost_frame != UNAVAILABLE)
        frames.ceiling = larger(digest->longest_lost_frame, row->peak);
    return frames.ceiling > other.ceiling ? frames : other;
}

static struct gap spike(enum gap_id cause, int64_t peak, int64_t missed, int64_t whole)
{
    const int64_t ceiling = smaller(bounded(peak) + missed, whole);
    return ceiling > peak ? (struct gap){gap_cause(cause), ceiling} : (struct gap){0};
}

static struct gap heap_spike(const struct digest *digest, size_t group, const struct digest_row *row)
{
    const int64_t heap = bounded(ceiling_whole(digest, ROWS_HEAP));
    const int64_t missed = heap - digest->groups[row->derived ? GROUP_MODULES : group].highest_sum;
    if (missed <= HEAP_SLACK)
        return (struct gap){0};
    /* No row has held more than it ever allocated. That is an estimate, so it gets a wide margin. */
    const int64_t most = row->allocated == UNAVAILABLE ? missed : 2 * bounded(row->allocated) + missed / SAMPLED_SHARE;
    return spike(GAP_HEAP_SPIKE, row->peak, smaller(missed, most), heap);
}

int64_t ceiling_growth_before_kill(const struct digest *digest)
{
    const int64_t heap =
        bounded(peak_of(digest, GROUP_DEFAULT, "Heap")) - bounded(peak_of(digest, GROUP_PLATFORM, "FMalloc"));
    const int64_t known = larger(digest->reserved_when_measured, peak_of(digest, GROUP_DEFAULT, "Mappings"));
    const int64_t mapped = bounded(digest->reserved) - bounded(known);
    const int64_t limit = digest->omissions.ceilings[OMISSION_RSS_LIMIT];
    const int64_t growth =
        smaller(bounded(heap) + bounded(mapped), limit > 0 ? limit - bounded(ceiling_rss_mark(digest)) : NO_CEILING);
    return digest->killed && growth > RSS_SLACK ? growth : 0;
}

static struct gap resident_spike(const struct digest *digest, enum group_id group, const struct digest_row *row,
                                 enum row_class class)
{
    const int64_t mark = ceiling_rss_mark(digest), growth = ceiling_growth_before_kill(digest);
    if (mark == UNAVAILABLE)
        return (struct gap){0};
    const int64_t whole = bounded(mark) + growth;
    if (class == ROWS_RSS)
        return spike(GAP_KILLED, mark, growth, whole);
    if (row->peak == UNAVAILABLE)
        return (struct gap){gap_cause(GAP_NOT_MEASURED), whole};

    /* These two have figures only where the owners were measured, which Total does not need. */
    int64_t missed = whole - bounded(peak_of(digest, GROUP_PLATFORM, "TrackedTotal")) -
                     bounded(peak_of(digest, GROUP_PLATFORM, "Untracked"));
    if (group_heap_twin(group) != group)
        missed += bounded(peak_of(digest, GROUP_DEFAULT, "Mappings")) - digest->groups[group].highest_sum;
    return missed > RSS_SLACK ? spike(growth > 0 ? GAP_KILLED : GAP_RESIDENT_SPIKE, row->peak, missed, whole)
                              : (struct gap){0};
}

struct gap ceiling_by_spikes(const struct digest *digest, size_t group, const struct digest_row *row)
{
    const enum row_class class = ceiling_class_of(group, row);
    if (class & ROWS_RESIDENT)
        return resident_spike(digest, (enum group_id)group, row, class);
    return (class & (ROWS_ORIGINS | ROWS_RULED)) ? heap_spike(digest, group, row) : (struct gap){0};
}

static int64_t whole_in_rows(const struct digest *digest, enum omission id)
{
    if (id == OMISSION_HEAP_SPIKE)
        return bounded(peak_of(digest, GROUP_DEFAULT, "Heap"));
    return bounded(larger(peak_of(digest, GROUP_PLATFORM, "Total"), ceiling_rss_mark(digest)));
}

int64_t ceiling_known_whole(const struct digest *digest, enum omission id)
{
    return larger(digest->omissions.ceilings[id], whole_in_rows(digest, id));
}

struct gap ceiling_by_omission(const struct digest *digest, enum omission id, enum row_class class, int64_t peak)
{
    const struct gap_cause *cause = omission_cause(id);
    int64_t ceiling = (cause->bounded & class) ? digest->omissions.ceilings[id] : 0;
    if (ceiling > 0 && (id == OMISSION_HEAP_SPIKE || id == OMISSION_RSS_SPIKE))
        ceiling = smaller(ceiling, bounded(peak) + bounded(ceiling) - whole_in_rows(digest, id));
    return ceiling > bounded(peak) ? (struct gap){cause, ceiling} : (struct gap){0};
}
