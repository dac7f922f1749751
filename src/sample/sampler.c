#include "sample/sampler.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "sample/breakdown.h"
#include "sample/code_sections.h"
#include "sample/meter.h"
#include "sample/reconcile.h"
#include "sample/ring_cursor.h"
#include "sample/row_name.h"
#include "sample/warnings.h"

#include <stddef.h>
#include <string.h>

#define FRAME_LEASE (3 * SECOND)
enum { MAX_MARKS = 4096, STALE_MOVE = 1 << 20 };

/* The walk through the ring's samples. It has its own census, so that a past moment has the peaks of its time. */
struct past {
    struct ring_cursor cursor;
    struct census census;
    struct measurement measured, decoded;
    int64_t time; /* of the last moment given */
};

struct sampler {
    struct reader reader;
    struct labels labels;
    struct reconciler reconciler;
    struct census census;
    struct meter meter;
    struct code_tables tables;
    struct origins origins;
    struct breakdown breakdown;
    struct past past;

    struct ring_cursor mark_cursor;
    struct mark *marks;
    size_t mark_count, mark_capacity;
    int64_t newest_mark, inherited_until; /* on the segment's clock; 0 if there is none */
    bool ring_damaged;
    int64_t last_alive; /* the latest time at which the process is known to have run */
};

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

/* A large process is measured seldom by design, so the rest between this reader's own measurements is allowed for. */
static bool is_stale(const struct sampler *sampler, const struct moment *moment, int64_t time)
{
    return measurement_heap_has_moved(moment->measured, moment->census->heap.bytes, STALE_MOVE) &&
           time > moment->measured->time && time - moment->measured->time > SECOND + sampler->meter.interval;
}

static void describe(struct sampler *sampler, const struct moment *moment, int64_t time, struct snapshot *snapshot)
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
    snapshot->stale = is_stale(sampler, moment, time);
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
    const int64_t last_sign =
        larger(larger(sampler->last_alive, sampler->meter.latest.time), larger(header->active, header->frame_began));
    return larger(smaller(last_sign, INT64_MAX - 1) + 1, header->state == WIRE_RUNNING ? 0 : header->ended);
}

static bool find_origins(struct sampler *sampler, struct error *error)
{
    const struct origin_sources counted = {.reader = &sampler->reader,
                                           .labels = &sampler->labels,
                                           .census = &sampler->census,
                                           .code = &sampler->tables.code,
                                           .meter = &sampler->meter};
    return code_sections_read(&sampler->tables, &sampler->reader, error) &&
           origins_update(&sampler->origins, &counted, error);
}

/* Only a second reading tells which accounts are busy, and so where a skew belongs. */
static bool take_first_reading(struct sampler *sampler, struct error *error)
{
    return sampler->origins.balance_count > 0 ||
           (census_take(&sampler->census, &sampler->reader, &sampler->labels, false, error) &&
            find_origins(sampler, error));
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

bool sampler_now(struct sampler *sampler, const char *proc, struct snapshot *snapshot, struct error *error)
{
    struct reader *reader = &sampler->reader;
    if ((proc && !take_first_reading(sampler, error)) || !reader_copy(reader, WIRE_RANGES, error) ||
        !census_take(&sampler->census, reader, &sampler->labels, !proc, error))
        return false;
    if (!meter_update(&sampler->meter, reader, &sampler->labels, proc, sampler->census.heap.bytes))
        return reader_out_of_memory(error);
    if (!find_origins(sampler, error))
        return false;

    const struct moment now = {.labels = &sampler->labels,
                               .census = &sampler->census,
                               .measured = &sampler->meter.latest,
                               .mapped = &sampler->meter.mapped,
                               .tags = &reader->copies[WIRE_TAGS]};
    describe(sampler, &now, time_of_figures(sampler, proc), snapshot);
    sampler_collect_marks(sampler); /* after the time is taken, so that none from before it is missing */
    describe_origins(sampler, snapshot);
    snapshot->state = proc ? PROCESS_LIVE : reader->latest.state == WIRE_RUNNING ? PROCESS_DEAD : PROCESS_EXITED;
    warn_of_losses(snapshot, &reader->latest);
    warn_of_measurement(snapshot, now.measured, &reader->latest, proc);
    if (sampler->ring_damaged)
        snapshot_warn(snapshot, "the segment's history is damaged, so past moments and marks are missing");
    if (sampler->mark_cursor.overtaken)
        snapshot_warn(snapshot, "history was overwritten before it was read, so marks may be missing; read more often");
    return !snapshot->out_of_memory || reader_out_of_memory(error);
}

/* The names are read after the records, so that they explain every id in them. */
static enum read_result next_record(struct sampler *sampler, struct wire_record *record, const uint8_t **body,
                                    struct error *error)
{
    struct reader *reader = &sampler->reader;
    struct ring_cursor *cursor = &sampler->past.cursor;
    const enum read_result result = ring_cursor_next(cursor, record, body, error);
    if (result != READ_END)
        return result;
    if (!ring_cursor_fill(cursor, reader, error))
        return READ_FAILED;
    if (cursor->at == cursor->size)
        return READ_END;
    sampler_collect_marks(sampler);
    if (!reader_copy(reader, WIRE_TAGS, error) || !reader_copy(reader, WIRE_SUMMARIES, error) ||
        !labels_update(&sampler->labels, reader, error)) {
        cursor->at = cursor->size;
        return READ_FAILED;
    }
    return ring_cursor_next(cursor, record, body, error);
}

static bool describe_sample(struct sampler *sampler, const struct wire_record *record, const uint8_t *body,
                            struct snapshot *snapshot, struct error *error)
{
    struct past *past = &sampler->past;
    if (!census_from_sample(&past->census, &sampler->labels, body, record->size, error))
        return false;
    const struct moment then = {
        .labels = &sampler->labels, .census = &past->census, .measured = &past->measured, .mapped = &past->measured};
    describe(sampler, &then, record->time, snapshot);
    past->time = record->time;
    snapshot->ends_frame = record->flags & WIRE_RECORD_ENDS_FRAME;
    if (past->cursor.overtaken)
        snapshot_warn(snapshot, "samples before this one were overwritten before they were read; read more often");
    past->cursor.overtaken = false;
    return !snapshot->out_of_memory || reader_out_of_memory(error);
}

enum read_result sampler_next_past(struct sampler *sampler, struct snapshot *snapshot, struct error *error)
{
    struct past *past = &sampler->past;
    struct wire_record record;
    const uint8_t *body;
    enum read_result result;
    while ((result = next_record(sampler, &record, &body, error)) == READ_OK) {
        if (record.type == WIRE_RECORD_SAMPLE)
            return describe_sample(sampler, &record, body, snapshot, error) ? READ_OK : READ_FAILED;
        if (record.type == WIRE_RECORD_MEASUREMENT &&
            measurement_decode(&past->decoded, &sampler->labels, body, record.size))
            measurement_swap(&past->measured, &past->decoded);
    }
    return result;
}

/* The clock here says nothing about a process that has ended, which may even have run on another boot. */
static int64_t last_seen(struct sampler *sampler, bool live)
{
    struct measurement *stored = &sampler->past.decoded;
    if (live)
        return clock_now();
    return larger(sampler->last_alive, measurement_load(stored, &sampler->labels, &sampler->reader) ? stored->time : 0);
}

enum read_result sampler_quiet_moment(struct sampler *sampler, bool live, struct snapshot *snapshot,
                                      struct error *error)
{
    struct past *past = &sampler->past;
    struct reader *reader = &sampler->reader;
    if (!reader_update_header(reader, error))
        return READ_FAILED;
    const int64_t active = reader->latest.active;
    if (active <= 0 || active < past->time || reader->latest.state != WIRE_RUNNING ||
        active > last_seen(sampler, live) - SECOND)
        return READ_END;
    if (!census_take(&sampler->census, reader, &sampler->labels, !live, error) || !reader_update_header(reader, error))
        return READ_FAILED;
    /* A host that woke meanwhile has spoilt the copy, and writes that moment itself. */
    if (reader->latest.active != active)
        return READ_END;

    const struct moment then = {
        .labels = &sampler->labels, .census = &sampler->census, .measured = &past->measured, .mapped = &past->measured};
    past->time = active + 1;
    describe(sampler, &then, past->time, snapshot);
    return !snapshot->out_of_memory || reader_out_of_memory(error) ? READ_OK : READ_FAILED;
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

bool sampler_switch_set(struct sampler *sampler, enum group_id set, bool on, struct error *error)
{
    if (set < GROUP_FIRST_SET || set >= GROUP_COUNT)
        return error_set(error, "only a tag set can be switched");
    set = group_heap_twin(set);
    if (set >= GROUP_FIRST_SET + WIRE_SWITCHED_SET_COUNT)
        return on || error_set(error, "%s is always on; only its view can be hidden", group_name(set));
    if (!reader_update_header(&sampler->reader, error))
        return false;
    const uint32_t bit = 1U << (set - GROUP_FIRST_SET), before = sampler->reader.latest.control.sets;
    const uint32_t after = on ? before | bit : before & ~bit;
    return after == before ||
           reader_write(&sampler->reader, offsetof(struct wire_header, control.sets), &after, sizeof after, error);
}

bool sampler_record_stacks(struct sampler *sampler, const char *tag, struct error *error)
{
    struct reader *reader = &sampler->reader;
    char path[2 * TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)] = "";
    memcpy(path, tag, strnlen(tag, sizeof path - 1));
    const size_t length = row_name_to_path(path);
    if (length > WIRE_MAX_NAME || memchr(path, '\0', length))
        return error_set(error, "no tag has such a name: it has at most %d bytes, and none is zero", WIRE_MAX_NAME);
    memset(path + length, 0, sizeof path - length);

    if (!reader_write(reader, offsetof(struct wire_header, control.stacks_tag), path,
                      sizeof reader->latest.control.stacks_tag, error) ||
        !reader_update_header(reader, error))
        return false;
    const uint32_t version = reader->latest.control.stacks_version + 1;
    return reader_write(reader, offsetof(struct wire_header, control.stacks_version), &version, sizeof version, error);
}

bool sampler_request_frames(struct sampler *sampler, struct error *error)
{
    const int64_t until = clock_now() + FRAME_LEASE;
    return reader_write(&sampler->reader, offsetof(struct wire_header, control.sample_frames_until), &until,
                        sizeof until, error);
}
