/* The tree is one array of words, which the segment mirrors as FRAMES. Each stack adds a branch:
 *
 *     WIRE_FRAME_LINK + its id, the sites that it shares with no earlier stack, WIRE_FRAME_LINK + the node above them
 *
 * A node is the index of its site's word. Most nodes have one child, which is the word before. Only the top of a branch
 * needs the index, where its key is the last two words, under the hash of all its callers. */
#include "tracker/unwind/stack_tree.h"

#include "base/hash.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

/* These nodes have no word. */
enum { ROOT_WHOLE = INT32_MAX - 1, ROOT_CUT };

/* As a child: the stack ends at its parent. */
#define END WIRE_FRAME_LINK

static struct {
    struct lock lock;
    struct chunked_array words, stacks, notes; /* stack 0 is left empty */
    struct index branches;                     /* gives the word before the link */
    _Atomic uint32_t word_count, last_stack;
} tree;

static uint32_t *word_at(uint32_t index)
{
    return chunked_array_item(&tree.words, sizeof(uint32_t), index);
}

static struct wire_stack *stack_at(uint32_t id)
{
    return chunked_array_item(&tree.stacks, sizeof(struct wire_stack), id);
}

_Atomic uint64_t *stack_tree_note(uint32_t id)
{
    return chunked_array_item(&tree.notes, sizeof(uint64_t), id);
}

static bool holds(uint32_t index, uint32_t child)
{
    return child == END ? *word_at(index) >= END : *word_at(index) == child;
}

struct edge {
    uint32_t parent, child;
    uint32_t hash;
};

static uint32_t hash_on(uint32_t hash, uint32_t child)
{
    return hash_word((uint64_t)child << 32 | hash);
}

static bool matches(uint32_t top, const void *key)
{
    const struct edge *edge = key;
    return holds(top, edge->child) && *word_at(top + 1) == WIRE_FRAME_LINK + edge->parent;
}

/* The index of the child's word, or 0. */
static inline uint32_t descend(struct edge edge)
{
    if (edge.parent < ROOT_WHOLE && holds(edge.parent - 1, edge.child))
        return edge.parent - 1;
    return index_find(&tree.branches, edge.hash, matches, &edge);
}

static inline struct stack_node last_known(const struct stack_path *path)
{
    const uint32_t root = path->cut ? ROOT_CUT : ROOT_WHOLE;
    return path->unknown < path->depth ? path->nodes[path->unknown] : (struct stack_node){root, root};
}

static inline struct edge next_edge(const struct stack_path *path)
{
    const struct stack_node parent = last_known(path);
    const uint32_t child = path->unknown > 0 ? path->sites[path->unknown - 1] : END;
    return (struct edge){parent.index, child, hash_on(parent.hash, child)};
}

/* A hash needs no node, so the index can be fetched for all the steps at once. */
static void look_ahead(struct stack_path *path)
{
    const struct index_table *table = atomic_load_explicit(&tree.branches.table, memory_order_acquire);
    uint32_t hash = last_known(path).hash;
    for (uint32_t i = path->unknown; i-- > 0;) {
        hash = path->nodes[i].hash = hash_on(hash, path->sites[i]);
        if (table)
            __builtin_prefetch(&table->slots[hash & table->mask]);
    }
}

uint32_t stack_tree_find(struct stack_path *path)
{
    look_ahead(path);
    uint32_t node = last_known(path).index;
    for (uint32_t i = path->unknown; i-- > 0; path->unknown = i) {
        if ((node = descend((struct edge){node, path->sites[i], path->nodes[i].hash})) == 0)
            return 0;
        path->nodes[i].index = node;
    }
    node = descend(next_edge(path));
    return node != 0 ? *word_at(node) - END : 0;
}

/* A branch lies in two chunks at most. */
static bool reserve(uint32_t id, uint32_t first, uint32_t end)
{
    return segment_reserve(WIRE_FRAMES, end) && segment_reserve(WIRE_STACKS, id + 1) &&
           chunked_array_reserve(&tree.words, sizeof(uint32_t), first, WIRE_PART_TABLES) &&
           chunked_array_reserve(&tree.words, sizeof(uint32_t), end - 1, WIRE_PART_TABLES) &&
           chunked_array_reserve(&tree.stacks, sizeof(struct wire_stack), id, WIRE_PART_TABLES) &&
           chunked_array_reserve(&tree.notes, sizeof(uint64_t), id, WIRE_PART_TABLES) && index_reserve(&tree.branches);
}

static bool mirror_words(uint32_t first, uint32_t end)
{
    bool complete = segment_reserve(WIRE_FRAMES, end);
    for (uint32_t count; complete && first < end; first += count) {
        const uint32_t chunk_end = (2U * CHUNKED_ARRAY_FIRST << chunked_array_chunk(first)) - CHUNKED_ARRAY_FIRST;
        count = (end < chunk_end ? end : chunk_end) - first;
        complete = segment_append(WIRE_FRAMES, first, word_at(first), count);
    }
    return complete;
}

/* Each step leaves the tables sound, for a fork or a jump. Word 0 stays out of use, so that 0 can mean no node. */
static uint32_t add_branch(struct stack_path *path)
{
    const struct edge edge = next_edge(path);
    const uint32_t id = tree.last_stack + 1, start = tree.word_count + (tree.word_count == 0), first = start + 1;
    const uint32_t link = first + path->unknown;
    if (!reserve(id, start, link + 1)) {
        losses_count(WIRE_LOSS_STACKS);
        return 0;
    }
    *word_at(start) = END + id;
    for (uint32_t i = 0; i < path->unknown; i++) {
        *word_at(first + i) = path->sites[i];
        path->nodes[i].index = first + i;
    }
    *word_at(link) = WIRE_FRAME_LINK + edge.parent;
    path->unknown = 0;
    mirror_words(start, link + 1);
    tree.word_count = link + 1;

    *stack_at(id) = (struct wire_stack){first, (uint16_t)path->depth, path->cut ? WIRE_STACK_IS_CUT : 0};
    tree.last_stack = id;
    segment_append(WIRE_STACKS, id, stack_at(id), 1);
    index_add(&tree.branches, edge.hash, link - 1);
    return id;
}

uint32_t stack_tree_add(struct stack_path *path)
{
    lock_take(&tree.lock);
    uint32_t id = stack_tree_find(path);
    if (id == 0)
        id = add_branch(path);
    lock_drop(&tree.lock);
    return id;
}

bool stack_tree_publish(void)
{
    bool complete = mirror_words(0, tree.word_count) && segment_append(WIRE_STACKS, 1, NULL, 0);
    for (uint32_t id = 1; complete && id <= tree.last_stack; id++)
        complete = segment_append(WIRE_STACKS, id, stack_at(id), 1);
    return complete;
}

void stack_tree_after_fork(void)
{
    lock_after_fork(&tree.lock);
}
