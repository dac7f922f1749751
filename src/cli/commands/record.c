#include "cli/export.h"
#include "cli/subcommand.h"

#include <string.h>

static int record(const struct arguments *arguments, struct error *error)
{
    if (!arguments->output || strcmp(arguments->output, "-") == 0)
        return status_of(error_set(error, "record needs a file to write; name one with '-o FILE.llm'"));
    const struct capture_options capture = {
        .format = CAPTURE_RECORDING,
        .path = arguments->output,
        .interval = arguments->interval,
        .count = arguments->count,
    };
    return status_of(export_target(arguments, &capture, RECORDING_DEFAULT_INTERVAL, error));
}

static const struct option_spec options[] = {
    OUTPUT_OPTION("FILE", "The recording"),
    INTERVAL_OPTION("Time between moments (1); 0 for every frame"),
    {.name = "count", .value = "N", OPTION_FIELD(OPTION_COUNT, count), .help = "Stop after N moments from now"},
    SCAN_OPTION("Scan the live heap first, as 'llmtop scan' does"),
    CPU_OPTION("Sample stacks too, for 'stat cpu' and hitches"),
    {0},
};

const struct subcommand record_subcommand = {
    .name = "record",
    .usage = "TARGET -o FILE [OPTION]...",
    .summary = "Record a process that already runs, or keep a dead one",
    .details = "The recording begins with the past that the process still holds, and goes on\n"
               "until the process ends or llmtop is interrupted. Open it with 'llmtop FILE'.\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1, .takes_read_options = true},
    .run = record,
};
