/* Removing what nobody will collect. */
#include "source/catalog/catalog.h"

#include "source/catalog/guests.h"
#include "source/catalog/segment_folder.h"
#include "source/live/liveness.h"
#include "source/live/segment_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct tidying {
    const char *home;
    struct catalog_limits limits;
    bool thorough;
    struct catalog kept;
    size_t removed;
};

static long system_call(const long call[WIRE_CALL_WORDS])
{
    const long result = syscall(call[0], call[1], call[2], call[3], call[4]);
    return result < 0 ? -errno : result;
}

static bool run_is_there(const char *folder, uint64_t run)
{
    char path[WIRE_PATH_SIZE];
    wire_run_lock_path(path, folder, run);
    return run != 0 && wire_run_holds_lock(path, system_call);
}

static bool awaits_its_run(const struct catalog_entry *entry)
{
    char folder[WIRE_FOLDER_SIZE];
    catalog_folder_of(entry, folder);
    return (entry->state == PROCESS_EXITED || entry->found_dead == CATALOG_NOT_FOUND_DEAD) &&
           run_is_there(folder, entry->run);
}

static int last_to_die_first(const void *first, const void *second)
{
    const struct catalog_entry *a = second, *b = first;
    if (a->found_dead != b->found_dead)
        return a->found_dead < b->found_dead ? -1 : 1;
    return a->last_active != b->last_active ? (a->last_active < b->last_active ? -1 : 1) : catalog_by_age(a, b);
}

static bool fits_quota(struct catalog_limits *used, const struct catalog_entry *entry, struct catalog_limits limits)
{
    used->bytes += entry->file_bytes;
    return ++used->count <= limits.count && (used->count == 1 || used->bytes <= limits.bytes);
}

static bool remove_ended(struct tidying *tidying, struct error *error)
{
    struct catalog *catalog = &tidying->kept;
    struct catalog_limits small = {0}, others = {0};
    bool done = true;
    if (catalog->count > 1)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, last_to_die_first);
    size_t kept = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        struct catalog_limits *used = entry->heap_peak < WIRE_SMALL_HEAP ? &small : &others;
        if (entry->state == PROCESS_LIVE ||
            (entry->state == PROCESS_DEAD && fits_quota(used, entry, tidying->limits)) || awaits_its_run(entry))
            catalog->entries[kept++] = *entry;
        else if (catalog_remove(entry, error))
            tidying->removed++;
        else
            done = false;
    }
    catalog->count = kept;
    return done;
}

/* 0 for any other file. */
static uint64_t run_of_lock(const char *name)
{
    int length = 0;
    const bool is_lock = sscanf(name, "run-%*16[0-9a-f].lock%n", &length) == 0 && length > 0 && name[length] == '\0';
    return is_lock ? strtoull(name + strlen("run-"), NULL, 16) : 0;
}

/* Removes the files that are in no catalog. */
static void remove_litter(DIR *folder, const char *path, void *context)
{
    struct tidying *tidying = context;
    for (const struct dirent *file; (file = readdir(folder));) {
        const uint64_t run = run_of_lock(file->d_name);
        const bool unfinished = segment_file_pid(file->d_name, WIRE_UNFINISHED_SUFFIX) != 0;
        const bool segment = tidying->thorough && segment_file_pid(file->d_name, "") != 0;
        const int fd = run || unfinished || segment ? segment_file_open(dirfd(folder), file->d_name, false) : -1;
        if (fd < 0)
            continue;
        struct wire_header header;
        struct error ignored;
        struct stat status;
        const bool useless = segment ? !segment_file_header(fd, &header, &ignored)
                                     : fstat(fd, &status) == 0 && segment_file_is_stale(&status);
        if (useless && !(run ? run_is_there(path, run) : liveness_lock_is_held(fd)) &&
            unlinkat(dirfd(folder), file->d_name, 0) == 0)
            tidying->removed += segment;
        close(fd);
    }
}

static bool is_abandoned(const struct guests *guests, bool thorough)
{
    return !run_is_there(guests->folder, guests->run) && (thorough || !guests_are_spared(guests));
}

static void remove_idle_guests(const struct guests *guests, void *context)
{
    const struct tidying *tidying = context;
    if (!guests_belong_to(guests, tidying->home) || !is_abandoned(guests, tidying->thorough))
        return;
    bool occupied = false;
    for (size_t i = 0; i < tidying->kept.count; i++) {
        const struct catalog_entry *entry = &tidying->kept.entries[i];
        const bool inside = strncmp(entry->path, guests->folder, strlen(guests->folder)) == 0;
        if (entry->state == PROCESS_LIVE && (inside || (entry->run == guests->run && guests_outlast_run())))
            return;
        occupied |= inside;
    }
    if (occupied)
        guests_remove_library(guests);
    else
        guests_remove(guests);
}

static bool tidy(struct tidying *tidying, struct error *error)
{
    const bool done = catalog_scan_home(&tidying->kept, tidying->home, error) && remove_ended(tidying, error) &&
                      segment_folders_visit(tidying->home, remove_litter, tidying, error);
    if (done)
        guests_visit(remove_idle_guests, tidying);
    catalog_free(&tidying->kept);
    return done;
}

/* A run's folder of segments may have been removed. No llmtop is then started for it, so any other tidies its guests.
 */
static void tidy_homeless_guests(const struct guests *guests, void *context)
{
    const struct tidying *own = context;
    struct error ignored;
    if (wire_folder_check(guests->home) == ENOENT && is_abandoned(guests, own->thorough))
        tidy(&(struct tidying){.home = guests->home, .limits = CATALOG_KEEP_NONE, .thorough = own->thorough}, &ignored);
}

bool catalog_tidy(struct catalog_limits limits, size_t *removed, struct error *error)
{
    char home[WIRE_FOLDER_SIZE];
    struct tidying tidying = {.home = home, .limits = limits, .thorough = limits.count == 0};
    const bool done = segment_folder_name(home, error) && tidy(&tidying, error);
    guests_visit(tidy_homeless_guests, &tidying);
    if (tidying.thorough)
        guests_remove_stray_libraries();
    if (removed)
        *removed = tidying.removed;
    return done;
}
