/* The hitch, on purpose: half a second into the game, the game thread loads a village of 300 meshes and waits until it
 * can be drawn. The time goes on the Submit thread, two queues away. `stat dumphitches` traces it back to here. */
#include "content.h"
#include "render.h"
#include "system.h"

#include <llm/stats.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARRIVAL_FRAME = FRAMES_PER_SECOND / 2, MESHES = 300, MESH_SIZE = 64 * KIB };

/* Somebody exported this one with every roof tile modelled. */
enum { HEAVY_MESH = 3, HEAVY_MESH_SIZE = 10 * MIB };

static struct mesh *village;

static struct mesh *read_meshes(void)
{
    struct mesh *meshes = NULL;
    for (uint32_t i = MESHES; i-- > 0;) {
        struct mesh *mesh = game_alloc(sizeof *mesh);
        snprintf(mesh->name, sizeof mesh->name, "house_%02u", i);
        mesh->size = i == HEAVY_MESH ? HEAVY_MESH_SIZE : MESH_SIZE;
        mesh->next = meshes;
        meshes = mesh;
    }
    return meshes;
}

static void load_asset_sync(const char *asset)
{
    LLM_CYCLE_SCOPE("Game", "LoadAssetSync");
    const llm_demand demand = content_demand(asset, content_client(), 0);
    LLM_SCOPE_NAMED("Meshes/StaticMesh");
    LLM_SCOPE_DEMAND(demand);

    llm_demand_advance(demand, LLM_ASSET_INSTALLED, LLM_REASON_NONE);
    village = read_meshes();
    render_begin_frame(village);
    render_wait();
    llm_demand_advance(demand, LLM_ASSET_RESIDENT, LLM_REASON_NONE);
    llm_demand_advance(demand, LLM_ASSET_MATERIALIZED, LLM_REASON_NONE);
    if (llm_demand_commit(demand, FIRST_GENERATION, LLM_READY_ALL) == LLM_COMMIT_READY)
        render_show(demand);
}

static void tick(const struct frame *frame)
{
    if (frame->number != ARRIVAL_FRAME)
        return;
    load_asset_sync("/Game/Village");
    game_log("village: %d meshes loaded", MESHES);
}

static void stop(void)
{
    while (village) {
        struct mesh *mesh = village;
        village = mesh->next;
        gpu_destroy_buffer(mesh->buffer);
        free(mesh);
    }
}

const struct system village_system = {.name = "village", .tick = tick, .stop = stop};
