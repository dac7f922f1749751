#include "cli/moment.h"

#include "base/clock.h"
#include "base/same_file.h"
#include "base/text_sanitize.h"
#include "cli/message.h"
#include "snapshot/format.h"
#include "snapshot/row_values.h"
#include "source/source_demands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LISTED_MARKS = 8 };

/* Both a path and a mark may hold an "@", so the target is the longest start of the word that names a file, or else
 * all before the first "@". Returns what follows it, or NULL. */
static const char *split(const char *word, char *target, size_t size)
{
    snprintf(target, size, "%s", word);
    for (char *at; access(target, F_OK) != 0 && (at = strrchr(target, '@'));)
        *at = '\0';
    const size_t length = strlen(target);
    return word[length] == '@' ? word + length + 1 : NULL;
}

static size_t count_named(const struct mark *marks, size_t count, const char *name)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += strcmp(marks[i].name, name) == 0;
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

static bool no_such_mark(const char *target, const char *name, const struct mark *marks, size_t count,
                         struct error *error)
{
    struct text list = {""};
    for (size_t i = 0, listed = 0; i < count && listed <= LISTED_MARKS; i++)
        if (count_named(marks, i, marks[i].name) == 0)
            text_append(&list, listed++ < LISTED_MARKS ? "'%.30s', " : "..., ", marks[i].name);
    return error_set(error,
                     "%.100s has no mark '%.60s'; choose from %sstart, end, or a time such as 90s, 50%% or end-5m",
                     target, name, list.text);
}

static bool time_of_start(struct source *source, int64_t *start, struct error *error)
{
    struct snapshot snapshot = {0};
    struct source *reader = source_duplicate(source, error);
    const enum read_result result = reader ? source_next_past(reader, &snapshot, error) : READ_FAILED;
    const bool done = result == READ_OK || (result == READ_END && source_now_unnamed(reader, &snapshot, error));
    *start = snapshot.time;
    snapshot_free(&snapshot);
    source_close(reader);
    return done;
}

static bool find_by_offset(struct named_moment *moment, struct source *source, const char *when, int64_t end,
                           struct error *error)
{
    if (strcmp(when, "start") == 0 || strcmp(when, "end") == 0) {
        moment->summarizer.until = *when == 's' ? INT64_MIN : INT64_MAX;
        return true;
    }
    int64_t start = 0;
    if (!time_of_start(source, &start, error))
        return false;
    const int64_t length = value_subtract(end, start);
    const bool from_end = strncmp(when, "end-", strlen("end-")) == 0;
    int64_t offset = 0;
    if (!quantity_parse_offset(when + (from_end ? strlen("end-") : 0), length, &offset)) {
        size_t count = 0;
        const struct mark *marks = source_marks(source, &count);
        return no_such_mark(moment->target, when, marks, count, error);
    }
    if (from_end && offset > length)
        return error_set(error, "%.200s lasts only %s, so '%.100s' is before it; choose a later moment, or 'start'",
                         moment->target, format_duration(length).text, when);
    moment->summarizer.until = from_end ? end - offset : start >= INT64_MAX - offset ? INT64_MAX - 1 : start + offset;
    return true;
}

/* A mark's name comes before the other meanings of WHEN. Of namesakes the newest is meant, as in the console. */
static bool find_time(struct named_moment *moment, struct source *source, const char *when, int64_t end, bool *is_mark,
                      struct error *error)
{
    size_t count = 0, ordinal = 0;
    const struct mark *marks = source_marks(source, &count);
    char name[sizeof marks->name + 24];
    text_sanitize(name, sizeof name, when, strlen(when));
    if (count_named(marks, count, name) == 0)
        ordinal = take_ordinal(name);
    const size_t named = count_named(marks, count, name);
    *is_mark = named > 0;
    if (named == 0)
        return find_by_offset(moment, source, when, end, error);
    if (ordinal > named)
        return error_set(error, "%.100s has the mark '%.100s' only %zu times; choose from #1 to #%zu", moment->target,
                         name, named, named);
    ordinal = ordinal ? ordinal : named;
    for (size_t i = 0, seen = 0; seen < ordinal; i++)
        if (strcmp(marks[i].name, name) == 0 && ++seen == ordinal)
            moment->summarizer.until = marks[i].time;
    moment->title = text_format(named > 1 ? "at '%s' (#%zu of %zu)" : "at '%s'", name, ordinal, named);
    return true;
}

/* A source learns of a process's marks as it reads. */
static bool read_to_end(struct source *source, int64_t *end, struct error *error)
{
    struct snapshot snapshot = {0};
    const bool done = source_now_unnamed(source, &snapshot, error);
    *end = snapshot.time;
    snapshot_free(&snapshot);
    return done;
}

static bool read_source(struct named_moment *moment, struct source *source, const char *when, struct error *error)
{
    struct summarizer *summarizer = &moment->summarizer;
    bool is_mark = false;
    int64_t end = 0;
    if (when && !(read_to_end(source, &end, error) && find_time(moment, source, when, end, &is_mark, error)))
        return false;
    if (!summarizer_read(summarizer, source, error))
        return false;
    const struct value_text age = format_duration(value_subtract(summarizer->summary.end, summarizer->summary.begin));
    if (summarizer->until != INT64_MAX && summarizer->snapshot.time < summarizer->until)
        return error_set(error, "%.200s ends after %s, before '%.100s'; choose an earlier moment, or 'end'",
                         moment->target, age.text, when);
    if (is_mark && summarizer->snapshot.time != summarizer->until)
        message(
            "%s holds no figures for '%s' itself, so those of %s s later stand in", moment->target, when,
            format_interval(value_subtract(summarizer->snapshot.time, summarizer->until) / MILLISECOND * MILLISECOND)
                .text);

    const struct text mark = moment->title;
    const char *place = summarizer->until == INT64_MAX   ? "at its end"
                        : summarizer->until == INT64_MIN ? "at its start"
                                                         : "";
    char name[256];
    text_sanitize(name, sizeof name, moment->target, strlen(moment->target));
    moment->title = text_format("%s%s%s%s, %s in", name, *place || is_mark ? " " : "", place, mark.text, age.text);
    return true;
}

static bool are_different_files(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && !same_file(&a, &b);
}

bool moment_read(struct named_moment *moment, const char *word, const char *previous, const struct arguments *arguments,
                 struct error *error)
{
    *moment = (struct named_moment){.summarizer = {.name = moment->target, .until = INT64_MAX}};
    const char *when = split(word, moment->target, sizeof moment->target);
    if (!*moment->target && !previous)
        return error_set(error, "'%s' names no target; write it as in 'game.llm@start'", word);
    if (!*moment->target)
        snprintf(moment->target, sizeof moment->target, "%s", previous);
    struct source *source = arguments_open(arguments, moment->target, error);
    const bool done = source && source_has_memory(source, error) && read_source(moment, source, when, error);
    moment->joins_previous =
        done && previous && source_reads_file(source, previous) && are_different_files(moment->target, previous);
    source_close(source);
    return done;
}
