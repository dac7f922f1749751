#include "scan/glibc/arena.h"

#include "base/xalloc.h"
#include "scan/glibc/chunk.h"
#include "scan/glibc/variables.h"
#include "scan/memory/reading.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARENAS = 1 << 15 };

static size_t start_size(bool has_fastbins)
{
    return has_fastbins ? sizeof(struct state_start) : offsetof(struct state_start, has_fast_chunks);
}

/* The last bin is never used, so it links to itself, as a chunk whose header lies before it. An arena is set up at its
 * first use. */
static bool parse_arena(const uint8_t *bytes, uint64_t address, bool has_fastbins, struct arena *arena)
{
    struct state_start start = {0};
    struct state_rest rest;
    const size_t rest_at = start_size(has_fastbins);
    memcpy(&start, bytes, rest_at);
    memcpy(&rest, bytes + rest_at, sizeof rest);
    *arena = (struct arena){.address = address,
                            .size = rest_at + sizeof rest,
                            .next = rest.next,
                            .top = rest.top,
                            .system_mem = rest.system_mem,
                            .is_locked = start.lock != 0,
                            .is_contiguous = !(start.flags & NONCONTIGUOUS)};
    memcpy(arena->fastbins, start.fastbins, sizeof arena->fastbins);

    const uint64_t *last_bin = rest.bins[BIN_COUNT - 1];
    const uint64_t itself = address + rest_at + offsetof(struct state_rest, bins[BIN_COUNT - 1]) - CHUNK_HEADER;
    const bool is_unused = rest.next == address && rest.attached_threads == 1 && !rest.top && !rest.system_mem;
    return is_unused || (last_bin[0] == itself && last_bin[1] == itself);
}

struct arena *arena_read_all(const struct image *image, struct main_arena main_arena, size_t *count)
{
    uint8_t bytes[sizeof(struct state_start) + sizeof(struct state_rest)];
    const size_t size = start_size(main_arena.has_fastbins) + sizeof(struct state_rest);
    struct arena *arenas = NULL;
    size_t capacity = 0;
    uint64_t address = main_arena.address;
    for (*count = 1; *count <= MAX_ARENAS && image_read(image, address, bytes, size) == size; ++*count) {
        XRESERVE(arenas, capacity, *count);
        if (!parse_arena(bytes, address, main_arena.has_fastbins, &arenas[*count - 1]))
            break;
        address = arenas[*count - 1].next;
        if (address == main_arena.address)
            return arenas;
    }
    free(arenas);
    return NULL;
}

static bool has_whole_ring(const struct image *image, struct main_arena main_arena)
{
    size_t count;
    struct arena *arenas = arena_read_all(image, main_arena, &count);
    const bool is_whole = arenas != NULL;
    free(arenas);
    return is_whole;
}

static bool search_for_main(const struct image *image, struct address_range data, const uint8_t *bytes,
                            struct main_arena *main_arena)
{
    const size_t size = start_size(main_arena->has_fastbins) + sizeof(struct state_rest);
    for (uint64_t at = align_up(data.start, sizeof at); at + size <= data.end; at += sizeof at) {
        struct arena arena;
        main_arena->address = at;
        if (parse_arena(bytes + (at - data.start), at, main_arena->has_fastbins, &arena) &&
            has_whole_ring(image, *main_arena))
            return true;
    }
    return false;
}

bool arena_find_main(const struct image *image, struct address_range data, struct main_arena *main_arena)
{
    uint8_t *bytes = remote_copy(image, data.start, data.end - data.start);
    bool is_found = false;
    for (int form = 0; bytes && form < 2 && !is_found; form++) {
        main_arena->has_fastbins = form == 0;
        is_found = search_for_main(image, data, bytes, main_arena);
    }
    free(bytes);
    return is_found;
}

static bool is_page_size_or_none(uint64_t size)
{
    return size % (uint64_t)getpagesize() == 0 && (size & (size - 1)) == 0;
}

/* The bins for small chunks reach as far as the largest size that is cached. Versions round differently. */
static bool has_tcache_limits(const struct parameters *found)
{
    enum { SMALL_BINS = 64, LEEWAY = 3 };
    const uint64_t needed = found->tcache_max_bytes / CHUNK_ALIGNMENT;
    return found->tcache_bins >= 1 && found->tcache_bins <= SMALL_BINS && found->tcache_count <= UINT16_MAX &&
           needed + LEEWAY >= found->tcache_bins &&
           (needed <= found->tcache_bins + LEEWAY || found->tcache_bins == SMALL_BINS);
}

static bool is_base_of(const struct image *image, uint64_t base, const struct arena *arena)
{
    if (arena->system_mem == 0)
        return base == 0;
    return smaps_find(&image->smaps, base) && (!arena->is_contiguous || arena->top - base < arena->system_mem);
}

/* Setting the limit fixes the threshold. */
static bool has_mapped_counts(const struct parameters *found, struct mapped_counts mapped)
{
    enum { DEFAULT_LIMIT = 65536 };
    return mapped.count >= 0 && mapped.count <= mapped.highest && !mapped.highest == !found->highest_mapped_bytes &&
           found->mapped_bytes <= found->highest_mapped_bytes && found->highest_mapped_bytes % CHUNK_ALIGNMENT == 0 &&
           (mapped.is_threshold_fixed == 1 || (mapped.is_threshold_fixed == 0 && mapped.limit == DEFAULT_LIMIT));
}

static bool parse_parameters(const struct parameters *found, struct malloc_parameters *parameters)
{
    const bool is_newer =
        is_page_size_or_none(found->newer.thp_size) && is_page_size_or_none(found->newer.huge_page_size);
    const struct mapped_counts mapped = is_newer ? found->newer.mapped : found->older.mapped;
    if (!has_tcache_limits(found) || !has_mapped_counts(found, mapped))
        return false;
    *parameters = (struct malloc_parameters){.sbrk_base = found->sbrk_base,
                                             .mapped_count = (uint64_t)mapped.count,
                                             .mapped_bytes = found->mapped_bytes,
                                             .tcache_count = found->tcache_count,
                                             .thp_size = is_newer ? found->newer.thp_size : 0,
                                             .huge_page_size = is_newer ? found->newer.huge_page_size : 0};
    return true;
}

bool arena_find_parameters(const struct image *frozen, struct address_range data, const struct arena *main_arena,
                           struct malloc_parameters *parameters)
{
    uint8_t *bytes = remote_copy(frozen, data.start, data.end - data.start);
    size_t matches = 0;
    struct parameters found;
    for (uint64_t at = align_up(data.start, sizeof at); bytes && at + sizeof found <= data.end; at += sizeof at) {
        struct malloc_parameters parsed;
        memcpy(&found, bytes + (at - data.start), sizeof found);
        if (parse_parameters(&found, &parsed) && is_base_of(frozen, parsed.sbrk_base, main_arena)) {
            *parameters = parsed;
            matches++;
        }
    }
    free(bytes);
    return matches == 1;
}
