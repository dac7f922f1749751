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

#include <cpuid.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE (10 * SECOND)
#define CALL_PATIENCE (60 * SECOND)
#define RUN_REMEDY "start it with 'llmtop run -- PROGRAM'"

enum { WATCHDOG_SECONDS = 80, LOADER_STACK = 40 << 10, XSAVE_ALIGNMENT = 64, XSAVE_LEAF = 0xd };

/* What goes on the thread's stack. The room for xsave lies above it. */
struct arguments {
    struct stub_load_frame frame;
    char function[sizeof WIRE_ATTACH_FUNCTION];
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

enum outcome { CALLED, TRY_AGAIN, FAILED };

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
static enum outcome explain_loader(const struct load *load, uint64_t message)
{
    char text[300] = "", safe[400];
    image_read(load->process.image, message, text, sizeof text - 1);
    text_escape(safe, sizeof safe, text, strlen(text));
    error_set(load->error, "process %d could not load the tracker: %s; set $LLM_LIBRARY to a libllm that suits it",
              load->process.image->pid, safe);
    return FAILED;
}

static enum outcome call_in(struct load *load, struct tracee *tracee)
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
        return TRY_AGAIN;
    if (result == CALL_DONE && REMOTE_GET(tracee->process->image, at, arguments))
        return arguments->frame.message ? explain_loader(load, arguments->frame.message) : CALLED;
    error_set(load->error, "process %d %s while it was loading the tracker", load->process.image->pid,
              tracee->state == TRACEE_RUNNING ? "has been waiting for a minute" : "ended");
    return FAILED;
}

static enum outcome try_stopped(struct load *load, struct tracee *tracee)
{
    const bool is_possible = call_is_possible(tracee, sizeof load->arguments + load->xsave_size + LOADER_STACK) &&
                             safe_point_is_reached(&load->runtime, tracee);
    if (!is_possible && tracee->stop != STOP_JOB_CONTROL)
        return TRY_AGAIN;
    const char *obstacle = sandbox_forbids_tracker(tracee);
    if (!obstacle)
        obstacle = call_obstacle(tracee);
    if (!obstacle)
        return call_in(load, tracee);
    error_set(load->error, "cannot load code into process %d safely: %s; %s", load->process.image->pid, obstacle,
              tracee->stop == STOP_JOB_CONTROL ? "continue it first" : "use 'llmtop scan', or " RUN_REMEDY);
    return FAILED;
}

/* One that is slow to stop is waited for all the same, since only a stopped thread can be let go unharmed. */
static enum outcome try_thread(struct load *load, int32_t id, int64_t deadline)
{
    struct tracee tracee = {.process = &load->process, .id = id};
    if (!tracee_interrupt(&tracee, load->error))
        return FAILED;
    const enum outcome outcome = tracee_await_interrupt(&tracee, deadline) ? try_stopped(load, &tracee) : TRY_AGAIN;
    tracee_release(&tracee);
    return outcome;
}

/* From the newest, as the main thread is the likeliest to have a frame to finish. */
static bool try_threads(struct load *load)
{
    const int32_t pid = load->process.image->pid;
    enum outcome outcome = TRY_AGAIN;
    for (const int64_t deadline = clock_now() + PATIENCE; outcome == TRY_AGAIN; clock_sleep(MILLISECOND / 4)) {
        size_t count;
        int32_t *ids = tracee_list_threads(pid, &count);
        for (size_t i = count; i-- > 0 && outcome == TRY_AGAIN && clock_now() < deadline;)
            outcome = try_thread(load, ids[i], deadline);
        free(ids);
        if (count == 0)
            return error_set(load->error, "process %d has ended", pid);
        if (outcome == TRY_AGAIN && clock_now() >= deadline)
            return error_set(load->error,
                             "no thread of process %d came to a point where it could safely load a library; try again "
                             "while it is idle, or " RUN_REMEDY,
                             pid);
    }
    return outcome == CALLED;
}

void load_work(int channel, const void *context)
{
    const struct load_request *request = context;
    const int32_t pid = request->image->pid;
    struct load_report report = {0};
    struct load load = {.process = {.image = request->image},
                        .arguments = {.function = WIRE_ATTACH_FUNCTION, .call = *request->call},
                        .error = &report.error};
    tracer_set_watchdog(WATCHDOG_SECONDS);

    struct library_copy copy = {0};
    const bool needs_copy = request->library && !library_is_in_reach(pid, request->library);
    if (prepare(&load) && (!needs_copy || library_copy_make(&copy, pid, request->library, &report.error))) {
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
