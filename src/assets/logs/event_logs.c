#include "assets/logs/event_logs.h"

#include "base/same_file.h"
#include "base/xalloc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static void gather_warnings(struct event_logs *logs)
{
    struct demand_list *list = &logs->store.list;
    size_t count = 0;
    for (size_t i = 0; i < logs->count; i++) {
        struct error warnings[EVENT_LOG_MAX_WARNINGS];
        const size_t more = event_log_warnings(&logs->files[i], warnings);
        for (size_t k = 0; k < more; k++, count++)
            if (count < DEMAND_LIST_MAX_WARNINGS)
                logs->warnings[count] = warnings[k];
    }
    if (count > DEMAND_LIST_MAX_WARNINGS)
        error_set(&logs->warnings[DEMAND_LIST_MAX_WARNINGS - 1], "more logs have bad lines; open each by itself");
    list->warnings = logs->warnings;
    list->warning_count = count < DEMAND_LIST_MAX_WARNINGS ? count : DEMAND_LIST_MAX_WARNINGS;
    list->version++;
}

bool event_logs_add_fd(struct event_logs *logs, int fd, const char *path,
                       void (*progress)(const char *path, double fraction), struct error *error)
{
    XRESERVE(logs->files, logs->capacity, logs->count + 1);
    if (!event_log_open(&logs->files[logs->count], fd, path, &logs->store, progress, error))
        return false;
    logs->count++;
    gather_warnings(logs);
    return true;
}

bool event_logs_add(struct event_logs *logs, const char *path, void (*progress)(const char *path, double fraction),
                    struct error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 ? event_logs_add_fd(logs, fd, path, progress, error)
                   : error_set(error, "cannot read '%s': %s; check the path, or create the log empty to follow it",
                               path, strerror(errno));
}

const struct demand_list *event_logs_read(struct event_logs *logs)
{
    bool changed = false;
    for (size_t i = 0; i < logs->count; i++)
        changed |= event_log_update(&logs->files[i], &logs->store);
    if (changed)
        gather_warnings(logs);
    return &logs->store.list;
}

bool event_logs_read_file(const struct event_logs *logs, const struct stat *file)
{
    for (size_t i = 0; i < logs->count; i++)
        if (is_open_on(logs->files[i].fd, file))
            return true;
    return false;
}

void event_logs_free(struct event_logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        event_log_close(&logs->files[i]);
    mem_free(logs->files);
    demand_store_free(&logs->store);
}
