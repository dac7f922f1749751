#include "session/leaks.h"

#include "attribution/function_sets.h"
#include "base/clock.h"
#include "base/leak_trend.h"
#include "base/xalloc.h"
#include "snapshot/process_table.h"
#include "snapshot/row_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An estimate whose error is not known may be off by this part of itself. */
#define UNKNOWN_ERROR 0.5

#define STILL_TIME (60 * SECOND)

/* A key is a letter for the group and then a row's name. A tag's name and one separator is the key of the sum of its
 * (callers unknown) rows. */
enum { KEY_SIZE = CODE_ROW_NAME_SIZE + 2 };

struct leak_candidate {
    const char *key; /* the index's copy */
    int64_t changed;
    struct leak_trend trend;
    struct climb climb;
};

/* What one snapshot says of one row. */
struct row_growth {
    double unsampled; /* the sum of a tag's (callers unknown) rows */
    double rate;      /* in bytes a second; 0 unless it keeps rising */
    double explained; /* the rates of the reported rows under it */
    int64_t duration;
};

struct leak_search {
    struct leaks *leaks;
    enum group_id id;
    const struct group *group;
    uint32_t *memo; /* each row's candidate */
    struct row_growth *results;
    bool has_code; /* the snapshot may have rows for libraries and functions */
    bool is_young; /* the program has not lived long enough for a trend */
    bool was_killed;
    bool judging; /* or else it only follows the rows */
};

static void forget_memos(struct leaks *leaks)
{
    row_memo_free(&leaks->default_candidates);
    row_memo_free(&leaks->platform_candidates);
}

void leaks_clear(struct leaks *leaks)
{
    forget_memos(leaks);
    name_map_free(&leaks->index);
    mem_free(leaks->candidates);
    memset(leaks, 0, sizeof *leaks);
}

static struct leak_candidate *add_candidate(struct leaks *leaks, const char *key)
{
    const size_t at = leaks->index.count;
    XRESERVE(leaks->candidates, leaks->capacity, at + 1);
    name_map_put(&leaks->index, key, at);
    leaks->candidates[at] = (struct leak_candidate){.key = name_map_name(&leaks->index, at), .changed = leaks->newest};
    return &leaks->candidates[at];
}

static void prune(struct leaks *leaks)
{
    struct name_map index = leaks->index;
    struct leak_candidate *candidates = leaks->candidates;
    leaks->index = (struct name_map){0};
    leaks->candidates = NULL;
    leaks->capacity = 0;
    leaks->pruned = leaks->newest;
    forget_memos(leaks);
    for (const struct leak_candidate *old = candidates; old < candidates + index.count; old++) {
        if (leaks->newest - old->changed >= STILL_TIME)
            continue;
        struct leak_candidate *kept = add_candidate(leaks, old->key);
        kept->changed = old->changed;
        kept->trend = old->trend;
        kept->climb = old->climb;
    }
    name_map_free(&index);
    mem_free(candidates);
}

static char letter_of(const struct leak_search *search)
{
    return (char)('a' + search->id);
}

static struct leak_candidate *look_up(struct leak_search *search, const char *name, const char *suffix, bool add)
{
    struct leaks *leaks = search->leaks;
    size_t at;
    char key[KEY_SIZE];
    key[0] = letter_of(search);
    stpcpy(mempcpy(key + 1, name, strnlen(name, sizeof key - 2 - strlen(suffix))), suffix);
    if (name_map_get(&leaks->index, key, &at)) {
        leaks->next = at + 1;
        return &leaks->candidates[at];
    }
    return add && leaks->index.count < LEAKS_MAX_ROWS ? add_candidate(leaks, key) : NULL;
}

/* The pointer is valid until the next call. Rows seldom move between snapshots, so trying the candidates in order saves
 * hashing the name. */
static inline struct leak_candidate *find_candidate(struct leak_search *search, const char *name, const char *suffix,
                                                    bool add)
{
    struct leaks *leaks = search->leaks;
    const size_t at = leaks->next < leaks->index.count ? leaks->next : 0;
    const char *likely = at < leaks->index.count && !*suffix ? leaks->candidates[at].key : NULL;
    if (!likely || likely[0] != letter_of(search) || strcmp(likely + 1, name) != 0)
        return look_up(search, name, suffix, add);
    leaks->next = at + 1;
    return &leaks->candidates[at];
}

static void follow(const struct leak_search *search, struct leak_candidate *candidate, double bytes, double uncertainty)
{
    if (bytes != candidate->trend.latest)
        candidate->changed = search->leaks->newest;
    if (search->is_young)
        climb_add(&candidate->climb, search->leaks->newest, bytes, uncertainty);
    leak_trend_add(&candidate->trend, search->leaks->newest, bytes, uncertainty);
}

/* The tag above a function's row; NO_PARENT for any other row. */
static uint32_t tag_above(const struct leak_search *search, size_t i)
{
    const struct group *group = search->group;
    const uint32_t module = group->rows[i].parent;
    return search->has_code && module < i && code_row_is_code(group->rows[module].name) ? group->rows[module].parent
                                                                                        : NO_PARENT;
}

/* An estimate of external memory may be off, but it has no noise. */
static double uncertainty_of(const struct row *row)
{
    if (!row->estimate || row->kind == ROW_INFO)
        return 0;
    return row->error == UNAVAILABLE ? UNKNOWN_ERROR * (double)row->bytes : LEAK_DEVIATIONS * (double)row->error;
}

static bool is_unsampled(const char *name)
{
    const size_t whole = strlen(name), suffix = strlen(UNSAMPLED_SUFFIX);
    return whole > suffix && strcmp(name + whole - suffix, UNSAMPLED_SUFFIX) == 0;
}

static void sum_unsampled_rows(struct leak_search *search)
{
    for (size_t i = 0; i < search->group->count; i++) {
        const struct row *row = &search->group->rows[i];
        const uint32_t tag = tag_above(search, i);
        if (tag != NO_PARENT && is_unsampled(row->name))
            search->results[tag].unsampled += (double)bounded(row->bytes);
    }
}

/* After `stacks`, churn moves bytes from a wrapper's row to its callers', and that is no growth. */
static bool is_handed_over(struct leak_search *search, size_t i, const struct growth *growth)
{
    const uint32_t tag = tag_above(search, i);
    if (tag == NO_PARENT || is_unsampled(search->group->rows[i].name))
        return false;
    const struct leak_candidate *unsampled =
        find_candidate(search, search->group->rows[tag].name, CODE_ROW_SEPARATOR, false);
    return unsampled && leak_trend_fall(&unsampled->trend, growth->scale) > growth->recent / 2;
}

static bool is_external(const struct group *group, const struct row *row)
{
    while (row->parent < (size_t)(row - group->rows))
        row = &group->rows[row->parent];
    return row->builtin == BUILTIN_EXTERNAL;
}

/* Parts, Default's Mappings and Platform's other rows repeat what is judged elsewhere. */
static inline bool is_judged(const struct leak_search *search, const struct row *row)
{
    if (row->bytes == UNAVAILABLE || row->kind == ROW_PART)
        return false;
    if (search->id == GROUP_PLATFORM)
        return row->kind == ROW_TAG || is_external(search->group, row);
    return row->kind != ROW_INFO && row->builtin != BUILTIN_MAPPINGS && row->builtin != BUILTIN_TRACKED_TOTAL;
}

static inline struct leak_candidate *candidate_of_row(struct leak_search *search, size_t i, bool add)
{
    uint32_t *memo = &search->memo[i];
    if (*memo != ROW_MEMO_NONE)
        return &search->leaks->candidates[*memo];
    struct leak_candidate *candidate = find_candidate(search, search->group->rows[i].name, "", add);
    if (candidate)
        *memo = (uint32_t)(candidate - search->leaks->candidates);
    return candidate;
}

/* NULL for a row that is not followed. */
static inline struct leak_candidate *follow_row(struct leak_search *search, size_t i)
{
    const struct row *row = &search->group->rows[i];
    struct leak_candidate *candidate =
        is_judged(search, row) ? candidate_of_row(search, i, row->bytes >= LEAK_LEAST_SIZE) : NULL;
    if (candidate)
        follow(search, candidate, (double)row->bytes, uncertainty_of(row));
    return candidate;
}

/* A program that is killed young, as for want of memory, leaves no time for a trend, but what it was doing matters. */
static bool has_grown(const struct leak_search *search, const struct leak_candidate *candidate, bool exact,
                      struct growth *growth)
{
    return leak_trend_growth(&candidate->trend, exact ? LEAK_LEAST_GROWTH : LEAK_LEAST_RESIDENT_GROWTH, growth) ||
           (search->is_young && search->was_killed && exact && climb_growth(&candidate->climb, growth));
}

static void judge(struct leak_search *search, size_t i)
{
    const struct row *row = &search->group->rows[i];
    struct row_growth *result = &search->results[i];
    const bool has_code = search->has_code && !code_row_is_code(row->name);
    struct leak_candidate *candidate =
        has_code ? find_candidate(search, row->name, CODE_ROW_SEPARATOR, result->unsampled > 0) : NULL;
    if (candidate)
        follow(search, candidate, result->unsampled, 0);

    candidate = follow_row(search, i);
    if (!candidate)
        return;

    struct growth growth;
    const bool exact = row->kind == (search->id == GROUP_DEFAULT ? ROW_TAG : ROW_INFO);
    if (search->judging && has_grown(search, candidate, exact, &growth) && !is_handed_over(search, i, &growth)) {
        result->rate = growth.bytes_per_second;
        result->duration = growth.duration;
    }
}

static bool is_function(const char *name)
{
    return strchr(name, *CODE_ROW_SEPARATOR) != strrchr(name, *CODE_ROW_SEPARATOR);
}

static bool goes_before(const char *name, double rate, const struct leak *other)
{
    if (other->pid != 0)
        return false;
    return is_function(name) == is_function(other->name) ? rate > other->bytes_per_second : is_function(name);
}

static bool is_a_members(const struct leaks *leaks, enum group_id group, const char *name)
{
    for (const struct leak *leak = leaks->found; leak < leaks->found + leaks->count; leak++)
        if (leak->pid != 0 && leak->group == group && strcmp(leak->name, name) == 0)
            return true;
    return false;
}

static void report(const struct leak_search *search, size_t i)
{
    struct leaks *leaks = search->leaks;
    const struct row *row = &search->group->rows[i];
    const struct row_growth *result = &search->results[i];
    size_t at = leaks->count;
    while (at > 0 && goes_before(row->name, result->rate, &leaks->found[at - 1]))
        at--;
    if (at == MAX_LEAKS || is_a_members(leaks, search->id, row->name))
        return;
    leaks->count += leaks->count < MAX_LEAKS;
    memmove(&leaks->found[at + 1], &leaks->found[at], (leaks->count - 1 - at) * sizeof *leaks->found);
    leaks->found[at] = (struct leak){.group = search->id,
                                     .kind = row->kind,
                                     .estimate = uncertainty_of(row) > 0,
                                     .bytes_per_second = result->rate,
                                     .duration = result->duration};
    snprintf(leaks->found[at].name, sizeof leaks->found[at].name, "%s", row->name);
}

static double reported_rate(const struct leaks *leaks)
{
    double sum = 0;
    for (size_t i = 0; i < leaks->count; i++)
        sum += leaks->found[i].bytes_per_second;
    return sum;
}

/* Children come after their parents, so going backwards reports the most specific rows first. */
static void report_tags(const struct leak_search *search)
{
    for (size_t i = search->group->count; i-- > 0;) {
        const struct row *row = &search->group->rows[i];
        struct row_growth *result = &search->results[i];
        if (row->kind == ROW_RESIDENT || row->kind == ROW_TOTAL)
            continue;
        if (result->rate > 2 * result->explained) {
            report(search, i);
            result->explained = result->rate;
        }
        if (row->parent < i)
            search->results[row->parent].explained += result->explained;
    }
}

/* Leaked blocks drag the allocator's overhead up with them, and everything drags the totals. */
static void report_other_rows(const struct leak_search *search)
{
    const struct group *group = search->group;
    size_t total = group->count;
    for (size_t i = 0; i < group->count; i++) {
        if (group->rows[i].builtin == BUILTIN_TOTAL)
            total = i;
        else if (group->rows[i].kind != ROW_TAG && search->results[i].rate > 4 * reported_rate(search->leaks))
            report(search, i);
    }
    if (total < group->count && search->results[total].rate > 0 && search->leaks->count == 0)
        report(search, total);
}

/* Without code rows there is nothing to sum. Nearly all of a file passes through here. */
__attribute__((flatten)) static void follow_rows(struct leak_search search)
{
    for (size_t i = 0, count = search.group->count; i < count; i++)
        follow_row(&search, i);
}

static void search_group(struct leaks *leaks, const struct snapshot *snapshot, enum group_id id, bool judging)
{
    struct leak_search search = {.has_code = snapshot->function_usage_count > 0,
                                 .is_young =
                                     value_subtract(snapshot->time, snapshot->started) < 2 * LEAK_TREND_SHORTEST,
                                 .was_killed = snapshot->state == PROCESS_DEAD && !snapshot->stopped,
                                 .judging = judging,
                                 .leaks = leaks,
                                 .id = id,
                                 .group = &snapshot->groups[id]};
    search.memo =
        row_memo_open(id == GROUP_DEFAULT ? &leaks->default_candidates : &leaks->platform_candidates, search.group);
    if (!judging && !search.has_code) {
        follow_rows(search);
        return;
    }
    search.results = xalloc(search.group->count, sizeof *search.results);
    sum_unsampled_rows(&search);
    for (size_t i = 0; i < search.group->count; i++)
        judge(&search, i);
    if (judging) {
        report_tags(&search);
        if (id == GROUP_DEFAULT)
            report_other_rows(&search);
    }
    free(search.results);
}

/* A tree has watched each of its members by itself. */
static void take_members_leaks(struct leaks *leaks, const struct snapshot *snapshot)
{
    const struct table *table = tables_find(&snapshot->tables, GROWTH_TABLE, "");
    for (size_t i = 0; table && i < table->row_count && leaks->count < MAX_LEAKS; i++) {
        const struct table_row *row = table->rows[i];
        const char *tag = process_row_text(row, "tag"), *module = process_row_text(row, "module");
        struct leak *leak = &leaks->found[leaks->count++];
        *leak = (struct leak){.group = GROUP_DEFAULT,
                              .kind = *module ? ROW_TAG : ROW_TOTAL,
                              .bytes_per_second = (double)bounded(process_row_number(row, "rate")),
                              .duration = larger(process_row_number(row, "duration"), 0),
                              .pid = process_row_pid(row, "pid"),
                              .others = bounded(process_row_number(row, "others"))};
        snprintf(leak->title, sizeof leak->title, "%s", process_row_text(row, "title"));
        if (*module)
            code_row_join(leak->name, tag, module, row->label);
        else
            snprintf(leak->name, sizeof leak->name, "%s", tag);
    }
}

struct text leak_place(const struct leak *leak)
{
    struct text place = {0};
    if (leak->pid != 0)
        text_append(&place, "process %d (%s)", leak->pid, leak->title);
    if (leak->others > 0)
        text_append(&place, " and %" PRId64 " more", leak->others);
    return place;
}

static void add_snapshot(struct leaks *leaks, const struct snapshot *snapshot, bool judging)
{
    if (snapshot->started != leaks->started)
        leaks_clear(leaks);
    leaks->started = snapshot->started;
    if (snapshot->time < leaks->newest)
        return;
    leaks->newest = snapshot->time;
    leaks->count = 0;
    if (leaks->index.count >= LEAKS_MAX_ROWS && leaks->newest - leaks->pruned >= STILL_TIME)
        prune(leaks);
    if (judging)
        take_members_leaks(leaks, snapshot);
    search_group(leaks, snapshot, GROUP_PLATFORM, judging);
    search_group(leaks, snapshot, GROUP_DEFAULT, judging);
}

void leaks_add(struct leaks *leaks, const struct snapshot *snapshot)
{
    add_snapshot(leaks, snapshot, true);
}

void leaks_add_past(struct leaks *leaks, const struct snapshot *snapshot)
{
    add_snapshot(leaks, snapshot, false);
}
