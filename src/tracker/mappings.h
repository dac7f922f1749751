/* The mappings that the hooks see or the program reports: who is charged for each. Call these only while tracker_is_on.
 * They are safe in a signal handler. */
#ifndef TRACKER_MAPPINGS_H
#define TRACKER_MAPPINGS_H

#include "tracker/unwind/unwind.h"

#include <stdbool.h>
#include <stddef.h>

void mappings_add(const void *start, size_t size, bool of_file, const struct call_frame *caller);

/* Whether a mapping that is about to be resized would be MMIO outside a scope. */
bool mappings_is_of_file(const void *address);

#endif
