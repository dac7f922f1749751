// Leaves known totals through operator new and through whichever allocator's own calls are there. Weak references are
// bound before the tracker starts, and dlsym stands for a plug-in that is loaded later.
#include "probe.h"

#include <cstdint>
#include <dlfcn.h>
#include <llm/llm.h>
#include <new>

#define WEAK extern "C" __attribute__((weak))
WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);
WEAK void *tc_calloc(size_t count, size_t size);
WEAK void *tc_realloc(void *block, size_t size);
WEAK int tc_posix_memalign(void **block, size_t alignment, size_t size);
WEAK void tc_free_sized(void *block, size_t size);
WEAK void *mi_heap_new();
WEAK void *mi_heap_calloc(void *heap, size_t count, size_t size);
WEAK void *mi_recalloc(void *block, size_t count, size_t size);
WEAK char *mi_strdup(const char *text);
WEAK void mi_free(void *block);

namespace
{

// 7 blocks of 100 bytes stay.
void every_form_of_new()
{
    LLM_SCOPE_NAMED("New");
    const std::align_val_t wide{64};
    operator delete(operator new(1));
    operator delete(operator new(20), 20);
    operator delete(operator new(300, std::nothrow), std::nothrow);
    operator delete(operator new(4000, wide), wide);
    operator delete(operator new(50000, wide), 50000, wide);
    operator delete(operator new(6, wide, std::nothrow), wide, std::nothrow);
    operator delete[](operator new[](70));
    operator delete[](operator new[](800), 800);
    operator delete[](operator new[](9000, wide), wide);
    static void *kept[] = {
        operator new(100),
        operator new[](100),
        operator new(100, std::nothrow),
        operator new[](100, std::nothrow),
        reinterpret_cast<void *(*)(size_t)>(dlsym(RTLD_DEFAULT, "_Znwm"))(100),
        new char[100],
        new char[100](),
    };
    LLM_SCOPE_NAMED("Aligned");
    static void *aligned[] = {operator new(128, wide), operator new[](128, wide, std::nothrow)};
    CHECK(kept[0] && aligned[1]);
}

void *reserve;

// A new_handler frees, and then an exception leaves operator new. Both must be counted, and so must what follows.
void out_of_memory()
{
    {
        LLM_SCOPE_NAMED("Reserve");
        reserve = hold(5000);
    }
    std::set_new_handler([] {
        free(reserve);
        throw std::bad_alloc();
    });
    const volatile size_t impossible = SIZE_MAX / 4;
    try {
        if (mi_free) // mimalloc's operator new aborts instead, tracked or not
            std::get_new_handler()();
        operator delete(operator new(impossible));
    } catch (const std::bad_alloc &) {
        LLM_SCOPE_NAMED("Caught");
        hold(33);
    }
}

// 2 blocks and 3,000 bytes stay.
void own_calls()
{
    LLM_SCOPE_NAMED("Own");
    void *block = nullptr;
    if (mallocx) {
        sdallocx(malloc(40), 40, 0);
        free(mallocx(8, 0));
        CHECK(rallocx(mallocx(10, 0), 2000, 0) && xallocx(mallocx(990, 0), 1000, 0, 0) >= 1000);
    } else if (tc_calloc) {
        tc_free_sized(malloc(40), 40);
        CHECK(tc_realloc(tc_calloc(2, 5), 2000) && tc_posix_memalign(&block, 64, 1000) == 0);
    } else if (mi_free) {
        mi_free(malloc(40));
        CHECK(mi_recalloc(mi_heap_calloc(mi_heap_new(), 2, 5), 2, 1498) && mi_strdup("abc"));
    }
}

} // namespace

int main()
{
    every_form_of_new();
    out_of_memory();
    own_calls();
    probe_wait();
}
