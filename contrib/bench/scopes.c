/* Measures what frame stats cost the program, and holds a cycle scope to its targets. doc/benchmark.md has the method.
 * Exits 1 if a target is missed, and 2 if it could not measure. */
#include <llm/command.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 201, NODES = 1000 };

/* In nanoseconds. */
static const double max_over_clock_reads = 10, max_disabled = 1;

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
    const double *target;
} cases[] = {
    {"two clock reads", read_clock_twice, run_nothing, 20000, NULL},
    {"cycle scope", run_scope, run_nothing, 20000, NULL},
    {"  beyond two clock reads", run_scope, read_clock_twice, 20000, &max_over_clock_reads},
    {"scope in a disabled group", run_disabled_scope, run_nothing, 1000000, &max_disabled},
    {"counter", run_counter, run_nothing, 100000, NULL},
    {"origin and command", run_command, run_nothing, 5000, NULL},
    {"llm_frame with 1,000 nodes", run_frame, run_nodes, 10, NULL},
};

static double cpu_time_of(void (*run)(int), int count)
{
    struct timespec begin, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    run(count);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return ((double)(end.tv_sec - begin.tv_sec) * 1e9 + (double)(end.tv_nsec - begin.tv_nsec)) / count;
}

static int compare_costs(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Prints a line, and returns whether the case meets its target. */
static bool measure(const struct bench_case *bench)
{
    double costs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        llm_frame();
        const double baseline = cpu_time_of(bench->baseline, bench->count);
        costs[round] = cpu_time_of(bench->run, bench->count) - baseline;
    }
    qsort(costs, ROUNDS, sizeof *costs, compare_costs);

    const double median = costs[ROUNDS / 2];
    const bool is_met = !bench->target || median <= *bench->target;
    printf("%-28s %9.2f ns  (%.2f to %.2f)", bench->name, median, costs[ROUNDS / 4], costs[ROUNDS * 3 / 4]);
    if (bench->target)
        printf("  %s the target of %g ns", is_met ? "meets" : "MISSES", *bench->target);
    putchar('\n');
    return is_met;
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
    if (!prepare()) {
        fputs("scopes: the tracker is off, or a stat group was switched; run this with -LLM alone\n", stderr);
        return 2;
    }
    bool all_met = true;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        all_met &= measure(&cases[i]);
    return all_met ? 0 : 1;
}
