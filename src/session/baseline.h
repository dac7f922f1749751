/* A snapshot that later ones are compared with. A zeroed baseline is unset. One thread at a time. */
#ifndef SESSION_BASELINE_H
#define SESSION_BASELINE_H

#include "base/name_map.h"
#include "snapshot/row_values.h"

struct baseline {
    bool set;
    bool has_code; /* the snapshot knows its libraries and functions */
    struct snapshot snapshot;
    struct name_map rows[GROUP_COUNT];
};

void baseline_set(struct baseline *baseline, const struct snapshot *snapshot);

/* The same for baseline_rates alone. It leaves out the largest parts, which have no rates. */
void baseline_set_for_rates(struct baseline *baseline, const struct snapshot *snapshot);

void baseline_clear(struct baseline *baseline);

/* Call it when the wrappers change: functions then have other names, and cannot be compared. */
void baseline_forget_code(struct baseline *baseline);

/* Fills in a row's values, all but its rates, calls, budget and resident bytes. A row that has appeared since grew from
 * nothing. Changes are unavailable with no baseline, in a tag set that was off at the time, and for code if the
 * baseline has none. `likely` is a guess at the row's index in the baseline. */
void baseline_compare(const struct baseline *baseline, enum group_id group, const struct row *row, size_t likely,
                      int64_t values[VALUE_COUNT]);

/* Fills in the bytes and the calls that a row allocates in a second: since the baseline if that is known, else since
 * the process started. */
void baseline_rates(const struct baseline *baseline, const struct snapshot *snapshot, enum group_id group,
                    const struct row *row, int64_t values[VALUE_COUNT]);

#endif
