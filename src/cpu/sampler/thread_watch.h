/* Follows one thread through /proc, which never stops it: the scheduler's counters split its time, and while it is
 * blocked the kernel tells where its stack is. One thread at a time. */
#ifndef CPU_SAMPLER_THREAD_WATCH_H
#define CPU_SAMPLER_THREAD_WATCH_H

#include "cpu/sampler/batch.h"

/* What the watches of one process share. */
struct watch_context {
    int tasks; /* /proc/PID/task */
    struct process_code *code;
    struct batch *batch;
    bool samples_kernel; /* so the thread's own count of that time is not needed */
    bool stacks_refused; /* set here */
};

struct scheduler_counts {
    int64_t on_processor, runnable, turns;
};

struct thread_watch {
    struct sampled_thread thread;
    int files[3]; /* kept open while it is looked at often */
    int64_t looked_at;
    int64_t busy_at; /* when it was last found to have had much of a processor */
    int64_t sampled; /* the time that samples have stood for since the last look; the caller adds to it */

    struct scheduler_counts counts;
    int64_t given_on_processor, given_runnable; /* in slices so far; an interval cannot hold what is counted late */
    int64_t kernel_time;
    bool is_blocked;
    struct unwound_stack stack; /* while it is blocked, if that could be had */
};

/* All that the thread has done so far is taken to have come after `since`; or if that is 0, left out. */
void thread_watch_begin(struct thread_watch *watch, struct watch_context *context, int32_t id, int64_t since);

/* Adds slices for the time since the last look, and notes if the thread has ended. */
void thread_watch_look(struct thread_watch *watch, struct watch_context *context);

/* Closes its files, until the next look. */
void thread_watch_rest(struct thread_watch *watch);

#endif
