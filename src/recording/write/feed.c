#include "recording/write/feed.h"

#include "base/bounds.h"

#include <string.h>

/* The source forgets its oldest marks, so the place is kept by the mark itself and not by its index. */
static size_t first_new_mark(const struct recording_feed *feed, const struct mark *marks, size_t count)
{
    const struct mark *last = &feed->last_mark;
    for (size_t i = count; feed->has_mark && i > 0; i--)
        if (marks[i - 1].time == last->time && strcmp(marks[i - 1].name, last->name) == 0)
            return i;
    return 0;
}

/* The host keeps the spans of a hitch for a while, so they are read only after a hitch. */
static bool feed_timing(struct recording_feed *feed, bool last, struct error *error)
{
    const struct timing *timing = source_timing(feed->source);
    const bool with_spans = last || recorder_spans_are_due(feed->recorder, timing);
    if (with_spans)
        source_take_spans(feed->source, &feed->spans);
    return recorder_add_timing(feed->recorder, timing, last, error) &&
           (!with_spans || recorder_add_spans(feed->recorder, timing, &feed->spans, last, error));
}

bool feed_marks(struct recording_feed *feed, struct error *error)
{
    size_t count = 0;
    const struct mark *marks = source_marks(feed->source, &count);
    for (size_t i = first_new_mark(feed, marks, count); i < count; i++) {
        if (!recorder_add_mark(feed->recorder, &marks[i], error))
            return false;
        feed->last_mark = marks[i];
        feed->has_mark = true;
    }
    return feed_timing(feed, false, error);
}

static struct code_name name_site(void *source, uint32_t site)
{
    return source_name(source, site);
}

/* The last snapshot before an exec, so that a recording has the peaks of every program that its process ran. */
static bool record_replaced(struct recording_feed *feed, struct error *error)
{
    struct snapshot snapshot = {0};
    const bool done =
        !source_take_replaced(feed->source, &snapshot) || recorder_add_snapshot(feed->recorder, &snapshot, NULL, error);
    snapshot_free(&snapshot);
    return done;
}

static struct named_code code_of(const struct recording_feed *feed)
{
    return (struct named_code){.code = source_code(feed->source), .name = name_site, .context = feed->source};
}

/* Without the peak a recording still has its samples, so a source that cannot give it stops nothing. */
static bool record_peak(struct recording_feed *feed, struct error *error)
{
    struct snapshot peak = {0};
    struct error ignored;
    bool done = true;
    if (!source_is_live(feed->source))
        feed->covered_peak = INT64_MAX;
    if (source_peak(feed->source, &peak, &ignored) == READ_OK && peak.started == feed->started) {
        const struct named_code named = code_of(feed);
        feed->covered_peak = larger(feed->covered_peak, snapshot_builtin_bytes(&peak, GROUP_DEFAULT, BUILTIN_HEAP));
        done = recorder_add_peak(feed->recorder, &peak, named.code ? &named : NULL, error);
    }
    snapshot_free(&peak);
    return done;
}

/* A peak does not wait for the end, or a killed writer would lose it. A heap that only grows is at its peak in every
 * snapshot, and so needs none. Samples without code may come with every frame, which is too often to look. */
static bool follow_peak(struct recording_feed *feed, const struct snapshot *snapshot, struct error *error)
{
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (snapshot->started != feed->started)
        feed->covered_peak = 0;
    feed->started = snapshot->started;
    feed->has_heap = heap && heap->bytes != UNAVAILABLE && !snapshot->from_csv;
    if (!feed->has_heap || snapshot->site_usage_count == 0)
        return true;
    const bool missed = heap->peak > larger(feed->covered_peak, heap->bytes);
    feed->covered_peak = larger(feed->covered_peak, heap->peak);
    return !missed || record_peak(feed, error);
}

bool feed_snapshot(struct recording_feed *feed, const struct snapshot *snapshot, struct error *error)
{
    if (!record_replaced(feed, error) || !recorder_add_demands(feed->recorder, source_demands(feed->source), error))
        return false;
    const struct named_code named = code_of(feed);
    return recorder_add_snapshot(feed->recorder, snapshot, named.code ? &named : NULL, error) &&
           follow_peak(feed, snapshot, error);
}

bool feed_end(struct recording_feed *feed, struct error *error)
{
    return feed_timing(feed, true, error) && (!feed->has_heap || record_peak(feed, error));
}

bool feed_has_new_mark(const struct recording_feed *feed)
{
    size_t count = 0;
    const struct mark *marks = source_marks(feed->source, &count);
    return first_new_mark(feed, marks, count) < count;
}
