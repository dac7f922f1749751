#include "cli/subcommand.h"
#include "export/json.h"
#include "frames/tables/dumps.h"
#include "source/source_demands.h"

static bool dump_source(struct source *source, struct error *error)
{
    struct snapshot snapshot = {0};
    source_find_ruled_peaks(source);
    bool done = source_now(source, &snapshot, error);
    if (done) {
        dumps_add_hitch_report(&snapshot.tables, source_timing(source));
        const struct demand_view demands = source_demand_view(source, &snapshot);
        size_t mark_count = 0;
        const struct mark *marks = source_marks(source, &mark_count);
        done = json_report(stdout, &snapshot, marks, mark_count, &demands, error);
    }
    snapshot_free(&snapshot);
    return done;
}

static int dump(const struct arguments *arguments, struct error *error)
{
    if (!arguments->json)
        return status_of(error_set(error, "dump needs a format; add --json, or use 'llmtop exec' for plain text"));
    struct source *source = arguments_open_moment(arguments, arguments->operands[0], error);
    if (!source)
        return STATUS_BAD_INPUT;
    const bool done = dump_source(source, error);
    source_close(source);
    return status_of(done);
}

static const struct option_spec options[] = {
    {.name = "json", OPTION_FIELD(OPTION_FLAG, json), .help = "Write JSON"},
    SCAN_OPTION("Scan the live heap first, as 'llmtop scan' does"),
    {0},
};

const struct subcommand dump_subcommand = {
    .name = "dump",
    .usage = "--json TARGET",
    .summary = "Print one snapshot as JSON",
    .details = "It is the present one of a live process, and the last one of anything else.\n"
               "TARGET@peak is the instant of the heap's peak; a mark or a time works too.\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1, .takes_read_options = true},
    .run = dump,
};
