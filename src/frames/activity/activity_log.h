/* What a process's threads did while they were sampled: all that --cpu keeps, and all that a recording holds of it.
 * Time is cut into stretches, and each hitch is a stretch of its own. It goes on through an exec.
 *
 * Every id in here is in range. Text is safe text, and lasts as long as the log. Times are nanoseconds, and points in
 * time count from the epoch. A zeroed log is empty. One thread at a time. */
#ifndef FRAMES_ACTIVITY_ACTIVITY_LOG_H
#define FRAMES_ACTIVITY_ACTIVITY_LOG_H

#include "base/text.h"
#include "frames/activity/tally.h"
#include "frames/frame.h"

enum { ACTIVITY_MAX_DEPTH = 160, ACTIVITY_MAX_THREADS = 1 << 14 };

struct activity_function {
    const char *name, *module;
    bool is_runtime; /* of libc or the language's library, so its caller is named in its place */
};

/* A function in one chain of callers. */
struct activity_node {
    uint32_t caller; /* a lower id; 0 at the top */
    uint32_t function;
    uint32_t depth; /* from 1 at the top; set when it is added */
};

/* How long the thread that ended a frame was blocked in it. */
struct frame_sleep {
    int64_t end, blocked;
};

struct stretch {
    int64_t begin, end;
    int64_t frames;  /* that it consists of; 0 where the program made none */
    bool hitch;      /* it is that one frame */
    uint32_t thread; /* that ended its last frame, or 0 */
    const struct tally_item *items;
    const struct frame_sleep *sleeps; /* one for each frame, or none */
    size_t item_count, sleep_count;

    struct findings *findings; /* see hitch_findings.h, which works them out when they are first asked for */
};

/* Item 0 of the first three arrays is a blank. All are empty until activity_log_begin. */
struct activity_log {
    const char **threads;
    struct activity_function *functions;
    struct activity_node *nodes;
    size_t thread_count, function_count, node_count;
    size_t thread_capacity, function_capacity, node_capacity;

    struct stretch **stretches; /* in order, with no overlap; the oldest are merged to bound the memory */
    size_t stretch_count, stretch_capacity;
    size_t stretch_bytes; /* of all but the first, into which the others are merged */
    struct stretch *open; /* what follows them of a frame that has not ended, or NULL */

    struct text lack; /* what could not be sampled, and how to get it; or "" */
    struct string_arena *text;
};

/* Gives an empty log its blank items 0. */
void activity_log_begin(struct activity_log *log);
void activity_log_free(struct activity_log *log);

/* These append a copy. False, with nothing added, if it breaks a rule or a limit above. */
bool activity_log_add_thread(struct activity_log *log, const char *name);
void activity_log_add_function(struct activity_log *log, const struct activity_function *function);
bool activity_log_add_node(struct activity_log *log, uint32_t caller, uint32_t function);
bool activity_log_add_stretch(struct activity_log *log, const struct stretch *stretch);
bool activity_log_set_open(struct activity_log *log, const struct stretch *stretch); /* NULL for none */

/* Brings a copy up to date with the log that it has been following. */
void activity_log_follow(struct activity_log *copy, const struct activity_log *log);

/* How many stretches ended at or before that time. */
size_t activity_log_until(const struct activity_log *log, int64_t time);

/* With the open stretch after the others; NULL past the last. */
static inline struct stretch *activity_log_at(const struct activity_log *log, size_t index)
{
    return index < log->stretch_count ? log->stretches[index] : index == log->stretch_count ? log->open : NULL;
}

static inline const struct activity_function *activity_function_of(const struct activity_log *log, uint32_t node)
{
    return &log->functions[log->nodes[node].function];
}

/* How long the thread that ends the frame was blocked in it, or UNAVAILABLE. `log` may be NULL. */
int64_t activity_log_blocked_in(const struct activity_log *log, const struct frame_stats *frame);

#endif
