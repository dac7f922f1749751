#include "tracker/brief_child.h"

#include "base/clock.h"
#include "tracker/heap/heap.h"
#include "tracker/heap/inherited.h"
#include "tracker/names.h"
#include "tracker/os/threads.h"
#include "tracker/ranges.h"
#include "tracker/segment/losses.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define LONGEST_LIFE (100 * MILLISECOND)

enum {
    /* A program that forks a few times has all its children listed. */
    CHILDREN_TO_SEE_FIRST = 8,
    MOST_BRIEF_AT_ONCE = 16,
    /* Every call takes the slow path, so these cost about what a segment does. */
    MOST_CALLS = 20000,
    /* Of RSS, past its parent's peak. */
    MOST_GROWTH = 1 << 20,
};

static struct {
    int32_t pid; /* 0 once it has told its parent of its end, or need not */
    int64_t deadline, heap_at_start, parents_peak_rss;
    uint32_t calls;
    char parent_path[WIRE_PATH_SIZE];
} child;

static int64_t coarse_now(void)
{
    return clock_read(CLOCK_MONOTONIC_COARSE);
}

static bool take_place(_Atomic int32_t *places)
{
    for (int32_t known = *places; known > CHILDREN_TO_SEE_FIRST;)
        if (atomic_compare_exchange_weak(places, &known, known - 1))
            return true;
    return false;
}

static bool wants_place(const struct wire_header *header)
{
    return header->brief_places < CHILDREN_TO_SEE_FIRST + MOST_BRIEF_AT_ONCE;
}

static void give_place(struct wire_header *header)
{
    if (wants_place(header))
        header->brief_places++;
}

/* A write of the same value would copy a page that the children share. */
void brief_child_prepare(void)
{
    struct rusage usage;
    if (segment.header->brief_places > CHILDREN_TO_SEE_FIRST &&
        os_call(SYS_getrusage, RUSAGE_SELF, (long)&usage) == 0 &&
        child.parents_peak_rss != (int64_t)usage.ru_maxrss << 10)
        child.parents_peak_rss = (int64_t)usage.ru_maxrss << 10;
}

bool brief_child_has_grown(int64_t peak_rss)
{
    return peak_rss > child.parents_peak_rss + MOST_GROWTH;
}

/* Another allocator's mappings would have to be recorded, and with stacks every block counts. */
bool brief_child_begin(void)
{
    if (!inherited_is_within_peaks() || !os_is_single_threaded() || !heap_is_glibcs() ||
        segment.header->control.stacks_tag[0] || !take_place(&segment.header->brief_places))
        return false;
    child.pid = os_pid();
    child.deadline = coarse_now() + LONGEST_LIFE;
    child.calls = 0;
    segment.is_parents = true;
    losses_after_fork();
    names_after_fork();
    ranges_after_fork();
    return true;
}

bool brief_child_may_go_on(void)
{
    return inherited_is_within_peaks() && os_is_single_threaded() && ++child.calls < MOST_CALLS &&
           coarse_now() < child.deadline;
}

void brief_child_note_segment(const struct wire_header *parent, const char *folder)
{
    const int32_t pid = os_pid();
    if (child.pid != pid)
        child.deadline = coarse_now() + LONGEST_LIFE;
    child.pid = wants_place(parent) && inherited.growth <= WIRE_PENDING_LIMIT ? pid : 0;
    child.heap_at_start = segment.header->heap.total;
    wire_segment_path(child.parent_path, folder, parent->identity.pid, parent->identity.began);
    segment.header->brief_places = parent->brief_places;
}

/* To keep the parent's file mapped would be to keep its lock, which says that the parent is alive. */
static void tell_parent(void)
{
    const int fd = os_open(child.parent_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    struct wire_header *parent = os_call(SYS_lseek, fd, 0, SEEK_END) >= (long)sizeof *parent
                                     ? os_map_file(NULL, sizeof *parent, PROT_READ | PROT_WRITE, fd)
                                     : NULL;
    os_close(fd);
    if (!parent)
        return;
    give_place(parent);
    os_unmap(parent, sizeof *parent);
}

void brief_child_note_end(void)
{
    if (child.pid == 0 || child.pid != os_pid() || coarse_now() >= child.deadline)
        return;
    child.pid = 0;
    if (segment.is_parents)
        give_place(segment.header);
    else if (segment.header->heap.peak - child.heap_at_start <= WIRE_PENDING_LIMIT)
        tell_parent();
}
