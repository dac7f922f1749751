/* Times the same work straight on glibc and through the tracker, in turns, so that a slow moment slows both alike. */
#ifndef BENCH_TURNS_H
#define BENCH_TURNS_H

#include <stddef.h>

enum { MOST_THREADS = 64 };
enum side { PLAIN, TRACKED, SIDES };

struct allocator {
    void *(*allocate)(size_t size);
    void *(*resize)(void *block, size_t size);
    void (*release)(void *block);
};

/* CPU nanoseconds for each operation: medians over the batches. */
struct cost {
    double plain, added;
};

struct allocator allocator_of(enum side side);

/* All threads call `run_batch` together, on any core. `operations` is what one batch does in all of them. */
struct cost time_in_turns(size_t threads, size_t operations, void (*run_batch)(size_t thread, enum side side));

#endif
