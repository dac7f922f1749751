#include "cli/export.h"
#include "cli/subcommand.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

/* A capture simply ends when its reader leaves, but a script must be able to tell that from the end of the target. */
static bool check_reader(struct error *error)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) <= 0 ||
           error_set(error, "the pipe on standard output was closed before the end; to stop early, use --count");
}

static int write_csv(const struct arguments *arguments, struct error *error)
{
    struct capture_options capture = {
        .format = arguments->format == CAPTURE_LONG_CSV ? CAPTURE_LONG_CSV : CAPTURE_UE_CSV,
        .path = arguments->output ? arguments->output : CSV_DEFAULT_FOLDER,
        .interval = arguments->interval == NOT_GIVEN ? CSV_DEFAULT_INTERVAL : arguments->interval,
        .count = arguments->count,
    };
    const bool streaming = strcmp(capture.path, "-") == 0;
    if (streaming) {
        if (arguments->format == CAPTURE_UE_CSV)
            return status_of(error_set(error, "the ue format is several files and cannot go to standard output; "
                                              "use '-o DIR' or '--format long'"));
        capture.format = CAPTURE_LONG_CSV;
    }
    return status_of(export_target(arguments->operands[0], &capture, error) && (!streaming || check_reader(error)));
}

static const struct option_spec options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR|-",
     OPTION_FIELD(OPTION_TEXT, output),
     .help = "Where to write (" CSV_DEFAULT_FOLDER ")"},
    {.name = "interval",
     .value = "SECONDS",
     OPTION_FIELD(OPTION_INTERVAL, interval),
     .help = "Time between rows (5); 0 for every frame"},
    {.name = "count", .value = "N", OPTION_FIELD(OPTION_COUNT, count), .help = "Stop after N moments"},
    {.name = "format",
     .value = "ue|long",
     OPTION_FIELD(OPTION_FORMAT, format),
     .help = "A column for each tag (ue), or a line for each"},
    {0},
};

const struct subcommand csv_subcommand = {
    .name = "csv",
    .usage = "TARGET [OPTION]...",
    .summary = "Write CSV without the console",
    .details = "A live process is followed until it ends or llmtop is interrupted; anything\n"
               "else is converted at once. '-o -' is standard output, in the long format.\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1},
    .run = write_csv,
};
