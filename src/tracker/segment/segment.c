#include "tracker/segment/segment.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "tracker/memory/pages.h"
#include "tracker/os/lock.h"
#include "tracker/ranges.h"
#include "tracker/segment/folder.h"
#include "tracker/segment/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct segment segment;

/* Static, because a hook may have little stack. */
SPARSE static struct {
    char folder[WIRE_FOLDER_SIZE];
    char shown[WIRE_PATH_SIZE], unfinished[WIRE_PATH_SIZE];
} paths;

static struct {
    struct wire_identity identity;
    struct segment_plan plan;
    uint32_t wanted[WIRE_SECTION_COUNT]; /* the most items that were asked for, here or before a fork */
    bool expects_stacks;
    atomic_bool removed;
    struct {
        void *header;
        size_t size;
    } closed;
    struct lock growth; /* taken with signals blocked, since a handler may map memory or exec */
} file;

/* A file that grows past RLIMIT_FSIZE raises SIGXFSZ, and address space that we take is lost to the program. */
static uint64_t size_limit(void)
{
    struct rlimit file_size = {RLIM_INFINITY, 0}, address_space = {RLIM_INFINITY, 0};
    getrlimit(RLIMIT_FSIZE, &file_size);
    getrlimit(RLIMIT_AS, &address_space);
    const uint64_t share = address_space.rlim_cur < SIZE_MAX ? address_space.rlim_cur / 16 : SIZE_MAX / 128;
    return file_size.rlim_cur < share ? file_size.rlim_cur : share;
}

/* Returns a locked descriptor, or a negated errno value. */
static int create_file(size_t size, uint64_t limit)
{
    if (size > limit)
        return -EFBIG;
    wire_segment_path(paths.shown, paths.folder, file.identity.pid, file.identity.began);
    const size_t length = strlen(paths.shown);
    memcpy(paths.unfinished, paths.shown, length);
    memcpy(paths.unfinished + length, WIRE_UNFINISHED_SUFFIX, sizeof WIRE_UNFINISHED_SUFFIX);

    const int fd = os_open(paths.unfinished, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    int result = os_flock(fd, LOCK_SH);
    if (result == 0)
        result = os_set_size(fd, size);
    if (result == 0)
        return fd;
    os_close(fd);
    segment_discard();
    return result;
}

static void lay_out(struct wire_header *header)
{
    memcpy(header->magic, WIRE_MAGIC, sizeof header->magic);
    header->version = WIRE_VERSION;
    header->identity = file.identity;
    memcpy(header->sections, file.plan.sections, sizeof file.plan.sections);
    for (uint32_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        const struct wire_section *section = &file.plan.sections[id];
        segment.sections[id] =
            (struct segment_section){.items = (char *)header + section->offset,
                                     .packed_items = (char *)header + wire_packed_offset(file.plan.sections, id),
                                     .packed = section->packed,
                                     .capacity = section->capacity,
                                     .stride = section->stride,
                                     .committed = (size_t)section->packed * section->stride};
    }
    segment.sections[WIRE_READING].committed = os_page_size();
    segment.size = file.plan.size;
    segment.header = header;
}

void segment_expect_stacks(void)
{
    file.expects_stacks = true;
}

int segment_create(const char *folder, const struct wire_identity *identity)
{
    memcpy(paths.folder, folder, strlen(folder) + 1);
    file.identity = *identity;
    file.removed = false;
    lock_after_fork(&file.growth);

    for (enum wire_section_id id = 0; id < WIRE_SECTION_COUNT; id++)
        if (!plan_is_inherited(id))
            file.wanted[id] = 0;
    const uint64_t limit = size_limit();
    plan_segment(&file.plan, file.wanted, file.expects_stacks, limit);
    const size_t size = file.plan.size;
    const int fd = create_file(size, limit);
    if (fd < 0)
        return -fd;
    /* Holes stay PROT_NONE, or mlockall and core dumps would fill them. The lock outlives the descriptor. */
    struct wire_header *header = os_map_file(NULL, size, PROT_NONE, fd);
    os_close(fd);

    const int result = header ? os_commit(header, file.plan.first_part) : -ENOMEM;
    if (result == 0) {
        lay_out(header);
        return 0;
    }
    if (header)
        os_unmap(header, size);
    segment_discard();
    return -result;
}

int segment_show(void)
{
    const int result = os_rename(paths.unfinished, paths.shown);
    if (result < 0)
        segment_discard();
    return -result;
}

void segment_discard(void)
{
    os_unlink(paths.unfinished);
}

/* A scope reads its group's switch before it checks that the tracker is on, so another thread may be about to read it.
 */
void segment_drop_inherited(const struct segment *inherited)
{
    const struct segment_section *switches = &inherited->sections[WIRE_STAT_GROUPS];
    char *start = (char *)inherited->header, *after = switches->items + switches->committed;
    if (ranges_are_interrupted()) {
        os_blank(start, inherited->size);
        return;
    }
    if (switches->committed > 0)
        os_blank(switches->items, switches->committed);
    os_unmap(start, (size_t)(switches->items - start));
    os_unmap(after, (size_t)(start + inherited->size - after));
}

static size_t packed_size(const struct segment_section *section)
{
    return (size_t)section->packed * section->stride;
}

/* Where the committed pages at `items` end, which may be before the first. */
static size_t end_of_pages(const struct segment_section *section)
{
    return section->committed & ~(os_page_size() - 1);
}

static bool commit(struct segment_section *section, size_t size)
{
    const size_t end = os_whole_pages(size);
    if (lock_is_mine(&file.growth))
        return false; /* a signal handler that seccomp kept us from blocking */
    const uint64_t signals = os_block_signals();
    lock_take(&file.growth);
    const size_t start = end_of_pages(section);
    if (size > section->committed && os_commit(section->items + start, end - start) == 0)
        section->committed = end;
    lock_drop(&file.growth);
    os_restore_signals(signals);
    return section->committed >= size;
}

bool segment_reserve(enum wire_section_id id, uint32_t count)
{
    struct segment_section *section = &segment.sections[id];
    if (count > section->capacity)
        return false;
    if (count > file.wanted[id])
        file.wanted[id] = count;
    if ((size_t)count * section->stride <= section->committed || segment.is_parents)
        return true;
    if (section->retry_after && clock_now() < section->retry_after)
        return false;
    const uint32_t ahead = file.wanted[id] <= section->capacity && plan_is_inherited(id) ? file.wanted[id] : count;
    const bool grown = commit(section, (size_t)ahead * section->stride);
    if (!grown)
        section->retry_after = clock_now() + SECOND;
    return grown;
}

/* The main ring gets all of its room, since it wraps only at its end. */
void segment_commit_ahead(void)
{
    enum { HEADROOM = 128 << 10 };
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        struct segment_section *section = &segment.sections[id];
        const size_t whole = (size_t)section->capacity * section->stride, wanted = section->committed + HEADROOM;
        const bool tracks_memory = id < WIRE_LABELS || id == WIRE_HEAP_ADDRESSES || id >= WIRE_CODE_GAUGES;
        if (tracks_memory || section->committed > 0)
            commit(section, id == WIRE_RING || wanted > whole ? whole : wanted);
    }
}

void segment_write(enum wire_section_id id, uint32_t index, const void *items, uint32_t count)
{
    const struct segment_section *section = &segment.sections[id];
    const size_t at = (size_t)index * section->stride, size = (size_t)count * section->stride;
    const size_t packed =
        index < section->packed ? (size_t)smaller(count, section->packed - index) * section->stride : 0;
    if (packed > 0)
        memcpy(section->packed_items + at, items, packed);
    if (size > packed)
        memcpy(section->items + at + packed, (const char *)items + packed, size - packed);
}

bool segment_append(enum wire_section_id id, uint32_t index, const void *items, uint32_t count)
{
    if (!segment_reserve(id, index + count))
        return false;
    if (!segment.is_parents) {
        segment_write(id, index, items, count);
        segment_set_count(id, index + count);
    }
    return true;
}

/* Committed bytes of the file. */
struct extent {
    size_t offset, size;
};

static struct extent unpacked_extent(const struct segment_section *section)
{
    return (struct extent){(size_t)(section->items - (char *)segment.header) + packed_size(section),
                           section->committed - packed_size(section)};
}

static bool extent_holds(struct extent extent, uint64_t offset, size_t size)
{
    return offset - extent.offset <= extent.size && size <= extent.size - (offset - extent.offset);
}

char *segment_committed_bytes(uint64_t offset, size_t size)
{
    bool inside = extent_holds((struct extent){0, file.plan.first_part}, offset, size);
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++)
        inside |= extent_holds(unpacked_extent(&segment.sections[id]), offset, size);
    return inside ? (char *)segment.header + offset : NULL;
}

bool segment_is_mine(void)
{
    return segment.header && file.identity.pid == os_pid();
}

void segment_retire(enum wire_state state)
{
    segment.header->ended = clock_now();
    segment.header->state = state;
    /* Where seccomp keeps it from asking, the file stays for a run or the next sweep. */
    if (seccomp_allows_files() && !folder_run_collects(file.identity.run)) {
        os_unlink(paths.shown);
        file.removed = true;
    }
}

void segment_close(void)
{
    segment_retire(WIRE_DETACHED);
    file.identity.pid = 0;
    os_blank(segment.header, segment.size);
    ranges_add(segment.header, segment.size, WIRE_OWNER_TRACKER, WIRE_PART_TABLES);
    if (file.closed.header)
        pages_free(file.closed.header, file.closed.size);
    file.closed.header = segment.header;
    file.closed.size = segment.size;
}

bool segment_is_closed(void)
{
    return !segment.header || file.identity.pid == 0;
}

static bool copy_into(int fd)
{
    const char *base = (const char *)segment.header;
    bool copied = os_write_at(fd, base, file.plan.first_part, 0) == 0;
    for (size_t id = 0; copied && id < WIRE_SECTION_COUNT; id++) {
        const struct extent extent = unpacked_extent(&segment.sections[id]);
        copied = os_write_at(fd, base + extent.offset, extent.size, extent.offset) == 0;
    }
    return copied;
}

static void forbid_holes(void)
{
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        const struct segment_section *section = &segment.sections[id];
        const size_t start = packed_size(section) & ~(os_page_size() - 1), end = end_of_pages(section);
        os_forbid(section->items, start);
        os_forbid(section->items + end, os_whole_pages((size_t)section->capacity * section->stride) - end);
    }
}

/* A file cannot get its name back, so a copy takes its place, one nanosecond younger: a console that watches the old
 * file then follows as it would through an exec. */
static bool move_to_new_file(void)
{
    file.identity.began++;
    file.identity.began_wall++;
    const int fd = create_file(segment.size, size_limit());
    if (fd < 0)
        return false;
    const bool moved = copy_into(fd) && os_map_file(segment.header, segment.size, PROT_READ | PROT_WRITE, fd);
    os_close(fd);
    if (!moved) {
        segment_discard();
        return false;
    }
    forbid_holes();
    segment.header->identity = file.identity;
    segment.header->state = WIRE_RUNNING;
    segment_show();
    return true;
}

bool segment_resume(void)
{
    const uint64_t signals = os_block_signals();
    lock_take(&file.growth);
    const bool moved = atomic_exchange(&file.removed, false) && move_to_new_file();
    lock_drop(&file.growth);
    os_restore_signals(signals);
    segment.header->state = WIRE_RUNNING;
    return moved;
}
