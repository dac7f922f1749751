/* Rows of kind PART, into which a measured row opens: libraries, files, platform tags and causes. One thread at a time.
 */
#ifndef SNAPSHOT_PARTS_H
#define SNAPSHOT_PARTS_H

#include "snapshot/snapshot.h"

/* Whether the name is that of a part of the built-in row, at any depth. */
bool parts_belongs_to(const char *name, enum builtin_row whole);

/* Appends "PARENT/label" to the group, with no values. NULL when out of memory. */
struct row *parts_add(struct snapshot *snapshot, enum group_id group, uint32_t parent, const char *label);

/* Repeats Platform's tags under Default's Mappings. Call it again when those have changed. */
void parts_mirror_mappings(struct snapshot *snapshot);

/* Whether that row of Platform, if it has usages, is under External. */
static inline bool parts_is_external(const struct snapshot *snapshot, uint32_t row)
{
    const struct group *platform = &snapshot->groups[GROUP_PLATFORM];
    return row < platform->count && platform->rows[row].kind == ROW_INFO;
}

/* Whether the usages of that row of Platform tell who mapped a file of MMIO, or who made external memory. They are no
 * part of Mappings, and so of none of its sets or profiles. */
static inline bool parts_is_outside_mappings(const struct snapshot *snapshot, uint32_t row)
{
    const struct group *platform = &snapshot->groups[GROUP_PLATFORM];
    return row < platform->count && (platform->rows[row].kind == ROW_PART || parts_is_external(snapshot, row));
}

static inline bool function_usage_is_outside_mappings(const struct snapshot *snapshot,
                                                      const struct function_usage *usage)
{
    return usage->mapping && parts_is_outside_mappings(snapshot, usage->row);
}

#endif
