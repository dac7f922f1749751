#include "session/replay.h"

enum { RECENT_SNAPSHOTS = 32 };

/* The source whose next snapshot is `number` or, if it cannot seek, earlier. */
static struct source *approach(struct replay *replay, struct source *source, size_t number, struct error *error)
{
    if (source_can_seek(source)) {
        const bool there = (number > 0 && replay->next == number) || source_seek(source, number, error);
        replay->next = there ? number : SIZE_MAX;
        return there ? source : NULL;
    }
    if (!replay->copy || replay->next > number) {
        source_close(replay->copy);
        replay->copy = source_duplicate(source, error);
        replay->next = 0;
    }
    return replay->copy;
}

bool replay_read(struct replay *replay, struct source *source, size_t number, struct snapshot *snapshot,
                 struct error *error)
{
    struct source *reader = approach(replay, source, number, error);
    if (!reader)
        return false;
    enum read_result result = READ_OK;
    for (; result == READ_OK && replay->next <= number; replay->next++)
        result = source_next_past(reader, snapshot, error);
    if (result == READ_END)
        error_set(error, "the file has changed since it was opened; open it again");
    if (result != READ_OK)
        replay->next = SIZE_MAX;
    return result == READ_OK;
}

static void set_trends(struct replay_trends *known, struct trends *trends, size_t next)
{
    trends_free(known->trends);
    *known = (struct replay_trends){trends, next};
}

static bool leads_to(const struct replay_trends *known, size_t number, size_t earliest)
{
    return known->trends && known->next <= number && known->next >= earliest;
}

/* Starts from the trends that need the fewest snapshots added. */
static void choose_start(struct replay *replay, size_t number)
{
    const struct seek_plan plan = seek_index_plan(&replay->seek_index, number);
    if (leads_to(&replay->shown, number, plan.first))
        return;
    if (leads_to(&replay->recent, number, plan.first))
        set_trends(&replay->shown, trends_copy(replay->recent.trends), replay->recent.next);
    else
        set_trends(&replay->shown, seek_index_resume(&replay->seek_index, plan), plan.first);
}

bool replay_show(struct replay *replay, struct source *source, size_t number, struct snapshot *snapshot,
                 struct overlay *overlay, struct job *job, struct error *error)
{
    struct replay_trends *shown = &replay->shown;
    choose_start(replay, number);
    for (const size_t first = shown->next; shown->next <= number; shown->next++) {
        if (!job_report(job, shown->next - first, number + 1 - first))
            return false;
        if (shown->next + RECENT_SNAPSHOTS == number)
            set_trends(&replay->recent, trends_copy(shown->trends), shown->next);
        if (!replay_read(replay, source, shown->next, snapshot, error)) {
            set_trends(shown, NULL, 0);
            return false;
        }
        trends_add(shown->trends, overlay_show(overlay, snapshot));
    }
    overlay_raise_peaks(overlay, shown->trends);
    return true;
}

void replay_free(struct replay *replay)
{
    seek_index_free(&replay->seek_index);
    trends_free(replay->shown.trends);
    trends_free(replay->recent.trends);
    source_close(replay->copy);
    *replay = (struct replay){0};
}
