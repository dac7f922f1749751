/* From a batch's stacks to nodes of an activity log, by the same names as the heap's functions have. A zeroed struct is
 * empty. One thread at a time. */
#ifndef CPU_STACK_NAMES_H
#define CPU_STACK_NAMES_H

#include "attribution/site_names.h"
#include "cpu/log_builder.h"
#include "cpu/sampler/batch.h"

struct stack_names {
    struct stack_table code;
    struct site_names sites;
    uint32_t *functions; /* for each of the sites' functions, its id in the log; 0 until it has one */
    size_t function_capacity;
};

/* Looks up the new sites, which may have to load symbols. `started` is when the process's tracking began. */
void stack_names_update(struct stack_names *names, const struct stack_table *code, struct read_options *read_options,
                        int32_t pid, int64_t started);

/* 0 for a slice with no stack. */
uint32_t stack_names_node(struct stack_names *names, struct log_builder *builder, const struct batch *batch,
                          const struct slice *slice);

void stack_names_free(struct stack_names *names);

#endif
