/* The line under the groups. */
#include "console/screen/text_width.h"
#include "console/views/row_meanings.h"
#include "console/views/views.h"
#include "session/code_rows.h"
#include "snapshot/gap.h"

#include <string.h>

/* The library of a function in the set Functions, if only one library has it. */
static const char *module_of(const struct snapshot *snapshot, const struct line *line)
{
    struct call_subject subject;
    const char *module = "";
    if (group_heap_set(line->group) != GROUP_FUNCTIONS || !line->row ||
        !call_subject_of_row(line->group, line->path, &subject))
        return "";
    for (size_t i = 0; i < snapshot->function_usage_count; i++) {
        if (!call_subject_has(&subject, snapshot, &snapshot->function_usages[i]))
            continue;
        if (*module && strcmp(module, snapshot->function_usages[i].module) != 0)
            return "several libraries";
        module = snapshot->function_usages[i].module;
    }
    return module;
}

/* NULL unless the line is a built-in row. */
static const char *meaning_of(const struct line *line)
{
    return line->row && !line->is_call ? row_meaning(line->group, line->row->builtin, line->values[VALUE_BYTES]) : NULL;
}

static struct text exact_bytes(const struct line *line)
{
    if (line->values[VALUE_BYTES] == UNAVAILABLE)
        return text_format(": not measured");
    struct text text = text_format(": %s%s", line->estimate ? "~" : "", format_count(line->values[VALUE_BYTES]).text);
    if (line->estimate && line->row && line->row->error != UNAVAILABLE)
        text_append(&text, " +/- %s", format_count(line->row->error).text);
    text_append(&text, " bytes");
    const int64_t resident = line->values[VALUE_RESIDENT];
    if (resident != UNAVAILABLE && resident != line->values[VALUE_BYTES] && !meaning_of(line))
        text_append(&text, ", %s%s resident", line->estimate || line->resident_is_estimate ? "~" : "",
                    format_count(resident).text);
    return text;
}

/* The name gives way to the bytes, and the library or the meaning to both. */
static void draw_line(const struct console *console, const struct line *line, struct pen *pen)
{
    struct code_row code_row;
    code_row_split(line->path, &code_row);
    const char *module = *code_row.function ? code_row.module : module_of(session_snapshot(&console->session), line);
    const struct text bytes = exact_bytes(line), place = *module ? text_format(", in %s", module) : (struct text){""};

    struct pen name = *pen;
    name.end -= text_width(bytes.text) + clamp(text_width(place.text), 0, pen_room(pen) / 4);
    pen_cut_middle(&name, STYLE_FAINT, line_title(line).text, console->glyphs->ellipsis);
    pen->x = name.x;
    pen_whole(pen, STYLE_FAINT, "%s", bytes.text);
    pen_cut_end(pen, STYLE_FAINT, place.text, console->glyphs->ellipsis);
    if (meaning_of(line))
        pen_cut_end(pen, STYLE_FAINT, text_format(", %s", meaning_of(line)).text, console->glyphs->ellipsis);
    if (*line_place(line) && !pen_whole(pen, STYLE_FAINT, ", %s", line->location))
        pen_whole(pen, STYLE_FAINT, ", %s", line_place(line));
}

static void draw_gap(const struct console *console, const struct line *line, struct pen pen)
{
    const struct gap *gap = line_gap(line);
    struct text ceiling = {""};
    if (gap->ceiling != NO_CEILING)
        ceiling = text_format(" (at most %s)", format_size_in_words((double)gap->ceiling).text);
    const struct text text = text_format("? %s bytes may be too low%s: %s",
                                         format_count(line->values[VALUE_BYTES]).text, ceiling.text, gap->cause->text);
    pen_cut_end(&pen, STYLE_WARNING, text.text, console->glyphs->ellipsis);
}

/* The row of keys has no room for these hints in a usual window. */
static bool draw_code_keys(const struct console *console, const struct line *line, struct pen pen)
{
    if (console->screen != SCREEN_GROUPS || line->is_call || !line_is_function(line))
        return false;
    return (line->estimate && session_could_record_stacks(&console->session) &&
            pen_right(&pen, STYLE_KEY, "  Enter: calls  S: exact")) ||
           pen_right(&pen, STYLE_KEY, "  Enter: calls");
}

static void draw_latest_mark(const struct console *console, struct pen pen)
{
    const struct snapshot *snapshot = session_snapshot(&console->session);
    size_t count;
    const struct mark *marks = session_marks(&console->session, &count);
    while (console->session.in_past && count > 0 && marks[count - 1].time > snapshot->time)
        count--;
    if (count == 0)
        return;
    const struct mark *mark = &marks[count - 1];
    const bool moving =
        snapshot->state == PROCESS_LIVE && !session_is_recording(&console->session) && !console->session.in_past;
    const size_t shown = text_fit(mark->name, pen_room(&pen) / 2);
    const struct text text =
        text_format("  %s %.*s%s, %s %s", console->glyphs->mark, (int)shown, mark->name,
                    mark->name[shown] ? console->glyphs->ellipsis : "",
                    format_duration(value_subtract(snapshot->time, mark->time)).text, moving ? "ago" : "earlier");
    pen_right(&pen, STYLE_KEY, text.text);
}

/* What the window had no room for in the row itself comes first. */
static void draw_table_row(const struct console *console, const struct line *line, struct pen pen)
{
    const struct table_row *row = line->table_row;
    const struct layout *layout = &line->section->layout;
    const char *opens = line->section->open_view->view->opens, *ellipsis = console->glyphs->ellipsis;
    if (opens && *row->link)
        pen_right(&pen, STYLE_KEY, text_format("  Enter: %s", *opens ? opens : row->link).text);

    struct pen name = pen;
    name.end -= pen_room(&pen) / 2;
    pen_cut_middle(&name, STYLE_FAINT, row->parent ? row->path : row->label, ellipsis);
    pen.x = name.x;
    for (size_t i = 0; i < row->table->column_count; i++) {
        struct value_text room;
        const char *title = row->table->columns[i].title,
                   *text = column_cell_text(&row->cells[i], console->views.unit, &room);
        if (!*text || COLUMN_GAP + text_width(text) <= layout->columns[i].width)
            continue;
        if (row->cells[i].type != TABLE_TEXT)
            pen_whole(&pen, STYLE_FAINT, "  %s %s", title, text);
        else if (pen_room(&pen) > text_width(title) + 4 * COLUMN_GAP && pen_whole(&pen, STYLE_FAINT, "  %s ", title))
            pen_cut_end(&pen, STYLE_FAINT, text, ellipsis);
    }
    if (COLUMN_GAP + text_width(column_remark(row).text) > layout->columns[row->table->column_count].width)
        view_field(console, true, STYLE_FAINT, column_remark(row).text, pen);
}

void view_status(const struct console *console, struct pen pen)
{
    const struct line *line = view_stack_selected(&console->views);
    if (line && line->table_row) {
        draw_table_row(console, line, pen);
        return;
    }
    if (line && line_gap(line)) {
        draw_gap(console, line, pen);
        return;
    }
    if (line && line->kind != LINE_LOSS && (line->values[VALUE_BYTES] != UNAVAILABLE || meaning_of(line)))
        draw_line(console, line, &pen);
    if (!line || !draw_code_keys(console, line, pen))
        draw_latest_mark(console, pen);
}
