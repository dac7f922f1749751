/* Arrays with an item for each block of a heap. They ask for huge pages, since they are read in no order, and go back
 * to the system when they are freed. Like base/xalloc.h, nothing here fails. Any thread. */
#ifndef SCAN_GRAPH_BIG_ARRAY_H
#define SCAN_GRAPH_BIG_ARRAY_H

#include <stddef.h>

/* Zeroed. Only the pages that are written become resident. */
void *big_array_new(size_t count, size_t item_size);
void *big_array_resize(void *array, size_t size);
void big_array_free(void *array);

#endif
