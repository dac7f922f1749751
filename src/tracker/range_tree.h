/* Disjoint ranges of addresses in a treap. Node i is mirrored in slot i of the segment.
 *
 * One thread at a time may use a tree, but a copy can be made at any instant of a change. It has every range that the
 * change does not concern, and shares no memory with the original. */
#ifndef TRACKER_RANGE_TREE_H
#define TRACKER_RANGE_TREE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start, end; /* `end` is written last, and is 0 where there is no range */
    uint64_t stamp;
    uint32_t owner, id, account;
};

struct range_node {
    struct range range;
    uint32_t priority;
    uint32_t children[2]; /* lower and higher, or 0; the first also links the free nodes */
};

struct range_tree {
    struct range_node *nodes;
    uint32_t count, capacity; /* node 0 is never used */
    uint32_t root, first_free;
    uint32_t mirrored;
    atomic_bool published;
    struct range tail; /* of a range that is being split */
};

/* Whether the next change, and the record of a larger tree's pages, will find their nodes. */
static inline bool range_tree_has_room(const struct range_tree *tree)
{
    enum { SPARE_NODES = 4 };
    return tree->count + SPARE_NODES <= tree->capacity;
}

/* Replaces whatever was there. */
void range_tree_put(struct range_tree *tree, const struct range *range);

/* Spares the ranges whose stamp is later than the ticket. */
void range_tree_cut(struct range_tree *tree, uint64_t start, uint64_t end, uint64_t ticket);

/* The lowest range that ends above the address, or NULL. */
const struct range *range_tree_next(struct range_tree *tree, uint64_t address);

/* Writes every slot of the segment, and keeps them up to date. */
void range_tree_publish(struct range_tree *tree);

/* `to` is zeroed but for its nodes, and has at least the capacity of `from`, whose change may still be running. The
 * segment passes to the copy. */
void range_tree_copy(struct range_tree *to, struct range_tree *from);

#endif
