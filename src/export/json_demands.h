/* The demands in the JSON of `llmtop dump --json`. Safe on any thread. */
#ifndef EXPORT_JSON_DEMANDS_H
#define EXPORT_JSON_DEMANDS_H

#include "assets/demand_status.h"

#include <stdio.h>

/* Goes on with an open object: a comma, and the key "demands" with one on each line, the most urgent first. Only one at
 * a time is held as JSON, which takes many times the memory. The list must not be empty. Returns 0 or an errno value.
 */
int json_write_demands(FILE *out, const struct demand_view *view);

#endif
