/* The host's side of the segment: the mapping, the growth of its sections, and the life of its file.
 *
 * The segment is a mirror. Every table has its master in private memory, so a forked child can publish the same again,
 * and no offset or count is ever taken from the file. A section is grown under the lock of the module that owns it. */
#ifndef TRACKER_SEGMENT_SEGMENT_H
#define TRACKER_SEGMENT_SEGMENT_H

#include "tracker/os/os.h"
#include "wire/folder.h"
#include "wire/layout.h"

struct segment_section {
    char *packed_items, *items; /* an index counts from the first if it is below `packed`, and else from the second */
    uint32_t packed, capacity, stride;
    size_t committed;    /* bytes, with those that are packed */
    int64_t retry_after; /* the folder was full: do not ask on every allocation */
};

struct segment {
    struct wire_header *header; /* NULL while there is none */
    size_t size;
    /* In a brief child, whose tables grow unmirrored: appending does nothing, and no item is written. */
    bool is_parents;
    struct segment_section sections[WIRE_SECTION_COUNT];
};

INTERNAL struct segment segment;

static inline void *segment_array_with(enum wire_section_id id, uint64_t index)
{
    const struct segment_section *section = &segment.sections[id];
    return index < section->packed ? section->packed_items : section->items;
}

/* One item: the next need not follow it in memory. */
#define SEGMENT_ITEM(type, section, index) ((type *)segment_array_with(section, index) + (index))

/* Gives later segments four times the room for stacks. It takes address space, which a program may limit at any time.
 */
void segment_expect_stacks(void);

/* Maps a new file, which readers do not see until segment_show. Both return 0 or an errno value, and on failure leave
 * no file. The mapping of a parent process is the caller's to drop. */
int segment_create(const char *folder, const struct wire_identity *identity);
int segment_show(void);
void segment_discard(void);
void segment_drop_inherited(const struct segment *inherited);

/* Makes room for `count` items. */
bool segment_reserve(enum wire_section_id section, uint32_t count);

/* Before a seccomp filter that will keep the sections from growing. */
void segment_commit_ahead(void);

/* Lets readers see that many. */
static inline void segment_set_count(enum wire_section_id section, uint32_t count)
{
    atomic_store_explicit(&segment.header->sections[section].count, count, memory_order_release);
}

/* Copies `count` items to that index, where room has been made. */
void segment_write(enum wire_section_id id, uint32_t index, const void *items, uint32_t count);

/* Makes room, copies the items, and lets readers see all up to their end. */
bool segment_append(enum wire_section_id section, uint32_t index, const void *items, uint32_t count);

/* Those bytes of the file, or NULL unless all are committed: the rest of the mapping faults. */
char *segment_committed_bytes(uint64_t offset, size_t size);

/* A bit for each tag set that is on, of those that can be switched. */
static inline uint32_t segment_sets(void)
{
    return segment.header->control.sets & ((1U << WIRE_SWITCHED_SET_COUNT) - 1);
}

/* The control block's first two words as one, which changes whenever a console changes how blocks are charged. */
static inline uint64_t segment_settings(void)
{
    typedef uint64_t __attribute__((may_alias)) two_words;
    return __atomic_load_n((const two_words *)(void *)&segment.header->control, __ATOMIC_RELAXED);
}

/* Whether this very process made the segment; a child of fork or vfork did not. */
bool segment_is_mine(void);

/* At a detach: removes the file, and leaves blank pages in its place for the calls that are still under way. Those
 * pages last until the next close. */
void segment_close(void);
bool segment_is_closed(void);

/* The program image is about to end: removes the file, or leaves it for `llmtop run`. Counting goes on.
 * segment_resume takes that back after a failed exec, and returns whether the segment had to be copied to a new file.
 * Both are safe in a signal handler. */
void segment_retire(enum wire_state state);
bool segment_resume(void);

#endif
