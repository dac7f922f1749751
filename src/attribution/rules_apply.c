#include "attribution/rules_apply.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "snapshot/parts.h"

#include <stdlib.h>
#include <string.h>

#define BEFORE_RULES "(before rules)"
#define NO_ROW NO_PARENT

static uint32_t find_row(const struct group *group, const char *name, size_t length)
{
    for (uint32_t i = 0; i < group->count; i++)
        if (strncmp(group->rows[i].name, name, length) == 0 && !group->rows[i].name[length])
            return i;
    return NO_ROW;
}

static uint32_t find_untagged(const struct snapshot *snapshot, enum group_id group)
{
    const struct row *row = snapshot_builtin(snapshot, group, BUILTIN_UNTAGGED);
    return row ? (uint32_t)(row - snapshot->groups[group].rows) : NO_ROW;
}

/* A new row starts at `initial` in each column that Untagged has. */
static uint32_t provide_row(struct snapshot *snapshot, enum group_id group, const char *name, size_t length,
                            int64_t initial)
{
    const uint32_t found = find_row(&snapshot->groups[group], name, length);
    if (found != NO_ROW)
        return found;
    struct row *row = snapshot_add_row(snapshot, group, snapshot_text(snapshot, name, length), ROW_TAG);
    const struct row *untagged = snapshot_builtin(snapshot, group, BUILTIN_UNTAGGED);
    row->bytes = untagged->bytes == UNAVAILABLE ? UNAVAILABLE : initial;
    row->blocks = untagged->blocks == UNAVAILABLE ? UNAVAILABLE : initial;
    row->reserved = untagged->reserved == UNAVAILABLE ? UNAVAILABLE : initial;
    row->allocated = untagged->allocated == UNAVAILABLE ? UNAVAILABLE : initial;
    row->allocations = untagged->allocations == UNAVAILABLE ? UNAVAILABLE : initial;
    row->resident = untagged->resident == UNAVAILABLE ? UNAVAILABLE : initial;
    if (group == GROUP_DEFAULT)
        row->summary = snapshot_text(snapshot, name, strcspn(name, "/"));
    return (uint32_t)snapshot->groups[group].count - 1;
}

static uint32_t provide_path(struct snapshot *snapshot, enum group_id group, const char *path, int64_t initial)
{
    uint32_t parent = NO_PARENT;
    for (const char *end = path;; end++) {
        end += strcspn(end, "/");
        const size_t before = snapshot->groups[group].count;
        const uint32_t row = provide_row(snapshot, group, path, (size_t)(end - path), initial);
        if (row == before)
            snapshot->groups[group].rows[row].parent = parent;
        if (!*end)
            return row;
        parent = row;
    }
}

/* With its ancestors. Where Android's rows take the tag's name, it gets the suffix, as the program's own tag does. */
static uint32_t provide_tag(struct snapshot *snapshot, enum group_id group, const char *tag, int64_t initial)
{
    const size_t top = strcspn(tag, "/");
    const bool taken = builtin_row_is_android(builtin_row_named(group, tag, builtin_row_strip_suffixes(tag, top))) &&
                       snapshot_is_android(snapshot);
    char *path = xformat("%.*s%s%s", (int)top, tag, taken ? BUILTIN_ROW_TAG_SUFFIX : "", tag + top);
    const uint32_t row = provide_path(snapshot, group, path, initial);
    free(path);
    return row;
}

static uint32_t provide_summary(struct snapshot *snapshot, uint32_t tag, int64_t initial)
{
    const char *summary = snapshot->groups[GROUP_DEFAULT].rows[tag].summary;
    return summary ? provide_row(snapshot, GROUP_SUMMARY, summary, strlen(summary), initial) : NO_ROW;
}

/* The work on one of Default, Summary and Platform. */
struct rule_context {
    struct snapshot *snapshot;
    enum group_id group;
    uint32_t untagged;
    uint32_t *row_of_rule;     /* NO_ROW until it is needed */
    struct estimate_sum *sums; /* by row: what it gains, and for Untagged what it keeps */
    size_t sum_capacity;
    struct estimate_sum moved;
};

static uint32_t row_of_rule(struct rule_context *context, const struct rules *rules, size_t rule)
{
    struct snapshot *snapshot = context->snapshot;
    if (rule == NO_RULE || !rules->items[rule].tag)
        return context->untagged;
    uint32_t *row = &context->row_of_rule[rule];
    if (*row == NO_ROW) {
        const bool summary = context->group == GROUP_SUMMARY;
        *row = provide_tag(snapshot, summary ? GROUP_DEFAULT : context->group, rules->items[rule].tag, 0);
        *row = summary ? provide_summary(snapshot, *row, 0) : *row;
    }
    XRESERVE(context->sums, context->sum_capacity, snapshot->groups[context->group].count);
    return *row != NO_ROW ? *row : context->untagged;
}

static size_t earlier_rule(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t rule_of_total(const struct site_names *names, const struct site_usage *usage)
{
    const struct rules *rules = &names->read_options->rules;
    const char *module = names->code->modules[names->code->sites[usage->site].module].name;
    return earlier_rule(rules_match(rules, RULE_MODULE, module),
                        usage->thread ? rules_match(rules, RULE_THREAD, usage->thread) : NO_RULE);
}

const char *rules_tag_of(struct site_names *names, const struct site_usage *usage)
{
    const size_t by_function = names->functions[site_names_charged_function(names, usage)].rule;
    const size_t rule = earlier_rule(rule_of_total(names, usage), by_function);
    return rule == NO_RULE ? NULL : names->read_options->rules.items[rule].tag;
}

static void sum_parts(struct rule_context *context, struct stack_estimates *parts, const struct site_names *names)
{
    const struct rules *rules = &names->read_options->rules;
    const size_t first_function_rule = rules_match(rules, RULE_FUNCTION, NULL);
    const bool mappings = context->group == GROUP_PLATFORM;
    const uint32_t from = find_untagged(context->snapshot, mappings ? GROUP_PLATFORM : GROUP_DEFAULT);
    const struct known_total *total = NULL;
    size_t known_total_rule = NO_RULE;
    for (struct stack_estimate *part = parts->items; part < parts->items + parts->count; part++) {
        const struct site_usage *usage = part->total->usage;
        if (usage->row != from || (usage->kind == USAGE_MAPPING) != mappings)
            continue;
        if (total != part->total)
            known_total_rule = rule_of_total(names, usage);
        total = part->total;

        /* Whichever function it belongs to, a rule on its module or thread may be sure to win. */
        const bool estimate = part->estimate && first_function_rule < known_total_rule;
        const size_t rule = earlier_rule(known_total_rule, names->functions[part->function].rule);
        if (rule != NO_RULE)
            rules->items[rule].used = true;
        const uint32_t to = row_of_rule(context, rules, rule);
        for (uint32_t row = to; row != NO_PARENT; row = context->snapshot->groups[context->group].rows[row].parent)
            estimate_sum_add(&context->sums[row], part, estimate);
        if (to != context->untagged)
            estimate_sum_add(&context->moved, part, false);
        if (context->group != GROUP_SUMMARY)
            part->row = to;
    }
}

static void shift(struct row *row, const struct usage_amount *amount, int64_t (*operation)(int64_t, int64_t))
{
    row->bytes = operation(row->bytes, amount->bytes);
    row->blocks = operation(row->blocks, amount->blocks);
    row->reserved = operation(row->reserved, amount->reserved);
    row->allocated = operation(row->allocated, amount->allocated);
    row->allocations = operation(row->allocations, amount->allocations);
    row->resident = operation(row->resident, amount->resident);
}

static void change_rows(const struct rule_context *context, struct peaks *peaks)
{
    struct group *group = &context->snapshot->groups[context->group];
    struct row *untagged = &group->rows[context->untagged];
    const bool apportioned = context->group == GROUP_PLATFORM && untagged->estimate;
    const int64_t movable = context->group != GROUP_PLATFORM && !untagged->derived ? untagged->peak : UNAVAILABLE;
    if (context->moved.used) {
        untagged->peak_bound = movable;
        shift(untagged, &context->moved.amount, value_subtract);
        untagged->peak = UNAVAILABLE; /* the host's peak includes what has been moved */
    }
    for (uint32_t i = 0; i < group->count && i < context->sum_capacity; i++) {
        struct row *row = &group->rows[i];
        const struct estimate_sum *sum = &context->sums[i];
        if (row != untagged && sum->used) {
            shift(row, &sum->amount, value_add);
            row->estimate |= apportioned;
            row->peak_bound = row->derived ? UNAVAILABLE : value_add(bounded(row->peak), movable);
        }
        if (sum->estimate && context->moved.used) {
            row->estimate = true;
            row->error = larger(row->error, estimate_sum_error(sum));
        }
        row->derived |= row->kind == ROW_TAG && (row->peak == UNAVAILABLE || (row != untagged && sum->used));
        if (row->kind == ROW_TAG)
            peaks_note(peaks, context->group, row);
    }
}

static void move_group(struct snapshot *snapshot, enum group_id group, struct stack_estimates *parts,
                       const struct site_names *names, struct peaks *peaks)
{
    const struct rules *rules = &names->read_options->rules;
    struct rule_context context = {.snapshot = snapshot, .group = group, .untagged = find_untagged(snapshot, group)};
    if (context.untagged == NO_ROW || (group == GROUP_SUMMARY && find_untagged(snapshot, GROUP_DEFAULT) == NO_ROW))
        return;
    context.row_of_rule = xalloc(rules->count, sizeof *context.row_of_rule);
    XRESERVE(context.sums, context.sum_capacity, snapshot->groups[group].count);
    /* On the heap, a rule that matches nothing shows as an empty row. */
    for (size_t rule = 0; rule < rules->count; rule++) {
        context.row_of_rule[rule] = NO_ROW;
        if (group != GROUP_PLATFORM)
            row_of_rule(&context, rules, rule);
    }
    sum_parts(&context, parts, names);
    change_rows(&context, peaks);
    if (group == GROUP_PLATFORM && context.moved.used)
        parts_mirror_mappings(snapshot);
    free(context.row_of_rule);
    mem_free(context.sums);
}

void rules_apply_to_rows(struct snapshot *snapshot, struct stack_estimates *parts, const struct site_names *names,
                         struct peaks *peaks)
{
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_PLATFORM; group++)
        move_group(snapshot, group, parts, names, peaks);
}

/* What one total's parts in `row` come to, as a site usage. */
static struct site_usage part_in_row(const struct stack_estimate *first, const struct stack_estimate *end, uint32_t row)
{
    struct estimate_sum sum = {0};
    for (const struct stack_estimate *part = first; part < end; part++)
        if (part->row == row)
            estimate_sum_add(&sum, part, part->estimate);
    struct site_usage in_row = *first->total->usage;
    in_row.row = row;
    in_row.bytes = sum.amount.bytes;
    in_row.blocks = sum.amount.blocks;
    in_row.allocations = bounded(sum.amount.allocations);
    in_row.untouched = bounded(value_subtract(sum.amount.bytes, sum.amount.resident));
    in_row.variance = sum.estimate && in_row.bytes > 0 ? variance_of_error(estimate_sum_error(&sum)) : 0;
    return in_row;
}

static bool any_in_row(const struct stack_estimate *first, const struct stack_estimate *end, uint32_t row)
{
    while (first < end && first->row != row)
        first++;
    return first < end;
}

/* The total's own usage goes to the row of its last part, and each other row gets a new usage in `added`. */
static void split_total(const struct stack_estimate *first, const struct stack_estimate *end, struct snapshot *added)
{
    struct site_usage *exact = first->total->usage;
    const uint32_t last_row = end[-1].row;
    bool split = false;
    for (const struct stack_estimate *part = first; part < end; part++) {
        if (part->row == last_row || exact->kind == USAGE_ESTIMATE || any_in_row(first, part, part->row))
            continue;
        const struct site_usage in_row = part_in_row(part, end, part->row);
        snapshot_add_site_usage(added, &in_row);
        split = true;
    }
    if (split)
        *exact = part_in_row(first, end, last_row);
    exact->row = last_row;
    for (const struct stack_estimate *part = first; part < end; part++)
        if (part->sample)
            part->sample->row = part->row;
}

void rules_apply_to_site_usages(struct snapshot *snapshot, const struct stack_estimates *parts)
{
    struct snapshot added = {0}; /* adding to the snapshot itself could move its site usages */
    for (size_t first = 0, end = 1; first < parts->count; first = end++) {
        while (end < parts->count && parts->items[end].total == parts->items[first].total)
            end++;
        split_total(&parts->items[first], &parts->items[end], &added);
    }
    for (size_t i = 0; i < added.site_usage_count; i++)
        snapshot_add_site_usage(snapshot, &added.site_usages[i]);
    snapshot_free(&added);
}

/* Renames Untagged, and adds an unavailable Untagged in its place. False if it held nothing. */
static bool set_aside(struct snapshot *snapshot, enum group_id group)
{
    const uint32_t untagged = find_untagged(snapshot, group);
    if (untagged == NO_ROW || snapshot->groups[group].rows[untagged].bytes <= 0)
        return false;
    snapshot_add_builtin(snapshot, group, BUILTIN_UNTAGGED);
    struct row *before = &snapshot->groups[group].rows[untagged];
    snapshot->groups[group].rows[snapshot->groups[group].count - 1].summary = before->summary;
    before->name = BEFORE_RULES;
    before->builtin = BUILTIN_NONE;
    before->summary = before->summary ? BEFORE_RULES : NULL;
    return true;
}

void rules_apply_without_sites(struct snapshot *snapshot, const struct rules *rules)
{
    const bool heap = set_aside(snapshot, GROUP_DEFAULT) && set_aside(snapshot, GROUP_SUMMARY);
    const bool mappings = set_aside(snapshot, GROUP_PLATFORM);
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        if (rule->tag && heap)
            provide_summary(snapshot, provide_tag(snapshot, GROUP_DEFAULT, rule->tag, UNAVAILABLE), UNAVAILABLE);
        if (rule->tag && mappings)
            provide_tag(snapshot, GROUP_PLATFORM, rule->tag, UNAVAILABLE);
    }
}
