/* The row that names what is shown, and what the number keys would show. */
#include "base/mem.h"
#include "console/commands/commands.h"
#include "console/panels.h"
#include "console/views/views.h"

#include <string.h>

static bool has_table(const struct session *session, const char *stem)
{
    const struct tables *tables = &session_run_snapshot(session)->tables;
    for (size_t i = 0; i < tables->count; i++)
        if (table_has_stem(tables->items[i], stem))
            return true;
    return false;
}

/* The views with a number key. Each has a tab once the program has a table with that stem. */
static const struct keyed_view {
    const char *command, *stem, *tab;
} keyed_views[] = {{"stat unit", "unit", "5:Frames"},
                   {"stat hitches", "unit", "6:Hitches"},
                   {"stat assets", "assets", "7:Assets"},
                   {"stat world", "world", "9:Worlds"}};

static bool is_keyed(const struct open_view *open_view)
{
    for (size_t i = 0; i < COUNT_OF(keyed_views); i++)
        if (strcmp(open_view->command, keyed_views[i].command) == 0)
            return true;
    return false;
}

static bool has_tab(const struct console *console, const struct keyed_view *view, bool *shown)
{
    *shown =
        !console->views.calls.shown && view_stack_open_view(&console->views, &command_find(view->command)->view, "");
    return *shown || has_table(&console->session, view->stem);
}

/* Tabs that are `tight` share the space between them. */
static void draw_tab(struct pen *pen, const char *title, bool shown, bool tight)
{
    const char *gap = tight && pen->x > 0 ? " " : "", *padding = tight ? "" : " ";
    if (shown)
        pen_whole(pen, STYLE_HEADING, "%s[%s]", gap, title);
    else
        pen_whole(pen, STYLE_PLAIN, "%s%s%s%s", gap, padding, title, padding);
}

static void draw_shown(const struct console *console, struct pen *pen, bool tight)
{
    const struct view_stack *views = &console->views;
    if (views->calls.shown) {
        draw_tab(pen, "Calls", true, tight);
        return;
    }
    for (size_t i = GROUP_FIRST_SET; i < GROUP_COUNT; i++)
        if (view_stack_shows(views, panels[i].group))
            draw_tab(pen, panels[i].title, true, tight);
    for (size_t i = 0; i < views->shown_count; i++) {
        const struct open_view *open_view = views->shown[i].open_view;
        if (open_view && !is_keyed(open_view))
            draw_tab(pen, open_view->command + (open_view_is_answer(open_view) ? 0 : strlen("stat ")), true, tight);
    }
}

static void draw_output_hint(const struct console *console, struct pen *pen)
{
    const bool news = log_has_news(&console->log);
    const struct text hint =
        text_format(" %s o:%s ", news ? console->glyphs->news : "", news ? "New output" : "Output");
    pen_right(pen, news ? STYLE_WARNING : STYLE_PLAIN, hint.text);
}

void view_tabs(const struct console *console, struct pen pen)
{
    enum { ROOMY_WIDTH = 110 };
    bool shown, tight = false;
    for (size_t i = 0; i < COUNT_OF(keyed_views); i++)
        tight |= has_tab(console, &keyed_views[i], &shown) && pen_room(&pen) < ROOMY_WIDTH;
    if (!tight || !console->log.path)
        view_position(&console->views.scroll, STYLE_FAINT, &pen);
    if (console->log.path)
        draw_output_hint(console, &pen);

    for (size_t i = 0; i < GROUP_FIRST_SET; i++)
        draw_tab(&pen, text_format("%zu:%s", i + 1, panels[i].title).text,
                 view_stack_shows(&console->views, panels[i].group) && !console->views.calls.shown, tight);
    draw_shown(console, &pen, tight);
    for (size_t i = 0; i < COUNT_OF(keyed_views); i++)
        if (has_tab(console, &keyed_views[i], &shown))
            draw_tab(&pen, keyed_views[i].tab, shown, tight);
    for (enum group_id set = GROUP_FIRST_SET; set < GROUP_FIRST_PLATFORM_SET; set++)
        if (console->session.latest.groups[set].on && !view_stack_shows(&console->views, set))
            pen_whole(&pen, STYLE_FAINT, " %s%s ", set == GROUP_ASSETS ? "8:LLM" : "", panel_of(set)->title);
}
