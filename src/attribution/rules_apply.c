#include "attribution/rules_apply.h"

#include "base/mem.h"
#include "segment/section_cache.h"

#include <string.h>

#define UNTAGGED "Untagged"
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
    return find_row(&snapshot->groups[group], UNTAGGED, strlen(UNTAGGED));
}

/* A row that is new has the figure `initial` wherever Untagged has one. */
static uint32_t provide_row(struct snapshot *snapshot, enum group_id group, const char *name, size_t length,
                            int64_t initial)
{
    const uint32_t found = find_row(&snapshot->groups[group], name, length);
    if (found != NO_ROW)
        return found;
    struct row *row = snapshot_add_row(snapshot, group, snapshot_text(snapshot, name, length), ROW_TAG);
    if (!row)
        return NO_ROW;
    const struct row *untagged = snapshot_find(snapshot, group, UNTAGGED);
    row->bytes = untagged->bytes == UNAVAILABLE ? UNAVAILABLE : initial;
    row->blocks = untagged->blocks == UNAVAILABLE ? UNAVAILABLE : initial;
    row->reserved = untagged->reserved == UNAVAILABLE ? UNAVAILABLE : initial;
    row->allocated = untagged->allocated == UNAVAILABLE ? UNAVAILABLE : initial;
    if (group == GROUP_DEFAULT)
        row->summary = snapshot_text(snapshot, name, strcspn(name, "/"));
    return (uint32_t)snapshot->groups[group].count - 1;
}

/* With its ancestors. */
static uint32_t provide_tag(struct snapshot *snapshot, enum group_id group, const char *tag, int64_t initial)
{
    uint32_t parent = NO_PARENT;
    for (const char *end = tag;; end++) {
        end += strcspn(end, "/");
        const size_t before = snapshot->groups[group].count;
        const uint32_t row = provide_row(snapshot, group, tag, (size_t)(end - tag), initial);
        if (row == before)
            snapshot->groups[group].rows[row].parent = parent;
        if (row == NO_ROW || !*end)
            return row;
        parent = row;
    }
}

static uint32_t provide_summary(struct snapshot *snapshot, uint32_t tag, int64_t initial)
{
    const char *summary = tag == NO_ROW ? NULL : snapshot->groups[GROUP_DEFAULT].rows[tag].summary;
    return summary ? provide_row(snapshot, GROUP_SUMMARY, summary, strlen(summary), initial) : NO_ROW;
}

/* The work on one of Default, Summary and Platform. */
struct transfer {
    struct snapshot *snapshot;
    enum group_id group;
    uint32_t untagged;
    uint32_t *row_of_rule; /* NO_ROW until it is needed */
    struct sum *sums;      /* by row: what it gains, and for Untagged what it keeps */
    size_t sum_capacity;
    struct sum moved;
};

static uint32_t row_of_rule(struct transfer *transfer, const struct rules *rules, size_t rule)
{
    struct snapshot *snapshot = transfer->snapshot;
    if (rule == NO_RULE || !rules->items[rule].tag)
        return transfer->untagged;
    uint32_t *row = &transfer->row_of_rule[rule];
    if (*row == NO_ROW) {
        const bool summary = transfer->group == GROUP_SUMMARY;
        *row = provide_tag(snapshot, summary ? GROUP_DEFAULT : transfer->group, rules->items[rule].tag, 0);
        *row = summary ? provide_summary(snapshot, *row, 0) : *row;
    }
    if (*row != NO_ROW && MEM_RESERVE(transfer->sums, transfer->sum_capacity, snapshot->groups[transfer->group].count))
        return *row;
    snapshot->out_of_memory = true;
    return transfer->untagged;
}

static size_t earlier_rule(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t rule_of_pool(const struct names *names, const struct charge *charge)
{
    const struct rules *rules = &names->lens->rules;
    const char *module = names->code->modules[names->code->sites[charge->site].module].name;
    return earlier_rule(rules_match(rules, RULE_MODULE, module),
                        charge->thread ? rules_match(rules, RULE_THREAD, charge->thread) : NO_RULE);
}

static void sum_portions(struct transfer *transfer, struct portions *portions, const struct names *names)
{
    const struct rules *rules = &names->lens->rules;
    const size_t first_function_rule = rules_match(rules, RULE_FUNCTION, NULL);
    const bool mappings = transfer->group == GROUP_PLATFORM;
    const uint32_t from = find_untagged(transfer->snapshot, mappings ? GROUP_PLATFORM : GROUP_DEFAULT);
    const struct pool *pool = NULL;
    size_t pool_rule = NO_RULE;
    for (struct portion *portion = portions->items; portion < portions->items + portions->count; portion++) {
        const struct charge *charge = portion->pool->charge;
        if (charge->row != from || (charge->kind == CHARGE_MAPPING) != mappings)
            continue;
        if (pool != portion->pool)
            pool_rule = rule_of_pool(names, charge);
        pool = portion->pool;

        /* Whichever function it belongs to, a rule on its module or thread may be sure to win. */
        const bool estimate = portion->estimate && first_function_rule < pool_rule;
        const size_t rule = earlier_rule(pool_rule, names->functions[portion->function].rule);
        if (rule != NO_RULE)
            rules->items[rule].used = true;
        const uint32_t to = row_of_rule(transfer, rules, rule);
        for (uint32_t row = to; row != NO_PARENT; row = transfer->snapshot->groups[transfer->group].rows[row].parent)
            sum_add(&transfer->sums[row], portion, estimate);
        if (to != transfer->untagged)
            sum_add(&transfer->moved, portion, false);
        if (transfer->group != GROUP_SUMMARY)
            portion->row = to;
    }
}

static int64_t shifted(int64_t figure, int64_t change, int sign)
{
    return figure_plus(figure, change == UNAVAILABLE ? change : sign * change);
}

static void shift(struct row *row, const struct amount *amount, int sign)
{
    row->bytes = shifted(row->bytes, amount->bytes, sign);
    row->blocks = shifted(row->blocks, amount->blocks, sign);
    row->reserved = shifted(row->reserved, amount->reserved, sign);
    row->allocated = shifted(row->allocated, amount->allocated, sign);
}

static void change_rows(const struct transfer *transfer, struct peaks *peaks)
{
    struct group *group = &transfer->snapshot->groups[transfer->group];
    struct row *untagged = &group->rows[transfer->untagged];
    const bool apportioned = transfer->group == GROUP_PLATFORM && untagged->estimate;
    if (transfer->moved.used) {
        shift(untagged, &transfer->moved.amount, -1);
        untagged->peak = UNAVAILABLE; /* the host's includes what has been moved */
    }
    for (uint32_t i = 0; i < group->count && i < transfer->sum_capacity; i++) {
        struct row *row = &group->rows[i];
        const struct sum *sum = &transfer->sums[i];
        if (row != untagged && sum->used) {
            shift(row, &sum->amount, 1);
            row->estimate |= apportioned;
        }
        if (sum->estimate && transfer->moved.used) {
            row->estimate = true;
            row->error = larger(row->error, sum_error(sum));
        }
        row->derived |= row->kind == ROW_TAG && (row->peak == UNAVAILABLE || (row != untagged && sum->used));
        if (row->kind == ROW_TAG)
            peaks_note(peaks, transfer->group, row);
    }
}

static void move_group(struct snapshot *snapshot, enum group_id group, struct portions *portions,
                       const struct names *names, struct peaks *peaks)
{
    const struct rules *rules = &names->lens->rules;
    struct transfer transfer = {.snapshot = snapshot, .group = group, .untagged = find_untagged(snapshot, group)};
    if (transfer.untagged == NO_ROW || (group == GROUP_SUMMARY && find_untagged(snapshot, GROUP_DEFAULT) == NO_ROW))
        return;
    transfer.row_of_rule = mem_new(rules->count * sizeof *transfer.row_of_rule);
    if (transfer.row_of_rule && MEM_RESERVE(transfer.sums, transfer.sum_capacity, snapshot->groups[group].count)) {
        /* On the heap, a rule that matches nothing shows as an empty row. */
        for (size_t rule = 0; rule < rules->count; rule++) {
            transfer.row_of_rule[rule] = NO_ROW;
            if (group != GROUP_PLATFORM)
                row_of_rule(&transfer, rules, rule);
        }
        sum_portions(&transfer, portions, names);
        change_rows(&transfer, peaks);
    } else {
        snapshot->out_of_memory = true;
    }
    mem_free(transfer.row_of_rule);
    mem_free(transfer.sums);
}

void ruling_move(struct snapshot *snapshot, struct portions *portions, const struct names *names, struct peaks *peaks)
{
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_PLATFORM; group++)
        move_group(snapshot, group, portions, names, peaks);
}

/* What one pool's portions in `row` come to, as a charge. */
static struct charge part_in_row(const struct portion *first, const struct portion *end, uint32_t row)
{
    struct sum sum = {0};
    for (const struct portion *portion = first; portion < end; portion++)
        if (portion->row == row)
            sum_add(&sum, portion, portion->estimate);
    struct charge part = *first->pool->charge;
    part.row = row;
    part.bytes = sum.amount.bytes;
    part.blocks = sum.amount.blocks;
    part.variance = sum.estimate && part.bytes > 0 ? variance_of_error(sum_error(&sum)) : 0;
    return part;
}

static bool any_in_row(const struct portion *first, const struct portion *end, uint32_t row)
{
    while (first < end && first->row != row)
        first++;
    return first < end;
}

/* The pool's own charge goes with the last portion, which is the whole where there is one. */
static void split_pool(const struct portion *first, const struct portion *end, struct snapshot *further)
{
    struct charge *exact = first->pool->charge;
    const uint32_t last_row = end[-1].row;
    bool split = false;
    for (const struct portion *portion = first; portion < end; portion++) {
        if (portion->row == last_row || first->pool->sampled <= 0 || any_in_row(first, portion, portion->row))
            continue;
        const struct charge part = part_in_row(portion, end, portion->row);
        snapshot_add_charge(further, &part);
        split = true;
    }
    if (split)
        *exact = part_in_row(first, end, last_row);
    exact->row = last_row;
    for (const struct portion *portion = first; portion < end; portion++)
        if (portion->sample)
            portion->sample->row = portion->row;
}

void ruling_move_charges(struct snapshot *snapshot, const struct portions *portions)
{
    struct snapshot further = {0}; /* adding to the snapshot itself could move its charges */
    for (size_t first = 0, end = 1; first < portions->count; first = end++) {
        while (end < portions->count && portions->items[end].pool == portions->items[first].pool)
            end++;
        split_pool(&portions->items[first], &portions->items[end], &further);
    }
    for (size_t i = 0; i < further.charge_count; i++)
        snapshot_add_charge(snapshot, &further.charges[i]);
    snapshot->out_of_memory |= further.out_of_memory;
    snapshot_free(&further);
}

/* Returns whether there was anything to set aside. */
static bool set_aside(struct snapshot *snapshot, enum group_id group)
{
    const uint32_t untagged = find_untagged(snapshot, group);
    if (untagged == NO_ROW || snapshot->groups[group].rows[untagged].bytes <= 0 ||
        !snapshot_add_row(snapshot, group, UNTAGGED, ROW_TAG))
        return false;
    struct row *before = &snapshot->groups[group].rows[untagged];
    snapshot->groups[group].rows[snapshot->groups[group].count - 1].summary = before->summary;
    before->name = BEFORE_RULES;
    before->summary = before->summary ? BEFORE_RULES : NULL;
    return true;
}

void ruling_withhold(struct snapshot *snapshot, const struct rules *rules)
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
