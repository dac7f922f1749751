/* Row names for the program's tags. A name that a built-in row has gets the suffix " (tag)". Safe on any thread. */
#ifndef SEGMENT_ROW_NAME_H
#define SEGMENT_ROW_NAME_H

#include "base/text.h"
#include "segment/heap/tag_names.h"
#include "snapshot/snapshot.h"

/* Each has its own built-in rows, which a program's name must not be taken for. */
enum row_family { FAMILY_HEAP, FAMILY_PLATFORM, FAMILY_EXTERNAL, FAMILY_SET };

#define ROW_NAME_EXTERNAL_PREFIX "External/"

enum {
    ROW_NAME_SIZE = sizeof ROW_NAME_EXTERNAL_PREFIX + sizeof BUILTIN_ROW_TAG_SUFFIX + TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)
};

/* Lasts as long as the snapshot. Different ids get different names. */
const char *row_name(struct snapshot *snapshot, enum row_family family, const struct tag_names *names,
                     const struct name_table *table, size_t id);

/* The same for FAMILY_SET, whose names are the same in every snapshot. Returns the length. */
size_t row_name_in_set(char name[ROW_NAME_SIZE], const struct tag_names *names, const struct name_table *table,
                       size_t id);

/* The row of the heap tag with that path, which is the program's own bytes. "Untagged" is the built-in row. */
const char *row_name_of_path(struct snapshot *snapshot, const char *path);

/* The reverse, in place, for a heap or platform tag. Returns the path's length. */
size_t row_name_to_path(char *name);

#endif
