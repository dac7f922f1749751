#include "cpu/cpu_tables.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/plural.h"
#include "frames/tables/per_second.h"
#include "snapshot/format.h"

#define WINDOW (5 * SECOND)

/* A function has a row if it takes one part in so many of the time, and a thread if it works for several parts. */
enum { LEAST_SHARE = 1000, BUSY_THREAD = 5, BRIEF_FUNCTIONS = 8 };

/* In the sums of functions, which use a tally's kinds for their columns. */
#define OWN ACTIVITY_RUNNING
#define INCLUSIVE ACTIVITY_ALL_ON_PROCESSOR

struct builder {
    const struct activity_log *log;
    const struct activity *activity;
    enum cpu_view view;
    double divisor;
    int64_t least;
    struct tally threads; /* that have rows, in their order */
    size_t idle_threads;
    struct tally waits; /* in a flat list, the runtime's nodes that threads were blocked in, largest first */
    struct tally sums;  /* by node in a tree, and else by function */
};

struct activity cpu_window(const struct activity_log *log, int64_t until, bool is_whole)
{
    const struct stretch *last =
        log->open || log->stretch_count == 0 ? log->open : log->stretches[log->stretch_count - 1];
    until = larger(smaller(until, last ? last->end : 0), 0); /* sampling may have stopped */
    return activity_between(log, is_whole ? 0 : until - WINDOW, until, true);
}

static void set(const struct builder *builder, struct table_row *row, size_t column, int64_t time)
{
    table_estimate(row, column, (double)time / builder->divisor);
}

static struct table head_of(const struct builder *builder, const char *name, const char *title)
{
    return (struct table){.name = name,
                          .title = title,
                          .description = builder->activity->frames > 0 ? "per frame" : PER_SECOND,
                          .order = TABLE_AS_ADDED,
                          .window = {.length = builder->activity->length, .scope = "thread"}};
}

static void add_threads(struct tables *tables, const struct builder *builder)
{
    const struct activity *activity = builder->activity;
    struct table head = head_of(builder, "cpu", "CPU");
    head.row_title = "THREAD";
    head.columns = activity_state_columns;
    head.column_count = ACTIVITY_STATE_COUNT;
    struct table *table = tables_add(tables, &head);
    const size_t idle = builder->idle_threads;
    for (size_t i = 0; i < builder->threads.count; i++) {
        const uint32_t thread = builder->threads.items[i].key.thread;
        struct table_row *row = TABLE_ADD_ROW(table, .name = builder->log->threads[thread],
                                              .severity = thread == activity->thread ? TABLE_STRONG : TABLE_PLAIN);
        for (enum activity_kind state = 0; state < ACTIVITY_STATE_COUNT; state++)
            set(builder, row, state, activity_total(activity, thread, state));
    }
    struct text caption = text_format("Estimated from samples over %s", format_time_in_words(activity->length).text);
    if (activity->frames > 0)
        text_append(&caption, " and %s frame%s", format_count(activity->frames).text, plural(activity->frames));
    if (idle > 0)
        text_append(&caption, "; %zu more thread%s idle", idle, idle == 1 ? " is" : "s are");
    table_say(table, "%s.", activity->length > 0 ? caption.text : "There are no samples of this time");
    if (*builder->log->lack.text)
        table_say(table, "%s", builder->log->lack.text);
}

/* The runtime's waits are all alike, so the time belongs to whoever called them. */
static void add_wait(struct builder *builder, struct tally_item item)
{
    const struct activity_log *log = builder->log;
    uint32_t caller = item.key.stack, wait = 0;
    for (; caller != 0 && activity_function_of(log, caller)->is_runtime; caller = log->nodes[caller].caller)
        wait = caller;
    if (caller != 0 && wait != 0)
        tally_add(&builder->waits, (struct tally_key){item.key.thread, .stack = wait}, item.amount);
    item.key.stack = caller != 0 ? caller : item.key.stack;
    tally_add_items(&builder->sums, &item, 1);
}

/* "in usleep", or NULL. */
static const char *wait_note(struct table *table, const struct builder *builder, uint32_t thread, uint32_t function)
{
    const struct activity_log *log = builder->log;
    for (size_t i = 0; i < builder->waits.count; i++) {
        const struct tally_key wait = builder->waits.items[i].key;
        if (wait.thread == thread && log->nodes[log->nodes[wait.stack].caller].function == function)
            return table_format(table, "in %s", activity_function_of(log, wait.stack)->name);
    }
    return NULL;
}

/* A function that calls itself counts once. */
static bool is_outermost_call(const struct activity_log *log, uint32_t node)
{
    uint32_t caller = log->nodes[node].caller;
    while (caller != 0 && log->nodes[caller].function != log->nodes[node].function)
        caller = log->nodes[caller].caller;
    return caller == 0;
}

static void sum_by_node(struct builder *builder)
{
    const struct tally *stacks = &builder->activity->stacks;
    for (size_t i = 0; i < stacks->count; i++) {
        struct tally_item item = stacks->items[i];
        if (item.key.kind > ACTIVITY_BLOCKED ||
            tally_get(&builder->threads, (struct tally_key){.thread = item.key.thread}) == 0)
            continue;
        if (item.key.kind == ACTIVITY_BLOCKED && builder->view != CPU_VIEW_TREE) {
            add_wait(builder, item);
            continue;
        }
        if (item.key.kind != ACTIVITY_BLOCKED) {
            tally_add(&builder->sums, (struct tally_key){item.key.thread, OWN, item.key.stack}, item.amount);
            item.key.kind = INCLUSIVE;
        }
        activity_add_to_callers(&builder->sums, builder->log, item);
    }
}

/* The calls that start every thread say nothing, and would only push the rest down or to the right. The outermost
 * is the program's entry point, which has no name if that is stripped. */
static bool is_thread_start(const struct activity_log *log, uint32_t node)
{
    for (; log->nodes[node].caller != 0; node = log->nodes[node].caller)
        if (!activity_function_of(log, node)->is_runtime)
            return false;
    return true;
}

static bool is_left_out(const struct builder *builder, uint32_t thread, uint32_t node)
{
    return is_thread_start(builder->log, node) &&
           tally_get(&builder->activity->stacks, (struct tally_key){thread, ACTIVITY_RUNNING, node}) < builder->least;
}

static void sum_by_function(struct builder *builder)
{
    struct tally by_node = builder->sums;
    builder->sums = (struct tally){0};
    for (size_t i = 0; i < by_node.count; i++) {
        struct tally_item item = by_node.items[i];
        const bool counts = item.key.kind != INCLUSIVE || (is_outermost_call(builder->log, item.key.stack) &&
                                                           !is_left_out(builder, item.key.thread, item.key.stack));
        item.key.stack = builder->log->nodes[item.key.stack].function;
        tally_add(&builder->sums, item.key, counts ? item.amount : 0);
    }
    tally_free(&by_node);
}

static int64_t sum_of(const struct builder *builder, uint32_t thread, uint32_t id, enum activity_kind column)
{
    return tally_get(&builder->sums, (struct tally_key){thread, column, id});
}

enum { COLUMN_OWN, COLUMN_INCLUSIVE, COLUMN_BLOCKED };

static const struct table_column flat_columns[] = {
    [COLUMN_OWN] = {"exclusive", "EXC", TABLE_TIME, .importance = 3, .sums = true},
    [COLUMN_INCLUSIVE] = {"inclusive", "INC", TABLE_TIME, .importance = 2},
    [COLUMN_BLOCKED] = {"blocked", "BLOCKED", TABLE_TIME, .importance = 1, .sums = true},
};

static const struct table_column tree_columns[] = {
    [COLUMN_OWN] = {"exclusive", "EXC", TABLE_TIME, .importance = 1},
    [COLUMN_INCLUSIVE] = {"inclusive", "INC", TABLE_TIME, .importance = 3, .sums = true},
    [COLUMN_BLOCKED] = {"blocked", "BLOCKED", TABLE_TIME, .importance = 2, .sums = true},
};

static void set_cells(const struct builder *builder, struct table_row *row, int64_t own, int64_t inclusive,
                      int64_t blocked)
{
    const int64_t times[] = {[COLUMN_OWN] = own, [COLUMN_INCLUSIVE] = inclusive, [COLUMN_BLOCKED] = blocked};
    for (size_t column = 0; column < COUNT_OF(times); column++)
        if (times[column] > 0)
            set(builder, row, column, times[column]);
}

static struct table_row *add_function(const struct builder *builder, const struct table_row *parent, uint32_t thread,
                                      uint32_t id)
{
    const struct activity_log *log = builder->log;
    const struct activity_function *function =
        builder->view == CPU_VIEW_TREE ? activity_function_of(log, id) : &log->functions[id];
    struct table_row *row = TABLE_ADD_ROW(parent->table, .name = function->name, .parent = parent,
                                          .note = wait_note(parent->table, builder, thread, id));
    set_cells(builder, row, sum_of(builder, thread, id, OWN), sum_of(builder, thread, id, INCLUSIVE),
              sum_of(builder, thread, id, ACTIVITY_BLOCKED));
    return row;
}

/* Each of the thread's ids that earns a row, with the time that it is ranked by. In a flat list that is the function's
 * own, and its callees' only breaks ties. The caller frees it. */
static struct tally weigh(const struct builder *builder, uint32_t thread)
{
    struct tally weights = {0};
    for (size_t i = 0; i < builder->sums.count; i++) {
        const struct tally_key key = builder->sums.items[i].key, id = {.stack = key.stack};
        if (key.thread != thread || key.stack == 0 || tally_get(&weights, id) > 0)
            continue;
        const int64_t blocked = sum_of(builder, thread, key.stack, ACTIVITY_BLOCKED);
        const int64_t whole = sum_of(builder, thread, key.stack, INCLUSIVE) + blocked;
        const int64_t own = sum_of(builder, thread, key.stack, OWN) + blocked;
        if (whole >= builder->least)
            tally_add(&weights, id, builder->view == CPU_VIEW_TREE ? whole : own + whole / LEAST_SHARE + 1);
    }
    return weights;
}

static void add_tree_row(const struct builder *builder, const struct table_row *top, uint32_t thread, uint32_t node,
                         struct tally *rows)
{
    const struct activity_log *log = builder->log;
    if (is_left_out(builder, thread, node))
        return;
    const int64_t above = tally_get(rows, (struct tally_key){.stack = log->nodes[node].caller});
    const struct table_row *row = add_function(builder, above > 0 ? top->table->rows[above] : top, thread, node);
    tally_add(rows, (struct tally_key){.stack = node}, row->index);
}

static void add_stackless_time(const struct builder *builder, const struct table_row *top, uint32_t thread)
{
    const struct tally *stacks = &builder->activity->stacks;
    const int64_t in_kernel = tally_get(stacks, (struct tally_key){thread, ACTIVITY_KERNEL, 0});
    const int64_t running = tally_get(stacks, (struct tally_key){thread, ACTIVITY_RUNNING, 0});
    const int64_t blocked = tally_get(stacks, (struct tally_key){thread, ACTIVITY_BLOCKED, 0});
    if (in_kernel >= builder->least)
        set_cells(builder, TABLE_ADD_ROW(top->table, .name = "(in the kernel)", .parent = top), in_kernel, in_kernel,
                  0);
    if (running + blocked >= builder->least)
        set_cells(builder, TABLE_ADD_ROW(top->table, .name = "(no stack)", .parent = top), running, running, blocked);
}

static void add_functions_of(struct table *table, const struct builder *builder, uint32_t thread)
{
    const int64_t work = activity_on_processor(builder->activity, thread);
    struct table_row *top = TABLE_ADD_ROW(table, .name = builder->log->threads[thread], .severity = TABLE_STRONG);
    set_cells(builder, top, builder->view == CPU_VIEW_TREE ? 0 : work, work,
              activity_total(builder->activity, thread, ACTIVITY_BLOCKED));
    add_stackless_time(builder, top, thread);

    struct tally weights = weigh(builder, thread), rows = {0};
    tally_sort(&weights); /* a caller weighs no less than its callee, and has the lower id */
    for (size_t i = 0; i < weights.count && (i < BRIEF_FUNCTIONS || builder->view != CPU_VIEW_BRIEF); i++) {
        if (builder->view == CPU_VIEW_TREE)
            add_tree_row(builder, top, thread, weights.items[i].key.stack, &rows);
        else
            add_function(builder, top, thread, weights.items[i].key.stack);
    }
    tally_free(&weights);
    tally_free(&rows);
}

static void add_functions(struct tables *tables, struct builder *builder)
{
    const bool is_tree = builder->view == CPU_VIEW_TREE;
    struct table head = head_of(builder, is_tree ? "cpu_tree" : "cpu_functions", is_tree ? "Calls" : "Functions");
    head.row_title = "FUNCTION";
    head.columns = is_tree ? tree_columns : flat_columns;
    head.column_count = COUNT_OF(flat_columns);
    struct table *table = tables_add(tables, &head);
    sum_by_node(builder);
    tally_sort(&builder->waits);
    if (!is_tree)
        sum_by_function(builder);
    for (size_t i = 0; i < builder->threads.count; i++)
        add_functions_of(table, builder, builder->threads.items[i].key.thread);
    tally_free(&builder->sums);
    tally_free(&builder->waits);
}

/* A thread that only waits for work is left out, unless it ends the frames, or is the first of a program with none. */
static void choose_threads(struct builder *builder)
{
    const struct activity *activity = builder->activity;
    for (uint32_t thread = 1; thread < builder->log->thread_count; thread++) {
        const int64_t work = activity_on_processor(activity, thread);
        const bool has_waited = activity_total(activity, thread, ACTIVITY_BLOCKED) > 0;
        if (thread == activity->thread)
            tally_add(&builder->threads, (struct tally_key){.thread = thread}, LARGEST_VALUE);
        else if (work >= BUSY_THREAD * builder->least ||
                 (has_waited && activity->thread == 0 && builder->threads.count == 0))
            tally_add(&builder->threads, (struct tally_key){.thread = thread}, work + 1);
        else
            builder->idle_threads += has_waited;
    }
    tally_sort(&builder->threads);
}

void cpu_tables_add(struct tables *tables, const struct activity_log *log, const struct activity *activity,
                    enum cpu_view view)
{
    const double seconds = (double)larger(activity->length, 1) / SECOND;
    struct builder builder = {log, activity, view, .divisor = activity->frames > 0 ? (double)activity->frames : seconds,
                              .least = larger(activity->length / LEAST_SHARE, 1)};
    choose_threads(&builder);
    add_threads(tables, &builder);
    if (activity->length > 0)
        add_functions(tables, &builder);
    tally_free(&builder.threads);
}
