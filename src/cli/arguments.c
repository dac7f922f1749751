#include "cli/arguments.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text_file.h"
#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/scanner.h"
#include "recording/read/recording_source.h"
#include "source/range_source.h"
#include "source/source_cpu.h"
#include "target/target.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct option_spec help_option = {
    .name = "help", .letter = 'h', OPTION_FIELD(OPTION_FLAG, help), .help = "Show this help"};

static const struct option_spec read_option_specs[] = {
    {.name = "tree", OPTION_FIELD(OPTION_FLAG, tree), .help = "Take a process and its descendants as one"},
    {.name = "alloc-fn",
     .value = "GLOB",
     OPTION_FIELD(OPTION_WRAPPER, read_options),
     .help = "Charge these functions' callers; !GLOB undoes it"},
    {.name = "rules",
     .value = "FILE",
     OPTION_FIELD(OPTION_RULES, read_options),
     .help = "Tag memory by module, function or thread"},
    {.name = "symbols",
     .value = "DIR",
     OPTION_FIELD(OPTION_SYMBOLS, read_options),
     .help = "Look for unstripped files here"},
    {.name = "events",
     .value = "FILE",
     OPTION_FIELD(OPTION_EVENTS, read_options),
     .help = "Join an asset event log; may be repeated"},
    {0},
};

static const struct option_spec budget_option_specs[] = {
    {.name = "budget",
     .value = "TAG=SIZE",
     OPTION_FIELD(OPTION_BUDGET, budgets),
     .help = "Limit a peak, as in 'Audio/*=64M'; may be repeated"},
    {.name = "budgets", .value = "FILE", OPTION_FIELD(OPTION_BUDGET_FILE, budgets), .help = "Read budgets, one a line"},
    {.name = "baseline",
     .value = "TARGET",
     OPTION_FIELD(OPTION_TEXT, baseline),
     .help = "Limit each tag to its peak in that capture"},
    {.name = "tolerance",
     .value = "N%,SIZE",
     OPTION_FIELD(OPTION_TEXT, tolerance),
     .help = "Room above the baseline: the larger (" DEFAULT_TOLERANCE ")"},
    {0},
};

/* A subcommand's own --interval takes the place of this one, and then gives the spacing too. */
static const struct option_spec spacing_option = INTERVAL_OPTION("Time between the rows of a CSV capture (5)");

static const struct option_spec process_option = {.name = "process",
                                                  .value = "GLOB",
                                                  OPTION_FIELD(OPTION_TEXT, process),
                                                  .help = "In a recording, the process of this name or PID"};

static void add_options(struct option_list *list, const struct option_spec *table)
{
    for (const struct option_spec *option = table; option && option->name; option++)
        list->items[list->count++] = option;
}

static void add_unless_own(struct option_list *list, const struct option_spec *option)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i]->name, option->name) == 0)
            return;
    list->items[list->count++] = option;
}

struct option_list arguments_options(const struct syntax *syntax)
{
    struct option_list list = {0};
    add_options(&list, syntax->options);
    if (syntax->takes_budgets)
        add_options(&list, budget_option_specs);
    if (syntax->takes_read_options) {
        add_unless_own(&list, &spacing_option);
        add_unless_own(&list, &process_option);
        add_options(&list, read_option_specs);
    }
    list.items[list.count++] = &help_option;
    return list;
}

static void show_opening(const char *path, double fraction)
{
    progress_show("Opening", path, fraction);
}

/* A script has its output to go by, which names the process. */
static void tell_choice(const struct source *source)
{
    const struct member_choice *choice = recording_choice(source);
    const struct text text = choice ? member_choice_describe(choice) : (struct text){0};
    if (*text.text && isatty(STDERR_FILENO))
        message("of %s; --process GLOB or --tree chooses", text.text);
}

struct source *arguments_open(const struct arguments *arguments, const char *target, struct error *error)
{
    const struct source_options options = {.interval = arguments->interval == NOT_GIVEN ? 0 : arguments->interval,
                                           .tree = arguments->tree,
                                           .process = arguments->process,
                                           .progress = show_opening};
    struct source *source = target_open_with(target, &options, error);
    progress_end();
    if (source && arguments->process && source_is_process(source)) {
        error_set(error, "--process chooses among the processes of a recording; for a process, give its own PID");
        source_close(source);
        return NULL;
    }
    if (source) {
        source_use_read_options(source, arguments->read_options);
        tell_choice(source);
    }
    return source;
}

static struct source *open_and_scan(const struct arguments *arguments, const char *target, struct error *error)
{
    struct source *source = arguments_open(arguments, target, error);
    if (!source || ((!arguments->scan || scanner_scan(source, &(struct scan_options){0}, error)) &&
                    (!arguments->cpu || source_sample_cpu(source, true, error))))
        return source;
    source_close(source);
    return NULL;
}

struct source *arguments_open_moment(const struct arguments *arguments, const char *target, struct error *error)
{
    struct source *source = open_and_scan(arguments, target, error);
    const struct range *range = source ? source_range(source) : NULL;
    if (!range || range->is_moment)
        return source;
    error_set(error, "'%.200s' is a range, and this needs one moment; name one, as in '%.*s@peak'", target,
              (int)target_length(target), target);
    source_close(source);
    return NULL;
}

struct source *arguments_open_target(const struct arguments *arguments, struct error *error)
{
    return open_and_scan(arguments, arguments->operands[0], error);
}

struct source *arguments_open_to_seek(const struct arguments *arguments, struct seek_target *place,
                                      const struct seek_target **start, struct error *error)
{
    struct source *source = arguments_open_target(arguments, error);
    const struct range *range = source ? source_range(source) : NULL;
    *start = range && range->is_moment ? place : NULL;
    if (!*start)
        return source;
    *place = range->reaches_end ? SEEK_TO_END : (struct seek_target){range->ends_at_peak, range->until};
    struct source *whole = range_source_whole(source, error);
    source_close(source);
    return whole;
}

struct source *arguments_open_joined(const struct arguments *arguments, size_t index, struct error *error)
{
    char **targets = arguments->operands;
    struct source *source = open_and_scan(arguments, targets[index], error);
    for (size_t i = index + 1; source && !source_range(source) && i < arguments->operand_count; i++)
        if (targets[i] && source_add_file(source, targets[i]))
            targets[i] = NULL;
    return source;
}

void arguments_name_sets(char *out, size_t size, uint32_t sets, const char *separator)
{
    *out = '\0';
    for (enum group_id set = GROUP_FIRST_SET; set < GROUP_FIRST_PLATFORM_SET; set++) {
        const size_t length = strlen(out);
        if (sets & 1U << set)
            snprintf(out + length, size - length, "%s%s", length ? separator : "", group_name(set));
    }
}

static bool parse_count(const char *text, int64_t *count, struct error *error)
{
    return quantity_parse(QUANTITY_COUNT, text, count, error) && *count > 0;
}

static bool parse_format(const char *text, int *format)
{
    *format = strcasecmp(text, "long") == 0 ? CAPTURE_LONG_CSV : CAPTURE_UE_CSV;
    return *format == CAPTURE_LONG_CSV || strcasecmp(text, "ue") == 0;
}

static bool parse_sets(const char *list, uint32_t *sets, struct error *error)
{
    for (;; list++) {
        const size_t length = strcspn(list, ",");
        enum group_id set = GROUP_FIRST_SET;
        if (!group_find_set(list, length, &set)) {
            char known[256];
            arguments_name_sets(known, sizeof known, UINT32_MAX, ", ");
            return error_set(error, "there is no tag set '%.*s'; choose from %s", (int)length, list, known);
        }
        *sets |= 1U << set;
        list += length;
        if (!*list)
            return true;
    }
}

static bool add_to_read_options(struct read_options **read_options, enum option_type type, const char *text,
                                struct error *error)
{
    if (!*read_options)
        *read_options = read_options_new();
    if (type == OPTION_EVENTS) {
        const bool added = event_logs_add(&(*read_options)->logs, text, show_opening, error);
        progress_end();
        return added;
    }
    if (type == OPTION_WRAPPER) {
        read_options_add_wrapper(*read_options, text);
        return true;
    }
    return type == OPTION_RULES ? rules_load(&(*read_options)->rules, text, error)
                                : symbol_dirs_add_folder(&(*read_options)->dirs, text, error);
}

static bool load_budgets(struct budgets *budgets, const char *path, struct error *error)
{
    char *text = text_file_read(path, error);
    const bool done = text && budgets_parse(budgets, text, path, error);
    free(text);
    return done;
}

static void note_input(struct arguments *arguments, const char *path)
{
    XRESERVE(arguments->inputs, arguments->input_capacity, arguments->input_count + 1);
    arguments->inputs[arguments->input_count++] = path;
}

static bool store(const struct option_spec *option, const char *text, struct arguments *arguments, struct error *error)
{
    void *field = (char *)arguments + option->field;
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_INTERVAL:
        return quantity_parse_interval(text, SECOND, field) ||
               error_set(error, "--%s takes seconds or a duration, such as 5 or 500ms, up to 11d, not '%s'",
                         option->name, text);
    case OPTION_COUNT:
        return parse_count(text, field, error) ||
               error_set(error, "--%s takes a whole number from 1 up, not '%s'", option->name, text);
    case OPTION_FORMAT:
        return parse_format(text, field) || error_set(error, "--%s takes ue or long, not '%s'", option->name, text);
    case OPTION_SETS:
        return parse_sets(text, field, error);
    case OPTION_BUDGET:
        return budgets_add(field, text, error);
    case OPTION_BUDGET_FILE:
        note_input(arguments, text);
        return load_budgets(field, text, error);
    case OPTION_RULES:
    case OPTION_EVENTS:
        note_input(arguments, text);
        return add_to_read_options(field, option->type, text, error);
    case OPTION_WRAPPER:
    case OPTION_SYMBOLS:
        return add_to_read_options(field, option->type, text, error);
    }
    return true;
}

/* A subcommand's options in the form that getopt_long takes. */
struct getopt_tables {
    struct option_list specs;
    struct option longs[MOST_OPTIONS + 1];
    char letters[sizeof "+:" + 2 * (size_t)MOST_OPTIONS];
};

/* "+" stops at each operand, so that getopt_long reorders nothing, and ":" tells a missing value from an unknown name.
 */
static struct getopt_tables getopt_tables_of(const struct syntax *syntax)
{
    struct getopt_tables tables = {.specs = arguments_options(syntax), .letters = "+:"};
    char *letter = tables.letters + strlen(tables.letters);
    for (size_t i = 0; i < tables.specs.count; i++) {
        const struct option_spec *spec = tables.specs.items[i];
        tables.longs[i] = (struct option){.name = spec->name,
                                          .has_arg = spec->value ? required_argument : no_argument,
                                          .val = spec->letter ? spec->letter : UCHAR_MAX + 1 + (int)i};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->value)
            *letter++ = ':';
    }
    return tables;
}

/* getopt_long takes abbreviations, but a script that used one would break when an option is added. */
static const struct option_spec *find_spec(const struct getopt_tables *tables, int code, const char *word)
{
    for (size_t i = 0; i < tables->specs.count; i++)
        if (tables->longs[i].val == code && (word[1] != '-' || strcspn(word + 2, "=") == strlen(tables->longs[i].name)))
            return tables->specs.items[i];
    return NULL;
}

static void note_given(struct option_list *given, const struct option_spec *option)
{
    for (size_t i = 0; i < given->count; i++)
        if (given->items[i] == option)
            return;
    given->items[given->count++] = option;
}

/* `code` is what getopt_long returned for the word at `words`. */
static bool take_option(const struct getopt_tables *tables, int code, char *const *words, struct arguments *arguments,
                        struct error *error)
{
    const struct option_spec *option = find_spec(tables, code == '?' || code == ':' ? optopt : code, words[0]);
    if (!option)
        return error_set(error, "unknown option '%s'", words[0]);
    if (code == '?')
        return error_set(error, "--%s takes no value", option->name);
    /* In "--csv -- PROGRAM" the value was forgotten. Such a value can still be given as --csv=--name. */
    if (option->value && (code == ':' || !*optarg || (optarg == words[1] && strncmp(optarg, "--", 2) == 0)))
        return error_set(error, "--%s needs a value, as in '--%s %s'", option->name, option->name, option->value);
    note_given(&arguments->given, option);
    return store(option, option->value ? optarg : "", arguments, error);
}

bool arguments_parse(const struct syntax *syntax, int argc, char **argv, struct arguments *arguments,
                     struct error *error)
{
    const struct getopt_tables tables = getopt_tables_of(syntax);
    *arguments = (struct arguments){.interval = NOT_GIVEN, .format = NOT_GIVEN, .operands = argv + 1};
    for (bool options_over = false; optind < argc && !arguments->help;) {
        const int at = optind, code = options_over ? -1 : getopt_long(argc, argv, tables.letters, tables.longs, NULL);
        if (code != -1 && !take_option(&tables, code, argv + at, arguments, error))
            return false;
        if (code != -1)
            continue;
        const bool passed_double_dash = optind > at;
        if (!passed_double_dash)
            arguments->operands[arguments->operand_count++] = argv[optind++];
        options_over |= passed_double_dash || syntax->options_first;
    }
    const size_t count = arguments->operand_count;
    arguments->operands[count] = NULL;
    if (arguments->help)
        return true;
    if (count < COUNT_OF(syntax->required) && syntax->required[count])
        return error_set(error, "%s is missing", syntax->required[count]);
    if (count > syntax->most)
        return error_set(error, "'%s' is one argument too many", arguments->operands[syntax->most]);
    return true;
}

void arguments_free(struct arguments *arguments)
{
    read_options_release(arguments->read_options);
    budgets_free(&arguments->budgets);
    mem_free(arguments->inputs);
}
