/* The run lock of wire/folder.h, in the folder of segments and in that of the guests. While it is held, hosts leave
 * their files for the run to collect. Main thread only. */
#ifndef CLI_RUN_LAUNCH_LOCK_H
#define CLI_RUN_LAUNCH_LOCK_H

#include "base/error.h"
#include "source/catalog/guests.h"

struct run_lock {
    uint64_t id;
    char folder[WIRE_FOLDER_SIZE];
    int fd;
    struct guests guests;
    int guests_fd; /* -1 if there is no folder for guests, who then count as out of reach */
};

/* Also finds out whether a program could keep its segment in the folder. */
bool run_lock_take(struct run_lock *lock, struct error *error);

/* A second call does nothing. */
void run_lock_release(struct run_lock *lock, bool descendants_live);

/* After the release: removes the files that hosts left for the run, and caps the dead segments. */
bool run_lock_sweep(const struct run_lock *lock, bool descendants_live, struct error *error);

#endif
