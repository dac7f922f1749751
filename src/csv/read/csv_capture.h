/* The files of one CSV capture, lined up row by row. A position is the number of a snapshot. One thread at a time. */
#ifndef CSV_READ_CSV_CAPTURE_H
#define CSV_READ_CSV_CAPTURE_H

#include "csv/read/row_index.h"

struct csv_member {
    struct packed_file *packed;
    uint32_t *nodes;    /* of its series */
    size_t first_value; /* its offset in a checkpoint's values */
    bool keeps_blanks;  /* a row of bare separators is a snapshot at which its group had no values */
    bool is_filled_in;  /* a short row shows every column, unless nearly all of the file would be made up so */
};

struct csv_capture {
    struct csv_member members[GROUP_COUNT]; /* the first is the file that was named */
    size_t member_count;
    int64_t interval; /* as in struct source_options */

    /* From csv_capture_index. */
    struct row_index index;
    size_t value_count;
    size_t first_position, end_position;
    const struct csv_member *timed; /* the member whose times count, or NULL */
    int32_t pid;
    int64_t start;
    bool peaks_sampled;
    uint32_t gaps;
    struct omissions omissions;
};

/* The member of that group's file in the engine's format, or NULL. */
const struct csv_member *csv_capture_member(const struct csv_capture *capture, enum group_id group);

/* Lines up the members, which must all have rows, and indexes their names. Call it again after adding a member. */
bool csv_capture_index(struct csv_capture *capture, struct error *error);
void csv_capture_free(struct csv_capture *capture);

static inline size_t csv_member_position(const struct csv_member *member, size_t record)
{
    const struct csv_record *at = &member->packed->records[record];
    return at->number + (member->keeps_blanks ? at->blanks : 0);
}

int64_t csv_capture_time(const struct csv_capture *capture, size_t position);

/* Says what was not seen, was skipped or does not line up. */
void csv_capture_warn(const struct csv_capture *capture, struct snapshot *snapshot);

#endif
