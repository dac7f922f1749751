/* Gives threads, functions and stacks their ids in an activity log, once each. Call activity_log_begin on a zeroed
 * builder's log. One thread at a time. */
#ifndef CPU_LOG_BUILDER_H
#define CPU_LOG_BUILDER_H

#include "base/name_map.h"
#include "frames/activity/activity_log.h"

struct log_builder {
    struct activity_log log;
    struct name_map threads, functions;
    struct id_index nodes;
};

/* 0 once the log has no room for another. */
uint32_t log_builder_thread(struct log_builder *builder, const char *name);
uint32_t log_builder_function(struct log_builder *builder, const struct activity_function *function);

/* The caller itself once the log has no room for another. */
uint32_t log_builder_node(struct log_builder *builder, uint32_t caller, uint32_t function);

void log_builder_free(struct log_builder *builder);

#endif
