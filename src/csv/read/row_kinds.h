/* What CSV leaves out and a name must tell: a row's kind, and the engine's summary groups. Any thread. */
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

/* The summary group of an engine tag, or NULL if the tag goes with its parent or stands alone. */
const char *csv_engine_summary(const char *name);

/* The built-in row or engine's tag that the cell spells in some letter case, or NULL. */
const char *csv_known_name(struct csv_cell cell);

#endif
