#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "segment/heap/stack_sections.h"
#include "segment/reader_state.h"
#include "segment/row_name.h"
#include "segment/warnings.h"

#include <string.h>

enum { MAX_MARKS = 4096 };

struct sampler *sampler_open(struct segment_io io, struct error *error)
{
    struct sampler *sampler = mem_new(sizeof *sampler);
    if (!sampler) {
        reader_out_of_memory(error);
        return NULL;
    }
    meter_init(&sampler->meter);
    measurement_reset(&sampler->past.measured, 0);
    if (!reader_open(&sampler->reader, io, error) ||
        !(code_tables_begin(&sampler->tables, sampler->reader.opened.identity.began_wall) ||
          reader_out_of_memory(error))) {
        sampler_close(sampler);
        return NULL;
    }
    return sampler;
}

void sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return;
    reader_close(&sampler->reader);
    labels_free(&sampler->labels);
    reconciler_free(&sampler->reconciler);
    census_free(&sampler->census);
    meter_free(&sampler->meter);
    measurement_free(&sampler->carried);
    code_tables_free(&sampler->tables);
    origins_free(&sampler->origins);
    breakdown_free(&sampler->breakdown);
    ring_cursor_free(&sampler->past.cursor);
    census_free(&sampler->past.census);
    measurement_free(&sampler->past.measured);
    measurement_free(&sampler->past.decoded);
    ring_cursor_free(&sampler->mark_cursor);
    mem_free(sampler->marks);
    mem_free(sampler);
}

static void add_mark(struct sampler *sampler, const struct wire_record *record, const uint8_t *text)
{
    if (sampler->mark_count == MAX_MARKS) {
        sampler->mark_count -= MAX_MARKS / 4;
        memmove(sampler->marks, sampler->marks + MAX_MARKS / 4, sampler->mark_count * sizeof *sampler->marks);
    }
    if (!MEM_RESERVE(sampler->marks, sampler->mark_capacity, sampler->mark_count + 1))
        return;
    struct mark *mark = &sampler->marks[sampler->mark_count++];
    sampler->newest_mark = record->time;
    mark->time = reader_wall_time(&sampler->reader, record->time);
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

/* The present figures do not need the ring, so its damage is only a warning here. */
void sampler_collect_marks(struct sampler *sampler)
{
    struct error ignored;
    struct wire_record record;
    const uint8_t *body;
    enum read_result result = READ_FAILED;
    if (ring_cursor_fill(&sampler->mark_cursor, &sampler->reader, &ignored)) {
        while ((result = ring_cursor_next(&sampler->mark_cursor, &record, &body, &ignored)) == READ_OK) {
            sampler->last_alive = larger(sampler->last_alive, record.time);
            rss_note_record(&sampler->rss, &record, body);
            if (record.type == WIRE_RECORD_MARK &&
                (sampler->inherited_until == 0 || record.time > sampler->inherited_until))
                add_mark(sampler, &record, body);
        }
    }
    sampler->ring_damaged |= result == READ_FAILED;
}

static const char *padded_text(struct snapshot *snapshot, const char *raw, size_t size)
{
    char text[TEXT_ESCAPED_SIZE(sizeof((struct wire_identity *)NULL)->program)];
    return snapshot_text(snapshot, text, text_escape(text, sizeof text, raw, strnlen(raw, size)));
}

struct instant rss_instant(int64_t time, const struct census *census, const struct rss_readings *rss)
{
    return (struct instant){.time = time,
                            .heap = census->heap.bytes,
                            .blocks = census->heap.blocks,
                            .rss = rss->newest,
                            .highest_rss = rss->highest};
}

bool sampler_carry(struct sampler *sampler, const struct measurement *measured, const struct instant *instant,
                   struct error *error)
{
    return staleness_carry(&sampler->carried, &sampler->staleness, measured, instant, &sampler->labels) ||
           reader_out_of_memory(error);
}

void sampler_describe(struct sampler *sampler, const struct moment *moment, int64_t time, struct snapshot *snapshot)
{
    const struct reader *reader = &sampler->reader;
    const struct wire_identity *identity = &reader->opened.identity;
    snapshot_reset(snapshot);
    snapshot->pid = identity->pid;
    snapshot->program = padded_text(snapshot, identity->program, sizeof identity->program);
    snapshot->allocator = padded_text(snapshot, identity->allocator, sizeof identity->allocator);
    snapshot->started = identity->began_wall;
    snapshot->time = reader_wall_time(reader, time);
    snapshot->frames = moment->census->frames;
    if (moment->measured->time != UNAVAILABLE)
        snapshot->measured = smaller(reader_wall_time(reader, moment->measured->time), snapshot->time);
    reconcile(&sampler->reconciler, moment, snapshot);
    if (moment->census->torn)
        snapshot_warn(snapshot, "the counters were in mid-change, so the last blocks may count twice or not at all");
    if (moment->census->clipped)
        snapshot_warn(snapshot, "figures are cut at 1 PiB; check the sizes that the program reports by hand");
}

/* A killed process leaves no time of death, so its figures are dated just after its last sign of life. */
static int64_t time_of_figures(struct sampler *sampler, bool live)
{
    const struct wire_header *header = &sampler->reader.latest;
    if (live)
        return sampler->last_alive = clock_now();
    sampler_collect_marks(sampler);
    const int64_t last_read = larger(sampler->meter.latest.time, sampler->rss.newest.time);
    const int64_t last_sign =
        larger(larger(sampler->last_alive, last_read), larger(header->active, header->frame_began));
    return larger(smaller(last_sign, INT64_MAX - 1) + 1, header->state == WIRE_RUNNING ? 0 : header->ended);
}

static bool find_origins(struct sampler *sampler, const struct measurement *measured, struct error *error)
{
    const struct origin_sources counted = {.reader = &sampler->reader,
                                           .labels = &sampler->labels,
                                           .census = &sampler->census,
                                           .code = &sampler->tables.code,
                                           .claims = &sampler->meter.claims,
                                           .measured = measured};
    return code_sections_read(&sampler->tables, &sampler->reader, error) &&
           origins_update(&sampler->origins, &counted, error);
}

/* Only a second reading tells which accounts are busy, and so where a skew belongs. */
static bool take_first_reading(struct sampler *sampler, struct error *error)
{
    return sampler->origins.balance_count > 0 ||
           (census_take(&sampler->census, &sampler->reader, &sampler->labels, false, error) &&
            find_origins(sampler, &sampler->meter.latest, error));
}

static void describe_origins(struct sampler *sampler, struct snapshot *snapshot)
{
    const struct wire_control *control = &sampler->reader.latest.control;
    const struct breakdown_sources merged = {.origins = &sampler->origins,
                                             .labels = &sampler->labels,
                                             .tables = &sampler->tables,
                                             .reconciler = &sampler->reconciler,
                                             .switches = control->sets};
    breakdown_add(&sampler->breakdown, &merged, snapshot);
    snapshot->stacks_tag = row_name_of_path(snapshot, control->stacks_tag);
}

/* RSS is read beside the heap. The header is read after it, to tell whether it is already that of the next program. */
static bool read_counters(struct sampler *sampler, const char *proc, struct wire_rss *rss, struct error *error)
{
    struct reader *reader = &sampler->reader;
    if ((proc && !take_first_reading(sampler, error)) || !reader_copy(reader, WIRE_RANGES, error))
        return false;
    const bool has_rss = staleness_read_rss(rss, proc);
    if (!census_take(&sampler->census, reader, &sampler->labels, !proc, error))
        return false;
    rss->time = has_rss && reader->latest.state != WIRE_EXECUTING ? clock_now() : 0;
    rss->heap = sampler->census.heap.bytes;
    rss_note(&sampler->rss, &reader->latest.rss);
    return true;
}

/* However long this call takes, what it has read or measured belongs to its moment. */
static struct instant present_instant(struct sampler *sampler, const struct wire_rss *own, int64_t began, int64_t time)
{
    const int64_t measured = sampler->meter.latest.time;
    rss_note(&sampler->rss, own);
    if (measured >= began)
        return (struct instant){.time = measured, .heap = UNAVAILABLE, .highest_rss = sampler->rss.highest};
    struct instant instant = rss_instant(time, &sampler->census, &sampler->rss);
    if (own->time > 0) {
        instant.rss = *own;
        instant.rss.time = time;
    }
    return instant;
}

/* Leaves the resident figures in `carried`. A live process is measured early rather than left without owners. */
static bool measure_present(struct sampler *sampler, const char *proc, const struct wire_rss *own, int64_t began,
                            int64_t *time, struct error *error)
{
    for (bool hurried = false;; hurried = true) {
        if (!(hurried ? meter_hurry : meter_update)(&sampler->meter, &sampler->reader, &sampler->labels, proc,
                                                    sampler->census.heap.bytes))
            return reader_out_of_memory(error);
        *time = time_of_figures(sampler, proc);
        sampler_collect_marks(sampler); /* after the time is taken, so that none from before it is missing */
        struct instant instant = present_instant(sampler, own, began, *time);
        instant.is_last = !proc;
        if (!sampler_carry(sampler, &sampler->meter.latest, &instant, error))
            return false;
        if (hurried || !proc || sampler->staleness.errors[RESIDENT_OWNER] != UNAVAILABLE)
            return true;
    }
}

bool sampler_now(struct sampler *sampler, const char *proc, struct snapshot *snapshot, struct error *error)
{
    struct reader *reader = &sampler->reader;
    const int64_t began = proc ? clock_now() : INT64_MAX;
    struct wire_rss rss = {0};
    if (!read_counters(sampler, proc, &rss, error))
        return false;
    int64_t time = 0;
    if (!measure_present(sampler, proc, &rss, began, &time, error) || !find_origins(sampler, &sampler->carried, error))
        return false;

    const struct moment now = {.labels = &sampler->labels,
                               .census = &sampler->census,
                               .measured = &sampler->carried,
                               .mapped = &sampler->meter.mapped,
                               .tags = &reader->copies[WIRE_TAGS]};
    sampler_describe(sampler, &now, time, snapshot);
    describe_origins(sampler, snapshot);
    staleness_apply(snapshot, &sampler->staleness);
    snapshot->state = proc ? PROCESS_LIVE : reader->latest.state == WIRE_RUNNING ? PROCESS_DEAD : PROCESS_EXITED;
    warn_of_losses(snapshot, &reader->latest);
    warn_of_measurement(snapshot, &sampler->meter.latest, &reader->latest, proc);
    if (sampler->ring_damaged)
        snapshot_warn(snapshot, "the segment's history is damaged, so past moments and marks are missing");
    if (sampler->mark_cursor.overtaken)
        snapshot_warn(snapshot, "history was overwritten before it was read, so marks may be missing; read more often");
    return !snapshot->out_of_memory || reader_out_of_memory(error);
}

const struct mark *sampler_marks(const struct sampler *sampler, size_t *count)
{
    *count = sampler->mark_count;
    return sampler->marks;
}

const struct code *sampler_code(const struct sampler *sampler)
{
    return &sampler->tables.code;
}

struct reader *sampler_reader(struct sampler *sampler)
{
    return &sampler->reader;
}

/* After a failed exec the newer segment is a copy of the older, marks and all, so those are not taken twice. */
void sampler_inherit_marks(struct sampler *heir, struct sampler *from)
{
    heir->marks = from->marks;
    heir->mark_count = from->mark_count;
    heir->mark_capacity = from->mark_capacity;
    heir->inherited_until = heir->newest_mark = from->newest_mark;
    from->marks = NULL;
    from->mark_count = from->mark_capacity = 0;
}
