#include "source/finder.h"

#include "base/text.h"
#include "sample/procfs.h"
#include "sample/smaps.h"
#include "source/liveness.h"
#include "source/mapped_file.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DELETED " (deleted)"

struct search {
    int32_t pid;
    struct found_segment best; /* its fd is -1 until there is one */
    bool troubled;             /* something looked like the segment and could not be used */
    struct error trouble;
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

/* Takes the descriptor on failure. */
static bool read_identity(struct search *search, int fd, struct wire_identity *identity)
{
    struct wire_header header;
    struct error why;
    if (segment_file_header(fd, &header, &why)) {
        *identity = header.identity;
        return true;
    }
    close(fd);
    search->troubled = true;
    error_set(&search->trouble, "process %d: %s", search->pid, why.text);
    return false;
}

/* `start_ticks` picks one process of ours; 0 takes any that had the PID. */
static void search_folder(struct search *search, uint64_t start_ticks)
{
    char path[WIRE_FOLDER_SIZE];
    struct error why;
    int folder_fd;
    if (!segment_folder_open(path, &folder_fd, &why) && !search->troubled) {
        search->troubled = true;
        search->trouble = why;
    }
    DIR *folder = folder_fd >= 0 ? fdopendir(folder_fd) : NULL;
    if (!folder)
        return;
    const struct locality locality = locality_read();
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct wire_identity identity;
        const bool named = segment_file_pid(entry->d_name, "") == search->pid;
        const int fd = named ? segment_file_open(folder_fd, entry->d_name, true) : -1;
        if (fd < 0 || !read_identity(search, fd, &identity))
            continue;
        const int32_t local_pid = locality_pid(&locality, &identity);
        if (start_ticks == 0 || (local_pid == search->pid && identity.start_ticks == start_ticks))
            keep_if_newer(search, fd, &identity, local_pid);
        else
            close(fd);
    }
    closedir(folder);
}

static void try_mapping(struct search *search, const char *proc, const struct vma *vma, const char *name)
{
    struct wire_identity identity;
    const int fd = mapped_file_open(search->pid, proc, vma, name, true);
    if (fd < 0) {
        const int code = errno;
        char safe[256];
        text_escape(safe, sizeof safe, name, strlen(name));
        search->troubled = true;
        error_set(&search->trouble,
                  "process %d is tracked, but its segment %s cannot be opened: %s; run llmtop as root", search->pid,
                  safe, strerror(code));
    } else if (read_identity(search, fd, &identity)) {
        if (identity.pid == procfs_own_pid(search->pid)) {
            keep_if_newer(search, fd, &identity, search->pid);
            return;
        }
        close(fd);
        search->troubled = true;
        error_set(&search->trouble,
                  "process %d was forked from process %d and has not allocated since, so it has no figures of its own "
                  "yet; open that process, or try again later",
                  search->pid, identity.pid);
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
        if (errno == EACCES && !search->troubled) {
            search->troubled = true;
            error_set(&search->trouble,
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
    if (search->troubled)
        return error_set(error, "%s", search->trouble.text);
    if (*proc)
        return true;
    if (kill(pid, 0) != 0 && errno == EPERM)
        return error_set(error, "process %d has ended or is hidden in /proc; run llmtop as its user or as root", pid);
    return error_set(error, "there is no process %d, and it left no segment; 'llmtop list' shows what there is", pid);
}

enum finding finder_find(int32_t pid, struct found_segment *found, struct untracked_process *untracked,
                         struct error *error)
{
    struct search search = {.pid = pid, .best.fd = -1};
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks = 0;
    const bool runs = liveness_find_thread(pid, proc, &start_ticks);
    if (runs)
        search_folder(&search, start_ticks);
    if (runs && search.best.fd < 0)
        search_maps(&search, proc);
    if (search.best.fd < 0)
        search_folder(&search, 0);
    *found = search.best;
    *untracked = (struct untracked_process){.pid = pid, .start_ticks = start_ticks, .has_library = search.has_library};
    return found->fd >= 0 ? FOUND_SEGMENT : explain_absence(&search, proc, error) ? FOUND_UNTRACKED : FOUND_NOTHING;
}

bool finder_find_successor(const struct found_segment *image, struct found_segment *found)
{
    struct search search = {.pid = image->pid, .best.fd = -1};
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks;
    if (image->identity.start_ticks != 0)
        search_folder(&search, image->identity.start_ticks);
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
