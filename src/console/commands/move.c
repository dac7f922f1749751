/* The commands that move the cursor, and fold or open its row. */
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/state.h"
#include "console/views/columns.h"

#include <limits.h>

/* In Unreal Engine 999 lines reach the end, so here they do however long the list is. */
enum { TO_THE_END = 999, FARTHEST = INT_MAX / 4 };

static struct scroll *current_scroll(struct console *console)
{
    if (console_shows_page(console))
        return &console->page.scroll;
    return console->screen == SCREEN_PICKER ? &console->picker.scroll : &console->views.scroll;
}

static void move(struct console *console, int lines, bool with_window)
{
    struct scroll *scroll = current_scroll(console);
    if (console_shows_page(console)) {
        (console->page.has_choice ? page_choose : page_scroll)(&console->page, lines);
        return;
    }
    if (with_window)
        scroll->top += lines;
    scroll->cursor += lines;
    if (console_shows_rows(console))
        view_stack_select(&console->views, scroll->cursor, lines);
    else
        scroll_settle(scroll);
}

bool act_scroll(struct console *console, const char *argument, struct error *error)
{
    const int page = clamp(current_scroll(console)->height - 1, 1, TO_THE_END - 1);
    int lines;
    if (is_word(argument, "restore"))
        lines = -TO_THE_END;
    else if (is_word(argument, "page") || is_word(argument, "-page"))
        lines = *argument == '-' ? -page : page;
    else if (!parse_number(argument, INT_MIN, INT_MAX, &lines))
        return error_set(error,
                         "'stat scroll' takes a number of lines such as 1, -1, 999 or -999, or 'page', '-page' or "
                         "'restore', not '%.100s'",
                         argument);
    move(console, lines >= TO_THE_END ? FARTHEST : lines <= -TO_THE_END ? -FARTHEST : lines, true);
    if (is_word(argument, "restore"))
        console->views.anchor.chosen = false;
    return true;
}

bool act_cursor(struct console *console, const char *argument, struct error *error)
{
    int lines;
    if (!parse_number(argument, -FARTHEST, FARTHEST, &lines))
        return error_set(error, "'cursor' takes a number of lines such as 1 or -1, not '%.100s'", argument);
    move(console, lines, false);
    return true;
}

static const struct line *selected_line(const struct console *console)
{
    return console->screen == SCREEN_GROUPS ? view_stack_selected(&console->views) : NULL;
}

static void select_parent(struct view_stack *views)
{
    int at = views->scroll.cursor;
    const int depth = views->tree.lines[at].depth;
    while (depth > 0 && views->tree.lines[at].depth >= depth)
        at--;
    view_stack_select(views, at, -1);
}

/* The rows of tables with that path or label, in any letter case, that are in sight. */
static bool fold_table_rows(struct view_stack *views, const char *name, bool closed)
{
    bool found = false;
    for (const struct line *line = views->tree.lines; line < views->tree.lines + views->tree.count; line++)
        if (line->table_row && (is_word(name, line->table_row->path) || is_word(name, line->label))) {
            folds_set_line(&views->folds, line, closed);
            found = true;
        }
    return found;
}

/* A tag may have a row in each of three groups. */
static bool fold_tag(struct console *console, const char *name, bool closed, struct error *error)
{
    struct folds *folds = &console->views.folds;
    bool found = fold_table_rows(&console->views, name, closed);
    for (enum group_id group = GROUP_DEFAULT; console->session.source && group <= GROUP_PLATFORM; group++) {
        const struct row *tag = find_row(session_snapshot(&console->session), group, name);
        if (!tag)
            continue;
        const struct line self = {.group = group, .kind = LINE_SELF, .path = tag->name};
        folds_set(folds, group, tag->name, closed);
        folds_set_line(folds, &self, closed);
        found = true;
    }
    return found || error_set(error, "'%s' takes 'all', a tag or nothing, and there is no tag '%.100s'",
                              closed ? "fold" : "unfold", name);
}

static bool set_fold(struct console *console, const char *argument, bool closed, struct error *error)
{
    struct view_stack *views = &console->views;
    const struct line *line = selected_line(console);
    if (is_word(argument, "all")) {
        while (closed && line && view_stack_selected(views)->depth > 0)
            select_parent(views);
        folds_set_all(view_stack_folds(views), closed);
    } else if (*argument) {
        if (!fold_tag(console, argument, closed, error))
            return false;
    } else if (line && closed && line->fold != FOLD_OPEN) {
        select_parent(views);
    } else if (line && line->fold != FOLD_LEAF) {
        folds_set_line(view_stack_folds(views), line, closed);
    }
    console_rebuild(console);
    return true;
}

bool act_fold(struct console *console, const char *argument, struct error *error)
{
    return set_fold(console, argument, true, error);
}

bool act_unfold(struct console *console, const char *argument, struct error *error)
{
    return set_fold(console, argument, false, error);
}

/* A row shows only the children that leave room for the other rows, until the user asks for more. */
static bool open_more(struct console *console, const struct line *more)
{
    struct view_stack *views = &console->views;
    const struct line *parent = more;
    while (more->depth > 0 && parent->depth >= more->depth)
        parent--;
    const size_t before = views->tree.count;
    if (parent != more)
        folds_set_whole(view_stack_folds(views), parent);
    console_rebuild(console);
    if (views->tree.count == before)
        console_say(console, "%s",
                    *views->filter ? "Esc drops the filter, and ':stats.MaxPerGroup 0' shows every row"
                                   : "':stats.MaxPerGroup 0' shows every row");
    return true;
}

static bool follow_link(struct console *console, const struct line *line, struct error *error)
{
    char command[PROMPT_SIZE];
    const struct table_view *view = line->section->open_view->view;
    snprintf(command, sizeof command, "%s %s", view->opens, line->table_row->link);
    if (!view->opens_alone)
        return command_run_line(console, command, error);
    view_stack_set_aside(&console->views);
    if (command_run_line(console, command, error))
        return true;
    view_stack_return(&console->views);
    console_rebuild(console);
    return false;
}

bool act_open(struct console *console, const char *argument, struct error *error)
{
    if (console->screen == SCREEN_PICKER) {
        struct source *source = picker_open(&console->picker, error);
        return source && console_attach(console, source, error);
    }
    if (console->screen == SCREEN_MARKS)
        return act_mark_chosen(console, argument, error);
    const struct line *line = selected_line(console);
    if (line && line->table_row && *line->table_row->link && line->section->open_view->view->opens)
        return follow_link(console, line, error);
    if (line && (line->kind == LINE_MORE || line->kind == LINE_TABLE_MORE))
        return open_more(console, line);
    if (line && !line->is_call && line->kind == LINE_ROW &&
        (line_is_function(line) || group_heap_set(line->group) == GROUP_MODULES))
        return act_calls(console, argument, error);
    if (line && line->row && line->row->kind != ROW_TAG && line->fold == FOLD_LEAF)
        console_say(console, "this row has no parts that are known");
    else if (line && line->kind == LINE_ROW && line->group == GROUP_SUMMARY && line->fold == FOLD_LEAF)
        console_say(console, "the key 2 shows the tags in each summary group");
    return !line || line->fold == FOLD_LEAF || set_fold(console, argument, line->fold == FOLD_OPEN, error);
}
