/* Hooks for the entry points of hook/entry_points.h. One thread, once. */
#ifndef HOOK_EXTENDED_H
#define HOOK_EXTENDED_H

#include "tracker/modules/module.h"

/* Counts what a plug-in takes from libc's allocator while the program uses another. False if that cannot be done. */
bool extended_hook_second_allocator(const struct module *libc);

#endif
