#include "source/catalog.h"

#include "base/mem.h"
#include "base/text.h"
#include "sample/procfs.h"
#include "sample/reader.h"
#include "source/liveness.h"
#include "source/segment_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A younger file may be one that its maker has not locked yet. */
enum { STALE_SECONDS = 60 };

/* `*folder` is NULL if it does not exist. */
static bool open_folder(char path[WIRE_FOLDER_SIZE], DIR **folder, struct error *error)
{
    int fd;
    *folder = NULL;
    if (!segment_folder_open(path, &fd, error))
        return false;
    if (fd < 0 || (*folder = fdopendir(fd)))
        return true;
    error_set(error, "cannot list %s: %s", path, strerror(errno));
    close(fd);
    return false;
}

static bool describe(struct catalog_entry *entry, int fd, const struct locality *locality)
{
    struct wire_header header;
    struct error ignored;
    struct stat status;
    if (!segment_file_header(fd, &header, &ignored) || fstat(fd, &status) != 0)
        return false;
    const struct wire_identity *identity = &header.identity;
    const struct liveness liveness = liveness_check(fd, identity, locality_pid(locality, identity));
    static const char *const keys[] = {"VmRSS:", "VmHWM:"};
    int64_t resident[] = {UNAVAILABLE, UNAVAILABLE};
    if (liveness.state == PROCESS_LIVE && *liveness.proc)
        procfs_numbers(liveness.proc, "status", keys, resident, COUNT_OF(keys));
    else if (!segment_file_header(fd, &header, &ignored)) /* only now are its figures sure to be final */
        return false;
    *entry = (struct catalog_entry){.pid = identity->pid,
                                    .parent_pid = identity->parent_pid,
                                    .own_pid = identity->pid,
                                    .start_ticks = identity->start_ticks,
                                    .run = identity->run,
                                    .state = liveness.state,
                                    .replaced = liveness.replaced,
                                    .started = identity->began_wall,
                                    .found_dead = header.found_dead ? header.found_dead : INT64_MAX,
                                    .last_active = header.active,
                                    .heap = bounded(header.heap.total),
                                    .heap_peak = bounded(larger(header.heap.peak, header.heap.total)),
                                    .rss = resident[0],
                                    .peak_rss = bounded(larger(resident[1], header.final_peak_rss)),
                                    .has_final_peak = header.final_peak_rss > 0,
                                    .file_bytes = (int64_t)status.st_blocks * 512};
    text_escape(entry->program, sizeof entry->program, identity->program,
                strnlen(identity->program, sizeof identity->program));
    return true;
}

static int by_age(const void *first, const void *second)
{
    const struct catalog_entry *a = first, *b = second;
    return a->started != b->started ? (a->started > b->started) - (a->started < b->started) : strcmp(a->path, b->path);
}

static bool scan_folder(struct catalog *catalog, DIR *folder, const char *path, struct error *error)
{
    const struct locality locality = locality_read();
    for (const struct dirent *file; (file = readdir(folder));) {
        if (segment_file_pid(file->d_name, "") == 0 || strlen(file->d_name) >= WIRE_PATH_SIZE - WIRE_FOLDER_SIZE)
            continue;
        if (!MEM_RESERVE(catalog->entries, catalog->capacity, catalog->count + 1))
            return error_set(error, "out of memory while listing %s", path);
        const int fd = segment_file_open(dirfd(folder), file->d_name, false);
        if (fd < 0)
            continue;
        struct catalog_entry *entry = &catalog->entries[catalog->count];
        if (describe(entry, fd, &locality)) {
            stpcpy(stpcpy(stpcpy(entry->path, path), "/"), file->d_name);
            catalog->count++;
        } else {
            catalog->unreadable++;
        }
        close(fd);
    }
    if (catalog->count > 1)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, by_age);
    return true;
}

bool catalog_scan(struct catalog *catalog, struct error *error)
{
    char path[WIRE_FOLDER_SIZE];
    DIR *folder;
    catalog->count = catalog->unreadable = 0;
    if (!open_folder(path, &folder, error))
        return false;
    if (!folder)
        return true;
    const bool done = scan_folder(catalog, folder, path, error);
    closedir(folder);
    return done;
}

void catalog_free(struct catalog *catalog)
{
    mem_free(catalog->entries);
    *catalog = (struct catalog){0};
}

bool catalog_remove(const struct catalog_entry *entry, struct error *error)
{
    const int fd = segment_file_open(AT_FDCWD, entry->path, false);
    if (fd >= 0) {
        const struct locality locality = locality_read();
        struct catalog_entry present;
        const bool live = describe(&present, fd, &locality) ? present.state == PROCESS_LIVE : liveness_lock_is_held(fd);
        close(fd);
        if (live)
            return error_set(error, "process %d still runs, so its segment stays; end it first", entry->pid);
    }
    if ((fd >= 0 && unlink(entry->path) == 0) || errno == ENOENT)
        return true;
    return error_set(error, "cannot remove %s: %s", entry->path, strerror(errno));
}

/* A run's lock is exclusive, so these tests do not get in one another's way. */
static bool is_run_locked(int fd)
{
    return flock(fd, LOCK_SH | LOCK_NB) != 0;
}

static bool run_will_collect(const char *folder, uint64_t run)
{
    char path[WIRE_PATH_SIZE];
    wire_run_lock_path(path, folder, run);
    const int fd = run != 0 ? segment_file_open(AT_FDCWD, path, false) : -1;
    if (fd < 0)
        return false;
    const bool locked = is_run_locked(fd);
    close(fd);
    return locked;
}

static int by_death(const void *first, const void *second)
{
    const struct catalog_entry *a = first, *b = second;
    if (a->found_dead != b->found_dead)
        return a->found_dead < b->found_dead ? -1 : 1;
    return a->last_active != b->last_active ? (a->last_active < b->last_active ? -1 : 1) : by_age(a, b);
}

static bool remove_ended(struct catalog *catalog, const char *folder, struct catalog_limits limits, size_t *removed,
                         struct error *error)
{
    struct catalog_limits slight = {0}, others = {0};
    bool done = true;
    if (catalog->count > 1)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, by_death);
    for (size_t i = catalog->count; i-- > 0;) {
        const struct catalog_entry *entry = &catalog->entries[i];
        bool stays = entry->state == PROCESS_LIVE;
        if (entry->state == PROCESS_EXITED)
            stays = run_will_collect(folder, entry->run);
        if (entry->state == PROCESS_DEAD) {
            struct catalog_limits *used = entry->heap_peak < WIRE_SLIGHT_HEAP ? &slight : &others;
            used->bytes += entry->file_bytes;
            stays = ++used->count <= limits.count && (used->count == 1 || used->bytes <= limits.bytes);
        }
        if (stays)
            continue;
        const bool gone = catalog_remove(entry, error);
        *removed += gone;
        done &= gone;
    }
    return done;
}

static bool is_stale(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_mtime < time(NULL) - STALE_SECONDS;
}

static bool is_run_lock_name(const char *name)
{
    int length = 0;
    return sscanf(name, "run-%*16[0-9a-f].lock%n", &length) == 0 && length > 0 && name[length] == '\0';
}

/* Removes the files that are in no catalog, and returns how many of them were segments. */
static size_t remove_litter(DIR *folder, bool unreadable_too)
{
    size_t segments = 0;
    rewinddir(folder);
    for (const struct dirent *file; (file = readdir(folder));) {
        const bool lock = is_run_lock_name(file->d_name);
        const bool unfinished = segment_file_pid(file->d_name, WIRE_UNFINISHED_SUFFIX) != 0;
        const bool segment = unreadable_too && segment_file_pid(file->d_name, "") != 0;
        const int fd = lock || unfinished || segment ? segment_file_open(dirfd(folder), file->d_name, false) : -1;
        if (fd < 0)
            continue;
        struct wire_header header;
        struct error ignored;
        const bool useless = segment ? !segment_file_header(fd, &header, &ignored) : is_stale(fd);
        if (useless && !(lock ? is_run_locked(fd) : liveness_lock_is_held(fd)) &&
            unlinkat(dirfd(folder), file->d_name, 0) == 0)
            segments += segment;
        close(fd);
    }
    return segments;
}

bool catalog_tidy(struct catalog_limits limits, size_t *removed, struct error *error)
{
    char path[WIRE_FOLDER_SIZE];
    DIR *folder;
    size_t count = 0;
    bool done = open_folder(path, &folder, error);
    if (folder) {
        struct catalog catalog = {0};
        done = scan_folder(&catalog, folder, path, error) && remove_ended(&catalog, path, limits, &count, error);
        count += remove_litter(folder, limits.count == 0);
        catalog_free(&catalog);
        closedir(folder);
    }
    if (removed)
        *removed = count;
    return done;
}
