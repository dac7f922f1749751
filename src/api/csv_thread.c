#include "api/csv_thread.h"

#include "api/complaint.h"
#include "base/clock.h"
#include "csv/write/ue_csv.h"
#include "segment/segment_reader.h"
#include "tracker/memory/pages.h"
#include "tracker/os/android.h"
#include "tracker/segment/identity.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"
#include "tracker/tracker.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAP (250 * MILLISECOND)
#define FRAME_NAP (50 * MILLISECOND)
#define LONGEST_WAIT (3 * SECOND)

enum { STACK_SIZE = 1 << 20, FRAMES_PER_LEASE = 64 };

enum request { REQUEST_NONE, REQUEST_CLOSE, REQUEST_STOP, REQUEST_STOPPED };

static struct {
    _Atomic uint32_t request;
    _Atomic pid_t pid, thread;
    int64_t interval;
    struct segment_reader *reader;
    struct ue_csv *files; /* NULL between a close and the next row */
    bool has_complained;
    _Atomic int64_t last_frame; /* that is written, or counted as lost */
} csv;

SPARSE static char csv_folder[PATH_MAX];
SPARSE static struct snapshot present, frame;

/* The segment reader goes by counts that others can write. */
static bool read_segment(void *context, uint64_t offset, void *bytes, size_t size)
{
    (void)context;
    const char *from = segment_committed_bytes(offset, size);
    atomic_thread_fence(memory_order_acquire);
    return from && memcpy(bytes, from, size);
}

static bool write_segment(void *context, uint64_t offset, const void *bytes, size_t size)
{
    (void)context;
    char *to = segment_committed_bytes(offset, size);
    return to && memcpy(to, bytes, size);
}

static void write_row(const struct snapshot *snapshot)
{
    struct error error;
    if (!csv.files)
        csv.files = ue_csv_open(csv_folder, &error);
    if (csv.files && ue_csv_write(csv.files, snapshot, &error))
        return;
    losses_count(WIRE_LOSS_CSV_ROWS);
    if (!csv.has_complained)
        complain_to_log(&error);
    csv.has_complained = true;
}

static void lose_rows(int64_t count)
{
    struct error ignored; /* the next row meets it too */
    if (count <= 0)
        return;
    if (csv.files)
        ue_csv_skip(csv.files, count, &ignored);
    while (count-- > 0)
        losses_count(WIRE_LOSS_CSV_ROWS);
}

static bool read_now(void)
{
    struct error error;
    return segment_reader_now(csv.reader, "/proc/thread-self", &present, &error);
}

/* The ring's samples lack the tag sets and the gaps, which are lent from the present. */
static void write_frames(void)
{
    struct error error;
    segment_reader_request_frames(csv.reader, &error);
    while (segment_reader_next_past(csv.reader, &frame, &error) == READ_OK) {
        if (!frame.ends_frame)
            continue;
        struct snapshot row = frame;
        for (enum group_id set = GROUP_FIRST_SET; set < GROUP_COUNT; set++)
            row.groups[set] = present.groups[set];
        row.gaps |= present.gaps;
        lose_rows(row.frames - 1 - csv.last_frame);
        write_row(&row);
        csv.last_frame = row.frames;
        if (row.frames % FRAMES_PER_LEASE == 0)
            segment_reader_request_frames(csv.reader, &error);
    }
}

static void write_present(int64_t rows_due)
{
    const int64_t missed = !read_now() ? rows_due : rows_due > 1 ? ue_csv_missed(rows_due, csv.interval) : 0;
    lose_rows(missed);
    for (int64_t row = missed; row < rows_due; row++)
        write_row(&present);
}

static void close_files(void)
{
    struct error error;
    if (csv.interval == 0) {
        const int64_t frames = read_now() ? present.frames : 0;
        write_frames();
        lose_rows(frames - csv.last_frame);
        if (frames > csv.last_frame)
            csv.last_frame = frames;
    }
    write_present(1);
    if (csv.files && !ue_csv_close(csv.files, &error))
        losses_count(WIRE_LOSS_CSV_ROWS);
    csv.files = NULL;
}

/* When main has left by pthread_exit and the last worker has ended, this thread alone keeps the process alive. */
static bool is_last_thread(void)
{
    return identity_main_thread_has_ended() && identity_count_threads() <= 2;
}

/* Returns when to come again. */
static int64_t write_what_is_due(int64_t due)
{
    const int64_t now = clock_now();
    if (now < due)
        return due;
    if (csv.interval == 0) {
        read_now();
        write_frames();
        return now + FRAME_NAP;
    }
    const int64_t rows_due = (now - due) / csv.interval + 1;
    write_present(rows_due);
    return due + rows_due * csv.interval;
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "llm-csv");
    tracker_set_busy(WIRE_BUSY_WITHOUT_BLOCKS);
    csv.thread = os_thread_id();
    for (int64_t due = clock_now(); csv.request != REQUEST_STOP && !is_last_thread();) {
        const int64_t nap = due - clock_now();
        os_wait(&csv.request, REQUEST_NONE, nap < LONGEST_NAP ? nap : LONGEST_NAP);
        if (csv.request == REQUEST_CLOSE) {
            close_files();
            due = clock_now() + LONGEST_NAP + csv.interval; /* give the exec time to happen */
            atomic_compare_exchange_strong(&csv.request, &(uint32_t){REQUEST_CLOSE}, REQUEST_NONE);
            os_wake(&csv.request);
        }
        due = write_what_is_due(due);
    }
    close_files();
    const bool is_last = atomic_exchange(&csv.request, REQUEST_STOPPED) != REQUEST_STOP;
    os_wake(&csv.request);
    if (is_last && android_thread_ends_process())
        tracker_retire(WIRE_EXITING);
    if (is_last)
        tracker_leave(); /* it will run the program's exit handlers; otherwise it only frees what is its own */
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
    const bool again = csv_folder[0];
    const char *folder = again ? csv_folder : options->csv_folder[0] ? options->csv_folder : CSV_DEFAULT_FOLDER;
    csv.request = REQUEST_NONE;
    csv.interval = options->given & OPTION_INTERVAL ? options->interval : CSV_DEFAULT_INTERVAL;
    csv.files = ue_csv_open(folder, error);
    if (!csv.files)
        return false;
    if (!again && !realpath(folder, csv_folder))
        return error_set(error, "cannot find '%.300s': %s", folder, strerror(errno));
    csv.reader = segment_reader_open((struct segment_io){read_segment, write_segment, NULL}, error);
    const bool ready = csv.reader && (csv.interval > 0 || segment_reader_request_frames(csv.reader, error));
    csv.last_frame = (int64_t)segment.header->frames;
    return ready;
}

bool csv_thread_start(const struct options *options, struct error *error)
{
    if (prepare(options, error)) {
        const int problem = create_thread();
        if (problem == 0) {
            csv.pid = os_pid();
            return true;
        }
        error_set(error, "cannot start the thread of -LLMCSV: %s; use 'llmtop csv' instead", strerror(problem));
    }
    losses_count(WIRE_LOSS_CSV_ROWS);
    return false;
}

/* The frames so far are waited for as long as rows are being written. */
static void wait_for_answer(uint32_t request)
{
    const int64_t owed = (int64_t)segment.header->frames;
    int64_t written;
    do {
        written = csv.last_frame;
        for (const int64_t deadline = clock_now() + LONGEST_WAIT; csv.request == request && clock_now() < deadline;)
            os_wait(&csv.request, request, deadline - clock_now());
    } while (csv.request == request && written < owed && written != csv.last_frame);
}

/* A thread makes system calls on its way out, which a seccomp filter that is about to come may forbid. Joining it is
 * not safe in _exit or a signal handler. */
void csv_thread_finish(bool for_good)
{
    const uint32_t request = for_good ? REQUEST_STOP : REQUEST_CLOSE;
    if (csv.pid == 0 || csv.pid != os_pid())
        return;
    atomic_compare_exchange_strong(&csv.request, &(uint32_t){REQUEST_NONE}, request);
    os_wake(&csv.request);
    wait_for_answer(request);
    if (csv.request == REQUEST_STOPPED && csv.thread != os_thread_id()) {
        os_await_end_of_thread(csv.thread, LONGEST_WAIT);
        csv.pid = 0;
    }
}
