/* What the names of an Android process's mappings say. Safe on any thread. */
#ifndef PROC_ANDROID_NAMES_H
#define PROC_ANDROID_NAMES_H

#include "proc/smaps.h"

struct android_name {
    enum vma_kind kind; /* VMA_ANONYMOUS if the name says nothing */
    bool
        proves_android; /* without one that does, the others mean nothing: any Linux may map /dev/dri or an .art file */
};

struct android_name android_name_of(const char *name);

#endif
