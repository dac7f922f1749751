#include "scan/reading/pointers.h"

#include "base/xalloc.h"

#include <stdlib.h>

enum {
    WORD = sizeof(uint64_t),
    CHUNK_ALIGNMENT = 16,
    WIDEST_GAP_READ = 32 << 10,
    BATCH = 2048,
    RECENT = 1024,
    AHEAD = 16
};

struct pointer_reader {
    struct marking *marking;
    const struct image *image;
    const struct block_index *index;
    struct classes *classes;
    struct stage stage;
    uint32_t block; /* the first that may have words still to come */

    /* Words that may be pointers, to be looked up together. */
    uint64_t addresses[BATCH];
    uint32_t sources[BATCH], targets[BATCH];
    size_t count;

    uint64_t recent[RECENT]; /* edges, to drop most repeats */
};

static bool is_repeat(struct pointer_reader *reader, uint32_t source, struct edge edge)
{
    const uint64_t key = ((uint64_t)source + 1) << 32 | edge.target << 1 | edge.is_doubtful;
    uint64_t *recent = &reader->recent[edge.target % RECENT];
    const bool is_known = *recent == key;
    *recent = key;
    return is_known;
}

/* What the allocator or a former block has left in uninitialised memory points at where a chunk or a block once began.
 */
static void add_edge(struct pointer_reader *reader, uint32_t source, uint32_t target, uint64_t address)
{
    struct marking *marking = reader->marking;
    const bool is_start = target != NO_BLOCK && address == marking->blocks.addresses[target];
    if (!is_start)
        marking->states[source].has_doubts = true;
    else if (have_one_size(&marking->blocks, source, target))
        marking->states[target].is_in_list = true;
    const struct edge edge = {target, !is_start && address % CHUNK_ALIGNMENT == 0};
    if (target != NO_BLOCK && !is_repeat(reader, source, edge))
        graph_add(&marking->graph, source, edge);
}

static void add_edges(struct pointer_reader *reader)
{
    struct marking *marking = reader->marking;
    block_index_find_all(reader->index, reader->addresses, reader->targets, reader->count);
    for (size_t i = 0; i < reader->count; i++) {
        const uint32_t source = reader->sources[i], target = reader->targets[i];
        if (i + AHEAD < reader->count && reader->targets[i + AHEAD] != NO_BLOCK) {
            __builtin_prefetch(&marking->blocks.sizes[reader->targets[i + AHEAD]]);
            __builtin_prefetch(&marking->states[reader->targets[i + AHEAD]]);
        }
        if (target != source)
            add_edge(reader, source, target, reader->addresses[i]);
    }
    reader->count = 0;
}

static void collect_pointers(struct pointer_reader *reader, const uint64_t *words, size_t count)
{
    const struct block_index index = *reader->index;
    for (size_t i = 0; i < count; i++) {
        const uint64_t address = words[i];
        if (!block_index_may_hold(&index, address))
            continue;
        reader->addresses[reader->count] = address;
        reader->sources[reader->count] = reader->block;
        if (++reader->count == BATCH)
            add_edges(reader);
    }
}

/* Slack is mostly stale, so all that it points to is doubtful. */
static void add_from_slack(struct pointer_reader *reader, uint64_t word)
{
    const uint32_t target =
        block_index_may_hold(reader->index, word) ? block_index_find(reader->index, word) : NO_BLOCK;
    if (target == NO_BLOCK || target == reader->block)
        return;
    add_edges(reader); /* sources go in order */
    reader->marking->states[reader->block].has_doubts = true;
    graph_add(&reader->marking->graph, reader->block, (struct edge){target, true});
}

/* Only a base at an aligned offset matters, since any other pointer into a block is firm anyway. */
static void find_vtables(const struct pointer_reader *reader, uint64_t offset, const uint64_t *words, size_t count)
{
    struct marking *marking = reader->marking;
    const uint32_t vtable =
        offset == 0 ? classes_find_vtable(reader->classes, reader->image, words[0], 0) : marking->labels[reader->block];
    if (vtable == 0)
        return;
    marking->labels[reader->block] = vtable;
    for (size_t i = offset == 0 ? 2 : offset % CHUNK_ALIGNMENT / WORD; i < count; i += 2)
        if (classes_find_vtable(reader->classes, reader->image, words[i], offset + i * WORD) != 0)
            marking->states[reader->block].has_bases = true;
}

/* The words of the current block, from `start` up to `end`. Returns where it ends. */
static inline uint64_t read_block(struct pointer_reader *reader, uint64_t start, uint64_t end, const uint64_t *words)
{
    const struct heap_blocks *blocks = &reader->marking->blocks;
    const uint64_t address = blocks->addresses[reader->block], limit = address + heap_block_size(blocks, reader->block);
    const uint64_t from = address > start ? address : start, to = limit < end ? limit : end;
    if (from + WORD <= to && !reader->marking->states[reader->block].is_dead_tls) {
        find_vtables(reader, from - address, words + (from - start) / WORD, (to - from) / WORD);
        collect_pointers(reader, words + (from - start) / WORD, (to - from) / WORD);
    }
    if (!blocks->may_use_slack)
        return limit;
    const uint64_t usable_end = heap_block_usable_end(blocks, reader->block);
    for (uint64_t at = limit > start ? limit / WORD * WORD : start; at < usable_end && at < end; at += WORD)
        add_from_slack(reader, words[(at - start) / WORD]);
    return usable_end;
}

static bool read_words(uint64_t start, const uint64_t *words, size_t count, void *context)
{
    struct pointer_reader *reader = context;
    const uint32_t block_count = reader->marking->block_count;
    const uint64_t end = start + count * WORD;
    while (reader->block < block_count && read_block(reader, start, end, words) <= end)
        reader->block++;
    return stage_report(reader->stage, reader->block, block_count);
}

bool pointers_read(struct marking *marking, struct word_reader *reader, const struct block_index *index,
                   struct classes *classes, struct stage stage)
{
    const struct heap_blocks *blocks = &marking->blocks;
    struct pointer_reader *pointers = xalloc(1, sizeof *pointers);
    *pointers = (struct pointer_reader){
        .marking = marking, .image = reader->image, .index = index, .classes = classes, .stage = stage};
    bool goes_on = true;
    for (size_t first = 0, end; goes_on && first < blocks->count; first = end) {
        end = blocks_end_of_run(blocks, first, WIDEST_GAP_READ);
        const struct address_range run = {blocks->addresses[first], heap_block_usable_end(blocks, end - 1)};
        goes_on = words_visit(reader, run, read_words, pointers);
    }
    add_edges(pointers);
    graph_extend(&marking->graph, marking->block_count);
    free(pointers);
    return goes_on;
}
