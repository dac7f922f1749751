/* What the tracker keeps for each thread: struct self, four words of TLS, and struct thread, in the tracker's own
 * pages, which a later thread reuses. A thread without the second still counts exactly, by slower paths. */
#ifndef TRACKER_THREAD_H
#define TRACKER_THREAD_H

#include "tracker/heap/counters.h"
#include "tracker/heap/sampling.h"
#include "tracker/heap/shadow.h"
#include "tracker/unwind/stack_cache.h"

#include <stdatomic.h>

enum { THREAD_CACHE_BITS = 9, THREAD_CACHE_SIZE = 1 << THREAD_CACHE_BITS };

/* The account that a context and a call site came to last time: see heap/account_cache.h. */
struct cached_account {
    uint64_t key;
    uintptr_t caller;
    const bucket_hint *hints; /* the account's; none if a stack is wanted, which keeps it off the fast path */
    uint32_t account;
    bool wants_stack;
};

struct pushed {
    uint64_t context;
    uint32_t depth;
};

struct thread {
    _Alignas(64) struct cached_account cache[THREAD_CACHE_SIZE + 1];

    /* The settings that the cache and the next three were made for. */
    _Atomic uint64_t settings;
    uint64_t ignored; /* ones in the bits of a key that make no difference to its account */
    uint32_t sets, name;

    struct thread_counters counters;
    struct sampling sampling[SAMPLING_CLASSES];
    int64_t next_review; /* of the sampling, on the coarse clock */
    struct leaf_cache leaves;
    struct track *track;           /* see frames/tracks.h */
    const uintptr_t *_Atomic busy; /* its thread's; NULL while it is idle */
    uint32_t number;
    bool cache_is_used; /* clearing one that is not would make it resident */
    struct thread *next_idle;
    struct stack_cache *stack_cache;
    struct unwinder unwinder;
    struct pushed pushed[WIRE_MAX_DEPTH + 1]; /* what llm_pop returns to; a scope keeps its own on the C stack */
};

struct self {
    uint64_t context;
    struct thread *thread;
    uintptr_t
        busy; /* not 0 inside the tracker or the allocator, where a nested call is passed through: see tracker.h */
    uint32_t depth;            /* scopes and pushes that are open */
    uint16_t pushes;           /* entries of thread->pushed in use */
    uint8_t frees_before_init; /* see thread_for_free */
};

/* A hook needs the model that never allocates, which a library that is loaded by dlopen cannot have. */
#ifdef TRACKER_WITHOUT_HOOKS
#define THREAD_TLS_MODEL __attribute__((tls_model("local-dynamic")))
#elif defined(__ANDROID_API__) && __ANDROID_API__ < 29
#error "Before API level 29 thread-local storage calls malloc, so only libllm-nohooks.la can be built"
#else
#define THREAD_TLS_MODEL __attribute__((tls_model("initial-exec")))
#endif

INTERNAL _Thread_local struct self self THREAD_TLS_MODEL;

/* The calling thread's state, made if need be; the caller is busy. NULL without memory, and once the thread's
 * destructors have run. */
struct thread *thread_get(void);

/* For a push in one of those destructors. The tracker's own then runs once more. */
struct thread *thread_get_even_if_ended(void);

/* As thread_get, but not for a thread's first few frees. libc frees a few blocks after the last destructor has run, and
 * state that was made then would never be given back. */
struct thread *thread_for_free(void);

static inline struct unwinder *thread_unwinder(struct thread *thread)
{
    return thread ? &thread->unwinder : NULL;
}

/* The bytes that it has ever allocated. */
static inline uint64_t thread_allocated(const struct thread *thread)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < SAMPLING_CLASSES; i++)
        sum += sampling_allocated(&thread->sampling[i]);
    return sum;
}

/* Gives the thread's counters their place in the segment, if there is one. */
void thread_attach(struct thread *thread);

/* After a call that was left halfway. False if the thread's counts were on the move just then, and may be off. */
bool thread_recover(struct thread *thread);

/* How many places in the segment may hold deltas. */
uint32_t threads_attached(void);

/* How many threads have their state. */
uint32_t threads_active(void);

/* The bytes that all threads have ever allocated. */
uint64_t threads_allocated(void);

/* Makes every thread empty its caches and look at its name again. It takes no lock. */
void threads_forget_settings(void);

/* While the tracker is off: waits a little for the calls that began before. False if one goes on. */
bool threads_await_calls(void);

/* Drops their places in the segment. None may be busy. */
void threads_leave_segment(void);

void threads_after_fork(void);

#endif
