#include "cli/run/family/family.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/xalloc.h"
#include "budget/upper_bound.h"
#include "source/live/liveness.h"

#include <stdlib.h>

/* Measuring takes one part in so many of a processor at most, and may save up for MEASURE_SAVINGS. */
static const struct allowance {
    int64_t all;
    int64_t steady; /* for the processes whose RSS is steady; 0 if they are measured like the others */
} allowances[] = {
    [POLL_LEVEL_OUTCOME] = {.all = 200, .steady = 1000},
    [POLL_LEVEL_PROGRESS] = {.all = 200},
    [POLL_LEVEL_BUDGETS] = {.all = 50},
};
enum { STEADY_WITHIN = 16 }; /* one part in so many */
#define MEASURE_SAVINGS SECOND
#define MEASURE_PERIOD SECOND
#define SLOW_READING (10 * MILLISECOND)

bool member_is_live(const struct member *member)
{
    return member->listed && member->image.state == PROCESS_LIVE;
}

struct source *member_open(const struct family *family, const struct member *member, struct error *error)
{
    struct source *source = catalog_follow(&member->image, error);
    if (!source)
        return NULL;
    source_use_read_options(source, family->read_options);
    source_measure_in_background(source, family->in_background);
    return source;
}

size_t family_count_processes(const struct family *family)
{
    return family->exited + family->lost.count + family->count;
}

const struct member *family_first(const struct family *family)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->members[i].first)
            return &family->members[i];
    return NULL;
}

const struct member *family_any_live(const struct family *family)
{
    for (size_t i = 0; i < family->count; i++)
        if (member_is_live(&family->members[i]))
            return &family->members[i];
    return NULL;
}

static void index_member(struct family *family, size_t id)
{
    if (!id_index_add(&family->by_pid, hash_word((uint64_t)family->members[id].image.own_pid), (uint32_t)id))
        xcheck(NULL);
}

static struct member *find_member(struct family *family, const struct catalog_entry *entry)
{
    size_t step = 0;
    for (uint32_t id; id_index_next(&family->by_pid, hash_word((uint64_t)entry->own_pid), &step, &id);)
        if (catalog_same_process(&family->members[id].image, entry))
            return &family->members[id];
    return NULL;
}

const struct member *family_find(const struct family *family, const struct catalog_entry *entry)
{
    for (size_t i = 0; i < family->count; i++)
        if (catalog_same_process(&family->members[i].image, entry))
            return &family->members[i];
    return NULL;
}

static void tell_if_ended(struct family *family, const struct member *member)
{
    if (member->image.state == PROCESS_LIVE)
        return;
    if (family->keeps_highest)
        highest_consider(&family->highest, &member->image);
    if (family->observer.ended)
        family->observer.ended(family->observer.context, member);
}

static void add_member(struct family *family, const struct catalog_entry *entry)
{
    XRESERVE(family->members, family->capacity, family->count + 1);
    const int64_t age = clock_wall() - entry->started;
    const bool first = entry->pid == family->first_pid && !family_first(family);
    family->members[family->count++] =
        (struct member){.image = *entry, .began = clock_now() - (age > 0 ? age : 0), .first = first, .listed = true};
    index_member(family, family->count - 1);
    tell_if_ended(family, &family->members[family->count - 1]);
}

static void close_rss_source(struct member *member)
{
    source_close(member->rss_source);
    member->rss_source = NULL;
}

/* A killed process leaves no high-water mark, so the last one stands, with what its heap has gained since. */
static struct catalog_entry seen_again(const struct catalog_entry *before, const struct catalog_entry *entry)
{
    struct catalog_entry image = *entry;
    image.peak_rss = larger(entry->peak_rss, before->peak_rss);
    image.likely_peak_rss =
        entry->peak_rss > 0 ? image.peak_rss : before->likely_peak_rss + bounded(entry->heap_peak - before->heap_peak);
    return image;
}

static bool take_entry(struct family *family, const struct catalog_entry *entry, struct error *error)
{
    family->child_rss = larger(family->child_rss, entry->child_peak_rss);
    family->has_frames |= entry->has_frames;
    family->some_were_killed |= entry->state != PROCESS_LIVE && !entry->has_final_peak;
    struct member *member = find_member(family, entry);
    if (!member) {
        add_member(family, entry);
        return true;
    }

    /* Images come oldest first. A source that still reads the older one holds it open, and moves on by itself. */
    const bool removed = !member->listed || !member->image.replaced || catalog_remove(&member->image, error);
    const bool is_new = member->image.started != entry->started, was_live = member->image.state == PROCESS_LIVE;
    if (is_new) {
        member->measure_due = member->trusted_until = member->last_reserve = member->settled_reserve = 0;
        close_rss_source(member);
    }
    member->image = is_new ? *entry : seen_again(&member->image, entry);
    member->listed = true;
    if (is_new || was_live)
        tell_if_ended(family, member);
    return removed;
}

bool family_scan(struct family *family, struct error *error)
{
    if (!catalog_scan(&family->catalog, error))
        return false;
    id_index_clear(&family->by_pid);
    for (size_t i = 0; i < family->count; i++) {
        family->members[i].listed = false;
        index_member(family, i);
    }
    bool done = true;
    for (size_t i = 0; i < family->catalog.count; i++)
        if (family->catalog.entries[i].run == family->run)
            done &= take_entry(family, &family->catalog.entries[i], error);
    return done;
}

static bool is_collectable(const struct member *member)
{
    return !member->first && !member->csv && !member->recorded &&
           (!member->listed || member->image.state == PROCESS_EXITED);
}

static bool is_named_before(const struct catalog_entry *image, const struct catalog_entry *other)
{
    return image->oom_killed != other->oom_killed ? image->oom_killed : image->heap > other->heap;
}

void killed_add(struct killed *killed, const struct catalog_entry *image)
{
    size_t at = killed->count < COUNT_OF(killed->largest) ? killed->count : COUNT_OF(killed->largest);
    for (; at > 0 && is_named_before(image, &killed->largest[at - 1]); at--)
        if (at < COUNT_OF(killed->largest))
            killed->largest[at] = killed->largest[at - 1];
    if (at < COUNT_OF(killed->largest))
        killed->largest[at] = *image;
    killed->count++;
}

/* For a member whose segment has gone. A process that exits leaves its segment for the run to collect. */
static bool was_killed(const struct catalog_entry *image)
{
    char proc[LIVENESS_PROC_SIZE];
    return image->state == PROCESS_DEAD ||
           (image->state == PROCESS_LIVE && !liveness_still_there(image->pid, image->start_ticks, proc));
}

/* The observer and the captures have read a dead member by now. The first member is read once more at the end. */
static bool has_been_read(const struct member *member)
{
    return member->image.state == PROCESS_DEAD && member->image.found_dead == CATALOG_NOT_FOUND_DEAD && !member->first;
}

bool family_collect(struct family *family, struct error *error)
{
    const int64_t now = clock_wall();
    bool done = true, some_died = false;
    size_t kept = 0;
    for (size_t i = 0; i < family->count; i++) {
        struct member *member = &family->members[i];
        if (!member_is_live(member))
            close_rss_source(member);
        if (has_been_read(member)) {
            catalog_note_dead(&member->image, now);
            some_died = true;
        }
        if (!is_collectable(member)) {
            family->members[kept++] = *member;
        } else if (member->listed) {
            family->exited += !member->image.replaced;
            done &= catalog_remove(&member->image, error);
        } else if (was_killed(&member->image)) {
            killed_add(&family->lost, &member->image);
            family->some_were_killed = true;
            if (member->image.state == PROCESS_LIVE && family->observer.ended)
                family->observer.ended(family->observer.context, member);
        }
    }
    family->count = kept;

    /* A program that keeps killing its children must not fill the folder, and a run's processes do not sweep it. */
    return done && (!some_died || catalog_tidy(CATALOG_DEFAULT_LIMITS, NULL, error));
}

static bool is_steady(const struct member *member)
{
    const int64_t rss = member->image.rss, before = member->measured_rss;
    return rss != UNAVAILABLE && before != UNAVAILABLE && llabs(rss - before) <= before / STEADY_WITHIN;
}

static bool is_due(const struct member *member, int64_t now)
{
    return member_is_live(member) && member->measure_due < now && (member->trusted_until <= now || !is_steady(member));
}

static int64_t count_live(const struct family *family)
{
    int64_t count = 0;
    for (size_t i = 0; i < family->count; i++)
        count += member_is_live(&family->members[i]);
    return count;
}

static struct member *longest_due(struct family *family, int64_t now)
{
    struct member *found = NULL;
    for (size_t i = 0; i < family->count; i++) {
        struct member *member = &family->members[i];
        if (is_due(member, now) && (!found || member->measure_due < found->measure_due))
            found = member;
    }
    return found;
}

/* A failure means that the process has just gone, or shows later as values that are unavailable. */
static void measure(const struct family *family, struct member *member)
{
    struct error ignored;
    const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct source *source = member->rss_source ? member->rss_source : catalog_open(&member->image, &ignored);
    if (!source)
        return;
    source_measure_in_background(source, family->in_background);
    struct snapshot snapshot = {0};
    const struct row *mappings = source_now_unnamed(source, &snapshot, &ignored)
                                     ? snapshot_builtin(&snapshot, GROUP_DEFAULT, BUILTIN_MAPPINGS)
                                     : NULL;
    if (mappings && mappings->bytes != UNAVAILABLE) {
        member->settled_reserve = member->last_reserve;
        member->last_reserve = bounded(mappings->reserved);
    }
    snapshot_free(&snapshot);
    if (member->rss_source || clock_read(CLOCK_THREAD_CPUTIME_ID) - before > SLOW_READING)
        member->rss_source = source;
    else
        source_close(source);
}

void family_measure(struct family *family)
{
    for (size_t i = 0; family->keeps_highest && i < family->count; i++)
        if (member_is_live(&family->members[i]))
            highest_watch(&family->highest, &family->members[i].image);
    const struct allowance *allowance = &allowances[family->poll_level];
    const int64_t now = clock_now();
    if (family->rested_from < now - MEASURE_SAVINGS)
        family->rested_from = now - MEASURE_SAVINGS;
    struct member *member = NULL;
    while (family->rested_from <= now && (member = longest_due(family, now))) {
        const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        measure(family, member);
        if (family->observer.measured)
            family->observer.measured(family->observer.context, member);
        const int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
        family->rested_from += cost * allowance->all;
        member->trusted_until = now + cost * allowance->steady * count_live(family);
        member->measured_rss = member->image.rss;

        /* A young process is measured whenever its age has doubled, so a short one is measured too. */
        const int64_t age = now > member->began ? now - member->began : 0;
        member->measure_due = now + (age < MEASURE_PERIOD ? age : MEASURE_PERIOD);
    }
}

bool family_had_larger(const struct family *family, int64_t mark)
{
    return family->highest_rss - RSS_SLACK > larger(mark, larger(family->own_rss, family->child_rss));
}

/* A child that went on by exec left no peak, but nothing else is left to explain the kernel's peak. */
int64_t family_larger_child(const struct family *family, int64_t mark)
{
    if (!family->some_were_killed && family->unseen.count == 0 && family_had_larger(family, mark))
        return family->highest_rss;
    return family->child_rss - RSS_SLACK > mark ? family->child_rss : 0;
}

int64_t family_ceiling(const struct family *family)
{
    return family->highest_rss > 0 ? family->highest_rss : NO_CEILING;
}

/* An unseen process may have grown after it was last looked at. */
int64_t family_unseen_ceiling(const struct family *family, int64_t mark)
{
    if (family->unseen.peak_rss == UNAVAILABLE)
        return NO_CEILING;
    return larger(family->unseen.peak_rss, family_had_larger(family, mark) ? family->highest_rss : 0);
}

void family_free(struct family *family)
{
    for (size_t i = 0; i < family->count; i++)
        close_rss_source(&family->members[i]);
    highest_free(&family->highest);
    mem_free(family->members);
    id_index_free(&family->by_pid);
    catalog_free(&family->catalog);
}
