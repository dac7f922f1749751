#include "frames/tables/frame_tree.h"

#include "base/bounds.h"
#include "base/xalloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS, BUSY, INCLUSIVE, EXCLUSIVE, USUAL, BYTES, QUEUE };

static const struct table_column columns[] = {
    [CALLS] = {"calls", "CALLS", TABLE_COUNT, .importance = 5, .sums = true},
    [BUSY] = {"busy", "BUSY", TABLE_TIME, .importance = 7, .sums = true},
    [INCLUSIVE] = {"inclusive", "INC", TABLE_TIME, .importance = 6, .sums = true},
    [EXCLUSIVE] = {"exclusive", "EXC", TABLE_TIME, .importance = 3, .sums = true},
    [USUAL] = {"usual", "USUAL", TABLE_TIME, .importance = 2},
    [BYTES] = {"allocated", "ALLOC", TABLE_BYTES, .importance = 4, .sums = true},
    [QUEUE] = {"queue_max", "Q MAX", TABLE_TIME, .importance = 1},
};

struct tree_builder {
    const struct hitch_cause *cause;
    struct table *table;
    struct thread_loads loads;
    struct table_row *threads[WIRE_MAX_TRACKS];
    struct {
        struct table_row *row;
        int64_t busy;
    } scopes[];
};

static enum table_severity severity_of(const struct hitch_cause *cause, uint32_t track, const struct frame_scope *scope)
{
    if (cause->frame->hitch && cause->cause.thread && cause->cause.track == track && cause->cause.scope == scope)
        return TABLE_BAD;
    return scope && scope_waits(cause->timing, scope) ? TABLE_FAINT : TABLE_PLAIN;
}

static void add_thread(struct tree_builder *tree, uint32_t track)
{
    const struct thread_load *load = &tree->loads.tracks[track];
    struct table_row *row = TABLE_ADD_ROW(tree->table, .name = load->thread, .severity = TABLE_STRONG);
    tree->threads[track] = row;
    (load->asleep > 0 ? table_estimate : table_set)(row, BUSY, (double)load->busy);
    table_set_int(row, INCLUSIVE, load->busy + load->waiting + bounded(load->asleep));
    table_set_int(row, BYTES, tree->cause->frame->open ? UNAVAILABLE : load->bytes);
    if (track != tree->cause->frame->track || load->outside == 0)
        return;
    row = TABLE_ADD_ROW(tree->table, .name = "(outside scopes)", .parent = row,
                        .severity = severity_of(tree->cause, track, NULL));
    for (size_t column = BUSY; column <= EXCLUSIVE; column++)
        table_set_int(row, column, load->outside);
    if (load->asleep > 0)
        table_estimate(row, BUSY, (double)bounded(load->outside - load->asleep));
}

static const char *note_of(struct tree_builder *tree, const struct frame_scope *scope)
{
    const struct timing *timing = tree->cause->timing;
    const struct chain_text chain = timing_chain_text(timing, scope->path);
    const char *parts[] = {scope->running ? "running" : "", scope->detail, chain.text};
    const char *note = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            note = table_format(tree->table, "%s%s%s", note, *note ? "; " : "", parts[i]);
    return note;
}

static const char *label_of(struct tree_builder *tree, const struct frame_scope *scope)
{
    const struct timing *timing = tree->cause->timing;
    const char *name = timing_stat(timing, scope->path)->name;
    const char *aside = scope_waits(timing, scope) ? "wait" : timing_chain(timing, scope->path).phase;
    return *aside ? table_format(tree->table, "%s (%s)", name, aside) : name;
}

static void add_scope(struct tree_builder *tree, size_t index)
{
    const struct hitch_cause *cause = tree->cause;
    const struct frame_scope *scope = &cause->frame->scopes[index];
    const char *name = timing_stat(cause->timing, scope->path)->name;
    struct table_row *row = TABLE_ADD_ROW(
        tree->table, .name = name, .label = label_of(tree, scope),
        .parent = scope->parent == NO_PARENT ? tree->threads[scope->track] : tree->scopes[scope->parent].row,
        .note = note_of(tree, scope), .severity = severity_of(cause, scope->track, scope));
    tree->scopes[index].row = row;
    table_set_int(row, CALLS, scope->calls);
    table_set_int(row, BUSY, tree->scopes[index].busy);
    table_set_int(row, INCLUSIVE, scope->time);
    table_set_int(row, EXCLUSIVE, scope->own_time);
    table_set_int(row, BYTES, scope->bytes);
    if (cause->usual)
        table_set_int(row, USUAL, frame_time_in(cause->usual, scope->node));
    if (scope->calls > 0 && timing_chain(cause->timing, scope->path).count > 0)
        table_set_int(row, QUEUE, scope->longest_queue_time);
}

static void add_rows(struct tree_builder *tree)
{
    const struct timing *timing = tree->cause->timing;
    const struct frame_stats *frame = tree->cause->frame;
    thread_loads_of(timing, frame, &tree->loads);
    for (uint32_t track = 1; track < tree->loads.count; track++)
        if (tree->loads.tracks[track].thread)
            add_thread(tree, track);
    for (size_t i = frame->scope_count; i-- > 0;) {
        const struct frame_scope *scope = &frame->scopes[i];
        tree->scopes[i].busy += scope_waits(timing, scope) ? 0 : scope->own_time;
        if (scope->parent != NO_PARENT)
            tree->scopes[scope->parent].busy = bounded(tree->scopes[scope->parent].busy + tree->scopes[i].busy);
    }
    for (size_t i = 0; i < frame->scope_count; i++)
        add_scope(tree, i);
}

struct table *frame_tree_add(struct tables *tables, const char *name, const char *noun, const struct hitch_cause *cause)
{
    const struct frame_stats *frame = cause->frame;
    struct tree_builder *tree = xalloc(1, sizeof *tree + frame->scope_count * sizeof *tree->scopes);
    char number[24], title[64], description[96];
    snprintf(number, sizeof number, "%" PRId64, frame->number);
    snprintf(title, sizeof title, "%s %s", noun, number);
    snprintf(description, sizeof description, "%s%s", format_time_in_words(frame->length).text,
             !frame->open                           ? ""
             : cause->timing->state == PROCESS_LIVE ? " so far"
             : cause->timing->state == PROCESS_DEAD ? " or more, until the program died"
                                                    : ", until the program exited");
    const bool has_rows = frame->scope_count > 0 || !cause->findings; /* samples tell more than "(outside scopes)" */
    struct table *table =
        TABLE_ADD(tables, .name = name, .subject = number, .title = frame->number > 0 ? title : "Window",
                  .description = description, .row_title = "SCOPE", .columns = columns,
                  .column_count = has_rows ? COUNT_OF(columns) : 0, .order = TABLE_LARGEST_FIRST,
                  .window = {.length = frame->length, .scope = "thread"});
    if (frame->hitch)
        hitch_cause_explain(cause, table);
    tree->cause = cause;
    tree->table = table;
    if (has_rows)
        add_rows(tree);
    free(tree);
    if (cause->findings)
        findings_add_tables(tables, number, cause->timing->activity, cause->findings);
    return table;
}
