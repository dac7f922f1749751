#include "scan/glibc/glibc.h"

#include "base/mem.h"
#include "scan/memory/reading.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

bool glibc_is_module(const struct dynamic_module *module)
{
    return dynamic_module_find(module, "gnu_get_libc_version").start != 0;
}

static int newest_symbol_version(const struct dynamic_module *module)
{
    static const char prefix[] = "GLIBC_2.";
    long newest = 0;
    for (size_t at = 0; at < module->strings_size; at += strlen(module->strings + at) + 1) {
        const char *name = module->strings + at;
        const long version = strncmp(name, prefix, strlen(prefix)) == 0 ? strtol(name + strlen(prefix), NULL, 10) : 0;
        if (version > newest && version < INT16_MAX)
            newest = version;
    }
    return (int)newest;
}

static bool may_be_of_malloc(const char *name)
{
    static const char *const parts[] = {"alloc", "free", "mall", "memalign", "morecore"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

/* The linker keeps a source file's functions together, so they lie between the nearest exports of other files. */
static struct address_range find_malloc_code(const struct dynamic_module *module)
{
    const uint64_t malloc_start = dynamic_module_find(module, "__libc_malloc").start;
    struct address_range code = {0, UINT64_MAX};
    for (size_t i = 0; i < module->symbol_count; i++) {
        const Elf64_Sym *symbol = &module->symbols[i];
        const uint64_t start = module->remote.bias + symbol->st_value, end = start + symbol->st_size;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            may_be_of_malloc(dynamic_module_symbol_name(module, symbol)))
            continue;
        if (end <= malloc_start && end > code.start)
            code.start = end;
        if (start > malloc_start && start < code.end)
            code.end = start;
    }
    return code;
}

static bool has_all_of_malloc(const struct dynamic_module *module, struct address_range code)
{
    static const char *const names[] = {"__libc_free", "__libc_realloc", "__libc_calloc", "__libc_memalign"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!range_has(code, dynamic_module_find(module, names[i]).start))
            return false;
    return code.start != 0 && code.end != UINT64_MAX;
}

bool glibc_refuse_layout(const struct glibc *glibc, const char *what, struct error *error)
{
    return error_set(error,
                     "this glibc (about 2.%d) has a heap of an unknown layout: cannot find %s. llmtop reads glibc 2.%d "
                     "to 2.%d; under any other, preload jemalloc and start the program with 'llmtop run -- PROGRAM'",
                     glibc->version, what, GLIBC_OLDEST, GLIBC_NEWEST);
}

/* The tracker may have pointed the usual names at its hooks, so all are looked up by their aliases. */
bool glibc_describe(struct glibc *glibc, const struct dynamic_module *module, struct error *error)
{
    const struct remote_module *remote = &module->remote;
    *glibc = (struct glibc){.version = newest_symbol_version(module),
                            .code = remote->code,
                            .malloc_code = find_malloc_code(module),
                            .sbrk_code = dynamic_module_find(module, "__sbrk"),
                            .data = remote->data,
                            .tls_size = remote->tls_size,
                            .current_break = dynamic_module_find(module, "__curbrk").start};

    if (!has_all_of_malloc(module, glibc->malloc_code))
        return glibc_refuse_layout(glibc, "malloc's code", error);
    if (!dynamic_module_tls_offset(module, &glibc->tls_offset))
        return glibc_refuse_layout(glibc, "its thread-local variables", error);
    if (glibc->version < GLIBC_OLDEST || !arena_find_main(module->image, glibc->data, &glibc->main_arena))
        return glibc_refuse_layout(glibc, "the main arena", error);
    return true;
}

static bool is_memory_call(int64_t call)
{
    return call == SYS_mmap || call == SYS_munmap || call == SYS_mremap || call == SYS_madvise || call == SYS_mprotect;
}

static bool is_in_or_called_by(const struct image_thread *thread, struct address_range code)
{
    return range_has(code, thread->pc) || range_has(code, thread->link);
}

/* For a callee that may have a small frame. A stale word only makes the thread run on a little. */
static bool may_return_to_malloc(const struct glibc *glibc, const struct image *image,
                                 const struct image_thread *thread)
{
    uint64_t words[12];
    const size_t count = image_read(image, thread->sp, words, sizeof words) / sizeof *words;
    for (size_t i = 0; i < count; i++)
        if (range_has(glibc->malloc_code, words[i]))
            return true;
    return range_has(glibc->malloc_code, thread->link);
}

static bool is_call_of_lock(const struct image_thread *thread)
{
    const uint32_t operation = (uint32_t)thread->arguments[1];
    return thread->system_call == SYS_futex && (operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAKE_PRIVATE);
}

/* malloc's other callees, which are memcpy, memset and the slow paths of a lock, have no frame. A thread in any other
 * system call may stay there for ever, so nothing that could be stale is held against it. */
bool glibc_thread_is_outside_malloc(const struct glibc *glibc, const struct image *image,
                                    const struct image_thread *thread)
{
    if (!range_has(glibc->code, thread->pc))
        return true;
    if (thread->system_call == SYS_brk)
        return false;
    if (is_memory_call(thread->system_call))
        return !may_return_to_malloc(glibc, image, thread);
    if (thread->system_call >= 0 && !is_call_of_lock(thread))
        return true;
    return !is_in_or_called_by(thread, glibc->malloc_code) && !is_in_or_called_by(thread, glibc->sbrk_code);
}

/* A broken ring is for the walk to report. */
bool glibc_arenas_are_unlocked(const struct glibc *glibc, const struct image *image)
{
    size_t count;
    struct arena *arenas = arena_read_all(image, glibc->main_arena, &count);
    bool is_locked = false;
    for (size_t i = 0; arenas && i < count; i++)
        is_locked |= arenas[i].is_locked;
    free(arenas);
    return !is_locked;
}
