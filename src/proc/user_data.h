/* The words that a process has left with the kernel, to be handed back with an event: the data of each entry in an
 * epoll set, and the value of each timer. Any may be the only pointer to a block. One thread at a time. */
#ifndef PROC_USER_DATA_H
#define PROC_USER_DATA_H

#include <stddef.h>
#include <stdint.h>

/* Zero means empty; free `words`. */
struct user_data {
    uint64_t *words;
    size_t count, capacity;
};

/* The descriptors of its epoll sets; free them. This looks at every descriptor, so do it while the process runs. */
int32_t *user_data_find_sets(const char *proc, size_t *count);

void user_data_read(struct user_data *data, const char *proc, const int32_t *sets, size_t set_count);

#endif
