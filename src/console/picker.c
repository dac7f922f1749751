#include "console/picker.h"

#include "base/clock.h"
#include "base/mem.h"
#include "proc/process_title.h"
#include "snapshot/format.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

enum field { FIELD_STATE, FIELD_AGE, FIELD_HEAP, FIELD_PEAK, FIELD_RSS, FIELD_PARENT, FIELD_COUNT };

/* In the order of `llmtop list`. A narrow window loses the field with the highest rank first. */
static const char *const titles[FIELD_COUNT] = {"STATE", "STARTED", "HEAP", "HEAP PEAK", "RSS", "PARENT"};
static const int ranks[FIELD_COUNT] = {0, 4, 1, 3, 2, 5};

enum { PID_WIDTH = 9, FIELD_WIDTH = 11, NARROWEST_NAME = 13, WIDEST_NAME = 40 };

static bool in_run(const struct picker *picker, const struct catalog_entry *entry)
{
    return picker->run != 0 && entry->run == picker->run;
}

static int compare_entries(const void *left, const void *right, void *picker)
{
    const struct catalog_entry *a = left, *b = right;
    int order = in_run(picker, b) - in_run(picker, a);
    if (!order)
        order = (b->state == PROCESS_LIVE) - (a->state == PROCESS_LIVE);
    if (!order)
        order = (a->started < b->started) - (a->started > b->started);
    return order ? order : strcmp(a->path, b->path);
}

void picker_scan(struct picker *picker)
{
    struct catalog *catalog = &picker->catalog;
    struct catalog_entry selected = {0};
    if (picker->scroll.cursor < picker->scroll.count)
        selected = catalog->entries[picker->scroll.cursor];

    if (catalog_scan(catalog, &picker->problem))
        picker->problem.text[0] = '\0';
    if (!*picker->problem.text && catalog->unreadable > 0)
        error_set(&picker->problem, "segments left out as damaged or too new: %zu; 'llmtop clean' removes them",
                  catalog->unreadable);
    size_t kept = 0;
    for (size_t i = 0; i < catalog->count; i++)
        if (!catalog->entries[i].replaced)
            catalog->entries[kept++] = catalog->entries[i];
    catalog->count = kept;
    if (kept > 0)
        qsort_r(catalog->entries, kept, sizeof *catalog->entries, compare_entries, picker);

    picker->scroll.count = (int)kept;
    for (int i = 0; i < picker->scroll.count; i++)
        if (catalog_same_process(&catalog->entries[i], &selected))
            picker->scroll.cursor = i;
    scroll_settle(&picker->scroll);
}

void picker_free(struct picker *picker)
{
    catalog_free(&picker->catalog);
}

int picker_relatives(const struct picker *picker, int32_t pid, const struct catalog_entry **largest)
{
    int count = 0;
    for (size_t i = picker->catalog.count; i-- > 0;) {
        const struct catalog_entry *entry = &picker->catalog.entries[i];
        if (in_run(picker, entry) && entry->state == PROCESS_LIVE && entry->pid != pid) {
            if (count++ == 0 || entry->heap > (*largest)->heap)
                *largest = entry;
        }
    }
    return count;
}

struct source *picker_open(const struct picker *picker, struct error *error)
{
    if (picker->scroll.count == 0) {
        error_set(error, "no process is tracked; start one with 'llmtop run -- PROGRAM'");
        return NULL;
    }
    return catalog_follow(&picker->catalog.entries[picker->scroll.cursor], error);
}

static void draw_row(struct pen pen, const char *pid, const char *program, int name_width,
                     const char *const fields[FIELD_COUNT], enum style state_style, const char *ellipsis)
{
    const int width = pen.end;
    const int count = clamp((width - PID_WIDTH - 2 - name_width) / FIELD_WIDTH, 0, FIELD_COUNT);
    const int name_end = PID_WIDTH + 2 + clamp(width - PID_WIDTH - 3 - count * FIELD_WIDTH, 0, WIDEST_NAME);
    pen_whole(&pen, STYLE_PLAIN, "%*s  ", PID_WIDTH - 1, pid);
    pen.end = width ? name_end : 0;
    pen_cut_end(&pen, STYLE_STRONG, program, ellipsis);
    pen.x = name_end;
    pen.end = width;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (ranks[field] < count)
            pen_whole(&pen, field == FIELD_STATE ? state_style : STYLE_PLAIN, "%*s", FIELD_WIDTH, fields[field]);
}

/* Among live namesakes, only its title tells what a process is. */
static bool has_title(const struct picker *picker, const struct catalog_entry *entry)
{
    if (entry->state != PROCESS_LIVE || !entry->pid_is_ours)
        return false;
    const struct catalog *catalog = &picker->catalog;
    for (const struct catalog_entry *other = catalog->entries; other < catalog->entries + catalog->count; other++)
        if (other != entry && other->state == PROCESS_LIVE && strcmp(other->program, entry->program) == 0)
            return true;
    return false;
}

static void draw_entry(const struct picker *picker, const struct catalog_entry *entry, int name_width,
                       const struct glyphs *glyphs, struct pen pen)
{
    static const enum style styles[] = {
        [PROCESS_LIVE] = STYLE_GOOD, [PROCESS_EXITED] = STYLE_FAINT, [PROCESS_DEAD] = STYLE_BAD};
    const struct value_text heap = format_mib(entry->heap), rss = format_mib(entry->rss),
                            peak = format_mib(entry->heap_peak);
    char pid[16], parent[16], age[64];
    snprintf(pid, sizeof pid, "%d", entry->pid);
    snprintf(parent, sizeof parent, "%d", entry->parent_pid);
    snprintf(age, sizeof age, "%s ago", format_duration(value_subtract(clock_wall(), entry->started)).text);
    const char *const fields[] = {process_state_name(entry->state), age, heap.text, peak.text, rss.text, parent};
    char title[PROCESS_TITLE_SIZE] = "";
    if (has_title(picker, entry))
        process_title_read(entry->pid, title);
    draw_row(pen, pid, *title ? title : entry->program, name_width, fields, styles[entry->state], glyphs->ellipsis);
}

static void draw_empty(const struct picker *picker, struct grid *grid, int y)
{
    static const char *const lines[] = {
        "",
        "No process is tracked yet. One shows up here as soon as it starts.",
        "",
        "  llmtop run -- PROGRAM      tracks any program, with no rebuild",
        "  PROGRAM -LLM               switches on a tracker that is linked in",
        "  llmtop FILE                opens a recording",
        "",
        "The program and llmtop must agree on $LLM_DIR, if either sets it.",
    };
    for (int i = 0; i < (int)COUNT_OF(lines) && i < picker->scroll.height; i++) {
        struct pen pen = pen_at(grid, 2, y + i);
        pen_text(&pen, i == 1 ? STYLE_STRONG : STYLE_PLAIN, lines[i]);
    }
}

void picker_draw(const struct picker *picker, int32_t attached_pid, const struct glyphs *glyphs, struct grid *grid,
                 int y)
{
    const struct scroll *scroll = &picker->scroll;
    int name_width = NARROWEST_NAME;
    for (int i = 0; i < scroll->count && name_width == NARROWEST_NAME; i++)
        if (has_title(picker, &picker->catalog.entries[i]))
            name_width = clamp(grid->width * 2 / 5, NARROWEST_NAME + 1, WIDEST_NAME);
    draw_row(pen_at(grid, 1, y), "PID", "PROGRAM", name_width, titles, STYLE_PLAIN, glyphs->ellipsis);
    pen_restyle(pen_at(grid, 0, y++), STYLE_COLUMNS);
    if (scroll->count == 0)
        draw_empty(picker, grid, y);
    for (int i = scroll->top; i < scroll->count && i < scroll->top + scroll->height; i++, y++) {
        const struct catalog_entry *entry = &picker->catalog.entries[i];
        struct pen pen = pen_at(grid, 0, y);
        pen_text(&pen, STYLE_KEY, entry->pid == attached_pid ? ">" : in_run(picker, entry) ? "+" : " ");
        draw_entry(picker, entry, name_width, glyphs, pen);
        if (i == scroll->cursor)
            pen_restyle(pen_at(grid, 0, y), STYLE_CURSOR);
    }
}
