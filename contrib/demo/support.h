/* What every part of the game uses. Safe on any thread. */
#ifndef DEMO_SUPPORT_H
#define DEMO_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FRAMES_PER_SECOND = 60, NS_PER_SECOND = 1000000000, KIB = 1024, MIB = 1024 * KIB };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A zeroed block whose pages are resident, as they would be once a game had filled it. Aborts without memory. */
__attribute__((malloc, returns_nonnull)) void *game_alloc(size_t size);

__attribute__((format(printf, 1, 2))) void game_log(const char *format, ...);

void sleep_for(uint32_t microseconds);

/* Stands for work that takes this long, and sleeps so as to leave the processor free. */
void pretend_to_work(uint32_t microseconds);

/* Pretended work takes no time. Set before any thread starts. */
extern bool game_is_fast;

/* The same seed gives the same game. Each generator belongs to one thread at a time. */
struct random {
    uint64_t state;
};

/* From `low` to `high`, both included. */
uint32_t random_between(struct random *random, uint32_t low, uint32_t high);

#endif
