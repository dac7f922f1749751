/* Where a function keeps its caller's registers at one place in its code, on x86-64. The CFA is the caller's stack
 * pointer, and the return address is the word below it. */
#ifndef TRACKER_UNWIND_DWARF_RULES_H
#define TRACKER_UNWIND_DWARF_RULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DWARF's numbers, and then two bases that are no register. */
enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RETURN = 16, BASE_CFA, BASE_NONE };

/* The registers that a function must preserve, with the frame pointer first. */
enum { SAVED_FP = 0, SAVED_COUNT = 6 };

static inline unsigned saved_register(size_t index)
{
    static const uint8_t numbers[SAVED_COUNT] = {DWARF_FP, 3, 12, 13, 14, 15};
    return numbers[index];
}

/* base + offset, or if it is indirect, the word at that address + addend. */
struct formula {
    int32_t offset, addend;
    uint8_t base;
    bool indirect;
};

/* A register's value is the word at base + offset, and with BASE_NONE it is lost. Zeroed, it is still in its register.
 */
struct register_slot {
    int16_t offset;
    uint8_t base;
    bool moved;
};

enum frame_kind {
    FRAME_UNKNOWN,
    FRAME_LAST,   /* the start of the thread */
    FRAME_SIGNAL, /* a handler returns here, and the kernel's frame holds every register */
    FRAME_PLAIN,
    FRAME_GENERATED, /* a JIT compiler's code, which may or may not keep a frame pointer */
};

struct frame_rules {
    enum frame_kind kind;
    struct formula cfa;
    struct register_slot saved[SAVED_COUNT];
};

enum step_base {
    STEP_UNREAD,   /* nobody has asked yet */
    STEP_UNKNOWN,  /* no table, or a rule that no formula can express */
    STEP_LAST,     /* the start of the thread */
    STEP_BY_RULES, /* a step cannot express it, as in a realigned frame or a signal's */
    STEP_FROM_SP,
    STEP_FROM_FP,
};

/* The rules of nearly every frame, in one word. The caller's stack pointer is the base register plus `size`. */
struct step {
    _Alignas(8) uint32_t size;
    int16_t saved_fp; /* where the caller's frame pointer is, from its stack pointer; 0 if it has not moved */
    uint16_t base;
};

#endif
