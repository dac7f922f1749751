#include "tracker/thread.h"

#include "base/clock.h"
#include "tracker/frames/cycles.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/os/android.h"
#include "tracker/os/lock.h"
#include "tracker/segment/segment.h"
#include "tracker/tracker.h"

#include <pthread.h>
#include <sys/syscall.h>

enum { FREES_BEFORE_INIT = 64, ENDED = UINT8_MAX, MOST_NAPS = 1000 };

/* No console writes this, and no damage is likely to. */
#define NO_SETTINGS UINT64_C(0x9e3779b97f4a7c15)

_Thread_local struct self self THREAD_TLS_MODEL;

static struct {
    struct lock lock;
    struct chunked_array states;
    _Atomic uint32_t count;
    struct thread *idle;
    _Atomic uint32_t attached, active;
    pthread_key_t key;
    bool has_key;
} threads;

/* In a forked child that has yet to allocate, the counters and the lock are still the parent's, and are left alone. */
static void end_thread(void *state)
{
    struct thread *thread = state;
    const uintptr_t nested = self.busy;
    self.busy = WIRE_BUSY_WITHOUT_BLOCKS;
    self.thread = NULL;
    self.pushes = 0;
    self.frees_before_init = ENDED;
    const bool counts = segment_is_mine();
    if (counts && thread->track)
        cycles_end_thread(thread->track);
    if (counts)
        thread_counters_close(&thread->counters);
    thread->busy = NULL;
    if (counts || segment_is_closed()) {
        thread->track = NULL;
        lock_take(&threads.lock);
        thread->next_idle = threads.idle;
        threads.idle = thread;
        threads.active--;
        lock_drop(&threads.lock);
        if (android_thread_ends_process())
            tracker_retire(WIRE_EXITING);
    }
    self.busy = nested;
}

static struct thread *take_thread_state(void)
{
    if (!threads.has_key)
        threads.has_key = pthread_key_create(&threads.key, end_thread) == 0;
    if (!threads.has_key)
        return NULL;

    struct thread *thread = threads.idle;
    if (thread) {
        threads.idle = thread->next_idle;
    } else if (chunked_array_reserve(&threads.states, sizeof *thread, threads.count, WIRE_PART_THREADS)) {
        thread = chunked_array_item(&threads.states, sizeof *thread, threads.count);
        thread->number = threads.count++;
    }
    if (thread) {
        thread->busy = &self.busy;
        thread->settings = NO_SETTINGS;
        thread->unwinder.span = (struct stack_span){0};
        for (size_t i = 0; i < SAMPLING_CLASSES; i++)
            sampling_restart(&thread->sampling[i]);
        threads.active++;
    }
    return thread;
}

struct thread *thread_get(void)
{
    if (self.thread || self.frees_before_init == ENDED)
        return self.thread;
    seccomp_note_thread();
    lock_take(&threads.lock);
    self.thread = take_thread_state();
    lock_drop(&threads.lock);
    if (self.thread)
        pthread_setspecific(threads.key, self.thread);
    return self.thread;
}

struct thread *thread_get_even_if_ended(void)
{
    self.frees_before_init = 0;
    return thread_get();
}

struct thread *thread_for_free(void)
{
    if (self.thread || self.frees_before_init >= FREES_BEFORE_INIT)
        return thread_get();
    self.frees_before_init++;
    return NULL;
}

void thread_attach(struct thread *thread)
{
    if (thread->counters.wire || thread->number >= segment.sections[WIRE_THREADS].capacity)
        return;
    lock_take(&threads.lock);
    if (segment_reserve(WIRE_THREADS, thread->number + 1)) {
        thread->counters.wire = SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, thread->number);
        if (thread->number >= threads.attached) {
            threads.attached = thread->number + 1;
            segment_set_count(WIRE_THREADS, threads.attached);
        }
    }
    lock_drop(&threads.lock);
}

bool thread_recover(struct thread *thread)
{
    thread->settings = NO_SETTINGS;
    struct wire_thread *wire = thread->counters.wire;
    const bool interrupted = wire && wire->epoch % 2 != 0;
    if (interrupted)
        wire->epoch++;
    return !interrupted;
}

uint32_t threads_attached(void)
{
    return threads.attached;
}

uint32_t threads_active(void)
{
    return threads.active;
}

static struct thread *thread_at(uint32_t number)
{
    return chunked_array_item(&threads.states, sizeof(struct thread), number);
}

uint64_t threads_allocated(void)
{
    uint64_t sum = 0;
    for (uint32_t number = 0; number < threads.count; number++)
        sum += thread_allocated(thread_at(number));
    return sum;
}

void threads_forget_settings(void)
{
    for (uint32_t number = 0; number < threads.count; number++)
        thread_at(number)->settings = NO_SETTINGS;
}

/* The thread may end meanwhile, and its stack be unmapped. */
static bool is_busy(const struct thread *thread)
{
    const uintptr_t *busy = thread->busy;
    uintptr_t mark = 0;
    return busy && busy != &self.busy && os_copy(&mark, busy, sizeof mark) && mark != 0;
}

/* ppoll, unlike the other sleeps, leaves alone what the kernel needs to go on with a sleep that ptrace has interrupted.
 */
bool threads_await_calls(void)
{
    int naps = 0;
    for (uint32_t number = 0; number < threads.count; number++)
        for (; naps < MOST_NAPS && is_busy(thread_at(number)); naps++)
            os_call(SYS_ppoll, 0, 0, (long)(long[2]){0, MILLISECOND});
    return naps < MOST_NAPS;
}

void threads_leave_segment(void)
{
    threads.attached = 0;
    for (uint32_t number = 0; number < threads.count; number++) {
        thread_at(number)->counters = (struct thread_counters){0};
        thread_at(number)->track = NULL;
    }
    threads_forget_settings();
}

/* The state of the threads that the fork left behind stays out of use: this need not be the thread that forked. */
void threads_after_fork(void)
{
    lock_after_fork(&threads.lock);
    threads.active = self.thread != NULL;
    for (uint32_t number = 0; number < threads.count; number++)
        if (thread_at(number) != self.thread)
            thread_at(number)->busy = NULL;
}
