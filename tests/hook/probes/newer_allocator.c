/* Stands in for mimalloc 3.6 and tcmalloc 2.18, which Debian 12 lacks, and for a release after them. Like them, it
 * serves its entry points without calling malloc. */
#include "libc_heap.h"

typedef void *pointer;

#define RETURNING(signature, result) \
    pointer signature                \
    {                                \
        return result;               \
    }
#define FREEING(name)      \
    void name(void *block) \
    {                      \
        LIBC(free)(block); \
    }

RETURNING(malloc(size_t size), LIBC(malloc)(size))
RETURNING(mi_umalloc(size_t size), LIBC(malloc)(size))
RETURNING(mi_urealloc(void *block, size_t size), LIBC(realloc)(block, size))
RETURNING(mi_theap_get_default(void), "heap")
RETURNING(mi_theap_malloc_small(void *heap, size_t size), heap ? LIBC(malloc)(size) : NULL)
RETURNING(mi_theap_wmalloc_small(void *heap, size_t words), heap ? LIBC(calloc)(words, sizeof heap) : NULL)
RETURNING(mi_theap_calloc(void *heap, size_t count, size_t size), heap ? LIBC(calloc)(count, size) : NULL)
RETURNING(mi_usable_size(void), NULL)
RETURNING(mi_future_alloc(size_t size), LIBC(malloc)(size))
RETURNING(tc_memalign(size_t alignment, size_t size), LIBC(memalign)(alignment, size))
FREEING(mi_ufree)
FREEING(mi_free_small)
FREEING(tc_free_aligned_sized)
