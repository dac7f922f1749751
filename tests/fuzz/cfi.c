/* Any bytes as each kind of unwind table, asked about the start and the inside of its functions. */
#include "tracker/unwind/dwarf/table.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ask(const struct cfi_table *table)
{
    for (size_t i = 0; i < table->row_count && i < 64; i++) {
        for (uintptr_t distance = 0; distance < 256; distance = 2 * distance + 1) {
            const uintptr_t pc = table->start_origin + (uintptr_t)table->rows[i].start + distance;
            struct cfi_program program;
            uintptr_t gap_start = 0;
            if (!cfi_table_find(table, pc, &program, &gap_start))
                continue;
            /* A walk takes the bases for indices. */
            const struct frame_rules rules = cfi_program_run(&program, pc);
            if (rules.kind == FRAME_PLAIN && rules.cfa.base >= DWARF_RETURN)
                abort();
            for (size_t saved = 0; saved < SAVED_COUNT; saved++)
                if (rules.saved[saved].base > BASE_NONE)
                    abort();
        }
    }
}

static void ask_section(struct bytes section, bool is_debug_frame)
{
    enum { CODE_BEFORE = 1 << 20 };
    struct cfi_table table = cfi_table_of_section(section, is_debug_frame, (uintptr_t)section.at - CODE_BEFORE);
    const size_t capacity = cfi_table_count_functions(&table);
    struct cfi_row *rows = malloc(capacity * sizeof *rows);
    cfi_table_index(&table, rows, capacity);
    ask(&table);
    free(rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes all = {.at = data, .end = data + size};
    const struct cfi_table indexed = cfi_table_of_header(all, data);
    ask(&indexed);
    ask_section(all, false);
    ask_section(all, true);
    return 0;
}
