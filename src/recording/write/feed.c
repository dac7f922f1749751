#include "recording/write/feed.h"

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
bool feed_timing(struct recording_feed *feed, bool last, struct error *error)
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

bool feed_snapshot(struct recording_feed *feed, const struct snapshot *snapshot, struct error *error)
{
    if (!record_replaced(feed, error) || !recorder_add_demands(feed->recorder, source_demands(feed->source), error))
        return false;
    const struct named_code named = {.code = source_code(feed->source), .name = name_site, .context = feed->source};
    return recorder_add_snapshot(feed->recorder, snapshot, named.code ? &named : NULL, error);
}

bool feed_has_new_mark(const struct recording_feed *feed)
{
    size_t count = 0;
    const struct mark *marks = source_marks(feed->source, &count);
    return first_new_mark(feed, marks, count) < count;
}
