#include "console/views/line_text.h"

#include "console/screen/text_width.h"
#include "session/call_subject.h"

#include <stdio.h>
#include <string.h>

const char *line_label(const struct line *line, struct value_text *room)
{
    if (line->kind == LINE_SELF)
        return line->is_call ? "(no caller known)" : "(self)";
    if (line->kind != LINE_MORE && line->kind != LINE_TABLE_MORE)
        return line->kind == LINE_GONE ? "(gone)" : line->label;
    snprintf(room->text, sizeof room->text, "(%zu more)", line->hidden);
    return room->text;
}

bool line_is_function(const struct line *line)
{
    struct call_subject subject;
    if (line->kind != LINE_ROW)
        return false;
    return line->is_call || (call_subject_of_row(line->group, line->path, &subject) && *subject.code_row.function);
}

const struct gap *line_gap(const struct line *line)
{
    return line->row && line->row->gap.cause ? &line->row->gap : NULL;
}

int line_indent(const struct line *line)
{
    return line->is_call ? line->depth : INDENT_WIDTH * line->depth;
}

const char *line_place(const struct line *line)
{
    const char *place = line->location ? line->location : "";
    return strrchr(place, '/') ? strrchr(place, '/') + 1 : place;
}

struct text line_caller(const struct line *line)
{
    const bool has_caller = line->kind == LINE_ROW && line->row && line->row->caller;
    return has_caller ? text_format(" under %s", line->row->caller) : (struct text){""};
}

struct text line_title(const struct line *line)
{
    struct value_text room;
    struct code_row code_row;
    const bool derived = line->kind == LINE_SELF || line->kind == LINE_GONE || line->kind == LINE_MORE;
    code_row_split(line->path, &code_row);
    const char *name = *code_row.function ? strrchr(line->path, *CODE_ROW_SEPARATOR) + 1
                       : *code_row.module ? code_row.module
                                          : line->path;
    return text_format("%s%s%s", name, derived && *name ? " " : "", derived ? line_label(line, &room) : "");
}

int line_name_width(const struct line *line)
{
    struct value_text room;
    const int place = text_width(line_place(line));
    const int name = text_width(line_label(line, &room)) + text_width(line_caller(line).text);
    return line_indent(line) + INDENT_WIDTH + name + (place ? COLUMN_GAP + place : 0);
}

bool line_is_over_budget(const struct line *line)
{
    return line->values[VALUE_BUDGET] != UNAVAILABLE && line->values[VALUE_PEAK] > line->values[VALUE_BUDGET];
}
