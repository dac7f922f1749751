/* What a stat, which is a number in a table, means over a whole capture. A recording keeps only the names of tables,
 * rows and columns, so the traits are looked up by name, and nowhere but here. A table with none listed holds readings
 * that rest on the timed scopes. Safe on any thread. */
#ifndef SNAPSHOT_STAT_TRAITS_H
#define SNAPSHOT_STAT_TRAITS_H

#include "snapshot/gap.h"

struct stat_traits {
    const char *prefix;    /* of the names of the stats that have these traits */
    enum row_class class;  /* which gaps can make it too low */
    bool zero_if_absent;   /* its table lists only what ran in the window */
    bool is_longest_frame; /* so its peak is stat_longest_frame */
};

/* "TABLE/ROW.COLUMN", or "TABLE/SUBJECT/ROW.COLUMN". */
void stat_name(char *name, size_t size, const struct table_row *row, size_t column);

/* For any name or glob; never NULL. */
const struct stat_traits *stat_traits_of(const char *name);

/* The longest frame of the whole run, which may lie before every window that is still kept; or NULL. */
const struct table_cell *stat_longest_frame(const struct tables *tables);

/* The most that a lost frame can have taken; UNAVAILABLE if hitches were lost too. */
int64_t stat_longest_lost_frame(const struct tables *tables);

#endif
