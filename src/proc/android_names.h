/* What the names of an Android process's mappings say. Safe on any thread. */
#ifndef PROC_ANDROID_NAMES_H
#define PROC_ANDROID_NAMES_H

#include "proc/smaps.h"

struct android_name {
    enum vma_kind kind;  /* VMA_ANONYMOUS if the name says nothing */
    bool proves_android; /* other names count only then: any Linux may map /dev/dri */
};

struct android_name android_name_of(const char *name);

#endif
