#include "hook/got_patch.h"

#include "tracker/modules/module.h"
#include "tracker/os/os.h"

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

static bool overwrite(const struct dl_phdr_info *module, ElfW(Addr) * word, uintptr_t value)
{
    const int protection = protection_of(module, (uintptr_t)word);
    const long size = (long)os_page_size(), page = (long)word & -size;
    if (!(protection & PROT_WRITE) && os_call(SYS_mprotect, page, size, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    return protection & PROT_WRITE || os_call(SYS_mprotect, page, size, protection) == 0;
}

const struct redirection *redirection_find(const struct redirection *redirections, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (*redirections[i].name == *name && strcmp(redirections[i].name, name) == 0)
            return &redirections[i];
    return NULL;
}

/* A GNU hash table does not say: the last symbol ends the chain of the highest bucket. */
static size_t count_symbols(const struct dl_phdr_info *module)
{
    const uint32_t *plain = dynamic_pointer(module, DT_HASH), *gnu = dynamic_pointer(module, DT_GNU_HASH);
    if (!gnu)
        return plain ? plain[1] : 0;
    const uint32_t bucket_count = gnu[0], first_hashed = gnu[1], filter_words = gnu[2];
    const uint32_t *buckets = gnu + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *gnu);
    uint32_t last = 0;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last >= first_hashed && !(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

/* A walk over the functions that a library exports. */
struct exports {
    ElfW(Sym) * symbols, *symbol;
    const char *names, *name;
};

static struct exports exports_of(const struct module *library)
{
    ElfW(Sym) *symbols = dynamic_pointer(&library->info, DT_SYMTAB);
    return (struct exports){.symbols = symbols,
                            .symbol = symbols + count_symbols(&library->info),
                            .names = dynamic_pointer(&library->info, DT_STRTAB)};
}

static bool next_export(struct exports *walk)
{
    while (walk->names && walk->symbol != walk->symbols) {
        const ElfW(Sym) *symbol = --walk->symbol;
        walk->name = walk->names + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF && ELF32_ST_TYPE(symbol->st_info) == STT_FUNC)
            return true;
    }
    return false;
}

void got_patch_list_functions(const struct module *library, void (*visit)(const char *name, void *context),
                              void *context)
{
    for (struct exports walk = exports_of(library); next_export(&walk);)
        visit(walk.name, context);
}

void *got_patch_find_function(const struct module *library, const char *name)
{
    for (struct exports walk = exports_of(library); next_export(&walk);)
        if (strcmp(walk.name, name) == 0)
            return (void *)(library->info.dlpi_addr + walk.symbol->st_value);
    return NULL;
}

/* The loader adds a symbol's value to the library's base, and the sum may well wrap round to libllm. */
bool got_patch_symbols(const struct module *library, const struct redirection *redirections, size_t count)
{
    const uintptr_t base = library->info.dlpi_addr;
    bool complete = true;
    for (struct exports walk = exports_of(library); next_export(&walk);) {
        const struct redirection *redirection = redirection_find(redirections, count, walk.name);
        if (redirection) {
            *redirection->original = (void *)(base + walk.symbol->st_value);
            complete &= overwrite(&library->info, &walk.symbol->st_value, (uintptr_t)redirection->hook - base);
        }
    }
    return complete;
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

bool got_patch_all(const struct module *library, const struct redirection *redirections, size_t count)
{
    struct job job = {redirections, count, library, got_patch_symbols(library, redirections, count)};
    dl_iterate_phdr(got_patch_bound_calls, &job);
    return job.complete;
}
