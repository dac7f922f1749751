/* What the name of a capture's file says: its group, its process and its start. Any thread. */
#ifndef CSV_READ_FILE_NAME_H
#define CSV_READ_FILE_NAME_H

#include "csv/read/cell.h"
#include "snapshot/snapshot.h"

/* A group that CSV holds, by its name in any letter case. */
bool csv_find_group(struct csv_cell cell, enum group_id *group);

/* The parts of a name such as LLMPlatform_Pid23989_2021.03.30-14.14.55.csv. Pointers lead into the path. */
struct csv_file_name {
    const char *base;
    const char *kind, *tail; /* what follows "LLM", and what follows the group's name; NULL in another name */
    enum group_id group;     /* Default unless it says otherwise */
    int32_t pid;             /* or 0 */
    int64_t time;            /* or UNAVAILABLE */
};

struct csv_file_name csv_file_name_of(const char *path);

#endif
