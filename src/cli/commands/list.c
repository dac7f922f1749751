#include "base/clock.h"
#include "cli/message.h"
#include "cli/subcommand.h"
#include "snapshot/format.h"
#include "source/catalog/catalog.h"
#include "source/catalog/segment_folder.h"

#include <stdio.h>

#define ROW_FORMAT "%7s  %-6s  %-19s  %9s  %9s  %9s  %s\n"

static void print_entry(const struct catalog_entry *entry)
{
    char pid[16], started[32] = "n/a";
    snprintf(pid, sizeof pid, "%d", entry->pid);
    const time_t seconds = entry->started / SECOND;
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%S", &local);
    printf(ROW_FORMAT, pid, process_state_name(entry->state), started, format_mib_fixed(entry->heap).text,
           format_mib_fixed(entry->heap_peak).text, format_mib_fixed(entry->rss).text, entry->program);
}

static void tell_of_none(void)
{
    char folder[WIRE_FOLDER_SIZE] = "";
    struct error ignored; /* the scan would have failed first */
    segment_folder_name(folder, &ignored);
    message("no process is tracked in '%s'; start one with 'llmtop run -- PROGRAM', or set $LLM_DIR to another folder",
            folder);
}

static int list(const struct arguments *arguments, struct error *error)
{
    (void)arguments;
    struct catalog catalog = {0};
    const bool scanned = catalog_scan(&catalog, error);
    size_t shown = 0;
    for (size_t i = 0; scanned && i < catalog.count; i++) {
        if (catalog.entries[i].replaced)
            continue;
        if (shown++ == 0)
            printf(ROW_FORMAT, "PID", "STATE", "STARTED", "HEAP_MiB", "PEAK_MiB", "RSS_MiB", "PROGRAM");
        print_entry(&catalog.entries[i]);
    }
    if (scanned && shown == 0)
        tell_of_none();
    if (catalog.unreadable > 0)
        message("segments left out as damaged or of a newer version: %zu; 'llmtop clean' removes those not in use",
                catalog.unreadable);
    catalog_free(&catalog);
    return status_of(scanned);
}

const struct subcommand list_subcommand = {
    .name = "list",
    .usage = "",
    .summary = "List the tracked processes, live and dead",
    .details = "They are found in $LLM_DIR, or else in /dev/shm/llm-UID.\n",
    .run = list,
};
