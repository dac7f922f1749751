/* Tells a signal that was sent to the whole process group from one for llmtop alone, which siginfo does not.
 *
 * The witness is a child in the group that blocks every signal, so that those it gets stay pending, where /proc shows
 * them. It is `cat` on an idle pipe and no fork of llmtop, which would also get what is sent to llmtop by name or by
 * executable. Without `cat` nothing is witnessed. Main thread only. */
#ifndef CLI_RUN_LAUNCH_GROUP_SIGNAL_H
#define CLI_RUN_LAUNCH_GROUP_SIGNAL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zero means no witness. The sets have a bit for each signal, as in /proc. */
struct group_signal {
    pid_t pid;
    int pipe;
    uint64_t seen;  /* by earlier witnesses, and not taken yet */
    uint64_t early; /* from before the program started, which it cannot have had */
    int64_t due;    /* for group_signal_forget, on clock_now() */
};

/* Just before the program starts, with the signals blocked. */
void group_signal_start(struct group_signal *witness);

/* Whether the witness has got that signal since it was last taken, or does within `patience`. */
bool group_signal_take(struct group_signal *witness, int number, int64_t patience);

/* While llmtop has no signal pending. What the witness got a while ago was then for it alone. */
void group_signal_forget(struct group_signal *witness);

/* `reaped` is for a witness that has ended by itself. */
void group_signal_stop(struct group_signal *witness, bool reaped);

#endif
