#include "cpu/stack_names.h"

#include "base/xalloc.h"

#include <stdlib.h>

static const struct activity_function unknown_callers = {"(unknown callers)", "", .is_runtime = true};

void stack_names_update(struct stack_names *names, const struct stack_table *code, struct read_options *read_options,
                        int32_t pid, int64_t started)
{
    names->code = *code;
    names->code.started = started;
    site_names_update(&names->sites, &names->code, read_options, pid, false);
    site_names_take_late_names(&names->sites, pid);
    XRESERVE(names->functions, names->function_capacity, names->sites.function_count);
}

static uint32_t function_of(struct stack_names *names, struct log_builder *builder, uint32_t site)
{
    const uint32_t index = names->sites.sites[site].function;
    if (names->functions[index] == 0) {
        const struct named_function *function = &names->sites.functions[index];
        const char *module = names->code.modules[function->module].name;
        const bool is_runtime = function->role >= ROLE_STANDARD || strcmp(module, PROCESS_CODE_VDSO) == 0;
        names->functions[index] =
            log_builder_function(builder, &(struct activity_function){function->row, module, is_runtime});
    }
    return names->functions[index];
}

uint32_t stack_names_node(struct stack_names *names, struct log_builder *builder, const struct batch *batch,
                          const struct slice *slice)
{
    uint32_t node = 0;
    if (slice->depth > 0 && !slice->is_whole)
        node = log_builder_node(builder, 0, log_builder_function(builder, &unknown_callers));
    for (uint32_t i = slice->depth; i-- > 0;)
        node = log_builder_node(builder, node, function_of(names, builder, batch->sites[slice->first + i]));
    return node;
}

void stack_names_free(struct stack_names *names)
{
    site_names_free(&names->sites);
    free(names->functions);
}
