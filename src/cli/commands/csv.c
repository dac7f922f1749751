#include "cli/export.h"
#include "cli/subcommand.h"

#include <string.h>

static int write_csv(const struct arguments *arguments, struct error *error)
{
    struct capture_options capture = {
        .format = arguments->format == CAPTURE_LONG_CSV ? CAPTURE_LONG_CSV : CAPTURE_UE_CSV,
        .path = arguments->output ? arguments->output : CSV_DEFAULT_FOLDER,
        .interval = arguments->interval,
        .count = arguments->count,
    };
    if (strcmp(capture.path, "-") == 0) {
        if (arguments->format == CAPTURE_UE_CSV)
            return status_of(error_set(error, "the ue format is several files and cannot go to standard output; "
                                              "use '-o DIR' or '--format long'"));
        capture.format = CAPTURE_LONG_CSV;
    }
    return status_of(export_target(arguments, &capture, CSV_DEFAULT_INTERVAL, error));
}

static const struct option_spec options[] = {
    OUTPUT_OPTION("DIR|-", "Where to write (" CSV_DEFAULT_FOLDER ")"),
    INTERVAL_OPTION("Time between rows (5); 0 for every frame"),
    {.name = "count", .value = "N", OPTION_FIELD(OPTION_COUNT, count), .help = "Stop after N moments"},
    FORMAT_OPTION,
    {0},
};

const struct subcommand csv_subcommand = {
    .name = "csv",
    .usage = "TARGET [OPTION]...",
    .summary = "Write CSV without the console",
    .details = "A live process is followed until it ends or llmtop is interrupted; anything\n"
               "else is converted at once, with every moment unless --interval thins them.\n"
               "For CSV that has no times, --interval says how far apart its rows are.\n"
               "'-o -' is standard output, in the long format.\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1, .takes_read_options = true},
    .run = write_csv,
};
