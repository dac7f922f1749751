/* The heaps that language runtimes map for themselves. Which of a runtime's functions happened to ask for the pages
 * says nothing, so such a mapping goes by the heap's name. Any thread. */
#ifndef ATTRIBUTION_RUNTIME_HEAPS_H
#define ATTRIBUTION_RUNTIME_HEAPS_H

#include <stdbool.h>

/* How far from mmap a function may be and still tell the heap. */
enum { RUNTIME_HEAP_REACH = 12 };

struct runtime_heap {
    const char *name;
    const char *module, *function; /* globs; a function without a symbol is "" */
    bool only_direct;              /* the function tells only where it calls mmap itself, and no other one does */
};

/* The heap that a function maps memory for, or NULL. `function` has no template arguments. */
const struct runtime_heap *runtime_heap_of(const char *module_name, const char *function);

#endif
