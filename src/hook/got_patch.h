/* Hooking by rebinding, for functions that libllm must not export.
 *
 * An exported operator new or mi_malloc would capture the calls of a plug-in that brings its own, keep a program's
 * replacement in a static library from being linked, and make a test for jemalloc succeed without it. So libllm defines
 * none of them, and instead points the bindings to the allocator's own at its hooks.
 * One thread at a time. */
#ifndef HOOK_GOT_PATCH_H
#define HOOK_GOT_PATCH_H

#include "tracker/modules/module.h"

#include <stdbool.h>
#include <stddef.h>

struct redirection {
    const char *name;
    void *hook;
    void **original; /* set before the hook can be called; it stays NULL if the library lacks the function */
};

/* Redirects those functions of the library: the calls that modules have bound already, and all that are bound later.
 * False if the system refused to let one be changed. */
bool got_patch_all(const struct module *library, const struct redirection *redirections, size_t count);

/* The same for later bindings alone. It takes no lock of the loader's. */
bool got_patch_symbols(const struct module *library, const struct redirection *redirections, size_t count);

/* Afterwards, for the copies of their addresses that one module keeps in its variables. */
bool got_patch_copies(const struct module *module, const struct redirection *redirections, size_t count);

/* NULL if there is none of that name. */
const struct redirection *redirection_find(const struct redirection *redirections, size_t count, const char *name);

/* These read the functions that a library exports, without the loader. The second gives NULL for one that it lacks. */
void got_patch_list_functions(const struct module *library, void (*visit)(const char *name, void *context),
                              void *context);
void *got_patch_find_function(const struct module *library, const char *name);

#endif
