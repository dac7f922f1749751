#include "tracker/unwind/cfi.h"

#include "tracker/os/os.h"

/* A function that has pushed its caller's frame pointer, and points its own there. */
static const struct frame_rules frame_record = {.kind = FRAME_PLAIN,
                                                .cfa = {.base = DWARF_FP, .offset = 16},
                                                .saved[SAVED_FP] = {.base = BASE_CFA, .offset = -16, .moved = true}};

#if defined(__x86_64__)

enum { LONGEST_FUNCTION = 64 * 1024, FUNCTION_ALIGNMENT = 16 };

#define CODE_IS(address, instructions) (memcmp((const void *)(address), (instructions), sizeof(instructions) - 1) == 0)

/* By its code, as musl's has no table: it calls rt_sigreturn, which is system call 15. */
static bool is_signal_trampoline(uintptr_t address)
{
    return os_is_readable((void *)address) && os_is_readable((void *)(address + 1)) &&
           (CODE_IS(address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") || CODE_IS(address, "\xb8\x0f\0\0\0\x0f\x05"));
}

/* Looks back for `mov %rsp,%rbp`. A function without it leaves an outer function's frame pointer in the register, and
 * following that would name the wrong caller. An aligned endbr64 begins a function, and ends the compiler's start-up
 * code, which has that instruction and no table. */
static bool sets_frame_pointer(uintptr_t pc, uintptr_t lowest)
{
    const size_t page = os_page_size();
    if (!os_is_readable((void *)(pc & ~(page - 1))))
        return false;
    for (uintptr_t at = pc - 3; at >= lowest && pc - at < LONGEST_FUNCTION; at--) {
        if ((at == pc - 3 || at % page == page - 1) && !os_is_readable((void *)(at & ~(page - 1))))
            return false;
        if (CODE_IS(at, "\x48\x89\xe5") || CODE_IS(at, "\x48\x8b\xec"))
            return true;
        if (at % FUNCTION_ALIGNMENT == 0 && CODE_IS(at, "\xf3\x0f\x1e\xfa"))
            return false;
    }
    return false;
}

struct frame_rules cfi_rules(const struct module *module, const char *path, struct file_tables *tables,
                             uintptr_t return_address)
{
    const uintptr_t pc = return_address - 1; /* the call may be its function's last instruction */
    const struct cfi_table loaded = cfi_loaded_table(module);
    uintptr_t gap_start = module_segment(module, pc).start;
    struct cfi_program program;
    bool found = cfi_table_find(&loaded, pc, &program, &gap_start);
    const struct frame_rules rules =
        found ? cfi_program_run(&program, pc) : (struct frame_rules){.kind = FRAME_UNKNOWN};
    if (rules.kind == FRAME_UNKNOWN && is_signal_trampoline(return_address))
        return (struct frame_rules){.kind = FRAME_SIGNAL};
    if (found)
        return rules;
    if (module_is_loader(module)) /* only its entry point has no table */
        return (struct frame_rules){.kind = FRAME_LAST};

    file_tables_load(tables, module, path);
    for (size_t i = 0; i < FILE_TABLE_COUNT; i++)
        if (cfi_table_find(&tables->items[i], pc, &program, &gap_start))
            return cfi_program_run(&program, pc);
    /* Of a libc without tables, only the functions that call alloca have a frame pointer. */
    return !module_is_libc(module) && sets_frame_pointer(pc, gap_start) ? frame_record : rules;
}

#else

struct frame_rules cfi_rules(const struct module *module, const char *path, struct file_tables *tables,
                             uintptr_t return_address)
{
    (void)module, (void)path, (void)tables, (void)return_address, (void)frame_record;
#if defined(__aarch64__)
    return frame_record;
#else
    return (struct frame_rules){.kind = FRAME_UNKNOWN};
#endif
}

#endif

struct step cfi_step(const struct frame_rules *rules)
{
    if (rules->kind == FRAME_UNKNOWN || rules->kind == FRAME_LAST)
        return (struct step){.base = rules->kind == FRAME_LAST ? STEP_LAST : STEP_UNKNOWN};
    const struct formula *cfa = &rules->cfa;
    const struct register_slot *fp = &rules->saved[SAVED_FP];
    const bool fp_is_in_frame = fp->base == BASE_CFA && fp->offset < 0 && cfa->offset >= -fp->offset;
    if (rules->kind == FRAME_SIGNAL || cfa->indirect || cfa->offset <= 0 ||
        (cfa->base != DWARF_SP && cfa->base != DWARF_FP) || (fp->moved && !fp_is_in_frame))
        return (struct step){.base = STEP_BY_RULES};
    return (struct step){.size = (uint32_t)cfa->offset,
                         .saved_fp = fp->offset,
                         .base = cfa->base == DWARF_SP ? STEP_FROM_SP : STEP_FROM_FP};
}
