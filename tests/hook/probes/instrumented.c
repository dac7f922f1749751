/* Hard lives for <llm/stats.h>, <llm/command.h> and <llm/asset.h>. Each scenario ends with the tracker on or off. */
#include "../../tracker/probes/probe.h"

#include <llm/asset.h>
#include <llm/command.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/wait.h>

LLM_DECLARE_STAT_GROUP(Game, LLM_GROUP_ON);
LLM_DECLARE_STAT(total, Game, "Total", LLM_STAT_ACCUMULATOR);

/* Holds until this thread's next call. */
static const char *numbered(const char *stem, int number)
{
    static _Thread_local char name[32];
    snprintf(name, sizeof name, "%s%d", stem, number);
    return name;
}

static llm_stat stat_named(const char *name, llm_stat_kind kind)
{
    return llm_stat_register(llm_stat_group_register("Game", LLM_GROUP_ON), name, kind);
}

static void time_once(const char *name)
{
    LLM_CYCLE_SCOPE_DYNAMIC("Game", name);
}

static llm_demand resident(const char *asset, llm_world world)
{
    const llm_demand demand = llm_demand_begin(&(llm_demand_info){.asset = asset, .world = world, .generation = 1});
    llm_demand_advance(demand, LLM_ASSET_RESIDENT, LLM_REASON_NONE);
    return demand;
}

static void present(llm_demand demand)
{
    llm_demand_advance(demand, LLM_ASSET_MATERIALIZED, LLM_REASON_NONE);
    CHECK(llm_demand_commit(demand, 1, LLM_READY_ARTIFACTS) == LLM_COMMIT_PENDING);
    CHECK(llm_demand_commit(demand, 1, LLM_READY_ALL) == LLM_COMMIT_READY);
    llm_demand_advance(demand, LLM_ASSET_FIRST_PRESENTED, LLM_REASON_NONE);
    CHECK(llm_demand_commit(demand, 2, LLM_READY_ALL) == LLM_COMMIT_STALE);
}

/* Takes every lock of the three headers. Each number brings new names. */
static void use_everything(int number)
{
    LLM_CYCLE_SCOPE_DYNAMIC("Game", numbered("Scope", number));
    LLM_PHASE_SCOPE("Phase");
    LLM_COMMAND_SCOPE(llm_origin_capture(), "Command", "detail");
    LLM_COUNTER_ADD("Game", "Counter", 1);
    LLM_STAT_ADD(total, 1);
    llm_stat_group_enable(llm_stat_group_register(numbered("Group", number % 100), LLM_GROUP_VERBOSE), true);

    const llm_world world = llm_world_register(numbered("World", number % 10), 0);
    const llm_demand demand = resident(numbered("/Asset", number), world);
    LLM_SCOPE_DEMAND(demand);
    present(demand);
    llm_world_stream_in(world, (uint64_t)number, 100);
    llm_world_retain(world, LLM_RESOURCE_MESH, (uint64_t)number, 100);
    llm_world_preload_begin(world);
    llm_world_preload_end(world, true);
    llm_world_pressure(world);
    llm_world_release(world, LLM_RESOURCE_MESH, (uint64_t)number);
    llm_world_stream_out(world, (uint64_t)number);
    llm_world_rebuild(world, &(llm_rebuild){.trigger = "Trigger", .stages = {{"Stage", 1}}});
    llm_world_report(world, LLM_WORLD_DRAW_CALLS, 1);
    llm_world_frame(world, 1, false);
    llm_frame();
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_attr_t small;
    pthread_t thread;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 256 * KIB) == 0);
    CHECK(pthread_create(&thread, &small, run, argument) == 0);
    return thread;
}

static void join(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

static void reap(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void ordinary(void)
{
    for (int number = 0; number < 20; number++)
        use_everything(number);
}

/* The child is looked at first, and then the parent. The child's new scopes take the ids that the open ones had. */
static void fork_midway(void)
{
    const llm_world world = llm_world_register("Lobby", 0);
    const llm_demand hero = resident("/Hero", world);
    llm_world_retain(world, LLM_RESOURCE_MESH, 1, 1000);
    llm_world_stream_in(world, 1, 1000);
    LLM_STAT_ADD(total, 5);
    llm_stat_thread("Main");
    llm_frame();

    const llm_cycle outer = llm_cycle_enter(stat_named("Outer", LLM_STAT_CYCLE));
    const llm_origin origin = llm_origin_capture();
    const llm_command command = llm_command_enter(&origin, stat_named("Forking", LLM_STAT_COMMAND), "detail");
    const pid_t child = fork();
    if (child != 0) {
        reap(child);
        llm_command_leave(&command);
        llm_cycle_leave(outer);
    } else {
        LLM_CYCLE_SCOPE("Game", "Child");
        llm_stat_thread("Forked");
        llm_command_leave(&command);
        llm_cycle_leave(outer);
        LLM_COMMAND_SCOPE(origin, "Inherited", NULL);
        LLM_STAT_ADD(total, 2);
        present(hero);
        llm_world_release(world, LLM_RESOURCE_MESH, 1);
        llm_world_stream_out(world, 1);
    }
    llm_frame();
    if (child == 0) {
        probe_wait();
        exit(0);
    }
}

static atomic_bool stop;
static atomic_int numbers;

static void *use_until_stopped(void *unused)
{
    while (!stop && numbers < 10000)
        use_everything(numbers++);
    return unused;
}

/* A child that waits for a lock of a thread that did not come along is ended by its alarm. */
static void fork_among_threads(void)
{
    const pthread_t threads[] = {start(use_until_stopped, NULL), start(use_until_stopped, NULL)};
    for (int forks = 0; forks < 40; forks++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(30);
            use_everything(1000000);
            exit(0);
        }
        reap(child);
    }
    stop = true;
    join(threads[0]);
    join(threads[1]);
}

static jmp_buf landing;

static void throw_from_inside(llm_origin origin)
{
    LLM_CYCLE_SCOPE("Game", "Script");
    LLM_COMMAND_SCOPE(origin, "Call", "detail");
    LLM_WAIT_SCOPE("Game", "Throw");
    longjmp(landing, 1);
}

static void catch_throw(llm_origin origin)
{
    if (setjmp(landing) == 0)
        throw_from_inside(origin);
}

static llm_origin origin_under_a_tag(void)
{
    LLM_SCOPE_NAMED("Producer");
    return llm_origin_capture();
}

static void call_protected(void)
{
    LLM_SCOPE_NAMED("Protected");
    LLM_CYCLE_SCOPE("Game", "Protected");
    catch_throw(origin_under_a_tag());
}

static void jump_to_a_mark(void)
{
    llm_stat_thread("Main");
    llm_frame();
    LLM_CYCLE_SCOPE("Game", "Outer");
    for (int jumps = 0; jumps < 10; jumps++) {
        const llm_cycle mark = llm_cycle_mark();
        catch_throw(llm_origin_capture());
        llm_cycle_leave(mark);
    }
    {
        LLM_CYCLE_SCOPE("Game", "After");
    }
    llm_frame();
}

static void jump_out(void)
{
    LLM_SCOPE_NAMED("After");
    llm_stat_thread("Main");
    llm_frame();
    for (int jumps = 0; jumps < 1000; jumps++)
        call_protected();
    time_once("After");
    hold(100);
    llm_frame();
}

static void *end_inside_a_command(void *origin)
{
    llm_stat_thread(numbered("Worker ", numbers++));
    LLM_CYCLE_SCOPE("Game", "Work");
    LLM_COMMAND_SCOPE(*(llm_origin *)origin, "Job", NULL);
    LLM_STAT_ADD(total, 1);
    pthread_exit(NULL);
}

static void short_threads(void)
{
    llm_frame();
    llm_origin origin = llm_origin_capture();
    for (int pairs = 0; pairs < 2500; pairs++) {
        const pthread_t first = start(end_inside_a_command, &origin);
        join(start(end_inside_a_command, &origin));
        join(first);
    }
    llm_frame();
}

static void *leave_here(void *cycle)
{
    llm_cycle_leave(*(llm_cycle *)cycle);
    return NULL;
}

static void wrong_order(void)
{
    llm_stat_thread("Main");
    llm_frame();
    llm_cycle cycle = llm_cycle_enter(stat_named("Moved", LLM_STAT_CYCLE));
    join(start(leave_here, &cycle));
    llm_cycle_leave(cycle);
    llm_cycle_leave(cycle);
    time_once("After");
    llm_frame();
}

/* Each of the next scenarios goes 10 past a limit. */
enum { EXCESS = 10 };

static void many_groups(void)
{
    for (int number = 1; number < 510 + EXCESS; number++) { /* after Game */
        const llm_stat_group group = llm_stat_group_register(numbered("Group", number), LLM_GROUP_ON);
        llm_stat_group_enable(group, true);
        llm_cycle_leave(llm_cycle_enter(llm_stat_register(group, "Scope", LLM_STAT_CYCLE)));
    }
}

static void many_stats(void)
{
    llm_frame();
    LLM_STAT_ADD(total, 1);
    for (int number = 1; number < 65535 + EXCESS; number++)
        stat_named(numbered("Stat", number), LLM_STAT_CYCLE);
    LLM_STAT_ADD(total, 1);
    llm_frame();
}

static void many_labels(void)
{
    for (int number = 1; number < 200000 + EXCESS; number++) /* after Game */
        llm_phase_register(numbered("Phase", number));
}

/* 256 outer scopes with 255 inside each are one too many, and they do not fit into one frame's record either. */
static void many_places(void)
{
    llm_frame();
    for (int outer = 0; outer < 256; outer++) {
        LLM_CYCLE_SCOPE_DYNAMIC("Game", numbered("Outer", outer));
        for (int inner = 0; inner < (outer < 255 ? 255 : 254 + EXCESS); inner++)
            time_once(numbered("Inner", inner));
    }
    llm_frame();
}

static void descend(int levels) /* NOLINT(misc-no-recursion) */
{
    LLM_CYCLE_SCOPE_DYNAMIC("Game", numbered("Level", levels));
    if (levels > 1)
        descend(levels - 1);
}

static void deep_scopes(void)
{
    llm_stat_thread("Main");
    llm_frame();
    descend(256 + EXCESS);
    time_once("After");
    llm_frame();
}

static pthread_barrier_t all_there;

static void *time_with_the_others(void *unused)
{
    time_once("Crowd");
    pthread_barrier_wait(&all_there);
    return unused;
}

static void many_threads(void)
{
    static pthread_t threads[1022 + EXCESS]; /* beside this one */
    const unsigned count = sizeof threads / sizeof *threads;
    llm_frame();
    CHECK(pthread_barrier_init(&all_there, NULL, count) == 0);
    for (unsigned i = 0; i < count; i++)
        threads[i] = start(time_with_the_others, NULL);
    for (unsigned i = 0; i < count; i++)
        join(threads[i]);
    time_once("Crowd");
    llm_frame();
}

/* Each command queues the next, under a new name. */
static void long_chain(void)
{
    llm_stat_thread("Main");
    llm_frame();
    const llm_cycle cause = llm_cycle_enter(stat_named("FirstCause", LLM_STAT_CYCLE));
    llm_origin origin = llm_origin_capture();
    llm_cycle_leave(cause);
    for (int link = 0; link < 6 + EXCESS; link++) {
        const llm_command command =
            llm_command_enter(&origin, stat_named(numbered("Link", link), LLM_STAT_COMMAND), "");
        origin = llm_origin_capture();
        llm_command_leave(&command);
    }
    llm_frame();
}

static void many_worlds(void)
{
    for (int number = 0; number < 63 + EXCESS; number++) {
        const llm_world world = llm_world_register(numbered("World", number), 0);
        CHECK((world != 0) == (number < 63));
        llm_world_frame(world, 1, false);
        resident(numbered("/Asset", number), world);
    }
}

static void many_demands(void)
{
    for (int number = 0; number < 32768 + EXCESS; number++)
        resident("/Hero", 0);
}

static void many_faults(void)
{
    const llm_demand demand = resident("/Hero", 0);
    for (int faults = 0; faults < 13 + EXCESS; faults++)
        llm_demand_advance(demand, LLM_ASSET_FIRST_PRESENTED, LLM_REASON_NONE);
    present(demand);
}

/* 12 of these calls are wrong. The other NULLs are allowed. */
static void missing_names(void)
{
    static const char *const missing[] = {NULL, ""};
    llm_frame();
    for (int i = 0; i < 2; i++) {
        CHECK(!llm_stat_is_on(llm_stat_group_register(missing[i], LLM_GROUP_ON)));
        time_once(missing[i]);
        llm_stat_thread(missing[i]);
        CHECK(llm_world_register(missing[i], 0) == 0);
        present(resident(missing[i], 0));
        CHECK(llm_phase_register(missing[i]) == 0);
    }
    llm_demand_advance(llm_demand_begin(NULL), LLM_ASSET_RESIDENT, LLM_REASON_NONE);
    llm_demand_record(resident("/Hero", 0), NULL);
    llm_world_rebuild(llm_world_register("Lobby", 0), &(llm_rebuild){0});
    const llm_command command = llm_command_enter(NULL, stat_named("Orphan", LLM_STAT_COMMAND), NULL);
    llm_command_leave(&command);
    llm_frame();
}

static void use_as_every_name(size_t length)
{
    static char name[100001];
    memset(name, 'x', length);
    llm_stat_thread(name);
    llm_frame();
    llm_stat_group_register(name, LLM_GROUP_ON);
    llm_phase_set(llm_phase_register(name));
    time_once(name);
    {
        LLM_COMMAND_SCOPE(llm_origin_capture(), "Command", name);
    }
    const llm_world world = llm_world_register(name, 0);
    llm_demand_begin(&(llm_demand_info){.asset = name, .revision = name, .target = name, .world = world});
    llm_world_rebuild(world, &(llm_rebuild){.trigger = name, .reason = name, .stages = {{name, 1}}, .fallback = name});
    llm_frame();
}

static void longest_names(void)
{
    use_as_every_name(255);
}

static void overlong_names(void)
{
    use_as_every_name(100000);
}

/* The test fills the folder during the wait. */
static void outgrow_the_folder(void)
{
    use_everything(0);
    descend(100);
    probe_wait();
    descend(99); /* the same stats in new places */
    for (int number = 1; number < 2000; number++)
        use_everything(number);
    const pid_t child = fork();
    if (child == 0) {
        ordinary();
        exit(0);
    }
    reap(child);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(ordinary),           SCENARIO(fork_midway),
                                                SCENARIO(fork_among_threads), SCENARIO(jump_out),
                                                SCENARIO(jump_to_a_mark),     SCENARIO(short_threads),
                                                SCENARIO(wrong_order),        SCENARIO(many_groups),
                                                SCENARIO(many_stats),         SCENARIO(many_labels),
                                                SCENARIO(many_places),        SCENARIO(deep_scopes),
                                                SCENARIO(many_threads),       SCENARIO(long_chain),
                                                SCENARIO(many_worlds),        SCENARIO(many_demands),
                                                SCENARIO(many_faults),        SCENARIO(missing_names),
                                                SCENARIO(longest_names),      SCENARIO(overlong_names),
                                                SCENARIO(outgrow_the_folder), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
