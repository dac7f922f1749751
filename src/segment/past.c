/* Past snapshots, from the samples in the main ring and the records of the ACCOUNT_RING. */
#include "base/clock.h"
#include "segment/reader_state.h"

#define READ_AHEAD_STEP (10 * MILLISECOND)

/* Describing an account takes about a thousandth of this. */
#define SPACING_PER_ACCOUNT (MILLISECOND / 5)

/* The names are read after the records, so that they explain every id in them. */
static bool read_names(struct segment_reader *reader, struct error *error)
{
    struct section_cache *sections = &reader->sections;
    segment_reader_collect_marks(reader);
    return section_cache_copy(sections, WIRE_TAGS, error) && section_cache_copy(sections, WIRE_SUMMARIES, error) &&
           tag_names_update(&reader->names, sections, error);
}

/* Records are taken as they come, so that a slow caller does not lose the later ones. */
static bool copy_records(struct segment_reader *reader, struct past *past, struct error *error)
{
    struct ring_cursor *cursor = &past->cursor;
    const bool has_records = cursor->at < cursor->size;
    const int64_t now = clock_now();
    if (has_records && now - past->copied_at < READ_AHEAD_STEP)
        return true;
    past->copied_at = now;
    if (has_records)
        return !ring_cursor_read_ahead(cursor, &reader->sections) || read_names(reader, error);
    if (!ring_cursor_fill(cursor, WIRE_RING, &reader->sections, error))
        return false;
    past->follows_on &= !cursor->overtaken;
    past->follows_gap |= cursor->overtaken;
    cursor->overtaken = false;
    return cursor->at == cursor->size || read_names(reader, error);
}

static enum read_result next_record(struct segment_reader *reader, struct past *past, struct wire_record *record,
                                    const uint8_t **body, struct error *error)
{
    const enum read_result result =
        copy_records(reader, past, error) ? ring_cursor_next(&past->cursor, record, body, error) : READ_FAILED;
    if (result == READ_FAILED) {
        past->cursor.at = past->cursor.size;
        past->follows_on = false;
    }
    return result;
}

/* An account's key never changes, so the tables are read again only for new accounts, or for a set that is new. */
static bool read_account_names(struct segment_reader *reader, struct account_history *history, struct error *error)
{
    struct section_cache *sections = &reader->sections;
    uint32_t count;
    if (!section_cache_update_header(sections, error) || !section_cache_count(sections, WIRE_ACCOUNTS, &count, error))
        return false;
    const uint32_t sets = sections->latest.control.sets;
    if (count == history->named_accounts && sets == history->named_sets)
        return true;
    if (!section_cache_copy(sections, WIRE_ACCOUNTS, error) || !section_cache_copy(sections, WIRE_THREAD_NAMES, error))
        return false;
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++)
        if (sets >> set & 1 && !section_cache_copy(sections, WIRE_SET_SECTION + set, error))
            return false;
    if (!read_names(reader, error))
        return false;
    history->named_accounts = count;
    history->named_sets = sets;
    return true;
}

/* READ_END also where the next record is later than `time`, and so stays unread. */
static enum read_result next_account_record(struct segment_reader *reader, struct account_history *history,
                                            int64_t time, struct wire_record *record, const uint8_t **body,
                                            struct error *error)
{
    struct ring_cursor *cursor = &history->cursor;
    if (cursor->at == cursor->size && !ring_cursor_fill(cursor, WIRE_ACCOUNT_RING, &reader->sections, error))
        return READ_FAILED;
    history->follows_on &= !cursor->overtaken;
    cursor->overtaken = false;
    const size_t at = cursor->at;
    const enum read_result result = ring_cursor_next(cursor, record, body, error);
    if (result != READ_OK || record->time <= time)
        return result;
    cursor->at = at;
    return READ_END;
}

/* Brings the accounts' values up to that time. */
static bool follow_accounts(struct segment_reader *reader, struct past *past, int64_t time, struct error *error)
{
    struct account_history *history = &past->history;
    struct wire_record record;
    const uint8_t *body;
    enum read_result result;
    while ((result = next_account_record(reader, history, time, &record, &body, error)) == READ_OK) {
        if (record.type != WIRE_RECORD_ACCOUNTS && (record.type != WIRE_RECORD_ACCOUNT_CHANGES || !history->follows_on))
            continue;
        history->time = record.time;
        history->follows_on =
            read_account_names(reader, history, error) &&
            account_values_apply_record(&past->counters.accounts, &reader->sections, &record, body, error);
        if (!history->follows_on)
            return false;
    }
    history->follows_on &= result == READ_END;
    return result == READ_END;
}

/* Leaves the sample's values in past->counters, and takes in the RSS readings that come before it. */
static enum read_result next_sample(struct segment_reader *reader, struct past *past, struct wire_record *record,
                                    struct error *error)
{
    const uint8_t *body;
    enum read_result result;
    while ((result = next_record(reader, past, record, &body, error)) == READ_OK) {
        if (record->type == WIRE_RECORD_SAMPLE || (record->type == WIRE_RECORD_CHANGES && past->follows_on)) {
            past->follows_on =
                (past->history.wanted == PAST_CODE_NOWHERE || follow_accounts(reader, past, record->time, error)) &&
                heap_counters_from_sample(&past->counters, &reader->names, record, body, error);
            return past->follows_on ? READ_OK : READ_FAILED;
        }
        rss_note_record(&past->rss, record, body);
        if (record->type == WIRE_RECORD_READING &&
            rss_reading_decode(&past->decoded, &reader->names, body, record->size))
            rss_reading_swap(&past->measured, &past->decoded);
    }
    return result;
}

static bool is_marked(const struct segment_reader *reader, int64_t time)
{
    const int64_t wall = section_cache_wall_time(&reader->sections, time);
    size_t count = reader->mark_count;
    while (count > 0 && reader->marks[count - 1].time > wall)
        count--;
    return count > 0 && reader->marks[count - 1].time == wall;
}

static bool wants_code(const struct segment_reader *reader, int64_t time)
{
    const struct account_history *history = &reader->past.history;
    const int64_t spacing = (int64_t)reader->past.counters.accounts.count * SPACING_PER_ACCOUNT;
    if (history->wanted == PAST_CODE_EVERYWHERE ||
        (history->wanted == PAST_CODE_SPACED && larger(time, 0) - history->described >= spacing))
        return true;
    return history->wanted != PAST_CODE_NOWHERE && is_marked(reader, time);
}

static bool describe_past(struct segment_reader *reader, struct heap_counters *counters, int64_t time,
                          bool has_accounts, struct snapshot *snapshot, struct error *error)
{
    struct past *past = &reader->past;
    const struct instant instant = rss_instant(time, counters, &past->rss);
    const struct moment moment = {.time = time,
                                  .counters = counters,
                                  .site_totals =
                                      has_accounts && wants_code(reader, time) ? &past->history.site_totals : NULL,
                                  .auto_sets = &past->history.auto_sets,
                                  .has_code_peaks = counters == &reader->counters};
    past->time = time;
    if (moment.site_totals)
        past->history.described = larger(time, 0);
    return segment_reader_carry(reader, &past->measured, &instant, error) &&
           moment_describe(reader, &moment, snapshot, error);
}

void segment_reader_want_past_code(struct segment_reader *reader, enum past_code wanted)
{
    reader->past.history.wanted = wanted;
}

enum read_result segment_reader_next_past(struct segment_reader *reader, struct snapshot *snapshot, struct error *error)
{
    struct past *past = &reader->past;
    struct wire_record record;
    const enum read_result result = next_sample(reader, past, &record, error);
    if (result != READ_OK)
        return result;
    const bool has_accounts = past->history.follows_on && past->history.time == record.time;
    if (!describe_past(reader, &past->counters, record.time, has_accounts, snapshot, error))
        return READ_FAILED;
    snapshot->ends_frame = record.flags & WIRE_RECORD_ENDS_FRAME;
    if (past->follows_gap)
        snapshot_warn(snapshot, "samples before this one were overwritten before they were read; read more often");
    past->follows_gap = false;
    return READ_OK;
}

bool segment_reader_next_memory(struct segment_reader *reader, struct memory_sample *sample)
{
    struct past *past = &reader->memory_past;
    struct wire_record record;
    struct error ignored;
    if (next_sample(reader, past, &record, &ignored) != READ_OK)
        return false;
    const struct instant instant = rss_instant(record.time, &past->counters, &past->rss);
    if (!segment_reader_carry(reader, &past->measured, &instant, &ignored))
        return false;
    const bool too_old = reader->staleness.errors[RESIDENT_OWN_RSS] == UNAVAILABLE;
    *sample = (struct memory_sample){.time = section_cache_wall_time(&reader->sections, record.time),
                                     .heap = past->counters.heap.bytes,
                                     .measured = segment_reader_measured_at(reader, record.time),
                                     .resident = too_old ? UNAVAILABLE : reader->carried.metrics[METRIC_OWN_RSS].bytes};
    return true;
}

/* The clock here says nothing about a process that has ended, which may even have run on another boot. */
static int64_t last_seen(struct segment_reader *reader, bool live)
{
    struct rss_reading *stored = &reader->past.decoded;
    if (live)
        return clock_now();
    return larger(reader->last_alive, rss_reading_load(stored, &reader->names, &reader->sections) ? stored->time : 0);
}

enum read_result segment_reader_idle_snapshot(struct segment_reader *reader, bool live, struct snapshot *snapshot,
                                              struct error *error)
{
    struct past *past = &reader->past;
    struct section_cache *sections = &reader->sections;
    if (!section_cache_update_header(sections, error))
        return READ_FAILED;
    const int64_t active = sections->latest.active;
    if (active <= 0 || active < past->time || sections->latest.state != WIRE_RUNNING ||
        active > last_seen(reader, live) - SECOND)
        return READ_END;
    if (!heap_counters_take(&reader->counters, sections, &reader->names, !live, error) ||
        !section_cache_update_header(sections, error))
        return READ_FAILED;
    /* A host that woke meanwhile has spoilt the copy, and writes that sample itself. */
    if (sections->latest.active != active)
        return READ_END;

    if (sections->latest.rss.time <= active)
        rss_note(&past->rss, &sections->latest.rss);
    return describe_past(reader, &reader->counters, active + 1, true, snapshot, error) ? READ_OK : READ_FAILED;
}

void past_free(struct past *past)
{
    ring_cursor_free(&past->cursor);
    heap_counters_free(&past->counters);
    ring_cursor_free(&past->history.cursor);
    site_totals_free(&past->history.site_totals);
    auto_sets_free(&past->history.auto_sets);
    rss_reading_free(&past->measured);
    rss_reading_free(&past->decoded);
}
