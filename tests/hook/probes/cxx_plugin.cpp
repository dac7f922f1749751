/* A C++ plug-in. Each call leaves 1,356 bytes in 3 blocks under Plugin. */
#include "../../tracker/probes/probe.h"

#include <cstdint>
#include <dlfcn.h>
#include <llm/llm.h>
#include <new>
#include <string>
#include <vector>

static void *volatile kept;

static bool is_refused(size_t size)
{
    try {
        kept = operator new(size);
        return false;
    } catch (const std::bad_alloc &) {
        return true;
    }
}

extern "C" void work()
{
    /* Outside the tag, as the first exception makes the loader allocate. In a C program, mimalloc's operator new aborts
     * rather than throw, with or without the tracker. */
    CHECK(dlsym(RTLD_DEFAULT, "mi_version") || is_refused(SIZE_MAX / 4));

    LLM_SCOPE_NAMED("Plugin");
    const std::vector<std::string> passing(100, std::string(300, 'x'));
    kept = operator new(1000);
    kept = operator new[](100, std::nothrow);
    kept = operator new(256, std::align_val_t(64));
}
