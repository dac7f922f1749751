/* The part of starting and ending that a hook may not do: printing, fork handlers, and the thread of -LLMCSV. */
#include "api/lifecycle.h"

#include "api/complaint.h"
#include "api/csv_thread.h"
#include "tracker/os/lock.h"
#include "tracker/tracker.h"

#include <dlfcn.h>
#include <errno.h>
#include <llm/llm.h>
#include <pthread.h>
#include <stdlib.h>

int __cxa_atexit(void (*handler)(void *argument), void *argument, void *module);

static struct {
    struct lock lock;
    bool told_of_word, told_of_problem, csv_tried;
} lifecycle;

static bool first_time(bool *done)
{
    const bool first = !*done;
    *done = true;
    return first;
}

static void describe_problem(const struct tracker_setup *setup, struct error *error)
{
    if (setup->problem == EFBIG || setup->problem == ENOMEM)
        error_set(error, "not tracking: no room for a segment within this process's limits; raise ulimit -f or -v");
    else
        error_set(error, "not tracking: cannot make a segment in '%.300s': %s; set LLM_DIR to a folder of your own",
                  setup->environment.folder, wire_folder_problem(setup->problem));
}

static bool start(bool wanted, const char *options)
{
    const int saved = errno;
    lock_take(&lifecycle.lock);
    const bool on = tracker_start(wanted, options);
    const struct tracker_setup *setup = tracker_setup();
    const uintptr_t nested = tracker_become_busy();

    struct error error;
    if (setup->options.complaint && first_time(&lifecycle.told_of_word)) {
        error_set(&error, "bad option '%.200s': %s", setup->options.bad_word, setup->options.complaint);
        complain(&error);
    }
    if (setup->problem && first_time(&lifecycle.told_of_problem)) {
        describe_problem(setup, &error);
        complain(&error);
    }
    if (on && setup->options.given & OPTION_CSV && first_time(&lifecycle.csv_tried) &&
        !csv_thread_start(&setup->options, &error))
        complain(&error);

    tracker_set_busy(nested);
    lock_drop(&lifecycle.lock);
    errno = saved;
    return on;
}

bool llm_init(const char *options)
{
    return start(true, options);
}

bool llm_is_active(void)
{
    return tracker_has_started() && tracker_is_on();
}

void lifecycle_end(enum wire_state state)
{
    csv_thread_finish(state == WIRE_EXITING);
    tracker_retire(state);
}

void lifecycle_resume(void)
{
    tracker_resume();
}

void lifecycle_restart_csv(void)
{
    if (lifecycle.csv_tried) {
        lifecycle.csv_tried = false;
        start(false, NULL);
    }
}

static void after_fork(void)
{
    lock_after_fork(&lifecycle.lock);
    tracker_after_fork();
}

static void unload(void)
{
    tracker_refuse_start();
    lifecycle_end(WIRE_EXITING);
}

static void unload_with_argument(void *unused)
{
    (void)unused;
    unload();
}

/* Its handlers and thread destructors outlive a plug-in that links it, and bionic honours NODELETE only for the library
 * that dlopen was asked for. libllm itself is never a plug-in's. */
static void stay_loaded(void)
{
    Dl_info own;
    if (!hooks_get_ready && dladdr(&lifecycle, &own))
        dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD); /* cppcheck-suppress leakReturnValNotUsed */
}

/* Registered this early and for no module, the handler runs after every library's destructors, so a crash in one of
 * those still leaves the segment. If registering fails, llmtop tidies the file away. */
__attribute__((constructor(101))) static void load(void)
{
    stay_loaded();
    start(false, NULL);
    const uintptr_t nested = tracker_become_busy(); /* bionic allocates for these */
    pthread_atfork(tracker_before_fork, NULL, after_fork);
    (void)__cxa_atexit(unload_with_argument, NULL, NULL);
    (void)at_quick_exit(unload);
    tracker_set_busy(nested);
}
