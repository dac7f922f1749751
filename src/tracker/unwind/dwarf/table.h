/* The records of an .eh_frame or .debug_frame section, found by address. It trusts no byte. Safe on any thread. */
#ifndef TRACKER_UNWIND_DWARF_TABLE_H
#define TRACKER_UNWIND_DWARF_TABLE_H

#include "tracker/unwind/dwarf/program.h"

/* As in .eh_frame_hdr. */
struct cfi_row {
    int32_t start, record;
};

/* Zeroed, it is empty. */
struct cfi_table {
    struct bytes limits;                   /* no record lies outside */
    uintptr_t start_origin, record_origin; /* what the rows count from */
    const struct cfi_row *rows;            /* by start */
    size_t row_count, row_capacity;
    bool is_debug_frame;
};

/* `header` is an .eh_frame_hdr, which lies within `limits` as its records do. */
struct cfi_table cfi_table_of_header(struct bytes limits, const uint8_t *header);

/* A table with no rows yet. `load_address` is that of the module. */
struct cfi_table cfi_table_of_section(struct bytes section, bool is_debug_frame, uintptr_t load_address);

/* Gives such a table its rows, for which it takes as much room as the first function says. */
size_t cfi_table_count_functions(const struct cfi_table *table);
void cfi_table_index(struct cfi_table *table, struct cfi_row *rows, size_t capacity);

/* The start of the last function that begins at `pc` or before, or 0. It reads the rows alone. */
uintptr_t cfi_table_last_start(const struct cfi_table *table, uintptr_t pc);

/* Finds the function that holds `pc`. If none does, it raises `gap_start` to the end of the one before. */
bool cfi_table_find(const struct cfi_table *table, uintptr_t pc, struct cfi_program *program, uintptr_t *gap_start);

#endif
