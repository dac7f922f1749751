#include "tracker/allocator.h"

#include "base/mem.h"
#include "tracker/losses.h"
#include "tracker/module.h"
#include "tracker/os.h"
#include "tracker/ranges.h"

#include <dlfcn.h>
#include <string.h>

#if defined(__GLIBC__)
#define LIBC_NAME "glibc"
#elif defined(__BIONIC__)
#define LIBC_NAME "bionic"
#else
#define LIBC_NAME "musl" /* which defines no macro */
#endif

static struct {
    struct module module;
    const char *name;
    bool is_libc, is_glibc, bypassed;
} allocator;

static bool has_hooks(void)
{
    return hooks_extend_to_allocator != NULL;
}

/* A program that defines malloc itself, or loads its allocator before libllm, never calls the hooks. A program that is
 * not position-independent may merely hold a stub for malloc, whose symbol is undefined there. */
static bool is_bypassed(const struct module *own)
{
    const void *first = dlsym(RTLD_DEFAULT, "malloc");
    if (module_contains(own, (uintptr_t)first))
        return false;
#ifdef __GLIBC__
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) && (!symbol || symbol->st_shndx == SHN_UNDEF))
        return false;
#endif
    return true;
}

void allocator_identify(void)
{
    static const char *const known[] = {"jemalloc", "mimalloc", "tcmalloc", "scudo"};
    const struct module own = module_around(&allocator);
    allocator.bypassed = is_bypassed(&own);
    allocator.module = module_around(dlsym(has_hooks() ? RTLD_NEXT : RTLD_DEFAULT, "malloc"));
    const char *file = allocator.module.file;
    allocator.is_libc = module_is_libc(&allocator.module);
    allocator.name = allocator.is_libc ? LIBC_NAME : file;
    allocator.is_glibc = strcmp(allocator.name, "glibc") == 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(file, known[i]))
            allocator.name = known[i];
}

void allocator_attach(void)
{
    const struct module own = module_around(&allocator);
    ranges_add((void *)own.start, own.end - own.start, WIRE_OWNER_TRACKER, WIRE_PART_LIBRARY);
    if (!has_hooks())
        losses_add_blind_spot(WIRE_BLIND_NO_HOOKS);
    else if (allocator.bypassed)
        losses_add_blind_spot(WIRE_BLIND_OWN_MALLOC);
    else if (!allocator.is_libc)
        hooks_extend_to_allocator((void *)allocator.module.start);
}

bool allocator_is_hooked_elsewhere(void)
{
    return !has_hooks() && strncmp(module_around(dlsym(RTLD_DEFAULT, "llm_init")).file, "libllm.so", 9) == 0;
}

const char *allocator_name(void)
{
    return allocator.name;
}

bool allocator_spaces_blocks(void)
{
    return allocator.is_glibc && sizeof(size_t) == 8;
}

bool allocator_is_caller(const void *return_address)
{
    return !allocator.is_libc && module_contains(&allocator.module, (uintptr_t)return_address);
}

/* Two words precede a glibc block. If the second has IS_MMAPPED set, the first is the distance back to the start of the
 * mapping and the second the distance on to its end. */
static bool find_own_mapping(const void *block, const char **start, size_t *size)
{
    enum { IS_MMAPPED = 2, ALL_FLAGS = 7 };
    const size_t *chunk = (const size_t *)block - 2;
    if (!allocator.is_glibc || !(chunk[1] & IS_MMAPPED))
        return false;
    *start = (const char *)chunk - chunk[0];
    *size = chunk[0] + (chunk[1] & ~(size_t)ALL_FLAGS);
    return ((uintptr_t)*start | *size) % os_page_size() == 0;
}

void allocator_note_block(const void *block)
{
    const char *start;
    size_t size;
    if (find_own_mapping(block, &start, &size))
        ranges_add(start, size, WIRE_OWNER_ALLOCATOR, 0);
}

void allocator_forget_block(const void *block)
{
    const char *start;
    size_t size;
    if (find_own_mapping(block, &start, &size))
        ranges_remove(start, size, ranges_ticket());
}
