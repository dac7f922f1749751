/* Builds a struct stack_table item by item, from a segment or a recording, and lets in no id that is out of range. An
 * item may refer only to those that are already there. One thread at a time. */
#ifndef SNAPSHOT_STACK_BUILDER_H
#define SNAPSHOT_STACK_BUILDER_H

#include "base/id_index.h"
#include "base/string_arena.h"
#include "snapshot/stack_table.h"

struct stack_builder {
    struct stack_table code;
    size_t module_capacity, site_capacity, stack_capacity, frame_capacity;
    uint32_t *first_load; /* by module: the earliest module that is the same file, and so has the same name */
    size_t first_load_capacity;
    struct id_index by_file, by_name;
    struct string_arena *text;
    bool out_of_memory; /* why a call failed; otherwise the item made no sense */
};

/* `builder` must be zeroed. Its table then holds the items that stand for the unknown. */
bool stack_builder_begin(struct stack_builder *builder, int64_t started);

/* Leaves it zeroed. */
void stack_builder_free(struct stack_builder *builder);

/* All text must be safe. A module's is copied, and a site's must outlast the builder. */
bool stack_builder_add_module(struct stack_builder *builder, const char *path, const char *build_id);
bool stack_builder_add_site(struct stack_builder *builder, const struct code_site *site);
bool stack_builder_add_frame(struct stack_builder *builder, uint32_t site);
bool stack_builder_add_stack(struct stack_builder *builder, const struct code_stack *stack);

#endif
