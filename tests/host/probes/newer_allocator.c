/* Stands in for mimalloc 3.6 and tcmalloc 2.18, which Debian 12 lacks, and for a release after them. Like them, it
 * serves its entry points without calling malloc. */
#include <stddef.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

typedef void *pointer;

#define RETURNING(signature, result) \
    pointer signature                \
    {                                \
        return result;               \
    }
#define FREEING(name)       \
    void name(void *block)  \
    {                       \
        __libc_free(block); \
    }

RETURNING(malloc(size_t size), __libc_malloc(size))
RETURNING(mi_umalloc(size_t size), __libc_malloc(size))
RETURNING(mi_urealloc(void *block, size_t size), __libc_realloc(block, size))
RETURNING(mi_theap_get_default(void), "heap")
RETURNING(mi_theap_malloc_small(void *heap, size_t size), heap ? __libc_malloc(size) : NULL)
RETURNING(mi_theap_wmalloc_small(void *heap, size_t words), heap ? __libc_calloc(words, sizeof heap) : NULL)
RETURNING(mi_theap_calloc(void *heap, size_t count, size_t size), heap ? __libc_calloc(count, size) : NULL)
RETURNING(mi_usable_size(void), NULL)
RETURNING(mi_future_alloc(size_t size), __libc_malloc(size))
RETURNING(tc_memalign(size_t alignment, size_t size), __libc_memalign(alignment, size))
FREEING(mi_ufree)
FREEING(mi_free_small)
FREEING(tc_free_aligned_sized)
