#include "console/tree_member_view.h"

#include "snapshot/process_table.h"

bool console_has_tree(const struct console *console)
{
    return console->tree.source || snapshot_is_tree(&console->session.latest);
}

bool console_enter_member(struct console *console, struct source *member, struct error *error)
{
    const bool was_in_member = console->tree.source != NULL;
    struct session *from = was_in_member ? &console->tree : &console->session;
    console_finish_seek(console);
    const struct session tree = *from;
    *from = (struct session){0};
    const bool entered = console_attach(console, member, error);
    *(entered || was_in_member ? &console->tree : &console->session) = tree;
    if (entered) {
        console->views.filter[0] = '\0';
        view_stack_hide_all(&console->views);
        view_stack_show(&console->views, snapshot_is_tracked(&console->session.latest) ? GROUP_SUMMARY : GROUP_PLATFORM,
                        true);
        view_stack_rewind(&console->views);
    }
    console_rebuild(console);
    return entered;
}

bool console_leave_member(struct console *console)
{
    if (!console->tree.source)
        return false;
    struct error ignored; /* the view says what it lacks */
    session_close(&console->session);
    console->session = console->tree;
    console->tree = (struct session){0};
    console->has_shown_end = session_has_ended(&console->session);
    console->rss_peak_time = 0;
    view_stack_leave_calls(&console->views);
    view_stack_hide_all(&console->views);
    view_stack_rewind(&console->views);
    console_show_view(console, "stat llmprocesses", "", &ignored);
    return true;
}
