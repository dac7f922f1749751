/* A process's threads, which /proc calls tasks. Safe on any thread. */
#ifndef PROC_TASKS_H
#define PROC_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Their ids, the oldest first; free them. */
int32_t *tasks_list(int32_t pid, size_t *count);

bool tasks_has_ended(int32_t id);

/* The oldest that has not ended, or 0. The folder of a main thread that has ended shows no memory and no files. */
int32_t tasks_find_live(int32_t pid);

#endif
