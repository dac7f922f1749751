#include "attribution/function_sets.h"

#include "base/xalloc.h"
#include "snapshot/parts.h"

#include <stdlib.h>
#include <string.h>

/* A function may have a row of each kind. */
enum row_of { ROW_OF_HEAP, ROW_OF_UNSAMPLED, ROW_OF_MAPPINGS, ROWS_PER_FUNCTION };

static const char *const suffixes[ROWS_PER_FUNCTION] = {
    [ROW_OF_HEAP] = "", [ROW_OF_UNSAMPLED] = UNSAMPLED_SUFFIX, [ROW_OF_MAPPINGS] = ""};

struct function_row {
    const char *name;                     /* in the snapshot; NULL if the row is not needed */
    const struct stack_estimate *largest; /* of a nameless function's parts with a stack, or NULL */
    const char *caller;
    struct estimate_sum sum;
    uint32_t index;     /* in its set */
    size_t empty_usage; /* one more than the index of its latest function usage that holds nothing; or 0 */
};

static const char *keep_name(struct snapshot *snapshot, const char *name, const char *suffix)
{
    char *joined = xformat("%s%s", name, suffix);
    const char *kept = snapshot_text(snapshot, joined, strlen(joined));
    free(joined);
    return kept;
}

static void add_function_usage(struct snapshot *snapshot, const struct stack_estimate *part, const char *module,
                               const struct function_row *row)
{
    struct estimate_sum alone = {0};
    estimate_sum_add(&alone, part, part->estimate || part->sample);
    const struct function_usage usage = {.row = part->row,
                                         .mapping = part->total->usage->kind == USAGE_MAPPING,
                                         .estimate = part->estimate,
                                         .stackless = part->total->stackless,
                                         .module = module,
                                         .function = row->name,
                                         .caller = row->caller,
                                         .stack = part->stack,
                                         .site = part->total->usage->site,
                                         .bytes = part->amount.bytes,
                                         .blocks = part->amount.blocks,
                                         .reserved = part->amount.reserved,
                                         .allocated = part->amount.allocated,
                                         .allocations = part->amount.allocations,
                                         .resident = part->amount.resident,
                                         .error = estimate_sum_error(&alone)};
    snapshot_add_function_usage(snapshot, &usage);
}

/* Stacks that hold nothing may be millions, so a function's share a usage. */
static void add_empty_usage(struct snapshot *snapshot, const struct stack_estimate *part, const char *module,
                            struct function_row *row)
{
    struct function_usage *usage = row->empty_usage ? &snapshot->function_usages[row->empty_usage - 1] : NULL;
    if (usage && usage->row == part->row && usage->module == module) {
        usage->allocated = value_add(usage->allocated, part->amount.allocated);
        usage->allocations = value_add(usage->allocations, part->amount.allocations);
        usage->estimate |= part->estimate;
        return;
    }
    snapshot_add_function_usage(snapshot, &(struct function_usage){.row = part->row,
                                                                   .estimate = part->estimate,
                                                                   .module = module,
                                                                   .function = row->name,
                                                                   .caller = row->caller,
                                                                   .allocated = part->amount.allocated,
                                                                   .allocations = part->amount.allocations,
                                                                   .resident = part->amount.resident});
    row->empty_usage = snapshot->function_usage_count;
}

static enum row_of kind_of_row(const struct site_names *names, const struct stack_estimate *part)
{
    if (part->total->usage->kind == USAGE_MAPPING)
        return ROW_OF_MAPPINGS;
    return part->stack == 0 && names->functions[part->function].role >= ROLE_ALLOCATOR ? ROW_OF_UNSAMPLED : ROW_OF_HEAP;
}

static struct function_row *row_of_part(struct function_row *rows, const struct site_names *names,
                                        const struct stack_estimate *part)
{
    return &rows[(size_t)part->function * ROWS_PER_FUNCTION + kind_of_row(names, part)];
}

static void find_largest_parts(struct function_row *rows, const struct stack_estimates *estimates,
                               const struct site_names *names)
{
    for (size_t i = 0; i < estimates->count; i++) {
        const struct stack_estimate *part = &estimates->items[i];
        if (part->stack == 0 || !names->functions[part->function].is_nameless)
            continue;
        struct function_row *row = row_of_part(rows, names, part);
        if (!row->largest || part->amount.bytes > row->largest->amount.bytes)
            row->largest = part;
    }
}

static const char *keep_caller(struct snapshot *snapshot, struct site_names *names, const struct function_row *row)
{
    const char *caller = row->largest ? site_names_named_caller(names, row->largest->stack) : NULL;
    return caller ? keep_name(snapshot, caller, "") : NULL;
}

static void sum_by_function(struct function_row *rows, const struct stack_estimates *estimates,
                            struct site_names *names, struct snapshot *snapshot)
{
    const char **kept_modules = xalloc(names->code->module_count + 1, sizeof *kept_modules);
    for (size_t i = 0; i < estimates->count; i++) {
        const struct stack_estimate *part = &estimates->items[i];
        const bool holds = part->amount.bytes != 0 || part->amount.blocks > 0;
        const enum row_of kind = kind_of_row(names, part);
        struct function_row *row = row_of_part(rows, names, part);
        if (!row->name) {
            row->name = keep_name(snapshot, names->functions[part->function].row, suffixes[kind]);
            row->caller = keep_caller(snapshot, names, row);
        }
        if (kind != ROW_OF_MAPPINGS || !parts_is_outside_mappings(snapshot, part->row))
            estimate_sum_add(&row->sum, part, part->estimate);

        const uint32_t module = names->code->sites[part->total->usage->site].module;
        if (!kept_modules[module])
            kept_modules[module] = keep_name(snapshot, names->code->modules[module].name, "");
        const bool has_allocated = part->amount.allocations > 0 || part->amount.allocated > 0;
        if (holds || (has_allocated && names->read_options->keeps_idle_stacks))
            add_function_usage(snapshot, part, kept_modules[module], row);
        else if (has_allocated)
            add_empty_usage(snapshot, part, kept_modules[module], row);
    }
    free((void *)kept_modules);
}

static void add_row(struct snapshot *snapshot, enum group_id group, struct function_row *from, struct peaks *peaks)
{
    from->index = (uint32_t)snapshot->groups[group].count;
    struct row *row = snapshot_add_row_as(snapshot, group, from->name, ROW_TAG, BUILTIN_NONE);
    snapshot->groups[group].on = true;
    row->caller = from->caller;
    row->bytes = from->sum.amount.bytes;
    row->blocks = from->sum.amount.blocks;
    if (group == GROUP_PLATFORM_FUNCTIONS)
        row->reserved = from->sum.amount.reserved;
    else
        row->allocated = from->sum.amount.allocated;
    row->allocations = from->sum.amount.allocations;
    row->resident = from->sum.amount.resident;
    row->estimate = from->sum.estimate;
    if (row->estimate)
        row->error = estimate_sum_error(&from->sum);
    peaks_note(peaks, group, row);
}

/* A recording stores the sets as its writer named them. Only their peaks are kept, which this reader has not seen. */
static void drop_stored_set(struct snapshot *snapshot, enum group_id id, bool on, struct peaks *peaks)
{
    struct group *group = &snapshot->groups[id];
    for (size_t i = 0; i < group->count; i++)
        peaks_note(peaks, id, &group->rows[i]);
    group->count = group->rows_version = 0;
    group->on = on;
}

void function_sets_build(struct function_sets *sets, struct stack_estimates *estimates, struct site_names *names,
                         struct peaks *peaks, struct snapshot *snapshot)
{
    const size_t count = names->function_count * ROWS_PER_FUNCTION;
    XRESERVE(sets->rows, sets->capacity, count + 1);
    memset(sets->rows, 0, count * sizeof *sets->rows);
    snapshot->function_usage_count = 0;
    find_largest_parts(sets->rows, estimates, names);
    sum_by_function(sets->rows, estimates, names, snapshot);
    drop_stored_set(snapshot, GROUP_FUNCTIONS, true, peaks);
    drop_stored_set(snapshot, GROUP_PLATFORM_FUNCTIONS, snapshot->groups[GROUP_PLATFORM_MODULES].on, peaks);
    for (size_t i = 0; i < count; i++)
        if (sets->rows[i].sum.used)
            add_row(snapshot, i % ROWS_PER_FUNCTION == ROW_OF_MAPPINGS ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS,
                    &sets->rows[i], peaks);
    for (size_t i = 0; i < estimates->count; i++)
        estimates->items[i].function_row = row_of_part(sets->rows, names, &estimates->items[i])->index;
}

void function_sets_free(struct function_sets *sets)
{
    mem_free(sets->rows);
}
