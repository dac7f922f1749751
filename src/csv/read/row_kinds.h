/* What CSV leaves out and a name must tell: a row's kind, the engine's summary groups, and what a file holds. Safe on
 * any thread. */
#ifndef CSV_READ_ROW_KINDS_H
#define CSV_READ_ROW_KINDS_H

#include "csv/read/cell.h"
#include "snapshot/snapshot.h"

/* The built-in rows that only some captures have. In any other capture their names are free for tags. */
struct csv_dialect {
    bool from_engine; /* whose Default file holds rows that llmtop keeps in Platform */
    bool from_android;
};

/* Of a top-level row. */
enum row_kind csv_row_kind(enum group_id group, const char *name, struct csv_dialect dialect);

/* The summary group of one of the engine's tags, or NULL for one that goes with its parent or stands alone. */
const char *csv_engine_summary(const char *name);

/* The built-in row or engine's tag that the cell spells in some letter case, or NULL. */
const char *csv_known_name(struct csv_cell cell);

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
