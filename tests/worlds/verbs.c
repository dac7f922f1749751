#include "verbs.h"

#include <llm/asset.h>
#include <stdlib.h>
#include <string.h>

enum { MILLION = 1000000 };

static int64_t time_of(const char *milliseconds)
{
    return (int64_t)(strtod(milliseconds, NULL) * MILLION + 0.5);
}

static void demand(llm_world world, int64_t time, bool presented)
{
    const int64_t began = llm_now();
    const llm_demand demand = llm_demand_begin(&(llm_demand_info){.asset = "Rock", .world = world});
    llm_demand_advance(demand, LLM_ASSET_RESIDENT, LLM_REASON_NONE);
    if (!presented) {
        llm_demand_record(demand, &(llm_asset_event){.to = LLM_ASSET_MATERIALIZED_LOGIC, .end = began + time});
        return;
    }
    llm_demand_record(demand, &(llm_asset_event){.to = LLM_ASSET_MATERIALIZED, .end = began + time / 2});
    llm_demand_record(demand, &(llm_asset_event){.to = LLM_ASSET_PRESENTATION_READY, .end = began + time / 2});
    llm_demand_record(demand, &(llm_asset_event){.to = LLM_ASSET_FIRST_PRESENTED, .end = began + time});
}

static void rebuild(llm_world world, uint64_t size, int64_t time, const char *fallback)
{
    llm_world_rebuild(world, &(llm_rebuild){.trigger = "Moved",
                                            .reason = "OutOfDate",
                                            .size = size,
                                            .stages = {{"Gather", MILLION}, {"Merge", time}},
                                            .fallback = *fallback ? fallback : NULL});
}

void feed_world(const char *const words[])
{
    const char *verb = words[1];
    const llm_world world = llm_world_register(words[0], strcmp(verb, "server") == 0 ? LLM_WORLD_DEDICATED_SERVER : 0);
    const uint64_t first = strtoull(words[2], NULL, 10), second = strtoull(words[3], NULL, 10);
    if (strcmp(verb, "frame") == 0)
        llm_world_frame(world, time_of(words[2]), *words[3] != '\0');
    else if (strcmp(verb, "report") == 0)
        llm_world_report(world, (llm_world_figure)first, (int64_t)second);
    else if (strcmp(verb, "rebuild") == 0)
        rebuild(world, first, time_of(words[3]), words[4]);
    else if (strcmp(verb, "in") == 0)
        llm_world_stream_in(world, first, second);
    else if (strcmp(verb, "out") == 0)
        llm_world_stream_out(world, first);
    else if (strcmp(verb, "preload") == 0)
        llm_world_preload_begin(world);
    else if (strcmp(verb, "preloaded") == 0)
        llm_world_preload_end(world, first != 0);
    else if (strcmp(verb, "retain") == 0)
        llm_world_retain(world, (llm_resource_kind)first, second, strtoull(words[4], NULL, 10));
    else if (strcmp(verb, "release") == 0)
        llm_world_release(world, (llm_resource_kind)first, second);
    else if (strcmp(verb, "pressure") == 0)
        llm_world_pressure(world);
    else if (strcmp(verb, "ready") == 0 || strcmp(verb, "presented") == 0)
        demand(world, time_of(words[2]), *verb == 'p');
    else if (strcmp(verb, "mark") == 0)
        llm_mark("sample");
    else if (*verb && strcmp(verb, "server") != 0)
        abort();
}
