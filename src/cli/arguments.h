/* The words after a subcommand, checked against its table of options. Main thread only, like all of cli/. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "attribution/read_options.h"
#include "budget/budget.h"
#include "export/capture.h"
#include "session/seek_target.h"

enum { NOT_GIVEN = -1, MOST_OPTIONS = 32 };

struct option_list {
    const struct option_spec *items[MOST_OPTIONS];
    size_t count;
};

/* An option means the same in every subcommand that takes it. Text that was not given is NULL. */
struct arguments {
    bool help, headless, summary, no_summary, json, platform, blocks, calls;
    const char *output, *csv, *save, *process, *log, *tag, *stacks;
    bool tree, all, peaks, no_growth;
    const char *baseline, *tolerance, *junit, *group;
    struct budgets budgets;
    struct read_options *read_options; /* NULL if none was given */
    int64_t interval;                  /* or NOT_GIVEN */
    int64_t count;                     /* or 0 */
    int format;                        /* an enum capture_format, or NOT_GIVEN */
    uint32_t sets;                     /* a bit for each enum group_id */
    int64_t max_tags, max_functions;   /* or 0 */
    int64_t seconds;                   /* in nanoseconds, or 0 */
    bool once, exec;
    bool scan;
    bool cpu, blocked, graphics;
    const char *since;
    int64_t again;            /* in nanoseconds, or 0 */
    struct option_list given; /* each once */
    char **operands;          /* ends with NULL */
    size_t operand_count;
    const char **inputs; /* the files of budgets, rules and events */
    size_t input_count, input_capacity;
};

/* Each names the type of the option's field. */
enum option_type {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_INTERVAL,
    OPTION_COUNT,
    OPTION_FORMAT,
    OPTION_SETS,
    OPTION_BUDGET,
    OPTION_BUDGET_FILE,
    OPTION_WRAPPER, /* these four add to the read options */
    OPTION_RULES,
    OPTION_SYMBOLS,
    OPTION_EVENTS,
};

struct option_spec {
    const char *name;  /* without the dashes; NULL ends a table */
    const char *value; /* its name in the help; NULL for a flag */
    char letter;
    enum option_type type;
    size_t field;
    const char *help;
};

#define OPTION_FIELD(type_, member) .type = (type_), .field = offsetof(struct arguments, member)

/* Options that several subcommands have, each with its own help. */
#define OUTPUT_OPTION(value_, help_)                                                                           \
    {                                                                                                          \
        .name = "output", .letter = 'o', .value = (value_), OPTION_FIELD(OPTION_TEXT, output), .help = (help_) \
    }
#define INTERVAL_OPTION(help_)                                                                            \
    {                                                                                                     \
        .name = "interval", .value = "DURATION", OPTION_FIELD(OPTION_INTERVAL, interval), .help = (help_) \
    }
#define SCAN_OPTION(help_)                                               \
    {                                                                    \
        .name = "scan", OPTION_FIELD(OPTION_FLAG, scan), .help = (help_) \
    }
#define CPU_OPTION(help_)                                              \
    {                                                                  \
        .name = "cpu", OPTION_FIELD(OPTION_FLAG, cpu), .help = (help_) \
    }
#define FORMAT_OPTION                                                              \
    {                                                                              \
        .name = "format", .value = "ue|long", OPTION_FIELD(OPTION_FORMAT, format), \
        .help = "A column for each tag (ue), or a line for each"                   \
    }

struct syntax {
    const struct option_spec *options; /* besides --help; may be NULL */
    const char *required[2];           /* the names of the operands that must be there */
    size_t most;                       /* operands in all */
    bool options_first;                /* the first operand ends the options, as the rest belong to a program */
    bool takes_read_options;           /* it reads a TARGET, and so takes --rules, --symbols, --interval and the like */
    bool takes_budgets;                /* --budget and the like; see cli/budget_gate.h */
};

/* All that a subcommand takes, in the order of its help. */
struct option_list arguments_options(const struct syntax *syntax);

/* Call it once, as it uses getopt's state. argv[0] is skipped, and the operands are moved to just after it. Stops early
 * at --help. The arguments must be freed, also after a failure. */
bool arguments_parse(const struct syntax *syntax, int argc, char **argv, struct arguments *arguments,
                     struct error *error);
void arguments_free(struct arguments *arguments);

/* Opens a TARGET under the read options and --interval, and shows progress if that takes long. */
struct source *arguments_open(const struct arguments *arguments, const char *target, struct error *error);

/* The same for a subcommand that shows one moment, and so refuses a range. This and the next three obey --scan and
 * --cpu. */
struct source *arguments_open_moment(const struct arguments *arguments, const char *target, struct error *error);

/* For the console, which can move on from a moment. With a WHEN the first operand is opened whole, and `*start` is
 * `place`, set to that moment; otherwise it is NULL. */
struct source *arguments_open_to_seek(const struct arguments *arguments, struct seek_target *place,
                                      const struct seek_target **start, struct error *error);

/* Opens the first operand. */
struct source *arguments_open_target(const struct arguments *arguments, struct error *error);

/* Opens the operand at `index`. The later operands that are files of the same CSV capture join it, and become NULL. */
struct source *arguments_open_joined(const struct arguments *arguments, size_t index, struct error *error);

/* Writes the names of the tag sets whose bits are in `sets`. */
void arguments_name_sets(char *out, size_t size, uint32_t sets, const char *separator);

#endif
