#include "target/when.h"

#include "base/clock.h"
#include "base/text_sanitize.h"
#include "snapshot/format.h"
#include "snapshot/gap.h"
#include "snapshot/row_values.h"
#include "source/range_source.h"
#include "source/source_demands.h"
#include "source/source_loading.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LISTED_MARKS = 8 };

struct moment {
    enum { MOMENT_START, MOMENT_TIME, MOMENT_MARK, MOMENT_PEAK, MOMENT_END } kind;
    int64_t time;      /* for the peak, once it has been read */
    struct text words; /* for a message */
};

/* The target, as far as it is needed to place a moment. */
struct timeline {
    struct source *source;
    const char *name;
    struct snapshot first, end;
    bool has_past; /* or `first` is a copy of `end` */
    const struct mark *marks;
    size_t mark_count;
};

/* NOT_A_MOMENT leaves room for another reading of the same words. Both failures set the error. */
enum parse_result { PARSED, NOT_A_MOMENT, OUT_OF_RANGE };

typedef int name_comparison(const char *, const char *);

static size_t count_named(const struct mark *marks, size_t count, const char *name, name_comparison *compare)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += compare(marks[i].name, name) == 0;
    return found;
}

/* Takes a trailing #N off the name. 0 if there is none. */
static size_t take_ordinal(char *name)
{
    char *hash = strrchr(name, '#');
    if (!hash || !hash[1] || hash[1 + strspn(hash + 1, "0123456789")])
        return 0;
    const size_t ordinal = strtoul(hash + 1, NULL, 10);
    if (ordinal > 0)
        *hash = '\0';
    return ordinal;
}

/* One of `count` namesakes. `mark` is NULL if there are fewer than `ordinal`. */
struct namesake {
    const struct mark *mark;
    size_t ordinal, count;
    struct text name;
};

static struct namesake find_namesake(const struct mark *marks, size_t count, const char *text, name_comparison *compare)
{
    struct namesake found = {.name = text_format("%s", text)};
    if (count_named(marks, count, text, compare) == 0)
        found.ordinal = take_ordinal(found.name.text);
    found.count = count_named(marks, count, found.name.text, compare);
    found.ordinal = found.ordinal ? found.ordinal : found.count;
    for (size_t i = 0, seen = 0; i < count && !found.mark; i++)
        if (compare(marks[i].name, found.name.text) == 0 && ++seen == found.ordinal)
            found.mark = &marks[i];
    return found;
}

const struct mark *when_find_mark(const struct mark *marks, size_t count, const char *name)
{
    const struct namesake exact = find_namesake(marks, count, name, strcmp);
    return exact.count > 0 ? exact.mark : find_namesake(marks, count, name, strcasecmp).mark;
}

static enum parse_result parse_mark(const struct timeline *line, const char *text, name_comparison *compare,
                                    struct moment *moment, struct error *error)
{
    const struct namesake found = find_namesake(line->marks, line->mark_count, text, compare);
    if (found.count == 0)
        return NOT_A_MOMENT;
    if (!found.mark) {
        error_set(error, "%.100s has the mark '%.100s' only %zu times; choose from #1 to #%zu", line->name,
                  found.name.text, found.count, found.count);
        return OUT_OF_RANGE;
    }
    *moment = (struct moment){
        MOMENT_MARK, found.mark->time,
        text_format(found.count > 1 ? "'%s' (#%zu of %zu)" : "'%s'", found.mark->name, found.ordinal, found.count)};
    return PARSED;
}

static enum parse_result parse_keyword(const struct timeline *line, const char *text, struct moment *moment)
{
    if (strcasecmp(text, "start") == 0)
        *moment = (struct moment){MOMENT_START, line->first.time, {"its start"}};
    else if (strcasecmp(text, "peak") == 0)
        *moment = (struct moment){MOMENT_PEAK, UNAVAILABLE, {"its peak"}};
    else if (strcasecmp(text, "end") == 0)
        *moment = (struct moment){MOMENT_END, line->end.time, {"its end"}};
    else
        return NOT_A_MOMENT;
    return PARSED;
}

static enum parse_result parse_time(const struct timeline *line, const char *text, struct moment *moment,
                                    struct error *error)
{
    const int64_t length = value_subtract(line->end.time, line->first.time);
    const bool from_end = strncasecmp(text, "end-", strlen("end-")) == 0;
    int64_t offset = 0;
    if (!quantity_parse_offset(text + (from_end ? strlen("end-") : 0), length, &offset))
        return NOT_A_MOMENT;
    if (offset > length) {
        error_set(error,
                  from_end ? "%.200s lasts only %s, so '%.100s' is before it; choose a later moment, or 'start'"
                           : "%.200s ends after %s, before '%.100s'; choose an earlier moment, or 'end'",
                  line->name, format_duration(length).text, text);
        return OUT_OF_RANGE;
    }
    *moment = (struct moment){MOMENT_TIME, from_end ? line->end.time - offset : line->first.time + offset,
                              text_format("%s", text)};
    return PARSED;
}

static void no_such_mark(const struct timeline *line, const char *name, struct error *error)
{
    struct text list = {""};
    for (size_t i = 0, listed = 0; i < line->mark_count && listed <= LISTED_MARKS; i++)
        if (count_named(line->marks, i, line->marks[i].name, strcmp) == 0)
            text_append(&list, listed++ < LISTED_MARKS ? "'%.30s', " : "..., ", line->marks[i].name);
    error_set(error,
              "%.100s has no mark '%.60s'; choose from %sstart, peak, end, or a time such as 90s, 50%% or end-5m",
              line->name, name, list.text);
}

static enum parse_result parse_moment(const struct timeline *line, const char *text, struct moment *moment,
                                      struct error *error)
{
    enum parse_result result = parse_mark(line, text, strcmp, moment, error);
    if (result == NOT_A_MOMENT)
        result = parse_keyword(line, text, moment);
    if (result == NOT_A_MOMENT)
        result = parse_time(line, text, moment, error);
    if (result == NOT_A_MOMENT)
        result = parse_mark(line, text, strcasecmp, moment, error);
    if (result == NOT_A_MOMENT)
        no_such_mark(line, text, error);
    return result;
}

/* A mark may hold ".." too, so each one in the text is tried. A side that is left out keeps its value. */
static enum parse_result parse_range(const struct timeline *line, const char *text, struct moment *from,
                                     struct moment *until, struct error *error)
{
    enum parse_result result = NOT_A_MOMENT;
    for (const char *dots = text; result == NOT_A_MOMENT && (dots = strstr(dots, "..")); dots++) {
        const struct text first = text_format("%.*s", (int)(dots - text), text);
        result = dots > text ? parse_moment(line, first.text, from, error) : PARSED;
        if (result == PARSED && dots[2])
            result = parse_moment(line, dots + 2, until, error);
    }
    return result;
}

/* A source learns of a process's marks as it reads. */
static bool read_timeline(struct timeline *line, struct error *error)
{
    if (!source_has_memory(line->source, error) || !source_now(line->source, &line->end, error))
        return false;
    const enum read_result result = source_next_past(line->source, &line->first, error);
    line->has_past = result == READ_OK && line->first.time <= line->end.time;
    if (!line->has_past)
        snapshot_copy(&line->first, &line->end);
    line->marks = source_marks(line->source, &line->mark_count);
    return result != READ_FAILED;
}

static bool read_peak(const struct timeline *line, struct snapshot *peak, struct error *error)
{
    const enum read_result result = source_peak(line->source, peak, error);
    if (result == READ_END)
        error_set(error, "%.200s has no figures of a heap, and so no peak; choose another moment, such as 'end'",
                  line->name);
    return result == READ_OK;
}

/* Leaves the source at the first snapshot of that time or later. */
static bool read_until(const struct timeline *line, int64_t time, struct snapshot *last, bool *reaches_end,
                       struct error *error)
{
    enum read_result result = line->has_past ? READ_OK : READ_END;
    for (snapshot_copy(last, &line->first); result == READ_OK && last->time < time;)
        result = source_next_past(line->source, last, error);
    *reaches_end = result == READ_END;
    return *reaches_end ? source_now(line->source, last, error) : result == READ_OK;
}

/* What kept the tracker from seeing something is only told at the end, and may have held all along. */
static void inherit_doubts(struct snapshot *last, const struct snapshot *end)
{
    const uint32_t gaps = end->gaps & ~last->gaps & ~(gap_bit(GAP_CUT_OFF) | gap_bit(GAP_EXEC));
    for (enum gap_id id = 0; id < GAP_COUNT; id++)
        if (gaps & gap_bit(id))
            (end->from_csv ? gap_note : gap_warn)(last, id);
    for (size_t i = 0; end->from_csv && !last->is_peak && i < end->warning_count; i++)
        snapshot_warn(last, "%s", end->warnings[i]);
    struct omissions omissions = end->omissions;
    omissions.ceilings[OMISSION_KILLED] = 0;
    omissions_add(&last->omissions, &omissions);
}

static bool read_last(const struct timeline *line, struct moment *moment, struct snapshot *last, bool *reaches_end,
                      struct error *error)
{
    *reaches_end = moment->kind == MOMENT_END;
    if (moment->kind == MOMENT_MARK)
        source_want_past_code(line->source, PAST_CODE_SPACED);
    const bool done = moment->kind == MOMENT_END    ? source_now(line->source, last, error)
                      : moment->kind == MOMENT_PEAK ? read_peak(line, last, error)
                                                    : read_until(line, moment->time, last, reaches_end, error);
    if (!done)
        return false;
    if (!*reaches_end)
        inherit_doubts(last, &line->end);
    if (moment->kind == MOMENT_MARK && last->time != moment->time)
        snapshot_warn(last, "there are no figures for %s itself, so those of %s s later stand in", moment->words.text,
                      format_interval(value_subtract(last->time, moment->time) / MILLISECOND * MILLISECOND).text);
    if (moment->kind == MOMENT_PEAK || moment->kind == MOMENT_END)
        moment->time = last->time;
    return true;
}

static bool find_range(const struct timeline *line, const char *when, struct range *range, struct snapshot *last,
                       struct error *error)
{
    struct moment from, until;
    parse_keyword(line, "start", &from);
    parse_keyword(line, "end", &until);
    enum parse_result result = parse_moment(line, when, &until, error);
    range->is_moment = result == PARSED;
    if (result == NOT_A_MOMENT)
        result = parse_range(line, when, &from, &until, error);
    if (result != PARSED || (from.kind == MOMENT_PEAK && !read_peak(line, last, error)))
        return false;
    if (from.kind == MOMENT_PEAK)
        from.time = last->time;
    if (!read_last(line, &until, last, &range->reaches_end, error))
        return false;
    if (from.kind != MOMENT_START && from.time > until.time)
        return error_set(error, "in %.100s, %.150s comes after %.150s; put the earlier moment first", line->name,
                         from.words.text, until.words.text);

    range->from = from.kind == MOMENT_START ? RANGE_FROM_START : from.time;
    range->until = last->time;
    range->ends_at_peak = until.kind == MOMENT_PEAK;
    if (!range->is_moment)
        range->words = text_format("from %s to %s", from.words.text, until.words.text);
    else if (until.kind != MOMENT_TIME)
        range->words = text_format("at %s", until.words.text);
    return true;
}

struct source *when_limit(struct source *whole, const char *name, const char *when, struct error *error)
{
    struct timeline line = {.source = whole, .name = name};
    struct range range = {0};
    struct snapshot last = {0};
    char safe_when[2 * sizeof line.marks->name + 64];
    text_sanitize(safe_when, sizeof safe_when, when, strlen(when));
    source_postpone_names(whole, true);
    struct error cause; /* a reading of the words that fails sets it, though the next may succeed */
    const bool found = read_timeline(&line, &cause) && find_range(&line, safe_when, &range, &last, &cause);
    struct source *limited = found ? range_source_open(whole, &range, &last) : NULL;
    if (!found) {
        *error = cause;
        source_close(whole);
    }
    snapshot_free(&line.first);
    snapshot_free(&line.end);
    snapshot_free(&last);
    return limited;
}
