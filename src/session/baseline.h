/* A moment that later ones are compared with. A zeroed baseline is unset. One thread at a time. */
#ifndef SESSION_BASELINE_H
#define SESSION_BASELINE_H

#include "base/name_map.h"
#include "snapshot/row_values.h"

struct baseline {
    bool set;
    bool has_code; /* the moment knows its libraries and functions */
    struct snapshot moment;
    struct name_map rows[GROUP_COUNT];
};

bool baseline_set(struct baseline *baseline, const struct snapshot *snapshot);
void baseline_clear(struct baseline *baseline);

/* For when functions have come to be named otherwise, so that the two moments cannot be compared by them. */
void baseline_forget_code(struct baseline *baseline);

/* Fills in a row's figures, all but its rate. A row that has appeared since grew from nothing. Changes are unavailable
 * with no baseline, in a tag set that was off at the time, and for code if the moment has none. */
void baseline_compare(const struct baseline *baseline, enum group_id group, const struct row *row,
                      int64_t values[VALUE_COUNT]);

/* The bytes a second that a row of `moment` has allocated since the baseline, or, if that cannot tell, since the start.
 */
int64_t baseline_rate(const struct baseline *baseline, const struct snapshot *snapshot, enum group_id group,
                      const struct row *row);

#endif
