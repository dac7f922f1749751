/* A scan's result as tables, which travel in a snapshot like any others. Every output reads these, so a recording of a
 * scan tells as much as the scan did. One thread at a time.
 *
 *     scan                the totals, with the verdict as its caption
 *     scan_time           when it was taken, and how long it and the pause took
 *     scan_leaks          each tier of lost blocks, then functions, their lines and stacks, and the stacks' frames
 *     scan_leaks_tags     each tier by tag, where there are tags
 *     scan_holders        what only each root keeps alive, as a tree
 *     scan_holders_paths  each function's reachable blocks, with a path from a root
 *     scan_types          C++ classes
 *     scan_unused         what the allocator keeps resident beyond the blocks
 */
#ifndef SCAN_TABLES_SCAN_TABLES_H
#define SCAN_TABLES_SCAN_TABLES_H

#include "snapshot/snapshot.h"

#define SCAN_STEM "scan"
#define SCAN_TIME "scan_time"
#define SCAN_LEAKS "scan_leaks"
#define SCAN_LEAKS_TAGS "scan_leaks_tags"
#define SCAN_HOLDERS "scan_holders"
#define SCAN_PATHS "scan_holders_paths"
#define SCAN_TYPES "scan_types"
#define SCAN_UNUSED "scan_unused"

/* Rows */
#define SCAN_UNREACHABLE "Unreachable"
#define SCAN_POSSIBLY "PossiblyUnreachable"
#define SCAN_REACHABLE "Reachable"
#define SCAN_OMITTED "Omitted" /* has no value; among the totals if older blocks could not be listed */
#define SCAN_OTHERS "(others)"

/* The first columns of all but scan_time. The change is since the scan before, and blank if there was none. */
enum { SCAN_BYTES, SCAN_BLOCKS, SCAN_CHANGE, SCAN_COMMON_COLUMNS };

#define SCAN_COLUMNS(bytes_title)                                                      \
    [SCAN_BYTES] = {"bytes", bytes_title, TABLE_BYTES, .importance = 5, .sums = true}, \
    [SCAN_BLOCKS] = {"blocks", "BLOCKS", TABLE_COUNT, .importance = 2, .sums = true},  \
    [SCAN_CHANGE] = {"change", "CHANGE", TABLE_BYTES, .importance = 4, .sums = true}

struct origin_names;
struct scan;

void scan_tables_add(struct tables *tables, const struct scan *scan, struct origin_names *names);

/* Fills in the changes, and marks what has grown. `earlier` may hold other tables too. */
void scan_tables_compare(struct tables *tables, const struct tables *earlier);

/* The rest is for readers. The tables may come from a file, so they assume no table, row or column. */

static inline const struct table *scan_table(const struct tables *tables, const char *name)
{
    return tables_find(tables, name, "");
}

/* UNAVAILABLE and "" for what is not there, which may be the row itself. */
int64_t scan_value(const struct table_row *row, const char *column);
const char *scan_text(const struct table_row *row, const char *column);

/* A value of scan_time: "Time", "Pause" or "Duration". */
int64_t scan_time(const struct tables *tables, const char *row);

/* The next row under `parent`, or at the top if that is NULL. `after` is NULL for the first. */
const struct table_row *scan_next_child(const struct table *table, const struct table_row *parent,
                                        const struct table_row *after);

#endif
