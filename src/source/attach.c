#include "source/attach.h"

#include "base/bounds.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "inject/load.h"
#include "proc/descendants.h"
#include "proc/tasks.h"
#include "scan/glibc/block_runs.h"
#include "source/catalog/segment_folder.h"
#include "source/live/finder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static library_finder *find_library;

void attach_set_library_finder(library_finder *finder)
{
    find_library = finder;
}

enum tracking { UNTRACKED, TRACKED_FROM_START, TRACKED_BY_ATTACH };

static enum tracking tracking_of(int32_t pid)
{
    struct found_segment found;
    struct untracked_process untracked;
    struct wire_header header;
    struct error ignored;
    if (!finder_may_map_segment(procfs_folder_of(tasks_find_live(pid)).path) ||
        finder_find(pid, &found, &untracked, &ignored) != FOUND_SEGMENT)
        return UNTRACKED;
    const bool is_attached = segment_file_header(found.fd, &header, &ignored) && header.attached != 0;
    close(found.fd);
    return is_attached ? TRACKED_BY_ATTACH : TRACKED_FROM_START;
}

/* So that this user's `llmtop list` shows the process, whatever its own environment says. */
static void choose_folder(const struct image *image, char folder[WIRE_FOLDER_SIZE])
{
    struct stat process, theirs, ours;
    char *mounts = xformat("%s/ns/mnt", image->proc.path);
    const bool is_neighbour = stat(image->proc.path, &process) == 0 && process.st_uid == geteuid() &&
                              stat(mounts, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
                              theirs.st_ino == ours.st_ino;
    free(mounts);
    if (!is_neighbour || !segment_folder_name(folder, &(struct error){0}))
        *folder = '\0';
}

static bool explain(int32_t pid, const struct wire_attach *call, struct error *error)
{
    char folder[256];
    switch (call->result) {
    case WIRE_ATTACH_DONE:
        return true;
    case WIRE_ATTACH_NOT_ATTACHED:
        return error_set(error, "the tracker is not attached to process %d", pid);
    case WIRE_ATTACH_OUT_OF_REACH:
        return error_set(error,
                         "process %d has a malloc inside its executable, or a sanitizer, which the tracker cannot "
                         "reach; build it without that, or load the allocator as a library",
                         pid);
    case WIRE_ATTACH_NO_REBINDING:
        return error_set(error, "the system would not let process %d redirect its calls of malloc; " RUN_REMEDY, pid);
    case WIRE_ATTACH_BUSY:
        return error_set(error, "a thread of process %d is still inside the tracker; try again later", pid);
    case WIRE_ATTACH_NO_SEGMENT:
        text_escape(folder, sizeof folder, call->folder, strnlen(call->folder, sizeof call->folder));
        return error_set(error,
                         "process %d cannot make a segment in '%s': %s; give it a folder there that it may write", pid,
                         folder, wire_folder_problem(call->problem));
    default:
        return error_set(error, "process %d has the libllm of another release; use that release's llmtop", pid);
    }
}

bool attach_process(int32_t pid, struct error *error)
{
    if (tracking_of(pid) != UNTRACKED)
        return true;
    struct image *image = image_open(pid, error);
    if (!image)
        return false;
    struct wire_attach call = {.version = WIRE_VERSION,
                               .anonymous_rss = bounded(procfs_number(image->proc.path, "status", "RssAnon:"))};
    choose_folder(image, call.folder);
    call.run_count = block_runs_find(image, call.runs, WIRE_MAX_BLOCK_RUNS);
    char library[PATH_MAX];
    const bool is_loaded = load_is_done(image);
    const bool is_called =
        (is_loaded || find_library(library, error)) && load_tracker(image, is_loaded ? NULL : library, &call, error);
    image_close(image);
    return is_called && explain(pid, &call, error);
}

bool attach_was_started_tracked(int32_t pid)
{
    return tracking_of(pid) == TRACKED_FROM_START;
}

bool detach_process(int32_t pid, struct error *error)
{
    struct image *image = image_open(pid, error);
    if (!image)
        return false;
    struct wire_attach call = {.version = WIRE_VERSION, .is_detach = true, .result = WIRE_ATTACH_NOT_ATTACHED};
    bool is_called = true;
    if (attach_was_started_tracked(pid))
        is_called = error_set(error, "process %d was started with the tracker, which stays until it ends", pid);
    else if (load_is_done(image))
        is_called = load_tracker(image, NULL, &call, error);
    image_close(image);
    return is_called && explain(pid, &call, error);
}

/* The error is that of the first failure. A process that has ended meanwhile is none. */
static bool for_descendants(int32_t pid, bool (*act)(int32_t pid, struct error *error), struct error *error)
{
    struct descendants descendants;
    descendants_begin_at(&descendants, pid);
    descendants_look(&descendants, 0);
    bool done = true;
    for (size_t i = 0; i < descendants.all.count; i++) {
        const struct process *process = &descendants.all.items[i];
        if (process->kinship != KINSHIP_DESCENDANT || process->pid == pid || process->pid == getpid())
            continue;
        struct error failure = {0};
        const bool has_failed = !act(process->pid, &failure) && tasks_find_live(process->pid) != 0;
        if (has_failed && done) {
            *error = failure;
            done = false;
        }
    }
    descendants_free(&descendants);
    return done;
}

/* The parent comes first, so that no child that it forks meanwhile is missed. */
bool attach_tree(int32_t pid, struct error *error)
{
    return attach_process(pid, error) && for_descendants(pid, attach_process, error);
}

static bool detach_if_attached(int32_t pid, struct error *error)
{
    return tracking_of(pid) != TRACKED_BY_ATTACH || detach_process(pid, error);
}

bool detach_tree(int32_t pid, struct error *error)
{
    if (tasks_find_live(pid) == 0)
        return detach_process(pid, error);
    const bool done = detach_if_attached(pid, error);
    return for_descendants(pid, detach_if_attached, done ? error : &(struct error){0}) && done;
}
