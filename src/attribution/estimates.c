#include "attribution/estimates.h"

#include "base/bounds.h"
#include "base/xalloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024.0

/* Chance does not make the samples fall short of their total by so many errors and bytes together. */
enum { SHORTFALL_ERRORS = 10, SHORTFALL_BYTES = 256 << 10 };

static double square(double x)
{
    return x * x;
}

static double variance_of(const struct site_usage *usage)
{
    return (double)larger(usage->variance, 0) * KIB * KIB;
}

int64_t variance_of_error(int64_t error)
{
    return (int64_t)fmin(ceil(square((double)error / KIB)), (double)LARGEST_VALUE);
}

static bool is_live_sample(const struct site_usage *sample)
{
    return sample && sample->bytes > 0;
}

/* For the part of a total that is estimated as total * sampled / total->sampled. The usual variance of such a ratio is
 * zero when all samples agree, however few they are, so each side is given one more sample of the usual weight. Samples
 * that miss the known total by more than chance explains add what is left of the miss. */
static double variance_of_part(const struct known_total *total, double sampled, double sample_variance)
{
    const double inherited = variance_of(total->usage), exact = (double)total->usage->bytes;
    if (total->sampled <= 0)
        return inherited;
    const double part = sampled / total->sampled, one_more = square(total->sample_variance / total->sampled);
    const double own = sample_variance + one_more, others = total->sample_variance - sample_variance + one_more;
    const double chance = square(exact / total->sampled) * (square(1 - part) * own + square(part) * others);
    const double miss = fmax(0, square(exact - total->sampled) - 9 * total->sample_variance);
    return fmin(chance + square(part) * miss, square(exact)) + square(part) * inherited;
}

static double variance_so_far(const struct estimate_sum *sum)
{
    return sum->variance + (sum->total ? variance_of_part(sum->total, sum->sampled, sum->sample_variance) : 0);
}

void estimate_sum_add(struct estimate_sum *sum, const struct stack_estimate *part, bool estimate)
{
    sum->used = true;
    sum->amount.bytes = value_add(sum->amount.bytes, part->amount.bytes);
    sum->amount.blocks = value_add(sum->amount.blocks, part->amount.blocks);
    sum->amount.reserved = value_add(sum->amount.reserved, part->amount.reserved);
    sum->amount.allocated = value_add(sum->amount.allocated, part->amount.allocated);
    sum->amount.allocations = value_add(sum->amount.allocations, part->amount.allocations);
    sum->amount.resident = value_add(sum->amount.resident, part->amount.resident);
    if (!estimate)
        return;
    sum->estimate = true;
    if (sum->total != part->total) {
        sum->variance = variance_so_far(sum);
        sum->total = part->total;
        sum->sampled = sum->sample_variance = 0;
    }
    if (is_live_sample(part->sample)) {
        sum->sampled += (double)part->sample->bytes;
        sum->sample_variance += variance_of(part->sample);
    }
}

int64_t estimate_sum_error(const struct estimate_sum *sum)
{
    return (int64_t)fmin(ceil(sqrt(variance_so_far(sum))), (double)LARGEST_VALUE);
}

/* Whether it has its own stack, or is a mapping, and so has no need of samples. */
static bool stands_alone(const struct site_usage *usage)
{
    return usage->kind == USAGE_MAPPING || (usage->kind == USAGE_HEAP && usage->stack != 0);
}

/* For usages that do not stand alone. */
static int compare_totals(const struct site_usage *a, const struct site_usage *b)
{
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return a->thread && b->thread ? strcmp(a->thread, b->thread) : !b->thread - !a->thread;
}

/* In a total, the exact usages come before the samples. */
static int compare_usages(const void *left, const void *right)
{
    const struct site_usage *a = *(struct site_usage *const *)left, *b = *(struct site_usage *const *)right;
    const int order = compare_totals(a, b);
    return order != 0 ? order : a->kind != b->kind ? (int)a->kind - (int)b->kind : (a > b) - (a < b);
}

static void merge(struct site_usage *into, struct site_usage *from)
{
    into->bytes = value_add(into->bytes, from->bytes);
    into->blocks = value_add(into->blocks, from->blocks);
    into->allocated = value_add(into->allocated, from->allocated);
    into->variance = value_add(into->variance, from->variance);
    into->allocations = value_add(into->allocations, from->allocations);
    into->untouched = value_add(into->untouched, from->untouched);
    from->bytes = from->blocks = from->allocated = from->variance = from->allocations = from->untouched = 0;
}

/* Gives out whole numbers in proportion, and rounds the running sum, so that in the end all is given. */
struct apportioner {
    int64_t exact, given;
    double weights, passed;
};

static int64_t apportion(struct apportioner *apportioner, double weight)
{
    apportioner->passed += weight;
    const int64_t before = apportioner->given;
    apportioner->given =
        apportioner->passed >= apportioner->weights
            ? apportioner->exact
            : (int64_t)round((double)apportioner->exact * (apportioner->passed / apportioner->weights));
    return apportioner->given - before;
}

static struct stack_estimate *add_part(struct stack_estimates *parts, struct site_names *names,
                                       const struct known_total *total, struct site_usage *usage)
{
    struct stack_estimate *part = &parts->items[parts->count++];
    *part = (struct stack_estimate){.total = total,
                                    .sample = usage->kind == USAGE_ESTIMATE ? usage : NULL,
                                    .row = usage->row,
                                    .function = site_names_charged_function(names, usage),
                                    .stack = usage->stack,
                                    .amount.allocated = parts->has_allocated ? bounded(usage->allocated) : UNAVAILABLE};
    return part;
}

static double weight_in_blocks(const struct site_usage *sample)
{
    return (double)larger(sample->blocks, 1);
}

/* A busy host samples seldom, or is read between a block and its sample. The block is then no other caller's. */
static bool samples_fall_short(const struct known_total *total)
{
    const double most = total->sampled + SHORTFALL_ERRORS * sqrt(total->sample_variance) + SHORTFALL_BYTES;
    return total->sampled > 0 && (double)total->usage->bytes > most;
}

/* Returns whether any of the total may belong to another function than its site's. */
static bool divide_by_samples(struct stack_estimates *parts, struct site_names *names, struct known_total *total,
                              struct site_usage **samples, size_t count)
{
    const struct site_usage *exact = total->usage;
    const uint32_t at_site = names->sites[exact->site].function;
    bool wrapped = names->functions[at_site].role >= ROLE_ALLOCATOR;
    struct apportioner bytes = {.exact = exact->bytes}, blocks = {.exact = exact->blocks};
    const bool divisible = exact->kind == USAGE_HEAP && exact->bytes > 0 && exact->bytes <= LARGEST_VALUE &&
                           exact->blocks == bounded(exact->blocks);
    for (size_t i = 0; i < count; i++) {
        wrapped |= site_names_charged_function(names, samples[i]) != at_site;
        if (divisible && is_live_sample(samples[i])) {
            bytes.weights += (double)samples[i]->bytes;
            blocks.weights += weight_in_blocks(samples[i]);
            total->sample_variance += variance_of(samples[i]);
        }
    }
    total->sampled = bytes.weights;
    if (wrapped && count > 1 && samples_fall_short(total)) {
        bytes.exact = (int64_t)bytes.weights;
        blocks.exact = (int64_t)fmin((double)blocks.exact, blocks.weights);
    }

    for (size_t i = 0; i < count; i++) {
        struct stack_estimate *part = add_part(parts, names, total, samples[i]);
        /* Where stacks are recorded, a caller whose samples have all been freed is exact from then on. */
        part->estimate =
            total->sampled > 0 && (wrapped || exact->variance > 0) && (is_live_sample(samples[i]) || !total->stackless);
        if (divisible && is_live_sample(samples[i])) {
            part->amount.bytes = apportion(&bytes, (double)samples[i]->bytes);
            part->amount.blocks = apportion(&blocks, weight_in_blocks(samples[i]));
        }
    }
    if (total->sampled > 0 && bytes.given < exact->bytes) {
        struct stack_estimate *rest = add_part(parts, names, total, total->usage);
        rest->estimate = true;
        rest->amount.bytes = exact->bytes - bytes.given;
        rest->amount.blocks = exact->blocks - blocks.given;
    }
    return wrapped;
}

/* Only samples tell whose the calls are, freed ones too. A past snapshot has not kept those, but without a wrapper the
 * calls are one function's however they are divided. */
static double weight_in_calls(const struct stack_estimate *part, bool wrapped)
{
    return (part->sample ? (double)bounded(part->sample->allocations) : 0) + !wrapped;
}

static void divide_calls(struct stack_estimate *first, const struct stack_estimate *end, bool wrapped)
{
    const struct known_total *total = first->total;
    struct apportioner calls = {.exact = total->usage->kind == USAGE_HEAP ? bounded(total->usage->allocations) : 0};
    bool shared = false;
    for (const struct stack_estimate *part = first; part < end; part++) {
        calls.weights += weight_in_calls(part, wrapped);
        shared |= part->sample && part->function != first->function;
    }
    for (struct stack_estimate *part = first; part < end; part++) {
        part->amount.allocations = calls.weights > 0 ? apportion(&calls, weight_in_calls(part, wrapped))
                                   : first->sample   ? UNAVAILABLE
                                                     : calls.exact;
        part->estimate |= shared && part->sample && part->amount.allocations > 0 && !total->stackless;
    }
}

static int64_t take_untouched(struct stack_estimate *part, int64_t most)
{
    const int64_t taken = smaller(most, bounded(part->amount.resident));
    part->amount.resident -= taken;
    return taken;
}

/* Only large blocks are measured, and nearly all of them are sampled. The parts' bytes are scaled to their total, so
 * some may not fit where the samples put them. */
static void divide_resident(struct stack_estimate *first, const struct stack_estimate *end)
{
    const struct site_usage *exact = first->total->usage;
    int64_t left = exact->kind == USAGE_HEAP ? bounded(exact->untouched) : 0;
    for (struct stack_estimate *part = first; part < end; part++) {
        part->amount.resident = part->amount.bytes;
        if (part->sample)
            left -= take_untouched(part, smaller(left, bounded(part->sample->untouched)));
    }
    struct apportioner rest = {.exact = left};
    for (const struct stack_estimate *part = first; left > 0 && part < end; part++)
        rest.weights += (double)bounded(part->amount.resident);
    for (struct stack_estimate *part = first; left > 0 && part < end; part++)
        take_untouched(part, apportion(&rest, (double)bounded(part->amount.resident)));
}

/* For the parts of one total, from `first` on, once they have their bytes. */
static void divide_other_values(struct stack_estimates *parts, struct stack_estimate *first, bool wrapped)
{
    const struct stack_estimate *end = parts->items + parts->count;
    const bool on_heap = first->total->usage->kind != USAGE_MAPPING;
    for (struct stack_estimate *part = first; part < end; part++)
        part->amount.allocations = part->amount.resident = UNAVAILABLE;
    if (!on_heap && !parts->counts_mappings)
        first->amount.blocks = first->amount.reserved = UNAVAILABLE;
    if (on_heap && parts->has_allocations)
        divide_calls(first, end, wrapped);
    if (on_heap && parts->has_resident)
        divide_resident(first, end);
}

static void add_whole(struct stack_estimates *parts, struct site_names *names, const struct known_total *total)
{
    struct site_usage *exact = total->usage;
    struct stack_estimate *whole = add_part(parts, names, total, exact);
    whole->estimate = exact->variance > 0;
    whole->amount.bytes = exact->bytes;
    whole->amount.blocks = exact->blocks;
    whole->amount.reserved = exact->kind == USAGE_MAPPING ? exact->reserved : 0;
}

/* `site_usages` are those of one total. Samples may have been read just before their blocks, and then have no
 * total. */
static void divide_total(struct stack_estimates *parts, struct site_names *names, struct known_total *total,
                         struct site_usage **site_usages, size_t count)
{
    struct site_usage *exact = total->usage;
    size_t first_sample = 0;
    for (; first_sample < count && site_usages[first_sample]->kind != USAGE_ESTIMATE; first_sample++)
        if (first_sample > 0)
            merge(exact, site_usages[first_sample]);
    struct stack_estimate *first_part = &parts->items[parts->count];
    const bool wrapped = divide_by_samples(parts, names, total, site_usages + first_sample, count - first_sample);

    const bool holds = exact->bytes != 0 || exact->blocks != 0;
    if (first_sample > 0 && total->sampled <= 0 && (holds || count == first_sample))
        add_whole(parts, names, total);
    divide_other_values(parts, first_part, wrapped);
}

/* After the recording of stacks has ended, a tag's other stacks are marked as long as any with a stack lives. */
static void note_rows_with_stacks(struct stack_estimates *parts, const struct snapshot *snapshot)
{
    const struct group *tags = &snapshot->groups[GROUP_DEFAULT];
    const char *recorded = snapshot->stacks_tag ? snapshot->stacks_tag : "";
    for (size_t row = 0; row < tags->count; row++)
        parts->has_stacks[row] =
            *recorded && (strcmp(recorded, "*") == 0 || tag_is_under(tags->rows[row].name, recorded));
    for (const struct site_usage *usage = snapshot->site_usages;
         usage < snapshot->site_usages + snapshot->site_usage_count; usage++)
        if (usage->kind == USAGE_HEAP && usage->stack != 0 && usage->blocks > 0)
            parts->has_stacks[usage->row] = true;
}

/* Those that share totals come first, sorted, and their number is returned. The others may be millions. */
static size_t put_in_order(struct site_usage **order, struct site_usage *usages, size_t count)
{
    size_t sharing = 0;
    for (size_t i = 0; i < count; i++)
        if (!stands_alone(&usages[i]))
            order[sharing++] = &usages[i];
    qsort(order, sharing, sizeof(struct site_usage *), compare_usages);
    for (size_t i = 0, placed = sharing; placed < count; i++)
        if (stands_alone(&usages[i]))
            order[placed++] = &usages[i];
    return sharing;
}

/* A past snapshot from the ring has call sites, but not what they ever allocated. */
static bool knows_allocated(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->site_usage_count; i++)
        if (snapshot->site_usages[i].allocated > 0)
            return true;
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    return !heap || heap->allocated != UNAVAILABLE;
}

void stack_estimates_divide(struct stack_estimates *parts, struct snapshot *snapshot, struct site_names *names)
{
    const size_t count = snapshot->site_usage_count;
    parts->count = parts->total_count = 0;
    if (count == 0)
        return;
    const struct group *mappers = &snapshot->groups[GROUP_PLATFORM_MODULES];
    parts->counts_mappings = mappers->count == 0 || mappers->rows[0].blocks != UNAVAILABLE;
    parts->has_allocated = knows_allocated(snapshot);
    parts->has_allocations = snapshot->has_allocations;
    parts->has_resident = snapshot->has_resident;
    XRESERVE(parts->items, parts->capacity, count);
    XRESERVE(parts->totals, parts->total_capacity, count);
    mem_reserve(&parts->order, &parts->order_capacity, count, sizeof(struct site_usage *));
    XRESERVE(parts->has_stacks, parts->row_capacity, snapshot->groups[GROUP_DEFAULT].count);
    note_rows_with_stacks(parts, snapshot);
    struct site_usage **order = parts->order;
    const size_t sharing = put_in_order(order, snapshot->site_usages, count);

    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < sharing && compare_totals(order[first], order[end]) == 0)
            end++;
        struct known_total *total = &parts->totals[parts->total_count++];
        *total = (struct known_total){.usage = order[first],
                                      .stackless = !stands_alone(order[first]) && parts->has_stacks[order[first]->row]};
        divide_total(parts, names, total, order + first, end - first);
    }
}

void stack_estimates_free(struct stack_estimates *parts)
{
    mem_free(parts->items);
    mem_free(parts->totals);
    mem_free(parts->order);
    mem_free(parts->has_stacks);
}
