/* Hooking by rebinding, for functions that libllm must not export.
 *
 * An exported operator new or mi_malloc would capture the calls of a plug-in that brings its own, keep a program's
 * replacement in a static library from being linked, and make a test for jemalloc succeed without it. So libllm defines
 * none of them, and instead points the bindings to the allocator's own at its hooks. Under libc's malloc it changes
 * nothing. One thread, once. */
#ifndef HOOK_REDIRECT_H
#define HOOK_REDIRECT_H

#include <stdbool.h>
#include <stddef.h>

struct redirection {
    const char *name;
    void *hook;
    void **original; /* set before the hook can be called; it stays NULL if the library lacks the function */
};

/* Redirects those functions of the library around `address`: the calls that modules have bound already, and all that
 * are bound later. False if the system refused to let one be changed. */
bool redirect(const void *address, const struct redirection *redirections, size_t count);

#endif
