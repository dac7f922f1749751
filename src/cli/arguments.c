#include "cli/arguments.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/quantity.h"
#include "base/text_file.h"
#include "cli/progress.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const struct option_spec help_option = {
    .name = "help", .letter = 'h', OPTION_FIELD(OPTION_FLAG, help), .help = "Show this help"};

const struct option_spec read_option_specs[] = {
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

const struct option_spec budget_options[] = {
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

const struct option_spec spacing_option = {.name = "interval",
                                           .value = "DURATION",
                                           OPTION_FIELD(OPTION_INTERVAL, interval),
                                           .help = "Time between the rows of a CSV capture (5)"};

bool syntax_takes_spacing(const struct syntax *syntax)
{
    for (const struct option_spec *option = syntax->options; option && option->name; option++)
        if (strcmp(option->name, spacing_option.name) == 0)
            return false;
    return syntax->takes_read_options;
}

static void show_opening(const char *path, double fraction)
{
    progress_show("Opening", path, fraction);
}

struct source *arguments_open(const struct arguments *arguments, const char *target, struct error *error)
{
    const struct source_options options = {.interval = arguments->interval == NOT_GIVEN ? 0 : arguments->interval,
                                           .progress = show_opening};
    struct source *source = source_open_with(target, &options, error);
    progress_end();
    if (source)
        source_use_read_options(source, arguments->read_options);
    return source;
}

struct source *arguments_open_target(const struct arguments *arguments, struct error *error)
{
    return arguments_open(arguments, arguments->operands[0], error);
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

static bool parse_count(const char *text, int64_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 && *count > 0;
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
    if (!*read_options)
        return error_set(error, "there is no memory for '%s'", text);
    if (type == OPTION_EVENTS) {
        const bool added = event_logs_add(&(*read_options)->logs, text, show_opening, error);
        progress_end();
        return added;
    }
    if (type == OPTION_WRAPPER)
        return read_options_add_wrapper(*read_options, text, error);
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

static bool note_input(struct arguments *arguments, const char *path, struct error *error)
{
    if (!MEM_RESERVE(arguments->inputs, arguments->input_capacity, arguments->input_count + 1))
        return error_set(error, "there is no memory for '%s'", path);
    arguments->inputs[arguments->input_count++] = path;
    return true;
}

static bool dirs(const struct option_spec *option, const char *text, struct arguments *arguments, struct error *error)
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
        return parse_count(text, field) ||
               error_set(error, "--%s takes a whole number from 1 up, not '%s'", option->name, text);
    case OPTION_FORMAT:
        return parse_format(text, field) || error_set(error, "--%s takes ue or long, not '%s'", option->name, text);
    case OPTION_SETS:
        return parse_sets(text, field, error);
    case OPTION_BUDGET:
        return budgets_add(field, text, error);
    case OPTION_BUDGET_FILE:
        return note_input(arguments, text, error) && load_budgets(field, text, error);
    case OPTION_RULES:
    case OPTION_EVENTS:
        return note_input(arguments, text, error) && add_to_read_options(field, option->type, text, error);
    case OPTION_WRAPPER:
    case OPTION_SYMBOLS:
        return add_to_read_options(field, option->type, text, error);
    }
    return true;
}

/* `attached` gets the value in "--name=VALUE" or "-lVALUE", or NULL. */
static bool matches(const struct option_spec *option, const char *word, const char **attached)
{
    if (word[1] != '-') {
        *attached = word[2] ? word + 2 : NULL;
        return word[1] == option->letter && (option->value || !*attached);
    }
    const char *name = word + 2;
    const size_t length = strcspn(name, "=");
    *attached = name[length] ? name + length + 1 : NULL;
    return strlen(option->name) == length && strncmp(name, option->name, length) == 0;
}

static const struct option_spec *find_option(const struct syntax *syntax, const char *word, const char **attached)
{
    for (const struct option_spec *option = syntax->options; option && option->name; option++)
        if (matches(option, word, attached))
            return option;
    for (const struct option_spec *option = read_option_specs; syntax->takes_read_options && option->name; option++)
        if (matches(option, word, attached))
            return option;
    for (const struct option_spec *option = budget_options; syntax->takes_budgets && option->name; option++)
        if (matches(option, word, attached))
            return option;
    if (syntax_takes_spacing(syntax) && matches(&spacing_option, word, attached))
        return &spacing_option;
    return matches(&help_option, word, attached) ? &help_option : NULL;
}

/* Returns the word after the option and its value, or NULL. */
static char **take_option(const struct syntax *syntax, char **words, struct arguments *arguments, struct error *error)
{
    const char *word = *words++, *value = NULL;
    const struct option_spec *option = find_option(syntax, word, &value);
    if (!option) {
        error_set(error, "unknown option '%s'", word);
        return NULL;
    }
    if (!option->value && value) {
        error_set(error, "--%s takes no value", option->name);
        return NULL;
    }
    /* In "--csv -- PROGRAM" the value was forgotten. Such a value can still be given as --csv=--name. */
    if (option->value && !value && *words && strncmp(*words, "--", 2) != 0)
        value = *words++;
    if (option->value && (!value || !*value)) {
        error_set(error, "--%s needs a value, as in '--%s %s'", option->name, option->name, option->value);
        return NULL;
    }
    return dirs(option, value ? value : "", arguments, error) ? words : NULL;
}

bool arguments_parse(const struct syntax *syntax, char **words, struct arguments *arguments, struct error *error)
{
    *arguments = (struct arguments){.interval = NOT_GIVEN, .format = NOT_GIVEN, .operands = words};
    bool options_over = false;
    while (*words && !arguments->help) {
        const char *word = *words;
        if (options_over || word[0] != '-' || !word[1]) {
            arguments->operands[arguments->operand_count++] = *words++;
            options_over |= syntax->options_first;
        } else if (strcmp(word, "--") == 0) {
            options_over = true;
            words++;
        } else {
            words = take_option(syntax, words, arguments, error);
            if (!words)
                return false;
        }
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
