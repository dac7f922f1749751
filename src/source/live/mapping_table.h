/* A process's mappings by name, as a table: all that can be said of its memory without the tracker or a scan. One
 * thread at a time. */
#ifndef SOURCE_LIVE_MAPPING_TABLE_H
#define SOURCE_LIVE_MAPPING_TABLE_H

#include "proc/smaps.h"
#include "snapshot/table.h"

void mapping_table_add(struct tables *tables, const struct smaps *smaps);

#endif
