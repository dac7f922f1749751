/* The plug-in of the dlopen job. */
#include <stdlib.h>

void *make_block(void);

/* It does more than return the block, so that the call comes from here and not from its caller. */
void *make_block(void)
{
    char *block = malloc(100);
    if (block)
        *block = 1;
    return block;
}
