/* The names of tags, summary groups and the members of tag sets, and labels for all else. Ids are dense and last for
 * ever. Tags and labels may be registered before the tracker is on. Any thread; only a name that is new takes a lock.
 */
#ifndef TRACKER_NAMES_H
#define TRACKER_NAMES_H

#include "tracker/os/os.h"
#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>

struct name_text {
    const char *bytes;
    uint32_t length;
};

/* These give WIRE_ID_OTHER, and count a loss, past a limit. A path loses its empty components and gains its ancestors.
 * The first summary that a tag is given stays. */
uint32_t names_register_tag(const char *path, const char *summary);
uint32_t names_register_in_set(enum wire_set set, const char *name);
uint32_t names_register_asset(const char *name); /* in that set, for a demand, which shows it whether the set is on */
uint32_t names_register_thread(const char *name);
uint32_t names_register_label(const char *name);

/* The tag if it is one, and otherwise WIRE_ID_OTHER with a loss counted. */
uint32_t names_check_tag(uint32_t tag);

/* How many each table has beyond the reserved ids, by the section that mirrors it. */
INTERNAL _Atomic uint32_t names_added[WIRE_SECTION_COUNT];

static inline bool names_has_tag(uint32_t tag)
{
    return LIKELY(tag < WIRE_ID_FIRST + atomic_load_explicit(&names_added[WIRE_TAGS], memory_order_acquire)) &&
           LIKELY(tag != WIRE_ID_OUTSIDE);
}

bool names_has_in_set(enum wire_set set, uint32_t id);
bool names_has_label(uint32_t id);
uint32_t names_tag_count(void);
struct name_text names_label(uint32_t id);

/* The rest needs a published segment. These are safe in a signal handler. */
/* Whether the tag has that path or lies below it. Outside every scope the path is "Untagged". */
bool names_is_under(uint32_t tag, const char *path, size_t length);
uint32_t names_parent(uint32_t tag);
uint32_t names_summary(uint32_t tag);
uint32_t names_uses(uint32_t tag);
void names_note_use(uint32_t tag, enum wire_use use);

/* Brings a new segment up to date, and keeps it so. */
bool names_publish(void);
void names_after_fork(void);

#endif
