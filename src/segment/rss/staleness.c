#include "segment/rss/staleness.h"

#include "base/clock.h"
#include "base/mem.h"
#include "proc/procfs.h"
#include "segment/rss/rss_reading.h"
#include "snapshot/parts.h"
#include "wire/ring.h"

#include <string.h>
#include <unistd.h>

#define SAME_INSTANT (20 * MILLISECOND)
#define OLDEST_UNCONFIRMED (5 * SECOND) /* mappings and stacks can grow while the heap stands still */
#define OLDEST_SYSTEM_VALUE (60 * SECOND)

enum {
    NEGLIGIBLE = 128 << 10, /* a change that makes no value an estimate */
    TOLERATED_PART = 10,    /* of RSS; but at least the next two amounts */
    TOLERATED_IN_RSS = 1 << 20,
    TOLERATED_IN_OWNERS = 4 << 20,
    TOLERATED_LAST_PART = 2, /* see last_growth */
    SMALLEST_BLOCK = 8,
    BLOCK_OVERHEAD = 32,      /* the most that a block takes beside its bytes: a header, padding, and the tracker's */
    TRACKER_PART = 16,        /* the tracker grows by at most one part in so many of the heap's pages */
    TRACKER_AT_REST = 1 << 20 /* and starts with at most this */
};

bool staleness_read_rss(struct wire_rss *rss, const char *proc)
{
    struct procfs_file file;
    if (!proc || !*proc || !procfs_open(&file, proc, "statm"))
        return false;
    char *statm = procfs_line(&file);
    procfs_close(&file);
    return statm && wire_rss_parse(rss, statm, (uint32_t)getpagesize());
}

static int64_t tolerate(int64_t error, int64_t rss, int64_t least)
{
    return error > larger(bounded(rss) / TOLERATED_PART, least) ? UNAVAILABLE : error < NEGLIGIBLE ? 0 : error;
}

static int64_t add_errors(int64_t a, int64_t b)
{
    return a == UNAVAILABLE || b == UNAVAILABLE ? UNAVAILABLE : a + b;
}

static int64_t change_of(int64_t now, int64_t then)
{
    return now == UNAVAILABLE || then == UNAVAILABLE ? 0 : bounded(now) - bounded(then);
}

struct staleness staleness_of_age(int64_t age, int64_t heap_change, int64_t rss)
{
    const int64_t doubt = age > SAME_INSTANT ? larger(llabs(heap_change), NEGLIGIBLE)
                          : age > 0          ? llabs(heap_change)
                                             : 0;
    struct staleness staleness;
    for (size_t i = 0; i < RESIDENT_CLASS_COUNT; i++)
        staleness.errors[i] = age > OLDEST_UNCONFIRMED ? UNAVAILABLE : tolerate(doubt, rss, TOLERATED_IN_RSS);
    return staleness;
}

/* What statm would have said. */
static struct wire_rss rss_when_measured(const struct rss_reading *measured)
{
    const struct rss_metric *metrics = measured->metrics;
    const bool counted = metrics[METRIC_COUNTED_RSS].bytes != UNAVAILABLE;
    const int64_t resident = bounded(metrics[counted ? METRIC_COUNTED_RSS : METRIC_RSS].bytes);
    const int64_t anonymous = change_of(metrics[METRIC_PAGEFILE].bytes, metrics[METRIC_SWAP].bytes);
    return (struct wire_rss){.time = measured->time,
                             .heap = rss_reading_heap(measured),
                             .resident = resident,
                             .file_backed = resident - anonymous,
                             .address_space = metrics[METRIC_VIRTUAL].bytes};
}

/* The allocator can have touched new blocks and blocks that were untouched, and can have given back the freed blocks
 * and the pages that were unused. */
static int64_t allocators_share(int64_t change, const struct rss_reading *measured, const struct instant *instant)
{
    if (rss_reading_heap(measured) == UNAVAILABLE)
        return 0;
    const int64_t unused = measured->metrics[METRIC_UNUSED].bytes;
    const int64_t growth = change_of(instant->heap, rss_reading_heap(measured));
    const int64_t headers = BLOCK_OVERHEAD * smaller(bounded(instant->blocks), bounded(growth) / SMALLEST_BLOCK);
    const int64_t untouched = larger(bounded(-unused), measured->metrics[METRIC_UNTOUCHED].bytes);
    const int64_t idle = larger(bounded(unused), measured->metrics[METRIC_FREE].bytes);
    const int64_t most = bounded(growth) + headers + untouched, least = -bounded(-growth) - idle;
    return larger(smaller(change, most), larger(least, -measured->metrics[METRIC_ALLOCATOR].bytes));
}

/* In proportion to what each holds, so that tags and tag sets still add up. Returns what rounding has left over. */
static int64_t share_among_mappings(struct rss_reading *carried, int64_t change, const struct tag_names *names)
{
    struct mapping_rss *mapping_rss = &carried->mapping_rss;
    const double factor = (double)change / (double)mapping_rss->bytes;
    for (struct account_rss *account_rss = mapping_rss->items;
         account_rss && account_rss < mapping_rss->items + mapping_rss->count; account_rss++) {
        if (account_rss->tag >= carried->tag_count)
            continue;
        const int64_t share = (int64_t)(factor * (double)account_rss->bytes);
        account_rss->bytes += share;
        mapping_rss->bytes += share;
        change -= share;
        uint32_t tag = account_rss->tag;
        do
            carried->tags[tag].bytes += share;
        while ((tag = names->tags.items[tag].parent) != 0);
    }
    return change;
}

static bool give(struct rss_metric *owner, int64_t change)
{
    owner->bytes += change;
    return owner->bytes >= 0;
}

static struct rss_metric *largest_of(struct rss_metric *metrics, const enum rss_metric_id *ids, size_t count)
{
    struct rss_metric *largest = &metrics[ids[0]];
    for (size_t i = 1; i < count; i++)
        if (metrics[ids[i]].bytes > largest->bytes)
            largest = &metrics[ids[i]];
    return largest;
}

/* A change with no known cause most likely belongs to the largest owner of its kind. False if that held too little. */
static bool give_to_largest(struct rss_reading *carried, int64_t anonymous, int64_t file_backed,
                            const struct tag_names *names)
{
    static const enum rss_metric_id of_files[] = {METRIC_PROGRAM, METRIC_FILES, METRIC_ART_CODE, METRIC_ASHMEM,
                                                  METRIC_GRAPHICS};
    static const enum rss_metric_id heaps[] = {METRIC_ALLOCATOR, METRIC_DALVIK_HEAP};
    struct rss_metric *metrics = carried->metrics, *heap = largest_of(metrics, heaps, COUNT_OF(heaps));
    struct rss_metric *files = largest_of(metrics, of_files, COUNT_OF(of_files));
    if (!give(files, file_backed))
        return false;
    for (enum file_kind kind = 0; kind < FILE_KIND_COUNT; kind++)
        if (files == &metrics[rss_metric_of_files(kind)])
            file_list_shift(&carried->files, kind, file_backed);
    const int64_t mapped = carried->mapping_rss.bytes, allocated = heap->bytes;
    if (metrics[METRIC_UNTRACKED].bytes > larger(larger(mapped, allocated), TOLERATED_IN_OWNERS))
        return give(&metrics[METRIC_UNTRACKED], anonymous);
    if (mapped > allocated && mapped + anonymous >= 0)
        anonymous = share_among_mappings(carried, anonymous, names);
    return give(heap, anonymous);
}

static void forget_owners(struct rss_reading *carried)
{
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++)
        if (rss_metric_is_owner(id))
            carried->metrics[id].bytes = UNAVAILABLE;
    for (struct rss_metric *tag = carried->tags; tag && tag < carried->tags + carried->tag_count; tag++)
        tag->bytes = tag->reserved = tag->mappings = UNAVAILABLE;
    mapping_rss_clear(&carried->mapping_rss);
}

/* Divides the change from the reading to `rss` among the owners, and adds to the owners' errors. */
static void carry_owners(struct rss_reading *carried, int64_t *errors, const struct wire_rss *rss,
                         const struct instant *instant, const struct tag_names *names)
{
    const int64_t file_backed = rss->file_backed - rss_when_measured(carried).file_backed;
    const int64_t anonymous = rss->resident - carried->metrics[METRIC_RSS].bytes - file_backed;
    const int64_t explained = allocators_share(anonymous, carried, instant);
    const int64_t unexplained = llabs(anonymous - explained) + llabs(file_backed);
    carried->metrics[METRIC_ALLOCATOR].bytes += explained;
    const bool given = give_to_largest(carried, anonymous - explained, file_backed, names);
    const int64_t error = given ? tolerate(unexplained, rss->resident, TOLERATED_IN_OWNERS) : UNAVAILABLE;
    errors[RESIDENT_OWNER] = add_errors(errors[RESIDENT_OWNER], error);
    const int64_t by_tracker = larger(llabs(explained) / TRACKER_PART, NEGLIGIBLE);
    errors[RESIDENT_ALLOCATOR] = add_errors(add_errors(errors[RESIDENT_ALLOCATOR], error), by_tracker);
}

static void carry_totals(struct rss_reading *carried, int64_t *errors, const struct wire_rss *rss,
                         const struct instant *instant)
{
    struct rss_metric *metrics = carried->metrics;
    const bool was_measured = carried->time != UNAVAILABLE;
    const int64_t growth = rss->resident - bounded(metrics[METRIC_RSS].bytes);
    if (instant->heap != UNAVAILABLE) {
        const int64_t by_tracker = bounded(growth) / TRACKER_PART + (was_measured ? 0 : TRACKER_AT_REST);
        errors[RESIDENT_OWN_RSS] = add_errors(errors[RESIDENT_OWN_RSS], by_tracker < NEGLIGIBLE ? 0 : by_tracker);
    }
    if (metrics[METRIC_SWAP].bytes != UNAVAILABLE)
        metrics[METRIC_PAGEFILE].bytes = bounded(rss->resident - rss->file_backed) + metrics[METRIC_SWAP].bytes;
    metrics[METRIC_RSS].bytes = rss->resident;
    if (metrics[METRIC_WORKING_SET].peak != UNAVAILABLE) /* or this would pass for the kernel's high-water mark */
        metrics[METRIC_WORKING_SET].bytes = rss->resident;
    metrics[METRIC_VIRTUAL].bytes = rss->address_space;
}

/* A process is often killed just after a large allocation, and no reading follows. Those blocks are taken to be
 * resident. Any earlier snapshot leaves them out, so that untouched blocks cannot become a peak. */
static int64_t last_growth(const struct instant *instant, const struct wire_rss *rss)
{
    const int64_t growth = change_of(instant->heap, rss->heap);
    return instant->is_last && growth >= NEGLIGIBLE && growth <= rss->resident / TOLERATED_LAST_PART ? growth : 0;
}

/* The newest reading, whose errors are those of every resident row. */
static struct wire_rss estimate_rss(const struct rss_reading *measured, const struct instant *instant,
                                    struct staleness *staleness)
{
    struct wire_rss rss = rss_when_measured(measured);
    if (instant->rss.time > larger(measured->time, 0))
        rss = (struct wire_rss){.time = instant->rss.time,
                                .heap = instant->rss.heap,
                                .resident = bounded(instant->rss.resident),
                                .file_backed = bounded(instant->rss.file_backed),
                                .address_space = bounded(instant->rss.address_space)};
    const int64_t growth = last_growth(instant, &rss);
    *staleness = staleness_of_age(larger(instant->time, rss.time) - rss.time,
                                  change_of(instant->heap, rss.heap) - growth, rss.resident);
    for (enum resident_class class = RESIDENT_RSS; class <= RESIDENT_ALLOCATOR; class ++)
        staleness->errors[class] = add_errors(staleness->errors[class], growth);
    rss.resident += growth;
    return rss;
}

static bool has_moved(const struct rss_reading *measured, const struct wire_rss *rss, const struct instant *instant)
{
    const struct wire_rss then = rss_when_measured(measured);
    return measured->time == UNAVAILABLE || llabs(rss->resident - then.resident) >= NEGLIGIBLE ||
           llabs(rss->file_backed - then.file_backed) >= NEGLIGIBLE ||
           llabs(change_of(instant->heap, then.heap)) > TOLERATED_IN_RSS;
}

/* Swap and available memory follow the whole machine, so no reading of the process confirms them. */
static int64_t system_error(const struct rss_reading *measured, const struct instant *instant, int64_t rss)
{
    const int64_t age = larger(instant->time, measured->time) - larger(measured->time, 0);
    const int64_t change = llabs(change_of(rss, rss_when_measured(measured).resident));
    if (age > OLDEST_SYSTEM_VALUE)
        return UNAVAILABLE;
    return age > SECOND || change >= NEGLIGIBLE ? larger(change, NEGLIGIBLE) : 0;
}

/* Default's Total outlasts the owners, since the tracker's part of it is small. */
static void add_up(struct rss_reading *carried, int64_t overhead, int64_t highest_rss, const struct tag_names *names)
{
    struct rss_metric *metrics = carried->metrics, *own = &metrics[METRIC_OWN_RSS];
    metrics[METRIC_RSS].peak = larger(metrics[METRIC_RSS].peak, highest_rss);
    if (metrics[METRIC_WORKING_SET].peak != UNAVAILABLE)
        metrics[METRIC_WORKING_SET].peak = larger(metrics[METRIC_WORKING_SET].peak, highest_rss);
    rss_reading_add_up(carried, names);
    if (!rss_reading_has_owners(carried))
        metrics[METRIC_MAPPINGS].reserved = metrics[METRIC_MAPPINGS].mappings = UNAVAILABLE;
    if (overhead == UNAVAILABLE)
        return;
    if (!rss_reading_has_owners(carried))
        own->bytes = bounded(metrics[METRIC_RSS].bytes - overhead);
    own->peak = larger(own->peak, highest_rss == UNAVAILABLE ? UNAVAILABLE : highest_rss - overhead);
}

static void carry_measured(struct rss_reading *carried, struct staleness *staleness, const struct rss_reading *measured,
                           const struct instant *instant, const struct tag_names *names)
{
    int64_t *errors = staleness->errors;
    const struct wire_rss rss = estimate_rss(measured, instant, staleness);
    if (errors[RESIDENT_RSS] != UNAVAILABLE && has_moved(measured, &rss, instant)) {
        if (rss_reading_has_owners(measured))
            carry_owners(carried, errors, &rss, instant, names);
        carry_totals(carried, errors, &rss, instant);
    } else if (rss.address_space > 0) {
        carried->metrics[METRIC_VIRTUAL].bytes = rss.address_space;
    }
    errors[RESIDENT_SYSTEM] = add_errors(errors[RESIDENT_SYSTEM], system_error(measured, instant, rss.resident));
    if (errors[RESIDENT_OWNER] == UNAVAILABLE)
        forget_owners(carried);
    carried->time = rss.time;
    add_up(carried, measured->time == UNAVAILABLE ? 0 : measured->metrics[METRIC_OVERHEAD].bytes,
           instant->highest_rss > 0 ? bounded(instant->highest_rss) : UNAVAILABLE, names);
}

/* What the allocator's free memory seems to have gained may be untouched blocks that were touched or freed, and what it
 * seems to have lost may be new untouched ones. Without the list of blocks, any change of the heap may be theirs. */
static int64_t doubt_of_untouched(const struct rss_reading *carried, const struct rss_reading *measured,
                                  const struct instant *instant)
{
    const struct rss_metric *now = carried->metrics, *then = measured->metrics;
    const int64_t pages = change_of(now[METRIC_ALLOCATOR].bytes, then[METRIC_ALLOCATOR].bytes);
    const int64_t heap = change_of(instant->heap, rss_reading_heap(measured));
    const int64_t dropped = -change_of(now[METRIC_UNTOUCHED].bytes, then[METRIC_UNTOUCHED].bytes);
    const int64_t listed = instant->listed ? listed_blocks_size(instant->listed) : UNAVAILABLE;
    const int64_t blocks = dropped + (instant->listed ? change_of(listed, then[METRIC_LISTED].bytes) : heap);
    const int64_t gain = pages - heap - dropped;
    if (gain >= 0)
        return smaller(smaller(gain, now[METRIC_UNTOUCHED].bytes), bounded(pages) + bounded(-blocks));
    return smaller(smaller(-gain, instant->listed ? listed : LARGEST_VALUE), bounded(-pages) + bounded(blocks));
}

static int64_t carry_untouched(struct rss_reading *carried, const struct rss_reading *measured, const int64_t *errors,
                               const struct instant *instant)
{
    struct rss_metric *metrics = carried->metrics;
    if (instant->listed)
        untouched_hold_to(&carried->untouched, instant->listed);
    if (metrics[METRIC_UNTOUCHED].bytes != UNAVAILABLE)
        metrics[METRIC_UNTOUCHED].bytes = untouched_sum(&carried->untouched);
    if (instant->listed && listed_blocks_size(instant->listed) == 0)
        return 0;
    if (metrics[METRIC_UNTOUCHED].bytes == UNAVAILABLE || errors[RESIDENT_OWNER] == UNAVAILABLE)
        return UNAVAILABLE;
    const int64_t by_change =
        tolerate(doubt_of_untouched(carried, measured, instant), metrics[METRIC_RSS].bytes, TOLERATED_IN_OWNERS);
    /* A newer reading would not lessen this, so no amount of it makes the values unavailable. */
    const int64_t when_measured = tolerate(bounded(metrics[METRIC_UNTOUCHED_DOUBT].bytes), 0, LARGEST_VALUE);
    return add_errors(errors[RESIDENT_BLOCKS], add_errors(by_change, when_measured));
}

/* A change of the heap may lie in the pools or in the allocator's free memory. */
static int64_t error_of_pools(const struct rss_reading *measured, const struct instant *instant)
{
    const bool has_pools = measured->metrics[METRIC_POOL_SPARE].bytes != UNAVAILABLE;
    const int64_t change = has_pools ? change_of(instant->heap, rss_reading_heap(measured)) : 0;
    return tolerate(llabs(change), measured->metrics[METRIC_RSS].bytes, TOLERATED_IN_OWNERS);
}

bool staleness_carry(struct rss_reading *carried, struct staleness *staleness, const struct rss_reading *measured,
                     const struct instant *instant, const struct tag_names *names)
{
    int64_t *errors = staleness->errors;
    *staleness = (struct staleness){0};
    if (!rss_reading_copy(carried, measured))
        return false;
    if (measured->time != UNAVAILABLE || instant->rss.time > 0)
        carry_measured(carried, staleness, measured, instant, names);
    errors[RESIDENT_BLOCKS] = carry_untouched(carried, measured, errors, instant);
    errors[RESIDENT_UNUSED] =
        add_errors(add_errors(errors[RESIDENT_ALLOCATOR], errors[RESIDENT_BLOCKS]), error_of_pools(measured, instant));
    return true;
}

/* RESIDENT_CLASS_COUNT for a row that never grows stale: the host counts it, or it is a setting. */
static enum resident_class class_of(enum group_id group, const struct row *row)
{
    const bool in_platform = group == GROUP_PLATFORM || group >= GROUP_FIRST_PLATFORM_SET;
    if (group == GROUP_OVERHEAD)
        return RESIDENT_ALLOCATOR;
    if (builtin_row_is_cgroup_usage(row->builtin))
        return RESIDENT_SYSTEM;
    switch (row->builtin) {
    case BUILTIN_TOTAL:
        return in_platform ? RESIDENT_RSS : RESIDENT_OWN_RSS;
    case BUILTIN_WORKING_SET:
    case BUILTIN_VIRTUAL_MEMORY:
        return RESIDENT_RSS;
    case BUILTIN_TRACKED_TOTAL:
    case BUILTIN_UNTRACKED:
    case BUILTIN_FMALLOC:
    case BUILTIN_FMALLOC_UNUSED:
    case BUILTIN_UNUSED_OWN_MALLOC:
    case BUILTIN_OVERHEAD:
        return RESIDENT_ALLOCATOR;
    case BUILTIN_UNUSED_FREE:
    case BUILTIN_UNUSED_UNTOUCHED:
    case BUILTIN_UNUSED_POOLS:
    case BUILTIN_UNUSED_PAUSED:
        return RESIDENT_UNUSED;
    case BUILTIN_OS_AVAILABLE:
    case BUILTIN_PAGEFILE:
    case BUILTIN_SWAP:
        return RESIDENT_SYSTEM;
    default:
        return row->kind == ROW_RESIDENT || row->kind == ROW_PART || (row->kind == ROW_TAG && in_platform)
                   ? RESIDENT_OWNER
                   : RESIDENT_CLASS_COUNT;
    }
}

static void apply_to_group(struct group *group, enum group_id id, const struct staleness *staleness)
{
    for (struct row *row = group->rows; row && row < group->rows + group->count; row++) {
        const enum resident_class class = class_of(id, row);
        if (staleness->errors[RESIDENT_BLOCKS] == UNAVAILABLE)
            row->resident = UNAVAILABLE;
        if (row->bytes == UNAVAILABLE || class == RESIDENT_CLASS_COUNT || staleness->errors[class] == 0)
            continue;
        row->error = staleness->errors[class];
        if (row->error == UNAVAILABLE)
            row->bytes = row->resident = UNAVAILABLE;
        else
            row->estimate = true;
    }
}

void staleness_apply(struct snapshot *snapshot, const struct staleness *staleness)
{
    snapshot->staleness_applied = true;
    if (memcmp(staleness, &(struct staleness){0}, sizeof *staleness) == 0)
        return;
    snapshot->has_resident &= staleness->errors[RESIDENT_BLOCKS] != UNAVAILABLE;
    snapshot->resident_error = snapshot->has_resident ? staleness->errors[RESIDENT_BLOCKS] : 0;
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        apply_to_group(&snapshot->groups[id], id, staleness);
    for (size_t i = 0; i < snapshot->site_usage_count && staleness->errors[RESIDENT_OWNER] == UNAVAILABLE; i++)
        if (snapshot->site_usages[i].kind == USAGE_MAPPING &&
            !parts_is_external(snapshot, snapshot->site_usages[i].row))
            snapshot->site_usages[i].bytes = UNAVAILABLE;
}
