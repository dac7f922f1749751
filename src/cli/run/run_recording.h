/* `run --save`: one file for the first process, for each that lives through an interval, for the one with the
 * highest peak, and for the tree. Main thread only. */
#ifndef CLI_RUN_RUN_RECORDING_H
#define CLI_RUN_RUN_RECORDING_H

#include "cli/run/member_capture.h"
#include "cli/run/run_tree.h"
#include "recording/member.h"

/* Zero it, and set the first three. */
struct run_recording {
    struct capture_options options; /* the path is NULL if none is wanted */
    const char *process;            /* a glob for the only programs to record, or NULL */
    const struct run_tree *tree;

    struct recording_writer *writer; /* from the first process on */
    bool failed;                     /* the file could not be made */
    struct member_names closed;      /* the processes whose recording is over */
    int64_t highest_recorded;        /* their likely peak RSS, and that of the open ones */

    /* A brief process that has the highest peak so far waits for an interval, as a build may soon have a higher one. */
    struct highest brief;
    int64_t brief_due;

    struct recorded_member tree_member; /* zeroed until that begins */
    struct capture *tree_capture;

    struct omissions unrecorded;
    bool lost_a_child;
    struct catalog_entry passed_over; /* the largest that the glob does not match */
};

/* Returns how many processes are being recorded, and lowers `*due` to the next step. */
size_t run_recording_step(struct run_recording *recording, struct family *family, int64_t *due,
                          struct deferred_errors *errors);

/* Closes the file, and tells which process it opens on. `mark` is as for omissions_of_run. */
void run_recording_finish(struct run_recording *recording, struct family *family, int64_t mark,
                          struct deferred_errors *errors);

#endif
