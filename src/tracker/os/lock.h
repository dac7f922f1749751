/* The lock of a slow path. Zeroed, it is free. None is held across a call into the program or its allocator.
 *
 * No lock is taken before a fork. Instead every table stays readable at each instant of a change, and the child frees
 * the lock that a vanished thread held. The same serves a thread that jumps out of the tracker from a signal handler.
 * That takes a lock which names its owner in the instant of being taken, as no pthread mutex does. */
#ifndef TRACKER_OS_LOCK_H
#define TRACKER_OS_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uintptr_t owner;
    _Atomic uint32_t awaited;
};

void lock_take(struct lock *lock);
bool lock_try(struct lock *lock);
void lock_drop(struct lock *lock);

/* True for a signal handler that has interrupted the holder. */
bool lock_is_mine(const struct lock *lock);

/* Drops those that this thread holds. */
void locks_abandon(void);

/* A write would copy the page. */
static inline void lock_after_fork(struct lock *lock)
{
    if (atomic_load(&lock->owner) != 0)
        lock->owner = 0;
}

#endif
