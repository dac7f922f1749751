#include "cpu/log_builder.h"

#include "base/hash.h"

enum { MAX_NODES = 1 << 21 };

uint32_t log_builder_thread(struct log_builder *builder, const char *name)
{
    size_t id = builder->log.thread_count;
    if (name_map_get(&builder->threads, name, &id))
        return (uint32_t)id;
    return activity_log_add_thread(&builder->log, name) && name_map_put(&builder->threads, name, id) ? (uint32_t)id : 0;
}

uint32_t log_builder_function(struct log_builder *builder, const struct activity_function *function)
{
    size_t id = builder->log.function_count;
    if (!name_map_get(&builder->functions, function->name, &id)) {
        activity_log_add_function(&builder->log, function);
        name_map_put(&builder->functions, function->name, id);
    }
    return (uint32_t)id;
}

uint32_t log_builder_node(struct log_builder *builder, uint32_t caller, uint32_t function)
{
    struct activity_log *log = &builder->log;
    const uint32_t hash = hash_word((uint64_t)caller << 40 ^ function);
    uint32_t id;
    for (size_t step = 0; id_index_next(&builder->nodes, hash, &step, &id);)
        if (log->nodes[id].caller == caller && log->nodes[id].function == function)
            return id;
    id = (uint32_t)log->node_count;
    if (id == MAX_NODES || !activity_log_add_node(log, caller, function))
        return caller;
    id_index_add(&builder->nodes, hash, id);
    return id;
}

void log_builder_free(struct log_builder *builder)
{
    activity_log_free(&builder->log);
    name_map_free(&builder->threads);
    name_map_free(&builder->functions);
    id_index_free(&builder->nodes);
}
