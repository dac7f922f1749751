/* Names of rows that many snapshots use in place of their own copies. Its maker may add names, and none ever moves or
 * changes. Any thread may share and release it. */
#ifndef SNAPSHOT_SHARED_NAMES_H
#define SNAPSHOT_SHARED_NAMES_H

#include "base/mem.h"
#include "base/string_arena.h"

#include <stdatomic.h>

struct shared_names {
    atomic_size_t users;
    struct string_arena *text;
};

/* Both take NULL. */
static inline struct shared_names *shared_names_share(struct shared_names *names)
{
    if (names)
        names->users++;
    return names;
}

static inline void shared_names_release(struct shared_names *names)
{
    if (names && --names->users == 0) {
        string_arena_free(names->text);
        mem_free(names);
    }
}

/* NULL when out of memory. */
static inline struct shared_names *shared_names_new(void)
{
    return shared_names_share(mem_new(sizeof(struct shared_names)));
}

#endif
