#include "cli/overwrite.h"

#include "base/mem.h"
#include "base/same_file.h"
#include "cli/run/launch/program.h"
#include "cli/write_output.h"
#include "export/pprof/pprof.h"
#include "recording/format.h"
#include "target/target.h"

#include <elf.h>
#include <libgen.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 256 << 10, /* holds a page's style table, or the longest stack */
    TEXT_PROBE_SIZE = 512,
    MOST_LINKS = 40,
};

/* A file that a subcommand writes. Folders of CSV need no row, as their files always get new names. */
struct output_kind {
    const struct subcommand *subcommand;
    const char *option;
    size_t field;
    const char *signature; /* a regular expression for the head of such a file; NULL for a log, which is any text */
    bool (*confirm)(const char *head, size_t size); /* for a binary file, where the expression cannot tell; or NULL */
    const char *noun;
    int status;         /* of a refusal */
    bool keeps_earlier; /* an earlier file is renamed, so it may be an input too */
};

#define OUTPUT(name, option_, member) \
    .subcommand = &name##_subcommand, .option = (option_), .field = offsetof(struct arguments, member)
#define RECORDING .signature = "^" RECORDING_MAGIC, .noun = "a recording", .keeps_earlier = true
#define JUNIT .signature = "^<\\?xml [^>]*>\n<testsuites name=\"llmtop\"", .noun = "a JUnit file of llmtop's"

static const struct output_kind kinds[] = {
    {OUTPUT(run, "--save", save), RECORDING, .status = STATUS_RUN_FAILED},
    {OUTPUT(run, "--log", log), .noun = "a log", .status = STATUS_RUN_FAILED},
    {OUTPUT(run, "--junit", junit), JUNIT, .status = STATUS_BAD_INPUT},
    {OUTPUT(check, "--junit", junit), JUNIT, .status = STATUS_BAD_INPUT},
    {OUTPUT(record, "-o", output), RECORDING, .status = STATUS_BAD_INPUT},
    {OUTPUT(scan, "-o", output), RECORDING, .status = STATUS_BAD_INPUT},
    {OUTPUT(report, "-o", output), .signature = "^<!DOCTYPE html>.*<footer>Written by llmtop ",
     .noun = "a report of llmtop's", .status = STATUS_BAD_INPUT},
    {OUTPUT(trace, "-o", output), .signature = "^\\{\"traceEvents\":\\[\n\\{\"ph\":\"M\",\"name\":\"process_name\"",
     .noun = "a trace of llmtop's", .status = STATUS_BAD_INPUT},
    {OUTPUT(stacks, "-o", output), .signature = "^([^\n]+;[^\n]+ [0-9]+\n)+[^\n]*$", .noun = "a list of stacks",
     .status = STATUS_BAD_INPUT},
    {OUTPUT(pprof, "-o", output), .signature = "^\x1f", .confirm = pprof_is_own_file, .noun = "a profile of llmtop's",
     .status = STATUS_BAD_INPUT},
    {OUTPUT(prometheus, "-o", output), .signature = "^# HELP llm_", .noun = "a file of llmtop's metrics",
     .status = STATUS_BAD_INPUT},
};

/* NULL if this command writes no such file. */
static const char *path_of(const struct output_kind *kind, const struct subcommand *subcommand,
                           const struct arguments *arguments)
{
    const char *const *path = (const void *)((const char *)arguments + kind->field);
    const bool is_stdout = path == &arguments->output && *path && strcmp(*path, "-") == 0;
    return kind->subcommand == subcommand && !is_stdout ? *path : NULL;
}

static bool leads_to(const char *path, const struct stat *file)
{
    struct stat status;
    return path && stat(path, &status) == 0 && same_file(&status, file);
}

static bool target_leads_to(const char *word, const struct stat *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)target_length(word), word);
    return leads_to(path, file);
}

/* How the command uses the file as an input, or NULL. */
static const char *input_role(const struct subcommand *subcommand, const struct arguments *arguments,
                              const struct stat *file)
{
    char program[PATH_MAX];
    const bool runs = subcommand == &run_subcommand;
    if (runs && program_locate(arguments->operands[0], X_OK, program) && leads_to(program, file))
        return "the program itself";
    if (runs && is_open_on(STDIN_FILENO, file))
        return "the program's standard input";
    for (size_t i = 0; i < arguments->operand_count; i++)
        if ((runs ? leads_to : target_leads_to)(arguments->operands[i], file))
            return runs ? "an argument of the program" : "the target itself";
    for (size_t i = 0; i < arguments->input_count; i++)
        if (leads_to(arguments->inputs[i], file))
            return "an input of this command";
    return arguments->baseline && target_leads_to(arguments->baseline, file) ? "the baseline" : NULL;
}

struct head {
    char text[HEAD_SIZE + 1];
    size_t size;
};

static void read_head(struct head *head, const char *path)
{
    FILE *file = fopen(path, "re");
    head->size = file ? fread(head->text, 1, HEAD_SIZE, file) : 0;
    head->text[head->size] = '\0';
    if (file)
        fclose(file);
}

static bool head_matches(const struct head *head, const char *pattern)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const bool matches = regexec(&regex, head->text, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

static bool is_of_kind(const struct head *head, const struct output_kind *kind)
{
    return kind->signature && head_matches(head, kind->signature) &&
           (!kind->confirm || kind->confirm(head->text, head->size));
}

/* A recording counts even if it is damaged or too new to open. */
static bool is_capture(const struct head *head, const char *path)
{
    if (head_matches(head, "^" RECORDING_MAGIC))
        return true;
    if (*head->text == '{' && !strstr(head->text, "\"asset\"")) /* or a long log of JSON would be parsed to its end */
        return false;
    char real[PATH_MAX]; /* which cannot be taken for a PID */
    struct error ignored;
    struct source *source = realpath(path, real) ? target_open(real, &ignored) : NULL;
    const bool opens = source != NULL;
    source_close(source);
    return opens;
}

static bool is_program(const struct head *head)
{
    return head_matches(head, "^(" ELFMAG "|#!)");
}

/* A log that was truncated under its writer, as logrotate does, begins with a hole. */
static bool is_binary(const struct head *head)
{
    size_t start = 0;
    while (start < head->size && head->text[start] == '\0')
        start++;
    const size_t length = strlen(head->text + start);
    return length < TEXT_PROBE_SIZE && start + length < head->size;
}

static bool could_be_log(const struct head *head)
{
    for (const struct output_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (is_of_kind(head, kind))
            return false;
    return !is_binary(head);
}

static bool check_contents(const struct output_kind *kind, const struct head *head, const char *path,
                           struct error *error)
{
    if (is_of_kind(head, kind))
        return true;
    const char *known = is_program(head) ? "a program" : is_capture(head, path) ? "a capture" : NULL;
    if (known)
        return error_set(error, "'%s' is %s; give %s another file", path, known, kind->option);
    return (!kind->signature && could_be_log(head)) ||
           error_set(error, "%s exists and is not %s; give %s another file, or remove this one first", path, kind->noun,
                     kind->option);
}

static bool check_existing(const struct output_kind *kind, const struct arguments *arguments, const char *path,
                           struct error *error)
{
    static struct head head;
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    read_head(&head, path);
    if (kind->keeps_earlier && head_matches(&head, kind->signature))
        return true;
    const char *role = input_role(kind->subcommand, arguments, &file);
    if (role)
        return error_set(error, "'%s' is %s; give %s another file", path, role, kind->option);
    return file.st_size == 0 || write_output_stream_of(&file) || check_contents(kind, &head, path, error);
}

/* Where a write would land: in a file, or under a name in a folder if there is no file yet. */
struct destination {
    struct stat file_or_folder;
    char name[NAME_MAX + 1];
};

/* Replaces the path of a link by the path that it holds. */
static bool follow_link(char path[PATH_MAX])
{
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) < 0)
        return false;
    const char *slash = *target == '/' ? NULL : strrchr(path, '/');
    const size_t kept = slash ? (size_t)(slash + 1 - path) : 0;
    return (size_t)snprintf(path + kept, PATH_MAX - kept, "%s", target) < PATH_MAX - kept;
}

/* False for what several outputs can share, such as a device or standard output, and for a path that leads nowhere. */
static bool find_destination(struct destination *destination, const char *path)
{
    *destination = (struct destination){0};
    struct stat *status = &destination->file_or_folder;
    if (stat(path, status) == 0)
        return S_ISREG(status->st_mode) && !write_output_stream_of(status);
    char end[PATH_MAX];
    snprintf(end, sizeof end, "%s", path);
    for (int links = 0; links < MOST_LINKS && follow_link(end);)
        links++;
    snprintf(destination->name, sizeof destination->name, "%s", basename(end));
    return stat(dirname(end), status) == 0;
}

static bool same_destination(const char *first, const char *second)
{
    struct destination a, b;
    return find_destination(&a, first) && find_destination(&b, second) &&
           same_file(&a.file_or_folder, &b.file_or_folder) && strcmp(a.name, b.name) == 0;
}

static bool check_apart(const struct output_kind *kind, const struct arguments *arguments, const char *path,
                        struct error *error)
{
    for (const struct output_kind *other = kinds; other < kind; other++) {
        const char *other_path = path_of(other, kind->subcommand, arguments);
        if (other_path && same_destination(path, other_path))
            return error_set(error, "%s and %s both write to '%s'; give each a file of its own", other->option,
                             kind->option, path);
    }
    return true;
}

int overwrite_check(const struct subcommand *subcommand, const struct arguments *arguments, struct error *error)
{
    for (const struct output_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        const char *path = path_of(kind, subcommand, arguments);
        if (path && !(check_apart(kind, arguments, path, error) && check_existing(kind, arguments, path, error)))
            return kind->status;
    }
    return STATUS_DONE;
}
