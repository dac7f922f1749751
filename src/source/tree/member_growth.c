#include "source/tree/member_growth.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "base/xalloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A trend takes 1.6 KiB. Past this many, a member's growth shows only in its totals. */
enum { MOST_TRENDS = 512 };

/* Ids are the member's own. */
struct usage_key {
    uint32_t tag; /* a hash of its name, as rows may move */
    uint32_t site, stack, kind;
};

struct watched_usage {
    struct usage_key key;
    int64_t bytes, variance, before;
    int64_t inherited;        /* what the past had and the present lacks */
    struct leak_trend *trend; /* NULL until it has risen */
};

static struct usage_key key_of(const struct snapshot *snapshot, const struct site_usage *usage)
{
    const char *tag = snapshot->groups[GROUP_DEFAULT].rows[usage->row].name;
    return (struct usage_key){hash_name(tag, strlen(tag)), usage->site, usage->stack, usage->kind};
}

static uint32_t hash_of(const struct usage_key *key)
{
    return hash_name((const char *)key, sizeof *key);
}

static struct watched_usage *find(const struct member_growth *growth, const struct usage_key *key)
{
    const uint32_t hash = hash_of(key);
    uint32_t id;
    for (size_t step = 0; id_index_next(&growth->index, hash, &step, &id);)
        if (memcmp(&growth->usages[id].key, key, sizeof *key) == 0)
            return &growth->usages[id];
    return NULL;
}

static struct watched_usage *watch(struct member_growth *growth, const struct usage_key *key)
{
    id_index_add(&growth->index, hash_of(key), (uint32_t)growth->count);
    XRESERVE(growth->usages, growth->capacity, growth->count + 1);
    growth->usages[growth->count] =
        (struct watched_usage){.key = *key, .before = growth->previous == 0 ? INT64_MAX : 0};
    return &growth->usages[growth->count++];
}

/* A mapping's share of pages changes with the other members, and so says nothing of this one. */
static void take_usages(struct member_growth *growth, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < growth->count; i++)
        growth->usages[i].bytes = growth->usages[i].variance = 0;
    for (size_t i = 0; i < snapshot->site_usage_count; i++) {
        const struct site_usage *usage = &snapshot->site_usages[i];
        if (usage->kind == USAGE_MAPPING || usage->bytes <= 0)
            continue;
        const struct usage_key key = key_of(snapshot, usage);
        struct watched_usage *watched = find(growth, &key);
        if (!watched && usage->bytes < LEAK_LEAST_SIZE)
            continue;
        watched = watched ? watched : watch(growth, &key);
        watched->bytes = bounded(watched->bytes + usage->bytes);
        watched->variance = bounded(watched->variance + bounded(usage->variance));
    }
}

static void follow_usages(struct member_growth *growth, int64_t time, bool ends_past)
{
    for (struct watched_usage *watched = growth->usages; watched && watched < growth->usages + growth->count;
         watched++) {
        if (ends_past && watched->trend)
            watched->inherited = bounded(watched->before - watched->bytes);
        if (!watched->trend && watched->bytes > watched->before && growth->trend_count < MOST_TRENDS) {
            watched->trend = xalloc(1, sizeof *watched->trend);
            growth->trend_count++;
            if (watched->before > 0)
                leak_trend_add(watched->trend, growth->previous, (double)watched->before, 0);
        }
        watched->before = watched->bytes;
        if (watched->trend)
            leak_trend_add(watched->trend, time, (double)(watched->bytes + watched->inherited),
                           LEAK_DEVIATIONS * 1024 * sqrt((double)watched->variance));
    }
}

/* Returns whether the snapshot is to be added. */
static bool advance(struct member_growth *growth, const struct snapshot *snapshot, int64_t time)
{
    if (snapshot->started != growth->started)
        member_growth_free(growth);
    growth->started = snapshot->started;
    if (time < growth->newest)
        return false;
    growth->previous = growth->newest;
    growth->newest = time;
    return true;
}

void member_growth_add_past(struct member_growth *growth, const struct snapshot *snapshot)
{
    if (snapshot->site_usage_count == 0 || !advance(growth, snapshot, snapshot->time))
        return;
    take_usages(growth, snapshot);
    follow_usages(growth, snapshot->time, false);
    growth->was_past = true;
}

void member_growth_add(struct member_growth *growth, const struct snapshot *snapshot, bool is_new, int64_t time,
                       int64_t anonymous)
{
    if (!advance(growth, snapshot, time))
        return;
    if (is_new || growth->was_past)
        take_usages(growth, snapshot);
    follow_usages(growth, time, growth->was_past);
    growth->was_past = false;
    const int64_t heap = snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (heap != UNAVAILABLE)
        leak_trend_add(&growth->heap, time, (double)heap, 0);
    if (anonymous != UNAVAILABLE)
        leak_trend_add(&growth->anonymous, time, (double)anonymous, 0);
}

static bool is_rising(const struct watched_usage *watched, struct growth *rise)
{
    return watched && watched->trend && leak_trend_growth(watched->trend, LEAK_LEAST_GROWTH, rise);
}

static const struct watched_usage *find_fastest(const struct member_growth *growth, struct growth *fastest)
{
    const struct watched_usage *found = NULL;
    struct growth rise;
    for (size_t i = 0; i < growth->count; i++) {
        if (is_rising(&growth->usages[i], &rise) && (!found || rise.bytes_per_second > fastest->bytes_per_second)) {
            found = &growth->usages[i];
            *fastest = rise;
        }
    }
    return found;
}

/* A site may be in a wrapper, which only a stack sees through. Of its sampled stacks, one that rises is the likeliest
 * cause, and else the largest. */
static const struct site_usage *find_usage(const struct member_growth *growth, const struct snapshot *snapshot,
                                           const struct usage_key *wanted)
{
    const struct site_usage *best = NULL;
    int64_t best_rank = -1;
    for (size_t i = 0; i < snapshot->site_usage_count; i++) {
        const struct site_usage *usage = &snapshot->site_usages[i];
        if (usage->kind == USAGE_MAPPING || usage->site != wanted->site)
            continue;
        const struct usage_key key = key_of(snapshot, usage);
        const bool is_sample = wanted->stack == 0 && usage->kind == USAGE_ESTIMATE && usage->bytes > 0;
        if (key.tag != wanted->tag || (!is_sample && key.stack != wanted->stack))
            continue;
        struct growth rise;
        const int64_t rank = is_sample ? usage->bytes + (is_rising(find(growth, &key), &rise) ? LARGEST_VALUE : 0) : 0;
        if (rank > best_rank) {
            best = usage;
            best_rank = rank;
        }
    }
    return best;
}

bool member_growth_find(const struct member_growth *growth, const struct snapshot *snapshot, struct member_leak *leak)
{
    *leak = (struct member_leak){.total = BUILTIN_HEAP};
    const struct watched_usage *fastest = find_fastest(growth, &leak->growth);
    if (fastest)
        leak->usage = find_usage(growth, snapshot, &fastest->key);
    if (fastest || leak_trend_growth(&growth->heap, LEAK_LEAST_GROWTH, &leak->growth))
        return true;
    leak->total = BUILTIN_TOTAL;
    return leak_trend_growth(&growth->anonymous, LEAK_LEAST_RESIDENT_GROWTH, &leak->growth);
}

void member_growth_free(struct member_growth *growth)
{
    for (size_t i = 0; i < growth->count; i++)
        free(growth->usages[i].trend);
    mem_free(growth->usages);
    id_index_free(&growth->index);
    *growth = (struct member_growth){0};
}
