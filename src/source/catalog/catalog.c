#include "source/catalog/catalog.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "proc/procfs.h"
#include "segment/heap/pending.h"
#include "segment/section_cache.h"
#include "source/catalog/segment_folder.h"
#include "source/live/liveness.h"
#include "source/live/segment_file.h"
#include "source/live/segment_source.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_process(struct catalog_entry *entry, const char *proc)
{
    static const char *const keys[] = {"VmRSS:", "VmHWM:", "PPid:"};
    int64_t values[COUNT_OF(keys)];
    procfs_numbers(proc, "status", keys, values, COUNT_OF(keys));
    entry->rss = values[0];
    entry->peak_rss = larger(entry->peak_rss, values[1]);
    if (values[2] != UNAVAILABLE)
        entry->parent_pid = (int32_t)values[2];
}

/* The gauge lags by little, unless a thread has a lease. */
static int64_t heap_of(int fd, const struct wire_header *header)
{
    int64_t heap = bounded(header->heap.total);
    struct section_cache sections = {0};
    struct error ignored;
    if (header->has_leases && section_cache_open(&sections, segment_file_io(&fd), &ignored) &&
        section_cache_copy(&sections, WIRE_THREADS, &ignored))
        for (struct pending pending = {0}; pending_next(&pending, &sections);)
            heap += pending.bytes;
    section_cache_close(&sections);
    return bounded(heap);
}

static bool describe(struct catalog_entry *entry, int fd, const struct pid_namespace *own_namespace)
{
    struct wire_header header;
    struct error ignored;
    struct stat status;
    if (!segment_file_header(fd, &header, &ignored) || fstat(fd, &status) != 0)
        return false;
    const struct wire_identity *identity = &header.identity;
    const int32_t pid = pid_namespace_pid(own_namespace, fd, &header);
    const struct liveness liveness = liveness_check(fd, identity, pid);
    /* Only now are the values of a process that has ended sure to be final. */
    if (liveness.state != PROCESS_LIVE && header.state == WIRE_RUNNING && !segment_file_header(fd, &header, &ignored))
        return false;
    *entry =
        (struct catalog_entry){.pid = pid != 0 ? pid : identity->pid,
                               .parent_pid = identity->parent_pid,
                               .pid_is_ours = pid != 0,
                               .own_pid = identity->pid,
                               .pid_namespace = identity->pid_namespace,
                               .start_ticks = identity->start_ticks,
                               .run = identity->run,
                               .state = liveness.state,
                               .replaced = liveness.replaced,
                               .oom_killed = liveness.state == PROCESS_DEAD && header.oom_verdict == WIRE_OOM_KILLED,
                               .leaving = liveness.state == PROCESS_LIVE && header.state != WIRE_RUNNING,
                               .awaits_scan = header.version > 1 && header.exit_scan == WIRE_EXIT_SCAN_AWAITED,
                               .started = identity->began_wall,
                               .found_dead = header.found_dead ? header.found_dead : CATALOG_NOT_FOUND_DEAD,
                               .last_active = header.active,
                               .heap = heap_of(fd, &header),
                               .heap_peak = bounded(larger(header.heap.peak, header.heap.total)),
                               .rss = UNAVAILABLE,
                               .peak_rss = bounded(header.final_peak_rss),
                               .has_frames = header.frames > 0,
                               .has_final_peak = header.final_peak_rss > 0,
                               .child_peak_rss = bounded(header.child_peak_rss),
                               .untracked_programs = bounded(header.untracked_programs),
                               .file_bytes = (int64_t)status.st_blocks * 512};
    if (liveness.state == PROCESS_LIVE && *liveness.proc)
        read_process(entry, liveness.proc);
    if (liveness.state == PROCESS_EXITED && header.ended > 0 && identity->began > 0)
        entry->ended = large_sum(large_sum(0, identity->began_wall), header.ended - identity->began);
    entry->likely_peak_rss = entry->peak_rss > 0 ? entry->peak_rss : entry->heap_peak;
    text_escape(entry->program, sizeof entry->program, identity->program,
                strnlen(identity->program, sizeof identity->program));
    return true;
}

int catalog_by_age(const void *first, const void *second)
{
    const struct catalog_entry *a = first, *b = second;
    return a->started != b->started ? (a->started > b->started) - (a->started < b->started) : strcmp(a->path, b->path);
}

static void scan_folder(DIR *folder, const char *path, void *context)
{
    struct catalog *catalog = context;
    const struct pid_namespace own_namespace = pid_namespace_read();
    for (const struct dirent *file; (file = readdir(folder));) {
        if (segment_file_pid(file->d_name, "") == 0 || strlen(file->d_name) >= WIRE_PATH_SIZE - WIRE_FOLDER_SIZE)
            continue;
        XRESERVE(catalog->entries, catalog->capacity, catalog->count + 1);
        const int fd = segment_file_open(dirfd(folder), file->d_name, false);
        if (fd < 0)
            continue;
        struct catalog_entry *entry = &catalog->entries[catalog->count];
        if (describe(entry, fd, &own_namespace)) {
            stpcpy(stpcpy(stpcpy(entry->path, path), "/"), file->d_name);
            catalog->count++;
        } else {
            catalog->unreadable++;
        }
        close(fd);
    }
}

bool catalog_scan_home(struct catalog *catalog, const char *home, struct error *error)
{
    catalog->count = catalog->unreadable = 0;
    if (!segment_folders_visit(home, scan_folder, catalog, error))
        return false;
    if (catalog->count > 1)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, catalog_by_age);
    return true;
}

bool catalog_scan(struct catalog *catalog, struct error *error)
{
    char home[WIRE_FOLDER_SIZE];
    catalog->count = catalog->unreadable = 0;
    return segment_folder_name(home, error) && catalog_scan_home(catalog, home, error);
}

void catalog_free(struct catalog *catalog)
{
    free(catalog->entries);
    *catalog = (struct catalog){0};
}

bool catalog_same_process(const struct catalog_entry *a, const struct catalog_entry *b)
{
    return a->own_pid == b->own_pid && a->start_ticks == b->start_ticks && a->pid_namespace == b->pid_namespace;
}

void catalog_folder_of(const struct catalog_entry *entry, char folder[WIRE_FOLDER_SIZE])
{
    const char *slash = strrchr(entry->path, '/');
    snprintf(folder, WIRE_FOLDER_SIZE, "%.*s", slash ? (int)(slash - entry->path) : 0, entry->path);
}

static int open_folder_of(const struct catalog_entry *entry)
{
    char folder[WIRE_FOLDER_SIZE];
    catalog_folder_of(entry, folder);
    return segment_folder_open_own(folder);
}

static const char *name_of(const struct catalog_entry *entry)
{
    return strrchr(entry->path, '/') + 1;
}

static int open_file_of(const struct catalog_entry *entry)
{
    const int folder = open_folder_of(entry);
    if (folder < 0)
        return -1;
    const int fd = segment_file_open(folder, name_of(entry), true), code = errno;
    close(folder);
    errno = code;
    return fd;
}

struct source *catalog_open(const struct catalog_entry *entry, struct error *error)
{
    const int fd = open_file_of(entry);
    if (fd >= 0)
        return segment_source_open(fd, entry->path, error);
    error_set(error, "cannot open the segment of %s (%d): %s", entry->program, entry->pid, strerror(errno));
    return NULL;
}

/* The PID of a process that has ended may have passed to another. */
struct source *catalog_follow(const struct catalog_entry *entry, struct error *error)
{
    if (!entry->pid_is_ours || (entry->state != PROCESS_LIVE && !entry->replaced))
        return catalog_open(entry, error);
    return source_open_pid(entry->pid, error);
}

static void write_header_field(const struct catalog_entry *entry, size_t offset, const void *value, size_t size)
{
    const int fd = open_file_of(entry);
    if (fd < 0)
        return;
    segment_file_note(fd, offset, value, size);
    close(fd);
}

void catalog_note_dead(struct catalog_entry *entry, int64_t time)
{
    entry->found_dead = time;
    write_header_field(entry, offsetof(struct wire_header, found_dead), &time, sizeof time);
}

void catalog_note_stopped(const struct catalog_entry *entry)
{
    const uint32_t stopped = 1;
    write_header_field(entry, offsetof(struct wire_header, stopped), &stopped, sizeof stopped);
}

void catalog_note_oom(struct catalog_entry *entry, bool killed)
{
    const uint32_t verdict = killed ? WIRE_OOM_KILLED : WIRE_OOM_NO_EVIDENCE;
    entry->oom_killed = killed;
    write_header_field(entry, offsetof(struct wire_header, oom_verdict), &verdict, sizeof verdict);
}

void catalog_note_scanned(const struct catalog_entry *entry)
{
    const uint32_t done = WIRE_EXIT_SCAN_DONE;
    write_header_field(entry, offsetof(struct wire_header, exit_scan), &done, sizeof done);
}

static bool is_live(int folder, const char *name)
{
    const int fd = segment_file_open(folder, name, false);
    if (fd < 0)
        return false;
    const struct pid_namespace own_namespace = pid_namespace_read();
    struct catalog_entry present;
    const bool live =
        describe(&present, fd, &own_namespace) ? present.state == PROCESS_LIVE : liveness_lock_is_held(fd);
    close(fd);
    return live;
}

bool catalog_remove(const struct catalog_entry *entry, struct error *error)
{
    const int folder = open_folder_of(entry);
    const bool live = folder >= 0 && entry->state == PROCESS_LIVE && is_live(folder, name_of(entry));
    const int code = live || (folder >= 0 && unlinkat(folder, name_of(entry), 0) == 0) ? 0 : errno;
    if (folder >= 0)
        close(folder);
    if (live)
        return error_set(error, "process %d still runs, so its segment stays; end it first", entry->pid);
    return code == 0 || code == ENOENT || error_set(error, "cannot remove %s: %s", entry->path, strerror(code));
}
