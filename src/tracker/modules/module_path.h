/* The path by which a reader finds a module's file. One thread at a time. */
#ifndef TRACKER_MODULES_MODULE_PATH_H
#define TRACKER_MODULES_MODULE_PATH_H

#include "tracker/modules/module.h"
#include "wire/layout.h"

#include <stddef.h>

enum { MODULE_PATH_SIZE = sizeof((struct wire_module *)NULL)->path };

/* Absolute where that can be had, cut to fit and padded with zeros. A file that is gone has the path that it had. */
void module_path(const struct module *module, char path[MODULE_PATH_SIZE]);

#endif
