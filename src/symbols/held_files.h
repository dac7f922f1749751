/* The files that a live process runs or keeps open, also those that have been renamed or deleted, or were never in a
 * folder. Safe on any thread. */
#ifndef SYMBOLS_HELD_FILES_H
#define SYMBOLS_HELD_FILES_H

#include <stdbool.h>
#include <stdint.h>

/* `path` may open the file, and `name` what the kernel calls it, less " (deleted)". */
typedef void held_file_visitor(void *context, const char *path, const char *name, bool deleted);

/* Every user may open the executable. */
void held_files_visit_program(int32_t pid, held_file_visitor *visit, void *context);

/* A deleted file that is only mapped takes CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN. */
void held_files_visit_others(int32_t pid, held_file_visitor *visit, void *context);

#endif
