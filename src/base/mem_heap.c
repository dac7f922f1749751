/* The console's half of mem.h. */
#include "base/mem.h"

#include <stdlib.h>

void *mem_resize(void *block, size_t size)
{
    return realloc(block, size ? size : 1);
}

void mem_free(void *block)
{
    free(block);
}
