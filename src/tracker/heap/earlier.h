/* The blocks that a process already had when the tracker was attached. They have no records, so they are one sum under
 * the tag (earlier): the allocator's own figure, less the usable size of each unknown block that is freed. For a thread
 * that is busy. */
#ifndef TRACKER_HEAP_EARLIER_H
#define TRACKER_HEAP_EARLIER_H

#include "tracker/modules/module.h"
#include "wire/attach.h"

/* Defined by the hooks: a function that the module exports, or NULL. */
__attribute__((weak, visibility("hidden"))) void *hooks_find_function(const struct module *module, const char *name);

/* Just before the tracker is switched on, with its segment made. It takes the allocator's locks. */
void earlier_begin(const struct module *allocator, const struct wire_attach *request);

/* Brings a new segment's header up to date. */
void earlier_publish(void);

/* Where a child counts its records again. */
void earlier_recount(void);

bool earlier_is_known(void);

/* For a block without a record, before the allocator gets it. False unless the tracker was attached. */
bool earlier_count_free(const void *block);

#endif
