/* Why a frame was slow: hitch_cause.c compares it with a usual frame to find the cause, and hitch_text.c puts that into
 * words. doc/dev/frames.md gives the rules. Safe on any thread. */
#ifndef FRAMES_HITCH_CAUSE_H
#define FRAMES_HITCH_CAUSE_H

#include "frames/activity/hitch_findings.h"
#include "frames/thread_load.h"

/* A part of one thread's time. */
struct candidate {
    const char *thread; /* NULL if there is no such candidate */
    uint32_t track;
    const struct frame_scope *scope; /* NULL for the time outside every scope */
    int64_t time;                    /* without the commands inside it, nor the waits unless it is a command itself */
    int64_t excess;                  /* the work in it beyond that of the usual frame */
};

enum hitch_cause_kind {
    HITCH_CAUSE_UNTIMED,       /* no thread was in any scope */
    HITCH_CAUSE_OWN_THREAD,    /* the thread that ends the frame */
    HITCH_CAUSE_OTHER_THREAD,  /* a thread that worked while the frame's own waited */
    HITCH_CAUSE_STUCK_COMMAND, /* a command on another thread that waited too */
    HITCH_CAUSE_ALL_WAITED,
};

enum { MAX_OTHER_CANDIDATES = 2 };

struct hitch_cause {
    const struct timing *timing;
    struct frame_run run;
    const struct frame_stats *frame;
    const struct frame_stats *usual; /* a neighbour that is much shorter, or NULL */
    const struct findings *findings; /* from samples, or NULL */

    enum hitch_cause_kind kind;
    struct candidate cause;
    const struct frame_scope *within; /* if the cause is a command, the scope in it with most time; or NULL */
    bool always_busy;                 /* the cause's thread is as busy in the usual frame, so this may be chance */
    struct candidate wait;            /* the longest wait of the frame's own thread */
    struct candidate others[MAX_OTHER_CANDIDATES]; /* further large pieces of work, largest first */
};

/* For the run's frame `at`. */
void hitch_cause_find(const struct timing *timing, struct frame_run run, struct hitch_cause *cause);

struct sentence {
    char text[sizeof(struct chain_text) + 1024];
};

/* "Submit spent 412 ms in 300 CreateVertexBuffer (slowest: house_03), queued in Render/BeginFrame, from Game/Tick/Load"
 */
struct sentence hitch_cause_verdict(const struct hitch_cause *cause);

/* The same in a few words, for a list: "Submit: 300 CreateVertexBuffer, from Game/Tick/Load" */
struct sentence hitch_cause_in_brief(const struct hitch_cause *cause);

/* Adds the verdict to the table's caption, and then what else is known. */
void hitch_cause_explain(const struct hitch_cause *cause, struct table *table);

#endif
