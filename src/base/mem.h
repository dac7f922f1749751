/* Memory for the code that both halves share. The console takes it from malloc. The tracker takes whole pages of its
 * own, which keeps it out of the program's heap, so ask for a few large arrays and never for many small objects. */
#ifndef BASE_MEM_H
#define BASE_MEM_H

#include <stdbool.h>
#include <stddef.h>

/* As realloc and free. */
void *mem_resize(void *block, size_t size);
void mem_free(void *block);

/* Zeroed, or NULL. */
void *mem_new(size_t size);

/* Makes room for `count` items in the array whose pointer lies at `array`. New room is zeroed. On failure the array
 * is unchanged. */
bool mem_reserve(void *array, size_t *capacity, size_t count, size_t item_size);
#define MEM_RESERVE(array, capacity, count) mem_reserve(&(array), &(capacity), (count), sizeof *(array))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
