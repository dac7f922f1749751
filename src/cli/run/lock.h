/* The run lock of wire/folder.h. While it is held, hosts leave their files for the run to collect. Main thread only. */
#ifndef CLI_RUN_LOCK_H
#define CLI_RUN_LOCK_H

#include "base/error.h"
#include "wire/folder.h"

struct run_lock {
    uint64_t id;
    int fd;
    char folder[WIRE_FOLDER_SIZE];
    char path[WIRE_PATH_SIZE];
};

/* Also finds out whether a program could keep its segment in the folder. */
bool run_lock_take(struct run_lock *lock, struct error *error);

/* Sweeps up after the hosts that counted on the lock, and caps the dead segments. */
bool run_lock_drop(struct run_lock *lock, struct error *error);

#endif
