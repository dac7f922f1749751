#include "proc/tasks.h"

#include "base/text.h"
#include "base/xalloc.h"
#include "proc/procfs.h"

#include <stdlib.h>

int32_t *tasks_list(int32_t pid, size_t *count)
{
    DIR *tasks = opendir(text_format("/proc/%d/task", pid).text);
    int32_t *ids = NULL;
    size_t capacity = 0;
    *count = 0;
    for (int32_t id; tasks && (id = procfs_next_pid(tasks)) != 0; ids[(*count)++] = id)
        XRESERVE(ids, capacity, *count + 1);
    if (tasks)
        closedir(tasks);
    return ids;
}

bool tasks_has_ended(int32_t id)
{
    struct procfs_stat stat;
    return !procfs_read_stat(procfs_folder_of(id).path, &stat) || stat.ending;
}

int32_t tasks_find_live(int32_t pid)
{
    if (!tasks_has_ended(pid))
        return pid;
    size_t count;
    int32_t *ids = tasks_list(pid, &count), live = 0;
    for (size_t i = 0; i < count && live == 0; i++)
        live = tasks_has_ended(ids[i]) ? 0 : ids[i];
    free(ids);
    return live;
}
