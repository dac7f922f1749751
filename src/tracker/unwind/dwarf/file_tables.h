/* The unwind tables that only a module's file leads to: .debug_frame, which is not loaded, and an .eh_frame that the
 * linker gave no index. One thread at a time. */
#ifndef TRACKER_UNWIND_DWARF_FILE_TABLES_H
#define TRACKER_UNWIND_DWARF_FILE_TABLES_H

#include "tracker/modules/module.h"
#include "tracker/unwind/dwarf/table.h"

/* The usual one, which takes no file. It is empty if the module has no index. */
struct cfi_table cfi_loaded_table(const struct module *module);

enum { FILE_TABLE_COUNT = 2 };

/* Zeroed, they have not been sought. */
struct file_tables {
    bool sought;
    struct cfi_table items[FILE_TABLE_COUNT];
};

/* Does nothing the second time. They stay empty if the path leads to another file by now. */
void file_tables_load(struct file_tables *tables, const struct module *module, const char *path);
void file_tables_free(struct file_tables *tables);

#endif
