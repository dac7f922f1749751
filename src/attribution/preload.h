/* Loads what the names of call sites will need into symbols/file_cache.h, in a background job, so that looking them up
 * afterwards is quick. The job works on its own copy of the sites, so its owner may go on reading the process. A zeroed
 * struct is idle. One owning thread, which must not move it. */
#ifndef ATTRIBUTION_PRELOAD_H
#define ATTRIBUTION_PRELOAD_H

#include "base/job.h"
#include "symbols/symbols.h"

enum preload_kind { PRELOAD_FUNCTIONS, PRELOAD_LINES, PRELOAD_KIND_COUNT };

struct preload {
    size_t loaded_sites;  /* of the image that began at code.started */
    size_t claimed_sites; /* the same, once the job is over */
    int slow_jobs;        /* since the caller last went on */
    struct job job;

    /* The job's. */
    enum preload_kind kind;
    struct search_paths search_paths;
    struct stack_table code; /* its sites are only those to look up */
    struct symbols *symbols; /* by module */
    size_t module_capacity, site_capacity, symbols_capacity;
    struct string_arena *text;
};

/* Starts a job for the new sites in search_paths->code, and waits a little for it. Returns whether the caller can go
 * on; if not, call again later. The folders of symbols must outlast the preload. */
bool preload_catch_up(struct preload *preload, enum preload_kind kind, const struct search_paths *search_paths);

/* Returns whether a job has just ended. */
bool preload_poll(struct preload *preload);

/* Waits for the job's current step. */
void preload_free(struct preload *preload);

#endif
