#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/overwrite.h"
#include "cli/progress.h"
#include "cli/run/launch/library.h"
#include "cli/run/launch/program.h"
#include "cli/subcommand.h"
#include "source/attach.h"
#include "symbols/debuginfod.h"
#include "target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct subcommand *const subcommands[] = {
    &watch_subcommand,
    &run_subcommand,
    &csv_subcommand,
    &record_subcommand,
    &exec_subcommand,
    &scan_subcommand,
    &attach_subcommand,
    &detach_subcommand,
    &dump_subcommand,
    &report_subcommand,
    &stacks_subcommand,
    &pprof_subcommand,
    &trace_subcommand,
    &check_subcommand,
    &diff_subcommand,
    &prometheus_subcommand,
    &list_subcommand,
    &clean_subcommand,
    NULL,
};

enum { HELP_COLUMN = 24 };

static const char *space_before(const char *word)
{
    return *word ? " " : "";
}

static void print_overview(void)
{
    puts("Usage: llmtop [TARGET]\n"
         "       llmtop SUBCOMMAND [OPTION]... [ARGUMENT]...\n\n"
         "Watch a program's memory by tag.\n");
    for (size_t i = 0; subcommands[i]; i++)
        printf("  %-11s %s\n", *subcommands[i]->name ? subcommands[i]->name : subcommands[i]->usage,
               subcommands[i]->summary);
    puts("\nTARGET is a PID, live or dead, a segment's file, a recording, a CSV capture or\n"
         "an asset event log. TARGET@WHEN is one moment of it: peak, start, end, a mark\n"
         "or a time such as 90s. TARGET@A..B is the range between two.\n\n"
         "Begin with 'llmtop run -- PROGRAM'. 'llmtop SUBCOMMAND --help' gives the options\n"
         "of each, and 'llmtop --version' the version. The console's options:\n");
}

static void print_option(const struct option_spec *option)
{
    int width = option->letter ? printf("  -%c, --%s", option->letter, option->name) : printf("  --%s", option->name);
    if (option->value)
        width += printf(" %s", option->value);
    printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
}

static void print_help(const struct subcommand *subcommand)
{
    if (subcommand == &watch_subcommand)
        print_overview();
    else
        printf("Usage: llmtop %s%s%s\n\n%s.\n%s\n", subcommand->name, space_before(subcommand->usage),
               subcommand->usage, subcommand->summary, subcommand->details);
    const struct option_list options = arguments_options(&subcommand->syntax);
    for (size_t i = 0; i < options.count; i++)
        print_option(options.items[i]);
}

static const struct subcommand *find_subcommand(const char *word)
{
    for (size_t i = 0; word && *word && subcommands[i]; i++)
        if (strcmp(word, subcommands[i]->name) == 0)
            return subcommands[i];
    return &watch_subcommand;
}

static int help(char **words)
{
    const struct subcommand *subcommand = find_subcommand(words[0]);
    if (words[0] && subcommand == &watch_subcommand) {
        message("'%s' is not a subcommand; 'llmtop help' lists them", words[0]);
        return STATUS_BAD_INPUT;
    }
    print_help(subcommand);
    return STATUS_DONE;
}

/* `word` is no subcommand. If it cannot be a TARGET either, says so and returns true. */
static bool refuse_first_word(const char *word)
{
    char path[PATH_MAX];
    const bool is_pid = !word[strspn(word, "0123456789")], exists = access(word, F_OK) == 0;
    if (is_pid || *word == '-' || word[target_length(word)] == '@')
        return false;
    if (exists ? program_is_at(word) : program_locate(word, X_OK, path) && program_is_at(path))
        message("'%s' is a program; to start and track it, use 'llmtop run -- %s%s'", word,
                exists && !strchr(word, '/') ? "./" : "", word);
    else if (!exists && !strpbrk(word, "/."))
        message("'%s' is not a subcommand, a PID or a file; see 'llmtop --help'", word);
    else
        return false;
    return true;
}

static int parse_and_run(const struct subcommand *subcommand, int argc, char **argv, struct arguments *arguments)
{
    struct error error = {""};
    if (!arguments_parse(&subcommand->syntax, argc, argv, arguments, &error)) {
        message("%s; see 'llmtop%s%s --help'", error.text, space_before(subcommand->name), subcommand->name);
        return STATUS_BAD_INPUT;
    }
    if (arguments->help) {
        print_help(subcommand);
        return STATUS_DONE;
    }
    int status = overwrite_check(subcommand, arguments, &error);
    if (status == STATUS_DONE)
        status = subcommand->run(arguments, &error);
    if (status != STATUS_DONE && *error.text)
        message("%s", error.text);
    return status;
}

static int dispatch(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : NULL;
    if (first && (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0)) {
        puts("llmtop " PACKAGE_VERSION);
        return STATUS_DONE;
    }
    if (first && strcmp(first, "help") == 0)
        return help(argv + 2);
    const struct subcommand *subcommand = find_subcommand(first);
    const bool is_named = subcommand != &watch_subcommand;
    if (!is_named && first && refuse_first_word(first))
        return STATUS_BAD_INPUT;

    struct arguments arguments;
    const int status = parse_and_run(subcommand, argc - is_named, argv + is_named, &arguments);
    arguments_free(&arguments);
    return status;
}

/* Otherwise a segment could be opened as descriptor 1, and take our output. The stand-in fails on use as a closed
 * descriptor does, and a program that we start finds it closed. */
static bool occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) >= 0)
            continue;
        /* cppcheck-suppress leakReturnValNotUsed */
        if (open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) != fd)
            return false;
    }
    return true;
}

static void *allocate_for_jansson(size_t size)
{
    return xresize(NULL, size);
}

int main(int argc, char **argv)
{
    attach_set_library_finder(library_find);
    if (!occupy_closed_streams()) {
        message("a standard stream is closed, and there is no /dev/null to stand in; redirect it to a file");
        return STATUS_BAD_INPUT;
    }
    json_set_alloc_funcs(allocate_for_jansson, free);
    debuginfod_set_waiter(progress_show_download);
    const int status = dispatch(argc, argv);
    const int code = fflush(stdout) == 0 ? 0 : errno;
    if (status != STATUS_DONE || !ferror(stdout))
        return status;
    message("cannot write to standard output: %s; check where it leads", code ? strerror(code) : "a write failed");
    return STATUS_BAD_INPUT;
}
