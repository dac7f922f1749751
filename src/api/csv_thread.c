#include "api/csv_thread.h"

#include "base/clock.h"
#include "report/ue_csv.h"
#include "sample/sampler.h"
#include "tracker/identity.h"
#include "tracker/losses.h"
#include "tracker/pages.h"
#include "tracker/segment.h"
#include "tracker/tracker.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_NAP (250 * MILLISECOND)
#define FRAME_NAP (50 * MILLISECOND)
#define LONGEST_WAIT (3 * SECOND)

enum { STACK_SIZE = 1 << 20 };

enum request { REQUEST_NONE, REQUEST_CLOSE, REQUEST_STOP, REQUEST_STOPPED };

static struct {
    _Atomic uint32_t request;
    _Atomic pid_t pid;
    int64_t interval;
    char folder[PATH_MAX];
    struct sampler *sampler;
    struct ue_csv *files; /* NULL between a close and the next row */
    struct snapshot now, frame;
} csv;

/* Only committed pages: the rest of the mapping faults, and the sampler goes by counts that others can write. */
static char *committed_bytes(uint64_t offset, size_t size)
{
    char *base = (char *)segment.header;
    bool inside = offset + size <= sizeof *segment.header;
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        const uint64_t start = (uint64_t)(segment.sections[id].items - base);
        inside |= offset >= start && offset - start + size <= segment.sections[id].committed;
    }
    return inside && offset <= segment.size ? base + offset : NULL;
}

static bool read_segment(void *context, uint64_t offset, void *bytes, size_t size)
{
    (void)context;
    const char *from = committed_bytes(offset, size);
    atomic_thread_fence(memory_order_acquire);
    return from && memcpy(bytes, from, size);
}

static bool write_segment(void *context, uint64_t offset, const void *bytes, size_t size)
{
    (void)context;
    char *to = committed_bytes(offset, size);
    return to && memcpy(to, bytes, size);
}

static void write_row(const struct snapshot *snapshot)
{
    struct error error;
    if (!csv.files)
        csv.files = ue_csv_open(csv.folder, &error);
    if (!csv.files || !ue_csv_write(csv.files, snapshot, &error))
        losses_count(WIRE_LOSS_CSV_ROWS);
}

static bool read_now(void)
{
    struct error error;
    const bool read = sampler_now(csv.sampler, "/proc/thread-self", &csv.now, &error);
    if (!read)
        losses_count(WIRE_LOSS_CSV_ROWS);
    return read;
}

/* The ring's samples lack the tag sets, which are lent from the present. */
static void write_frames(void)
{
    struct error error;
    sampler_request_frames(csv.sampler, &error);
    while (sampler_next_past(csv.sampler, &csv.frame, &error) == READ_OK) {
        if (!csv.frame.ends_frame)
            continue;
        struct snapshot row = csv.frame;
        for (enum group_id set = GROUP_FIRST_SET; set < GROUP_COUNT; set++)
            row.groups[set] = csv.now.groups[set];
        write_row(&row);
    }
}

static void close_files(void)
{
    struct error error;
    const bool read = read_now();
    if (csv.interval == 0)
        write_frames();
    if (read)
        write_row(&csv.now);
    if (csv.files && !ue_csv_close(csv.files, &error))
        losses_count(WIRE_LOSS_CSV_ROWS);
    csv.files = NULL;
}

/* When main has left by pthread_exit and the last worker has ended, this thread alone keeps the process alive. */
static bool is_last_thread(void)
{
    enum { STATE_FIELD = 3, THREADS_FIELD = 20 };
    char text[1024];
    const char *state = identity_stat_field(text, sizeof text, STATE_FIELD);
    if (!state || *state != 'Z')
        return false;
    const char *threads = identity_stat_field(text, sizeof text, THREADS_FIELD);
    return threads && strtol(threads, NULL, 10) <= 2;
}

/* Returns when to come again. */
static int64_t write_what_is_due(int64_t due)
{
    const int64_t now = clock_now();
    if (now < due)
        return due;
    const bool read = read_now();
    if (csv.interval == 0) {
        write_frames();
        return now + FRAME_NAP;
    }
    if (read)
        write_row(&csv.now);
    return due + ((now - due) / csv.interval + 1) * csv.interval;
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "llm-csv");
    tracker_become_busy();
    for (int64_t due = clock_now(); csv.request != REQUEST_STOP && !is_last_thread();) {
        due = write_what_is_due(due);
        const int64_t nap = due - clock_now();
        os_wait(&csv.request, REQUEST_NONE, nap < LONGEST_NAP ? nap : LONGEST_NAP);
        if (csv.request == REQUEST_CLOSE) {
            close_files();
            due = clock_now() + LONGEST_NAP + csv.interval; /* give the exec time to happen */
            atomic_compare_exchange_strong(&csv.request, &(uint32_t){REQUEST_CLOSE}, REQUEST_NONE);
            os_wake(&csv.request);
        }
    }
    close_files();
    csv.request = REQUEST_STOPPED;
    os_wake(&csv.request);
    tracker_leave(); /* the last thread runs the program's exit handlers */
    return unused;
}

/* It must never be the thread that takes one of the program's signals. Its stack is our own, to count as overhead. */
static int create_thread(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    void *stack = pages_new(STACK_SIZE, WIRE_PART_CSV);
    if (stack && pthread_attr_setstack(&attributes, stack, STACK_SIZE) != 0)
        pages_free(stack, STACK_SIZE);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    const int problem = pthread_create(&thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return problem;
}

static bool prepare(const struct options *options, struct error *error)
{
    const bool again = csv.folder[0];
    const char *folder = again ? csv.folder : options->csv_folder[0] ? options->csv_folder : CSV_DEFAULT_FOLDER;
    csv.request = REQUEST_NONE;
    csv.interval = options->given & OPTION_INTERVAL ? options->interval : CSV_DEFAULT_INTERVAL;
    csv.files = ue_csv_open(folder, error);
    if (!csv.files)
        return false;
    if (!again && !realpath(folder, csv.folder))
        return error_set(error, "cannot find '%.300s': %s", folder, strerror(errno));
    csv.sampler = sampler_open((struct segment_io){read_segment, write_segment, NULL}, error);
    return csv.sampler && (csv.interval > 0 || sampler_request_frames(csv.sampler, error));
}

bool csv_thread_start(const struct options *options, struct error *error)
{
    if (prepare(options, error)) {
        const int problem = create_thread();
        if (problem == 0) {
            csv.pid = getpid();
            return true;
        }
        error_set(error, "cannot start the thread of -LLMCSV: %s; use 'llmtop csv' instead", strerror(problem));
    }
    losses_count(WIRE_LOSS_CSV_ROWS);
    return false;
}

void csv_thread_finish(bool for_good)
{
    const uint32_t request = for_good ? REQUEST_STOP : REQUEST_CLOSE;
    if (csv.pid == 0 || csv.pid != getpid())
        return;
    atomic_compare_exchange_strong(&csv.request, &(uint32_t){REQUEST_NONE}, request);
    os_wake(&csv.request);
    for (const int64_t deadline = clock_now() + LONGEST_WAIT; csv.request == request && clock_now() < deadline;)
        os_wait(&csv.request, request, deadline - clock_now());
}
