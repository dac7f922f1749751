/* How to get from a function's frame to its caller's. On x86-64, where code is built without frame pointers, that is
 * read from the module's .eh_frame. On AArch64 it is the chain of frame records. Elsewhere a stack has one frame. It
 * takes no lock and little stack. */
#ifndef TRACKER_CFI_H
#define TRACKER_CFI_H

#include <stdint.h>

enum step_base {
    STEP_UNREAD,  /* nobody has asked yet */
    STEP_UNKNOWN, /* no table, or a rule that a step cannot express, as in a signal frame */
    STEP_LAST,    /* the start of the thread */
    STEP_FROM_SP,
    STEP_FROM_FP,
};

/* The caller's stack pointer is the base register plus `size`, and the return address is the word below that. */
struct step {
    _Alignas(8) uint32_t size;
    int16_t
        saved_fp; /* where the caller's frame pointer is, from its stack pointer; 0 if it is still in its register */
    uint16_t base;
};

/* `table` is the module's .eh_frame_hdr, or NULL. */
struct step cfi_step(const void *table, uintptr_t return_address);

#endif
