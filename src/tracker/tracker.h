/* Whether the tracker is on, and the steps of its life: start, fork, exec and exit. Any thread.
 *
 * It starts from zeroed state at the first call, which may come before any constructor, and it never tears down. A
 * thread is *busy* while it is inside the tracker or the allocator, and a hook that it calls meanwhile only forwards
 * the call. */
#ifndef TRACKER_TRACKER_H
#define TRACKER_TRACKER_H

#include "tracker/options.h"
#include "tracker/segment/losses.h"
#include "tracker/thread.h"
#include "wire/attach.h"

enum tracker_state {
    TRACKER_UNSET, /* not yet decided in this process; a fork resets the child to this */
    TRACKER_STARTING,
    TRACKER_ON,
    TRACKER_OFF,
    TRACKER_BRIEF, /* a forked child that allocates without a segment: see brief_child.h */
};

/* Once the tracker is on, the kernel wipes this page in a child, even after a raw clone. */
INTERNAL struct state_page {
    _Alignas(OS_MAX_PAGE_SIZE) _Atomic uint32_t state;
    _Atomic int32_t forked; /* the PID of a child of fork that has yet to make its segment */
} tracker_state_page;

static inline enum tracker_state tracker_read_state(void)
{
    return atomic_load_explicit(&tracker_state_page.state, memory_order_acquire);
}

/* Defined by the hooks, and called before the state first reads TRACKER_ON or TRACKER_OFF. */
__attribute__((weak, visibility("hidden"))) void hooks_get_ready(void);

/* In this process or an ancestor. Unlike tracker_is_on, asking does not count as a call that was passed through. */
bool tracker_has_started(void);

/* Starts the tracker if it is wanted, or gives a forked child figures of its own. Returns whether it is on. */
__attribute__((cold)) bool tracker_wake(void);

/* For good, unless the program calls llm_init. */
static inline bool tracker_is_off(void)
{
    return tracker_read_state() == TRACKER_OFF;
}

static inline bool tracker_is_on(void)
{
    const enum tracker_state state = tracker_read_state();
    return LIKELY(state == TRACKER_ON) || (state != TRACKER_OFF && !self.busy && tracker_wake());
}

/* Whether this is a forked child that has no figures of its own yet. */
static inline bool tracker_is_fresh_child(void)
{
    const enum tracker_state state = tracker_read_state();
    return UNLIKELY(state == TRACKER_UNSET || state == TRACKER_BRIEF) && tracker_has_started();
}

/* Gives it those now. */
static inline void tracker_wake_child(void)
{
    if (tracker_is_fresh_child())
        tracker_is_on();
}

/* The same for one that has allocated, and has only put that off. */
static inline void tracker_wake_brief_child(void)
{
    if (UNLIKELY(tracker_read_state() == TRACKER_BRIEF))
        tracker_is_on();
}

/* Where the present function's caller has its stack. Whatever the function calls in turn lies lower. */
#define STACK_MARK() ((uintptr_t)__builtin_dwarf_cfa())

/* The fences keep the compiler from moving work outside the span in which a signal handler sees the thread as busy. */
static inline void tracker_set_busy(uintptr_t mark)
{
    atomic_signal_fence(memory_order_seq_cst);
    self.busy = mark;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Makes the thread busy, and returns the mark for tracker_set_busy to restore. */
ALWAYS_INLINE uintptr_t tracker_become_busy(void)
{
    const uintptr_t before = self.busy;
    tracker_set_busy(before ? before : STACK_MARK());
    return before;
}

/* Whether this call is to be counted: the tracker is on, and the call is not nested in another. If so, end it with
 * tracker_leave.
 *
 * A thread that is busy, yet no deeper than its mark, has left a hook from a signal handler by another way than a jump,
 * such as swapcontext. It may come back, so it cannot count meanwhile; but that is a loss to show. */
ALWAYS_INLINE bool tracker_enter(void)
{
    if (UNLIKELY(self.busy)) {
        if (STACK_MARK() >= self.busy)
            losses_count(WIRE_LOSS_BLOCKS);
        return false;
    }
    if (!tracker_is_on())
        return false;
    tracker_set_busy(STACK_MARK());
    return true;
}

/* The same where it takes no call. If this fails, tracker_enter has the answer. */
ALWAYS_INLINE bool tracker_try_to_enter(void)
{
    if (UNLIKELY(PEEK(tracker_state_page.state) != TRACKER_ON) || UNLIKELY(self.busy))
        return false;
    tracker_set_busy(STACK_MARK());
    return true;
}

bool tracker_stays_brief(void);

/* As tracker_enter, for a call of malloc's family, which a brief child counts with no segment. */
ALWAYS_INLINE bool tracker_enter_for_heap(void)
{
    if (self.busy || !tracker_is_fresh_child() || !tracker_stays_brief())
        return tracker_enter();
    tracker_set_busy(STACK_MARK());
    return true;
}

static inline void tracker_leave(void)
{
    tracker_set_busy(0);
}

/* For a call of the API: one that is not valid counts as a loss instead. */
ALWAYS_INLINE bool tracker_enter_if(bool valid)
{
    if (!tracker_enter())
        return false;
    if (!valid) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        tracker_leave();
    }
    return valid;
}

/* As tracker_become_busy. The tables of names serve with the tracker off too, but a forked child has to make them its
 * own first. */
ALWAYS_INLINE uintptr_t tracker_use_tables(void)
{
    if (tracker_has_started())
        tracker_is_on();
    return tracker_become_busy();
}

/* Starts the tracker now if the process's switches ask for it or `wanted` is set, and they do not forbid it. `text`
 * holds more switches, or is NULL. Returns whether it is on. */
bool tracker_start(bool wanted, const char *text);

/* For `llmtop attach`, once the hooks are bound. A tracker that was detached begins with nothing counted. */
enum wire_attach_result tracker_attach(struct wire_attach *request);

/* Returns whether it was on. */
bool tracker_detach(void);

bool tracker_runs_beside_sanitizer(void);

/* What the last start went by, and the errno value with which it failed, or 0. */
struct tracker_setup {
    struct options options;
    struct environment environment;
    int problem;
};

const struct tracker_setup *tracker_setup(void);

/* Before a jump on a thread that is busy: the interrupted call will never end, so its locks are dropped. */
void tracker_abandon_call(void);

/* For good, where the program is about to forbid all that the tracker needs. */
void tracker_stop(void);

/* For pthread_atfork. The second matters where the kernel does not wipe the state's page. */
void tracker_before_fork(void);
void tracker_after_fork(void);

/* Before exit or exec, and after an exec that failed. They do nothing in a child that has no segment of its own, and
 * are safe in a signal handler and after vfork. */
void tracker_retire(enum wire_state state);
void tracker_resume(void);

/* In the segment that this process has, or still shares with its parent. */
void tracker_count_untracked_programs(int change);

/* No destructor is left that would remove a segment, so none may be made from now on. */
void tracker_refuse_start(void);

#endif
