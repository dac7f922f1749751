/* Programs whose answer lies in a moment that has passed. moments_test.c has the figures. */
#include "../../tracker/probes/probe.h"

#include <llm/llm.h>
#include <pthread.h>

#define OWN_FUNCTION __attribute__((noinline)) static

enum { SPIKE_BLOCKS = 20, TEMPORARIES = 100000, WORKERS = 3 };

static void *volatile blocks[SPIKE_BLOCKS], *volatile kept;

OWN_FUNCTION void load_base(void)
{
    LLM_SCOPE_NAMED("Base");
    kept = memset(malloc(3 * MIB), 1, 3 * MIB);
}

OWN_FUNCTION void make_spike(void)
{
    LLM_SCOPE_NAMED("Level/Spike");
    LLM_SCOPE_ASSET("boss");
    for (size_t i = 0; i < SPIKE_BLOCKS; i++)
        blocks[i] = memset(malloc(MIB), 1, MIB);
}

OWN_FUNCTION void load_late(void)
{
    LLM_SCOPE_NAMED("Late");
    LLM_SCOPE_ASSET("rock");
    kept = memset(malloc(2 * MIB), 1, 2 * MIB);
}

OWN_FUNCTION void *churn(void *unused)
{
    LLM_SCOPE_NAMED("Level/Churn");
    LLM_SCOPE_ASSET("spark");
    for (size_t i = 0; i < TEMPORARIES; i++) {
        void *volatile block = malloc(24);
        free(block);
    }
    return unused;
}

static void free_spike(void)
{
    for (size_t i = 0; i < SPIKE_BLOCKS; i++)
        free(blocks[i]);
}

/* The peak comes in the third frame, while nobody looks. */
static void spike(void)
{
    load_base();
    llm_frame();
    llm_frame();
    probe_wait();
    make_spike();
    free_spike();
    llm_frame();
    load_late();
}

static void plateau(void)
{
    load_base();
    make_spike();
}

static void temporaries(void)
{
    pthread_t threads[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        CHECK(pthread_create(&threads[i], NULL, churn, NULL) == 0);
    for (size_t i = 0; i < WORKERS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    churn(NULL);
}

static void two_marks(void)
{
    load_base();
    llm_mark("menu");
    load_late();
    churn(NULL);
    llm_mark("menu");
    make_spike();
}

static void launcher(void)
{
    make_spike();
    make_spike();
    probe_wait();
    CHECK(execl("/proc/self/exe", "moments", "spike", "-LLM", "-LLMTAGSETS=Assets,Sizes", NULL) == 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario scenarios[] = {SCENARIO(spike),     SCENARIO(plateau),  SCENARIO(temporaries),
                                                SCENARIO(two_marks), SCENARIO(launcher), {0}};
    return probe_main(scenarios, argv);
}
