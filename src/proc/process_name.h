/* What /proc calls a process. Safe on any thread. */
#ifndef PROC_PROCESS_NAME_H
#define PROC_PROCESS_NAME_H

#include "base/text.h"

enum { PROCESS_NAME_SIZE = TEXT_ESCAPED_SIZE(255) };

/* The kernel's name for it, or an Android app's package, as safe text. Leaves `name` alone if the process is gone. */
void process_name_read(const char *proc, char name[PROCESS_NAME_SIZE]);

#endif
