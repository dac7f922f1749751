/* The file that a module was loaded from, for what the loader leaves out. Any thread. */
#ifndef TRACKER_MODULES_MODULE_FILE_H
#define TRACKER_MODULES_MODULE_FILE_H

#include "tracker/modules/module.h"
#include "tracker/os/program_file.h"

/* A descriptor for program_file_close; negative unless the path still leads to the module's file. */
int module_file_open(const struct module *module, const char *path);

/* Stands in for a build id: it is the same for two loads only if the file at that path has not changed. 0 if that
 * cannot be told. */
uint64_t module_file_stamp(const struct module *module, const char *path);

/* A second mapping of the file from its start, which takes no path and so works after the file is deleted. */
struct file_view {
    const uint8_t *bytes; /* NULL if there is none */
    size_t size;
};

/* Needs Linux 5.13. */
struct file_view module_view_open(const struct module *module);
void module_view_close(struct file_view *view);

/* Makes that part of the file readable, or returns false. `bytes` may move. */
bool module_view_reach(struct file_view *view, uint64_t offset, uint64_t size);

#endif
