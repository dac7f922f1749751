/* Builds demands from the lines of logs. Their order makes no difference, and neither does a line that comes twice. One
 * thread at a time. */
#ifndef ASSETS_LOGS_LOGGED_H
#define ASSETS_LOGS_LOGGED_H

#include "assets/demand_store.h"
#include "assets/logs/log_line.h"

void logged_add(struct demand_store *store, const struct log_line *line);

/* Adds to `count` events, of which `most` fit, unless it is there already. To make room a fault goes, or a stage that
 * was run again. */
void logged_add_event(struct demand_event *events, size_t *count, size_t most, const struct demand_event *event);

/* Decides anew which are faults, corrects `faults` for that, and leaves them in another order. A demand takes one way
 * through the states, so of two ways out of a state the later is a fault. An artifact may be built or fetched again. */
void logged_mark_faults(struct demand_event *events, size_t count, uint32_t *faults);

#endif
