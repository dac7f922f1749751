/* Whether a stopped thread may call dlopen and malloc: it must hold none of their locks, and be in the middle of
 * neither. */
#ifndef INJECT_PTRACE_SAFE_POINT_H
#define INJECT_PTRACE_SAFE_POINT_H

#include "inject/ptrace/tracee.h"

enum { MAX_RUNTIME_MODULES = 16 };

/* libc, the loader, any other allocator, and libllm. */
struct runtime {
    struct address_range code[MAX_RUNTIME_MODULES];
    size_t count;
    struct address_range loader_data;
};

struct runtime runtime_find(const struct image *image);

bool safe_point_is_reached(const struct runtime *runtime, const struct tracee *tracee);

#endif
