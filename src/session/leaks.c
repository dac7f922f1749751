#include "session/leaks.h"

#include "base/clock.h"
#include "base/mem.h"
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
enum { KEY_SIZE = ORIGIN_NAME_SIZE + 2 };

struct suspect {
    const char *key; /* the index's copy */
    int64_t changed;
    bool estimate;
    bool split; /* a function whose tag has (no stack) rows, so that this is only a part of it */
    struct floor floor;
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

struct inquiry {
    struct leaks *leaks;
    enum group_id id;
    const struct group *group;
    uint32_t *noted; /* each row's suspect */
    struct verdict *verdicts;
    bool has_code; /* the moment has shares, so rows of code may have been grafted on */
    bool judging;  /* or else it only follows the rows */
    bool out_of_memory;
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
    if (!MEM_RESERVE(leaks->suspects, leaks->capacity, at + 1) || !name_map_put(&leaks->index, key, at))
        return NULL;
    leaks->suspects[at] = (struct suspect){.key = name_map_name(&leaks->index, at), .changed = leaks->newest};
    return &leaks->suspects[at];
}

static void take_past(struct suspect *to, const struct suspect *from)
{
    const char *key = to->key;
    *to = *from;
    to->key = key;
}

static bool prune(struct leaks *leaks)
{
    struct name_map index = leaks->index;
    struct suspect *suspects = leaks->suspects;
    leaks->index = (struct name_map){0};
    leaks->suspects = NULL;
    leaks->capacity = 0;
    leaks->pruned = leaks->newest;
    forget_places(leaks);
    bool whole = true;
    for (size_t i = 0; whole && i < index.count; i++) {
        if (leaks->newest - suspects[i].changed >= STILL_TIME)
            continue;
        struct suspect *kept = add_suspect(leaks, suspects[i].key);
        whole = kept != NULL;
        if (kept)
            take_past(kept, &suspects[i]);
    }
    name_map_free(&index);
    mem_free(suspects);
    return whole;
}

static char letter_of(const struct inquiry *inquiry)
{
    return (char)('a' + inquiry->id);
}

static struct suspect *look_up(struct inquiry *inquiry, const char *name, const char *suffix, bool add)
{
    struct leaks *leaks = inquiry->leaks;
    size_t at;
    char key[KEY_SIZE];
    key[0] = letter_of(inquiry);
    stpcpy(mempcpy(key + 1, name, strnlen(name, sizeof key - 2 - strlen(suffix))), suffix);
    if (name_map_get(&leaks->index, key, &at)) {
        leaks->next = at + 1;
        return &leaks->suspects[at];
    }
    if (!add || leaks->index.count >= LEAKS_MAX_ROWS)
        return NULL;
    struct suspect *suspect = add_suspect(leaks, key);
    inquiry->out_of_memory |= !suspect;
    return suspect;
}

/* The pointer holds until the next call. Rows seldom move from one moment to the next, so trying them in order saves
 * hashing the name. */
static inline struct suspect *find_suspect(struct inquiry *inquiry, const char *name, const char *suffix, bool add)
{
    struct leaks *leaks = inquiry->leaks;
    const size_t at = leaks->next < leaks->index.count ? leaks->next : 0;
    const char *likely = at < leaks->index.count && !*suffix ? leaks->suspects[at].key : NULL;
    if (!likely || likely[0] != letter_of(inquiry) || strcmp(likely + 1, name) != 0)
        return look_up(inquiry, name, suffix, add);
    leaks->next = at + 1;
    return &leaks->suspects[at];
}

static void follow(const struct inquiry *inquiry, struct suspect *suspect, double bytes, double doubt)
{
    if (bytes != suspect->floor.latest)
        suspect->changed = inquiry->leaks->newest;
    floor_add(&suspect->floor, inquiry->leaks->newest, bytes, doubt);
}

/* The tag above a function's row; NO_PARENT for any other row. */
static uint32_t tag_above(const struct inquiry *inquiry, size_t i)
{
    const struct group *group = inquiry->group;
    const uint32_t module = group->rows[i].parent;
    return inquiry->has_code && module < i && origin_is_code(group->rows[module].name) ? group->rows[module].parent
                                                                                       : NO_PARENT;
}

static double doubt_of(const struct row *row)
{
    if (!row->estimate)
        return 0;
    return row->error == UNAVAILABLE ? UNKNOWN_ERROR * (double)row->bytes : DEVIATIONS * (double)row->error;
}

/* When `stacks` splits a function in two, its past goes on as that of both rows together. */
static void inherit(struct inquiry *inquiry, const char *stackless, const char *twin)
{
    struct suspect *whole = find_suspect(inquiry, twin, "", false);
    if (!whole || whole->split)
        return;
    const struct suspect past = *whole;
    *whole = (struct suspect){.key = past.key, .split = true};
    struct suspect *pair = find_suspect(inquiry, stackless, "", true);
    if (pair)
        take_past(pair, &past);
}

/* After `stacks`, churn moves a function's bytes from its (no stack) row to its other one. So the first is judged
 * together with the second, and the second against all that the tag's (no stack) rows have lost. */
static void weigh(struct inquiry *inquiry)
{
    const struct group *group = inquiry->group;
    struct name_map functions = {0};
    for (size_t i = 0; i < group->count; i++)
        if (tag_above(inquiry, i) != NO_PARENT)
            inquiry->out_of_memory |= !name_map_put(&functions, group->rows[i].name, i);

    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        struct verdict *verdict = &inquiry->verdicts[i];
        verdict->bytes = (double)row->bytes;
        verdict->doubt = doubt_of(row);
        if (row->bytes == UNAVAILABLE || tag_above(inquiry, i) == NO_PARENT || !origin_is_stackless(row->name))
            continue;
        char twin[ORIGIN_NAME_SIZE];
        snprintf(twin, sizeof twin, "%.*s", (int)(strlen(row->name) - strlen(STACKLESS_SUFFIX)), row->name);
        inherit(inquiry, row->name, twin);
        if (name_map_get(&functions, twin, &verdict->twin))
            verdict->bytes += (double)figure_max(group->rows[verdict->twin].bytes, 0);
        inquiry->verdicts[tag_above(inquiry, i)].stackless += (double)row->bytes;
    }
    name_map_free(&functions);
}

static bool is_handed_over(struct inquiry *inquiry, size_t i, const struct growth *growth)
{
    const uint32_t tag = tag_above(inquiry, i);
    if (tag == NO_PARENT || origin_is_stackless(inquiry->group->rows[i].name))
        return false;
    const struct suspect *stackless = find_suspect(inquiry, inquiry->group->rows[tag].name, ORIGIN_SEPARATOR, false);
    return stackless && floor_fall(&stackless->floor, growth->scale) > growth->recent / 2;
}

static bool is_named(const struct row *row, const char *name)
{
    return row->name[0] == name[0] && strcmp(row->name, name) == 0;
}

/* Default's Mappings and Platform's other rows repeat what is judged elsewhere. */
static inline bool is_judged(const struct inquiry *inquiry, const struct row *row)
{
    if (row->bytes == UNAVAILABLE)
        return false;
    if (inquiry->id == GROUP_PLATFORM)
        return row->kind == ROW_TAG || strncmp(row->name, "External", strlen("External")) == 0;
    return row->kind != ROW_INFO && !is_named(row, "Mappings") && !is_named(row, "TrackedTotal");
}

static inline struct suspect *suspect_of_row(struct inquiry *inquiry, size_t i, bool add)
{
    uint32_t *noted = &inquiry->noted[i];
    if (*noted != NOT_NOTED)
        return &inquiry->leaks->suspects[*noted];
    struct suspect *suspect = find_suspect(inquiry, inquiry->group->rows[i].name, "", add);
    if (suspect)
        *noted = (uint32_t)(suspect - inquiry->leaks->suspects);
    return suspect;
}

/* NULL for a row that is not followed. */
static inline struct suspect *follow_row(struct inquiry *inquiry, size_t i, double bytes, double doubt)
{
    const struct row *row = &inquiry->group->rows[i];
    struct suspect *suspect = is_judged(inquiry, row) ? suspect_of_row(inquiry, i, bytes >= LEAST_SIZE) : NULL;
    if (!suspect)
        return NULL;
    if (suspect->estimate != row->estimate && !origin_is_stackless(row->name))
        *suspect = (struct suspect){.key = suspect->key, .estimate = row->estimate};
    suspect->split = false;
    follow(inquiry, suspect, bytes, doubt);
    return suspect;
}

static void judge(struct inquiry *inquiry, size_t i)
{
    const struct row *row = &inquiry->group->rows[i];
    struct verdict *verdict = &inquiry->verdicts[i];
    const bool has_code = inquiry->has_code && !origin_is_code(row->name);
    struct suspect *suspect =
        has_code ? find_suspect(inquiry, row->name, ORIGIN_SEPARATOR, verdict->stackless > 0) : NULL;
    if (suspect)
        follow(inquiry, suspect, verdict->stackless, 0);

    suspect = follow_row(inquiry, i, verdict->bytes, verdict->doubt);
    if (!suspect)
        return;
    const uint32_t tag = tag_above(inquiry, i);
    suspect->split = tag != NO_PARENT && inquiry->verdicts[tag].stackless > 0;

    struct growth growth;
    const bool exact = inquiry->id == GROUP_DEFAULT && row->kind == ROW_TAG;
    if (inquiry->judging && floor_growth(&suspect->floor, exact ? LEAST_GROWTH : LEAST_RESIDENT_GROWTH, &growth) &&
        !is_handed_over(inquiry, i, &growth)) {
        verdict->rate = growth.bytes_per_second;
        verdict->duration = growth.duration;
    }
}

/* A function is named once: by its exact row if that grows, or takes the new blocks; else by its (no stack) row. */
static void choose_twins(const struct inquiry *inquiry, bool recording)
{
    for (struct verdict *pair = inquiry->verdicts; pair < inquiry->verdicts + inquiry->group->count; pair++) {
        struct verdict *exact = &inquiry->verdicts[pair->twin];
        if (!pair->twin || (exact->rate == 0 && !recording))
            continue;
        if (exact->rate == 0) {
            exact->doubt = pair->doubt;
            exact->rate = pair->rate;
        }
        exact->duration = figure_max(exact->duration, pair->duration);
        pair->rate = 0;
    }
}

static bool is_function(const char *name)
{
    return strchr(name, *ORIGIN_SEPARATOR) != strrchr(name, *ORIGIN_SEPARATOR);
}

static bool goes_before(const char *name, double rate, const struct leak *other)
{
    return is_function(name) == is_function(other->name) ? rate > other->bytes_per_second : is_function(name);
}

static void report(const struct inquiry *inquiry, size_t i)
{
    struct leaks *leaks = inquiry->leaks;
    const struct row *row = &inquiry->group->rows[i];
    const struct verdict *verdict = &inquiry->verdicts[i];
    size_t at = leaks->count;
    while (at > 0 && goes_before(row->name, verdict->rate, &leaks->found[at - 1]))
        at--;
    if (at == MAX_LEAKS)
        return;
    leaks->count += leaks->count < MAX_LEAKS;
    memmove(&leaks->found[at + 1], &leaks->found[at], (leaks->count - 1 - at) * sizeof *leaks->found);
    leaks->found[at] = (struct leak){.group = inquiry->id,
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
static void name_tags(const struct inquiry *inquiry)
{
    for (size_t i = inquiry->group->count; i-- > 0;) {
        const struct row *row = &inquiry->group->rows[i];
        struct verdict *verdict = &inquiry->verdicts[i];
        if (row->kind == ROW_RESIDENT || row->kind == ROW_TOTAL)
            continue;
        if (verdict->rate > 2 * verdict->explained) {
            report(inquiry, i);
            verdict->explained = verdict->rate;
        }
        if (row->parent < i)
            inquiry->verdicts[row->parent].explained += verdict->explained;
    }
}

/* Leaked blocks drag the allocator's overhead up with them, and everything drags the totals. */
static void name_the_rest(const struct inquiry *inquiry)
{
    const struct group *group = inquiry->group;
    size_t total = group->count;
    for (size_t i = 0; i < group->count; i++) {
        if (is_named(&group->rows[i], "Total"))
            total = i;
        else if (group->rows[i].kind != ROW_TAG && inquiry->verdicts[i].rate > 4 * rate_named(inquiry->leaks))
            report(inquiry, i);
    }
    if (total < group->count && inquiry->verdicts[total].rate > 0 && inquiry->leaks->count == 0)
        report(inquiry, total);
}

/* With no code each row stands for itself, so there is nothing to weigh. Nearly all of a file passes through here. */
__attribute__((flatten)) static bool follow_rows(struct inquiry inquiry)
{
    const struct row *rows = inquiry.group->rows;
    for (size_t i = 0, count = inquiry.group->count; i < count; i++)
        follow_row(&inquiry, i, (double)rows[i].bytes, doubt_of(&rows[i]));
    return !inquiry.out_of_memory;
}

static bool inquire(struct leaks *leaks, const struct snapshot *moment, enum group_id id, bool judging)
{
    struct inquiry inquiry = {.has_code = moment->share_count > 0,
                              .judging = judging,
                              .leaks = leaks,
                              .id = id,
                              .group = &moment->groups[id]};
    inquiry.noted =
        row_memo_open(id == GROUP_DEFAULT ? &leaks->default_suspects : &leaks->platform_suspects, inquiry.group);
    if (!inquiry.noted)
        return false;
    if (!judging && !inquiry.has_code)
        return follow_rows(inquiry);
    inquiry.verdicts = calloc(inquiry.group->count + 1, sizeof *inquiry.verdicts);
    if (!inquiry.verdicts)
        return false;
    weigh(&inquiry);
    for (size_t i = 0; i < inquiry.group->count; i++)
        judge(&inquiry, i);
    if (judging) {
        choose_twins(&inquiry, *moment->stacks_tag != '\0');
        name_tags(&inquiry);
        if (id == GROUP_DEFAULT)
            name_the_rest(&inquiry);
    }
    free(inquiry.verdicts);
    return !inquiry.out_of_memory;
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
    if (leaks->index.count >= LEAKS_MAX_ROWS && leaks->newest - leaks->pruned >= STILL_TIME && !prune(leaks))
        return false;
    return inquire(leaks, moment, GROUP_PLATFORM, judging) && inquire(leaks, moment, GROUP_DEFAULT, judging);
}

bool leaks_add(struct leaks *leaks, const struct snapshot *moment)
{
    return take(leaks, moment, true);
}

bool leaks_add_past(struct leaks *leaks, const struct snapshot *moment)
{
    return take(leaks, moment, false);
}
