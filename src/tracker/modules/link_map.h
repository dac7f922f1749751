/* Finds a module without the loader's lock, in the list that every loader keeps for debuggers. The loader may be
 * changing that list, so it is read as a debugger would: by copies that cannot fault.
 * Any thread that is busy. The first call takes the loader's lock, and has to come as the tracker starts. */
#ifndef TRACKER_MODULES_LINK_MAP_H
#define TRACKER_MODULES_LINK_MAP_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The pointers in `found` hold for as long as the module is loaded. */
bool link_map_find(uintptr_t address, struct dl_phdr_info *found);

void link_map_after_fork(void);

#endif
