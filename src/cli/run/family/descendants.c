#include "cli/run/family/descendants.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "proc/procfs.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Looking takes one part in so many of a processor at most. */
enum { LOOK_SHARE = 200 };

static int by_pid(const void *first, const void *second)
{
    const struct process *a = first, *b = second;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

struct process *descendants_find(const struct descendants *descendants, int32_t pid)
{
    const struct process_list *all = &descendants->all;
    const struct process key = {.pid = pid};
    return all->count > 0 ? bsearch(&key, all->items, all->count, sizeof key, by_pid) : NULL;
}

/* The kernel lists processes in the order of their PIDs. A failure leaves the last list in place. */
static void list_processes(struct descendants *descendants)
{
    DIR *proc = descendants->root != 0 ? opendir("/proc") : NULL;
    if (!proc)
        return;
    struct process_list list = descendants->spare;
    list.count = 0;
    for (int32_t pid; (pid = procfs_next_pid(proc)) != 0;) {
        XRESERVE(list.items, list.capacity, list.count + 1);
        const struct process *known = descendants_find(descendants, pid);
        list.items[list.count] = known ? *known : (struct process){.pid = pid};
        list.items[list.count++].has_segment = false;
    }
    closedir(proc);
    descendants->spare = descendants->all;
    descendants->all = list;
}

static bool proc_is_ours(void)
{
    char pid[16] = "";
    return readlink("/proc/self", pid, sizeof pid - 1) > 0 && strtol(pid, NULL, 10) == getpid();
}

void descendants_begin(struct descendants *descendants)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    *descendants = (struct descendants){.root = proc_is_ours() ? getpid() : 0};
    list_processes(descendants);
    for (size_t i = 0; i < descendants->all.count; i++)
        descendants->all.items[i].kinship = KINSHIP_STRANGER;
}

/* A parent has the lower PID, unless the numbers have wrapped around. Then the child is settled by the next look. */
static enum kinship kinship_of(const struct descendants *descendants, int32_t pid)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(procfs_folder_of(pid).path, &stat))
        return KINSHIP_UNKNOWN;
    if (stat.parent_pid == 0)
        return KINSHIP_STRANGER;
    if (stat.parent_pid == descendants->root)
        return KINSHIP_DESCENDANT;
    const struct process *parent = descendants_find(descendants, stat.parent_pid);
    return parent ? parent->kinship : KINSHIP_UNKNOWN;
}

void descendants_look(struct descendants *descendants, int32_t stranger)
{
    if (clock_now() < descendants->rest_ends)
        return;
    const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    list_processes(descendants);
    for (size_t i = 0; i < descendants->all.count; i++) {
        struct process *process = &descendants->all.items[i];
        if (process->kinship == KINSHIP_UNKNOWN)
            process->kinship = process->pid == stranger ? KINSHIP_STRANGER : kinship_of(descendants, process->pid);
    }
    descendants->rest_ends = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * LOOK_SHARE;
}

void descendants_free(struct descendants *descendants)
{
    mem_free(descendants->all.items);
    mem_free(descendants->spare.items);
}
