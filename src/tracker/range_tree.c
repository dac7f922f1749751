#include "tracker/range_tree.h"

#include "base/hash.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#define RELEASE(target, value) atomic_store_explicit(&(target), value, memory_order_release)

static uint32_t *child_towards(struct range_tree *tree, uint32_t node, uint64_t start)
{
    return &tree->nodes[node].children[start >= tree->nodes[node].range.start];
}

static void link_node(struct range_tree *tree, uint32_t node)
{
    struct range_node *added = &tree->nodes[node];
    const uint64_t start = added->range.start;
    added->priority = hash_word(hash_word(node) * UINT64_C(0x100000001b3));
    uint32_t *link = &tree->root;
    while (*link && tree->nodes[*link].priority > added->priority)
        link = child_towards(tree, *link, start);

    uint32_t *sides[2] = {&added->children[0], &added->children[1]};
    for (uint32_t rest = *link; rest; rest = *child_towards(tree, rest, start)) {
        uint32_t **side = &sides[start < tree->nodes[rest].range.start];
        **side = rest;
        *side = child_towards(tree, rest, start);
    }
    *sides[0] = *sides[1] = 0;
    *link = node;
}

static void unlink_node(struct range_tree *tree, uint32_t *link)
{
    uint32_t sides[2] = {tree->nodes[*link].children[0], tree->nodes[*link].children[1]};
    while (sides[0] && sides[1]) {
        const bool top = tree->nodes[sides[1]].priority > tree->nodes[sides[0]].priority;
        *link = sides[top];
        link = &tree->nodes[sides[top]].children[!top];
        sides[top] = *link;
    }
    *link = sides[0] | sides[1];
}

/* The link to the lowest range that ends above the address, or NULL. */
static uint32_t *link_to_next(struct range_tree *tree, uint64_t address)
{
    uint32_t *found = NULL;
    for (uint32_t *link = &tree->root; *link;) {
        struct range_node *node = &tree->nodes[*link];
        if (address - node->range.start < node->range.end - node->range.start)
            return link;
        const bool below = node->range.end <= address;
        found = below ? found : link;
        link = &node->children[below];
    }
    return found;
}

const struct range *range_tree_next(struct range_tree *tree, uint64_t address)
{
    const uint32_t *link = link_to_next(tree, address);
    return link ? &tree->nodes[*link].range : NULL;
}

/* A slot is either filled, narrowed or emptied, and in this order none shows addresses that it never had. */
static void write_slot(const struct range *range, uint32_t node)
{
    struct wire_range *slot = SEGMENT_ITEM(struct wire_range, WIRE_RANGES, node);
    if (range->end != 0) {
        RELEASE(slot->owner, range->owner);
        RELEASE(slot->id, range->id);
        RELEASE(slot->account, range->account);
        RELEASE(slot->start, range->start);
    }
    RELEASE(slot->end, range->end);
}

/* Returns whether the segment has gained a slot. */
static bool mirror_uncounted(struct range_tree *tree, uint32_t node)
{
    const struct range *range = &tree->nodes[node].range;
    const bool is_new = node >= tree->mirrored;
    if (is_new && !segment_reserve(WIRE_RANGES, node + 1)) {
        if (range->end != 0)
            losses_count(WIRE_LOSS_MAPPINGS);
        return false;
    }
    write_slot(range, node);
    if (is_new)
        tree->mirrored = node + 1;
    return is_new;
}

static void mirror(struct range_tree *tree, uint32_t node)
{
    if (tree->published && mirror_uncounted(tree, node))
        segment_set_count(WIRE_RANGES, tree->mirrored);
}

/* A copy sees all that was written before this, and nothing that is written after it without it. */
static void set_end(struct range *range, uint64_t end)
{
    __atomic_store_n(&range->end, end, __ATOMIC_RELEASE);
    atomic_thread_fence(memory_order_release);
}

static void fill(struct range *empty, struct range range)
{
    const uint64_t end = range.end;
    range.end = 0;
    *empty = range;
    set_end(empty, end);
}

static void free_node(struct range_tree *tree, uint32_t node)
{
    set_end(&tree->nodes[node].range, 0);
    tree->nodes[node].children[0] = tree->first_free;
    tree->first_free = node;
}

static void insert(struct range_tree *tree, const struct range *range)
{
    if (!tree->first_free && tree->count == tree->capacity) {
        losses_count(WIRE_LOSS_MAPPINGS);
        return;
    }
    const uint32_t node = tree->first_free ? tree->first_free : tree->count++;
    tree->first_free = tree->nodes[node].children[0];
    fill(&tree->nodes[node].range, *range);
    link_node(tree, node);
    mirror(tree, node);
}

static void cut_node(struct range_tree *tree, uint32_t *link, uint64_t start, uint64_t end)
{
    const uint32_t node = *link;
    struct range *range = &tree->nodes[node].range, tail = *range;
    tail.start = end;
    if (tail.end > end)
        fill(&tree->tail, tail);
    if (range->start < start) {
        set_end(range, start);
    } else {
        unlink_node(tree, link);
        free_node(tree, node);
    }
    mirror(tree, node);
    if (tail.end > end) {
        insert(tree, &tail);
        set_end(&tree->tail, 0);
    }
}

void range_tree_cut(struct range_tree *tree, uint64_t start, uint64_t end, uint64_t ticket)
{
    for (uint64_t at = start; at < end;) {
        uint32_t *link = link_to_next(tree, at);
        if (!link || tree->nodes[*link].range.start >= end)
            return;
        at = tree->nodes[*link].range.end;
        if (tree->nodes[*link].range.stamp <= ticket)
            cut_node(tree, link, start, end);
    }
}

void range_tree_put(struct range_tree *tree, const struct range *range)
{
    range_tree_cut(tree, range->start, range->end, UINT64_MAX);
    insert(tree, range);
}

void range_tree_publish(struct range_tree *tree)
{
    tree->published = true;
    tree->mirrored = 0;
    for (uint32_t node = 1; node < tree->count; node++)
        mirror_uncounted(tree, node);
    segment_set_count(WIRE_RANGES, tree->mirrored);
}

/* Returns whether the copy was out of date. */
static __attribute__((no_sanitize("thread"))) bool refresh(struct range *copy, const struct range *original)
{
    const uint64_t end = __atomic_load_n(&original->end, __ATOMIC_ACQUIRE);
    if (copy->end == end && (end == 0 || (copy->start == original->start && copy->stamp == original->stamp)))
        return false;
    *copy = *original;
    copy->end = end;
    return true;
}

/* A pass that finds nothing new shows that the copy is of one instant. That comes soon, as only one change can run. */
static __attribute__((no_sanitize("thread"))) struct range copy_ranges(struct range_tree *to,
                                                                       const struct range_tree *from)
{
    struct range tail = {0};
    for (bool changed = true; changed;) {
        changed = refresh(&tail, &from->tail);
        for (to->count = 1; to->count < __atomic_load_n(&from->count, __ATOMIC_ACQUIRE); to->count++)
            changed |= refresh(&to->nodes[to->count].range, &from->nodes[to->count].range);
    }
    return tail;
}

/* Links may be halfway through a change, so they are made again from the ranges. */
void range_tree_copy(struct range_tree *to, struct range_tree *from)
{
    const bool published = atomic_exchange(&from->published, false);
    const struct range tail = copy_ranges(to, from);
    for (uint32_t node = 1; node < to->count; node++) {
        if (to->nodes[node].range.end != 0)
            link_node(to, node);
        else
            free_node(to, node);
    }
    if (published)
        range_tree_publish(to);
    if (tail.end != 0)
        range_tree_put(to, &tail);
}
