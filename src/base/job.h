/* A background job: one function on a thread of its own, for work too slow for the thread that answers keys. The owner
 * starts it, polls it, and waits for it before touching what it worked on. One owning thread at a time; only job_report
 * is for the job's thread. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum job_state { JOB_IDLE, JOB_RUNNING, JOB_DONE /* so job_wait returns at once */ };

struct job;

/* Returns whether it succeeded. */
typedef bool job_work(struct job *job, void *context);

/* Zero means idle. Do not move it between job_start and job_wait. */
struct job {
    int64_t cpu_time; /* that the work took; valid after job_wait */

    job_work *work;
    void *context;
    pthread_t thread;
    _Atomic enum job_state state;
    _Atomic float progress;
    atomic_bool cancelled;
    bool succeeded;
};

/* The job must be idle, and stays so if no thread can be made. */
bool job_start(struct job *job, job_work *work, void *context);

enum job_state job_poll(const struct job *job);

/* Waits for no longer than a key may go unanswered, and returns whether the work is done. Most jobs are then over. */
bool job_ends_soon(const struct job *job);

/* From 0 to 1, as the work last reported it. */
double job_progress(const struct job *job);

/* Asks the work to stop at its next report. The owner must still wait. */
void job_cancel(struct job *job);

/* Leaves the job idle, and returns what the work returned; false if it was idle already. */
bool job_wait(struct job *job);

/* The work calls this between steps, and gives up when it returns false. `job` is NULL in the foreground. */
bool job_report(struct job *job, size_t done, size_t total);

#endif
