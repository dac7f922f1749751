#include "proc/descendants.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "proc/procfs.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Looking takes one part in so many of a processor at most. */
enum { LOOK_SHARE = 200 };

/* The root of descendants that nobody adopts. */
enum { NO_ADOPTER = -1 };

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

void descendants_begin_at(struct descendants *descendants, int32_t pid)
{
    *descendants = (struct descendants){.root = NO_ADOPTER};
    XRESERVE(descendants->all.items, descendants->all.capacity, 1);
    descendants->all.items[descendants->all.count++] = (struct process){.pid = pid, .kinship = KINSHIP_DESCENDANT};
}

void descendants_copy(struct descendants *to, const struct descendants *from)
{
    *to = (struct descendants){.root = from->root, .stranger = from->stranger};
    XRESERVE(to->all.items, to->all.capacity, from->all.count);
    for (; to->all.count < from->all.count; to->all.count++)
        to->all.items[to->all.count] = from->all.items[to->all.count];
}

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

/* A parent has the lower PID, unless the numbers have wrapped around. Returns whether another pass may settle more. */
static bool settle(struct descendants *descendants)
{
    bool any_settled = false, any_left = false;
    for (size_t i = 0; i < descendants->all.count; i++) {
        struct process *process = &descendants->all.items[i];
        if (process->kinship != KINSHIP_UNKNOWN)
            continue;
        process->kinship =
            process->pid == descendants->stranger ? KINSHIP_STRANGER : kinship_of(descendants, process->pid);
        *(process->kinship == KINSHIP_UNKNOWN ? &any_left : &any_settled) = true;
    }
    return any_settled && any_left;
}

void descendants_look(struct descendants *descendants, int32_t stranger)
{
    if (clock_now() < descendants->rest_ends)
        return;
    const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    descendants->stranger = stranger;
    list_processes(descendants);
    while (settle(descendants)) {
    }
    descendants->rest_ends = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * LOOK_SHARE;
}

void descendants_free(struct descendants *descendants)
{
    mem_free(descendants->all.items);
    mem_free(descendants->spare.items);
}
