/* What the console knows of a program that `llmtop run` started for it. Main thread only. */
#ifndef CONSOLE_LAUNCH_H
#define CONSOLE_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

struct source;

struct launch {
    int32_t pid;
    uint64_t run;         /* the id that its descendants carry in the catalog */
    const char *log_path; /* its standard output and error */

    /* Kept up to date by tick. */
    bool running, failed;
    char outcome[64];  /* once it has ended: "exited with status 3", "killed by SIGKILL" */
    char capture[64];  /* what the run itself is writing, for the title line, or "" */
    char problem[512]; /* a failure of the run to show as a warning, or "" */

    /* Does the run's own work. The console calls it about ten times a second. */
    void (*tick)(struct launch *launch);

    /* A process of the run that is more worth watching than `watched`, which is 0 for none; or NULL. The console takes
     * the source over. */
    struct source *(*better_source)(struct launch *launch, int32_t watched);

    /* Set by the console as it quits: the user wants the program stopped. */
    bool stop_wanted;
};

#endif
