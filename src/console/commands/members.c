/* The command that chooses among the processes of a tree, or of a run's recording. */
#include "console/commands/actions.h"
#include "console/tree_member_view.h"
#include "recording/read/recording_source.h"
#include "snapshot/process_table.h"
#include "source/tree/tree_source.h"

#include <fnmatch.h>
#include <string.h>

#define WHOLE_TREE "--tree"

static const struct member_choice *choice_of(const struct console *console)
{
    return console->session.source ? recording_choice(console->session.source) : NULL;
}

/* NULL if the console has no tree. */
static const struct table *members_of(const struct console *console)
{
    return snapshot_processes(console->tree.source ? &console->tree.latest : &console->session.latest);
}

void complete_processes(struct console *console, struct completer *completer)
{
    const struct member_choice *choice = choice_of(console);
    const struct table *members = choice ? NULL : members_of(console);
    for (size_t i = 0; choice && i < choice->roster->count; i++) {
        complete_add(completer, "%s", choice->roster->entries[i].member.program);
        complete_add(completer, "%d", choice->roster->entries[i].member.pid);
    }
    for (size_t i = 0; members && i < members->row_count; i++)
        complete_add(completer, "%s", members->rows[i]->link);
    complete_add(completer, WHOLE_TREE);
}

/* Of those with that PID or such a title, the one with the largest PSS. */
static struct source *open_live_member(const struct table *members, const char *glob, struct error *error)
{
    const struct table_row *largest = NULL;
    for (size_t i = 0; i < members->row_count; i++) {
        const struct table_row *row = members->rows[i];
        if ((strcmp(row->link, glob) == 0 || fnmatch(glob, row->label, 0) == 0) &&
            (!largest || process_row_number(row, "pss") > process_row_number(largest, "pss")))
            largest = row;
    }
    if (largest)
        return source_open_pid(process_row_pid(largest, "pid"), error);
    error_set(error, "no process of the tree has the PID or the title '%.100s'; 'stat llmprocesses' lists them", glob);
    return NULL;
}

static bool show_tree(struct console *console, struct error *error)
{
    struct session *session = &console->session;
    if (console_leave_member(console) || snapshot_is_tree(&session->latest))
        return true;
    if (!choice_of(console) && !session_is_live(session))
        return error_set(error, "only a live process, or a recording by 'llmtop run --save', has a tree");
    console_finish_seek(console);
    struct source *source = choice_of(console) ? recording_open_member(session->source, NULL, error)
                                               : tree_source_open(session->latest.pid, error);
    return source && console_attach(console, source, error);
}

bool act_process(struct console *console, const char *argument, struct error *error)
{
    const struct member_choice *choice = choice_of(console);
    if (console->session.source && strcmp(argument, WHOLE_TREE) == 0)
        return show_tree(console, error);
    if (!choice && !console_has_tree(console))
        return error_set(error, "only a tree, or a recording by 'llmtop run --save', has processes to choose; 'p' "
                                "lists the live ones");
    if (!choice && !*argument)
        return console_leave_member(console) || console_show_view(console, "stat llmprocesses", "", error);
    if (!*argument) {
        console_say(console, "the recording holds %s", roster_describe(choice->roster).text);
        return true;
    }
    if (!choice && !source_is_process(console->session.source))
        return error_set(error, "this file holds only the sum of the processes; 'llmtop run --save' keeps each too");

    console_finish_seek(console);
    struct source *source = choice ? recording_open_member(console->session.source, argument, error)
                                   : open_live_member(members_of(console), argument, error);
    return source && (console_has_tree(console) ? console_enter_member : console_attach)(console, source, error);
}
