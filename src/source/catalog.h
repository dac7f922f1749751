/* The segments in this user's folder. */
#ifndef SOURCE_CATALOG_H
#define SOURCE_CATALOG_H

#include "sample/sampler.h"
#include "wire/folder.h"

struct catalog_entry {
    char path[WIRE_PATH_SIZE];
    char program[256]; /* safe text */
    int32_t pid, parent_pid;
    uint64_t start_ticks; /* with the PID, this tells one process from another */
    uint64_t run;
    enum process_state state;
    bool replaced; /* the image ended by exec, and counts as exited */
    int64_t started;
    int64_t heap, heap_peak; /* from the header alone, so within 64 KiB a thread */
    int64_t rss;             /* UNAVAILABLE unless live */
};

/* Zero it before its first use. */
struct catalog {
    struct catalog_entry *entries; /* oldest first */
    size_t count, capacity;
};

/* Fills it anew. A folder that does not exist is empty. */
bool catalog_scan(struct catalog *catalog, struct error *error);
void catalog_free(struct catalog *catalog);

#endif
