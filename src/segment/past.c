/* The sampler's walk through the ring. */
#include "base/clock.h"
#include "segment/reader_state.h"

#define READ_AHEAD_STEP (10 * MILLISECOND)

/* The names are read after the records, so that they explain every id in them. */
static bool read_names(struct sampler *sampler, struct error *error)
{
    struct reader *reader = &sampler->reader;
    sampler_collect_marks(sampler);
    return reader_copy(reader, WIRE_TAGS, error) && reader_copy(reader, WIRE_SUMMARIES, error) &&
           labels_update(&sampler->labels, reader, error);
}

/* Records are taken as they come, so that a caller who is slow with each does not lose those behind it. */
static bool copy_records(struct sampler *sampler, struct error *error)
{
    struct past *past = &sampler->past;
    struct ring_cursor *cursor = &past->cursor;
    const bool has_records = cursor->at < cursor->size;
    const int64_t now = clock_now();
    if (has_records && now - past->copied_at < READ_AHEAD_STEP)
        return true;
    past->copied_at = now;
    if (has_records)
        return !ring_cursor_read_ahead(cursor, &sampler->reader) || read_names(sampler, error);
    if (!ring_cursor_fill(cursor, &sampler->reader, error))
        return false;
    past->follows_on &= !cursor->overtaken;
    past->follows_gap |= cursor->overtaken;
    cursor->overtaken = false;
    return cursor->at == cursor->size || read_names(sampler, error);
}

static enum read_result next_record(struct sampler *sampler, struct wire_record *record, const uint8_t **body,
                                    struct error *error)
{
    struct past *past = &sampler->past;
    const enum read_result result =
        copy_records(sampler, error) ? ring_cursor_next(&past->cursor, record, body, error) : READ_FAILED;
    if (result == READ_FAILED) {
        past->cursor.at = past->cursor.size;
        past->follows_on = false;
    }
    return result;
}

static bool describe_past(struct sampler *sampler, const struct census *census, int64_t time, struct snapshot *snapshot,
                          struct error *error)
{
    struct past *past = &sampler->past;
    const struct instant instant = rss_instant(time, census, &past->rss);
    if (!sampler_carry(sampler, &past->measured, &instant, error))
        return false;
    const struct moment then = {
        .labels = &sampler->labels, .census = census, .measured = &sampler->carried, .mapped = &sampler->carried};
    sampler_describe(sampler, &then, time, snapshot);
    staleness_apply(snapshot, &sampler->staleness);
    past->time = time;
    return !snapshot->out_of_memory || reader_out_of_memory(error);
}

static bool describe_sample(struct sampler *sampler, const struct wire_record *record, const uint8_t *body,
                            struct snapshot *snapshot, struct error *error)
{
    struct past *past = &sampler->past;
    past->follows_on = census_from_sample(&past->census, &sampler->labels, record, body, error);
    if (!past->follows_on || !describe_past(sampler, &past->census, record->time, snapshot, error))
        return false;
    snapshot->ends_frame = record->flags & WIRE_RECORD_ENDS_FRAME;
    if (past->follows_gap)
        snapshot_warn(snapshot, "samples before this one were overwritten before they were read; read more often");
    past->follows_gap = false;
    return true;
}

enum read_result sampler_next_past(struct sampler *sampler, struct snapshot *snapshot, struct error *error)
{
    struct past *past = &sampler->past;
    struct wire_record record;
    const uint8_t *body;
    enum read_result result;
    while ((result = next_record(sampler, &record, &body, error)) == READ_OK) {
        if (record.type == WIRE_RECORD_SAMPLE || (record.type == WIRE_RECORD_CHANGES && past->follows_on))
            return describe_sample(sampler, &record, body, snapshot, error) ? READ_OK : READ_FAILED;
        rss_note_record(&past->rss, &record, body);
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

    if (reader->latest.rss.time <= active)
        rss_note(&past->rss, &reader->latest.rss);
    return describe_past(sampler, &sampler->census, active + 1, snapshot, error) ? READ_OK : READ_FAILED;
}
