#include "hook/got_patch.h"

#include "base/gnu_hash.h"
#include "tracker/modules/module.h"
#include "tracker/os/os.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#if UINTPTR_MAX > UINT32_MAX
#define SYMBOL_OF(info) ELF64_R_SYM(info)
#else
#define SYMBOL_OF(info) ELF32_R_SYM(info)
#endif

struct job {
    const struct redirection *redirections;
    size_t count;
    const struct module *library;
    bool complete;
};

/* 0 where the module has no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info *module, intptr_t tag)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        for (const ElfW(Dyn) *entry = (void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr); entry->d_tag; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* glibc relocates these entries in place, and other loaders do not. */
static void *dynamic_pointer(const struct dl_phdr_info *module, intptr_t tag)
{
    const uintptr_t value = dynamic_value(module, tag);
    return (void *)(value != 0 && value < module->dlpi_addr ? module->dlpi_addr + value : value);
}

static int protection_of(const struct dl_phdr_info *module, uintptr_t address)
{
    int protection = PROT_NONE;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        const uintptr_t start = module->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type == PT_GNU_RELRO && address >= start && address < (end & ~(os_page_size() - 1)))
            return PROT_READ;
        if (header->p_type == PT_LOAD && address >= start && address < end)
            protection =
                PROT_READ | ((header->p_flags & PF_W) ? PROT_WRITE : 0) | ((header->p_flags & PF_X) ? PROT_EXEC : 0);
    }
    return protection;
}

/* Those bytes lie in one part of the module. */
static bool set_writable(const struct dl_phdr_info *module, const void *bytes, size_t size, bool writable)
{
    const int protection = protection_of(module, (uintptr_t)bytes);
    const uintptr_t first_page = (uintptr_t)bytes & ~(os_page_size() - 1);
    return protection & PROT_WRITE ||
           os_call(SYS_mprotect, (long)first_page, (long)((uintptr_t)bytes + size - first_page),
                   protection | (writable ? PROT_WRITE : 0)) == 0;
}

static bool overwrite(const struct dl_phdr_info *module, ElfW(Addr) * word, uintptr_t value)
{
    if (!set_writable(module, word, sizeof *word, true))
        return false;
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    return set_writable(module, word, sizeof *word, false);
}

const struct redirection *redirection_find(const struct redirection *redirections, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (*redirections[i].name == *name && strcmp(redirections[i].name, name) == 0)
            return &redirections[i];
    return NULL;
}

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
    return (const void *)(table->filter + table->filter_words);
}

static uint32_t end_of_run(const struct gnu_hash *table, uint32_t symbol)
{
    const uint32_t *hashes = buckets_of(table) + table->bucket_count;
    while (symbol >= table->first_hashed && !(hashes[symbol - table->first_hashed] & 1))
        symbol++;
    return symbol + 1;
}

static uint32_t start_of_run(const struct gnu_hash *table, const char *name)
{
    return buckets_of(table)[gnu_hash_of(name) % table->bucket_count];
}

/* A GNU hash table does not say: the last symbol ends the highest run. */
static size_t count_symbols(const struct dl_phdr_info *module)
{
    const uint32_t *plain = dynamic_pointer(module, DT_HASH);
    const struct gnu_hash *table = dynamic_pointer(module, DT_GNU_HASH);
    if (!table)
        return plain ? plain[1] : 0;
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++)
        last = buckets_of(table)[i] > last ? buckets_of(table)[i] : last;
    return end_of_run(table, last);
}

/* A walk over the functions that a library exports, from the last symbol to the first. */
struct exports {
    ElfW(Sym) * first, *symbol;
    const uint16_t *versions; /* of `first` and those after it; or NULL */
    const char *names, *wanted, *name;
};

/* Those called `wanted`, or all if it is NULL. */
static struct exports exports_of(const struct module *library, const char *wanted)
{
    ElfW(Sym) *symbols = dynamic_pointer(&library->info, DT_SYMTAB);
    const struct gnu_hash *table = wanted ? dynamic_pointer(&library->info, DT_GNU_HASH) : NULL;
    const uint32_t first = table ? start_of_run(table, wanted) : 0;
    const uint16_t *versions = dynamic_pointer(&library->info, DT_VERSYM);
    return (struct exports){.first = symbols + first,
                            .versions = versions ? versions + first : NULL,
                            .symbol = symbols + (table ? end_of_run(table, first) : count_symbols(&library->info)),
                            .names = dynamic_pointer(&library->info, DT_STRTAB),
                            .wanted = wanted};
}

/* An old version of a function may behave otherwise, and is left alone. */
static bool next_export(struct exports *walk)
{
    enum { OLD_VERSION = 0x8000 };
    while (walk->names && walk->symbol != walk->first) {
        const ElfW(Sym) *symbol = --walk->symbol;
        walk->name = walk->names + symbol->st_name;
        const bool is_old = walk->versions && walk->versions[symbol - walk->first] & OLD_VERSION;
        if (!is_old && symbol->st_shndx != SHN_UNDEF && ELF32_ST_TYPE(symbol->st_info) == STT_FUNC &&
            (!walk->wanted || strcmp(walk->name, walk->wanted) == 0))
            return true;
    }
    return false;
}

void got_patch_list_functions(const struct module *library, void (*visit)(const char *name, void *context),
                              void *context)
{
    for (struct exports walk = exports_of(library, NULL); next_export(&walk);)
        visit(walk.name, context);
}

void *got_patch_find_function(const struct module *library, const char *name)
{
    struct exports walk = exports_of(library, name);
    return next_export(&walk) ? (void *)(library->info.dlpi_addr + walk.symbol->st_value) : NULL;
}

/* The loader adds a symbol's value to the library's base, and the sum may well wrap round to libllm. The table is made
 * writable as a whole, since each page that is changed apart stays a mapping of its own, which every fork copies. */
bool got_patch_symbols(const struct module *library, const struct redirection *redirections, size_t count)
{
    const struct dl_phdr_info *module = &library->info;
    const ElfW(Sym) *symbols = dynamic_pointer(module, DT_SYMTAB);
    const size_t size = count_symbols(module) * sizeof *symbols;
    const bool writable = count > 0 && set_writable(module, symbols, size, true);
    bool found = false;
    for (const struct redirection *redirection = redirections; redirection < redirections + count; redirection++) {
        for (struct exports walk = exports_of(library, redirection->name); next_export(&walk); found = true) {
            *redirection->original = (void *)(module->dlpi_addr + walk.symbol->st_value);
            if (writable)
                __atomic_store_n(&walk.symbol->st_value, (uintptr_t)redirection->hook - module->dlpi_addr,
                                 __ATOMIC_RELEASE);
        }
    }
    return writable ? set_writable(module, symbols, size, false) : !found;
}

/* Both forms of relocation begin alike. A slot that holds the original's address needs no look at its type. */
static void got_patch_slots(struct job *job, const struct dl_phdr_info *module, intptr_t table_tag, intptr_t size_tag,
                            bool with_addends)
{
    const ElfW(Sym) *symbols = dynamic_pointer(module, DT_SYMTAB);
    const char *names = dynamic_pointer(module, DT_STRTAB), *table = dynamic_pointer(module, table_tag);
    const size_t size = dynamic_value(module, size_tag), step = with_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = 0; table && at < size; at += step) {
        const ElfW(Rel) *relocation = (const void *)(table + at);
        ElfW(Addr) *slot = (void *)(module->dlpi_addr + relocation->r_offset);
        if (SYMBOL_OF(relocation->r_info) == 0 || (uintptr_t)slot % sizeof *slot != 0 ||
            !module_contains(job->library, *slot))
            continue;
        const struct redirection *found =
            redirection_find(job->redirections, job->count, names + symbols[SYMBOL_OF(relocation->r_info)].st_name);
        if (found && *slot == (uintptr_t)*found->original)
            job->complete &= overwrite(module, slot, (uintptr_t)found->hook);
    }
}

static int got_patch_bound_calls(struct dl_phdr_info *module, size_t size, void *job)
{
    (void)size;
    got_patch_slots(job, module, DT_JMPREL, DT_PLTRELSZ, dynamic_value(module, DT_PLTREL) == DT_RELA);
    got_patch_slots(job, module, DT_RELA, DT_RELASZ, true);
    got_patch_slots(job, module, DT_REL, DT_RELSZ, false);
    return 0;
}

bool got_patch_copies(const struct module *module, const struct redirection *redirections, size_t count)
{
    const struct dl_phdr_info *info = &module->info;
    bool complete = true;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part && part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        ElfW(Addr) *words = (void *)((info->dlpi_addr + part->p_vaddr) / sizeof *words * sizeof *words);
        const size_t word_count = part->p_type == PT_LOAD && part->p_flags & PF_W ? part->p_memsz / sizeof *words : 0;
        for (ElfW(Addr) *word = words; word < words + word_count; word++)
            for (size_t i = 0; *word != 0 && i < count; i++)
                if (*word == (uintptr_t)*redirections[i].original)
                    complete &= overwrite(info, word, (uintptr_t)redirections[i].hook);
    }
    return complete;
}

/* dladdr waits for any dlopen that is under way, whose module must not be made read-only while it is relocated. Later
 * modules are bound to the hooks from the start. */
bool got_patch_all(const struct module *library, const struct redirection *redirections, size_t count)
{
    struct job job = {redirections, count, library, got_patch_symbols(library, redirections, count)};
    dladdr(&job, &(Dl_info){0});
    dl_iterate_phdr(got_patch_bound_calls, &job);
    return job.complete;
}
