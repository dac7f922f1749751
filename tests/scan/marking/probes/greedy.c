/* Keeps a pointer in the last word that malloc has made usable, beyond what it asked for, in blocks of many sizes. */
#include "planted.h"

#include <malloc.h>

static void **volatile held[20];

static APART void plant(void)
{
    for (size_t i = 0, size = 10; i < sizeof held / sizeof *held; i++, size = 2 * size + 1) {
        held[i] = calloc(1, size);
        held[i][malloc_usable_size(held[i]) / sizeof(void *) - 1] = calloc(1, 1000);
    }
}

int main(void)
{
    plant();
    wipe_stack();
    wait_for_scans(NULL);
}
