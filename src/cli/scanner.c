#include "cli/scanner.h"

#include "base/bounds.h"
#include "base/text.h"
#include "base/text_sanitize.h"
#include "cli/progress.h"
#include "scan/tables/scan_tables.h"
#include "snapshot/table_text.h"

#include <string.h>
#include <sys/ioctl.h>

/* No character is wider than its bytes, so widths are counted in bytes. */
enum { WIDTH = 80, WIDEST = 250, NARROWEST_NOTE = 24 };

#define CELLS "%11s %10s"
#define CHANGE " %12s"

bool scanner_scan(struct source *source, const struct scan_options *options, struct error *error)
{
    if (!source_scan_begin(source, options, error))
        return false;
    const struct job *job = source_scan_job(source);
    while (!job_ends_soon(job))
        progress_show("Scanning", "the heap", job_progress(job));
    progress_end();
    return source_scan_end(source, error);
}

void scanner_say(FILE *out, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *space = length > WIDTH ? memrchr(text, ' ', WIDTH + 1) : NULL;
        if (length > WIDTH)
            length = space ? (size_t)(space - text) : strcspn(text, " \n");
        fprintf(out, "%.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static struct text cut(const char *text, int64_t width)
{
    static const char dots[] = "...";
    struct text out = {""};
    const bool fits = (int64_t)strlen(text) <= width;
    text_sanitize(out.text, (size_t)larger(fits ? width : width - (int64_t)strlen(dots), 0) + 1, text, strlen(text));
    if (!fits)
        text_append(&out, dots);
    return out;
}

static struct value_text cell_text(const struct table_row *row, size_t column)
{
    const struct table_cell *cell = &row->cells[column];
    struct value_text room, out;
    if (cell->type == TABLE_COUNT && table_cell_is_number(cell))
        return format_count(scan_value(row, "blocks"));
    const bool has_plus = column == SCAN_CHANGE && cell->state == TABLE_EXACT && cell->value > 0;
    snprintf(out.text, sizeof out.text, "%s%.40s", has_plus ? "+" : "", table_cell_text(cell, &room));
    return out;
}

/* Only a terminal is known to have more room. */
static int64_t table_width(FILE *out)
{
    struct winsize window;
    return ioctl(fileno(out), TIOCGWINSZ, &window) == 0 ? smaller(larger(window.ws_col, WIDTH), WIDEST) : WIDTH;
}

static void print_row(FILE *out, const struct table_row *row, bool has_changes, int64_t width)
{
    const char *note = scan_text(row, "note");
    struct text line = text_format(CELLS, cell_text(row, SCAN_BYTES).text, cell_text(row, SCAN_BLOCKS).text);
    if (has_changes)
        text_append(&line, CHANGE, cell_text(row, SCAN_CHANGE).text);
    text_append(&line, "%*s", 2 + 2 * (int)row->depth, "");
    const int64_t room = width - (int64_t)strlen(line.text), gap = *note ? 2 : 0;
    const struct text label = cut(row->label, room - gap - smaller((int64_t)strlen(note), NARROWEST_NOTE));
    fprintf(out, "%s%s%*s%s\n", line.text, label.text, (int)gap, "",
            cut(note, room - gap - (int64_t)strlen(label.text)).text);
}

void scanner_print(FILE *out, const struct tables *tables, const struct overview_options *options)
{
    struct tables made = {0};
    const struct table *overview = scan_overview_add(&made, tables, options);
    if (!overview)
        return;
    const bool has_changes = scan_time(tables, "Since") != UNAVAILABLE;
    scanner_say(out, overview->caption);
    fprintf(out, "\n" CELLS, "BYTES", "BLOCKS");
    if (has_changes)
        fprintf(out, CHANGE, "CHANGE");
    fputc('\n', out);
    for (size_t i = 0; i < overview->row_count; i++)
        print_row(out, overview->rows[i], has_changes, table_width(out));
    tables_free(&made);
}
