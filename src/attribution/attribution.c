#include "attribution/attribution.h"

#include "attribution/rules_apply.h"
#include "base/mem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A function may have a row of each kind. */
enum row_of { ROW_OF_HEAP, ROW_OF_STACKLESS, ROW_OF_UNSAMPLED, ROW_OF_MAPPINGS, ROWS_PER_FUNCTION };

static const char *const suffixes[ROWS_PER_FUNCTION] = {[ROW_OF_HEAP] = "",
                                                        [ROW_OF_STACKLESS] = STACKLESS_SUFFIX,
                                                        [ROW_OF_UNSAMPLED] = " (callers unknown)",
                                                        [ROW_OF_MAPPINGS] = ""};

struct function_row {
    const char *name; /* in the snapshot */
    struct sum sum;
};

static const char *name_row(struct snapshot *snapshot, const char *function, const char *suffix)
{
    char *name = NULL;
    const int length = asprintf(&name, "%s%s", function, suffix);
    if (length < 0) {
        snapshot->out_of_memory = true;
        return "";
    }
    const char *kept = snapshot_text(snapshot, name, (size_t)length);
    free(name);
    return kept;
}

static void add_share(struct snapshot *snapshot, const struct stack_estimate *part, const char *module,
                      const char *function)
{
    struct sum alone = {0};
    sum_add(&alone, part, part->estimate || part->sample);
    snapshot_add_function_usage(snapshot, &(struct function_usage){.row = part->row,
                                                                   .mapping = part->total->usage->kind == USAGE_MAPPING,
                                                                   .estimate = part->estimate,
                                                                   .stackless = part->total->stackless,
                                                                   .module = module,
                                                                   .function = function,
                                                                   .stack = part->stack,
                                                                   .bytes = part->amount.bytes,
                                                                   .blocks = part->amount.blocks,
                                                                   .reserved = part->amount.reserved,
                                                                   .error = sum_error(&alone)});
}

static enum row_of kind_of_row(const struct site_names *names, const struct stack_estimate *part)
{
    if (part->total->usage->kind == USAGE_MAPPING)
        return ROW_OF_MAPPINGS;
    if (part->total->stackless)
        return ROW_OF_STACKLESS;
    return part->stack == 0 && names->functions[part->function].role >= ROLE_ALLOCATOR ? ROW_OF_UNSAMPLED : ROW_OF_HEAP;
}

/* `modules` is where the snapshot's copies of their names are noted. */
static void sum_parts(struct attribution *attribution, struct snapshot *snapshot, const char **modules)
{
    const struct site_names *names = &attribution->names;
    for (size_t i = 0; i < attribution->parts.count; i++) {
        const struct stack_estimate *part = &attribution->parts.items[i];
        const struct known_total *total = part->total;
        const bool holds = part->amount.bytes != 0 || part->amount.blocks != 0;
        if (!holds && total->stackless)
            continue;
        const enum row_of kind = kind_of_row(names, part);
        struct function_row *row = &attribution->rows[(size_t)part->function * ROWS_PER_FUNCTION + kind];
        if (!row->name)
            row->name = name_row(snapshot, names->functions[part->function].row, suffixes[kind]);
        sum_add(&row->sum, part, part->estimate);

        const uint32_t module = names->code->sites[total->usage->site].module;
        if (!modules[module])
            modules[module] = name_row(snapshot, names->code->modules[module].name, "");
        if (holds)
            add_share(snapshot, part, modules[module], row->name);
    }
}

static void add_row(struct attribution *attribution, struct snapshot *snapshot, enum group_id group,
                    const struct function_row *from)
{
    struct row *row = snapshot_add_row(snapshot, group, from->name, ROW_TAG);
    if (!row)
        return;
    snapshot->groups[group].on = true;
    row->bytes = from->sum.amount.bytes;
    row->blocks = from->sum.amount.blocks;
    if (group == GROUP_PLATFORM_FUNCTIONS)
        row->reserved = from->sum.amount.reserved;
    else
        row->allocated = from->sum.amount.allocated;
    row->estimate = from->sum.estimate;
    if (row->estimate)
        row->error = sum_error(&from->sum);
    peaks_note(&attribution->peaks, group, row);
}

/* A recording may bring the rows as they were derived then, with peaks that this reader has not seen. */
static void clear_group(struct attribution *attribution, struct snapshot *snapshot, enum group_id id, bool on)
{
    struct group *group = &snapshot->groups[id];
    for (size_t i = 0; i < group->count; i++)
        peaks_note(&attribution->peaks, id, &group->rows[i]);
    group->count = group->rows_version = 0;
    group->on = on;
}

static void derive_functions(struct attribution *attribution, struct snapshot *snapshot)
{
    const size_t count = attribution->names.function_count * ROWS_PER_FUNCTION;
    const char **modules = mem_new((attribution->names.code->module_count + 1) * sizeof *modules);
    if (modules && MEM_RESERVE(attribution->rows, attribution->row_capacity, count + 1)) {
        memset(attribution->rows, 0, count * sizeof *attribution->rows);
        snapshot->function_usage_count = 0;
        sum_parts(attribution, snapshot, modules);
        clear_group(attribution, snapshot, GROUP_FUNCTIONS, true);
        clear_group(attribution, snapshot, GROUP_PLATFORM_FUNCTIONS, snapshot->groups[GROUP_PLATFORM_MODULES].on);
        for (size_t i = 0; i < count; i++)
            if (attribution->rows[i].name)
                add_row(attribution, snapshot,
                        i % ROWS_PER_FUNCTION == ROW_OF_MAPPINGS ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS,
                        &attribution->rows[i]);
    } else {
        snapshot->out_of_memory = true;
    }
    mem_free(modules);
}

void attribution_derive(struct attribution *attribution, struct snapshot *snapshot)
{
    if (!stack_estimates_divide(&attribution->parts, snapshot, &attribution->names)) {
        snapshot->out_of_memory = true;
        return;
    }
    const bool ruled = attribution->names.read_options->rules.count > 0;
    if (ruled)
        rules_pass_move(snapshot, &attribution->parts, &attribution->names, &attribution->peaks);
    derive_functions(attribution, snapshot);
    if (ruled)
        rules_pass_move_charges(snapshot, &attribution->parts);
    site_names_warn(&attribution->names, snapshot);
}

void attribution_free(struct attribution *attribution)
{
    site_names_free(&attribution->names);
    stack_estimates_free(&attribution->parts);
    peaks_free(&attribution->peaks);
    mem_free(attribution->rows);
}
