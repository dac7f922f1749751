#include "frames/tables/frame_tree.h"

#include "base/xalloc.h"
#include "segment/section_cache.h"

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

struct drawing {
    const struct hitch_cause *cause;
    struct table *table;
    struct thread_loads loads;
    struct table_row *threads[WIRE_MAX_TRACKS];
    struct {
        struct table_row *row;
        int64_t busy;
    } scopes[];
};

static enum table_severity severity_of(const struct hitch_cause *cause, uint32_t track, const struct timed_scope *scope)
{
    if (cause->frame->hitch && cause->cause.thread && cause->cause.track == track && cause->cause.scope == scope)
        return TABLE_BAD;
    return scope && scope_waits(cause->timing, scope) ? TABLE_FAINT : TABLE_PLAIN;
}

static void add_thread(struct drawing *drawing, uint32_t track)
{
    const struct thread_load *load = &drawing->loads.tracks[track];
    struct table_row *row = TABLE_ADD_ROW(drawing->table, .name = load->thread, .severity = TABLE_STRONG);
    drawing->threads[track] = row;
    table_set_int(row, BUSY, load->busy);
    table_set_int(row, INCLUSIVE, load->busy + load->waiting);
    table_set_int(row, BYTES, drawing->cause->frame->open ? UNAVAILABLE : load->bytes);
    if (track != drawing->cause->frame->track || load->outside == 0)
        return;
    row = TABLE_ADD_ROW(drawing->table, .name = "(outside scopes)", .parent = row,
                        .severity = severity_of(drawing->cause, track, NULL));
    for (size_t column = BUSY; column <= EXCLUSIVE; column++)
        table_set_int(row, column, load->outside);
}

static const char *note_of(struct drawing *drawing, const struct timed_scope *scope)
{
    const struct timing *timing = drawing->cause->timing;
    const struct chain_words chain = chain_in_words(timing, scope->path);
    const char *parts[] = {scope->running ? "running" : "", scope->detail, chain.text};
    const char *note = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            note = table_format(drawing->table, "%s%s%s", note, *note ? "; " : "", parts[i]);
    return note;
}

static const char *label_of(struct drawing *drawing, const struct timed_scope *scope)
{
    const struct timing *timing = drawing->cause->timing;
    const char *name = timing_stat(timing, scope->path)->name;
    const char *aside = scope_waits(timing, scope) ? "wait" : timing_chain(timing, scope->path).phase;
    return *aside ? table_format(drawing->table, "%s (%s)", name, aside) : name;
}

static void add_scope(struct drawing *drawing, size_t index)
{
    const struct hitch_cause *cause = drawing->cause;
    const struct timed_scope *scope = &cause->frame->scopes[index];
    const char *name = timing_stat(cause->timing, scope->path)->name;
    struct table_row *row = TABLE_ADD_ROW(
        drawing->table, .name = name, .label = label_of(drawing, scope),
        .parent = scope->parent == NO_PARENT ? drawing->threads[scope->track] : drawing->scopes[scope->parent].row,
        .note = note_of(drawing, scope), .severity = severity_of(cause, scope->track, scope));
    drawing->scopes[index].row = row;
    table_set_int(row, CALLS, scope->calls);
    table_set_int(row, BUSY, drawing->scopes[index].busy);
    table_set_int(row, INCLUSIVE, scope->time);
    table_set_int(row, EXCLUSIVE, scope->own_time);
    table_set_int(row, BYTES, scope->bytes);
    if (cause->usual) {
        const struct timed_scope *usual = frame_find(cause->usual, scope->node);
        table_set_int(row, USUAL, usual ? usual->time : 0);
    }
    if (scope->calls > 0 && timing_chain(cause->timing, scope->path).count > 0)
        table_set_int(row, QUEUE, scope->longest_queue_time);
}

static void draw(struct drawing *drawing)
{
    const struct timing *timing = drawing->cause->timing;
    const struct timed_frame *frame = drawing->cause->frame;
    thread_loads_of(timing, frame, &drawing->loads);
    for (uint32_t track = 1; track < drawing->loads.count; track++)
        if (drawing->loads.tracks[track].thread)
            add_thread(drawing, track);
    for (size_t i = frame->scope_count; i-- > 0;) {
        const struct timed_scope *scope = &frame->scopes[i];
        drawing->scopes[i].busy += scope_waits(timing, scope) ? 0 : scope->own_time;
        if (scope->parent != NO_PARENT)
            drawing->scopes[scope->parent].busy =
                bounded(drawing->scopes[scope->parent].busy + drawing->scopes[i].busy);
    }
    for (size_t i = 0; i < frame->scope_count; i++)
        add_scope(drawing, i);
}

struct table *frame_tree_add(struct tables *tables, const char *name, const char *noun, const struct hitch_cause *cause)
{
    const struct timed_frame *frame = cause->frame;
    struct drawing *drawing = xalloc(1, sizeof *drawing + frame->scope_count * sizeof *drawing->scopes);
    char number[24], title[64], description[96];
    snprintf(number, sizeof number, "%" PRId64, frame->number);
    snprintf(title, sizeof title, "%s %s", noun, number);
    snprintf(description, sizeof description, "%s%s", format_time_in_words(frame->length).text,
             !frame->open                           ? ""
             : cause->timing->state == PROCESS_LIVE ? " so far"
             : cause->timing->state == PROCESS_DEAD ? " or more, until the program died"
                                                    : ", until the program exited");
    struct table *table =
        TABLE_ADD(tables, .name = name, .subject = number, .title = frame->number > 0 ? title : "Window",
                  .description = description, .row_title = "SCOPE", TABLE_COLUMNS(columns),
                  .order = TABLE_LARGEST_FIRST, .window = {.window = frame->length, .scope = "thread"});
    if (frame->hitch)
        hitch_cause_explain(cause, table);
    drawing->cause = cause;
    drawing->table = table;
    draw(drawing);
    free(drawing);
    return table;
}
