/* A whole capture in brief: each row's first, last and peak. It is fed one snapshot at a time, oldest first, and its
 * memory does not grow with their number. A zeroed summary is empty. One thread at a time. */
#ifndef BUDGET_CAPTURE_SUMMARY_H
#define BUDGET_CAPTURE_SUMMARY_H

#include "base/name_map.h"
#include "base/text.h"
#include "budget/range_peaks.h"
#include "snapshot/format.h"
#include "snapshot/gap.h"

/* Values are in the row's quantity, and UNAVAILABLE if they were never measured. */
struct capture_summary_row {
    const char *name;
    int64_t first; /* the earliest that was measured; 0 for a row that appeared after its group did */
    int64_t last;  /* in the group's last snapshot; for a row that had gone by then, 0 or UNAVAILABLE */
    int64_t peak;
    int64_t peak_bound; /* the true peak is no higher; or UNAVAILABLE, where only a proven spike puts it in doubt */
    int64_t peak_time;  /* of the first snapshot that knew of the peak, which may itself lie between two snapshots */
    int64_t last_blocks;
    int64_t allocated; /* the highest estimate of the bytes that were ever allocated */
    struct range_trace trace;
    uint32_t parent; /* the index of an earlier row, or NO_PARENT */
    enum row_kind kind;
    enum builtin_row builtin;
    enum quantity quantity;
    bool peak_is_estimate, last_is_estimate;
    bool estimate; /* the peak or the last value is an estimate */
    bool derived;
    bool is_per_second;
    bool unknown_if_absent; /* a stat that is not zero_if_absent */
    bool sampled;           /* the peak is only the highest that was seen: the host did not count it */
};

struct capture_summary_group {
    struct capture_summary_row *rows; /* in order of appearance, so an index holds for good */
    size_t count, capacity;
    size_t snapshot_count; /* in which it was on */
    int64_t highest_sum;   /* of a tag set's rows, in any one of those snapshots */

    /* For each row of the group in the snapshot that was added last, its index here. */
    uint32_t *latest;
    size_t latest_count, latest_capacity;
    uint64_t rows_version; /* of that snapshot */
    struct name_map names;
    bool has_frames; /* of the stats, in any snapshot */
};

/* Of the frames that ended within a range, in the program image that began at `started`. */
struct range_frames {
    int64_t started;
    int64_t longest; /* UNAVAILABLE if there is none */
    int64_t hitches; /* that are still kept */
};

/* The groups of enum group_id, and then "stat", which has a row of kind TAG for each number in the tables. See
 * snapshot/stat_traits.h. A scan's tables go to "scan" instead: see budget/scan_rows.h. */
enum { CAPTURE_SUMMARY_STATS = GROUP_COUNT, CAPTURE_SUMMARY_SCAN, CAPTURE_SUMMARY_GROUPS };

struct capture_summary {
    /* Set these first, for a range: see budget/range_peaks.h. */
    bool begins_late;  /* it leaves out the program's start */
    int64_t early_end; /* the time of its last snapshot, if it leaves out the target's end; else 0 */
    struct range_frames frames;

    bool ends_in_exec; /* so it is owed no scan; set it at any time */
    int64_t scan_time; /* of the latest scan that was added */

    struct capture_summary_group groups[CAPTURE_SUMMARY_GROUPS];
    size_t snapshot_count;
    int64_t begin, end; /* the times of the first and the last */
    uint32_t gaps;      /* of any snapshot */
    struct gap_evidence evidence;
    struct omissions omissions;

    /* Rows of the heap in an earlier program image, whose last snapshot had no bounds, may have been this high. */
    int64_t earlier_heap;
    int64_t heap_before_range; /* its peak until then */

    int64_t reserved, reserved_when_measured; /* by the program's mappings: see budget/upper_bound.h */

    /* As of the last snapshot. */
    bool killed, peaks_sampled;
    bool has_bounds; /* for its functions */
    int64_t started;
    int64_t longest_lost_frame; /* see stat_longest_lost_frame */
    int32_t pid;
    char program[256];
};

/* Whether the host keeps the row's true peak. */
bool capture_summary_peak_is_counted(enum group_id group, const struct row *row);

void capture_summary_add(struct capture_summary *summary, const struct snapshot *snapshot);

/* Whether the bound proves the peak, as exactly as the host counts any. */
bool capture_summary_bound_is_tight(const struct capture_summary_row *row);

/* Leaves it empty. */
void capture_summary_free(struct capture_summary *summary);

/* NULL if there is none. The pointer holds until the next capture_summary_add. */
const struct capture_summary_row *capture_summary_find(const struct capture_summary *summary, size_t group,
                                                       const char *name);
const struct capture_summary_row *capture_summary_builtin(const struct capture_summary *summary, size_t group,
                                                          enum builtin_row id);

/* Whether another summary's row counts as 0 in this one, which lacks it. A built-in row may just be unknown. */
bool capture_summary_absence_is_zero(const struct capture_summary *summary, size_t group,
                                     const struct capture_summary_row *row);

const char *capture_summary_group_name(size_t group);

/* In any letter case. */
bool capture_summary_find_group(const char *name, size_t length, size_t *group);

/* "default, summary, platform, ...", for a message. */
struct text capture_summary_group_list(void);

#endif
