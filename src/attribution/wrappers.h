/* Which frame of a stack is charged: the first above the allocator and its wrappers. Any thread. */
#ifndef ATTRIBUTION_WRAPPERS_H
#define ATTRIBUTION_WRAPPERS_H

#include <stddef.h>

enum role {
    ROLE_PLAIN,
    ROLE_MAIN,      /* plain, and the root of the program's own code */
    ROLE_ALLOCATOR, /* a wrapper; the few helper frames between it and malloc are skipped too */
    ROLE_STANDARD,  /* std:: and the like; skipped, but it may call back, so no other frame is skipped with it */
    ROLE_RUNTIME,   /* likewise, in libc or another library of the runtime */
};

/* By the built-in lists. `function` has no template arguments. */
enum role wrappers_role_of(const char *module_path, const char *function);

/* `roles` are those of a stack's frames, innermost first, and there is at least one. */
size_t wrappers_charged_frame(const enum role *roles, size_t depth);

#endif
