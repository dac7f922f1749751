/* Assets that are not on screen, on purpose, each for another reason. Ask `why /Game/Faults/CulledStatue`. */
#include "content.h"
#include "render.h"
#include "system.h"

#include <stdlib.h>

enum { FAULT_SIZE = 256 * KIB };

struct fault {
    const char *asset;
    void (*load)(struct fault *fault);
    llm_demand demand;
    void *memory;
};

static void materialize(struct fault *fault)
{
    LLM_SCOPE_NAMED("Streaming");
    LLM_SCOPE_DEMAND(fault->demand);
    llm_demand_advance(fault->demand, LLM_ASSET_INSTALLED, LLM_REASON_NONE);
    fault->memory = game_alloc(FAULT_SIZE);
    const llm_asset_event read = {.to = LLM_ASSET_RESIDENT, .bytes = FAULT_SIZE, .resident_bytes = FAULT_SIZE};
    llm_demand_record(fault->demand, &read);
    llm_demand_advance(fault->demand, LLM_ASSET_MATERIALIZED, LLM_REASON_NONE);
}

/* The game knows only that the file never came. The cause is in the log of the script `cook`. */
static void wait_for_the_file(struct fault *fault)
{
    llm_demand_hold(fault->demand, LLM_REASON_ARTIFACTS_PENDING);
}

static void find_no_room(struct fault *fault)
{
    llm_demand_advance(fault->demand, LLM_ASSET_INSTALLED, LLM_REASON_NONE);
    llm_demand_hold(fault->demand, LLM_REASON_OVER_BUDGET);
}

static void wait_for_the_actor(struct fault *fault)
{
    materialize(fault);
    llm_demand_commit(fault->demand, FIRST_GENERATION, LLM_READY_ARTIFACTS | LLM_READY_DEPENDENCIES);
}

static void get_culled(struct fault *fault)
{
    materialize(fault);
    llm_demand_commit(fault->demand, FIRST_GENERATION, LLM_READY_ALL);
    llm_demand_hold(fault->demand, LLM_REASON_CULLED);
}

/* The entity that asked for it has been replaced in the meantime. */
static void arrive_too_late(struct fault *fault)
{
    materialize(fault);
    llm_demand_commit(fault->demand, FIRST_GENERATION + 1, LLM_READY_ALL);
}

static void show_a_placeholder(struct fault *fault)
{
    llm_demand_advance(fault->demand, LLM_ASSET_INSTALLED, LLM_REASON_NONE);
    llm_demand_advance(fault->demand, LLM_ASSET_FAILED, LLM_REASON_VARIANT_MISSING);
    llm_demand_advance(fault->demand, LLM_ASSET_FALLBACK, LLM_REASON_VARIANT_MISSING);
    if (llm_demand_commit(fault->demand, FIRST_GENERATION, LLM_READY_ALL) == LLM_COMMIT_READY)
        render_show(fault->demand);
}

static struct fault faults[] = {
    {.asset = "/Game/Faults/WrongTargetShader", .load = wait_for_the_file},
    {.asset = "/Game/Faults/BadChecksumMusic", .load = wait_for_the_file},
    {.asset = "/Game/Faults/OverBudgetCastle", .load = find_no_room},
    {.asset = "/Game/Faults/NoActorSword", .load = wait_for_the_actor},
    {.asset = "/Game/Faults/CulledStatue", .load = get_culled},
    {.asset = "/Game/Faults/StaleHelmet", .load = arrive_too_late},
    {.asset = "/Game/Faults/FallbackBanner", .load = show_a_placeholder},
};

static bool start(void)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        faults[i].demand = content_demand(faults[i].asset, content_client(), 1000 + i);
        faults[i].load(&faults[i]);
    }
    return true;
}

static void stop(void)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        free(faults[i].memory);
}

const struct system fault_system = {.name = "faults", .start = start, .stop = stop};
