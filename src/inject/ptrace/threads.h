/* All threads of a process: stopped together where the rules allow, or one after another. */
#ifndef INJECT_PTRACE_THREADS_H
#define INJECT_PTRACE_THREADS_H

#include "inject/image.h"
#include "inject/ptrace/tracee.h"

/* Zeroed but for `process`, none is stopped. */
struct traced_threads {
    struct traced_process *process;
    struct tracee *items;
    size_t count, capacity;
    int64_t stopped_since, longest_pause;
};

/* Tries for a few seconds, letting the process run between tries. Fills in the image's threads; free them. */
bool threads_stop(struct traced_threads *threads, struct image *image, const struct image_rules *rules,
                  struct error *error);

void threads_release(struct traced_threads *threads);

/* The oldest of those that are stopped, or NULL. */
struct tracee *threads_first(const struct traced_threads *threads);

enum attempt { ATTEMPT_DONE, ATTEMPT_AGAIN, ATTEMPT_FAILED };

typedef enum attempt thread_attempt(struct tracee *stopped, void *context);

/* Stops one thread after another, while the rest run, for as long as the attempt asks for another. From the newest, as
 * the main thread is the likeliest to have a frame to finish. */
enum attempt threads_try_each(struct traced_process *process, thread_attempt *attempt, void *context, int64_t deadline,
                              struct error *error);

#endif
