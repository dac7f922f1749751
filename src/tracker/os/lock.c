#include "tracker/os/lock.h"

#include "base/clock.h"
#include "base/mem.h"
#include "tracker/thread.h"

/* A holder that jumps away between its release and its wake-up call must not leave the others asleep. */
#define LONGEST_SLEEP (50 * MILLISECOND)

/* The locks that this thread holds or is about to. One that nests deeper is taken with signals blocked. */
static _Thread_local struct lock *volatile held_locks[3] THREAD_TLS_MODEL;

static uintptr_t this_thread(void)
{
    return (uintptr_t)held_locks;
}

static void replace_held(const struct lock *before, struct lock *after)
{
    for (size_t i = 0; i < COUNT_OF(held_locks); i++) {
        if (held_locks[i] == before) {
            held_locks[i] = after;
            return;
        }
    }
}

bool lock_try(struct lock *lock)
{
    replace_held(NULL, lock);
    const bool taken = atomic_compare_exchange_strong(&lock->owner, &(uintptr_t){0}, this_thread());
    if (!taken)
        replace_held(lock, NULL);
    return taken;
}

void lock_take(struct lock *lock)
{
    while (!lock_try(lock)) {
        lock->awaited = true;
        if (lock->owner != 0)
            os_wait(&lock->awaited, true, LONGEST_SLEEP);
    }
}

void lock_drop(struct lock *lock)
{
    const bool held = atomic_compare_exchange_strong(&lock->owner, &(uintptr_t){this_thread()}, 0);
    replace_held(lock, NULL);
    if (held && lock->awaited && atomic_exchange(&lock->awaited, false))
        os_wake(&lock->awaited);
}

bool lock_is_mine(const struct lock *lock)
{
    return lock->owner == this_thread();
}

void locks_abandon(void)
{
    for (size_t i = 0; i < COUNT_OF(held_locks); i++)
        if (held_locks[i])
            lock_drop(held_locks[i]);
}
