#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "segment/heap/stack_sections.h"
#include "segment/reader_state.h"
#include "segment/warnings.h"

#include <string.h>

enum { MAX_MARKS = 4096 };

struct segment_reader *segment_reader_open(struct segment_io io, struct error *error)
{
    struct segment_reader *reader = mem_new(sizeof *reader);
    if (!reader) {
        section_cache_out_of_memory(error);
        return NULL;
    }
    reader->past.history.wanted = reader->memory_past.history.wanted = PAST_CODE_NOWHERE;
    rss_poller_init(&reader->poller);
    rss_reading_reset(&reader->past.measured, 0);
    rss_reading_reset(&reader->memory_past.measured, 0);
    if (!section_cache_open(&reader->sections, io, error) ||
        !(stack_builder_begin(&reader->stacks, reader->sections.opened.identity.began_wall) ||
          section_cache_out_of_memory(error))) {
        segment_reader_close(reader);
        return NULL;
    }
    return reader;
}

void segment_reader_close(struct segment_reader *reader)
{
    if (!reader)
        return;
    section_cache_close(&reader->sections);
    tag_names_free(&reader->names);
    reconciler_free(&reader->reconciler);
    heap_counters_free(&reader->counters);
    rss_poller_free(&reader->poller);
    rss_reading_free(&reader->carried);
    stack_builder_free(&reader->stacks);
    site_totals_free(&reader->site_totals);
    auto_sets_free(&reader->auto_sets);
    past_free(&reader->past);
    past_free(&reader->memory_past);
    peak_moment_free(&reader->peak);
    account_values_free(&reader->settled);
    ring_cursor_free(&reader->world_cursor);
    ring_cursor_free(&reader->mark_cursor);
    mem_free(reader->marks);
    mem_free(reader);
}

void segment_reader_measure_in_background(struct segment_reader *reader, bool on)
{
    reader->poller.in_background = on;
}

void segment_reader_join(struct segment_reader *reader, struct membership *membership)
{
    rss_poller_join(&reader->poller, membership);
}

static void add_mark(struct segment_reader *reader, const struct wire_record *record, const uint8_t *text)
{
    if (reader->mark_count == MAX_MARKS) {
        reader->mark_count -= MAX_MARKS / 4;
        memmove(reader->marks, reader->marks + MAX_MARKS / 4, reader->mark_count * sizeof *reader->marks);
    }
    if (!MEM_RESERVE(reader->marks, reader->mark_capacity, reader->mark_count + 1))
        return;
    struct mark *mark = &reader->marks[reader->mark_count++];
    reader->newest_mark = record->time;
    mark->time = section_cache_wall_time(&reader->sections, record->time);
    text_escape(mark->name, sizeof mark->name, (const char *)text, record->size);
}

void rss_note(struct rss_readings *readings, const struct wire_rss *rss)
{
    if (rss->time <= 0)
        return;
    readings->highest = larger(readings->highest, rss->resident);
    if (rss->time >= readings->newest.time)
        readings->newest = *rss;
}

void rss_note_record(struct rss_readings *readings, const struct wire_record *record, const uint8_t *body)
{
    struct wire_rss rss;
    if (record->type != WIRE_RECORD_RSS || record->size < sizeof rss)
        return;
    memcpy(&rss, body, sizeof rss);
    rss_note(readings, &rss);
}

/* The present snapshot does not need the ring, so its damage is only a warning here. */
void segment_reader_collect_marks(struct segment_reader *reader)
{
    struct error ignored;
    struct wire_record record;
    const uint8_t *body;
    enum read_result result = READ_FAILED;
    if (ring_cursor_fill(&reader->mark_cursor, WIRE_RING, &reader->sections, &ignored)) {
        while ((result = ring_cursor_next(&reader->mark_cursor, &record, &body, &ignored)) == READ_OK) {
            reader->last_alive = larger(reader->last_alive, record.time);
            rss_note_record(&reader->rss, &record, body);
            if (record.type == WIRE_RECORD_MARK &&
                (reader->inherited_until == 0 || record.time > reader->inherited_until))
                add_mark(reader, &record, body);
        }
    }
    reader->ring_damaged |= result == READ_FAILED;
}

struct instant rss_instant(int64_t time, const struct heap_counters *counters, const struct rss_readings *rss)
{
    return (struct instant){.time = time,
                            .heap = counters->heap.bytes,
                            .blocks = counters->heap.blocks,
                            .rss = rss->newest,
                            .highest_rss = rss->highest};
}

bool segment_reader_carry(struct segment_reader *reader, const struct rss_reading *measured,
                          const struct instant *instant, struct error *error)
{
    return staleness_carry(&reader->carried, &reader->staleness, measured, instant, &reader->names) ||
           section_cache_out_of_memory(error);
}

int64_t segment_reader_measured_at(const struct segment_reader *reader, int64_t time)
{
    const int64_t measured = reader->carried.time;
    return measured == UNAVAILABLE ? UNAVAILABLE : section_cache_wall_time(&reader->sections, smaller(measured, time));
}

/* Damage to this ring is reported by the reader of worlds. */
static int64_t newest_world_event(struct segment_reader *reader)
{
    struct error ignored;
    struct wire_record record;
    const uint8_t *body;
    ring_cursor_fill(&reader->world_cursor, WIRE_WORLD_RING, &reader->sections, &ignored);
    while (ring_cursor_next(&reader->world_cursor, &record, &body, &ignored) == READ_OK)
        reader->newest_world_event = larger(reader->newest_world_event, record.time);
    return reader->newest_world_event;
}

/* A killed process leaves no time of death, so its snapshot is dated just after its last sign of life. */
static int64_t snapshot_time(struct segment_reader *reader, bool live)
{
    const struct wire_header *header = &reader->sections.latest;
    if (live)
        return reader->last_alive = clock_now();
    segment_reader_collect_marks(reader);
    const int64_t last_read = larger(reader->poller.latest.time, reader->rss.newest.time);
    const int64_t last_work = larger(header->active, header->frame_began);
    const bool killed = header->state == WIRE_RUNNING;
    const int64_t last_sign =
        larger(larger(reader->last_alive, last_read), larger(last_work, killed ? newest_world_event(reader) : 0));
    return larger(smaller(last_sign, INT64_MAX - 1) + 1, killed ? 0 : header->ended);
}

static struct moment present_moment(struct segment_reader *reader, int64_t time)
{
    return (struct moment){.time = time,
                           .counters = &reader->counters,
                           .site_totals = &reader->site_totals,
                           .auto_sets = &reader->auto_sets,
                           .is_present = true,
                           .has_code_peaks = true};
}

/* Only a second reading tells which accounts are busy, and so where a skew belongs. */
static bool take_first_reading(struct segment_reader *reader, struct error *error)
{
    const struct moment moment = present_moment(reader, 0);
    return reader->site_totals.account_count > 0 ||
           (heap_counters_take(&reader->counters, &reader->sections, &reader->names, false, error) &&
            moment_find_site_totals(reader, &moment, &reader->poller.latest, error));
}

/* RSS is read beside the heap. The header is read after it, to tell whether it is already that of the next program. */
bool segment_reader_read_counters(struct segment_reader *reader, const char *proc, struct present *present,
                                  struct error *error)
{
    struct section_cache *sections = &reader->sections;
    struct wire_rss *rss = &present->rss;
    *present = (struct present){.began = proc ? clock_now() : INT64_MAX};
    if ((proc && !take_first_reading(reader, error)) || !section_cache_copy(sections, WIRE_RANGES, error))
        return false;
    const bool has_rss = staleness_read_rss(rss, proc);
    if (!heap_counters_take(&reader->counters, sections, &reader->names, !proc, error))
        return false;
    struct membership *membership = reader->poller.membership;
    if (membership && !membership_take_own(membership, &reader->counters, sections, &reader->names))
        return section_cache_out_of_memory(error);
    rss->time = has_rss && sections->latest.state != WIRE_EXECUTING ? clock_now() : 0;
    rss->heap = reader->counters.heap.bytes;
    rss_note(&reader->rss, &sections->latest.rss);
    return true;
}

/* However long this call takes, what it has read or measured counts as current. */
static struct instant present_instant(struct segment_reader *reader, const struct wire_rss *own, int64_t began,
                                      int64_t time)
{
    const int64_t measured = reader->poller.latest.time;
    rss_note(&reader->rss, own);
    if (measured >= began)
        return (struct instant){.time = measured, .heap = UNAVAILABLE, .highest_rss = reader->rss.highest};
    struct instant instant = rss_instant(time, &reader->counters, &reader->rss);
    if (own->time > 0) {
        instant.rss = *own;
        instant.rss.time = time;
    }
    return instant;
}

/* The host's own readings are of RSS, and so tell a member nothing. */
static struct instant members_instant(struct segment_reader *reader, const struct present *present)
{
    struct rss_reading *measured = &reader->poller.latest;
    struct rss_readings rss = {.newest = membership_note_rss(reader->poller.membership, measured, present->rss)};
    membership_limit_untouched(measured, &reader->counters);
    if (measured->time >= present->began)
        return (struct instant){.time = measured->time, .heap = UNAVAILABLE};
    if (rss.newest.time > 0)
        rss.newest.time = present->time;
    return rss_instant(present->time, &reader->counters, &rss);
}

/* Leaves the resident values in `carried`. A live process is measured early rather than left without owners. */
bool segment_reader_measure(struct segment_reader *reader, const char *proc, struct present *present,
                            struct error *error)
{
    for (bool hurried = false;; hurried = true) {
        if (!(hurried ? rss_poller_hurry : rss_poller_update)(&reader->poller, &reader->sections, &reader->names, proc,
                                                              reader->counters.heap.bytes))
            return section_cache_out_of_memory(error);
        present->time = snapshot_time(reader, proc);
        segment_reader_collect_marks(reader); /* after the time is taken, so that none from before it is missing */
        struct instant instant = reader->poller.membership
                                     ? members_instant(reader, present)
                                     : present_instant(reader, &present->rss, present->began, present->time);
        instant.is_last = !proc;
        instant.listed = reader->poller.ranges.has_listed ? &reader->poller.ranges.listed : NULL;
        if (!segment_reader_carry(reader, &reader->poller.latest, &instant, error))
            return false;
        if (hurried || !proc || !staleness_lacks_owners(&reader->staleness, &instant))
            return true;
    }
}

bool segment_reader_describe_present(struct segment_reader *reader, int64_t time, struct snapshot *snapshot,
                                     struct error *error)
{
    const struct moment moment = present_moment(reader, time);
    return moment_describe(reader, &moment, snapshot, error);
}

bool segment_reader_add_state(struct segment_reader *reader, const char *proc, struct snapshot *snapshot,
                              struct error *error)
{
    const struct section_cache *sections = &reader->sections;
    snapshot->state = proc ? PROCESS_LIVE : sections->latest.state == WIRE_RUNNING ? PROCESS_DEAD : PROCESS_EXITED;
    warnings_add_losses(snapshot, &sections->latest);
    warnings_add_reading(snapshot, &reader->poller.latest, &sections->latest, proc);
    if (reader->ring_damaged)
        snapshot_warn(snapshot, "the segment's history is damaged, so past moments and marks are missing");
    if (reader->mark_cursor.overtaken)
        snapshot_warn(snapshot, "history was overwritten before it was read, so marks may be missing; read more often");
    return !snapshot->out_of_memory || section_cache_out_of_memory(error);
}

bool segment_reader_now(struct segment_reader *reader, const char *proc, struct snapshot *snapshot, struct error *error)
{
    struct present present;
    return segment_reader_read_counters(reader, proc, &present, error) &&
           segment_reader_measure(reader, proc, &present, error) &&
           segment_reader_describe_present(reader, present.time, snapshot, error) &&
           segment_reader_add_state(reader, proc, snapshot, error);
}

const struct mark *segment_reader_marks(const struct segment_reader *reader, size_t *count)
{
    *count = reader->mark_count;
    return reader->marks;
}

const struct stack_table *segment_reader_stacks(const struct segment_reader *reader)
{
    return &reader->stacks.code;
}

void segment_reader_read_stacks(struct segment_reader *reader)
{
    struct error ignored;
    stack_sections_read(&reader->stacks, &reader->sections, &ignored);
}

struct section_cache *segment_reader_sections(struct segment_reader *reader)
{
    return &reader->sections;
}

/* After a failed exec the newer segment is a copy of the older, marks and all, so those are not taken twice. */
void segment_reader_inherit_marks(struct segment_reader *heir, struct segment_reader *from)
{
    heir->marks = from->marks;
    heir->mark_count = from->mark_count;
    heir->mark_capacity = from->mark_capacity;
    heir->inherited_until = heir->newest_mark = from->newest_mark;
    from->marks = NULL;
    from->mark_count = from->mark_capacity = 0;
}
