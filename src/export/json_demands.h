/* The demands in the JSON of `llmtop dump --json`. Safe on any thread. */
#ifndef EXPORT_JSON_DEMANDS_H
#define EXPORT_JSON_DEMANDS_H

#include "assets/demand_status.h"

#include <stdio.h>

/* Appends the key "demands" to an open object, with a demand on each line, the most urgent first. They are streamed, as
 * jansson's trees take many times their memory. The list must not be empty. Returns 0 or an errno value. */
int json_write_demands(FILE *out, const struct demand_view *view);

#endif
