/* An allocator that stands behind the tracker and tells what reached it. All of its calls go through malloc and free,
 * as those of simple allocators do, and so through the hooks again. */
#ifndef TESTS_HOST_SPY_H
#define TESTS_HOST_SPY_H

#include <stddef.h>

struct spy {
    const char *call; /* the last to return, and so the outermost */
    size_t size;
    void *block;
    void (*after_free)(void); /* runs once, when the next block has been freed */
};

extern struct spy spy;

/* libc's own, of which the tracker knows nothing. */
extern int (*spy_prctl)(int option, ...);

#endif
