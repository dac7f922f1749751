/* Every row that a CSV capture can show: those of its files, and the parents, summary groups and heap total that they
 * imply. A zeroed row index is empty. One thread at a time. */
#ifndef CSV_READ_ROW_INDEX_H
#define CSV_READ_ROW_INDEX_H

#include "base/name_map.h"
#include "csv/read/packed_file.h"

#define NO_NODE UINT32_MAX

struct csv_node {
    const char *name;
    size_t length;
    enum group_id group;
    enum row_kind kind;
    enum builtin_row builtin;
    uint32_t parent, summary; /* or NO_NODE; a heap tag alone has a summary */
    bool in_file, has_no_peak, derived;
};

struct row_index {
    struct csv_dialect dialect; /* set it first */
    struct csv_node *nodes;
    size_t count, capacity;
    uint32_t heap, overhead; /* the nodes of Heap and LLMOverhead, or NO_NODE; row_index_finish sets them */
    bool lacks_parents;      /* of a heap tag; row_index_finish sets this too */
    size_t series_count;
    struct name_map index[GROUP_COUNT];
};

/* Writes the node of each of the file's series, or NO_NODE. */
bool row_index_add(struct row_index *index, const struct packed_file *packed, uint32_t *nodes, struct error *error);
void row_index_finish(struct row_index *index);
void row_index_free(struct row_index *index);

#endif
