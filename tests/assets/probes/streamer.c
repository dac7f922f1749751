/* Prints its PID, then makes the calls of <llm/asset.h> that each line of its input names, and answers with a line.
 * States and reasons are numbers. The calls act on the latest demand. */
#include <llm/asset.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 8 };

static llm_demand current;
static const char *words[MOST_WORDS];
static void *volatile kept;

static int64_t number(size_t word)
{
    return words[word] ? strtoll(words[word], NULL, 10) : 0;
}

static int64_t positive(size_t word)
{
    const int64_t value = number(word);
    if (value <= 0)
        abort();
    return value;
}

/* ASSET [WORLD [GENERATION [REVISION TARGET [ID]]]] */
static void begin(void)
{
    const bool is_server = words[2] && strcmp(words[2], "Server") == 0;
    current = llm_demand_begin(&(llm_demand_info){
        .asset = words[1],
        .world = words[2] ? llm_world_register(words[2], is_server ? LLM_WORLD_DEDICATED_SERVER : 0) : 0,
        .generation = (uint64_t)number(3),
        .revision = words[4],
        .target = words[5],
        .id = (uint64_t)number(6)});
}

static void mark(void)
{
    llm_mark(words[1]);
}

/* STATE [REASON [NANOSECONDS [RESIDENT_BYTES [RENDER_TIME]]]] */
static void go(void)
{
    const int64_t now = llm_now();
    llm_demand_record(current, &(llm_asset_event){.to = (llm_asset_state)number(1),
                                                  .reason = (llm_reason)number(2),
                                                  .begin = number(3) ? now - number(3) : 0,
                                                  .end = now,
                                                  .resident_bytes = number(4),
                                                  .render_time = number(5)});
}

static void hold(void)
{
    llm_demand_hold(current, (llm_reason)number(1));
}

/* GENERATION READY */
static void commit(void)
{
    static const char *const answers[] = {
        [LLM_COMMIT_PENDING] = "pending", [LLM_COMMIT_READY] = "ready", [LLM_COMMIT_STALE] = "stale"};
    fputs(answers[llm_demand_commit(current, (uint64_t)number(1), (llm_ready)number(2))], stdout);
}

static void allocate(void)
{
    LLM_SCOPE_DEMAND(current);
    kept = malloc((size_t)positive(1));
}

/* MILLISECONDS */
static void frame(void)
{
    usleep((useconds_t)number(1) * 1000);
    llm_frame();
}

/* A demand's id is its number, and its every event says so too. */
static void live_through(uint64_t id, llm_asset_state last)
{
    char asset[32];
    snprintf(asset, sizeof asset, "/Flood/%d", (int)(id % 50000));
    const llm_demand demand = llm_demand_begin(&(llm_demand_info){.asset = asset, .id = id});
    for (llm_asset_state state = LLM_ASSET_INSTALLED; state <= last; state++)
        llm_demand_record(demand, &(llm_asset_event){.to = state, .bytes = (int64_t)id});
}

/* COUNT EVERY: each EVERYth stays Resident. */
static void flood(void)
{
    for (int64_t id = 1; id <= number(1); id++)
        live_through((uint64_t)id, id % positive(2) == 0 ? LLM_ASSET_RESIDENT : LLM_ASSET_FIRST_PRESENTED);
}

static void *churn_for_ever(void *unused)
{
    for (uint64_t id = 1; id != 0; id++)
        live_through(id, LLM_ASSET_FIRST_PRESENTED);
    return unused;
}

static void churn(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, churn_for_ever, NULL) != 0)
        abort();
}

static const struct {
    const char *name;
    void (*run)(void);
} commands[] = {{"begin", begin},       {"mark", mark},   {"go", go},       {"hold", hold},  {"commit", commit},
                {"allocate", allocate}, {"frame", frame}, {"flood", flood}, {"churn", churn}};

static void run(char *command)
{
    for (size_t i = 0; i < MOST_WORDS; i++)
        words[i] = strtok_r(i == 0 ? command : NULL, " \n", &command);
    for (size_t i = 0; words[0] && i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(words[0], commands[i].name) == 0) {
            commands[i].run();
            return;
        }
    }
    if (words[0])
        abort();
}

int main(void)
{
    char line[4096];
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    while (fgets(line, sizeof line, stdin)) {
        for (char *rest = line; rest;)
            run(strsep(&rest, ";"));
        putchar('\n');
    }
    return 0;
}
