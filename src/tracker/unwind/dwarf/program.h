/* Runs the instructions that describe one function's frame. It takes little stack. Safe on any thread. */
#ifndef TRACKER_UNWIND_DWARF_PROGRAM_H
#define TRACKER_UNWIND_DWARF_PROGRAM_H

#include "tracker/unwind/dwarf/bytes.h"
#include "tracker/unwind/dwarf/rules.h"

struct cfi_program {
    struct bytes common, own; /* the instructions of the CIE and of the FDE */
    uint64_t code_unit, data_unit;
    uintptr_t start; /* of the function */
};

struct frame_rules cfi_program_run(const struct cfi_program *program, uintptr_t pc);

#endif
