/* The entry points that an allocator may have beyond libc's: operator new and delete, and the calls of jemalloc,
 * tcmalloc and mimalloc. Where the allocator lacks one, the runtime's own ends up in malloc or in another of these.
 *
 * X(symbol, effect, block, size, count): the last three say which argument, from 1, is the block and which two multiply
 * to the size; 0 for none, and WORD for the size of a pointer. */
#ifndef HOOK_ENTRY_POINTS_H
#define HOOK_ENTRY_POINTS_H

#include <stdint.h>

enum effect {
    ALLOCATES,
    ALLOCATES_STRING, /* unless `block`, as in realpath, is the caller's own room */
    STORES,           /* as posix_memalign: `block` is where the block is stored */
    FREES,            /* those up to here resize nothing */
    RESIZES,
    RESIZES_OR_FREES,  /* as reallocf */
    RESIZES_IN_PLACE,  /* returns the block, or NULL */
    RESIZES_TO_RESULT, /* as xallocx: in place, and returns the room that the block now has */
    DESTROYS_HEAP,
    MAY_RESET_BY_NAME,
    MAY_RESET_BY_NUMBERS,
    RESETS, /* it ends blocks that cannot be listed */
};

enum { WORD = 7 };

/* The C++ ABI spells size_t as m or as j. */
#if SIZE_MAX > UINT32_MAX
#define WITH_SIZE_T(X, before, after, ...) X(before##m##after, __VA_ARGS__)
#else
#define WITH_SIZE_T(X, before, after, ...) X(before##j##after, __VA_ARGS__)
#endif

/* clang-format off */
#define NEW_AND_DELETE(X, new, delete)                                           \
    WITH_SIZE_T(X, new, , ALLOCATES, 0, 1, 0)                                    \
    WITH_SIZE_T(X, new, RKSt9nothrow_t, ALLOCATES, 0, 1, 0)                      \
    WITH_SIZE_T(X, new, St11align_val_t, ALLOCATES, 0, 1, 0)                     \
    WITH_SIZE_T(X, new, St11align_val_tRKSt9nothrow_t, ALLOCATES, 0, 1, 0)       \
    X(delete, FREES, 1, 0, 0)                                                    \
    X(delete##RKSt9nothrow_t, FREES, 1, 0, 0)                                    \
    X(delete##St11align_val_t, FREES, 1, 0, 0)                                   \
    X(delete##St11align_val_tRKSt9nothrow_t, FREES, 1, 0, 0)                     \
    WITH_SIZE_T(X, delete, , FREES, 1, 0, 0)                                     \
    WITH_SIZE_T(X, delete, St11align_val_t, FREES, 1, 0, 0)

#define JEMALLOC_CALLS(X)                                                        \
    X(mallocx, ALLOCATES, 0, 1, 0)                                               \
    X(rallocx, RESIZES, 1, 2, 0)                                                 \
    X(xallocx, RESIZES_TO_RESULT, 1, 2, 0)                                       \
    X(mallctl, MAY_RESET_BY_NAME, 0, 0, 0)                                       \
    X(mallctlbymib, MAY_RESET_BY_NUMBERS, 0, 0, 0)                               \
    X(dallocx, FREES, 1, 0, 0)                                                   \
    X(sdallocx, FREES, 1, 0, 0)

#define TCMALLOC_NEW_AND_DELETE(X, new, delete)                                  \
    X(new, ALLOCATES, 0, 1, 0)                                                   \
    X(new##_nothrow, ALLOCATES, 0, 1, 0)                                         \
    X(new##_aligned, ALLOCATES, 0, 1, 0)                                         \
    X(new##_aligned_nothrow, ALLOCATES, 0, 1, 0)                                 \
    X(delete, FREES, 1, 0, 0)                                                    \
    X(delete##_nothrow, FREES, 1, 0, 0)                                          \
    X(delete##_aligned, FREES, 1, 0, 0)                                          \
    X(delete##_aligned_nothrow, FREES, 1, 0, 0)                                  \
    X(delete##_sized, FREES, 1, 0, 0)                                            \
    X(delete##_sized_aligned, FREES, 1, 0, 0)

#define TCMALLOC_CALLS(X)                                                        \
    TCMALLOC_NEW_AND_DELETE(X, tc_new, tc_delete)                                \
    TCMALLOC_NEW_AND_DELETE(X, tc_newarray, tc_deletearray)                      \
    X(tc_malloc, ALLOCATES, 0, 1, 0)                                             \
    X(tc_malloc_skip_new_handler, ALLOCATES, 0, 1, 0)                            \
    X(tc_calloc, ALLOCATES, 0, 2, 1)                                             \
    X(tc_memalign, ALLOCATES, 0, 2, 0)                                           \
    X(tc_valloc, ALLOCATES, 0, 1, 0)                                             \
    X(tc_pvalloc, ALLOCATES, 0, 1, 0)                                            \
    X(tc_posix_memalign, STORES, 1, 3, 0)                                        \
    X(tc_realloc, RESIZES, 1, 2, 0)                                              \
    X(tc_free, FREES, 1, 0, 0)                                                   \
    X(tc_free_sized, FREES, 1, 0, 0)                                             \
    X(tc_free_aligned_sized, FREES, 1, 0, 0)                                     \
    X(tc_cfree, FREES, 1, 0, 0)

#define MIMALLOC_ALIGNED(X, call, ...)                                           \
    X(call, __VA_ARGS__)                                                         \
    X(call##_aligned, __VA_ARGS__)                                               \
    X(call##_aligned_at, __VA_ARGS__)

/* Each of these may have a twin that takes a heap first, which moves the other arguments one along. */
#define MIMALLOC_HEAP_CALLS(X, mi, first, second, third)                         \
    MIMALLOC_ALIGNED(X, mi##malloc, ALLOCATES, 0, first, 0)                      \
    MIMALLOC_ALIGNED(X, mi##zalloc, ALLOCATES, 0, first, 0)                      \
    MIMALLOC_ALIGNED(X, mi##calloc, ALLOCATES, 0, second, first)                 \
    MIMALLOC_ALIGNED(X, mi##realloc, RESIZES, first, second, 0)                  \
    MIMALLOC_ALIGNED(X, mi##rezalloc, RESIZES, first, second, 0)                 \
    MIMALLOC_ALIGNED(X, mi##recalloc, RESIZES, first, third, second)             \
    X(mi##malloc_small, ALLOCATES, 0, first, 0)                                  \
    X(mi##zalloc_small, ALLOCATES, 0, first, 0)                                  \
    X(mi##wmalloc_small, ALLOCATES, 0, first, WORD)                              \
    X(mi##wzalloc_small, ALLOCATES, 0, first, WORD)                              \
    X(mi##alloc_new, ALLOCATES, 0, first, 0)                                     \
    X(mi##alloc_new_n, ALLOCATES, 0, second, first)                              \
    X(mi##alloc_new_nothrow, ALLOCATES, 0, first, 0)                             \
    X(mi##realpath, ALLOCATES_STRING, second, 0, 0)                              \
    X(mi##mallocn, ALLOCATES, 0, second, first)                                  \
    X(mi##reallocn, RESIZES, first, third, second)                               \
    X(mi##reallocf, RESIZES_OR_FREES, first, second, 0)                          \
    X(mi##strdup, ALLOCATES_STRING, 0, 0, 0)                                     \
    X(mi##strndup, ALLOCATES_STRING, 0, 0, 0)

#define MIMALLOC_CALLS(X)                                                        \
    MIMALLOC_HEAP_CALLS(X, mi_, 1, 2, 3)                                         \
    MIMALLOC_HEAP_CALLS(X, mi_heap_, 2, 3, 4)                                    \
    MIMALLOC_HEAP_CALLS(X, mi_theap_, 2, 3, 4)                                   \
    X(mi_heap_destroy, DESTROYS_HEAP, 1, 0, 0)                                   \
    X(mi_subproc_destroy, RESETS, 0, 0, 0)                                       \
    X(mi_umalloc, ALLOCATES, 0, 1, 0)                                            \
    X(mi_umalloc_small, ALLOCATES, 0, 1, 0)                                      \
    X(mi_umalloc_aligned, ALLOCATES, 0, 1, 0)                                    \
    X(mi_uzalloc_small, ALLOCATES, 0, 1, 0)                                      \
    X(mi_uzalloc_aligned, ALLOCATES, 0, 1, 0)                                    \
    X(mi_ucalloc, ALLOCATES, 0, 2, 1)                                            \
    X(mi_urealloc, RESIZES, 1, 2, 0)                                             \
    X(mi_ufree, FREES, 1, 0, 0)                                                  \
    X(mi_mbsdup, ALLOCATES_STRING, 0, 0, 0)                                      \
    X(mi_memalign, ALLOCATES, 0, 2, 0)                                           \
    X(mi_aligned_alloc, ALLOCATES, 0, 2, 0)                                      \
    X(mi_valloc, ALLOCATES, 0, 1, 0)                                             \
    X(mi_pvalloc, ALLOCATES, 0, 1, 0)                                            \
    X(mi_new, ALLOCATES, 0, 1, 0)                                                \
    X(mi_new_n, ALLOCATES, 0, 2, 1)                                              \
    X(mi_new_nothrow, ALLOCATES, 0, 1, 0)                                        \
    X(mi_new_aligned, ALLOCATES, 0, 1, 0)                                        \
    X(mi_new_aligned_nothrow, ALLOCATES, 0, 1, 0)                                \
    X(mi_new_realloc, RESIZES, 1, 2, 0)                                          \
    X(mi_new_reallocn, RESIZES, 1, 3, 2)                                         \
    X(mi_aligned_recalloc, RESIZES, 1, 3, 2)                                     \
    X(mi_aligned_offset_recalloc, RESIZES, 1, 3, 2)                              \
    X(mi_posix_memalign, STORES, 1, 3, 0)                                        \
    X(mi_reallocarray, RESIZES, 1, 3, 2)                                         \
    X(mi_expand, RESIZES_IN_PLACE, 1, 2, 0)                                      \
    X(mi__expand, RESIZES_IN_PLACE, 1, 2, 0)                                     \
    X(mi_free_small, FREES, 1, 0, 0)                                             \
    X(mi_free_small_nonnull, FREES, 1, 0, 0)                                     \
    X(mi_free_small_local, FREES, 1, 0, 0)                                       \
    X(mi_free_small_local_nonnull, FREES, 1, 0, 0)                               \
    X(mi_free, FREES, 1, 0, 0)                                                   \
    X(mi_free_size, FREES, 1, 0, 0)                                              \
    X(mi_free_aligned, FREES, 1, 0, 0)                                           \
    X(mi_free_size_aligned, FREES, 1, 0, 0)                                      \
    X(mi_cfree, FREES, 1, 0, 0)

#define EXTENDED_CALLS(X)                                                        \
    NEW_AND_DELETE(X, _Znw, _ZdlPv)                                              \
    NEW_AND_DELETE(X, _Zna, _ZdaPv)                                              \
    JEMALLOC_CALLS(X)                                                            \
    TCMALLOC_CALLS(X)                                                            \
    MIMALLOC_CALLS(X)                                                            \
    X(strdup, ALLOCATES_STRING, 0, 0, 0)                                         \
    X(strndup, ALLOCATES_STRING, 0, 0, 0)                                        \
    X(vfree, FREES, 1, 0, 0)                                                     \
    X(cfree, FREES, 1, 0, 0)                                                     \
    X(reallocf, RESIZES_OR_FREES, 1, 2, 0)

/* libc's own, for when it is not the program's allocator and a plug-in calls it all the same. */
#define LIBC_CALLS(X)                                                            \
    X(malloc, ALLOCATES, 0, 1, 0)                                                \
    X(calloc, ALLOCATES, 0, 2, 1)                                                \
    X(memalign, ALLOCATES, 0, 2, 0)                                              \
    X(aligned_alloc, ALLOCATES, 0, 2, 0)                                         \
    X(valloc, ALLOCATES, 0, 1, 0)                                                \
    X(pvalloc, ALLOCATES, 0, 1, 0)                                               \
    X(posix_memalign, STORES, 1, 3, 0)                                           \
    X(realloc, RESIZES, 1, 2, 0)                                                 \
    X(free, FREES, 1, 0, 0)
/* clang-format on */

#endif
