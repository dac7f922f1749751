#include "tracker/segment/segment.h"

#include "base/clock.h"
#include "tracker/os/lock.h"
#include "tracker/segment/folder.h"
#include "wire/assets.h"
#include "wire/ring.h"
#include "wire/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ALL_SUMMARIES = WIRE_ID_FIRST + 2 * WIRE_MAX_TAGS, /* each tag may start in one group and then name another */
    ALL_SET_NAMES = WIRE_ID_FIRST + WIRE_MAX_SET_NAMES,
    ALL_THREAD_NAMES = WIRE_ID_FIRST + 16384,
    ALL_TEXT = (WIRE_ALL_TAGS + ALL_SUMMARIES + WIRE_SET_COUNT * ALL_SET_NAMES) * WIRE_MAX_NAME +
               ALL_THREAD_NAMES * OS_THREAD_NAME_SIZE,
    MAX_HALVINGS = 8,
};

/* In full this is a sparse file of 174 MiB. Under a tight limit on file size or address space, elastic sections shrink.
 */
static const struct {
    uint32_t stride, capacity;
    bool elastic;
} plans[WIRE_SECTION_COUNT] = {
    [WIRE_STRINGS] = {1, ALL_TEXT, true},
    [WIRE_TAGS] = {sizeof(struct wire_tag), WIRE_ALL_TAGS, false},
    [WIRE_SUMMARIES] = {sizeof(struct wire_name), ALL_SUMMARIES, false},
    [WIRE_ACCOUNTS] = {sizeof(struct wire_account), 1 << 19, true},
    [WIRE_THREADS] = {sizeof(struct wire_thread), 4096, true},
    [WIRE_RANGES] = {sizeof(struct wire_range), 1 << 18, true},
    [WIRE_READING] = {1, WIRE_READING_ROOM(WIRE_ALL_TAGS), false},
    [WIRE_RING] = {1, 1 << 20, true},
    [WIRE_MODULES] = {sizeof(struct wire_module), 4096, true},
    [WIRE_SITES] = {sizeof(struct wire_site), 1 << 17, true},
    [WIRE_STACKS] = {sizeof(struct wire_stack), 1 << 17, true},
    [WIRE_FRAMES] = {sizeof(uint32_t), 1 << 21, true},
    [WIRE_THREAD_NAMES] = {sizeof(struct wire_name), ALL_THREAD_NAMES, true},
    [WIRE_SET_SECTION + WIRE_SET_ASSETS] = {sizeof(struct wire_name), ALL_SET_NAMES, true},
    [WIRE_SET_SECTION + WIRE_SET_ASSET_CLASSES] = {sizeof(struct wire_name), ALL_SET_NAMES, true},
    [WIRE_LABELS] = {sizeof(struct wire_name), WIRE_ID_FIRST + WIRE_MAX_LABELS, true},
    [WIRE_STAT_GROUPS] = {sizeof(struct wire_stat_group), WIRE_MAX_STAT_GROUPS, false},
    [WIRE_STATS] = {sizeof(struct wire_stat), WIRE_MAX_STATS, true},
    [WIRE_PATHS] = {sizeof(struct wire_path), WIRE_MAX_PATHS, true},
    [WIRE_TRACKS] = {sizeof(struct wire_track), WIRE_MAX_TRACKS, true},
    [WIRE_NODES] = {sizeof(struct wire_node), WIRE_MAX_NODES, true},
    [WIRE_SPANS] = {sizeof(struct wire_span_block), WIRE_SPAN_BLOCKS, true},
    [WIRE_DEMANDS] = {sizeof(struct wire_demand), WIRE_MAX_DEMANDS, true},
    [WIRE_WORLDS] = {sizeof(struct wire_world), WIRE_MAX_WORLDS, true},
    [WIRE_FRAME_RING] = {1, 1 << 20, true},
    [WIRE_HITCH_RING] = {1, 1 << 20, true},
    [WIRE_WORLD_RING] = {1, 1 << 20, true},
    [WIRE_SYMBOLS] = {1, 1 << 21, true},
    [WIRE_HEAP_ADDRESSES] = {sizeof(uint64_t), 1 << 17, true},
};

struct segment segment;

/* Static, because a hook may have little stack. */
static struct {
    char folder[WIRE_FOLDER_SIZE];
    char path[WIRE_PATH_SIZE], unfinished_path[WIRE_PATH_SIZE];
    struct wire_identity identity;
    atomic_bool removed;
    struct lock growth; /* taken with signals blocked, since a handler may map memory or exec */
} file;

static uint32_t planned_capacity(size_t section, unsigned halvings)
{
    return plans[section].capacity >> (plans[section].elastic ? halvings : 0);
}

/* Where that section starts; for WIRE_SECTION_COUNT, the size of the file. */
static size_t planned_offset(size_t section, unsigned halvings)
{
    size_t offset = os_whole_pages(sizeof(struct wire_header));
    for (size_t before = 0; before < section; before++)
        offset += os_whole_pages((size_t)plans[before].stride * planned_capacity(before, halvings));
    return offset;
}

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
static int create_file(size_t size)
{
    if (size > size_limit())
        return -EFBIG;
    wire_segment_path(file.path, file.folder, file.identity.pid, file.identity.began);
    const size_t length = strlen(file.path);
    memcpy(file.unfinished_path, file.path, length);
    memcpy(file.unfinished_path + length, WIRE_UNFINISHED_SUFFIX, sizeof WIRE_UNFINISHED_SUFFIX);

    const int fd = os_open(file.unfinished_path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW);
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

static void lay_out(struct wire_header *header, unsigned halvings)
{
    memcpy(header->magic, WIRE_MAGIC, sizeof header->magic);
    header->version = WIRE_VERSION;
    header->identity = file.identity;
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        struct wire_section *section = &header->sections[id];
        section->offset = planned_offset(id, halvings);
        section->stride = plans[id].stride;
        section->capacity = planned_capacity(id, halvings);
        segment.sections[id] =
            (struct segment_section){.items = (char *)header + section->offset, .capacity = section->capacity};
    }
    segment.size = planned_offset(WIRE_SECTION_COUNT, halvings);
    segment.header = header;
}

int segment_create(const char *folder, const struct wire_identity *identity)
{
    memcpy(file.folder, folder, strlen(folder) + 1);
    file.identity = *identity;
    file.removed = false;
    lock_after_fork(&file.growth);

    unsigned halvings = 0;
    while (halvings < MAX_HALVINGS && planned_offset(WIRE_SECTION_COUNT, halvings) > size_limit())
        halvings++;
    const size_t size = planned_offset(WIRE_SECTION_COUNT, halvings);
    const int fd = create_file(size);
    if (fd < 0)
        return -fd;
    /* Holes stay PROT_NONE, or mlockall and core dumps would fill them. The lock outlives the descriptor. */
    struct wire_header *header = os_map_file(NULL, size, PROT_NONE, fd);
    os_close(fd);

    const int result = header ? os_commit(header, os_whole_pages(sizeof *header)) : -ENOMEM;
    if (result == 0) {
        lay_out(header, halvings);
        return 0;
    }
    if (header)
        os_unmap(header, size);
    segment_discard();
    return -result;
}

int segment_show(void)
{
    const int result = os_rename(file.unfinished_path, file.path);
    if (result < 0)
        segment_discard();
    return -result;
}

void segment_discard(void)
{
    os_unlink(file.unfinished_path);
}

/* A scope reads its group's switch before it checks that the tracker is on, so another thread may be about to read it.
 */
void segment_drop_inherited(const struct segment *inherited)
{
    const struct segment_section *switches = &inherited->sections[WIRE_STAT_GROUPS];
    char *start = (char *)inherited->header, *after = switches->items + switches->committed;
    if (switches->committed > 0)
        os_blank(switches->items, switches->committed);
    os_unmap(start, (size_t)(switches->items - start));
    os_unmap(after, (size_t)(start + inherited->size - after));
}

static bool commit(struct segment_section *section, size_t size)
{
    const size_t end = os_whole_pages(size);
    if (lock_is_mine(&file.growth))
        return false; /* a signal handler that seccomp kept us from blocking */
    const uint64_t signals = os_block_signals();
    lock_take(&file.growth);
    if (end > section->committed && os_commit(section->items + section->committed, end - section->committed) == 0)
        section->committed = end;
    lock_drop(&file.growth);
    os_restore_signals(signals);
    return section->committed >= end;
}

bool segment_reserve(enum wire_section_id id, uint32_t count)
{
    struct segment_section *section = &segment.sections[id];
    const size_t needed = (size_t)count * plans[id].stride;
    if (count > section->capacity)
        return false;
    if (needed <= section->committed)
        return true;
    if (section->retry_after && clock_now() < section->retry_after)
        return false;
    const bool grown = commit(section, needed);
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
        const size_t whole = (size_t)section->capacity * plans[id].stride, wanted = section->committed + HEADROOM;
        const bool tracks_memory = id < WIRE_LABELS || id == WIRE_HEAP_ADDRESSES;
        if (tracks_memory || section->committed > 0)
            commit(section, id == WIRE_RING || wanted > whole ? whole : wanted);
    }
}

bool segment_append(enum wire_section_id id, uint32_t index, const void *items, uint32_t count)
{
    if (!segment_reserve(id, index + count))
        return false;
    if (count > 0)
        memcpy(segment.sections[id].items + (size_t)index * plans[id].stride, items, (size_t)count * plans[id].stride);
    segment_set_count(id, index + count);
    return true;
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
        os_unlink(file.path);
        file.removed = true;
    }
}

static bool copy_into(int fd)
{
    const char *base = (const char *)segment.header;
    bool copied = os_write_at(fd, base, sizeof *segment.header, 0) == 0;
    for (size_t id = 0; copied && id < WIRE_SECTION_COUNT; id++) {
        const struct segment_section *section = &segment.sections[id];
        copied = os_write_at(fd, section->items, section->committed, (size_t)(section->items - base)) == 0;
    }
    return copied;
}

static void forbid_holes(void)
{
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        const struct segment_section *section = &segment.sections[id];
        os_forbid(section->items + section->committed,
                  os_whole_pages((size_t)section->capacity * plans[id].stride) - section->committed);
    }
}

/* A file cannot get its name back, so a copy takes its place, one nanosecond younger: a console that watches the old
 * file then follows as it would through an exec. */
static bool move_to_new_file(void)
{
    file.identity.began++;
    file.identity.began_wall++;
    const int fd = create_file(segment.size);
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
