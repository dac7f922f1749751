#include "base/mem.h"

#include <string.h>

void *mem_new(size_t size)
{
    void *block = mem_resize(NULL, size);
    return block ? memset(block, 0, size) : NULL;
}

bool mem_reserve(void *array, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return true;
    size_t wanted = *capacity + *capacity / 2 + 8;
    if (wanted < count)
        wanted = count;
    size_t size;
    if (__builtin_mul_overflow(wanted, item_size, &size))
        return false;

    char *items;
    memcpy(&items, array, sizeof items);
    items = mem_resize(items, size);
    if (!items)
        return false;
    memset(items + *capacity * item_size, 0, size - *capacity * item_size);
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}
