/* Finds the free chunks that malloc leaves marked as in use: those in fastbins, and in each thread's tcache. */
#include "scan/glibc/heap.h"

#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_TCACHE_BINS = 64, MAX_TLS_WORDS = 512 };

static uint64_t usable_size_of_bin(size_t bin)
{
    return CHUNK_MIN_SIZE + bin * CHUNK_ALIGNMENT - CHUNK_OVERHEAD;
}

static uint64_t follow(const struct glibc_heap *heap, uint64_t address, uint64_t stored)
{
    return heap->has_safe_links ? reveal_link(address, stored) : stored;
}

static void set_state(struct glibc_heap *heap, size_t index, enum chunk_state state)
{
    uint64_t *address = &heap->chunks->addresses[index];
    *address = (*address & ~(uint64_t)CHUNK_STATE_MASK) | state;
}

/* Blocks are often freed in order, so the search spreads out from the link before. */
static const struct fast_link *find_link(const struct glibc_heap *heap, uint64_t chunk, size_t near)
{
    enum { NEAR = 8 };
    const struct fast_link *links = heap->fast_links;
    size_t first = near > NEAR ? near - NEAR : 0, end = near + NEAR;
    if (end >= heap->fast_link_count || chunk < links[first].chunk || chunk >= links[end].chunk) {
        first = 0;
        end = heap->fast_link_count;
    }
    const size_t at = first + PARTITION_POINT(i, end - first, links[first + i].chunk < chunk);
    return at < end && links[at].chunk == chunk ? &links[at] : NULL;
}

static bool mark_fastbin(struct glibc_heap *heap, uint64_t chunk, size_t bin)
{
    for (size_t near = 0; chunk;) {
        const struct fast_link *link = find_link(heap, chunk, near);
        if (!link || glibc_chunk_state(heap, link->index) != CHUNK_LIVE ||
            heap->chunks->sizes[link->index] != usable_size_of_bin(bin))
            return glibc_refuse_damage(heap, "a broken list of free blocks", chunk + CHUNK_HEADER);
        set_state(heap, link->index, CHUNK_IN_FASTBIN);
        near = (size_t)(link - heap->fast_links);
        chunk = follow(heap, chunk + CHUNK_HEADER, link->stored);
    }
    return true;
}

static bool mark_fastbins(struct glibc_heap *heap)
{
    for (size_t i = 0; i < heap->arena_count; i++)
        for (size_t bin = 0; bin < FASTBIN_COUNT; bin++)
            if (!mark_fastbin(heap, heap->arenas[i].fastbins[bin], bin))
                return false;
    return true;
}

/* struct tcache_perthread_struct: a count for each bin, and then each bin's first block. Its size tells its form. */
struct tcache_form {
    size_t bins, count_size;
    bool counts_room; /* and not the blocks */
};

static const struct tcache_form forms[] = {
    {SMALL_TCACHE_BINS, sizeof(uint8_t), false},
    {SMALL_TCACHE_BINS, sizeof(uint16_t), false},     /* from glibc 2.30 */
    {SMALL_TCACHE_BINS + 12, sizeof(uint16_t), true}, /* from 2.42 */
};

struct tcache {
    const struct tcache_form *form;
    const uint8_t *bytes;
};

struct tcache_bin {
    uint64_t first, length;
};

static size_t form_size(const struct tcache_form *form)
{
    return form->bins * (form->count_size + sizeof(uint64_t));
}

static const struct tcache_form *form_of(uint64_t usable)
{
    enum { ROUNDING = 40 };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (usable >= form_size(&forms[i]) && usable <= form_size(&forms[i]) + ROUNDING)
            return &forms[i];
    return NULL;
}

static struct tcache_bin bin_of(const struct glibc_heap *heap, struct tcache tcache, size_t bin)
{
    const struct tcache_form *form = tcache.form;
    uint16_t count = tcache.bytes[bin];
    uint64_t first;
    if (form->count_size == sizeof count)
        memcpy(&count, tcache.bytes + bin * sizeof count, sizeof count);
    memcpy(&first, tcache.bytes + form->bins * form->count_size + bin * sizeof first, sizeof first);
    return (struct tcache_bin){first, form->counts_room ? heap->parameters.tcache_count - count : count};
}

bool glibc_may_be_used_tcache(const struct glibc_heap *heap, const void *block, uint64_t usable)
{
    const struct tcache tcache = {form_of(usable), block};
    bool is_used = false;
    for (size_t i = 0; tcache.form && i < tcache.form->bins; i++) {
        const struct tcache_bin bin = bin_of(heap, tcache, i);
        if (bin.length > heap->parameters.tcache_count || !bin.first != !bin.length)
            return false;
        is_used |= bin.length > 0;
    }
    return is_used;
}

static bool find_live_chunk(const struct glibc_heap *heap, uint64_t block, size_t *index)
{
    const struct heap_blocks *chunks = heap->chunks;
    *index = PARTITION_POINT(i, chunks->count, chunks->addresses[i] < block);
    return block % CHUNK_ALIGNMENT == 0 && *index < chunks->count && chunks->addresses[*index] == block;
}

/* The blocks of one tcache. */
struct cached {
    size_t *indexes;
    size_t count, capacity;
    uint64_t key;       /* the second word of the last */
    uint64_t last_read; /* for a message */
};

static bool mark_bin(struct glibc_heap *heap, struct tcache_bin bin, size_t number, struct cached *cached)
{
    uint64_t block = bin.first;
    for (uint64_t left = bin.length; left > 0; left--) {
        size_t index;
        uint64_t words[2];
        if (!find_live_chunk(heap, block, &index) || !REMOTE_GET(heap->image, block, &words) ||
            (number < SMALL_TCACHE_BINS && heap->chunks->sizes[index] != usable_size_of_bin(number)))
            return false;
        set_state(heap, index, CHUNK_IN_TCACHE);
        XRESERVE(cached->indexes, cached->capacity, cached->count + 1);
        cached->indexes[cached->count++] = index;
        cached->key = words[1];
        cached->last_read = block;
        block = follow(heap, block, words[0]);
    }
    return block == 0;
}

/* The chunk must be live. After a failure, `cached` has what was marked. */
static bool mark_tcache(struct glibc_heap *heap, size_t index, struct cached *cached)
{
    uint8_t bytes[TCACHE_MAX_SIZE];
    const struct tcache tcache = {form_of(heap->chunks->sizes[index]), bytes};
    cached->count = 0;
    cached->last_read = heap->chunks->addresses[index];
    set_state(heap, index, CHUNK_IS_TCACHE);
    if (!tcache.form ||
        image_read(heap->image, cached->last_read, bytes, form_size(tcache.form)) != form_size(tcache.form))
        return false;
    for (size_t i = 0; i < tcache.form->bins; i++)
        if (!mark_bin(heap, bin_of(heap, tcache, i), i, cached))
            return false;
    return true;
}

static void unmark_tcache(struct glibc_heap *heap, size_t index, const struct cached *cached)
{
    set_state(heap, index, CHUNK_LIVE);
    for (size_t i = 0; i < cached->count; i++)
        set_state(heap, cached->indexes[i], CHUNK_LIVE);
}

/* Any of libc's few thread-local variables may be the one. A thread need not have a tcache. */
static bool mark_tcache_of_thread(struct glibc_heap *heap, const struct image_thread *thread, struct cached *cached,
                                  size_t *found)
{
    uint64_t words[MAX_TLS_WORDS], broken = 0;
    const size_t size = heap->glibc->tls_size < sizeof words ? heap->glibc->tls_size : sizeof words;
    const size_t read = image_read(heap->image, thread->thread_pointer + heap->glibc->tls_offset, words, size);
    for (size_t i = 0; i < read / sizeof *words; i++) {
        size_t index;
        if (!find_live_chunk(heap, words[i], &index) || !form_of(heap->chunks->sizes[index]))
            continue;
        if (mark_tcache(heap, index, cached)) {
            ++*found;
            return true;
        }
        unmark_tcache(heap, index, cached);
        broken = cached->last_read;
    }
    return !broken || glibc_refuse_damage(heap, "a broken list of a thread's free blocks", broken);
}

/* A cached block carries its tcache's address, or from glibc 2.34 a random word that is among libc's variables. */
static bool is_key(const struct glibc_heap *heap, uint64_t key, uint64_t tcache, const void *variables)
{
    const struct address_range data = heap->glibc->data;
    return key == tcache || (key > UINT32_MAX && !smaps_find(&heap->image->smaps, key) && variables &&
                             memmem(variables, data.end - data.start, &key, sizeof key));
}

/* A child of fork has the tcaches of its parent's other threads, with no thread to lead to them. */
static void mark_orphaned_tcaches(struct glibc_heap *heap, struct cached *cached)
{
    const struct address_range data = heap->glibc->data;
    void *variables = remote_copy(heap->image, data.start, data.end - data.start);
    for (size_t i = 0; i < heap->tcache_count; i++) {
        const size_t index = heap->tcaches[i];
        const uint64_t address = heap->chunks->addresses[index];
        if (glibc_chunk_state(heap, index) == CHUNK_LIVE &&
            !(mark_tcache(heap, index, cached) && is_key(heap, cached->key, address, variables)))
            unmark_tcache(heap, index, cached);
    }
    free(variables);
}

static bool mark_tcaches(struct glibc_heap *heap)
{
    struct cached cached = {0};
    size_t found = 0;
    bool is_whole = true;
    for (size_t i = 0; i < heap->image->thread_count && is_whole; i++)
        is_whole = mark_tcache_of_thread(heap, &heap->image->threads[i], &cached, &found);
    if (is_whole)
        mark_orphaned_tcaches(heap, &cached);
    free(cached.indexes);

    /* Nothing else would show that a later version has changed them. */
    if (is_whole && found == 0 && heap->glibc->version > GLIBC_NEWEST && heap->chunks->count > 0)
        return glibc_refuse_layout(heap->glibc, "any thread's cache", heap->error);
    return is_whole;
}

/* No list ends where it should if its links are read the wrong way. */
bool glibc_mark_cached_chunks(struct glibc_heap *heap)
{
    heap->has_safe_links = true;
    if (mark_fastbins(heap) && mark_tcaches(heap))
        return true;
    if (!glibc_may_have_plain_links(heap))
        return false;
    for (size_t i = 0; i < heap->chunks->count; i++)
        set_state(heap, i, CHUNK_LIVE);
    heap->has_safe_links = false;
    return mark_fastbins(heap) && mark_tcaches(heap);
}
