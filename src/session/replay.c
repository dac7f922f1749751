#include "session/replay.h"

#include "session/code_rows.h"
#include "snapshot/row_values.h"

enum { RECENT_MOMENTS = 32 };

static bool no_memory(struct error *error)
{
    return error_set(error, "out of memory for that moment; quit other programs and try again");
}

/* The source whose next moment is that one or, if it cannot seek, an earlier one. */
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

bool replay_read(struct replay *replay, struct source *source, size_t number, struct snapshot *moment,
                 struct error *error)
{
    struct source *reader = approach(replay, source, number, error);
    if (!reader)
        return false;
    enum read_result result = READ_OK;
    for (; result == READ_OK && replay->next <= number; replay->next++)
        result = source_next_past(reader, moment, error);
    if (result == READ_END)
        error_set(error, "the file has changed since it was opened; open it again");
    if (result != READ_OK)
        replay->next = SIZE_MAX;
    return result == READ_OK;
}

static void set_progress(struct progress *progress, struct trends *trends, size_t next)
{
    trends_free(progress->trends);
    *progress = (struct progress){trends, next};
}

static bool leads_to(const struct progress *progress, size_t number, size_t earliest)
{
    return progress->trends && progress->next <= number && progress->next >= earliest;
}

/* Takes the trends that needs the fewest moments added. */
static bool set_out(struct replay *replay, size_t number)
{
    const struct seek_plan plan = seek_index_plan(&replay->seek_index, number);
    if (leads_to(&replay->shown, number, plan.first))
        return true;
    if (leads_to(&replay->recent, number, plan.first))
        set_progress(&replay->shown, trends_copy(replay->recent.trends), replay->recent.next);
    else
        set_progress(&replay->shown, seek_index_resume(&replay->seek_index, plan), plan.first);
    return replay->shown.trends != NULL;
}

/* Peaks that are sampled while reading have missed what a jump skipped. The trends has seen it. */
static void restore_peaks(struct snapshot *moment, const struct trends *trends)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        for (size_t i = 0; i < moment->groups[id].count; i++) {
            struct row *row = &moment->groups[id].rows[i];
            int64_t highest;
            trends_read(trends, TRENDS_ALL, id, row->name, TRENDS_WHOLE, &highest, 1);
            if (row->peak != UNAVAILABLE)
                row->peak = value_max(row->peak, highest);
        }
    }
}

static bool add_next(struct replay *replay, struct source *source, struct snapshot *moment, bool to_show,
                     struct error *error)
{
    if (!replay_read(replay, source, replay->shown.next++, &replay->spare, error))
        return false;
    if (!add_code_rows(&replay->spare) || (to_show && !snapshot_copy(moment, &replay->spare)))
        return no_memory(error);
    return trends_add(replay->shown.trends, &replay->spare) || no_memory(error);
}

bool replay_show(struct replay *replay, struct source *source, size_t number, struct snapshot *moment,
                 struct error *error)
{
    struct progress *shown = &replay->shown;
    if (!set_out(replay, number))
        return no_memory(error);
    while (shown->next <= number) {
        if (shown->next + RECENT_MOMENTS == number)
            set_progress(&replay->recent, trends_copy(shown->trends), shown->next);
        if (!add_next(replay, source, moment, shown->next == number, error)) {
            set_progress(shown, NULL, 0);
            return false;
        }
    }
    restore_peaks(moment, shown->trends);
    return true;
}

void replay_free(struct replay *replay)
{
    seek_index_free(&replay->seek_index);
    trends_free(replay->shown.trends);
    trends_free(replay->recent.trends);
    source_close(replay->copy);
    snapshot_free(&replay->spare);
    *replay = (struct replay){0};
}
