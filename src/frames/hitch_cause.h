/* Why a frame was slow. doc/frames.md gives the rules. Safe on any thread. */
#ifndef FRAMES_HITCH_CAUSE_H
#define FRAMES_HITCH_CAUSE_H

#include "frames/thread_load.h"

/* A part of one thread's time. */
struct suspect {
    const char *thread; /* NULL if there is no such suspect */
    uint32_t lane;
    const struct timed_scope *scope; /* NULL for the time outside every scope */
    int64_t time;                    /* without the commands inside it, nor the waits unless it is a command itself */
    int64_t excess;                  /* the work in it beyond that of the usual frame */
};

enum blame_kind {
    BLAME_UNTIMED,       /* no thread was in any scope */
    BLAME_OWN_THREAD,    /* the one that ends the frame */
    BLAME_OTHER_THREAD,  /* which worked while that one waited */
    BLAME_STUCK_COMMAND, /* which waited too */
    BLAME_ALL_WAITED,
};

enum { MAX_OTHER_SUSPECTS = 2 };

struct blame {
    const struct timing *timing;
    struct frame_run run;
    const struct timed_frame *frame;
    const struct timed_frame *usual; /* a neighbour that is much shorter, or NULL */

    enum blame_kind kind;
    struct suspect cause;
    const struct timed_scope *within; /* the scope inside that command which has most of its time, or NULL */
    bool always_busy;                 /* that thread is as busy in the usual frame, and nothing ties it to this one */
    struct suspect wait;              /* the longest of the frame's own thread */
    struct suspect others[MAX_OTHER_SUSPECTS]; /* further large pieces of work, largest first */
};

/* For the frame at which the run stands. False when out of memory. */
bool blame_find(const struct timing *timing, struct frame_run run, struct blame *blame);

struct sentence {
    char text[sizeof(struct chain_words) + 1024];
};

/* "Submit spent 412 ms in 300 CreateVertexBuffer (slowest: house_03), queued in Render/BeginFrame, from Game/Tick/Load"
 */
struct sentence blame_verdict(const struct blame *blame);

/* The same in a few words, for a list: "Submit: 300 CreateVertexBuffer, from Game/Tick/Load" */
struct sentence blame_in_brief(const struct blame *blame);

/* Adds the verdict to the sheet's lead, and then what else is known. */
void blame_explain(const struct blame *blame, struct sheet *sheet);

#endif
