/* A live process's code: its executable mappings, their files, and each address that a stack has had. Modules and sites
 * only grow, also through an exec, and item 0 of each stands for the unknown. One thread at a time. */
#ifndef CPU_SAMPLER_PROCESS_CODE_H
#define CPU_SAMPLER_PROCESS_CODE_H

#include "base/id_index.h"
#include "cpu/sampler/step_rule.h"
#include "snapshot/stack_table.h"
#include "symbols/file_cache.h"

/* The name of the module that the kernel itself maps into a process. */
#define PROCESS_CODE_VDSO "[vdso]"

struct mapped_module {
    struct code_module names;
    uint64_t inode;
    struct elf_file file; /* its `elf` is NULL if it could not be opened */
    void *image;          /* of the vdso, which has no file */
    Dwarf_CFI *cfi;
    struct cached_file *cached;
};

struct mapped_site {
    uint32_t module;  /* 0 for generated code */
    uint64_t address; /* inside an instruction, as the module's file counts */
    struct step_rule rule;
    int32_t locals; /* see unwind.c; negative until it is needed */
};

struct process_code {
    int32_t pid;
    bool is_stale; /* the mappings may have changed */
    int64_t read_at;
    struct code_region *regions;
    size_t region_count, region_capacity;
    struct string_arena *paths; /* of the regions */

    struct mapped_module *modules;
    struct mapped_site *sites;
    size_t module_count, module_capacity, site_count, site_capacity;
    struct id_index site_index;
    struct string_arena *text; /* of the modules */
};

void process_code_begin(struct process_code *map, int32_t pid);
void process_code_free(struct process_code *map);

/* By the mappings as they were last read. */
bool process_code_holds(const struct process_code *map, uint64_t address);

/* 0 if the address is not in the process's code. */
uint32_t process_code_site(struct process_code *map, uint64_t address);

/* How far the site lies from the start of its function; negative if that is not known. */
int64_t process_code_offset_in_function(struct process_code *map, uint32_t site);

#endif
