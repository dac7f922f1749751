/* How to get from a function's frame to its caller's. On x86-64, where code is built without frame pointers, that is
 * read from the module's unwind tables, or failing those from the code. On AArch64 it is the chain of frame records.
 * Elsewhere a stack has one frame. It takes little stack. One thread at a time. */
#ifndef TRACKER_UNWIND_CFI_H
#define TRACKER_UNWIND_CFI_H

#include "tracker/unwind/dwarf/file_tables.h"

/* `path` is that of the module's file, which is read into `tables` if the module's loaded table lacks the address. */
struct frame_rules cfi_rules(const struct module *module, const char *path, struct file_tables *tables,
                             uintptr_t return_address);

struct step cfi_step(const struct frame_rules *rules);

#endif
