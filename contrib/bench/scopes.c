/* Measures what scopes and frame stats cost the program, and prints a sample for each, as summary.awk reads them. */
#include "measure.h"

#include <llm/command.h>

enum { BATCHES = 201, NODES = 1000 };

LLM_DECLARE_STAT_GROUP(BenchOff, LLM_GROUP_VERBOSE);

static llm_stat nodes[NODES];

/* Stands for the work inside a scope: the compiler may move nothing across it. */
static inline void work(void)
{
    __asm__ volatile("" ::: "memory");
}

static void run_nothing(int count)
{
    for (int i = 0; i < count; i++)
        work();
}

static void read_clock_twice(int count)
{
    struct timespec now;
    for (int i = 0; i < count; i++) {
        clock_gettime(CLOCK_BOOTTIME, &now);
        work();
        clock_gettime(CLOCK_BOOTTIME, &now);
    }
}

#ifdef __x86_64__
/* What a scope reads in place of the clock, most of the time. */
static void read_counter_twice(int count)
{
    for (int i = 0; i < count; i++) {
        __builtin_ia32_rdtsc();
        work();
        __builtin_ia32_rdtsc();
    }
}
#endif

static void run_tag_scope(int count)
{
    for (int i = 0; i < count; i++) {
        LLM_SCOPE_NAMED("Bench");
        work();
    }
}

/* The least that a scope could cost without inlining the tracker's state into the program. */
static void call_twice(int count)
{
    for (int i = 0; i < count; i++) {
        llm_active_tag();
        work();
        llm_active_platform_tag();
    }
}

static void run_scope(int count)
{
    for (int i = 0; i < count; i++) {
        LLM_CYCLE_SCOPE("Bench", "Scope");
        work();
    }
}

static void run_disabled_scope(int count)
{
    for (int i = 0; i < count; i++) {
        LLM_GROUP_SCOPE(BenchOff, "Scope");
        work();
    }
}

static void run_counter(int count)
{
    for (int i = 0; i < count; i++) {
        LLM_COUNTER_ADD("Bench", "Counter", 1);
        work();
    }
}

static void run_command(int count)
{
    for (int i = 0; i < count; i++) {
        LLM_COMMAND_SCOPE(llm_origin_capture(), "Command", "house_03");
        work();
    }
}

static void run_nodes(int count)
{
    for (int i = 0; i < count; i++)
        for (int node = 0; node < NODES; node++)
            llm_cycle_leave(llm_cycle_enter(nodes[node]));
}

static void run_frame(int count)
{
    for (int i = 0; i < count; i++) {
        run_nodes(1);
        llm_frame();
    }
}

/* A case costs what `run` takes beyond `baseline`. Its count makes a batch of about a millisecond. */
static const struct bench_case {
    const char *name;
    void (*run)(int count), (*baseline)(int count);
    int count;
} cases[] = {
    {"a tag scope, in and out", run_tag_scope, run_nothing, 300000},
    {"two calls of the library that do nothing", call_twice, run_nothing, 300000},
    {"two clock reads", read_clock_twice, run_nothing, 20000},
#ifdef __x86_64__
    {"two reads of the processor's counter", read_counter_twice, run_nothing, 20000},
#endif
    {"a cycle scope", run_scope, run_nothing, 20000},
    {"a cycle scope, beyond two clock reads", run_scope, read_clock_twice, 20000},
    {"a scope in a disabled group", run_disabled_scope, run_nothing, 1000000},
    {"`LLM_COUNTER_ADD`", run_counter, run_nothing, 100000},
    {"`llm_origin_capture` and a command with a detail", run_command, run_nothing, 5000},
    {"`llm_frame` after 1,000 different scopes", run_frame, run_nodes, 10},
};

static double cpu_time_of(void (*run)(int), int count)
{
    const double began = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    run(count);
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began) / count;
}

static void measure(const struct bench_case *bench)
{
    double costs[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        llm_frame();
        const double baseline = cpu_time_of(bench->baseline, bench->count);
        costs[batch] = cpu_time_of(bench->run, bench->count) - baseline;
    }
    printf("%s|CPU time|ns|%.3f\n", bench->name, median(costs, BATCHES));
}

/* With the tracker off, or a group switched by the user's options, the wrong thing would be measured. */
static bool prepare(void)
{
    const llm_stat_group group = llm_stat_group_register("Bench", LLM_GROUP_ON);
    for (int node = 0; node < NODES; node++) {
        char name[16];
        snprintf(name, sizeof name, "Node%d", node);
        nodes[node] = llm_stat_register(group, name, LLM_STAT_CYCLE);
    }
    return llm_stat_is_on(nodes[NODES - 1]) &&
           llm_stat_is_on(llm_stat_group_register(LLM_COMMAND_GROUP, LLM_GROUP_ON)) &&
           !llm_stat_is_on(llm_stat_group_register("BenchOff", LLM_GROUP_VERBOSE));
}

int main(void)
{
    require(prepare(), "scopes: the tracker is off, or a stat group was switched; run this with -LLM alone");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        measure(&cases[i]);
    return 0;
}
