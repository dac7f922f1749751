/* `run --scan`: each process waits at its exit until it has been scanned here, one at a time in a background job. It is
 * let go whatever becomes of the scan. Main thread only. */
#ifndef CLI_RUN_EXIT_SCANS_H
#define CLI_RUN_EXIT_SCANS_H

#include "cli/run/family/family.h"

enum { EXIT_SCANS_TOLD = 5 };

/* Zero it, and set `wanted`. */
struct exit_scans {
    bool wanted;

    /* A source keeps its scan for the budgets and the recording, until the family has done with its process. Only the
     * last may be under way. */
    struct exit_scan {
        struct catalog_entry image;
        struct source *source; /* NULL if it could not be opened */
    } * items;
    size_t count, capacity;
    int64_t active; /* when a process last waited */

    size_t scanned, leaking, failed;
    struct exit_finding {
        int64_t bytes;
        char *text;
    } largest[EXIT_SCANS_TOLD];
    struct error failure; /* the first */
};

/* Call it after the family has been listed, and often while exit_scans_is_busy. */
void exit_scans_step(struct exit_scans *scans, const struct family *family);
bool exit_scans_is_busy(const struct exit_scans *scans);

/* When the family should be listed again, given the processor time that the last listing took. */
int64_t exit_scans_due(const struct exit_scans *scans, int64_t cost);

/* Completes a scan that is under way. */
void exit_scans_finish(struct exit_scans *scans);

/* Prints what was lost. */
void exit_scans_tell(const struct exit_scans *scans);

void exit_scans_free(struct exit_scans *scans);

#endif
