#include "tracker/memory/pages.h"

#include "tracker/os/os.h"
#include "tracker/ranges.h"

enum { CACHE_LINE = 64, POOL_SIZE = 512 << 10, LARGEST_IN_POOL = POOL_SIZE / 8, RESERVE_SIZE = 5 << 20 };

/* It heads the pages that small tables share. Threads that find it full at once each begin another. */
static struct pool {
    _Atomic size_t used; /* may pass POOL_SIZE */
} * _Atomic newest_pool;

/* One mapping for all the tables that a small program makes. Pages that are freed are not used again. */
static struct {
    atomic_bool sought;
    char *_Atomic start;
    _Atomic size_t used;
} reserve;

static void *record(void *pages, size_t size, enum wire_part part)
{
    if (pages)
        ranges_add(pages, size, WIRE_OWNER_TRACKER, part);
    return pages;
}

static void *take_from_reserve(size_t size)
{
    if (!reserve.sought && !atomic_exchange(&reserve.sought, true))
        reserve.start = record(os_map(RESERVE_SIZE), RESERVE_SIZE, WIRE_PART_TABLES);
    for (size_t used = reserve.used; reserve.start && size <= RESERVE_SIZE - used;)
        if (atomic_compare_exchange_weak(&reserve.used, &used, used + os_whole_pages(size)))
            return reserve.start + used;
    return NULL;
}

void *pages_new(size_t size, enum wire_part part)
{
    void *pages = take_from_reserve(size);
    return record(pages ? pages : os_map(size), size, part);
}

void pages_free(void *pages, size_t size)
{
    ranges_remove(pages, size, ranges_ticket());
    os_unmap(pages, size);
}

void *pages_carve(size_t size, enum wire_part part)
{
    if (part != WIRE_PART_TABLES || size > LARGEST_IN_POOL)
        return pages_new(size, part);
    const size_t room = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    struct pool *pool = newest_pool;
    const size_t at = pool && pool->used < POOL_SIZE ? atomic_fetch_add(&pool->used, room) : POOL_SIZE;
    if (at + room <= POOL_SIZE)
        return (char *)pool + at;

    pool = pages_new(POOL_SIZE, part);
    if (!pool)
        return NULL;
    pool->used = CACHE_LINE + room;
    newest_pool = pool;
    return (char *)pool + CACHE_LINE;
}
