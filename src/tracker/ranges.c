/* Disjoint ranges in a treap, ordered by address. Node i is mirrored in slot i of the segment. */
#include "tracker/ranges.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#include <string.h>

struct range {
    uint64_t start, end; /* equal in a free node */
    uint64_t stamp;
    uint32_t owner, id, account;
};

struct node {
    struct range range;
    uint32_t left, right; /* 0 for none; `right` also links the free nodes */
};

/* One change takes at most two nodes, and moving the array at most two more. */
enum { FIRST_CAPACITY = 1024, SPARE_NODES = 4 };

static struct {
    struct lock lock;
    struct node *nodes;
    uint32_t count, capacity; /* node 0 is never used */
    uint32_t root, first_free;
    uint32_t mirrored;
    bool published;
    _Atomic uint64_t stamp;
} tree;

static uint32_t priority(uint32_t node)
{
    return hash_word(hash_word(node) * UINT64_C(0x100000001b3));
}

static uint32_t *child_towards(uint32_t node, uint64_t start)
{
    return start < tree.nodes[node].range.start ? &tree.nodes[node].left : &tree.nodes[node].right;
}

static void link_node(uint32_t node)
{
    const uint64_t start = tree.nodes[node].range.start;
    uint32_t *link = &tree.root;
    while (*link && priority(*link) > priority(node))
        link = child_towards(*link, start);

    uint32_t *lower = &tree.nodes[node].left, *higher = &tree.nodes[node].right;
    for (uint32_t rest = *link; rest; rest = *child_towards(rest, start)) {
        uint32_t **side = start < tree.nodes[rest].range.start ? &higher : &lower;
        **side = rest;
        *side = child_towards(rest, start);
    }
    *lower = *higher = 0;
    *link = node;
}

static void unlink_node(uint32_t node)
{
    uint32_t *link = &tree.root;
    while (*link != node)
        link = child_towards(*link, tree.nodes[node].range.start);

    uint32_t lower = tree.nodes[node].left, higher = tree.nodes[node].right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *link = lower;
            link = &tree.nodes[lower].right;
            lower = *link;
        } else {
            *link = higher;
            link = &tree.nodes[higher].left;
            higher = *link;
        }
    }
    *link = lower ? lower : higher;
}

static uint32_t first_ending_after(uint64_t address)
{
    uint32_t found = 0;
    for (uint32_t node = tree.root; node;) {
        const bool after = tree.nodes[node].range.end > address;
        found = after ? node : found;
        node = after ? tree.nodes[node].left : tree.nodes[node].right;
    }
    return found;
}

static void mirror(uint32_t node)
{
    const struct range *range = &tree.nodes[node].range;
    if (!tree.published)
        return;
    if (!segment_reserve(WIRE_RANGES, node + 1)) {
        if (range->end > range->start)
            losses_count(WIRE_LOSS_MAPPINGS);
        return;
    }
    /* A slot is either filled, narrowed or emptied, and in this order none shows addresses that it never had. */
    struct wire_range *slot = SEGMENT_ITEM(struct wire_range, WIRE_RANGES, node);
    if (range->end > range->start) {
        slot->owner = range->owner;
        slot->id = range->id;
        slot->account = range->account;
        slot->start = range->start;
    }
    slot->end = range->end;
    if (node >= tree.mirrored) {
        tree.mirrored = node + 1;
        segment_set_count(WIRE_RANGES, tree.mirrored);
    }
}

static void free_node(uint32_t node)
{
    tree.nodes[node] = (struct node){.right = tree.first_free};
    tree.first_free = node;
}

static void insert(struct range range)
{
    if (!tree.first_free && tree.count == tree.capacity) {
        losses_count(WIRE_LOSS_MAPPINGS);
        return;
    }
    const uint32_t node = tree.first_free ? tree.first_free : tree.count++;
    tree.first_free = tree.nodes[node].right;
    tree.nodes[node].range = range;
    link_node(node);
    mirror(node);
}

static void cut(uint64_t start, uint64_t end, uint64_t ticket)
{
    for (uint64_t at = start; at < end;) {
        const uint32_t node = first_ending_after(at);
        if (!node || tree.nodes[node].range.start >= end)
            return;
        struct range *range = &tree.nodes[node].range;
        struct range tail = *range;
        at = range->end;
        if (range->stamp > ticket)
            continue;

        if (range->start < start) {
            range->end = start;
        } else {
            unlink_node(node);
            free_node(node);
        }
        mirror(node);
        tail.start = end;
        if (tail.end > end)
            insert(tail);
    }
}

static struct range whole_pages(const void *start, size_t size)
{
    return (struct range){.start = os_untagged(start), .end = os_untagged(start) + os_whole_pages(size)};
}

static void replace(const void *start, size_t size, enum wire_owner owner, uint32_t id, uint32_t account)
{
    struct range range = whole_pages(start, size);
    range.stamp = ++tree.stamp;
    range.owner = owner;
    range.id = id;
    range.account = account;
    cut(range.start, range.end, UINT64_MAX);
    insert(range);
}

/* The array records its own pages, which pages.h could not do from inside this lock. */
static void make_room(void)
{
    if (tree.count + SPARE_NODES <= tree.capacity)
        return;
    struct node *const old = tree.nodes;
    const size_t old_size = tree.capacity * sizeof *old;
    const uint32_t capacity = old ? 2 * tree.capacity : FIRST_CAPACITY;
    struct node *nodes = os_map(capacity * sizeof *nodes);
    if (!nodes)
        return;
    if (old)
        memcpy(nodes, old, old_size);
    atomic_signal_fence(memory_order_release); /* a fork may come at any instant */
    tree.nodes = nodes;
    tree.capacity = capacity;
    tree.count += !old;

    replace(nodes, capacity * sizeof *nodes, WIRE_OWNER_TRACKER, WIRE_PART_TABLES, 0);
    if (old) {
        const struct range gone = whole_pages(old, old_size);
        cut(gone.start, gone.end, UINT64_MAX);
        os_unmap(old, old_size);
    }
}

/* A signal handler may map memory, so none may run on the thread that holds the lock. */
static uint64_t enter(void)
{
    const uint64_t signals = os_block_signals();
    lock_take(&tree.lock);
    make_room();
    return signals;
}

static void leave(uint64_t signals)
{
    lock_drop(&tree.lock);
    os_restore_signals(signals);
}

/* One can, where seccomp forbids blocking it. */
static bool interrupts_a_change(void)
{
    const bool interrupts = lock_is_mine(&tree.lock);
    if (interrupts)
        losses_count(WIRE_LOSS_MAPPINGS);
    return interrupts;
}

void ranges_note_change(void)
{
    if (tree.published)
        segment.header->ranges_changed = clock_now();
}

void ranges_add_charged(const void *start, size_t size, enum wire_owner owner, uint32_t id, uint32_t account)
{
    if (size == 0 || interrupts_a_change())
        return;
    const uint64_t signals = enter();
    ranges_note_change();
    replace(start, size, owner, id, account);
    leave(signals);
}

uint64_t ranges_ticket(void)
{
    return tree.stamp;
}

void ranges_remove(const void *start, size_t size, uint64_t ticket)
{
    if (interrupts_a_change())
        return;
    const struct range range = whole_pages(start, size);
    const uint64_t signals = enter();
    ranges_note_change();
    cut(range.start, range.end, ticket);
    leave(signals);
}

bool ranges_find_owner(const void *address, enum wire_owner *owner)
{
    if (interrupts_a_change())
        return false;
    const uint64_t signals = enter();
    const uint32_t node = first_ending_after(os_untagged(address));
    const bool found = node && tree.nodes[node].range.start <= os_untagged(address);
    if (found)
        *owner = tree.nodes[node].range.owner;
    leave(signals);
    return found;
}

struct address_range ranges_next_of_tracker(uint64_t start, uint64_t end)
{
    struct address_range found = {end, end};
    const uint64_t signals = enter();
    uint32_t node = first_ending_after(start);
    while (node && tree.nodes[node].range.start < end && tree.nodes[node].range.owner != WIRE_OWNER_TRACKER)
        node = first_ending_after(tree.nodes[node].range.end);
    if (node && tree.nodes[node].range.start < end)
        found = (struct address_range){tree.nodes[node].range.start, tree.nodes[node].range.end};
    leave(signals);
    return found;
}

void ranges_publish(void)
{
    const uint64_t signals = enter();
    tree.published = true;
    for (uint32_t node = 1; node < tree.count; node++)
        mirror(node);
    leave(signals);
}

/* Another thread may have been halfway through a change of links, so they are made again from the ranges. */
void ranges_after_fork(void)
{
    const uint64_t signals = os_block_signals();
    tree.published = false;
    tree.mirrored = 0;
    if (!lock_try(&tree.lock)) {
        tree.root = tree.first_free = 0;
        for (uint32_t node = 1; node < tree.count; node++) {
            if (tree.nodes[node].range.end > tree.nodes[node].range.start)
                link_node(node);
            else
                free_node(node);
        }
    }
    lock_after_fork(&tree.lock);
    os_restore_signals(signals);
}
