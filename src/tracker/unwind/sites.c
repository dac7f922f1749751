#include "tracker/unwind/sites.h"

#include "base/hash.h"
#include "base/mem.h"
#include "tracker/heap/allocator.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/modules/module_file.h"
#include "tracker/modules/module_path.h"
#include "tracker/modules/saved_symbols.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"
#include "tracker/unwind/cfi.h"

#include <string.h>
#include <sys/auxv.h>

enum presence {
    GONE,
    UNVERIFIED, /* something lay there after the last dlclose, which may be another module by now */
    LOADED,
};

struct known_module {
    struct wire_module wire;
    struct module module; /* its pointers hold only while it is loaded */
    struct file_tables tables;
    enum file_state file;
    uintptr_t start, base;
    uint64_t stamp; /* of its file, if it has no build id */
    uint32_t id, name_hash;
    _Atomic uint32_t presence;
    bool is_runtime;
};

/* Item 0 of both tables is left empty. */
static struct {
    struct lock lock;
    struct chunked_array modules, sites;
    struct index index;
    _Atomic uint32_t last_module, last_site, generated_sites;
    struct known_module *_Atomic program, *_Atomic libc; /* these two are never unloaded */
} code;

/* A walk that goes astray ends at an address in no module too, so such sites get only a part of the table. */
enum { MOST_GENERATED_SITES = 1 << 14 };

/* Module 0, which holds a JIT compiler's code. */
static struct known_module no_module = {.presence = LOADED};

static struct site unknown_site = {.is_generated = true, .step = (struct step){.base = STEP_UNKNOWN}};

static struct known_module *module_at(uint32_t id)
{
    return chunked_array_item(&code.modules, sizeof(struct known_module), id);
}

static struct site *site_at(uint32_t id)
{
    return chunked_array_item(&code.sites, sizeof(struct site), id);
}

static bool mirror_module(const struct known_module *module)
{
    return segment_append(WIRE_MODULES, module->id, &module->wire, 1);
}

static bool mirror_site(const struct site *site)
{
    const struct wire_site wire = {
        .offset = site->address - site->module->base, .module = site->module->id, .symbol = site->symbol};
    return segment_append(WIRE_SITES, site->id, &wire, 1);
}

static bool is_same_build(const struct wire_module *known, const struct module *module)
{
    uint8_t id[sizeof known->build_id];
    const uint8_t size = module_build_id(module, id, sizeof id);
    return size == known->build_id_size && memcmp(id, known->build_id, size) == 0;
}

/* A plug-in that comes back to the same place is the same module again, if its build id or its file shows that it is
 * unchanged. */
static bool is_same_module(const struct known_module *known, const struct module *module, uint32_t name_hash)
{
    if (known->name_hash != name_hash || !is_same_build(&known->wire, module))
        return false;
    return known->presence != GONE || known->wire.build_id_size > 0 ||
           (known->stamp != 0 && known->stamp == module_file_stamp(module, known->wire.path));
}

/* Any other module that began there has gone. Without a build id, only the latest of a name can come back. */
static struct known_module *find_module(const struct module *module, uint32_t name_hash)
{
    struct known_module *found = NULL;
    for (uint32_t id = code.last_module; id > 0; id--) {
        struct known_module *known = module_at(id);
        if (known->presence == GONE && known->tables.sought)
            file_tables_free(&known->tables);
        if (known->start != module->start)
            continue;
        const bool same = !found && is_same_module(known, module, name_hash);
        if (same && known->presence != LOADED)
            known->module = *module;
        if (!same && known->name_hash == name_hash)
            known->stamp = 0;
        known->presence = same ? LOADED : GONE;
        found = same ? known : found;
    }
    return found;
}

static bool is_runtime(const struct module *module)
{
    static const char *const prefixes[] = {"libc.so", "libc-2.",   "ld-",    "libpthread",
                                           "libdl.",  "libstdc++", "libc++", "libllm-graphics"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(module->file, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return module_is_loader(module) || module_contains(module, (uintptr_t)&code) ||
           allocator_is_caller((void *)module->start);
}

static struct known_module *add_module(const struct module *module, uint32_t name_hash)
{
    const uint32_t id = code.last_module + 1;
    if (!segment_reserve(WIRE_MODULES, id + 1) ||
        !chunked_array_reserve(&code.modules, sizeof(struct known_module), id, WIRE_PART_TABLES))
        return NULL;
    struct known_module *known = module_at(id);
    known->wire.build_id_size = module_build_id(module, known->wire.build_id, sizeof known->wire.build_id);
    module_path(module, known->wire.path);
    const bool can_come_back = known->wire.build_id_size == 0 && *module->info.dlpi_name;
    known->stamp = can_come_back ? module_file_stamp(module, known->wire.path) : 0;
    known->module = *module;
    known->start = module->start;
    known->base = module->info.dlpi_addr;
    known->id = id;
    known->name_hash = name_hash;
    known->presence = LOADED;
    known->is_runtime = is_runtime(module);
    if (!mirror_module(known))
        return NULL;
    code.last_module = id;
    if ((uintptr_t)module->info.dlpi_phdr == getauxval(AT_PHDR))
        code.program = known;
    else if (module_contains(module, (uintptr_t)getauxval))
        code.libc = known;
    return known;
}

static struct known_module *find_or_add_module(const struct module *module)
{
    const uint32_t name_hash = hash_name(module->info.dlpi_name, strlen(module->info.dlpi_name));
    struct known_module *found = find_module(module, name_hash);
    return found ? found : add_module(module, name_hash);
}

static bool is_at(const struct site *site, uintptr_t address)
{
    return site->address == address && atomic_load_explicit(&site->module->presence, memory_order_relaxed) == LOADED;
}

static bool matches(uint32_t id, const void *address)
{
    return is_at(site_at(id), *(const uintptr_t *)address);
}

static uint32_t find(uintptr_t address)
{
    return index_find(&code.index, hash_word(address), matches, &address);
}

/* When a file is first missed, its earlier sites get their symbols too, for the readers that have yet to copy them. */
static bool file_is_gone(struct known_module *known, const struct module *module)
{
    const enum file_state before = known->file;
    saved_symbols_check_file(module, known->wire.path, &known->file);
    for (uint32_t id = code.last_site; id > 0 && before != FILE_GONE && known->file == FILE_GONE; id--) {
        struct site *site = site_at(id);
        if (site->module != known)
            continue;
        site->symbol = saved_symbols_symbol(module, site->address);
        if (!segment.is_parents)
            __atomic_store_n(&SEGMENT_ITEM(struct wire_site, WIRE_SITES, id)->symbol, site->symbol, __ATOMIC_RELEASE);
    }
    return known->file == FILE_GONE;
}

static uint32_t find_or_add(uintptr_t address, const struct module *module, struct known_module *known)
{
    const uint32_t found = find(address), id = code.last_site + 1;
    if (found || !known || !index_reserve(&code.index) ||
        !chunked_array_reserve(&code.sites, sizeof(struct site), id, WIRE_PART_TABLES))
        return found;
    struct site *site = site_at(id);
    site->address = address;
    site->id = id;
    site->in_runtime = known->is_runtime;
    site->module = known;
    site->is_generated = known == &no_module;
    const bool needs_symbol = !site->in_runtime && !site->is_generated && file_is_gone(known, module);
    site->symbol = needs_symbol ? saved_symbols_symbol(module, address) : 0;
    site->rules.kind = site->is_generated ? FRAME_GENERATED : FRAME_UNKNOWN;
    site->step = (struct step){.base = site->is_generated ? STEP_BY_RULES : STEP_UNREAD};
    if (!mirror_site(site))
        return 0;
    code.last_site = id;
    code.generated_sites += site->is_generated;
    index_add(&code.index, hash_word(address), id);
    return id;
}

/* Most calls lie in one of these, and then the loader need not be asked. */
static struct known_module *permanent_module_of(uintptr_t return_address)
{
    struct known_module *const candidates[] = {code.program, code.libc};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && module_contains(&candidates[i]->module, return_address - 1))
            return candidates[i];
    return NULL;
}

static struct module module_of_call(uintptr_t return_address)
{
    const struct known_module *known = permanent_module_of(return_address);
    return known ? known->module : module_around((void *)(return_address - 1));
}

static NEVER_INLINE struct site *add(uintptr_t address)
{
    const struct module module = module_of_call(address);
    const bool is_generated = module.start == module.end;
    if (is_generated && code.generated_sites >= MOST_GENERATED_SITES)
        return &unknown_site;
    lock_take(&code.lock);
    struct known_module *permanent = is_generated ? &no_module : permanent_module_of(address);
    const uint32_t id = find_or_add(address, &module, permanent ? permanent : find_or_add_module(&module));
    lock_drop(&code.lock);
    if (id != 0)
        return site_at(id);
    losses_count(WIRE_LOSS_STACKS);
    return &unknown_site;
}

uint32_t sites_add_placeholder(const char *name)
{
    enum { NOWHERE = 1 };
    lock_take(&code.lock);
    const uint32_t module = code.last_module + 1;
    uint32_t site = 0;
    if (chunked_array_reserve(&code.modules, sizeof(struct known_module), module, WIRE_PART_TABLES)) {
        struct known_module *known = module_at(module);
        *known = (struct known_module){.base = NOWHERE, .id = module, .presence = GONE, .is_runtime = true};
        memcpy(known->wire.path, name, strlen(name));
        code.last_module += mirror_module(known);
        site = code.last_module == module ? find_or_add(NOWHERE, &known->module, known) : 0;
    }
    lock_drop(&code.lock);
    return site;
}

struct site *sites_find(uintptr_t return_address)
{
    const uint32_t id = find(return_address);
    return LIKELY(id != 0) ? site_at(id) : add(return_address);
}

/* Most functions have one caller, and then the index, which misses the processor's cache, is not needed. */
struct site *sites_find_caller(struct site *callee, uintptr_t return_address)
{
    if (!callee)
        return sites_find(return_address);
    struct site *first = atomic_load_explicit(&callee->first_caller, memory_order_acquire);
    if (first && is_at(first, return_address))
        return first;
    struct site *caller = sites_find(return_address);
    if (!first && caller->id != 0)
        atomic_store_explicit(&callee->first_caller, caller, memory_order_release);
    return caller;
}

/* Only on demand, since reading a module's tables makes their pages resident. The module is looked up afresh, in case
 * it was unloaded past the hook. */
struct step sites_read_step(struct site *site)
{
    const struct module module = module_of_call(site->address);
    lock_take(&code.lock);
    struct step step = atomic_load_explicit(&site->step, memory_order_relaxed);
    if (step.base == STEP_UNREAD) {
        if (module.start == site->module->start)
            site->rules = cfi_rules(&module, site->module->wire.path, &site->module->tables, site->address);
        step = cfi_step(&site->rules);
        atomic_store_explicit(&site->step, step, memory_order_release);
    }
    lock_drop(&code.lock);
    return step;
}

struct site_place sites_place(uint32_t id)
{
    const struct site *site = site_at(id);
    const struct module module = module_of_call(site->address);
    const struct cfi_table table =
        module.start == site->module->start ? cfi_loaded_table(&module) : (struct cfi_table){0};
    const uintptr_t start = cfi_table_last_start(&table, site->address - 1);
    return (struct site_place){site->module->id, start ? start : site->address};
}

void sites_invalidate_modules(void)
{
    for (uint32_t id = code.last_module; id > 0; id--) {
        struct known_module *known = module_at(id);
        if (known->presence != GONE && known != code.program && known != code.libc)
            known->presence = module_may_start_at(known->start) ? UNVERIFIED : GONE;
    }
}

bool sites_publish(void)
{
    bool complete =
        segment_append(WIRE_MODULES, 1, NULL, 0) && segment_append(WIRE_SITES, 1, NULL, 0) && saved_symbols_publish();
    for (uint32_t id = 1; complete && id <= code.last_module; id++)
        complete = mirror_module(module_at(id));
    for (uint32_t id = 1; complete && id <= code.last_site; id++)
        complete = mirror_site(site_at(id));
    return complete;
}

void sites_after_fork(void)
{
    lock_after_fork(&code.lock);
}
