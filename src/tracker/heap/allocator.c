#include "tracker/heap/allocator.h"

#include "base/mem.h"
#include "tracker/heap/heap_addresses.h"
#include "tracker/heap/linked_allocator.h"
#include "tracker/heap/shadow.h"
#include "tracker/modules/module.h"
#include "tracker/os/android.h"
#include "tracker/os/lock.h"
#include "tracker/os/os.h"
#include "tracker/ranges.h"
#include "tracker/segment/losses.h"

#include <dlfcn.h>
#include <string.h>

static struct {
    struct module module, libc, own;
    const char *name;
    bool is_libc, libc_is_glibc, bypassed, is_extended, is_hooked_elsewhere;
} allocator;

struct allocator_traits allocator_traits;

/* glibc's; zeroed under any other libc. */
static struct {
    const volatile int *debug_version; /* r_debug.r_version, which is 2 once there is a second link namespace */
    struct lock lock;
    atomic_bool has_allocated;
} loader;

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

static void identify_loader(void)
{
    const void *debug = dlsym(RTLD_NEXT, "_r_debug");
    loader.debug_version = debug;
    allocator_traits.loader = module_around(debug);
}

static const void *behind_hooks(const char *name)
{
    return dlsym(has_hooks() ? RTLD_NEXT : RTLD_DEFAULT, name);
}

/* By a function that nobody has cause to replace. */
static const char *identify_libc(void)
{
    allocator.libc = module_around(behind_hooks("getpagesize"));
    if (android_is_host())
        return "bionic";
#ifdef __GLIBC__
    allocator.libc_is_glibc = true;
    return "glibc";
#else
    return "musl"; /* which defines no macro */
#endif
}

static void look_for_namespaces(void)
{
    if (loader.debug_version && *loader.debug_version >= 2)
        losses_add_blind_spot(WIRE_BLIND_NAMESPACE);
}

static void describe(const struct module *module, const char *libc_name)
{
    static const char *const known[] = {"jemalloc", "mimalloc", "tcmalloc", "scudo"};
    allocator.module = *module;
    allocator.is_libc = module_is_libc(module);
    allocator.name = allocator.is_libc ? libc_name : module->file;
    allocator_traits.is_glibc = allocator.is_libc && allocator.libc_is_glibc;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(module->file, known[i]))
            allocator.name = known[i];
}

void allocator_identify(void)
{
    allocator.own = module_around(&allocator);
    allocator.bypassed = is_bypassed(&allocator.own);
    if (allocator.bypassed)
        linked_allocator_identify();
    const struct module first = module_around(dlsym(RTLD_DEFAULT, "llm_init"));
    allocator.is_hooked_elsewhere = module_is_libllm(&first) && first.start != allocator.own.start;
    const char *libc_name = identify_libc();
    if (has_hooks() && allocator.libc_is_glibc)
        identify_loader();
    struct module next = module_around(behind_hooks("malloc"));
    if (has_hooks() && module_is_libllm(&next))
        next = hooks_find_allocator();
    describe(&next, libc_name);
}

void allocator_adopt(const struct module *module)
{
    allocator.bypassed = false;
    loader.has_allocated = true;
    describe(module, identify_libc());
}

const struct module *allocator_module(void)
{
    return &allocator.module;
}

void allocator_start(void)
{
    const struct module *own = &allocator.own;
    ranges_add((void *)own->start, own->end - own->start, WIRE_OWNER_TRACKER, WIRE_PART_LIBRARY);
    look_for_namespaces();
    if (!has_hooks())
        losses_add_blind_spot(WIRE_BLIND_NO_HOOKS);
    else if (allocator.bypassed)
        losses_add_blind_spot(WIRE_BLIND_OWN_MALLOC);
    else if (!allocator.is_libc && !allocator.is_extended)
        hooks_extend_to_allocator(&allocator.module);
    allocator.is_extended = !allocator.bypassed;
}

void allocator_note_caller(uintptr_t return_address)
{
    if (LIKELY(!allocator_loader_is_caller(return_address)))
        return;
    look_for_namespaces();
    if (loader.has_allocated)
        return;
    lock_take(&loader.lock);
    if (!loader.has_allocated)
        hooks_extend_to_plugins(&allocator.libc, &allocator.own);
    loader.has_allocated = true;
    lock_drop(&loader.lock);
}

void allocator_after_fork(void)
{
    loader.has_allocated |= !lock_try(&loader.lock); /* hooks that are half in place must not be put in twice */
    lock_after_fork(&loader.lock);
}

bool allocator_is_hooked_elsewhere(void)
{
    return allocator.is_hooked_elsewhere;
}

bool allocator_is_hooked(void)
{
    return has_hooks() && !allocator.bypassed;
}

const char *allocator_name(void)
{
    return allocator.name;
}

bool allocator_spaces_blocks(void)
{
    return allocator_traits.is_glibc && sizeof(size_t) == 8;
}

bool allocator_is_caller(const void *return_address)
{
    return !allocator.is_libc && module_contains(&allocator.module, (uintptr_t)return_address);
}

enum mapper allocator_classify_mapper(const void *return_address, bool inside_hook)
{
    if (allocator_is_caller(return_address))
        return MAPPER_ALLOCATOR;
    if (!android_is_host() || !module_contains(&allocator.libc, (uintptr_t)return_address))
        return MAPPER_PROGRAM;
    return inside_hook && allocator.is_libc ? MAPPER_ALLOCATOR : MAPPER_LIBC;
}

bool allocator_is_inner_call(const void *return_address)
{
    return allocator_is_caller(return_address) || module_contains(&allocator.own, (uintptr_t)return_address);
}

/* Of the two words before such a block, the first is the distance back to the start of the mapping, and the second the
 * distance on to a place in its last page. Both have flags in their low bits. */
struct own_mapping allocator_own_mapping(const void *block)
{
    enum { ALL_FLAGS = 7 };
    const size_t *chunk = (const size_t *)block - 2;
    const uintptr_t first = ((uintptr_t)chunk - (chunk[0] & ~(size_t)ALL_FLAGS)) & ~(os_page_size() - 1);
    return (struct own_mapping){(const char *)first, (uintptr_t)chunk - first + (chunk[1] & ~(size_t)ALL_FLAGS)};
}

void allocator_note_block(const void *block, uint64_t requested)
{
    if (!allocator_has_own_mapping(block)) {
        if (allocator_traits.is_glibc)
            heap_addresses_note(block);
    } else if (requested >= SHADOW_LARGE) { /* the fast path would free a smaller one, and leave its range standing */
        const struct own_mapping mapping = allocator_own_mapping(block);
        ranges_add(mapping.start, mapping.size, WIRE_OWNER_ALLOCATOR, 0);
    }
}

void allocator_forget_block(const void *block, uint64_t requested)
{
    if (requested < SHADOW_LARGE)
        return;
    const struct own_mapping mapping = allocator_own_mapping(block);
    ranges_remove(mapping.start, mapping.size, ranges_ticket());
}
