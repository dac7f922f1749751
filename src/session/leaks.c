#include "session/leaks.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "session/leak_trend.h"
#include "snapshot/row_values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Less growth than this is not worth a warning. Resident figures creep as pages are first touched. */
enum { LEAST_GROWTH = 32 << 10, LEAST_RESIDENT_GROWTH = 2 << 20 };

/* A smaller row is not followed yet. */
enum { LEAST_SIZE = 8 << 10 };

/* An estimate may be off by this many standard deviations, or where those are unknown by this part of itself. */
#define DEVIATIONS 3.0
#define UNKNOWN_ERROR 0.5

#define STILL_TIME (60 * SECOND)

/* A key is a letter for the group and then a row's name. A tag's name and one separator stand for all its (no stack)
 * rows together. */
enum { KEY_SIZE = CODE_ROW_NAME_SIZE + 2 };

struct suspect {
    const char *key; /* the index's copy */
    int64_t changed;
    bool estimate;
    bool split; /* a function whose tag has (no stack) rows, so that this is only a part of it */
    struct leak_trend floor;
};

/* What one moment says of one row. */
struct verdict {
    double bytes, doubt; /* of a (no stack) row: with the function's other row */
    double stackless;    /* the sum of a tag's (no stack) rows */
    size_t twin;         /* that other row, or 0 */
    double rate;         /* in bytes a second; 0 unless it keeps rising */
    double explained;    /* the rates of the rows under it that are named */
    int64_t duration;
};

struct search_context {
    struct leaks *leaks;
    enum group_id id;
    const struct group *group;
    uint32_t *noted; /* each row's suspect */
    struct verdict *verdicts;
    bool has_code; /* the moment has shares, so rows of code may have been grafted on */
    bool judging;  /* or else it only follows the rows */
};

static void forget_places(struct leaks *leaks)
{
    row_memo_free(&leaks->default_suspects);
    row_memo_free(&leaks->platform_suspects);
}

void leaks_clear(struct leaks *leaks)
{
    forget_places(leaks);
    name_map_free(&leaks->index);
    mem_free(leaks->suspects);
    memset(leaks, 0, sizeof *leaks);
}

static struct suspect *add_suspect(struct leaks *leaks, const char *key)
{
    const size_t at = leaks->index.count;
    XRESERVE(leaks->suspects, leaks->capacity, at + 1);
    name_map_put(&leaks->index, key, at);
    leaks->suspects[at] = (struct suspect){.key = name_map_name(&leaks->index, at), .changed = leaks->newest};
    return &leaks->suspects[at];
}

static void take_past(struct suspect *to, const struct suspect *from)
{
    const char *key = to->key;
    *to = *from;
    to->key = key;
}

static void prune(struct leaks *leaks)
{
    struct name_map index = leaks->index;
    struct suspect *suspects = leaks->suspects;
    leaks->index = (struct name_map){0};
    leaks->suspects = NULL;
    leaks->capacity = 0;
    leaks->pruned = leaks->newest;
    forget_places(leaks);
    for (size_t i = 0; i < index.count; i++)
        if (leaks->newest - suspects[i].changed < STILL_TIME)
            take_past(add_suspect(leaks, suspects[i].key), &suspects[i]);
    name_map_free(&index);
    mem_free(suspects);
}

static char letter_of(const struct search_context *search)
{
    return (char)('a' + search->id);
}

static struct suspect *look_up(struct search_context *search, const char *name, const char *suffix, bool add)
{
    struct leaks *leaks = search->leaks;
    size_t at;
    char key[KEY_SIZE];
    key[0] = letter_of(search);
    stpcpy(mempcpy(key + 1, name, strnlen(name, sizeof key - 2 - strlen(suffix))), suffix);
    if (name_map_get(&leaks->index, key, &at)) {
        leaks->next = at + 1;
        return &leaks->suspects[at];
    }
    return add && leaks->index.count < LEAKS_MAX_ROWS ? add_suspect(leaks, key) : NULL;
}

/* The pointer holds until the next call. Rows seldom move from one moment to the next, so trying them in order saves
 * hashing the name. */
static inline struct suspect *find_suspect(struct search_context *search, const char *name, const char *suffix,
                                           bool add)
{
    struct leaks *leaks = search->leaks;
    const size_t at = leaks->next < leaks->index.count ? leaks->next : 0;
    const char *likely = at < leaks->index.count && !*suffix ? leaks->suspects[at].key : NULL;
    if (!likely || likely[0] != letter_of(search) || strcmp(likely + 1, name) != 0)
        return look_up(search, name, suffix, add);
    leaks->next = at + 1;
    return &leaks->suspects[at];
}

static void follow(const struct search_context *search, struct suspect *suspect, double bytes, double doubt)
{
    if (bytes != suspect->floor.latest)
        suspect->changed = search->leaks->newest;
    leak_trend_add(&suspect->floor, search->leaks->newest, bytes, doubt);
}

/* The tag above a function's row; NO_PARENT for any other row. */
static uint32_t tag_above(const struct search_context *search, size_t i)
{
    const struct group *group = search->group;
    const uint32_t module = group->rows[i].parent;
    return search->has_code && module < i && code_row_is_code(group->rows[module].name) ? group->rows[module].parent
                                                                                        : NO_PARENT;
}

static double doubt_of(const struct row *row)
{
    if (!row->estimate)
        return 0;
    return row->error == UNAVAILABLE ? UNKNOWN_ERROR * (double)row->bytes : DEVIATIONS * (double)row->error;
}

/* When `stacks` splits a function in two, its past goes on as that of both rows together. */
static void inherit(struct search_context *search, const char *stackless, const char *twin)
{
    struct suspect *whole = find_suspect(search, twin, "", false);
    if (!whole || whole->split)
        return;
    const struct suspect past = *whole;
    *whole = (struct suspect){.key = past.key, .split = true};
    struct suspect *pair = find_suspect(search, stackless, "", true);
    if (pair)
        take_past(pair, &past);
}

/* After `stacks`, churn moves a function's bytes from its (no stack) row to its other one. So the first is judged
 * together with the second, and the second against all that the tag's (no stack) rows have lost. */
static void weigh(struct search_context *search)
{
    const struct group *group = search->group;
    struct name_map functions = {0};
    for (size_t i = 0; i < group->count; i++)
        if (tag_above(search, i) != NO_PARENT)
            name_map_put(&functions, group->rows[i].name, i);

    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        struct verdict *verdict = &search->verdicts[i];
        verdict->bytes = (double)row->bytes;
        verdict->doubt = doubt_of(row);
        if (row->bytes == UNAVAILABLE || tag_above(search, i) == NO_PARENT || !code_row_is_stackless(row->name))
            continue;
        char twin[CODE_ROW_NAME_SIZE];
        snprintf(twin, sizeof twin, "%.*s", (int)(strlen(row->name) - strlen(STACKLESS_SUFFIX)), row->name);
        inherit(search, row->name, twin);
        if (name_map_get(&functions, twin, &verdict->twin))
            verdict->bytes += (double)value_max(group->rows[verdict->twin].bytes, 0);
        search->verdicts[tag_above(search, i)].stackless += (double)row->bytes;
    }
    name_map_free(&functions);
}

static bool is_handed_over(struct search_context *search, size_t i, const struct growth *growth)
{
    const uint32_t tag = tag_above(search, i);
    if (tag == NO_PARENT || code_row_is_stackless(search->group->rows[i].name))
        return false;
    const struct suspect *stackless = find_suspect(search, search->group->rows[tag].name, CODE_ROW_SEPARATOR, false);
    return stackless && leak_trend_fall(&stackless->floor, growth->scale) > growth->recent / 2;
}

static bool is_named(const struct row *row, const char *name)
{
    return row->name[0] == name[0] && strcmp(row->name, name) == 0;
}

/* Default's Mappings and Platform's other rows repeat what is judged elsewhere. */
static inline bool is_judged(const struct search_context *search, const struct row *row)
{
    if (row->bytes == UNAVAILABLE)
        return false;
    if (search->id == GROUP_PLATFORM)
        return row->kind == ROW_TAG || strncmp(row->name, "External", strlen("External")) == 0;
    return row->kind != ROW_INFO && !is_named(row, "Mappings") && !is_named(row, "TrackedTotal");
}

static inline struct suspect *suspect_of_row(struct search_context *search, size_t i, bool add)
{
    uint32_t *noted = &search->noted[i];
    if (*noted != NOT_NOTED)
        return &search->leaks->suspects[*noted];
    struct suspect *suspect = find_suspect(search, search->group->rows[i].name, "", add);
    if (suspect)
        *noted = (uint32_t)(suspect - search->leaks->suspects);
    return suspect;
}

/* NULL for a row that is not followed. */
static inline struct suspect *follow_row(struct search_context *search, size_t i, double bytes, double doubt)
{
    const struct row *row = &search->group->rows[i];
    struct suspect *suspect = is_judged(search, row) ? suspect_of_row(search, i, bytes >= LEAST_SIZE) : NULL;
    if (!suspect)
        return NULL;
    if (suspect->estimate != row->estimate && !code_row_is_stackless(row->name))
        *suspect = (struct suspect){.key = suspect->key, .estimate = row->estimate};
    suspect->split = false;
    follow(search, suspect, bytes, doubt);
    return suspect;
}

static void judge(struct search_context *search, size_t i)
{
    const struct row *row = &search->group->rows[i];
    struct verdict *verdict = &search->verdicts[i];
    const bool has_code = search->has_code && !code_row_is_code(row->name);
    struct suspect *suspect =
        has_code ? find_suspect(search, row->name, CODE_ROW_SEPARATOR, verdict->stackless > 0) : NULL;
    if (suspect)
        follow(search, suspect, verdict->stackless, 0);

    suspect = follow_row(search, i, verdict->bytes, verdict->doubt);
    if (!suspect)
        return;
    const uint32_t tag = tag_above(search, i);
    suspect->split = tag != NO_PARENT && search->verdicts[tag].stackless > 0;

    struct growth growth;
    const bool exact = search->id == GROUP_DEFAULT && row->kind == ROW_TAG;
    if (search->judging && leak_trend_growth(&suspect->floor, exact ? LEAST_GROWTH : LEAST_RESIDENT_GROWTH, &growth) &&
        !is_handed_over(search, i, &growth)) {
        verdict->rate = growth.bytes_per_second;
        verdict->duration = growth.duration;
    }
}

/* A function is named once: by its exact row if that grows, or takes the new blocks; else by its (no stack) row. */
static void choose_twins(const struct search_context *search, bool recording)
{
    for (struct verdict *pair = search->verdicts; pair < search->verdicts + search->group->count; pair++) {
        struct verdict *exact = &search->verdicts[pair->twin];
        if (!pair->twin || (exact->rate == 0 && !recording))
            continue;
        if (exact->rate == 0) {
            exact->doubt = pair->doubt;
            exact->rate = pair->rate;
        }
        exact->duration = value_max(exact->duration, pair->duration);
        pair->rate = 0;
    }
}

static bool is_function(const char *name)
{
    return strchr(name, *CODE_ROW_SEPARATOR) != strrchr(name, *CODE_ROW_SEPARATOR);
}

static bool goes_before(const char *name, double rate, const struct leak *other)
{
    return is_function(name) == is_function(other->name) ? rate > other->bytes_per_second : is_function(name);
}

static void report(const struct search_context *search, size_t i)
{
    struct leaks *leaks = search->leaks;
    const struct row *row = &search->group->rows[i];
    const struct verdict *verdict = &search->verdicts[i];
    size_t at = leaks->count;
    while (at > 0 && goes_before(row->name, verdict->rate, &leaks->found[at - 1]))
        at--;
    if (at == MAX_LEAKS)
        return;
    leaks->count += leaks->count < MAX_LEAKS;
    memmove(&leaks->found[at + 1], &leaks->found[at], (leaks->count - 1 - at) * sizeof *leaks->found);
    leaks->found[at] = (struct leak){.group = search->id,
                                     .kind = row->kind,
                                     .estimate = verdict->doubt > 0,
                                     .bytes_per_second = verdict->rate,
                                     .duration = verdict->duration};
    snprintf(leaks->found[at].name, sizeof leaks->found[at].name, "%s", row->name);
}

static double rate_named(const struct leaks *leaks)
{
    double sum = 0;
    for (size_t i = 0; i < leaks->count; i++)
        sum += leaks->found[i].bytes_per_second;
    return sum;
}

/* Children come after their parents, so going backwards names the most specific rows first. */
static void name_tags(const struct search_context *search)
{
    for (size_t i = search->group->count; i-- > 0;) {
        const struct row *row = &search->group->rows[i];
        struct verdict *verdict = &search->verdicts[i];
        if (row->kind == ROW_RESIDENT || row->kind == ROW_TOTAL)
            continue;
        if (verdict->rate > 2 * verdict->explained) {
            report(search, i);
            verdict->explained = verdict->rate;
        }
        if (row->parent < i)
            search->verdicts[row->parent].explained += verdict->explained;
    }
}

/* Leaked blocks drag the allocator's overhead up with them, and everything drags the totals. */
static void name_the_rest(const struct search_context *search)
{
    const struct group *group = search->group;
    size_t total = group->count;
    for (size_t i = 0; i < group->count; i++) {
        if (is_named(&group->rows[i], "Total"))
            total = i;
        else if (group->rows[i].kind != ROW_TAG && search->verdicts[i].rate > 4 * rate_named(search->leaks))
            report(search, i);
    }
    if (total < group->count && search->verdicts[total].rate > 0 && search->leaks->count == 0)
        report(search, total);
}

/* With no code each row stands for itself, so there is nothing to weigh. Nearly all of a file passes through here. */
__attribute__((flatten)) static void follow_rows(struct search_context search)
{
    const struct row *rows = search.group->rows;
    for (size_t i = 0, count = search.group->count; i < count; i++)
        follow_row(&search, i, (double)rows[i].bytes, doubt_of(&rows[i]));
}

static void inquire(struct leaks *leaks, const struct snapshot *moment, enum group_id id, bool judging)
{
    struct search_context search = {.has_code = moment->function_usage_count > 0,
                                    .judging = judging,
                                    .leaks = leaks,
                                    .id = id,
                                    .group = &moment->groups[id]};
    search.noted =
        row_memo_open(id == GROUP_DEFAULT ? &leaks->default_suspects : &leaks->platform_suspects, search.group);
    if (!judging && !search.has_code) {
        follow_rows(search);
        return;
    }
    search.verdicts = xalloc(search.group->count, sizeof *search.verdicts);
    weigh(&search);
    for (size_t i = 0; i < search.group->count; i++)
        judge(&search, i);
    if (judging) {
        choose_twins(&search, *moment->stacks_tag != '\0');
        name_tags(&search);
        if (id == GROUP_DEFAULT)
            name_the_rest(&search);
    }
    free(search.verdicts);
}

static bool take(struct leaks *leaks, const struct snapshot *moment, bool judging)
{
    if (moment->started != leaks->started)
        leaks_clear(leaks);
    leaks->started = moment->started;
    if (moment->time < leaks->newest)
        return true;
    leaks->newest = moment->time;
    leaks->count = 0;
    if (leaks->index.count >= LEAKS_MAX_ROWS && leaks->newest - leaks->pruned >= STILL_TIME)
        prune(leaks);
    inquire(leaks, moment, GROUP_PLATFORM, judging);
    inquire(leaks, moment, GROUP_DEFAULT, judging);
    return true;
}

bool leaks_add(struct leaks *leaks, const struct snapshot *moment)
{
    return take(leaks, moment, true);
}

bool leaks_add_past(struct leaks *leaks, const struct snapshot *moment)
{
    return take(leaks, moment, false);
}
