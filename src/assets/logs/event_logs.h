/* Any number of asset event logs, read as one. Zeroed, there are none. One thread at a time. */
#ifndef ASSETS_LOGS_EVENT_LOGS_H
#define ASSETS_LOGS_EVENT_LOGS_H

#include "assets/logs/event_log.h"

#include <sys/stat.h>

struct event_logs {
    struct event_log *files;
    size_t count, capacity;
    struct demand_store store;
    struct error warnings[DEMAND_LIST_MAX_WARNINGS];
};

/* `progress` may be NULL. The second takes a descriptor that is open on the path, also on failure. */
bool event_logs_add(struct event_logs *logs, const char *path, void (*progress)(const char *path, double fraction),
                    struct error *error);
bool event_logs_add_fd(struct event_logs *logs, int fd, const char *path,
                       void (*progress)(const char *path, double fraction), struct error *error);

/* Reads what is new. Nothing is joined yet: an artifact's stages stand apart from its demands'. */
const struct demand_list *event_logs_read(struct event_logs *logs);

bool event_logs_read_file(const struct event_logs *logs, const struct stat *file);
void event_logs_free(struct event_logs *logs);

#endif
