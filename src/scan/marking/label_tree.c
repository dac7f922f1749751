#include "scan/marking/label_tree.h"

#include "base/hash.h"
#include "base/xalloc.h"

#include <stdlib.h>

enum { DEEPEST = 16, MOST_STEPS = 1 << 18 };

struct label_step {
    uint32_t from, label, to;
};

static uint32_t add_node(struct label_tree *tree, uint32_t parent, uint32_t label)
{
    XRESERVE(tree->nodes, tree->capacity, tree->count + 1);
    const bool is_top = parent == NO_NODE;
    tree->nodes[tree->count] = (struct label_node){.label = label,
                                                   .parent = parent,
                                                   .depth = is_top ? 0 : tree->nodes[parent].depth + 1,
                                                   .top_label = is_top ? label : tree->nodes[parent].top_label,
                                                   .last_label = label,
                                                   .last_step = (uint32_t)tree->count};
    return (uint32_t)tree->count++;
}

uint32_t label_tree_add_top(struct label_tree *tree, uint32_t label)
{
    return add_node(tree, NO_NODE, label);
}

/* The nodes of one class's vector and of another's may have one origin, so an origin is not sought beyond a class. */
static uint32_t find_recursion(const struct label_tree *tree, uint32_t from, uint32_t label)
{
    for (uint32_t node = from; node != NO_NODE; node = tree->nodes[node].parent) {
        if (tree->nodes[node].label == label)
            return node;
        if (label_kind(tree->nodes[node].label) == LABEL_CLASS && label_kind(label) != LABEL_CLASS)
            break;
    }
    return NO_NODE;
}

static uint32_t find_step(struct label_tree *tree, uint32_t from, uint32_t label)
{
    const uint32_t hash = hash_word((uint64_t)from * 0x10001 + ((uint64_t)label << 32));
    uint32_t id;
    for (size_t at = 0; id_index_next(&tree->step_index, hash, &at, &id);)
        if (tree->steps[id].from == from && tree->steps[id].label == label)
            return tree->steps[id].to;

    uint32_t to = find_recursion(tree, from, label);
    const uint32_t depth = tree->nodes[from].depth;
    if (depth > 0 && (tree->step_index.count >= MOST_STEPS || (to == NO_NODE && depth == DEEPEST)))
        return to == NO_NODE ? from : to;
    if (to == NO_NODE)
        to = add_node(tree, from, label);
    id = (uint32_t)tree->step_index.count;
    XRESERVE(tree->steps, tree->step_capacity, id + 1);
    tree->steps[id] = (struct label_step){from, label, to};
    id_index_add(&tree->step_index, hash, id);
    return to;
}

uint32_t label_tree_step(struct label_tree *tree, uint32_t from, uint32_t label)
{
    if (tree->nodes[from].label == label)
        return from;
    if (tree->nodes[from].last_label != label) {
        const bool says_nothing = tree->nodes[from].label == label_of(LABEL_ORIGIN, 0);
        const uint32_t to = find_step(tree, says_nothing ? tree->nodes[from].parent : from, label);
        tree->nodes[from].last_label = label;
        tree->nodes[from].last_step = to;
    }
    return tree->nodes[from].last_step;
}

void label_tree_free(struct label_tree *tree)
{
    free(tree->nodes);
    free(tree->steps);
    id_index_free(&tree->step_index);
}

struct holder holder_of_label(const struct marking *marking, uint32_t label)
{
    const uint32_t index = label_index(label);
    switch (label_kind(label)) {
    case LABEL_ORIGIN:
        return (struct holder){.kind = HOLDER_BLOCKS, .origin = index};
    case LABEL_CLASS:
        return (struct holder){.kind = HOLDER_CLASS, .name = marking->scan->classes[index].name};
    case LABEL_ROOT:
        return marking->roots[index];
    default:
        return (struct holder){.kind = HOLDER_SHARED, .name = "(shared)"};
    }
}
