/* A thread that runs tasks in order. Shows how work keeps its tags when it moves to another thread.
 * Only the game thread calls these. */
#ifndef DEMO_WORKER_H
#define DEMO_WORKER_H

struct worker;

/* NULL, with errno set, if there is no thread to be had. */
struct worker *worker_start(void);

/* Finishes the tasks that are queued first. */
void worker_stop(struct worker *worker);

/* What `run` allocates is charged as if the caller had allocated it, here and now. */
void worker_submit(struct worker *worker, void (*run)(void *), void *argument);

/* Returns once every task so far has run. */
void worker_wait(struct worker *worker);

#endif
