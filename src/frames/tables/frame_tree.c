#include "frames/tables/frame_tree.h"

#include "base/mem.h"
#include "segment/section_cache.h"

#include <inttypes.h>
#include <stdio.h>

enum { CALLS, BUSY, INCLUSIVE, EXCLUSIVE, USUAL, BYTES, QUEUE };

static const struct sheet_column columns[] = {
    [CALLS] = {"calls", "CALLS", SHEET_COUNT, .importance = 5, .sums = true},
    [BUSY] = {"busy", "BUSY", SHEET_TIME, .importance = 7, .sums = true},
    [INCLUSIVE] = {"inclusive", "INC", SHEET_TIME, .importance = 6, .sums = true},
    [EXCLUSIVE] = {"exclusive", "EXC", SHEET_TIME, .importance = 3, .sums = true},
    [USUAL] = {"usual", "USUAL", SHEET_TIME, .importance = 2},
    [BYTES] = {"allocated", "ALLOC", SHEET_BYTES, .importance = 4, .sums = true},
    [QUEUE] = {"queue_max", "Q MAX", SHEET_TIME, .importance = 1},
};

struct drawing {
    const struct blame *blame;
    struct sheet *sheet;
    struct efforts efforts;
    struct sheet_row *threads[WIRE_MAX_LANES];
    struct {
        struct sheet_row *row;
        int64_t busy;
    } scopes[];
};

static enum sheet_tone tone_of(const struct blame *blame, uint32_t lane, const struct timed_scope *scope)
{
    if (blame->frame->hitch && blame->cause.thread && blame->cause.lane == lane && blame->cause.scope == scope)
        return SHEET_BAD;
    return scope && scope_waits(blame->timing, scope) ? SHEET_FAINT : SHEET_PLAIN;
}

static void add_thread(struct drawing *drawing, uint32_t lane)
{
    const struct effort *effort = &drawing->efforts.lanes[lane];
    struct sheet_row *row = SHEET_ADD_ROW(drawing->sheet, .name = effort->thread, .tone = SHEET_STRONG);
    drawing->threads[lane] = row;
    sheet_set_int(row, BUSY, effort->busy);
    sheet_set_int(row, INCLUSIVE, effort->busy + effort->waiting);
    sheet_set_int(row, BYTES, drawing->blame->frame->open ? UNAVAILABLE : effort->bytes);
    if (lane != drawing->blame->frame->lane || effort->outside == 0)
        return;
    row = SHEET_ADD_ROW(drawing->sheet, .name = "(outside scopes)", .parent = row,
                        .tone = tone_of(drawing->blame, lane, NULL));
    for (size_t column = BUSY; column <= EXCLUSIVE; column++)
        sheet_set_int(row, column, effort->outside);
}

static const char *note_of(struct drawing *drawing, const struct timed_scope *scope)
{
    const struct timing *timing = drawing->blame->timing;
    const struct chain_words chain = chain_in_words(timing, scope->path);
    const char *parts[] = {scope->running ? "running" : "", scope->detail, chain.text};
    const char *note = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            note = sheet_format(drawing->sheet, "%s%s%s", note, *note ? "; " : "", parts[i]);
    return note;
}

static const char *label_of(struct drawing *drawing, const struct timed_scope *scope)
{
    const struct timing *timing = drawing->blame->timing;
    const char *name = timing_stat(timing, scope->path)->name;
    const char *aside = scope_waits(timing, scope) ? "wait" : timing_chain(timing, scope->path).phase;
    return *aside ? sheet_format(drawing->sheet, "%s (%s)", name, aside) : name;
}

static void add_scope(struct drawing *drawing, size_t index)
{
    const struct blame *blame = drawing->blame;
    const struct timed_scope *scope = &blame->frame->scopes[index];
    const char *name = timing_stat(blame->timing, scope->path)->name;
    struct sheet_row *row = SHEET_ADD_ROW(drawing->sheet, .name = name, .label = label_of(drawing, scope),
                                          .parent = scope->parent == NO_PARENT ? drawing->threads[scope->lane]
                                                                               : drawing->scopes[scope->parent].row,
                                          .note = note_of(drawing, scope), .tone = tone_of(blame, scope->lane, scope));
    drawing->scopes[index].row = row;
    sheet_set_int(row, CALLS, scope->calls);
    sheet_set_int(row, BUSY, drawing->scopes[index].busy);
    sheet_set_int(row, INCLUSIVE, scope->time);
    sheet_set_int(row, EXCLUSIVE, scope->own_time);
    sheet_set_int(row, BYTES, scope->bytes);
    if (blame->usual) {
        const struct timed_scope *usual = frame_find(blame->usual, scope->node);
        sheet_set_int(row, USUAL, usual ? usual->time : 0);
    }
    if (scope->calls > 0 && timing_chain(blame->timing, scope->path).count > 0)
        sheet_set_int(row, QUEUE, scope->longest_queue_time);
}

static void draw(struct drawing *drawing)
{
    const struct timing *timing = drawing->blame->timing;
    const struct timed_frame *frame = drawing->blame->frame;
    efforts_of(timing, frame, &drawing->efforts);
    for (uint32_t lane = 1; lane < drawing->efforts.count; lane++)
        if (drawing->efforts.lanes[lane].thread)
            add_thread(drawing, lane);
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

struct sheet *frame_tree_add(struct sheets *sheets, const char *name, const char *noun, const struct blame *blame)
{
    const struct timed_frame *frame = blame->frame;
    struct drawing *drawing = mem_new(sizeof *drawing + frame->scope_count * sizeof *drawing->scopes);
    if (!drawing) {
        sheets->out_of_memory = true;
        return NULL;
    }
    char number[24], title[64], description[96];
    snprintf(number, sizeof number, "%" PRId64, frame->number);
    snprintf(title, sizeof title, "%s %s", noun, number);
    snprintf(description, sizeof description, "%s%s", time_in_words(frame->length).text,
             !frame->open                           ? ""
             : blame->timing->state == PROCESS_LIVE ? " so far"
             : blame->timing->state == PROCESS_DEAD ? " or more, until the program died"
                                                    : ", until the program exited");
    struct sheet *sheet =
        SHEET_ADD(sheets, .name = name, .subject = number, .title = frame->number > 0 ? title : "Window",
                  .description = description, .row_title = "SCOPE", SHEET_COLUMNS(columns),
                  .order = SHEET_LARGEST_FIRST, .basis = {.window = frame->length, .scope = "thread"});
    if (frame->hitch)
        blame_explain(blame, sheet);
    drawing->blame = blame;
    drawing->sheet = sheet;
    draw(drawing);
    mem_free(drawing);
    return sheet;
}
