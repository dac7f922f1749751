/* Puts the findings of a hitch into sentences and tables. */
#include "frames/activity/hitch_findings.h"

#include "base/text_sanitize.h"
#include "snapshot/format.h"
#include "snapshot/stack_table.h"

#include <string.h>

enum { LISTED_CALLERS = 4 };

static const struct {
    const char *verb, *after_time, *label;
} words_of[ACTIVITY_RUNNABLE] = {
    [ACTIVITY_RUNNING] = {"ran", "", "running"},
    [ACTIVITY_KERNEL] = {"ran", " in the kernel", "in the kernel"},
    [ACTIVITY_BLOCKED] = {"was blocked", "", "blocked"},
};

static const char *name_of(const struct activity_log *log, uint32_t node)
{
    return activity_function_of(log, node)->name;
}

/* The nearest function above the node that has a name of its own, or 0. */
static uint32_t named_caller(const struct activity_log *log, uint32_t node)
{
    const uint32_t callee = log->nodes[node].function;
    do
        node = log->nodes[node].caller;
    while (node != 0 && (activity_function_of(log, node)->is_runtime || function_is_nameless(name_of(log, node)) ||
                         log->nodes[node].function == callee));
    return log->nodes[node].caller != 0 ? node : 0; /* the top is only where the thread starts */
}

/* "load_texture (read)" */
static struct text place_of(const struct activity_log *log, const struct finding *finding)
{
    struct text place = text_format("%s", name_of(log, finding->where.stack));
    if (finding->callee != 0 && !function_is_nameless(name_of(log, finding->callee)))
        text_append(&place, " (%s)", name_of(log, finding->callee));
    return place;
}

static void add_place(struct text *text, const struct activity_log *log, const struct finding *finding)
{
    if (finding->where.stack != 0)
        text_append(text, " %s %s", finding->where.kind == ACTIVITY_KERNEL ? "for" : "in", place_of(log, finding).text);
}

static void add_clause(struct text *text, const struct activity_log *log, const struct finding *finding)
{
    text_append(text, "%s %s ~%s%s", log->threads[finding->where.thread], words_of[finding->where.kind].verb,
                format_time_in_words(finding->time).text, words_of[finding->where.kind].after_time);
    if (finding->usual > finding->time / 4)
        text_append(text, " (usually ~%s)", format_time_in_words(finding->usual).text);
    add_place(text, log, finding);
    const uint32_t caller = named_caller(log, finding->where.stack);
    if (caller != 0)
        text_append(text, ", under %s", name_of(log, caller));
}

/* Text that did not fit may end in half a character. */
static struct text whole_characters(const struct text *text)
{
    struct text safe = {0};
    text_sanitize(safe.text, sizeof safe.text, text->text, strlen(text->text));
    return safe;
}

struct text findings_verdict(const struct activity_log *log, const struct findings *findings)
{
    const char *own = log->threads[findings->splits[0].thread];
    const bool has_cause = findings->cause.where.thread != 0;
    struct text text = {0};
    if (has_cause)
        add_clause(&text, log, &findings->cause);
    else if (findings->runnable == 0)
        text_append(&text, "%s did nothing for longer than in a usual frame", own);
    if (findings->around.where.stack != 0)
        text_append(&text, " and ~%s in %s", format_time_in_words(findings->around.time).text,
                    place_of(log, &findings->around).text);
    if (findings->runnable > 0)
        text_append(&text, "%s waited ~%s for a processor", has_cause ? ", and" : own,
                    format_time_in_words(findings->runnable).text);
    if (findings->meanwhile.where.thread != 0) {
        text_append(&text, "; meanwhile ");
        add_clause(&text, log, &findings->meanwhile);
    }
    return whole_characters(&text);
}

struct text findings_in_brief(const struct activity_log *log, const struct findings *findings)
{
    const struct finding *cause = &findings->cause;
    struct text text = text_format("%s: ", log->threads[findings->splits[0].thread]);
    if (cause->where.thread == 0) {
        text_append(&text, findings->runnable > 0 ? "waited for a processor" : "nothing unusual");
        return whole_characters(&text);
    }
    text_append(&text, "%s", words_of[cause->where.kind].label);
    add_place(&text, log, cause);
    if (findings->runnable > cause->time)
        text_append(&text, ", short of a processor");
    return whole_characters(&text);
}

static const char *callers_of(struct table *table, const struct activity_log *log, uint32_t node)
{
    const char *note = "";
    for (size_t i = 0; i < LISTED_CALLERS && (node = named_caller(log, node)) != 0; i++)
        note = table_format(table, "%s%s%s", note, i == 0 ? "under " : ", ", name_of(log, node));
    return note;
}

static void add_functions(struct tables *tables, const char *subject, const struct activity_log *log,
                          const struct findings *findings)
{
    enum { EXCESS, USUAL, STATE, THREAD };
    static const struct table_column columns[] = {[EXCESS] = {"excess", "EXTRA", TABLE_TIME, .importance = 5},
                                                  [USUAL] = {"usual", "USUAL", TABLE_TIME, .importance = 1},
                                                  [STATE] = {"state", "STATE", TABLE_TEXT, .importance = 4},
                                                  [THREAD] = {"thread", "THREAD", TABLE_TEXT, .importance = 3}};
    struct table *table = TABLE_ADD(tables, .name = "hitch_functions", .subject = subject, .title = "Functions",
                                    .description = findings->has_usual ? "beyond a usual frame" : "",
                                    .row_title = "FUNCTION", TABLE_COLUMNS(columns), .order = TABLE_FIXED);
    for (const struct finding *piece = findings->pieces; piece < findings->pieces + MAX_PIECES && piece->time;
         piece++) {
        struct table_row *row = TABLE_ADD_ROW(
            table,
            .name = piece->where.stack != 0 ? name_of(log, piece->where.stack)
                    : piece->is_stackless   ? "(no stack)"
                                            : "(many functions)",
            .label = piece->where.stack != 0 ? table_format(table, "%s", place_of(log, piece).text) : NULL,
            .note = callers_of(table, log, piece->where.stack));
        table_estimate(row, EXCESS, (double)piece->excess);
        table_estimate(row, USUAL, (double)(findings->has_usual ? piece->usual : UNAVAILABLE));
        table_set_text(row, STATE, words_of[piece->where.kind].label);
        table_set_text(row, THREAD, log->threads[piece->where.thread]);
    }
}

static void add_threads(struct tables *tables, const char *subject, const struct activity_log *log,
                        const struct findings *findings)
{
    struct table *table = TABLE_ADD(tables, .name = "hitch_threads", .subject = subject, .title = "Threads",
                                    .row_title = "THREAD", TABLE_COLUMNS(activity_state_columns), .order = TABLE_FIXED);
    if (*log->lack.text)
        table_say(table, "%s", log->lack.text);
    else if (findings->cause.where.kind == ACTIVITY_KERNEL && findings->cause.is_stackless)
        table_say(table, "Time in the kernel has its callers only for root, or with kernel.perf_event_paranoid=1.");
    for (const struct thread_split *split = findings->splits; split < findings->splits + MAX_SPLITS && split->thread;
         split++) {
        struct table_row *row = TABLE_ADD_ROW(table, .name = log->threads[split->thread],
                                              .severity = split == findings->splits ? TABLE_STRONG : TABLE_PLAIN);
        for (size_t state = 0; state < ACTIVITY_STATE_COUNT; state++)
            table_estimate(row, state, (double)split->times[state]);
    }
}

static void add_allocations(struct tables *tables, const char *subject, const struct activity_log *log,
                            const struct findings *findings)
{
    static const struct table_column columns[] = {{"allocated", "ALLOC", TABLE_BYTES, .importance = 1}};
    struct table *table = TABLE_ADD(tables, .name = "hitch_allocations", .subject = subject, .title = "Allocations",
                                    .description = "in this frame", .row_title = "FUNCTION", TABLE_COLUMNS(columns),
                                    .order = TABLE_LARGEST_FIRST);
    for (const struct tally_item *item = findings->allocators;
         item < findings->allocators + MAX_ALLOCATORS && item->amount; item++)
        table_estimate(TABLE_ADD_ROW(table, .name = name_of(log, item->key.stack)), 0, (double)item->amount);
}

void findings_add_tables(struct tables *tables, const char *subject, const struct activity_log *log,
                         const struct findings *findings)
{
    if (findings->pieces[0].time > 0)
        add_functions(tables, subject, log, findings);
    add_threads(tables, subject, log, findings);
    if (findings->allocators[0].amount > 0)
        add_allocations(tables, subject, log, findings);
}
