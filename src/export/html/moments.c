#include "export/html/moments.h"

#include "base/bounds.h"
#include "session/rss_peak.h"
#include "source/range_source.h"

/* The engine's CSV has no row for the heap. */
static int64_t height_of(const struct snapshot *snapshot)
{
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    return heap ? heap->bytes : snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_TOTAL);
}

void highest_sample_see(struct highest_sample *highest, const struct snapshot *snapshot, size_t position)
{
    const int64_t bytes = height_of(snapshot);
    highest->found &= highest->started == snapshot->started;
    if (bytes != UNAVAILABLE && (!highest->found || bytes >= highest->bytes))
        *highest = (struct highest_sample){bytes, snapshot->started, position, .found = true};
}

enum read_result highest_sample_read(const struct highest_sample *highest, const struct source *source,
                                     struct snapshot *snapshot, struct error *error)
{
    struct source *duplicate = source_duplicate(source, error);
    const enum read_result result = duplicate && source_seek(duplicate, highest->position, error)
                                        ? source_next_past(duplicate, snapshot, error)
                                        : READ_FAILED;
    source_close(duplicate);
    return result;
}

/* As nearly as a peak is counted. */
static bool is_at_peak(const struct snapshot *snapshot)
{
    enum { PEAK_ERROR = 64 << 10 };
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    return heap && bounded(heap->peak) - bounded(heap->bytes) < PEAK_ERROR;
}

/* For a CSV file source_peak would read the whole of it a second time, and needs a row for the heap. */
static enum read_result read_peak(struct html_moments *moments, struct source *source, const struct snapshot *last,
                                  struct error *error)
{
    if (!moments->highest.found || (source_is_live(source) && is_at_peak(last)))
        return READ_END;
    if (!last->from_csv || !source_can_seek(source))
        return source_peak(source, &moments->peak, error);
    if (height_of(last) < moments->highest.bytes)
        return highest_sample_read(&moments->highest, source, &moments->peak, error);
    snapshot_copy(&moments->peak, last);
    return READ_OK;
}

static struct html_moment last_moment(struct source *source, const struct snapshot *last)
{
    const struct range *range = source_range(source);
    struct html_moment moment = {.snapshot = last, .words = {"at the end"}};
    if (range && range->is_moment)
        moment.words = text_format("%s", *range->words.text ? range->words.text : "at that moment");
    else if (source_is_live(source))
        moment.words = text_format("now");
    return moment;
}

/* The peak may lie between two samples, or before an exec. Its instant and its height are each counted within 64 KiB a
 * thread. */
static struct html_moment peak_moment(const struct snapshot *peak, const struct capture_summary *summary)
{
    enum { TOLERANCE_PART = 50, LEAST_TOLERANCE = 256 << 10 };
    const struct capture_summary_row *heap = capture_summary_builtin(summary, GROUP_DEFAULT, BUILTIN_HEAP);
    const int64_t counted = heap ? bounded(heap->peak) : 0;
    const bool misses = counted - bounded(height_of(peak)) > larger(counted / TOLERANCE_PART, LEAST_TOLERANCE);
    return (struct html_moment){.snapshot = peak,
                                .words = text_format(misses ? "at its highest kept moment" : "at its peak"),
                                .is_peak = true,
                                .misses_peak = misses};
}

static void put_first(struct html_moments *moments, struct html_moment moment)
{
    for (size_t i = moments->count++; i > 0; i--)
        moments->items[i] = moments->items[i - 1];
    moments->items[0] = moment;
}

/* A program that has ended opens on its peak, unless the user has named another moment. */
bool html_moments_find(struct html_moments *moments, struct source *source, const struct snapshot *last,
                       const struct capture_summary *summary, struct error *error)
{
    moments->items[moments->count++] = last->is_peak ? peak_moment(last, summary) : last_moment(source, last);
    const enum read_result result = last->is_peak ? READ_END : read_peak(moments, source, last, error);
    if (result != READ_OK)
        return result == READ_END;
    const struct range *range = source_range(source);
    const bool opens_on_peak = range ? !range->is_moment : !source_is_live(source);
    if (opens_on_peak)
        put_first(moments, peak_moment(&moments->peak, summary));
    else
        moments->items[moments->count++] = peak_moment(&moments->peak, summary);
    if (opens_on_peak && rss_peak_replaces(&moments->peak, last, source, &moments->rss_peak)) {
        if (!moments->items[0].misses_peak)
            moments->items[0].words = text_format("at the heap's peak");
        put_first(moments, (struct html_moment){.snapshot = &moments->rss_peak, .words = {"at the peak of RSS"}});
    }
    return true;
}

const struct snapshot *html_moments_peak(const struct html_moments *moments)
{
    for (size_t i = 0; i < moments->count; i++)
        if (moments->items[i].is_peak)
            return moments->items[i].snapshot;
    return NULL;
}

void html_moments_free(struct html_moments *moments)
{
    snapshot_free(&moments->peak);
    snapshot_free(&moments->rss_peak);
}
