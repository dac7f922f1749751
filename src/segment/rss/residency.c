#include "segment/rss/residency.h"

#include "base/clock.h"
#include "base/mem.h"
#include "proc/procfs.h"

/* glibc keeps each heap of a thread's arena in a reservation of this size and alignment. */
#define ARENA_SPAN (UINT64_C(64) << 20)
#define GO_HEAP_STEP (UINT64_C(4) << 20)
#define LARGEST_GUARD (UINT64_C(1) << 20)

/* Less doubt than this does not make a value an estimate. */
#define NEGLIGIBLE (INT64_C(64) << 10)

/* Memory without an owner may be a mapping in the middle of a system call, or one that came and went during the
 * reading. So where the host has been changing its ranges, a rise of Untracked is believed only if it is seen again. */
#define NOTABLE_RISE (INT64_C(256) << 10)
#define LONGEST_CALL SECOND
#define FIRST_PAUSE MILLISECOND
enum { MOST_READINGS = 4, PAUSE_GROWTH = 4 };

/* The walk over the mappings, in order of address. */
struct walk {
    const struct smaps *smaps;
    const struct owned_ranges *ranges;
    size_t next_range, next_heap_address;
    uint64_t unowned_end; /* of the last span that lies in none of the host's ranges */
    uint64_t heap_start;
    bool strict_overcommit; /* the kernel then ignores MAP_NORESERVE */
};

static bool is_anonymous(const struct vma *vma, unsigned access)
{
    return vma && vma->kind == VMA_ANONYMOUS && (vma->flags & (VMA_READ | VMA_WRITE | VMA_SHARED)) == access;
}

static const struct vma *touching_below(const struct walk *walk, const struct vma *vma)
{
    return vma > walk->smaps->vmas && vma[-1].end == vma->start ? vma - 1 : NULL;
}

static const struct vma *touching_above(const struct walk *walk, const struct vma *vma)
{
    return vma + 1 < walk->smaps->vmas + walk->smaps->count && vma[1].start == vma->end ? vma + 1 : NULL;
}

/* Where the shape of an arena's heap begins in the span, or `end`. The used part starts on a boundary, and ends on a
 * boundary or where the unused part begins. Only glibc before 2.39 maps it with a flag that tells it from Go's. */
static uint64_t find_arena(const struct walk *walk, const struct vma *vma, uint64_t start, uint64_t end)
{
    const bool flagged = (vma->flags & VMA_NO_RESERVE) || walk->strict_overcommit;
    const struct vma *above = touching_above(walk, vma);
    if (end % ARENA_SPAN != 0) {
        const uint64_t last = end - end % ARENA_SPAN;
        const bool has_unused_part = end == vma->end && is_anonymous(above, 0) && above->end - last >= ARENA_SPAN;
        if (!has_unused_part || last < start || (!flagged && end % GO_HEAP_STEP == 0))
            return end;
        return start % ARENA_SPAN == 0 ? start : last;
    }
    /* Several full heaps in a row are in use. A large reservation that happens to be so aligned is mostly empty. */
    const bool in_use = end - start == ARENA_SPAN || (uint64_t)vma->resident >= (end - start) / 8;
    return start % ARENA_SPAN == 0 && in_use && (flagged || above || touching_below(walk, vma)) ? start : end;
}

static bool is_thread_stack(const struct walk *walk, const struct vma *vma)
{
    const bool mapped_as_stack = vma->flags & VMA_NO_HUGE_PAGES;
    if (mapped_as_stack && (vma->flags & VMA_HAS_GUARD))
        return true;
    const struct vma *guard = touching_below(walk, vma);
    if (!is_anonymous(guard, 0) || walk->unowned_end != vma->start)
        return false;
    if (guard->flags & VMA_NO_RESERVE) /* as bionic maps a stack, and others their heaps */
        return walk->ranges->is_bionics && (vma->flags & VMA_NO_RESERVE);
    return guard->end - guard->start <= LARGEST_GUARD || (mapped_as_stack && (guard->flags & VMA_NO_HUGE_PAGES));
}

static bool is_bss(const struct walk *walk, const struct vma *vma)
{
    const struct vma *data = touching_below(walk, vma);
    return data && data->kind == VMA_IMAGE && (data->flags & VMA_WRITE) && walk->unowned_end == vma->start;
}

/* The nearest addresses on each side at which the tracker has seen a heap block; 0 and UINT64_MAX for none. */
struct seen_blocks {
    uint64_t below, above;
};

static struct seen_blocks blocks_around(struct walk *walk, uint64_t address)
{
    const struct owned_range *blocks = walk->ranges->heap_addresses;
    const size_t count = walk->ranges->heap_address_count;
    size_t *next = &walk->next_heap_address;
    while (*next < count && blocks[*next].start < address)
        ++*next;
    return (struct seen_blocks){*next > 0 ? blocks[*next - 1].start : 0,
                                *next < count ? blocks[*next].start : UINT64_MAX};
}

/* Where a heap begins in a span outside the host's ranges; `end` if there is none. The kernel may have merged it with a
 * stack or a bss below. Another mapping may also lie where a heap once was, and that heap had then reached the
 * mapping's lower edge. */
static uint64_t find_heap(struct walk *walk, const struct vma *vma, uint64_t start, uint64_t end)
{
    if (!is_anonymous(vma, VMA_READ | VMA_WRITE) || walk->smaps->is_android)
        return end;
    const struct seen_blocks seen = blocks_around(walk, start);
    const bool edge_was_heap = seen.below / WIRE_HEAP_STEP + 1 >= start / WIRE_HEAP_STEP && start == vma->start;
    const bool that_heap_is_gone = vma == walk->smaps->vmas || vma[-1].end <= seen.below;
    if (seen.above >= end || (edge_was_heap && that_heap_is_gone))
        return find_arena(walk, vma, start, end);

    const uint64_t boundary = seen.above - seen.above % WIRE_HEAP_STEP;
    if (start != vma->start || start == boundary)
        return start;
    if (is_thread_stack(walk, vma))
        return edge_was_heap || boundary < start || (vma->flags & VMA_NO_HUGE_PAGES) ? end : boundary;
    return is_bss(walk, vma) && boundary > start ? boundary : start;
}

static enum rss_metric_id owner_by_name(const struct vma *vma)
{
    static const enum rss_metric_id owners[] = {
        [VMA_ANONYMOUS] = METRIC_UNTRACKED,
        [VMA_FILE] = METRIC_FILES,
        [VMA_IMAGE] = METRIC_PROGRAM,
        [VMA_HEAP] = METRIC_ALLOCATOR,
        [VMA_STACK] = METRIC_STACKS,
        [VMA_DALVIK_HEAP] = METRIC_DALVIK_HEAP,
        [VMA_DALVIK_OTHER] = METRIC_DALVIK_OTHER,
        [VMA_ART_CODE] = METRIC_ART_CODE,
        [VMA_ASHMEM] = METRIC_ASHMEM,
        [VMA_GRAPHICS] = METRIC_GRAPHICS,
    };
    return owners[vma->kind];
}

/* On Android the runtime maps its memory through the hooks, as if it were the program, and the loader maps libraries
 * into such reservations. So a mapping's name overrides the host's range, whatever scope was open. The exceptions are
 * the tracker's own pages, and a tag on what a program maps for itself, which holds as it does for any file. */
static uint32_t owner_of_range(const struct walk *walk, const struct vma *vma, const struct owned_range *range)
{
    const bool is_trackers = range->owner >= METRIC_PART_MAP && range->owner < METRIC_PART_MAP + WIRE_PART_COUNT;
    const bool is_tagged = range->owner > OWNER_FIRST_TAG + WIRE_ID_UNTAGGED || range->owner == METRIC_ALLOCATOR;
    const bool takes_tag = vma->kind == VMA_ASHMEM || vma->kind == VMA_GRAPHICS;
    const bool is_named = vma->android_kind != VMA_ANONYMOUS || vma->kind == VMA_IMAGE;
    const bool name_wins = walk->smaps->is_android && is_named && !is_trackers && !(is_tagged && takes_tag);
    return name_wins ? owner_by_name(vma) : range->owner;
}

/* Who owns a span outside the host's ranges. The kernel merges neighbours, so a mapping's lower edge speaks only for
 * the span that begins there. */
static uint32_t recognise(const struct walk *walk, const struct vma *vma, uint64_t start, uint64_t end)
{
    if (vma->kind == VMA_HEAP && end == walk->heap_start && is_bss(walk, vma))
        return METRIC_PROGRAM;
    if (!is_anonymous(vma, VMA_READ | VMA_WRITE))
        return owner_by_name(vma);
    if (start == vma->start && !walk->smaps->is_android && is_thread_stack(walk, vma))
        return METRIC_STACKS;
    if (start == vma->start && is_bss(walk, vma))
        return METRIC_PROGRAM;
    return walk->ranges->rest_owner != 0 ? walk->ranges->rest_owner : METRIC_UNTRACKED;
}

static struct piece next_piece(struct walk *walk, const struct vma *vma, uint64_t start)
{
    const struct owned_ranges *ranges = walk->ranges;
    while (walk->next_range < ranges->count && ranges->items[walk->next_range].end <= start)
        walk->next_range++;
    const struct owned_range *range = walk->next_range < ranges->count ? &ranges->items[walk->next_range] : NULL;
    if (range && range->start <= start) {
        const uint32_t owner = owner_of_range(walk, vma, range);
        return (struct piece){.start = start,
                              .end = range->end < vma->end ? range->end : vma->end,
                              .owner = owner,
                              .account = owner == range->owner ? range->account : 0};
    }

    uint64_t end = range && range->start < vma->end ? range->start : vma->end;
    if (vma->kind == VMA_HEAP && start < walk->heap_start && walk->heap_start < end)
        end = walk->heap_start; /* without address randomisation the bss and the heap are one mapping */
    const uint64_t heap = find_heap(walk, vma, start, end);
    if (heap > start)
        end = heap;
    const uint32_t owner = heap == start ? METRIC_ALLOCATOR : recognise(walk, vma, start, end);
    walk->unowned_end = end;
    return (struct piece){.start = start, .end = end, .owner = owner};
}

static bool cut_into_pieces(struct residency *residency, struct walk *walk, const struct vma *vma)
{
    residency->piece_count = 0;
    for (uint64_t at = vma->start; at < vma->end;) {
        const struct piece piece = next_piece(walk, vma, at);
        const size_t count = residency->piece_count;
        if (!MEM_RESERVE(residency->pieces, residency->piece_capacity, count + 1))
            return false;
        if (count > 0 && residency->pieces[count - 1].owner == piece.owner &&
            residency->pieces[count - 1].account == piece.account)
            residency->pieces[count - 1].end = piece.end;
        else
            residency->pieces[residency->piece_count++] = piece;
        at = piece.end;
    }
    return true;
}

static bool credit(struct rss_reading *reading, const struct piece *pieces, size_t count, bool owners_are_exact)
{
    int64_t doubtful = 0; /* in the run of pieces with one owner */
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        const bool is_tag = piece->owner >= OWNER_FIRST_TAG;
        const struct account_rss account_rss = {.tag = piece->owner - OWNER_FIRST_TAG,
                                                .account = piece->account,
                                                .bytes = piece->resident,
                                                .estimate = piece->doubtful >= NEGLIGIBLE};
        if (is_tag && !mapping_rss_add(&reading->mapping_rss, &account_rss))
            return false;
        doubtful = bounded(piece->doubtful + (piece > pieces && piece[-1].owner == piece->owner ? doubtful : 0));
        struct rss_metric *owner = is_tag ? &reading->tags[account_rss.tag] : &reading->metrics[piece->owner];
        owner->bytes = bounded(owner->bytes + piece->resident);
        if (piece->owner == METRIC_ALLOCATOR && piece->account != 0)
            reading->metrics[METRIC_ARENAS].bytes = bounded(reading->metrics[METRIC_ARENAS].bytes + piece->resident);
        owner->estimate |= !owners_are_exact && doubtful >= NEGLIGIBLE;
    }
    return true;
}

/* A bss has no file, and goes by the data below it. */
static bool credit_files(struct residency *residency, const struct vma *vma)
{
    const struct smaps *smaps = &residency->smaps;
    for (const struct piece *piece = residency->pieces; piece < residency->pieces + residency->piece_count; piece++) {
        const bool is_library = piece->owner == METRIC_PROGRAM;
        if (!is_library && piece->owner != METRIC_FILES)
            continue;
        const bool lacks_file = is_library && !*smaps_file_name(smaps, vma) && vma > smaps->vmas;
        struct file_rss *file = file_list_provide(&residency->files, is_library ? FILE_LIBRARY : FILE_MAPPED,
                                                  smaps_file_name(smaps, lacks_file ? vma - 1 : vma));
        if (!file)
            return false;
        file->bytes = bounded(file->bytes + piece->resident);
        file_rss_add_caller(file, &(struct file_caller){.account = piece->account,
                                                        .bytes = piece->resident,
                                                        .mappings = 1,
                                                        .reserved = (int64_t)(piece->end - piece->start)});
    }
    return true;
}

static void clear_owner(struct rss_metric *owner)
{
    owner->bytes = 0;
    owner->estimate = false;
}

static void clear_owners(struct rss_reading *reading)
{
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++)
        if (rss_metric_is_owner(id) || id == METRIC_RSS || id == METRIC_UNTRACKED || id == METRIC_ARENAS)
            clear_owner(&reading->metrics[id]);
    for (size_t id = 0; id < reading->tag_count; id++)
        clear_owner(&reading->tags[id]);
    mapping_rss_clear(&reading->mapping_rss);
}

static int64_t uncounted_graphics(const struct smaps *smaps)
{
    int64_t bytes = 0;
    for (const struct vma *vma = smaps->vmas; vma < smaps->vmas + smaps->count; vma++)
        if (vma->kind == VMA_GRAPHICS && (vma->flags & VMA_RAW_PAGES) && vma->resident == 0)
            bytes = bounded(bytes + bounded((int64_t)(vma->end - vma->start)));
    return bytes;
}

static bool find_owners(struct residency *residency, const char *proc, const struct owned_ranges *ranges,
                        struct rss_reading *reading, struct job *job)
{
    struct procfs_stat stat = {0};
    procfs_read_stat(proc, &stat);
    struct walk walk = {.smaps = &residency->smaps,
                        .ranges = ranges,
                        .heap_start = stat.heap_start,
                        .strict_overcommit = procfs_number("/proc/sys/vm", "overcommit_memory", "") == 2};
    struct rss_metric *metrics = reading->metrics;
    clear_owners(reading);
    file_list_clear(&residency->files);

    struct pagemap pagemap;
    pagemap_begin(&pagemap, proc);
    size_t done = 0;
    for (; done < residency->smaps.count && job_report(job, done, residency->smaps.count); done++) {
        const struct vma *vma = &residency->smaps.vmas[done];
        if (!cut_into_pieces(residency, &walk, vma))
            break;
        const bool owners_are_exact = pagemap_split_rss(&pagemap, vma, residency->pieces, residency->piece_count);
        if (residency->proportional)
            pss_scale_pieces(vma, residency->pieces, residency->piece_count);
        if (!credit(reading, residency->pieces, residency->piece_count, owners_are_exact) ||
            !credit_files(residency, vma))
            break;
        metrics[METRIC_RSS].bytes =
            bounded(metrics[METRIC_RSS].bytes + (residency->proportional ? vma->proportional : vma->resident));
    }
    pagemap_end(&pagemap);
    metrics[METRIC_HUGE_TLB].bytes = residency->smaps.huge_tlb;
    metrics[METRIC_UNCOUNTED_GRAPHICS].bytes = uncounted_graphics(&residency->smaps);
    /* Without the tracker or names, only glibc's heaps have a shape to be known by. */
    metrics[METRIC_ALLOCATOR].estimate |= !ranges->source.sections && !residency->smaps.is_android;
    return done == residency->smaps.count;
}

/* After an exec that the hooks did not see, the PID has an address space without this segment. */
static bool maps_the_segment(const struct smaps *smaps, const struct owned_ranges *ranges)
{
    for (size_t i = 0; i < ranges->count; i++) {
        const struct owned_range *range = &ranges->items[i];
        if (range->owner != METRIC_PART_MAP + WIRE_PART_SEGMENT)
            continue;
        for (const struct vma *vma = smaps->vmas; vma < smaps->vmas + smaps->count; vma++)
            if (vma->start <= range->start && range->start < vma->end)
                return vma->flags & VMA_SHARED;
        return false;
    }
    return true;
}

/* Anyone may read `status`. It has no such lines once the process has let go of its memory. */
static bool read_status(const char *proc, struct rss_metric *metrics)
{
    enum { SIZE, RSS, RSS_PEAK, ANONYMOUS, SWAP, KEYS };
    static const char *const keys[KEYS] = {"VmSize:", "VmRSS:", "VmHWM:", "RssAnon:", "VmSwap:"};
    int64_t values[KEYS];
    procfs_numbers(proc, "status", keys, values, KEYS);
    for (size_t i = 0; i < KEYS; i++)
        values[i] = smaller(values[i], LARGEST_VALUE);

    if (metrics[METRIC_RSS].bytes == UNAVAILABLE)
        metrics[METRIC_RSS].bytes = values[RSS];
    metrics[METRIC_WORKING_SET].bytes = metrics[METRIC_RSS].bytes;
    metrics[METRIC_COUNTED_RSS].bytes = values[RSS];
    metrics[METRIC_WORKING_SET].peak = values[RSS_PEAK];
    metrics[METRIC_VIRTUAL].bytes = values[SIZE];
    metrics[METRIC_SWAP].bytes = values[SWAP];
    if (values[ANONYMOUS] != UNAVAILABLE && values[SWAP] != UNAVAILABLE)
        metrics[METRIC_PAGEFILE].bytes = values[ANONYMOUS] + values[SWAP];
    return values[RSS] != UNAVAILABLE;
}

static bool read_owners(struct residency *residency, const char *proc, struct owned_ranges *ranges,
                        struct rss_reading *reading, struct job *job)
{
    const enum smaps_result result = smaps_read(&residency->smaps, proc);
    if (result != SMAPS_WHOLE)
        return result == SMAPS_UNREADABLE && !residency->proportional;
    if (residency->proportional)
        pss_read_totals(&residency->pss, &residency->smaps, proc);
    return owned_ranges_catch_up(ranges) && maps_the_segment(&residency->smaps, ranges) &&
           find_owners(residency, proc, ranges, reading, job);
}

static bool is_in_doubt(const struct owned_ranges *ranges, const struct rss_reading *reading)
{
    return reading->metrics[METRIC_UNTRACKED].bytes > ranges->untracked_before + NOTABLE_RISE &&
           owned_ranges_changed_since(ranges, reading->time - LONGEST_CALL);
}

static bool find_parts(struct residency *residency, const char *proc, const struct owned_ranges *ranges,
                       struct rss_reading *reading)
{
    if (!rss_reading_has_owners(reading))
        return true;
    return file_list_add_largest(&reading->files, &residency->files) &&
           (!ranges->has_listed ||
            block_residency_measure(&residency->blocks, proc, &residency->smaps, &ranges->listed, reading));
}

bool residency_measure(struct residency *residency, const char *proc, struct owned_ranges *ranges,
                       struct rss_reading *reading, struct job *job)
{
    int64_t pause = FIRST_PAUSE;
    for (int readings = 1;; readings++, pause *= PAUSE_GROWTH) {
        if (!read_owners(residency, proc, ranges, reading, job))
            return false;
        if (readings == MOST_READINGS || !is_in_doubt(ranges, reading))
            return find_parts(residency, proc, ranges, reading) && read_status(proc, reading->metrics);
        nanosleep(&(const struct timespec){.tv_nsec = (long)pause}, NULL);
    }
}

void residency_free(struct residency *residency)
{
    smaps_free(&residency->smaps);
    mem_free(residency->pieces);
    file_list_free(&residency->files);
    block_residency_free(&residency->blocks);
}
