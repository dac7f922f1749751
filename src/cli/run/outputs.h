/* What --csv and --save write, and for which members of the family. Main thread only. */
#ifndef CLI_RUN_OUTPUTS_H
#define CLI_RUN_OUTPUTS_H

#include "cli/arguments.h"
#include "cli/run/run_recording.h"

struct outputs {
    struct capture_options csv; /* the path is NULL if none is wanted */
    struct run_recording recording;
    const struct run_tree *tree;
    struct capture *tree_csv; /* under --tree, in place of the members' */
    bool tree_csv_begun;

    /* For what the captures leave out. */
    struct omissions without_csv; /* the peaks of the tracked processes that got no files */
    int64_t highest_mark;         /* of RSS, in any tracked process */

    /* As of the last step. */
    size_t open_csv, open_recordings;
    int64_t due;
};

/* Finds out, before the program starts, whether the files can be written. */
bool outputs_prepare(struct outputs *outputs, const struct arguments *arguments, struct error *error);

bool outputs_wanted(const struct outputs *outputs);

/* Starts the captures that are due, writes to them, and closes the captures that are over, unless the end of the run
 * may have something to add. */
void outputs_step(struct outputs *outputs, struct family *family, struct deferred_errors *errors);

/* Adds the omissions, and closes the captures. */
void outputs_finish(struct outputs *outputs, struct family *family, struct deferred_errors *errors);

/* A few words for the console's title line. */
void outputs_describe(const struct outputs *outputs, char *out, size_t size);

#endif
