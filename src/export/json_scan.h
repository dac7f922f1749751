/* A scan's tables in the form that `llmtop scan --json` prints. One thread at a time. */
#ifndef EXPORT_JSON_SCAN_H
#define EXPORT_JSON_SCAN_H

#include "export/json_build.h"
#include "snapshot/table.h"

json_t *json_scan(const struct tables *tables, int32_t pid);

#endif
