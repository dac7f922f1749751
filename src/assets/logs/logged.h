/* Builds demands from the lines of logs. Their order makes no difference, and neither does a line that comes twice. One
 * thread at a time. */
#ifndef ASSETS_LOGS_LOGGED_H
#define ASSETS_LOGS_LOGGED_H

#include "assets/demand_store.h"
#include "assets/logs/log_line.h"

void logged_add(struct demand_store *store, const struct log_line *line);

/* Adds the event unless it is there already. When `most` are there, it replaces a fault or a stage that was run again.
 */
void logged_add_event(struct demand_event *events, size_t *count, size_t most, const struct demand_event *event);

/* Marks which events are faults, updates `faults`, and reorders the events. A demand takes one path through the states,
 * so of two transitions out of a state the later is a fault. An artifact may be built or fetched again. */
void logged_mark_faults(struct demand_event *events, size_t count, uint32_t *faults);

#endif
