#include "frames/tables/dumps.h"

#include "base/text.h"
#include "frames/tables/frame_tree.h"
#include "frames/tables/per_second.h"
#include "frames/tables/window_tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_LISTED = 1000, MOST_DUMPED = 50 };

bool dumps_next_hitch(const struct timing *timing, int64_t until, size_t *step, struct hitch *hitch)
{
    if (*step == 0) {
        *step = 1 + timing->kept.count - frame_list_until(&timing->kept, until);
        if (until == UP_TO_NOW && timing->open && timing->open->hitch) {
            hitch->run = timing_around_open(timing, hitch->room);
            return true;
        }
    }
    while (*step <= timing->kept.count) {
        const size_t index = timing->kept.count - (*step)++;
        if (timing->kept.items[index]->hitch) {
            hitch->run = frame_list_around(&timing->kept, index);
            return true;
        }
    }
    return false;
}

static const struct frame_stats *frame_of(const struct hitch *hitch)
{
    return hitch->run.frames[hitch->run.at];
}

static bool has_frames(const struct timing *timing)
{
    const struct frame_list *recent = &timing->recent;
    return timing->kept.count > 0 || (timing->open && timing->open->number > 0) ||
           (recent->count > 0 && recent->items[recent->count - 1]->number > 0);
}

static void say_there_is_none(struct table *table, const struct timing *timing)
{
    if (timing->threshold == 0)
        table_say(table,
                  "This target holds no hitches. A tracked process does, and so does a recording of its frames.");
    else if (has_frames(timing))
        table_say(table, "No frame was a hitch. t.HitchFrameTimeThreshold is %s.",
                  format_time_in_words(timing->threshold).text);
    else
        table_say(table, "There are no frames, and so no hitches. llm_frame() ends a frame.");
}

static void say_what_is_lost(struct table *table, const struct timing *timing)
{
    int64_t lost = timing->hitch_count;
    for (size_t i = 0; i < timing->kept.count; i++)
        lost -= timing->kept.items[i]->hitch;
    if (lost > 0)
        table_say(table, "%" PRId64 " more %s no longer kept; 'llmtop record' keeps them as they come.", lost,
                  lost == 1 ? "is" : "are");
}

enum { WHEN, TIME, BYTES, CAUSE };

static void set_frame_cells(struct table_row *row, const struct frame_stats *frame)
{
    table_set_int(row, WHEN, frame_begin(frame));
    (frame->open ? table_estimate : table_set)(row, TIME, (double)frame->length);
    table_set_int(row, BYTES, frame->bytes);
}

static void add_list(struct tables *tables, const struct timing *timing, int64_t until, bool in_full)
{
    static const struct table_column columns[] = {[WHEN] = {"began", "BEGAN", TABLE_MOMENT, .importance = 1},
                                                  [TIME] = {"time", "TIME", TABLE_TIME, .importance = 3},
                                                  [BYTES] = {"allocated", "ALLOC", TABLE_BYTES, .importance = 0},
                                                  [CAUSE] = {"verdict", "VERDICT", TABLE_TEXT, .importance = 4}};
    struct table *table = TABLE_ADD(tables, .name = "hitches", .title = "Hitches", .description = "newest first",
                                    .row_title = "FRAME", TABLE_COLUMNS(columns), .window = {.scope = "process"});
    struct hitch hitch;
    struct hitch_cause cause;
    size_t step = 0, count = 0;
    while (dumps_next_hitch(timing, until, &step, &hitch) && ++count <= MOST_LISTED) {
        hitch_cause_find(timing, hitch.run, &cause);
        const char *number = table_format(table, "%" PRId64, cause.frame->number);
        struct table_row *row = TABLE_ADD_ROW(table, .name = number, .link = number,
                                              .severity = cause.frame->open ? TABLE_BAD : TABLE_PLAIN);
        set_frame_cells(row, cause.frame);
        table_set_text(row, CAUSE, (in_full ? hitch_cause_verdict : hitch_cause_in_brief)(&cause).text);
    }
    if (count > MOST_LISTED)
        table_say(table, "These are the newest %d; 'stat dumphitches worst' looks at all.", MOST_LISTED);
    if (count == 0 && (timing->hitch_count == 0 || until != UP_TO_NOW))
        say_there_is_none(table, timing);
    say_what_is_lost(table, timing);
}

void dumps_add_hitch_list(struct tables *tables, const struct timing *timing, int64_t until)
{
    add_list(tables, timing, until, false);
}

static void add_neighbours(struct tables *tables, const char *subject, const struct hitch_cause *cause)
{
    enum { BUSIEST = CAUSE + 1, BUSY };
    static const struct table_column columns[] = {[WHEN] = {"began", "BEGAN", TABLE_MOMENT, .importance = 0},
                                                  [TIME] = {"time", "TIME", TABLE_TIME, .importance = 4},
                                                  [BYTES] = {"allocated", "ALLOC", TABLE_BYTES, .importance = 2},
                                                  [CAUSE] = {"cause", "THE CAUSE", TABLE_TIME, .importance = 3},
                                                  [BUSIEST] = {"busiest", "BUSIEST", TABLE_TEXT, .importance = 1},
                                                  [BUSY] = {"busy", "BUSY", TABLE_TIME, .importance = 1}};
    struct table *table = TABLE_ADD(tables, .name = "hitch_frames", .subject = subject, .title = "Neighbours",
                                    .row_title = "FRAME", TABLE_COLUMNS(columns), .order = TABLE_FIXED);
    for (size_t i = 0; i < cause->run.count; i++) {
        const struct frame_stats *frame = cause->run.frames[i];
        if (frame->number == 0)
            continue;
        const char *number = table_format(table, "%" PRId64, frame->number);
        struct table_row *row = TABLE_ADD_ROW(table, .name = number, .link = number,
                                              .severity = frame == cause->frame ? TABLE_STRONG : TABLE_PLAIN);
        set_frame_cells(row, frame);
        if (cause->cause.scope)
            table_set_int(row, CAUSE, frame_time_in(frame, cause->cause.scope->node));
        struct thread_loads loads;
        const struct thread_load *busiest = NULL;
        thread_loads_of(cause->timing, frame, &loads);
        for (const struct thread_load *load = loads.tracks; load < loads.tracks + loads.count; load++)
            busiest = load->thread && (!busiest || load->busy > busiest->busy) ? load : busiest;
        table_set_text(row, BUSIEST, busiest ? busiest->thread : NULL);
        table_set_int(row, BUSY, busiest ? busiest->busy : UNAVAILABLE);
    }
}

static void dump_hitch(struct tables *tables, const struct timing *timing, struct frame_run run)
{
    struct hitch_cause cause;
    hitch_cause_find(timing, run, &cause);
    add_neighbours(tables, frame_tree_add(tables, "hitch", "Hitch in frame", &cause)->subject, &cause);
}

/* 0 if the text is not a number. */
static int64_t parse_frame_number(const char *text)
{
    return strlen(text) < 18 && !text[strspn(text, "0123456789")] ? strtoll(text, NULL, 10) : 0;
}

bool dumps_find_worst_hitch(const struct timing *timing, int64_t until, struct hitch *hitch)
{
    size_t before_worst = 0;
    int64_t longest = -1;
    for (size_t before = 0, step = 0; dumps_next_hitch(timing, until, &step, hitch); before = step) {
        if (frame_of(hitch)->length > longest) {
            longest = frame_of(hitch)->length;
            before_worst = before;
        }
    }
    return dumps_next_hitch(timing, until, &before_worst, hitch);
}

static int64_t worst_hitch(const struct timing *timing, int64_t until)
{
    struct hitch hitch;
    return dumps_find_worst_hitch(timing, until, &hitch) ? frame_of(&hitch)->number : 0;
}

bool dumps_add_hitches(struct tables *tables, const struct timing *timing, int64_t until, const char *which,
                       struct error *error)
{
    const bool worst = strcasecmp(which, "worst") == 0;
    const int64_t wanted = worst ? worst_hitch(timing, until) : parse_frame_number(which);
    if (*which && !worst && wanted == 0)
        return error_set(error, "'stat dumphitches' takes a frame's number or 'worst', not '%.100s'", which);
    struct hitch hitch;
    size_t step = 0, count = 0;
    while (dumps_next_hitch(timing, until, &step, &hitch))
        if ((wanted == 0 || frame_of(&hitch)->number == wanted) && ++count <= MOST_DUMPED)
            dump_hitch(tables, timing, hitch.run);
    if (count == 0 && wanted != 0)
        return error_set(error, "no hitch is kept for frame %" PRId64 "; 'stat hitches' lists them", wanted);
    if (count > MOST_DUMPED)
        table_say(TABLE_ADD(tables, .name = "hitches", .title = "Older hitches"),
                  "%zu more are kept; 'stat hitches' lists them, and 'stat dumphitches FRAME' shows one.",
                  count - MOST_DUMPED);
    if (count == 0)
        dumps_add_hitch_list(tables, timing, until);
    return true;
}

void dumps_add_hitch_report(struct tables *tables, const struct timing *timing)
{
    struct error impossible;
    if (worst_hitch(timing, UP_TO_NOW) == 0)
        return;
    add_list(tables, timing, UP_TO_NOW, true);
    dumps_add_hitches(tables, timing, UP_TO_NOW, "worst", &impossible);
}

static bool find_numbered(const struct frame_list *list, int64_t number, struct frame_run *run)
{
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i]->number == number) {
            *run = frame_list_around(list, i);
            return true;
        }
    }
    return false;
}

static bool no_frame(const struct timing *timing, struct error *error)
{
    if (timing->recent.count == 0 && timing->kept.count == 0 && !timing->open)
        return error_set(error,
                         "no frame is known; the program must call llm_frame(), or time scopes with <llm/stats.h>");
    return error_set(error, "the frames of this moment are not kept; 'stat tree GROUP' has their averages and maxima");
}

static bool find_frame(const struct timing *timing, int64_t until, const char *which, struct hitch *found,
                       struct error *error)
{
    const int64_t number = parse_frame_number(which);
    const size_t ended = frame_list_until(&timing->recent, until);
    const struct frame_stats *open = timing->open;
    /* The last frame of a program that hangs or died is the one that matters, and an idle server's never ends. */
    const bool open_matters =
        until == UP_TO_NOW && open && (ended == 0 || open->hitch || open->number == 0 || timing->state == PROCESS_DEAD);
    if (strcasecmp(which, "open") == 0 || (!*which && open_matters) || (open && number > 0 && number == open->number)) {
        found->run = timing_around_open(timing, found->room);
        return open || error_set(error, "no open frame is known; 'stat dumpframe' shows the last that ended");
    }
    if (!*which && ended > 0)
        found->run = frame_list_around(&timing->recent, ended - 1);
    if (!*which)
        return ended > 0 || no_frame(timing, error);
    if (number == 0)
        return error_set(error, "'stat dumpframe' takes a frame's number or 'open', not '%.100s'", which);
    return find_numbered(&timing->kept, number, &found->run) || find_numbered(&timing->recent, number, &found->run) ||
           error_set(error, "frame %" PRId64 " is not kept; only the latest are, and hitches with their neighbours",
                     number);
}

bool dumps_add_frame(struct tables *tables, const struct timing *timing, int64_t until, const char *which,
                     struct error *error)
{
    struct hitch found = {0};
    struct hitch_cause cause;
    if (!find_frame(timing, until, which, &found, error))
        return false;
    hitch_cause_find(timing, found.run, &cause);
    frame_tree_add(tables, "frame", "Frame", &cause);
    return true;
}

bool dumps_add_frames(struct tables *tables, const struct timing *timing, int64_t until, size_t count, bool by_maximum,
                      struct error *error)
{
    const struct frame_window window = window_of_last(timing, count, until);
    if (window_size(&window) == 0)
        return no_frame(timing, error);
    const struct text description = window_has_frames(&window)
                                        ? text_format("over frames %" PRId64 " to %" PRId64, window.frames[0]->number,
                                                      window.frames[window.count - 1]->number)
                                        : text_format(PER_SECOND);
    const struct table head = {
        .name = "frames", .title = by_maximum ? "Maxima" : "Averages", .description = description.text};
    scope_tree_add(tables, &head, timing, &window, by_maximum);
    return true;
}
