/* What the two CSV formats share: which groups they hold, what their files are called, and how a name becomes a cell.
 * Uses libc alone. Any thread. */
#ifndef CSV_WRITE_CSV_COMMON_H
#define CSV_WRITE_CSV_COMMON_H

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "snapshot/snapshot.h"

#include <limits.h>

/* A folder's path leaves this much of PATH_MAX to the names in it. */
enum { CSV_FOLDER_SIZE = PATH_MAX - 128 };

/* The other groups only repeat or divide the rows of these. */
static inline bool csv_holds_group(enum group_id group)
{
    return group == GROUP_DEFAULT || group == GROUP_PLATFORM || group >= GROUP_FIRST_SET;
}

/* The snapshot's gaps that affect memory, which is all that these formats hold. */
uint32_t csv_gaps_of(const struct snapshot *snapshot);

/* Creates the folder with its parents, checks that it can be written, and gives its absolute path. */
bool csv_prepare_folder(char absolute[CSV_FOLDER_SIZE], const char *folder, struct error *error);

/* The part of a file's name that tells one capture from another. */
struct csv_stamp {
    int32_t pid;
    int64_t seconds; /* since the epoch */
};

/* Of the capture that begins with this snapshot. */
static inline struct csv_stamp csv_stamp_of(const struct snapshot *snapshot)
{
    return (struct csv_stamp){.pid = snapshot->pid, .seconds = snapshot->time / SECOND};
}

/* FOLDER/LLM<kind>_Pid23989_2021.03.30-14.14.55.csv, in local time. */
void csv_path(char path[PATH_MAX], const char *folder, const char *kind, struct csv_stamp stamp);

/* Adds safe text, with \xNN for each of `special`, for a space at either end, and for a first character that a
 * spreadsheet would take for the start of a formula. */
void csv_add_name(struct buffer *buffer, const char *name, const char *special);

#endif
