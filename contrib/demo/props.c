#include "props.h"

#include "content.h"
#include "render.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

enum { PROP_SIZE = 48 * KIB };

/* Props share these: prop N uses variant N % variants of each. */
static const struct resource {
    llm_resource_kind kind;
    uint32_t variants, size;
    bool is_for_drawing;
} resources[] = {
    {LLM_RESOURCE_MESH, 32, 300 * KIB, false},
    {LLM_RESOURCE_MATERIAL, 4, 16 * KIB, true},
    {LLM_RESOURCE_TEXTURE, 8, 1 * MIB, true},
};

static bool uses(const struct prop *prop, const struct resource *resource)
{
    return prop->is_drawn || !resource->is_for_drawing;
}

/* On the loader's thread. */
static void read_prop(llm_origin origin, void *argument)
{
    struct prop *prop = argument;
    LLM_COMMAND_SCOPE(origin, "ReadProp", prop->asset);
    const llm_asset_event read = {
        .to = LLM_ASSET_RESIDENT,
        .bytes = PROP_SIZE,
        .resident_bytes = PROP_SIZE,
        .queue_time = llm_now() - prop->queued,
    };
    pretend_to_work(1000);
    void *memory = game_alloc(PROP_SIZE);
    llm_demand_record(prop->demand, &read);
    prop->memory = memory;
}

void prop_preload(struct prop *prop, struct worker *loader)
{
    snprintf(prop->asset, sizeof prop->asset, "/Game/Road/Prop_%02u", prop->number);
    prop->state = PROP_PRELOADING;
    prop->demand = content_demand(prop->asset, prop->world, prop->number + 1);
    llm_demand_advance(prop->demand, LLM_ASSET_INSTALLED, LLM_REASON_NONE);
    llm_world_preload_begin(prop->world);

    LLM_SCOPE_NAMED("Streaming");
    LLM_SCOPE_DEMAND(prop->demand);
    prop->queued = llm_now();
    worker_submit(loader, read_prop, prop);
}

bool prop_is_loaded(const struct prop *prop)
{
    return prop->memory != NULL;
}

void prop_spawn(struct prop *prop)
{
    LLM_CYCLE_SCOPE("Streaming", "SpawnProp");
    const int64_t began = llm_now();
    prop->state = PROP_SPAWNED;
    llm_world_preload_end(prop->world, true);
    llm_world_stream_in(prop->world, prop->number, PROP_SIZE);
    for (const struct resource *resource = resources; resource < resources + COUNT_OF(resources); resource++)
        if (uses(prop, resource))
            llm_world_retain(prop->world, resource->kind, prop->number % resource->variants, resource->size);

    const llm_asset_event spawned = {
        .to = prop->is_drawn ? LLM_ASSET_MATERIALIZED : LLM_ASSET_MATERIALIZED_LOGIC,
        .game_time = llm_now() - began,
    };
    llm_demand_record(prop->demand, &spawned);
    if (prop->is_drawn && llm_demand_commit(prop->demand, FIRST_GENERATION, LLM_READY_ALL) == LLM_COMMIT_READY)
        render_show(prop->demand);
}

void prop_unload(struct prop *prop)
{
    if (prop->state == PROP_SPAWNED) {
        llm_world_stream_out(prop->world, prop->number);
        for (const struct resource *resource = resources; resource < resources + COUNT_OF(resources); resource++)
            if (uses(prop, resource))
                llm_world_release(prop->world, resource->kind, prop->number % resource->variants);
    } else {
        llm_world_preload_end(prop->world, false);
        llm_demand_advance(prop->demand, LLM_ASSET_CANCELLED, LLM_REASON_NO_LONGER_NEEDED);
    }
    free(prop->memory);
    prop->memory = NULL;
    prop->state = PROP_ABSENT;
}
