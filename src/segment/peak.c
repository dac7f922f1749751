/* The heap's peak as a snapshot, from the values that the accounts have kept of it. */
#include "base/clock.h"
#include "segment/reader_state.h"

enum { ATTEMPTS = 4 };

/* A peak that rises during the copy spoils it. If that goes on, the heap is climbing, and the copy is near its top. */
static bool read_values(struct segment_reader *reader, const char *proc, struct present *present, struct error *error)
{
    struct section_cache *sections = &reader->sections;
    for (int attempt = 1;; attempt++) {
        if (!segment_reader_read_counters(reader, proc, present, error))
            return false;
        const uint32_t peak_number = sections->latest.peak_number;
        if (!section_cache_update_header(sections, error))
            return false;
        if (sections->latest.peak_number == peak_number || attempt == ATTEMPTS)
            return heap_counters_of_peak(&reader->peak.counters, &reader->counters, sections, &reader->names, error);
    }
}

static uint64_t distance(int64_t a, int64_t b)
{
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

/* Of the latest reading and those in the ring. Damage to the ring only narrows the choice. */
static bool find_nearest_reading(struct segment_reader *reader, int64_t time)
{
    struct peak_moment *peak = &reader->peak;
    struct ring_cursor cursor = {0};
    struct wire_record record;
    struct error ignored;
    const uint8_t *body;
    if (!rss_reading_copy(&peak->measured, &reader->poller.latest))
        return false;
    ring_cursor_fill(&cursor, WIRE_RING, &reader->sections, &ignored);
    while (ring_cursor_next(&cursor, &record, &body, &ignored) == READ_OK)
        if (record.type == WIRE_RECORD_READING && distance(record.time, time) < distance(peak->measured.time, time) &&
            rss_reading_decode(&peak->decoded, &reader->names, body, record.size))
            rss_reading_swap(&peak->measured, &peak->decoded);
    ring_cursor_free(&cursor);
    return rss_reading_merge_peaks(&peak->measured, &reader->poller.latest);
}

/* A heap may outrun the host's readings. Its last growth counts as resident if RSS is known to have been that high. */
static bool has_room_for_growth(const struct segment_reader *reader, const struct wire_rss *rss)
{
    const int64_t highest = larger(reader->rss.highest, reader->poller.latest.metrics[METRIC_WORKING_SET].peak);
    return bounded(rss->resident) + reader->peak.counters.heap.bytes - bounded(rss->heap) <= highest;
}

/* The rule of staleness looks back, so readings from after the peak are dated before it. The host's reading saw the
 * heap at its highest, and so does not grow too old by being late. */
static bool carry_to_peak(struct segment_reader *reader, int64_t time, struct error *error)
{
    struct rss_reading *measured = &reader->peak.measured;
    const struct rss_readings rss = {.newest = reader->sections.latest.rss_near_peak, .highest = reader->rss.highest};
    struct instant instant = rss_instant(time, &reader->peak.counters, &rss);
    const bool has_rss = rss.newest.time > 0;
    if (!find_nearest_reading(reader, has_rss ? rss.newest.time : time))
        return section_cache_out_of_memory(error);
    instant.is_last = has_room_for_growth(reader, &rss.newest);
    if (instant.rss.time > time)
        instant.rss.time = larger(time - smaller(instant.rss.time - time, SECOND), 1);
    if (measured->time > time)
        measured->time = larger(time - (measured->time - time), 0);
    if (has_rss && rss_reading_heap(measured) < rss.newest.heap)
        measured->time = smaller(measured->time, instant.rss.time - 1);
    return segment_reader_carry(reader, measured, &instant, error);
}

static bool describe_peak(struct segment_reader *reader, int64_t now, struct snapshot *snapshot, struct error *error)
{
    struct peak_moment *peak = &reader->peak;
    const int64_t time = larger(smaller(reader->sections.latest.peak_time, now), 0);
    const struct moment moment = {.time = time,
                                  .counters = &peak->counters,
                                  .site_totals = &peak->site_totals,
                                  .auto_sets = &reader->auto_sets,
                                  .has_code_peaks = true};
    return carry_to_peak(reader, time, error) && moment_describe(reader, &moment, snapshot, error);
}

enum read_result segment_reader_peak(struct segment_reader *reader, const char *proc, struct snapshot *snapshot,
                                     struct error *error)
{
    struct present present;
    if (reader->sections.opened.version == 1)
        return READ_END;
    /* The present comes first in any case, since it brings the rows' peaks up to date. */
    if (!read_values(reader, proc, &present, error) || !segment_reader_measure(reader, proc, &present, error) ||
        !segment_reader_describe_present(reader, present.time, snapshot, error))
        return READ_FAILED;
    if (reader->counters.heap.bytes < reader->peak.counters.heap.bytes &&
        !describe_peak(reader, present.time, snapshot, error))
        return READ_FAILED;
    snapshot->is_peak = true;
    return segment_reader_add_state(reader, proc, snapshot, error) ? READ_OK : READ_FAILED;
}

void peak_moment_free(struct peak_moment *peak)
{
    heap_counters_free(&peak->counters);
    site_totals_free(&peak->site_totals);
    rss_reading_free(&peak->measured);
    rss_reading_free(&peak->decoded);
}
