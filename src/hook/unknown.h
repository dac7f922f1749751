/* Entry points that an allocator has gained since hook/entry_points.h was written. Their blocks cannot be counted, so a
 * call of one is a blind spot. One thread, once. */
#ifndef HOOK_UNKNOWN_H
#define HOOK_UNKNOWN_H

#include "hook/got_patch.h"

/* For the allocator's functions that `known` lacks. False if one could not be watched. */
bool unknown_calls_watch(const struct module *allocator, const struct redirection *known, size_t known_count);

#endif
