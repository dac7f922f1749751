/* One snapshot as the JSON of `llmtop dump --json`. Safe on any thread. */
#ifndef EXPORT_JSON_H
#define EXPORT_JSON_H

#include "segment/segment_reader.h"

#include <stdio.h>

struct demand_view;

/* `demands` may be NULL. */
bool json_report(FILE *out, const struct snapshot *snapshot, const struct mark *marks, size_t mark_count,
                 const struct demand_view *demands, struct error *error);

#endif
