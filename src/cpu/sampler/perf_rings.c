#include "cpu/sampler/perf_rings.h"

#include "base/xalloc.h"
#include "proc/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With half as much stack, two thirds of a real game's stacks were cut short. */
enum { STACK_COPY = 32 << 10 };

/* Every user may lock the largest for each processor. Further processes' rings count against RLIMIT_MEMLOCK. */
enum { LARGEST_RING = 512 << 10, LEAST_RING = 128 << 10 };

struct ring {
    int fd;
    struct perf_event_mmap_page *head; /* NULL until the processor has an event */
};

struct perf_rings {
    int32_t pid;
    struct perf_event_attr attributes;
    struct ring *rings;
    size_t processor_count, ring_size;
    int *events;
    size_t event_count, event_capacity;
};

static atomic_size_t mapped_in_all;

static size_t mapped_size(const struct perf_rings *self)
{
    return self->ring_size + (size_t)getpagesize();
}

/* These return 0 or an errno; ENOMEM stands for the limit on locked memory. */
static int open_event(struct perf_rings *self, int32_t thread_id, size_t processor)
{
    const int fd =
        (int)syscall(SYS_perf_event_open, &self->attributes, thread_id, (int)processor, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno;
    XRESERVE(self->events, self->event_capacity, self->event_count + 1);
    self->events[self->event_count++] = fd;

    struct ring *ring = &self->rings[processor];
    if (ring->head)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 ? 0 : errno;
    void *head = mmap(NULL, mapped_size(self), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (head == MAP_FAILED)
        return errno == EPERM ? ENOMEM : errno;
    ring->fd = fd;
    ring->head = head;
    mapped_in_all += mapped_size(self);
    return 0;
}

/* A thread may have ended meanwhile, and a processor may be off. */
static int open_events(struct perf_rings *self)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", self->pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return errno;
    int failure = 0;
    for (int32_t thread_id; failure == 0 && (thread_id = procfs_next_pid(tasks)) != 0;) {
        for (size_t processor = 0; failure == 0 && processor < self->processor_count; processor++) {
            failure = open_event(self, thread_id, processor);
            failure = failure == ESRCH || failure == ENODEV ? 0 : failure;
        }
    }
    closedir(tasks);
    return failure == 0 && self->event_count == 0 ? ENODEV : failure;
}

static void close_events(struct perf_rings *self)
{
    for (struct ring *ring = self->rings; ring < self->rings + self->processor_count; ring++) {
        if (!ring->head)
            continue;
        munmap(ring->head, mapped_size(self));
        mapped_in_all -= mapped_size(self);
        ring->head = NULL;
    }
    while (self->event_count > 0)
        close(self->events[--self->event_count]);
}

/* Before Linux 5.13 a child process inherits the events too, and its samples are passed over. */
static bool keep_to_threads(struct perf_event_attr *attributes, bool on)
{
#ifdef PERF_ATTR_SIZE_VER7
    const bool was_on = attributes->inherit_thread;
    attributes->inherit_thread = on;
    return was_on != on;
#else
    (void)attributes, (void)on;
    return false;
#endif
}

/* Returns whether there was less to ask for. */
static bool ask_for_less(struct perf_rings *self, int failure)
{
    if ((failure == EACCES || failure == EPERM) && !self->attributes.exclude_kernel) {
        self->attributes.exclude_kernel = true;
        return true;
    }
    if (failure == ENOMEM && self->ring_size > LEAST_RING) {
        self->ring_size /= 2;
        return true;
    }
    return failure == EINVAL && keep_to_threads(&self->attributes, false);
}

static void explain(int failure, struct error *error)
{
    const int64_t paranoid = procfs_number("/proc/sys/kernel", "perf_event_paranoid", "");
    if (failure == ENOMEM)
        error_set(error, "Running code has no stacks, as perf events may lock no more memory; raise 'ulimit -l'.");
    else if (failure == EMFILE)
        error_set(error, "Running code has no stacks, as its threads need too many perf events; raise 'ulimit -n'.");
    else if (failure == EACCES && paranoid > 2)
        error_set(error, "Running code has no stacks, as perf events are refused; "
                         "'sudo sysctl kernel.perf_event_paranoid=2' allows them.");
    else
        error_set(error,
                  "Running code has no stacks, as perf events are refused (%s); run llmtop as the program's user, and "
                  "allow perf_event_open in any seccomp filter or container.",
                  strerror(failure));
}

/* The kernel adds the rings to its count of the user's locked memory, against which it also checks the program's own
 * io_uring and MSG_ZEROCOPY. So they leave it half of the limit, as far as the least of them allow. */
static size_t choose_ring_size(size_t processor_count)
{
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    const size_t mapped = mapped_in_all;
    size_t size = mapped == 0 ? LARGEST_RING : LARGEST_RING / 2;
    while (size > LEAST_RING && mapped + size * processor_count > locked.rlim_cur / 2)
        size /= 2;
    return size;
}

struct perf_rings *perf_rings_open(int32_t pid, struct error *error)
{
    struct perf_rings *self = xalloc(1, sizeof *self);
    self->pid = pid;
    self->processor_count = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    self->rings = xalloc(self->processor_count, sizeof *self->rings);
    self->ring_size = choose_ring_size(self->processor_count);
    self->attributes = (struct perf_event_attr){
        .size = sizeof self->attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = PERF_PERIOD,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = MACHINE_PERF_REGISTERS,
        .sample_stack_user = STACK_COPY,
        .inherit = true,
        .exclude_hv = true,
        .mmap = true,
        .use_clockid = true,
        .clockid = CLOCK_BOOTTIME,
    };
    keep_to_threads(&self->attributes, true);
    for (int failure; (failure = open_events(self)) != 0;) {
        close_events(self);
        if (!ask_for_less(self, failure)) {
            explain(failure, error);
            perf_rings_close(self);
            return NULL;
        }
    }
    return self;
}

void perf_rings_close(struct perf_rings *self)
{
    if (!self)
        return;
    close_events(self);
    free(self->rings);
    free(self->events);
    free(self);
}

bool perf_rings_see_kernel(const struct perf_rings *self)
{
    return !self->attributes.exclude_kernel;
}

static void drain(const struct perf_rings *self, struct perf_event_mmap_page *ring, const struct perf_visitor *visitor)
{
    const struct perf_records records = {(const uint8_t *)ring + getpagesize(), self->ring_size, ring->data_tail,
                                         __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)};
    perf_records_visit(records, self->pid, visitor);
    __atomic_store_n(&ring->data_tail, records.head, __ATOMIC_RELEASE);
}

void perf_rings_drain(struct perf_rings *self, const struct perf_visitor *visitor)
{
    for (const struct ring *ring = self->rings; ring < self->rings + self->processor_count; ring++)
        if (ring->head)
            drain(self, ring->head, visitor);
}
