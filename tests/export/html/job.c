/* Programs without tags, whose report must name functions. owners_test.sh has the figures. */
#include "../../tracker/probes/probe.h"

#include <llm/llm.h>
#include <signal.h>

#define OWN_FUNCTION __attribute__((noinline)) static

enum { SPIKE_BLOCKS = 20, TEMPORARIES = 50000, LEAK_STEPS = 6 };

static void *volatile blocks[SPIKE_BLOCKS], *volatile kept;

OWN_FUNCTION void load_cache(void)
{
    kept = memset(malloc(8 * MIB), 1, 8 * MIB);
}

OWN_FUNCTION void make_spike(void)
{
    for (size_t i = 0; i < SPIKE_BLOCKS; i++)
        blocks[i] = memset(malloc(MIB), 1, MIB);
}

OWN_FUNCTION void tiny_temporaries(void)
{
    for (size_t i = 0; i < TEMPORARIES; i++) {
        kept = malloc(16);
        free(kept);
    }
}

OWN_FUNCTION void reserve_table(void)
{
    kept = malloc(256 * MIB);
}

OWN_FUNCTION void leak(void)
{
    kept = memset(malloc(MIB), 1, MIB);
}

static void spike(void)
{
    load_cache();
    llm_mark("loaded");
    make_spike();
    for (size_t i = 0; i < SPIKE_BLOCKS; i++)
        free(blocks[i]);
    llm_mark("freed");
    tiny_temporaries();
    leak();
    llm_mark("done");
}

static void untouched(void)
{
    reserve_table();
    load_cache();
    llm_mark("loaded");
    probe_wait();
}

/* Each mark takes a sample, so the history needs no time to pass. */
static void killed(void)
{
    load_cache();
    for (size_t i = 0; i < LEAK_STEPS; i++) {
        llm_mark("step");
        leak();
    }
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario scenarios[] = {SCENARIO(spike), SCENARIO(untouched), SCENARIO(killed), {0}};
    return probe_main(scenarios, argv);
}
