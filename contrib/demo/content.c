#include "content.h"

llm_world content_client(void)
{
    return llm_world_register("Client", 0);
}

llm_world content_server(void)
{
    return llm_world_register("Server", LLM_WORLD_DEDICATED_SERVER);
}

/* The script `cook` names the same revision and target, which is how its stages find their demands. */
llm_demand content_demand(const char *asset, llm_world world, uint64_t entity)
{
    return llm_demand_begin(&(llm_demand_info){
        .asset = asset,
        .revision = "r12",
        .target = "linux",
        .world = world,
        .generation = FIRST_GENERATION,
        .entity = entity,
    });
}
