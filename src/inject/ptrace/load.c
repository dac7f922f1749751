#include "inject/load.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "inject/dynamic_module.h"
#include "inject/library_copy.h"
#include "inject/ptrace/call.h"
#include "inject/ptrace/safe_point.h"
#include "inject/ptrace/sandbox.h"
#include "inject/ptrace/stub.h"
#include "inject/ptrace/threads.h"
#include "proc/tasks.h"

#include <cpuid.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE (10 * SECOND)
#define CALL_PATIENCE (60 * SECOND)

enum { WATCHDOG_SECONDS = 80, LOADER_STACK = 40 << 10, XSAVE_ALIGNMENT = 64, XSAVE_LEAF = 0xd };

/* What goes on the thread's stack. The room for xsave lies above it. */
struct arguments {
    struct stub_load_frame frame;
    char function[sizeof WIRE_ATTACH_FUNCTION]; /* cppcheck-suppress unusedStructMember ; the stub reads it */
    char path[PATH_MAX];
    struct wire_attach call;
};

struct load {
    struct traced_process process;
    struct runtime runtime;
    struct arguments arguments;
    size_t xsave_size;
    struct error *error;
};

static uint64_t find_in_libc(const struct image *image, const char *name)
{
    struct remote_module module;
    uint64_t function = 0;
    for (size_t at = 0; !function && remote_next_module(image, &at, &module);)
        if (remote_module_is_libc(&module) || strncmp(module.name, "libdl", strlen("libdl")) == 0)
            function = dynamic_module_lookup(image, &module, name);
    return function;
}

static bool prepare(struct load *load)
{
    const struct image *image = load->process.image;
    struct stub_load_frame *frame = &load->arguments.frame;
    *frame = (struct stub_load_frame){.errno_location = find_in_libc(image, "__errno_location"),
                                      .dlopen = find_in_libc(image, "dlopen"),
                                      .dlsym = find_in_libc(image, "dlsym"),
                                      .dlerror = find_in_libc(image, "dlerror")};
    if (!frame->errno_location)
        return error_set(load->error,
                         "process %d does not use a shared, 64-bit glibc, so the tracker cannot be loaded into it; if "
                         "it is linked dynamically, build libllm for its libc and " RUN_REMEDY,
                         image->pid);
    if (!frame->dlopen || !frame->dlsym || !frame->dlerror)
        return error_set(load->error, "process %d has no dlopen to load the tracker with; " RUN_REMEDY, image->pid);
    unsigned size = 0, unused;
    __get_cpuid_count(XSAVE_LEAF, 0, &unused, &size, &unused, &unused);
    load->xsave_size = size;
    load->runtime = runtime_find(image);
    return size > 0 || error_set(load->error, "this processor lacks xsave, so llmtop cannot attach; " RUN_REMEDY);
}

/* The loader's text may hold any path of the process's. */
static enum attempt explain_loader(const struct load *load, uint64_t message)
{
    char text[300] = "", safe[400];
    image_read(load->process.image, message, text, sizeof text - 1);
    text_escape(safe, sizeof safe, text, strlen(text));
    error_set(load->error, "process %d could not load the tracker: %s; set $LLM_LIBRARY to a libllm that suits it",
              load->process.image->pid, safe);
    return ATTEMPT_FAILED;
}

static enum attempt call_in(struct load *load, struct tracee *tracee)
{
    struct arguments *arguments = &load->arguments;
    const uint64_t xsave = (call_free_stack(tracee) - load->xsave_size) / XSAVE_ALIGNMENT * XSAVE_ALIGNMENT;
    const uint64_t at = xsave - sizeof *arguments;
    arguments->frame.path = at + offsetof(struct arguments, path);
    arguments->frame.function = at + offsetof(struct arguments, function);
    arguments->frame.argument = at + offsetof(struct arguments, call);

    void *zeros = xalloc(load->xsave_size, 1);
    const bool written =
        tracee_write(tracee, xsave, zeros, load->xsave_size) && tracee_write(tracee, at, arguments, sizeof *arguments);
    free(zeros);
    struct call call = {.routine = stub_load, .r13 = at, .r15 = xsave, .stack = at};
    const enum call_result result = written ? call_make(tracee, &call, clock_now() + CALL_PATIENCE) : CALL_NOT_MADE;
    if (result == CALL_NOT_MADE)
        return ATTEMPT_AGAIN;
    if (result == CALL_DONE && REMOTE_GET(tracee->process->image, at, arguments))
        return arguments->frame.message ? explain_loader(load, arguments->frame.message) : ATTEMPT_DONE;
    error_set(load->error, "process %d %s while it was loading the tracker", load->process.image->pid,
              tracee->state == TRACEE_RUNNING ? "has been waiting for a minute" : "ended");
    return ATTEMPT_FAILED;
}

static enum attempt refuse(const struct load *load, const struct tracee *tracee, const char *obstacle)
{
    const bool is_stopped = tracee->stop == STOP_JOB_CONTROL;
    error_set(load->error, "cannot load code into process %d safely: %s; %s", load->process.image->pid, obstacle,
              is_stopped ? "continue it first" : "use 'llmtop scan', or " RUN_REMEDY);
    return ATTEMPT_FAILED;
}

static enum attempt judge_filters(struct tracee *tracee, void *load)
{
    const char *obstacle = sandbox_forbids_tracker(tracee);
    return obstacle ? refuse(load, tracee, obstacle) : ATTEMPT_AGAIN;
}

/* The tracker will run on every thread, and each may have filters of its own. */
static bool filters_allow_tracker(struct load *load, int64_t deadline)
{
    size_t count;
    int32_t *ids = tasks_list(load->process.image->pid, &count);
    bool has_filter = false;
    for (size_t i = 0; i < count && !has_filter; i++)
        has_filter = sandbox_has_filter(ids[i]);
    free(ids);
    return !has_filter ||
           threads_try_each(&load->process, judge_filters, load, deadline, load->error) != ATTEMPT_FAILED;
}

static enum attempt load_through(struct tracee *tracee, void *context)
{
    struct load *load = context;
    const bool is_possible = call_is_possible(tracee, sizeof load->arguments + load->xsave_size + LOADER_STACK) &&
                             safe_point_is_reached(&load->runtime, tracee);
    if (!is_possible && tracee->stop != STOP_JOB_CONTROL)
        return ATTEMPT_AGAIN;
    const char *obstacle = sandbox_forbids_tracker(tracee);
    if (!obstacle)
        obstacle = call_obstacle(tracee);
    return obstacle ? refuse(load, tracee, obstacle) : call_in(load, tracee);
}

static bool try_threads(struct load *load)
{
    const int64_t deadline = clock_now() + PATIENCE;
    if (!load->arguments.call.is_detach && !filters_allow_tracker(load, deadline))
        return false;
    for (; clock_now() < deadline; clock_sleep(MILLISECOND / 4)) {
        const enum attempt result = threads_try_each(&load->process, load_through, load, deadline, load->error);
        if (result != ATTEMPT_AGAIN)
            return result == ATTEMPT_DONE;
    }
    return error_set(load->error,
                     "no thread of process %d came to a point where it could safely load a library; try again while it "
                     "is idle, or " RUN_REMEDY,
                     load->process.image->pid);
}

void load_work(int channel, const void *context)
{
    const struct load_request *request = context;
    struct load_report report = {0};
    struct load load = {.process = {.image = request->image},
                        .arguments = {.function = WIRE_ATTACH_FUNCTION, .call = *request->call},
                        .error = &report.error};
    tracer_set_watchdog(WATCHDOG_SECONDS);

    struct library_copy copy = {0};
    const bool needs_copy = request->library && !library_is_in_reach(request->image, request->library);
    if (prepare(&load) && (!needs_copy || library_copy_make(&copy, request->image, request->library, &report.error))) {
        snprintf(load.arguments.path, sizeof load.arguments.path, "%s",
                 needs_copy         ? copy.path
                 : request->library ? request->library
                                    : WIRE_LIBRARY);
        report.is_called = try_threads(&load);
    }
    library_copy_remove(&copy);
    report.call = load.arguments.call;
    tracer_send(channel, &report, sizeof report);
}
