#include "base/clock.h"
#include "cli/export.h"
#include "cli/progress.h"
#include "cli/scanner.h"
#include "cli/subcommand.h"
#include "export/json_scan.h"
#include "scan/tables/scan_tables.h"

#include <string.h>

static void print_json(const struct tables *tables, int32_t pid)
{
    json_t *root = json_scan(tables, pid);
    json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(root);
}

static void say_next_step(const struct snapshot *snapshot)
{
    const int32_t pid = snapshot->pid;
    const int64_t lost =
        scan_value(table_find_row(scan_table(&snapshot->tables, SCAN_STEM), SCAN_UNREACHABLE), "blocks");
    if (!snapshot_is_tracked(snapshot))
        printf("For functions and lines, scan again a while after\n    llmtop attach %d --headless --stacks '*'\n",
               pid);
    else if (lost > 0 && !*snapshot->stacks_tag)
        printf("For the callers of new blocks, scan again a while after\n    llmtop exec %d 'stacks *'\n", pid);
}

static void print_text(const struct snapshot *snapshot)
{
    const struct tables *tables = &snapshot->tables;
    const struct table_row *pause = table_find_row(scan_table(tables, SCAN_TIME), "Pause");
    scanner_print(stdout, tables, &(struct overview_options){.rows = 5, .callers = 2});
    struct text cost = text_format("\n%.64s (%d) stood still for %s", snapshot->program, snapshot->pid,
                                   format_time_in_words(scan_time(tables, "Pause")).text);
    if (pause && *pause->note)
        text_append(&cost, " (%s)", pause->note);
    text_append(&cost, ", and the scan took %s.", format_time_in_words(scan_time(tables, "Duration")).text);
    scanner_say(stdout, cost.text);
}

static bool read_scan(struct source *source, const char *name, struct snapshot *snapshot, struct error *error)
{
    return source_now_unnamed(source, snapshot, error) &&
           (scan_table(&snapshot->tables, SCAN_STEM) ||
            error_set(error, "'%s' holds no scan; 'llmtop scan PID -o FILE' keeps one", name));
}

static bool read_earlier(const struct arguments *arguments, struct snapshot *earlier, struct error *error)
{
    struct source *source = arguments_open_moment(arguments, arguments->since, error);
    const bool done = source && read_scan(source, arguments->since, earlier, error);
    source_close(source);
    return done;
}

static void wait_for(int64_t length)
{
    const int64_t began = clock_now();
    for (int64_t now = began; now - began < length; now = clock_now()) {
        progress_show("Waiting to scan", "again", (double)(now - began) / (double)length);
        export_sleep_until(began + length);
    }
    progress_end();
}

static bool scan_live(const struct arguments *arguments, struct source *source, struct error *error)
{
    struct snapshot earlier = {0};
    const struct scan_options wanted = {.earlier = arguments->since ? &earlier.tables : NULL};
    bool done = (!arguments->since || read_earlier(arguments, &earlier, error)) && scanner_scan(source, &wanted, error);
    snapshot_free(&earlier);
    if (done && arguments->again > 0) {
        wait_for(arguments->again);
        done = scanner_scan(source, &wanted, error);
    }
    return done;
}

/* Closes the source. */
static bool save(const struct arguments *arguments, struct source *source, struct error *error)
{
    const struct capture_options capture = {
        .format = CAPTURE_RECORDING, .path = arguments->output, .interval = NOT_GIVEN, .count = 1};
    return export_source(source, arguments->operands[0], &capture, RECORDING_DEFAULT_INTERVAL, error);
}

static bool check_options(const struct arguments *arguments, const struct source *source, struct error *error)
{
    if (arguments->output && strcmp(arguments->output, "-") == 0)
        return error_set(error, "-o needs a file, as in '-o scan.llm'; --json writes to standard output");
    if (arguments->since && arguments->again > 0)
        return error_set(error, "--since and --again each give a scan to compare with; choose one");
    if (!source_is_process(source) && (arguments->since || arguments->again > 0))
        return error_set(error, "--since and --again need a running process; 'llmtop diff' compares two files");
    return true;
}

static int scan(const struct arguments *arguments, struct error *error)
{
    const char *target = arguments->operands[0];
    struct source *source = arguments_open_moment(arguments, target, error);
    if (!source)
        return STATUS_BAD_INPUT;
    struct snapshot snapshot = {0};
    const bool found = check_options(arguments, source, error) &&
                       (!source_is_process(source) || scan_live(arguments, source, error)) &&
                       read_scan(source, target, &snapshot, error);
    if (found && arguments->json)
        print_json(&snapshot.tables, snapshot.pid);
    else if (found)
        print_text(&snapshot);
    if (found && !arguments->json && source_is_process(source))
        say_next_step(&snapshot);
    snapshot_free(&snapshot);
    if (found && arguments->output)
        return status_of(save(arguments, source, error));
    source_close(source);
    return status_of(found);
}

static const struct option_spec options[] = {
    {.name = "json", OPTION_FIELD(OPTION_FLAG, json), .help = "Print all of the result as JSON"},
    OUTPUT_OPTION("FILE", "Keep the result in a recording"),
    {.name = "again",
     .value = "DURATION",
     OPTION_FIELD(OPTION_INTERVAL, again),
     .help = "Scan twice, so far apart, and show what grew"},
    {.name = "since",
     .value = "FILE",
     OPTION_FIELD(OPTION_TEXT, since),
     .help = "Show what grew since the scan in that recording"},
    {0},
};

const struct subcommand scan_subcommand = {
    .name = "scan",
    .usage = "PID [OPTION]...",
    .summary = "Find what a live heap has lost, and who holds the rest",
    .details = "The process stands still for a moment, and need not be tracked. With the tracker\n"
               "blocks have functions and lines. Nothing that its memory holds is ever shown.\n"
               "In place of PID, a recording gives the scan that it has kept.\n",
    .syntax = {.options = options, .required = {"PID"}, .most = 1, .takes_read_options = true},
    .run = scan,
};
