#include "export/prometheus/prometheus.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "cli/export.h"
#include "cli/message.h"
#include "cli/subcommand.h"
#include "source/catalog/catalog.h"
#include "source/catalog/segment_folder.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_INTERVAL (15 * SECOND)

enum { MOST_PROCESSES = 100 };

struct exporter {
    const struct arguments *arguments;
    struct source *target; /* NULL for all processes */
    struct snapshot snapshot;
    struct exposition exposition;
    struct buffer text;
    bool published;
};

/* Only rules need the names of functions, which are slow to load. */
static bool read_process(struct exporter *exporter, struct source *source, struct error *error)
{
    source_enable_thread_rules(source);
    return (exporter->arguments->read_options ? source_now : source_now_unnamed)(source, &exporter->snapshot, error);
}

static void add_process(struct exporter *exporter)
{
    const int64_t max_tags = exporter->arguments->max_tags;
    prometheus_add(&exporter->exposition, &exporter->snapshot, max_tags ? (size_t)max_tags : PROMETHEUS_DEFAULT_TAGS);
}

/* One process that cannot be read must not cost the others their series, so it is only counted. */
static void add_entry(struct exporter *exporter, const struct catalog_entry *entry, int32_t *pids,
                      struct fleet_count *count)
{
    bool wanted = count->exported < MOST_PROCESSES;
    for (size_t i = 0; i < count->exported; i++)
        wanted &= pids[i] != entry->pid; /* as in two containers that this one cannot see into */
    struct error ignored;
    struct source *source = wanted ? catalog_open(entry, &ignored) : NULL;
    if (source)
        source_use_read_options(source, exporter->arguments->read_options);
    if (source && read_process(exporter, source, &ignored) && exporter->snapshot.state == PROCESS_LIVE) {
        add_process(exporter);
        pids[count->exported++] = entry->pid;
    } else {
        count->left_out++;
    }
    source_close(source);
}

static int highest_peak_first(const void *a, const void *b)
{
    const struct catalog_entry *left = a, *right = b;
    return (left->heap_peak < right->heap_peak) - (left->heap_peak > right->heap_peak);
}

static bool add_all(struct exporter *exporter, struct error *error)
{
    struct catalog catalog = {0};
    char path[WIRE_FOLDER_SIZE], folder[TEXT_ESCAPED_SIZE(WIRE_FOLDER_SIZE)];
    const bool scanned = segment_folder_name(path, error) && catalog_scan(&catalog, error);
    if (scanned) {
        text_escape(folder, sizeof folder, path, strlen(path));
        struct fleet_count count = {.folder = folder, .left_out = catalog.unreadable};
        int32_t pids[MOST_PROCESSES];
        const char *glob = exporter->arguments->process;
        if (catalog.count > MOST_PROCESSES)
            qsort(catalog.entries, catalog.count, sizeof *catalog.entries, highest_peak_first);
        for (size_t i = 0; i < catalog.count; i++) {
            const struct catalog_entry *entry = &catalog.entries[i];
            if (glob && fnmatch(glob, entry->program, 0) != 0)
                continue;
            count.dead += entry->state == PROCESS_DEAD;
            if (entry->state == PROCESS_LIVE)
                add_entry(exporter, entry, pids, &count);
        }
        prometheus_add_fleet(&exporter->exposition, &count);
    }
    catalog_free(&catalog);
    return scanned;
}

static bool gather(struct exporter *exporter, struct error *error)
{
    if (exporter->target ? !read_process(exporter, exporter->target, error) : !add_all(exporter, error))
        return false;
    if (exporter->target)
        add_process(exporter);
    buffer_clear(&exporter->text);
    prometheus_finish(&exporter->exposition, &exporter->text);
    return true;
}

static bool has_ended(const struct exporter *exporter)
{
    return exporter->target && !source_is_live(exporter->target);
}

/* The collector would repeat a file's last values for ever, so the file goes when nobody updates it. */
static void withdraw(void *context)
{
    const struct exporter *exporter = context;
    if (exporter->published)
        unlink(exporter->arguments->output);
}

static bool keep_publishing(struct exporter *exporter, struct error *error)
{
    const struct arguments *arguments = exporter->arguments;
    const int64_t interval = arguments->interval == NOT_GIVEN ? DEFAULT_INTERVAL : arguments->interval;
    if (has_ended(exporter))
        return error_set(error, "the target is no live process, so its figures would go stale; to write them all the "
                                "same, add --once");
    export_catch_signals();
    struct cleanup cleanup = {.run = withdraw, .context = exporter};
    cleanup_add(&cleanup);
    bool done = true;
    for (int64_t due = 0; done && !has_ended(exporter) && export_sleep_until(due);) {
        if (clock_now() < due)
            continue;
        due = clock_now() + interval;
        done = gather(exporter, error) && prometheus_publish(&exporter->text, arguments->output, error);
        exporter->published |= done;
    }
    cleanup_remove(&cleanup);
    withdraw(exporter);
    return done;
}

static bool export_metrics(struct exporter *exporter, struct error *error)
{
    const struct arguments *arguments = exporter->arguments;
    const char *path = arguments->output && strcmp(arguments->output, "-") != 0 ? arguments->output : NULL;
    const bool repeats = path && !arguments->once;
    if (arguments->interval != NOT_GIVEN && (!repeats || arguments->interval == 0))
        return error_set(error, "--interval is the time between writes of '-o FILE', above 0 and without --once");
    if (arguments->process && arguments->operand_count > 0)
        return error_set(error, "--process chooses among all processes; leave it or the TARGET out");
    if (arguments->operand_count > 0 &&
        !(exporter->target = arguments_open_moment(arguments, arguments->operands[0], error)))
        return false;
    if (exporter->target)
        source_find_ruled_peaks(exporter->target);
    if (path && fnmatch("*.prom", path, 0) != 0)
        message("node_exporter will not read '%s', because its name does not end in .prom", path);

    if (repeats)
        return keep_publishing(exporter, error);
    if (!gather(exporter, error))
        return false;
    if (path)
        return prometheus_publish(&exporter->text, path, error);
    fwrite(exporter->text.bytes, 1, exporter->text.size, stdout);
    return true;
}

static int prometheus(const struct arguments *arguments, struct error *error)
{
    struct exporter exporter = {.arguments = arguments};
    const bool done = export_metrics(&exporter, error);
    source_close(exporter.target);
    snapshot_free(&exporter.snapshot);
    buffer_free(&exporter.text);
    return status_of(done);
}

static const struct option_spec options[] = {
    OUTPUT_OPTION("FILE", "Keep this file up to date; remove it at the end"),
    INTERVAL_OPTION("Time between writes (15)"),
    {.name = "once", OPTION_FIELD(OPTION_FLAG, once), .help = "Write the file once, and leave it"},
    {.name = "process", .value = "GLOB", OPTION_FIELD(OPTION_TEXT, process), .help = "Only programs with such a name"},
    {.name = "max-tags",
     .value = "N",
     OPTION_FIELD(OPTION_COUNT, max_tags),
     .help = "Series for the N highest tags of a tracker (100)"},
    {0},
};

const struct subcommand prometheus_subcommand = {
    .name = "prometheus",
    .usage = "[TARGET] [OPTION]...",
    .summary = "Give metrics to node_exporter's textfile collector",
    .details = "With no TARGET it takes every live process that 'llmtop list' shows. It prints\n"
               "the metrics once, or with -o keeps a file until the TARGET ends or llmtop is\n"
               "interrupted.\n",
    .syntax = {.options = options, .most = 1, .takes_read_options = true},
    .run = prometheus,
};
