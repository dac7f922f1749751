/* Puts the tracker into a running process, and switches it off again. A source that is open on the process follows by
 * itself. Any thread. */
#ifndef SOURCE_ATTACH_H
#define SOURCE_ATTACH_H

#include "base/error.h"

#include <limits.h>
#include <stdint.h>

/* Only main knows where llmtop is installed. */
typedef bool library_finder(char path[PATH_MAX], struct error *error);
void attach_set_library_finder(library_finder *finder);

/* It succeeds, and changes nothing, for a process that is tracked already. It may take seconds. */
bool attach_process(int32_t pid, struct error *error);

/* Such a process cannot be detached from. */
bool attach_was_started_tracked(int32_t pid);

bool detach_process(int32_t pid, struct error *error);

/* Likewise for its descendants too. A failure does not keep the others from their turn. */
bool attach_tree(int32_t pid, struct error *error);
bool detach_tree(int32_t pid, struct error *error);

#endif
