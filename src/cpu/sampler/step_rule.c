#include "cpu/sampler/step_rule.h"

#include "cpu/sampler/machine.h"

#include <dwarf.h>
#include <stdlib.h>

static struct place place_by_register(Dwarf_Word number, Dwarf_Word offset)
{
    const enum place_base base = number == (Dwarf_Word)MACHINE_DWARF_STACK   ? PLACE_STACK
                                 : number == (Dwarf_Word)MACHINE_DWARF_FRAME ? PLACE_FRAME
                                                                             : PLACE_UNKNOWN;
    return (struct place){.base = base, .offset = (int32_t)offset};
}

/* Compilers and libc's signal frames need no more than these. A register's expression gives its address, and not its
 * value. */
static struct place place_of(const Dwarf_Op *ops, size_t count, bool is_address)
{
    struct place place = {0};
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom == DW_OP_call_frame_cfa)
            place = (struct place){.base = PLACE_CFA};
        else if (op->atom == DW_OP_bregx)
            place = place_by_register(op->number, op->number2);
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            place = place_by_register((Dwarf_Word)(op->atom - DW_OP_breg0), op->number);
        else if (op->atom == DW_OP_plus_uconst && !place.loads)
            place.offset = (int32_t)((Dwarf_Word)place.offset + op->number);
        else if (op->atom == DW_OP_deref && !place.loads && !is_address)
            place.loads = true;
        else if (op->atom == DW_OP_stack_value)
            is_address = false;
        else
            return (struct place){0};
    }
    place.loads |= is_address;
    return place;
}

static struct place place_of_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return (struct place){0};
    return count > 0 ? place_of(ops, count, true) : (struct place){.base = ops ? PLACE_UNDEFINED : PLACE_SAME};
}

struct step_rule step_rule_at(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return (struct step_rule){.cfa = {PLACE_FRAME, .offset = 16},
                                  .return_address = {PLACE_CFA, true, -8},
                                  .frame_pointer = {PLACE_CFA, true, -16},
                                  .is_guess = true};
    struct step_rule rule = {0};
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count > 0)
        rule.cfa = place_of(ops, count, false);
    rule.return_address = place_of_register(frame, dwarf_frame_info(frame, NULL, NULL, &rule.is_signal));
    rule.frame_pointer = place_of_register(frame, MACHINE_DWARF_FRAME);
    free(frame);
    return rule;
}
