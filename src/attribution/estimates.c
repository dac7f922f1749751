#include "attribution/estimates.h"

#include "base/mem.h"
#include "segment/section_cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024.0

int64_t figure_plus(int64_t figure, int64_t more)
{
    int64_t sum = 0;
    return figure == UNAVAILABLE || more == UNAVAILABLE || __builtin_add_overflow(figure, more, &sum) ? UNAVAILABLE
                                                                                                      : sum;
}

static double square(double x)
{
    return x * x;
}

static double variance_of(const struct charge *charge)
{
    return (double)larger(charge->variance, 0) * KIB * KIB;
}

int64_t variance_of_error(int64_t error)
{
    return (int64_t)fmin(ceil(square((double)error / KIB)), (double)LARGEST_FIGURE);
}

static bool is_live_sample(const struct charge *sample)
{
    return sample && sample->bytes > 0;
}

/* Of the part of a pool that is estimated as total * sampled / pool->sampled. The usual variance of such a ratio is
 * zero when all samples agree, however few they are, so each side is given one more sample of the usual weight. Samples
 * that miss the known total by more than chance explains add what is left of the miss. */
static double variance_of_part(const struct pool *pool, double sampled, double sample_variance)
{
    const double inherited = variance_of(pool->charge), total = (double)pool->charge->bytes;
    if (pool->sampled <= 0)
        return inherited;
    const double part = sampled / pool->sampled, one_more = square(pool->sample_variance / pool->sampled);
    const double own = sample_variance + one_more, others = pool->sample_variance - sample_variance + one_more;
    const double chance = square(total / pool->sampled) * (square(1 - part) * own + square(part) * others);
    const double miss = fmax(0, square(total - pool->sampled) - 9 * pool->sample_variance);
    return fmin(chance + square(part) * miss, square(total)) + square(part) * inherited;
}

static double variance_so_far(const struct sum *sum)
{
    return sum->variance + (sum->pool ? variance_of_part(sum->pool, sum->sampled, sum->sample_variance) : 0);
}

void sum_add(struct sum *sum, const struct portion *portion, bool estimate)
{
    sum->used = true;
    sum->amount.bytes = figure_plus(sum->amount.bytes, portion->amount.bytes);
    sum->amount.blocks = figure_plus(sum->amount.blocks, portion->amount.blocks);
    sum->amount.reserved = figure_plus(sum->amount.reserved, portion->amount.reserved);
    sum->amount.allocated = figure_plus(sum->amount.allocated, portion->amount.allocated);
    if (!estimate)
        return;
    sum->estimate = true;
    if (sum->pool != portion->pool) {
        sum->variance = variance_so_far(sum);
        sum->pool = portion->pool;
        sum->sampled = sum->sample_variance = 0;
    }
    if (is_live_sample(portion->sample)) {
        sum->sampled += (double)portion->sample->bytes;
        sum->sample_variance += variance_of(portion->sample);
    }
}

int64_t sum_error(const struct sum *sum)
{
    return (int64_t)fmin(ceil(sqrt(variance_so_far(sum))), (double)LARGEST_FIGURE);
}

/* Whether it has its own stack, or is a mapping, and so has no need of samples. */
static bool stands_alone(const struct charge *charge)
{
    return charge->kind == CHARGE_MAPPING || (charge->kind == CHARGE_HEAP && charge->stack != 0);
}

static int compare_pools(const struct charge *a, const struct charge *b)
{
    if (stands_alone(a) || stands_alone(b))
        return stands_alone(a) != stands_alone(b) ? stands_alone(a) - stands_alone(b) : (a > b) - (a < b);
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return a->thread && b->thread ? strcmp(a->thread, b->thread) : !b->thread - !a->thread;
}

/* In a pool, the exact charges come before the samples. */
static int compare_charges(const void *left, const void *right)
{
    const struct charge *a = *(struct charge *const *)left, *b = *(struct charge *const *)right;
    const int order = compare_pools(a, b);
    return order != 0 ? order : a->kind != b->kind ? (int)a->kind - (int)b->kind : (a > b) - (a < b);
}

static void merge(struct charge *into, struct charge *from)
{
    into->bytes = figure_plus(into->bytes, from->bytes);
    into->blocks = figure_plus(into->blocks, from->blocks);
    into->allocated = figure_plus(into->allocated, from->allocated);
    into->variance = figure_plus(into->variance, from->variance);
    from->bytes = from->blocks = from->allocated = from->variance = 0;
}

/* Gives out whole numbers in proportion, and rounds the running sum, so that in the end all is given. */
struct dealer {
    int64_t total, given;
    double weights, passed;
};

static int64_t deal(struct dealer *dealer, double weight)
{
    dealer->passed += weight;
    const int64_t before = dealer->given;
    dealer->given = dealer->passed >= dealer->weights
                        ? dealer->total
                        : (int64_t)round((double)dealer->total * (dealer->passed / dealer->weights));
    return dealer->given - before;
}

static struct portion *add_portion(struct portions *portions, struct names *names, const struct pool *pool,
                                   struct charge *charge)
{
    struct portion *portion = &portions->items[portions->count++];
    *portion = (struct portion){.pool = pool,
                                .sample = charge->kind == CHARGE_ESTIMATE ? charge : NULL,
                                .row = charge->row,
                                .function = names_charged_function(names, charge),
                                .stack = charge->stack,
                                .amount.allocated = bounded(charge->allocated)};
    return portion;
}

static double weight_in_blocks(const struct charge *sample)
{
    return (double)larger(sample->blocks, 1);
}

static void divide_by_samples(struct portions *portions, struct names *names, struct pool *pool,
                              struct charge **samples, size_t count)
{
    const struct charge *exact = pool->charge;
    const uint32_t at_site = names->sites[exact->site].function;
    bool wrapped = names->functions[at_site].role >= ROLE_ALLOCATOR;
    struct dealer bytes = {.total = exact->bytes}, blocks = {.total = exact->blocks};
    const bool divisible = exact->kind == CHARGE_HEAP && exact->bytes > 0 && exact->bytes <= LARGEST_FIGURE &&
                           exact->blocks == bounded(exact->blocks);
    for (size_t i = 0; i < count; i++) {
        wrapped |= names_charged_function(names, samples[i]) != at_site;
        if (divisible && is_live_sample(samples[i])) {
            bytes.weights += (double)samples[i]->bytes;
            blocks.weights += weight_in_blocks(samples[i]);
            pool->sample_variance += variance_of(samples[i]);
        }
    }
    pool->sampled = bytes.weights;

    for (size_t i = 0; i < count; i++) {
        struct portion *portion = add_portion(portions, names, pool, samples[i]);
        portion->estimate = pool->sampled > 0 && (wrapped || exact->variance > 0);
        if (divisible && is_live_sample(samples[i])) {
            portion->amount.bytes = deal(&bytes, (double)samples[i]->bytes);
            portion->amount.blocks = deal(&blocks, weight_in_blocks(samples[i]));
        }
    }
}

/* `charges` are those of one pool. Samples may have been read a moment before their blocks, and then have no total. */
static void divide_pool(struct portions *portions, struct names *names, struct pool *pool, struct charge **charges,
                        size_t count)
{
    struct charge *exact = pool->charge;
    size_t first_sample = 0;
    for (; first_sample < count && charges[first_sample]->kind != CHARGE_ESTIMATE; first_sample++)
        if (first_sample > 0)
            merge(exact, charges[first_sample]);
    divide_by_samples(portions, names, pool, charges + first_sample, count - first_sample);

    const bool holds = exact->bytes != 0 || exact->blocks != 0;
    if (first_sample == 0 || pool->sampled > 0 || (!holds && !stands_alone(exact) && count > first_sample))
        return;
    struct portion *whole = add_portion(portions, names, pool, exact);
    whole->estimate = exact->variance > 0;
    whole->amount.bytes = exact->bytes;
    whole->amount.blocks = exact->blocks;
    whole->amount.reserved = exact->kind == CHARGE_MAPPING ? exact->reserved : 0;
}

/* After the recording of stacks has ended, a tag's other blocks stand apart as long as any with a stack lives. */
static void note_rows_with_stacks(struct portions *portions, const struct snapshot *snapshot)
{
    const struct group *tags = &snapshot->groups[GROUP_DEFAULT];
    const char *recorded = snapshot->stacks_tag ? snapshot->stacks_tag : "";
    for (size_t row = 0; row < tags->count; row++)
        portions->has_stacks[row] =
            *recorded && (strcmp(recorded, "*") == 0 || tag_is_under(tags->rows[row].name, recorded));
    for (const struct charge *charge = snapshot->charges; charge < snapshot->charges + snapshot->charge_count; charge++)
        if (charge->kind == CHARGE_HEAP && charge->stack != 0 && charge->blocks > 0)
            portions->has_stacks[charge->row] = true;
}

bool portions_divide(struct portions *portions, struct snapshot *snapshot, struct names *names)
{
    const size_t count = snapshot->charge_count;
    portions->count = portions->pool_count = 0;
    if (count == 0)
        return true;
    if (!MEM_RESERVE(portions->items, portions->capacity, count) ||
        !MEM_RESERVE(portions->pools, portions->pool_capacity, count) ||
        !mem_reserve(&portions->order, &portions->order_capacity, count, sizeof(struct charge *)) ||
        !MEM_RESERVE(portions->has_stacks, portions->row_capacity, snapshot->groups[GROUP_DEFAULT].count))
        return false;
    note_rows_with_stacks(portions, snapshot);
    struct charge **order = portions->order;
    for (size_t i = 0; i < count; i++)
        order[i] = &snapshot->charges[i];
    qsort(order, count, sizeof(struct charge *), compare_charges);

    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_pools(order[first], order[end]) == 0)
            end++;
        struct pool *pool = &portions->pools[portions->pool_count++];
        *pool = (struct pool){.charge = order[first],
                              .stackless = !stands_alone(order[first]) && portions->has_stacks[order[first]->row]};
        divide_pool(portions, names, pool, order + first, end - first);
    }
    return true;
}

void portions_free(struct portions *portions)
{
    mem_free(portions->items);
    mem_free(portions->pools);
    mem_free(portions->order);
    mem_free(portions->has_stacks);
}
