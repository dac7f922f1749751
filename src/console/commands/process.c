/* The commands that reach the process, or write files. */
#include "base/clock.h"
#include "base/quantity.h"
#include "console/commands/actions.h"
#include "console/panels.h"
#include "console/state.h"
#include "snapshot/format.h"
#include "target/target.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* No shell has read the prompt, and a folder named "~" or with quotes in its name is a trap. */
static const char *expand_path(const char *path, char expanded[PATH_MAX])
{
    size_t length = strlen(path);
    if (length > 2 && strchr("'\"", *path) && path[length - 1] == *path) {
        path++;
        length -= 2;
    }
    const char *home = getenv("HOME");
    const bool at_home = home && *path == '~' && (length == 1 || path[1] == '/');
    snprintf(expanded, PATH_MAX, "%s%.*s", at_home ? home : "", (int)length - at_home, path + at_home);
    return expanded;
}

static void complete_paths(struct completer *completer, bool folders_only)
{
    const char *typed = complete_typed_argument(completer);
    if (!typed)
        return;
    const char *name = strrchr(typed, '/') ? strrchr(typed, '/') + 1 : typed;
    char folder[PHRASE_SIZE], expanded[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(name - typed), typed);
    DIR *entries = opendir(*folder ? expand_path(folder, expanded) : ".");
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        if (strncmp(entry->d_name, name, strlen(name)) != 0 || (*entry->d_name == '.' && *name != '.'))
            continue;
        const bool is_folder = fstatat(dirfd(entries), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
        if (is_folder || !folders_only)
            complete_add(completer, "%s%s%s", folder, entry->d_name, is_folder ? "/" : "");
    }
    closedir(entries);
}

void complete_folders(struct console *console, struct completer *completer)
{
    (void)console;
    complete_paths(completer, true);
}

void complete_targets(struct console *console, struct completer *completer)
{
    if (complete_typed_argument(completer) && *complete_typed_argument(completer))
        complete_paths(completer, false);
    picker_scan(&console->picker);
    for (size_t i = 0; i < console->picker.catalog.count; i++)
        complete_add(completer, "%d", console->picker.catalog.entries[i].pid);
}

bool act_attach(struct console *console, const char *argument, struct error *error)
{
    char path[PATH_MAX];
    struct source *source = target_open(expand_path(argument, path), error);
    return source && console_attach(console, source, error);
}

void complete_tagsets(struct console *console, struct completer *completer)
{
    (void)console;
    for (enum group_id set = GROUP_FIRST_SET; set < GROUP_MODULES; set++) {
        complete_add(completer, "%s on", group_name(set));
        complete_add(completer, "%s off", group_name(set));
    }
}

static void tell_sets(struct console *console, enum group_id first, enum group_id last)
{
    struct text states = {0};
    for (enum group_id set = first; set <= last; set++)
        list_add(&states,
                 text_format("%s is %s", group_name(set), console->session.latest.groups[set].on ? "on" : "off").text);
    if (first == last && console->session.latest.groups[first].on && !view_stack_shows(&console->views, first))
        console_say(console, "%s; 'stat %s' shows it", states.text, panel_of(first)->name);
    else
        console_say(console, "%s", states.text);
}

bool act_tagset(struct console *console, const char *argument, struct error *error)
{
    if (!*argument) {
        tell_sets(console, GROUP_FIRST_SET, GROUP_FIRST_PLATFORM_SET - 1);
        return true;
    }
    const size_t length = strcspn(argument, " \t");
    const char *state = argument + length + strspn(argument + length, " \t");
    enum group_id set;
    if (!group_find_set(argument, length, &set)) {
        struct text names = {0};
        for (set = GROUP_FIRST_SET; set < GROUP_FIRST_PLATFORM_SET; set++)
            list_add(&names, group_name(set));
        return error_set(error, "unknown tag set '%.*s'; the sets are %s", clamp((int)length, 0, 100), argument,
                         names.text);
    }
    if (*state) {
        if (!is_word(state, "on") && !is_word(state, "off"))
            return error_set(error, "a tag set is switched 'on' or 'off', not '%.100s'", state);
        if (!source_switch_set(console->session.source, set, is_word(state, "on"), error))
            return false;
        console_read_now(console);
        view_stack_reveal(&console->views, set);
    }
    tell_sets(console, set, set);
    return true;
}

bool act_csv_start(struct console *console, const char *argument, struct error *error)
{
    struct csv_output *csv = &console->csv;
    char path[PATH_MAX];
    if (csv->capture)
        return error_set(error, "CSV files are already being written in %s; 'csv stop' closes them", csv->folder);
    if (strcmp(argument, "-") == 0)
        return error_set(error, "'csv start' takes a folder; for standard output use 'llmtop csv TARGET -o -'");
    console_finish_seek(console);
    if (!csv_output_start(csv, console->session.source, console->session.latest.pid,
                          *argument ? expand_path(argument, path) : CSV_DEFAULT_FOLDER, error))
        return false;
    if (!csv->capture)
        console_say_csv_closed(console);
    else if (console->scripted)
        console_say(console, "writing CSV files in %s until this command ends; 'llmtop csv' goes on writing",
                    csv->folder);
    else if (csv->interval == 0)
        console_say(console, "writing CSV files in %s, a row every frame", csv->folder);
    else
        console_say(console, "writing CSV files in %s, a row every %s s", csv->folder,
                    format_interval(csv->interval).text);
    return true;
}

bool act_csv_stop(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    console->csv.problem.text[0] = '\0';
    if (console->csv.capture)
        console_say_csv_closed(console);
    else
        console_say(console, "no CSV files are being written; 'csv start' begins");
    return csv_output_stop(&console->csv, error);
}

bool act_csv_toggle(struct console *console, const char *argument, struct error *error)
{
    return (console->csv.capture ? act_csv_stop : act_csv_start)(console, argument, error);
}

bool act_write_interval(struct console *console, const char *argument, struct error *error)
{
    struct csv_output *csv = &console->csv;
    if (*argument && !quantity_parse_interval(argument, SECOND, &csv->interval))
        return error_set(
            error, "LLM.LLMWriteInterval takes a duration such as 5s or 250ms, or 0 for every frame, not '%.100s'",
            argument);
    if (*argument && csv->capture)
        capture_set_interval(csv->capture, csv->interval);
    if (!*argument || !console->scripted)
        console_say(console, "LLM.LLMWriteInterval = %s", format_interval(csv->interval).text);
    return true;
}

bool act_header_size(struct console *console, const char *argument, struct error *error)
{
    int size;
    if (*argument && !parse_number(argument, 0, INT_MAX, &size))
        return error_set(error, "LLM.LLMHeaderMaxSize takes a whole number, not '%.100s'", argument);
    console_say(console, "LLM.LLMHeaderMaxSize has no effect: a header is as long as it needs to be");
    return true;
}
