/* What the samples say of a hitch: hitch_findings.c compares it with the usual frames before it, and findings_text.c
 * puts that into words and tables. doc/dev/cpu.md gives the rules. One thread at a time. */
#ifndef FRAMES_ACTIVITY_HITCH_FINDINGS_H
#define FRAMES_ACTIVITY_HITCH_FINDINGS_H

#include "frames/activity/activity.h"

/* A part of one thread's time in one state, with all that the function called. */
struct finding {
    struct tally_key where; /* the stack is 0 if no one function has it; the thread is 0 if there is no such finding */
    uint32_t callee;        /* the runtime's node under it that has most of the time, such as read; or 0 */
    bool is_stackless;      /* most of the time has no stack at all */
    int64_t time, usual;
    int64_t excess; /* over a usual frame, and without that of any other piece inside it */
};

struct thread_split {
    uint32_t thread;
    int64_t times[ACTIVITY_STATE_COUNT];
};

enum { MAX_PIECES = 8, MAX_SPLITS = 8, MAX_ALLOCATORS = 12 };

/* Lists are largest first, and end with a zeroed item unless they are full. */
struct findings {
    struct finding cause;     /* on the frame's own thread */
    struct finding meanwhile; /* the thread that ran while that one was blocked */
    struct finding around;    /* what the own thread ran between its times in the kernel, if those have no stack */
    int64_t runnable;         /* the own thread's wait for a processor, if that explains much of the hitch; else 0 */
    bool has_usual;
    struct finding pieces[MAX_PIECES];
    struct thread_split splits[MAX_SPLITS];       /* the frame's own thread first */
    struct tally_item allocators[MAX_ALLOCATORS]; /* in no order */
};

/* NULL unless the frame is a hitch that was sampled. They last until the log changes. `log` may be NULL. */
const struct findings *findings_of(const struct activity_log *log, const struct frame_stats *frame);

/* "game was blocked 310 ms in load_texture (read), called by load_level" */
struct text findings_verdict(const struct activity_log *log, const struct findings *findings);

/* "game: blocked in load_texture (read)" */
struct text findings_in_brief(const struct activity_log *log, const struct findings *findings);

/* "hitch_functions", "hitch_threads" and "hitch_allocations", as far as they have rows. */
void findings_add_tables(struct tables *tables, const char *subject, const struct activity_log *log,
                         const struct findings *findings);

#endif
