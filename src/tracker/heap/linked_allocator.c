#include "tracker/heap/linked_allocator.h"

#include "base/hash.h"
#include "base/mem.h"
#include "tracker/modules/module.h"
#include "tracker/unwind/cfi.h"

#include <dlfcn.h>
#include <string.h>

enum { MOST_FUNCTIONS = 64, LONGEST_FUNCTION = 16 << 10, PATH_DEPTH = 4, PATH_SLOTS = 64 };

static struct {
    struct module module;

    /* The starts of the entry points, and of the functions that they jump to, since a tail call leaves no frame. */
    uintptr_t functions[MOST_FUNCTIONS];
    size_t function_count;

    /* Hashes of the innermost frames by which it has mapped before. Its own threads and operator new come that way. */
    _Atomic uint32_t paths[PATH_SLOTS];
} linked;

/* Where the code leads, if it is a jump; else 0. It may be the middle of another instruction. */
static uintptr_t jump_target(const uint8_t *code)
{
#if defined(__x86_64__)
    enum { SHORT_JUMP = 0xeb, JUMP = 0xe9, ESCAPE = 0x0f, JUMP_IF = 0x80 };
    if (code[0] == SHORT_JUMP)
        return (uintptr_t)(code + 2 + (int8_t)code[1]);
    const size_t opcode_size = code[0] == JUMP ? 1 : code[0] == ESCAPE && (code[1] & 0xf0) == JUMP_IF ? 2 : 0;
    int32_t distance;
    memcpy(&distance, code + opcode_size, sizeof distance);
    return opcode_size > 0 ? (uintptr_t)code + opcode_size + sizeof distance + (uintptr_t)distance : 0;
#elif defined(__aarch64__)
    enum { BRANCH = 5, OPCODE_SHIFT = 26, OPCODE_BITS = 6 };
    uint32_t word;
    memcpy(&word, code, sizeof word);
    const intptr_t words = (int32_t)(word << OPCODE_BITS) >> OPCODE_BITS;
    return (uintptr_t)code % 4 == 0 && word >> OPCODE_SHIFT == BRANCH ? (uintptr_t)code + (uintptr_t)(4 * words) : 0;
#else
    (void)code;
    return 0;
#endif
}

static bool is_its_function(uintptr_t start)
{
    for (size_t i = 0; i < linked.function_count; i++)
        if (linked.functions[i] == start)
            return true;
    return false;
}

/* Bytes that only look like a jump hardly ever lead to the very start of a function. */
static void add_function(const struct cfi_table *table, uintptr_t start)
{
    if (start != 0 && linked.function_count < MOST_FUNCTIONS && cfi_table_last_start(table, start) == start &&
        !is_its_function(start))
        linked.functions[linked.function_count++] = start;
}

static void add_jump_targets(const struct cfi_table *table, uintptr_t start)
{
    const uintptr_t end = module_segment(&linked.module, start).end;
    for (uintptr_t at = start; at - start < LONGEST_FUNCTION && at + sizeof(uint64_t) <= end; at++) {
        const uintptr_t target = jump_target((const uint8_t *)at);
        if (target != 0 && cfi_table_last_start(table, at) != start)
            return;
        add_function(table, target);
    }
}

/* libc has each of these too. A look-up that failed would allocate, and the allocator may be the caller. */
void linked_allocator_identify(void)
{
    static const char *const entry_points[] = {"malloc", "calloc", "realloc", "memalign", "posix_memalign", "free"};
    linked.module = module_around(dlsym(RTLD_DEFAULT, "malloc"));
    const struct cfi_table table = cfi_loaded_table(&linked.module);
    for (size_t i = 0; i < COUNT_OF(entry_points); i++)
        add_function(&table, (uintptr_t)dlsym(RTLD_DEFAULT, entry_points[i]));
    for (size_t i = 0; i < linked.function_count; i++)
        add_jump_targets(&table, linked.functions[i]);
}

bool linked_allocator_contains(uintptr_t address)
{
    return module_contains(&linked.module, address);
}

static bool passes_entry_point(const struct trace *trace)
{
    for (uint32_t i = 0; i < trace->depth; i++)
        if (trace->sites[i] != 0 && is_its_function(sites_place(trace->sites[i]).function))
            return true;
    return false;
}

bool linked_allocator_is_calling(const struct call_frame *caller)
{
    struct trace trace = {0};
    unwind_trace(caller, NULL, &trace);
    const uint32_t path = hash_bytes(trace.sites, PATH_DEPTH * sizeof *trace.sites) | 1;
    _Atomic uint32_t *slot = &linked.paths[path / 2 % PATH_SLOTS];
    if (!passes_entry_point(&trace))
        return *slot == path;
    *slot = path;
    return true;
}
