/* The pointers of a heap, without its contents. A node is a number, and an edge is stored as the distance from its
 * source to its target, which for neighbours takes one byte. One thread at a time. */
#ifndef SCAN_GRAPH_GRAPH_H
#define SCAN_GRAPH_GRAPH_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct edge {
    uint32_t target;
    bool is_doubtful;
};

struct graph {
    uint32_t *starts; /* of each node's edges in `bytes`, and then their end */
    uint8_t *bytes;
    uint32_t node_count;
    size_t size, capacity, node_capacity;
    bool has_overflowed; /* edges are missing, since they would take more than 4 GiB */
};

void graph_init(struct graph *graph);
void graph_free(struct graph *graph);

/* Adds nodes with no edges, until there are so many. */
void graph_extend(struct graph *graph, uint32_t node_count);

/* The source is the last node or a new one. The target may be still to come. */
void graph_add(struct graph *graph, uint32_t source, struct edge edge);

struct edge_filter {
    bool (*keeps_source)(uint32_t source, const void *context);
    bool (*keeps_edge)(uint32_t source, struct edge edge, const void *context);
    const void *context;
    const void *table; /* with a byte for each target, which `keeps_edge` reads; it is fetched ahead */
};

void graph_keep(struct graph *graph, const struct edge_filter *filter);

/* An edge's lowest two bits give its size, so that it is read with no branch. Then come its doubt and its distance. */
enum { EDGE_SIZE_BITS = 2 };

static inline unsigned edge_size(uint64_t code)
{
    return 0x5421U >> 4 * (code & 3) & 7;
}

/* Goes through one node's edges. */
struct edge_cursor {
    uint32_t source, at, end;
};

static inline struct edge_cursor graph_edges(const struct graph *graph, uint32_t source)
{
    return (struct edge_cursor){source, graph->starts[source], graph->starts[source + 1]};
}

static inline bool graph_next(const struct graph *graph, struct edge_cursor *cursor, struct edge *edge)
{
    if (cursor->at == cursor->end)
        return false;
    uint64_t word;
    memcpy(&word, graph->bytes + cursor->at, sizeof word);
    const unsigned size = edge_size(le64toh(word)), unused = 64 - 8 * size;
    const int64_t code = (int64_t)(le64toh(word) << unused) >> (unused + EDGE_SIZE_BITS);
    cursor->at += size;
    *edge = (struct edge){.target = (uint32_t)(cursor->source + (code >> 1)), .is_doubtful = code & 1};
    return true;
}

/* Fetches a table's item for each of the node's first targets. Unless it is inlined, GCC finds that it has no effect.
 */
__attribute__((always_inline)) static inline void graph_prefetch(const struct graph *graph, uint32_t source,
                                                                 const void *table, size_t item_size)
{
    enum { MOST_EDGES = 16 };
    struct edge_cursor edges = graph_edges(graph, source);
    struct edge edge;
    for (size_t i = 0; i < MOST_EDGES && graph_next(graph, &edges, &edge); i++)
        __builtin_prefetch((const char *)table + edge.target * item_size);
}

#endif
