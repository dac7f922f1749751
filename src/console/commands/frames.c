/* The commands for frames and hitches. */
#include "console/commands/frames.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "console/state.h"
#include "frames/hitch_cause.h"
#include "frames/tables/dumps.h"
#include "snapshot/format.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { USUAL_DUMP_FRAMES = 120, COMPLETED_HITCHES = 20 };

/* How long a hitch stays in the alerts. */
#define FRESH (10 * SECOND)

static const struct timing *timing_of(const struct session *session)
{
    return source_timing(session->source);
}

static int64_t shown_time(const struct session *session)
{
    return session_runs_to_latest(session) ? UP_TO_NOW : session_snapshot(session)->time;
}

bool make_hitches(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    (void)argument, (void)error;
    dumps_add_hitch_list(tables, timing_of(session), shown_time(session));
    return true;
}

bool make_hitch_dumps(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    return dumps_add_hitches(tables, timing_of(session), shown_time(session), argument, error);
}

bool make_frame_dump(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    return dumps_add_frame(tables, timing_of(session), shown_time(session), argument, error);
}

static bool make_frames_dump(const struct session *session, const char *argument, bool by_maximum,
                             struct tables *tables, struct error *error)
{
    int count = USUAL_DUMP_FRAMES;
    if (*argument && !parse_number(argument, 1, INT_MAX, &count))
        return error_set(error, "this takes a number of frames, such as %d, not '%.100s'", USUAL_DUMP_FRAMES, argument);
    return dumps_add_frames(tables, timing_of(session), shown_time(session), (size_t)count, by_maximum, error);
}

bool make_average_dump(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    return make_frames_dump(session, argument, false, tables, error);
}

bool make_maximum_dump(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    return make_frames_dump(session, argument, true, tables, error);
}

static bool no_groups(struct error *error)
{
    return error_set(error, "no stat groups are known; a program declares them with <llm/stats.h>");
}

bool make_group_list(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    enum { STATE, START, SCOPES, COUNTERS };
    static const struct table_column columns[] = {[STATE] = {"state", "STATE", TABLE_TEXT, .importance = 2},
                                                  [START] = {"default", "DEFAULT", TABLE_TEXT, .importance = 1},
                                                  [SCOPES] = {"scopes", "SCOPES", TABLE_COUNT, .importance = 0},
                                                  [COUNTERS] = {"counters", "COUNTERS", TABLE_COUNT, .importance = 0}};
    (void)argument;
    const struct timing *timing = timing_of(session);
    if (timing->group_count <= WIRE_FIRST_STAT_GROUP)
        return no_groups(error);
    int64_t counts[WIRE_MAX_STAT_GROUPS][2] = {{0}};
    for (size_t id = 1; id < timing->stat_count; id++)
        counts[timing->stats[id].group][wire_stat_is_scope(timing->stats[id].kind)]++;

    struct table *table = TABLE_ADD(tables, .name = "groups", .title = "Stat groups", .row_title = "GROUP",
                                    TABLE_COLUMNS(columns), .order = TABLE_FIXED);
    for (size_t id = WIRE_FIRST_STAT_GROUP; id < timing->group_count; id++) {
        const struct stat_group *group = &timing->groups[id];
        struct table_row *row = TABLE_ADD_ROW(table, .name = group->name, .link = group->name,
                                              .severity = group->on ? TABLE_PLAIN : TABLE_FAINT);
        table_set_text(row, STATE, group->on ? "on" : "off");
        table_set_text(row, START, group->verbose ? "off (verbose)" : "on");
        table_set_int(row, SCOPES, counts[id][true]);
        table_set_int(row, COUNTERS, counts[id][false]);
    }
    return true;
}

void complete_stat_groups(struct console *console, struct completer *completer)
{
    const struct timing *timing = timing_of(&console->session);
    for (size_t id = WIRE_FIRST_STAT_GROUP; id < timing->group_count; id++)
        complete_add(completer, "%s", timing->groups[id].name);
}

void complete_hitches(struct console *console, struct completer *completer)
{
    struct hitch hitch;
    size_t step = 0;
    complete_add(completer, "worst");
    for (int i = 0; i < COMPLETED_HITCHES && dumps_next_hitch(timing_of(&console->session), UP_TO_NOW, &step, &hitch);
         i++)
        complete_add(completer, "%" PRId64, hitch.run.frames[hitch.run.at]->number);
}

static bool unknown_stat_group(const struct timing *timing, const char *name, struct error *error)
{
    struct text names = {0};
    for (size_t id = WIRE_FIRST_STAT_GROUP; id < timing->group_count; id++)
        list_add(&names, timing->groups[id].name);
    return *names.text ? error_set(error, "the program has no stat group '%.100s'; it has %s", name, names.text)
                       : no_groups(error);
}

static bool switch_groups(struct console *console, const char *name, bool on, struct error *error)
{
    const struct timing *timing = timing_of(&console->session);
    const uint32_t named = timing_find_group(timing, name);
    if (named == 0 && (!is_word(name, "all") || timing->group_count <= WIRE_FIRST_STAT_GROUP))
        return unknown_stat_group(timing, name, error);
    for (uint32_t id = WIRE_FIRST_STAT_GROUP; id < timing->group_count; id++)
        if ((named == 0 || id == named) && !source_switch_stat_group(console->session.source, id, on, error))
            return false;
    if (!console->scripted)
        console_say(console, "%s is %s", named ? timing->groups[named].name : "every stat group", on ? "on" : "off");
    console_read_now(console);
    return true;
}

bool act_group_enable(struct console *console, const char *argument, struct error *error)
{
    return switch_groups(console, argument, true, error);
}

bool act_group_disable(struct console *console, const char *argument, struct error *error)
{
    return switch_groups(console, argument, false, error);
}

bool act_hitch_threshold(struct console *console, const char *argument, struct error *error)
{
    int64_t threshold = 0;
    if (*argument && (!quantity_parse_interval(argument, MILLISECOND, &threshold) || threshold == 0))
        return error_set(
            error, "t.HitchFrameTimeThreshold takes milliseconds or a duration, such as 16.7 or 0.1s, not '%.100s'",
            argument);
    if (*argument && !source_set_hitch_threshold(console->session.source, threshold, error))
        return false;
    if (*argument)
        console_read_now(console);
    threshold = timing_of(&console->session)->threshold;
    if (threshold == 0)
        return error_set(error, "this target does not tell its threshold; attach to a tracked process");
    if (!*argument || !console->scripted)
        console_say(console, "t.HitchFrameTimeThreshold = %s", format_milliseconds(threshold).text);
    return true;
}

/* A program with no stat groups may call llm_frame for its CSV rows alone, and at any pace. One that is
 * being sampled is being watched for its hitches. */
struct text describe_fresh_hitch(const struct console *console)
{
    const struct session *session = &console->session;
    struct hitch hitch;
    struct hitch_cause cause;
    size_t step = 0;
    if (!session->source || !session_is_live(session) ||
        (timing_of(session)->group_count <= WIRE_FIRST_STAT_GROUP && !timing_of(session)->activity) ||
        !dumps_next_hitch(timing_of(session), UP_TO_NOW, &step, &hitch) ||
        hitch.run.frames[hitch.run.at]->end < session->latest.time - FRESH)
        return (struct text){0};
    hitch_cause_find(timing_of(session), hitch.run, &cause);
    return text_format("%s %s%s. %s", cause.frame->open ? "No frame for" : "Hitch of",
                       format_time_in_words(cause.frame->length).text, console->scripted ? "" : " (key H)",
                       hitch_cause_in_brief(&cause).text);
}
