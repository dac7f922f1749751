/* The file behind one of another process's mappings. Safe on any thread. */
#ifndef SOURCE_LIVE_MAPPED_FILE_H
#define SOURCE_LIVE_MAPPED_FILE_H

#include "proc/smaps.h"

/* Opens the very file that is mapped, for writing too if that is wanted and allowed. `name` is as `maps` gives it, and
 * `proc` is the folder of a thread that runs. -1 sets errno. */
int mapped_file_open(int32_t pid, const char *proc, const struct vma *vma, const char *name, bool writing);

#endif
