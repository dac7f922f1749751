/* The lock of a slow path. Zeroed, it is free. None is held across a call into the program or its allocator.
 *
 * No lock is taken before a fork. Instead every table stays readable at each instant of a change, and the child frees
 * the lock that a vanished thread held. */
#ifndef TRACKER_LOCK_H
#define TRACKER_LOCK_H

#include <pthread.h>
#include <stdbool.h>

struct lock {
    pthread_mutex_t mutex;
};

static inline void lock_take(struct lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
}

static inline bool lock_try(struct lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0;
}

static inline void lock_drop(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

static inline void lock_after_fork(struct lock *lock)
{
    *lock = (struct lock){PTHREAD_MUTEX_INITIALIZER};
}

#endif
