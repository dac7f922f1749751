/* Uses every macro and function of <llm/stats.h>, <llm/command.h> and <llm/asset.h>, as C or as C++. Prints which
 * arguments were evaluated, and the answers of three commits. */
#include <llm/asset.h>
#include <llm/command.h>
#include <llm/stats.h>
#include <stdio.h>

LLM_DECLARE_STAT_GROUP(Kept, LLM_GROUP_ON);
LLM_DECLARE_STAT(kept_scope, Kept, "KeptScope", LLM_STAT_CYCLE);
LLM_DECLARE_STAT(kept_wait, Kept, "KeptWait", LLM_STAT_WAIT);
LLM_DECLARE_STAT(kept_counter, Kept, "KeptCounter", LLM_STAT_COUNTER);
LLM_DECLARE_STAT(kept_ratio, Kept, "KeptRatio", LLM_STAT_FLOAT_COUNTER);
LLM_DECLARE_STAT(kept_sum, Kept, "KeptSum", LLM_STAT_FLOAT_ACCUMULATOR);
LLM_DECLARE_STAT(kept_memory, Kept, "KeptMemory", LLM_STAT_MEMORY);
LLM_DECLARE_STAT(never_used, Kept, "NeverUsed", LLM_STAT_COUNTER);

LLM_DECLARE_STAT_GROUP(Verbose, LLM_GROUP_VERBOSE);
LLM_DECLARE_STAT(verbose_counter, Verbose, "VerboseCounter", LLM_STAT_COUNTER);
LLM_DECLARE_STAT(verbose_sum, Verbose, "VerboseSum", LLM_STAT_ACCUMULATOR);

static int evaluated(const char *what)
{
    printf("%s ", what);
    return 1;
}

static const char *text(const char *what)
{
    evaluated(what);
    return what;
}

static void use_stats(void)
{
    LLM_CYCLE_SCOPE("Quick", "Scope");
    LLM_CYCLE_SCOPE_IF(evaluated("condition"), "Quick", "Conditional");
    LLM_CYCLE_SCOPE_DYNAMIC("Quick", text("name"));
    LLM_WAIT_SCOPE("Quick", "Wait");
    LLM_COUNTER_ADD("Quick", "Added", evaluated("amount"));
    LLM_COUNTER_SET("Quick", "Set", sizeof(int));

    LLM_GROUP_SCOPE(Kept, "KeptQuick");
    LLM_STAT_SCOPE(kept_scope);
    LLM_STAT_SCOPE_IF(true, kept_wait);
    LLM_STAT_SET(kept_ratio, 0.5);
    LLM_STAT_ADD(kept_sum, 0.25F);
    LLM_STAT_SUBTRACT(kept_memory, sizeof(int));
    LLM_STAT_CLEAR(kept_counter);
    LLM_STAT_ADD(verbose_counter, evaluated("verbose-counter"));
    LLM_STAT_ADD(verbose_sum, evaluated("verbose-accumulator"));

    const llm_stat_group group = llm_stat_group_register("ByHand", LLM_GROUP_VERBOSE);
    const llm_stat stat = llm_stat_register(group, "Scope", LLM_STAT_CYCLE);
    llm_stat_thread("Main");
    llm_stat_group_enable(group, !llm_stat_is_on(group));
    llm_cycle_leave(llm_cycle_enter(stat));
    llm_cycle_leave(llm_cycle_resume(stat));
    llm_cycle_leave(llm_cycle_mark());
    llm_stat_set(LLM_STAT(kept_counter), 1);
    llm_stat_add(LLM_STAT(kept_counter), 1);
    llm_stat_set_float(LLM_STAT(kept_ratio), 1);
    llm_stat_add_float(LLM_STAT(kept_ratio), 1);
}

static void use_commands(void)
{
    LLM_PHASE_SCOPE("Shadows");
    const llm_phase before = llm_phase_set(llm_phase_register("BasePass"));
    const llm_origin origin = llm_origin_capture();
    llm_phase_set(before);

    LLM_COMMAND_SCOPE(origin, "Plain", NULL);
    LLM_COMMAND_SCOPE(llm_origin_capture(), "Detailed", text("detail"));
    const llm_stat_group group = llm_stat_group_register(LLM_COMMAND_GROUP, LLM_GROUP_ON);
    const llm_command command = llm_command_enter(&origin, llm_stat_register(group, "ByHand", LLM_STAT_COMMAND), NULL);
    llm_command_leave(&command);
}

static void use_world(llm_world world)
{
    static llm_rebuild rebuild;
    rebuild.trigger = rebuild.reason = rebuild.stages[LLM_REBUILD_STAGES - 1].name = "Test";
    llm_world_rebuild(world, &rebuild);
    llm_world_frame(world, llm_now() - llm_now() / 2, true);
    llm_world_report(world, LLM_WORLD_DRAW_CALLS, LLM_REASONS_VERSION);
    llm_world_preload_begin(world);
    llm_world_preload_end(world, true);
    llm_world_stream_in(world, 1, 100);
    llm_world_retain(world, LLM_RESOURCE_MESH, 1, 100);
    llm_world_pressure(world);
    llm_world_release(world, LLM_RESOURCE_MESH, 1);
    llm_world_stream_out(world, 1);
}

static const char *commit(uint64_t generation, llm_ready ready)
{
    static llm_demand_info info;
    static llm_asset_event event;
    info.asset = "/Game/Hero";
    info.generation = 7;
    event.to = LLM_ASSET_RESIDENT;

    const llm_demand demand = llm_demand_begin(&info);
    LLM_SCOPE_DEMAND(demand);
    llm_enter_demand(demand);
    llm_demand_hold(demand, LLM_REASON_OVER_BUDGET);
    llm_demand_record(demand, &event);
    llm_demand_advance(demand, LLM_ASSET_MATERIALIZED, LLM_REASON_NONE);
    const llm_commit answer = llm_demand_commit(demand, generation, ready);
    return answer == LLM_COMMIT_READY ? "ready" : answer == LLM_COMMIT_STALE ? "stale" : "pending";
}

int main(void)
{
    use_stats();
    use_commands();
    use_world(llm_world_register("Server", LLM_WORLD_DEDICATED_SERVER));
    printf("| %s %s %s\n", commit(7, LLM_READY_ALL), commit(8, LLM_READY_ALL),
           commit(7, LLM_READY_ARTIFACTS | LLM_READY_DEPENDENCIES));
    return 0;
}
