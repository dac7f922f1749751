/* Ways of taking and releasing memory that do not lead through malloc's usual binding. With -DPLUGIN it is the plug-in.
 */
#include "../../tracker/probes/probe.h"

#include <dlfcn.h>
#include <llm/llm.h>
#include <stdint.h>
#include <sys/mman.h>

#ifdef PLUGIN

void *plugin_take(size_t size)
{
    return hold(size);
}

void plugin_release(void *block)
{
    free(block);
}

void *plugin_map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

#else

/* The allocators' functions take and return words. */
static uintptr_t call_in(void *library, const char *name, uintptr_t a, uintptr_t b, uintptr_t c)
{
    uintptr_t (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = dlsym(library, name);
    CHECK(function);
    return function(a, b, c, 0, 0);
}

static uintptr_t call(const char *name, uintptr_t a, uintptr_t b, uintptr_t c)
{
    return call_in(RTLD_DEFAULT, name, a, b, c);
}

#ifdef __GLIBC__
static void *load_deep(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND);
    CHECK(plugin);
    return plugin;
}

/* Plugin: 8 MiB + 1,000 bytes in 11 blocks, and 1 MiB mapped. */
static void deep_plugin_takes(void)
{
    void *plugin = load_deep();
    LLM_SCOPE_NAMED("Plugin");
    LLM_PLATFORM_SCOPE_NAMED("Plugin");
    for (int i = 0; i < 10; i++)
        call_in(plugin, "plugin_take", 100, 0, 0);
    call_in(plugin, "plugin_take", 8 * MIB, 0, 0);
    call_in(plugin, "plugin_release", call_in(plugin, "plugin_take", 500, 0, 0), 0, 0);
    call_in(plugin, "plugin_map", MIB, 0, 0);
}

/* Host: nothing. */
static void deep_plugin_releases(void)
{
    LLM_SCOPE_NAMED("Host");
    void *blocks[] = {hold(100), hold(8 * MIB)};
    LLM_SCOPE_NAMED("Loader");
    void *plugin = load_deep();
    call_in(plugin, "plugin_release", (uintptr_t)blocks[0], 0, 0);
    call_in(plugin, "plugin_release", (uintptr_t)blocks[1], 0, 0);
}

/* Handle: 300 bytes in a block. */
static void through_libcs_handle(void)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    load_deep();
    LLM_SCOPE_NAMED("Handle");
    call_in(libc, "malloc", 300, 0, 0);
}

static void another_namespace(void)
{
    CHECK(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW));
}
#endif

/* Break: 24 MiB mapped and resident, between two pieces of malloc's heap. */
static __attribute__((noinline)) void grow_break(void)
{
    hold(100);
    LLM_PLATFORM_SCOPE_NAMED("Break");
    char *start = sbrk((intptr_t)(16 * MIB));
    CHECK(brk(start + 32 * MIB) == 0);
    memset(start, 1, 32 * MIB);
    sbrk(-(intptr_t)(8 * MIB));
    for (int i = 0; i < 1024; i++)
        hold(KIB);
}

/* Destroyed: nothing. Spared: 700 bytes in a block. */
static void destroy_heap(void)
{
    const uintptr_t doomed = call("mi_heap_new", 0, 0, 0), spared = call("mi_heap_new", 0, 0, 0);
    LLM_SCOPE_NAMED("Spared");
    call("mi_heap_malloc", spared, 700, 0);
    LLM_SCOPE_NAMED("Destroyed");
    for (size_t size = 1; size < 40 * MIB; size += size / 8 + 1) {
        CHECK(call("mi_heap_malloc", doomed, size, 0));
        CHECK(call("mi_heap_malloc_aligned", doomed, size, 4096));
        call("mi_free", call("mi_heap_malloc", doomed, size, 0), 0, 0);
    }
    call("mi_heap_destroy", doomed, 0, 0);
}

static void reset_arena(void)
{
    int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    unsigned arena;
    size_t size = sizeof arena;
    char name[32];
    CHECK(control("arenas.create", &arena, &size, NULL, 0) == 0);
    probe_wait();
    snprintf(name, sizeof name, "arena.%u.reset", arena);
    CHECK(control(name, NULL, NULL, NULL, 0) == 0);
}

/* Kept: 5,040 bytes in 4 blocks. Freed: nothing. */
static void newer_mimalloc_calls(void)
{
    const uintptr_t heap = call("mi_theap_get_default", 0, 0, 0);
    LLM_SCOPE_NAMED("Freed");
    call("mi_ufree", call("mi_umalloc", 100, 0, 0), 0, 0);
    call("mi_free_small", call("mi_theap_malloc_small", heap, 24, 0), 0, 0);
    const uintptr_t moved = call("mi_umalloc", 10, 0, 0);
    LLM_SCOPE_NAMED("Kept");
    call("mi_urealloc", moved, 3000, 0);
    call("mi_umalloc", 1000, 0, 0);
    call("mi_theap_calloc", heap, 10, 100);
    call("mi_theap_wmalloc_small", heap, 40 / sizeof(void *), 0);
}

/* Freed: nothing. */
static void newer_tcmalloc_calls(void)
{
    LLM_SCOPE_NAMED("Freed");
    call("tc_free_aligned_sized", call("tc_memalign", 64, 128, 0), 64, 128);
}

static void unknown_call(void)
{
    CHECK(call("mi_usable_size", 0, 0, 0) == 0);
    probe_wait();
    CHECK(call("mi_future_alloc", 100, 0, 0));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
#ifdef __GLIBC__
        SCENARIO(deep_plugin_takes),
        SCENARIO(deep_plugin_releases),
        SCENARIO(through_libcs_handle),
        SCENARIO(another_namespace),
#endif
        SCENARIO(grow_break),
        SCENARIO(destroy_heap),
        SCENARIO(reset_arena),
        SCENARIO(newer_mimalloc_calls),
        SCENARIO(newer_tcmalloc_calls),
        SCENARIO(unknown_call),
        {0},
    };
    (void)count;
    return probe_main(scenarios, arguments);
}

#endif
