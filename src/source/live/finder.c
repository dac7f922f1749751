#include "source/live/finder.h"

#include "base/text.h"
#include "proc/procfs.h"
#include "proc/smaps.h"
#include "source/catalog/segment_folder.h"
#include "source/live/liveness.h"
#include "source/live/mapped_file.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DELETED " (deleted)"

struct search {
    int32_t pid, own_pid;
    uint64_t start_ticks;
    const struct wire_identity *earlier; /* an image of the process, or NULL */
    struct pid_namespace ours;
    struct found_segment best; /* its fd is -1 until there is one */
    bool failed;               /* something looked like the segment and could not be used */
    struct error failure;
    bool has_library;
};

static void keep_if_newer(struct search *search, int fd, const struct wire_identity *identity, int32_t local_pid)
{
    /* Only the wall clock orders segments of different boots, and only the other clock never steps. */
    const struct wire_identity *best = &search->best.identity;
    const bool same_boot = memcmp(identity->boot_id, best->boot_id, sizeof best->boot_id) == 0;
    if (search->best.fd >= 0 &&
        (same_boot ? identity->began <= best->began : identity->began_wall <= best->began_wall)) {
        close(fd);
        return;
    }
    if (search->best.fd >= 0)
        close(search->best.fd);
    search->best = (struct found_segment){.fd = fd, .pid = local_pid, .identity = *identity};
}

static void note_failure(struct search *search, const struct error *why)
{
    search->failed = true;
    error_set(&search->failure, "process %d: %s", search->pid, why->text);
}

static bool is_same_process(const struct wire_identity *a, const struct wire_identity *b)
{
    return a->pid == b->pid && a->start_ticks == b->start_ticks && a->pid_namespace == b->pid_namespace &&
           memcmp(a->boot_id, b->boot_id, sizeof a->boot_id) == 0;
}

/* Takes the descriptor. A process whose PID here is not known goes by its own. */
static void consider(struct search *search, int fd, const struct wire_header *header)
{
    const struct wire_identity *identity = &header->identity;
    const bool succeeds = search->earlier && is_same_process(search->earlier, identity);
    const int32_t local_pid = succeeds ? search->pid : pid_namespace_pid(&search->ours, fd, header);
    const bool matches = search->start_ticks != 0
                             ? local_pid == search->pid && identity->start_ticks == search->start_ticks
                             : (local_pid != 0 ? local_pid : identity->pid) == search->pid;
    if (matches)
        keep_if_newer(search, fd, identity, local_pid);
    else
        close(fd);
}

/* A file is named by its process's own PID, which is not known of one that has ended. */
static void search_folder(DIR *folder, const char *path, void *context)
{
    (void)path;
    struct search *search = context;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const int32_t named = segment_file_pid(entry->d_name, "");
        const bool possible = named == search->own_pid || (named != 0 && search->start_ticks == 0);
        const int fd = possible ? segment_file_open(dirfd(folder), entry->d_name, true) : -1;
        if (fd < 0)
            continue;
        struct wire_header header;
        struct error why;
        if (segment_file_header(fd, &header, &why)) {
            consider(search, fd, &header);
            continue;
        }
        close(fd);
        if (named == search->own_pid)
            note_failure(search, &why);
    }
}

/* `start_ticks` picks one process; 0 takes any that had the PID. */
static void search_folders(struct search *search, uint64_t start_ticks)
{
    char home[WIRE_FOLDER_SIZE];
    struct error why;
    search->start_ticks = start_ticks;
    search->ours = pid_namespace_read();
    if ((!segment_folder_name(home, &why) || !segment_folders_visit(home, search_folder, search, &why)) &&
        !search->failed) {
        search->failed = true;
        search->failure = why;
    }
}

static void try_mapping(struct search *search, const char *proc, const struct vma *vma, const char *name)
{
    struct wire_header header;
    struct error why;
    const int fd = mapped_file_open(search->pid, proc, vma, name, true);
    if (fd < 0) {
        const int code = errno;
        char safe[256];
        text_escape(safe, sizeof safe, name, strlen(name));
        search->failed = true;
        error_set(&search->failure,
                  "process %d is tracked, but its segment %s cannot be opened: %s; run llmtop as root", search->pid,
                  safe, strerror(code));
    } else if (!segment_file_header(fd, &header, &why)) {
        close(fd);
        note_failure(search, &why);
    } else if (header.identity.pid == search->own_pid) {
        keep_if_newer(search, fd, &header.identity, search->pid);
    } else {
        close(fd);
        search->failed = true;
        error_set(
            &search->failure,
            "process %d was forked from process %d and has hardly allocated since, so it has no figures of its own "
            "yet; open that process, or try again later",
            search->pid, header.identity.pid);
    }
}

static bool is_segment(const struct vma *vma, const char *path)
{
    const char *slash = strrchr(path, '/');
    return (vma->flags & VMA_SHARED) && vma->offset == 0 && slash &&
           (segment_file_pid(slash + 1, "") != 0 || segment_file_pid(slash + 1, DELETED) != 0);
}

bool finder_may_map_segment(const char *proc)
{
    struct procfs_file maps;
    if (!procfs_open(&maps, proc, "maps"))
        return true;
    bool found = false;
    struct vma vma;
    const char *name;
    for (char *line; !found && (line = procfs_line(&maps));)
        found = smaps_parse_heading(line, &vma, &name) && is_segment(&vma, name);
    procfs_close(&maps);
    return found;
}

static void search_maps(struct search *search, const char *proc)
{
    struct procfs_file maps;
    if (!procfs_open(&maps, proc, "maps")) {
        if (errno == EACCES && !search->failed) {
            search->failed = true;
            error_set(&search->failure,
                      "process %d has no segment in your folder, and you may not look into it; run llmtop as its "
                      "user or as root",
                      search->pid);
        }
        return;
    }
    for (char *line; (line = procfs_line(&maps));) {
        struct vma vma;
        const char *name;
        if (!smaps_parse_heading(line, &vma, &name))
            continue;
        search->has_library |= strstr(name, "/libllm.so") != NULL;
        if (is_segment(&vma, name))
            try_mapping(search, proc, &vma, name);
    }
    procfs_close(&maps);
}

static bool is_kernel_thread(const char *proc)
{
    struct procfs_stat stat;
    return procfs_read_stat(proc, &stat) && stat.kernel_thread;
}

/* `proc` is "" if no thread was seen to run. Succeeds where the process is merely untracked. */
static bool explain_absence(const struct search *search, const char *proc, struct error *error)
{
    const int32_t pid = search->pid;
    if (*proc && is_kernel_thread(proc))
        return error_set(error, "%d is a kernel thread, which has no memory of its own; give a program's PID", pid);
    if (search->failed)
        return error_set(error, "%s", search->failure.text);
    if (*proc)
        return true;
    if (kill(pid, 0) != 0 && errno == EPERM)
        return error_set(error, "process %d has ended or is hidden in /proc; run llmtop as its user or as root", pid);
    return error_set(error, "there is no process %d, and it left no segment; 'llmtop list' shows what there is", pid);
}

enum finder_result finder_find(int32_t pid, struct found_segment *found, struct untracked_process *untracked,
                               struct error *error)
{
    struct search search = {.pid = pid, .own_pid = procfs_own_pid(pid), .best.fd = -1};
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks = 0;
    const bool runs = liveness_find_thread(pid, proc, &start_ticks);
    if (runs)
        search_folders(&search, start_ticks);
    if (runs && search.best.fd < 0)
        search_maps(&search, proc);
    if (search.best.fd < 0)
        search_folders(&search, 0);
    *found = search.best;
    *untracked = (struct untracked_process){.pid = pid, .start_ticks = start_ticks, .has_library = search.has_library};
    return found->fd >= 0 ? FOUND_SEGMENT : explain_absence(&search, proc, error) ? FOUND_UNTRACKED : FOUND_NOTHING;
}

bool finder_find_successor(const struct found_segment *image, struct found_segment *found)
{
    struct search search = {
        .pid = image->pid, .own_pid = image->identity.pid, .earlier = &image->identity, .best.fd = -1};
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks;
    if (image->identity.start_ticks != 0)
        search_folders(&search, image->identity.start_ticks);
    const bool has_newer = search.best.fd >= 0 && search.best.identity.began > image->identity.began;
    if (!has_newer && liveness_find_thread(image->pid, proc, &start_ticks) &&
        start_ticks == image->identity.start_ticks)
        search_maps(&search, proc);

    *found = search.best;
    if (found->fd >= 0 && found->identity.began > image->identity.began)
        return true;
    if (found->fd >= 0)
        close(found->fd);
    return false;
}
