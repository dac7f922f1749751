/* The commands that lead from a row to the code. */
#include "base/mem.h"
#include "console/commands/actions.h"
#include "console/state.h"
#include "console/views/columns.h"
#include "session/mirror_rows.h"
#include "source/source_scan.h"

#include <string.h>

static bool is_tag(const struct row *row)
{
    return row->kind == ROW_TAG && !code_row_is_code(row->name);
}

static bool is_named_row(const struct row *row)
{
    return !code_row_is_code(row->name);
}

static const struct row *find(const struct snapshot *snapshot, enum group_id group, const char *name,
                              bool (*is_wanted)(const struct row *row))
{
    const struct group *tags = &snapshot->groups[group];
    const struct row *similar = NULL;
    for (size_t i = 0; i < tags->count; i++)
        if (is_wanted(&tags->rows[i]) &&
            (similar ? strcmp(tags->rows[i].name, name) == 0 : is_word(tags->rows[i].name, name)))
            similar = &tags->rows[i];
    return similar;
}

const struct row *find_tag(const struct snapshot *snapshot, enum group_id group, const char *name)
{
    return find(snapshot, group, name, is_tag);
}

const struct row *find_row(const struct snapshot *snapshot, enum group_id group, const char *name)
{
    return find(snapshot, group, name, is_named_row);
}

void complete_tags(const struct console *console, enum group_id group, struct completer *completer)
{
    const struct group *rows = &session_snapshot(&console->session)->groups[group];
    for (size_t i = 0; i < rows->count; i++)
        if (is_tag(&rows->rows[i]))
            complete_add(completer, "%s", rows->rows[i].name);
}

void complete_folds(struct console *console, struct completer *completer)
{
    complete_add(completer, "all");
    for (enum group_id id = GROUP_DEFAULT; id <= GROUP_PLATFORM; id++) {
        const struct group *group = &session_snapshot(&console->session)->groups[id];
        for (const struct row *row = group->rows; row < group->rows + group->count; row++) {
            const struct row *parent = row->parent < group->count ? &group->rows[row->parent] : row;
            if (is_tag(row) || (row->kind == ROW_PART && is_named_row(parent)))
                complete_add(completer, "%s", is_tag(row) ? row->name : parent->name);
        }
    }
}

void complete_stack_tags(struct console *console, struct completer *completer)
{
    complete_add(completer, "off");
    complete_tags(console, GROUP_DEFAULT, completer);
}

void complete_functions(struct console *console, struct completer *completer)
{
    complete_tags(console, GROUP_FUNCTIONS, completer);
}

void complete_subjects(struct console *console, struct completer *completer)
{
    complete_tags(console, GROUP_DEFAULT, completer);
    complete_tags(console, GROUP_MODULES, completer);
    complete_tags(console, GROUP_FUNCTIONS, completer);
}

/* The function usage with the most bytes among those of the subject, or NULL. */
static const struct function_usage *largest_usage(const struct snapshot *snapshot, const struct call_subject *subject)
{
    const struct function_usage *largest = NULL;
    for (size_t i = 0; i < snapshot->function_usage_count; i++)
        if ((!largest || snapshot->function_usages[i].bytes > largest->bytes) &&
            call_subject_has(subject, snapshot, &snapshot->function_usages[i]))
            largest = &snapshot->function_usages[i];
    return largest;
}

static bool selected_subject(const struct console *console, struct call_subject *subject, struct error *error)
{
    const struct line *line = view_stack_selected(&console->views);
    if (console->views.calls.shown) {
        *subject = console->views.calls.subject;
        return true;
    }
    if (console->scripted || !line)
        return error_set(error, "there is no cursor's row to take; give a name");
    const bool is_part = line->kind == LINE_SELF || line->kind == LINE_GONE || line->kind == LINE_MORE;
    const bool is_whole = line->kind == LINE_TOTAL || (line->row && line->row->builtin == BUILTIN_HEAP);
    const bool has_code = line->row && (line->row->kind == ROW_TAG || mirror_rows_platform_name(line->path));
    if (!(is_part || is_whole || has_code) || !call_subject_of_row(line->group, is_whole ? "" : line->path, subject))
        return error_set(error, "this row has no code behind it; choose a tag, a library or a function");
    return true;
}

/* A summary group or a set's row may span tags. Takes the tag of the row's own name, or else its largest tag. */
static const char *tag_of(const struct snapshot *snapshot, const struct call_subject *subject)
{
    const struct code_row *code_row = &subject->code_row;
    const struct row *named = find_tag(snapshot, GROUP_DEFAULT, code_row->tag);
    const struct function_usage *largest = largest_usage(snapshot, subject);
    if (!*code_row->tag && !*code_row->module && !*code_row->function)
        return "*";
    return named ? named->name : largest ? code_row_tag_of(snapshot, GROUP_DEFAULT, largest) : NULL;
}

/* What `stacks ARGUMENT` asks to be recorded. */
static const char *choose_tag(const struct console *console, const char *argument, struct error *error)
{
    const struct snapshot *latest = &console->session.latest;
    if (is_word(argument, "off") || is_word(argument, "*"))
        return *argument == '*' ? "*" : "";
    if (!is_word(argument, ".")) {
        const struct row *tag = find_tag(latest, GROUP_DEFAULT, argument);
        if (!tag)
            error_set(error, "the heap has no tag '%.100s'; 'stat llmfull' shows the tags, and 'stacks *' takes all",
                      argument);
        return tag ? tag->name : NULL;
    }
    struct call_subject subject = {0};
    if (!selected_subject(console, &subject, error))
        return NULL;
    const char *tag = subject.group == GROUP_PLATFORM ? NULL : tag_of(latest, &subject);
    if (!tag)
        error_set(error, subject.group == GROUP_PLATFORM ? "every mapping has its stack already; C shows the calls"
                                                         : "this row has no tag; name one with 'stacks TAG'");
    return tag && strcmp(tag, latest->stacks_tag) == 0 ? "" : tag;
}

bool act_stacks(struct console *console, const char *argument, struct error *error)
{
    struct session *session = &console->session;
    if (!snapshot_is_tracked(&session->latest))
        return error_set(error,
                         "process %d is not tracked; start it with 'llmtop run -- PROGRAM' to see stacks, or "
                         "'attach' to it now",
                         session->latest.pid);
    if (*argument) {
        const char *tag = choose_tag(console, argument, error);
        if (!tag || !source_record_stacks(session->source, tag, error))
            return false;
        console_read_now(console);
    }
    const char *tag = session->latest.stacks_tag;
    if (!*tag)
        console_say(console, "stacks are only sampled; 'stacks TAG' records that of every new block");
    else
        console_say(console, "recording the stack of every new block%s%s; 'stacks off' ends it",
                    is_word(tag, "*") ? "" : " under ", is_word(tag, "*") ? "" : tag);
    return true;
}

/* A tag goes before a function and a library, and the heap before the mappings. */
static bool find_subject(const struct snapshot *snapshot, const char *name, struct call_subject *subject)
{
    static const enum group_id groups[] = {GROUP_DEFAULT,         GROUP_FUNCTIONS, GROUP_MODULES,
                                           GROUP_SUMMARY,         GROUP_PLATFORM,  GROUP_PLATFORM_FUNCTIONS,
                                           GROUP_PLATFORM_MODULES};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const struct row *row = find_tag(snapshot, groups[i], name);
        if (call_subject_of_row(groups[i], row ? row->name : name, subject) &&
            (row || largest_usage(snapshot, subject)))
            return true;
    }
    return false;
}

/* Suggests the function that holds the most, of those whose names have the text in them. */
static bool no_such_subject(const struct snapshot *snapshot, const char *name, struct error *error)
{
    const struct function_usage *likely = NULL;
    struct call_subject subject;
    for (size_t i = 0; i < snapshot->function_usage_count; i++)
        if ((!likely || snapshot->function_usages[i].bytes > likely->bytes) &&
            strcasestr(snapshot->function_usages[i].function, name))
            likely = &snapshot->function_usages[i];
    if (likely && call_subject_of_row(GROUP_FUNCTIONS, likely->function, &subject))
        return error_set(error, "there is no function '%.100s'; did you mean '%.200s'?", name,
                         subject.code_row.function);
    return error_set(error, "there is no tag, library or function '%.100s'; 'stat llmfunctions' shows the functions",
                     name);
}

bool act_calls(struct console *console, const char *argument, struct error *error)
{
    struct call_subject subject;
    if (*argument && !find_subject(session_snapshot(&console->session), argument, &subject))
        return no_such_subject(session_snapshot(&console->session), argument, error);
    if (!*argument && !selected_subject(console, &subject, error))
        return false;
    view_stack_enter_calls(&console->views, &subject);
    console->screen = SCREEN_GROUPS;
    console_rebuild(console);
    return true;
}

/* A glob that matches this name alone. */
static void escape_glob(char glob[2 * CODE_ROW_PART_SIZE], const char *name)
{
    for (; *name; name++) {
        if (strchr("*?[]\\", *name))
            *glob++ = '\\';
        *glob++ = *name;
    }
    *glob = '\0';
}

static bool add_wrapper(struct console *console, const char *argument, struct text *answer, struct error *error)
{
    const struct line *line = view_stack_selected(&console->views);
    char glob[2 * CODE_ROW_PART_SIZE] = "";
    struct call_subject subject;
    if (!*argument) {
        if (console->scripted || !line || !line_is_function(line))
            return error_set(error, "choose a function's row first, or name functions with 'alloc-fn GLOB'");
        call_subject_of_row(line->is_call ? GROUP_DEFAULT : line->group, line->path, &subject);
        escape_glob(glob, subject.code_row.function);
    }
    const char *name = *argument ? argument : subject.code_row.function;
    if (strcmp(name, "main") == 0)
        return error_set(error, "main is no wrapper: only the C runtime calls it");
    *answer = text_format(*argument == '!' ? "%s is not looked through" : "%s is looked through until 'alloc-fn undo'",
                          name + (*argument == '!'));
    source_add_wrapper(console->session.source, *argument ? argument : glob);
    return true;
}

static bool undo_wrappers(struct console *console, bool all, struct text *answer, struct error *error)
{
    struct text glob;
    if (!source_undo_wrapper(console->session.source, &glob))
        return error_set(error, "this console has added no wrapper; 'alloc-fn !GLOB' exempts any other");
    while (all && source_undo_wrapper(console->session.source, &glob)) {
    }
    const bool exempted = !all && *glob.text == '!';
    *answer = text_format("%s is no longer %s", all ? "what this console added" : glob.text + exempted,
                          exempted ? "exempt" : "looked through");
    return true;
}

bool act_alloc_fn(struct console *console, const char *argument, struct error *error)
{
    if (source_scan_job(console->session.source))
        return error_set(error, "a scan is naming functions; wait for it, or give 'scan cancel'");
    struct text answer = {0};
    const bool all = is_word(argument, "off");
    console_finish_seek(console);
    if (!(all || is_word(argument, "undo") ? undo_wrappers(console, all, &answer, error)
                                           : add_wrapper(console, argument, &answer, error)))
        return false;
    if (!console->scripted)
        console_say(console, "%s%s", answer.text,
                    console->session.mark.set ? "; set the mark again to compare functions" : "");
    const bool done = session_rename(&console->session, console->now, error);
    if (!largest_usage(&console->session.latest, &console->views.calls.subject))
        view_stack_leave_calls(&console->views);
    console_rebuild(console);
    return done;
}
