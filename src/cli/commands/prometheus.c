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

/* It stays open from one write to the next, which keeps its symbols and its choice of series. */
struct process {
    struct source *source;
    struct largest largest;
    char path[WIRE_PATH_SIZE]; /* of its segment, among all processes */
    int32_t pid;
};

struct process_list {
    struct process *items; /* room for MOST_PROCESSES */
    size_t count;
};

struct exporter {
    const struct arguments *arguments;
    struct process target; /* with no source for all processes */
    struct process_list all;
    struct snapshot snapshot;
    struct exposition exposition;
    struct buffer text;
    bool published;
};

static void close_process(struct process *process)
{
    source_close(process->source);
    largest_free(&process->largest);
}

static void close_all(struct process_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        close_process(&list->items[i]);
    free(list->items);
}

static bool read_process(struct exporter *exporter, struct process *process, struct error *error)
{
    source_enable_thread_rules(process->source);
    return source_now(process->source, &exporter->snapshot, error);
}

static void add_process(struct exporter *exporter, struct process *process)
{
    const struct arguments *arguments = exporter->arguments;
    const struct series_limits limits = {
        .tags = arguments->max_tags ? (size_t)arguments->max_tags : PROMETHEUS_DEFAULT_TAGS,
        .functions = arguments->max_functions ? (size_t)arguments->max_functions : PROMETHEUS_DEFAULT_FUNCTIONS};
    prometheus_add(&exporter->exposition, &exporter->snapshot, limits, &process->largest);
}

/* Takes it out of the last write's list, or opens it. It has no source if that fails. */
static struct process take_process(const struct exporter *exporter, struct process_list *last,
                                   const struct catalog_entry *entry)
{
    for (size_t i = 0; i < last->count; i++) {
        struct process *known = &last->items[i];
        if (known->pid == entry->pid && strcmp(known->path, entry->path) == 0) {
            const struct process process = *known;
            *known = (struct process){0};
            return process;
        }
    }
    struct error ignored;
    struct process process = {.source = catalog_open(entry, &ignored), .pid = entry->pid};
    memcpy(process.path, entry->path, sizeof process.path);
    if (process.source)
        source_use_read_options(process.source, exporter->arguments->read_options);
    return process;
}

/* One process that cannot be read must not cost the others their series. Returns whether it was exported. */
static bool add_entry(struct exporter *exporter, struct process_list *last, const struct catalog_entry *entry)
{
    struct process_list *all = &exporter->all;
    bool wanted = all->count < MOST_PROCESSES;
    for (size_t i = 0; i < all->count; i++)
        wanted &= all->items[i].pid != entry->pid; /* as in two containers that this one cannot see into */
    if (!wanted)
        return false;
    struct process process = take_process(exporter, last, entry);
    struct error ignored;
    if (!process.source || !read_process(exporter, &process, &ignored) || exporter->snapshot.state != PROCESS_LIVE) {
        close_process(&process);
        return false;
    }
    add_process(exporter, &process);
    all->items[all->count++] = process;
    return true;
}

static int highest_peak_first(const void *a, const void *b)
{
    const struct catalog_entry *left = a, *right = b;
    return (left->heap_peak < right->heap_peak) - (left->heap_peak > right->heap_peak);
}

static void add_entries(struct exporter *exporter, struct catalog *catalog, struct fleet_count *count)
{
    struct process_list last = exporter->all;
    exporter->all = (struct process_list){.items = xalloc(MOST_PROCESSES, sizeof *last.items)};
    const char *glob = exporter->arguments->process;
    if (catalog->count > MOST_PROCESSES)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, highest_peak_first);
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        if (glob && fnmatch(glob, entry->program, 0) != 0)
            continue;
        count->dead += entry->state == PROCESS_DEAD;
        count->left_out += entry->state == PROCESS_LIVE && !add_entry(exporter, &last, entry);
    }
    count->exported = exporter->all.count;
    close_all(&last);
}

static bool add_all(struct exporter *exporter, struct error *error)
{
    struct catalog catalog = {0};
    char path[WIRE_FOLDER_SIZE], folder[TEXT_ESCAPED_SIZE(WIRE_FOLDER_SIZE)];
    const bool scanned = segment_folder_name(path, error) && catalog_scan(&catalog, error);
    if (scanned) {
        text_escape(folder, sizeof folder, path, strlen(path));
        struct fleet_count count = {.folder = folder, .left_out = catalog.unreadable};
        add_entries(exporter, &catalog, &count);
        prometheus_add_fleet(&exporter->exposition, &count);
    }
    catalog_free(&catalog);
    return scanned;
}

static bool gather(struct exporter *exporter, struct error *error)
{
    if (exporter->target.source ? !read_process(exporter, &exporter->target, error) : !add_all(exporter, error))
        return false;
    if (exporter->target.source)
        add_process(exporter, &exporter->target);
    buffer_clear(&exporter->text);
    prometheus_finish(&exporter->exposition, &exporter->text);
    return true;
}

static bool has_ended(const struct exporter *exporter)
{
    return exporter->target.source && !source_is_live(exporter->target.source);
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
    if (arguments->tree && arguments->operand_count == 0)
        return error_set(error, "--tree needs a TARGET; give the PID of the service's first process");
    if (arguments->operand_count > 0 &&
        !(exporter->target.source = arguments_open_moment(arguments, arguments->operands[0], error)))
        return false;
    if (exporter->target.source)
        source_find_ruled_peaks(exporter->target.source);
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
    close_process(&exporter.target);
    close_all(&exporter.all);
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
    {.name = "max-functions",
     .value = "N",
     OPTION_FIELD(OPTION_COUNT, max_functions),
     .help = "Likewise for libraries and functions (20)"},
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
