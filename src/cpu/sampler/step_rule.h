/* How to get from a frame to its caller's, at one address. libdw reads that from the module's CFI, which is slow, and
 * this keeps the little that a stack needs. One thread at a time. */
#ifndef CPU_SAMPLER_STEP_RULE_H
#define CPU_SAMPLER_STEP_RULE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* A value: its base plus the offset, or with `loads` the word at that address. */
struct place {
    enum place_base { PLACE_UNKNOWN, PLACE_UNDEFINED, PLACE_SAME, PLACE_STACK, PLACE_FRAME, PLACE_CFA } base : 8;
    bool loads;
    int32_t offset;
};

struct step_rule {
    struct place cfa; /* the caller's stack pointer */
    struct place return_address, frame_pointer;
    bool is_signal; /* the caller was interrupted, so its address is no return address */
    bool is_guess;  /* there is no CFI, so the code is taken to keep a frame pointer */
};

/* `cfi` may be NULL. */
struct step_rule step_rule_at(Dwarf_CFI *cfi, uint64_t address);

#endif
