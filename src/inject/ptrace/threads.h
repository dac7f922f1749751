/* All threads of a process, stopped together where the rules allow. */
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

#endif
