/* Copies symbols into the segment from a module whose file is deleted, replaced or was never in a folder. A reader can
 * open such a file only with privileges, and only while it is loaded. One thread at a time. */
#ifndef TRACKER_MODULES_SAVED_SYMBOLS_H
#define TRACKER_MODULES_SAVED_SYMBOLS_H

#include "tracker/modules/module.h"

enum file_state { FILE_UNCHECKED, FILE_OF_SYSTEM, FILE_OF_PROGRAM, FILE_IN_PLACE, FILE_GONE };

/* Brings a module's state up to date, with at most a few system calls. */
void saved_symbols_check_file(const struct module *module, const char *path, enum file_state *state);

/* The `symbol` of a struct wire_site. */
uint32_t saved_symbols_symbol(const struct module *module, uintptr_t return_address);

/* Brings a new segment up to date. */
bool saved_symbols_publish(void);

#endif
