/* A plug-in with an allocator of its own, which it reports from. loader.c loads it. */
#include "probe.h"

#include <llm/llm.h>
#include <llm/stats.h>
#include <sys/mman.h>

void *engine_allocate(size_t size);
void engine_free(void *block, size_t size);
void engine_tick(void);

void *engine_allocate(size_t size)
{
    LLM_SCOPE_NAMED("Engine/Objects");
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(block != MAP_FAILED);
#ifdef REPORTS_ARENAS
    LLM_PLATFORM_SCOPE_NAMED("FMalloc");
    llm_report_map(block, size);
#endif
    llm_report_alloc(LLM_KIND_POOL, block, size, LLM_UNTAGGED);
    return memset(block, 1, size);
}

void engine_free(void *block, size_t size)
{
    llm_report_free(LLM_KIND_POOL, block);
#ifdef REPORTS_ARENAS
    llm_report_unmap(block, size);
#endif
    munmap(block, size);
}

void engine_tick(void)
{
    {
        LLM_CYCLE_SCOPE("Engine", "Tick");
        LLM_SCOPE_NAMED("Malloc");
        hold(1000);
    }
    llm_frame();
}
