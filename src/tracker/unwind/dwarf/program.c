#include "tracker/unwind/dwarf/program.h"

#include "tracker/unwind/dwarf/expression.h"

enum { MAX_REMEMBERED = 8 };

/* The first three carry an operand in their low six bits. */
enum opcode {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    CFA = 0x0c,
    CFA_REGISTER = 0x0d,
    CFA_OFFSET = 0x0e,
    CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_SIGNED = 0x11,
    CFA_SIGNED = 0x12,
    CFA_OFFSET_SIGNED = 0x13,
    VALUE_OFFSET = 0x14,
    VALUE_OFFSET_SIGNED = 0x15,
    VALUE_EXPRESSION = 0x16,
    ARGUMENTS_SIZE = 0x2e,
};

struct machine {
    const struct cfi_program *program;
    uintptr_t location, pc;
    struct frame_rules now, initial, remembered[MAX_REMEMBERED]; /* their kind is the return address's rule */
    size_t remembered_count;
};

static const struct register_slot lost = {.base = BASE_NONE, .moved = true};

static struct register_slot slot_at(uint8_t base, uint64_t offset)
{
    return offset + INT16_MAX <= 2 * INT16_MAX ? (struct register_slot){(int16_t)offset, base, true} : lost;
}

static void set_slot(struct frame_rules *rules, uint64_t number, struct register_slot slot)
{
    if (number == DWARF_RETURN)
        rules->kind = slot.base == BASE_CFA && slot.offset == -8 ? FRAME_PLAIN : FRAME_UNKNOWN;
    for (size_t i = 0; i < SAVED_COUNT; i++)
        if (number == saved_register(i))
            rules->saved[i] = slot;
}

static void restore(struct machine *machine, uint64_t number)
{
    if (number == DWARF_RETURN)
        machine->now.kind = machine->initial.kind;
    for (size_t i = 0; i < SAVED_COUNT; i++)
        if (number == saved_register(i))
            machine->now.saved[i] = machine->initial.saved[i];
}

static struct register_slot read_slot(const struct machine *machine, enum opcode opcode, struct bytes *in)
{
    switch (opcode) {
    case SAME_VALUE:
        return (struct register_slot){0};
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
        return slot_at(BASE_CFA, bytes_leb(in, opcode == OFFSET_SIGNED) * machine->program->data_unit);
    case EXPRESSION: {
        const struct formula address = cfi_expression_reduce(bytes_block(in), machine->pc);
        return address.indirect ? lost : slot_at(address.base, (uint64_t)address.offset);
    }
    case VALUE_EXPRESSION:
        bytes_block(in);
        return lost;
    case UNDEFINED:
        return lost;
    default:
        bytes_leb(in, false);
        return lost;
    }
}

static void set_rule(struct machine *machine, enum opcode opcode, uint64_t number, struct bytes *in)
{
    set_slot(&machine->now, number, read_slot(machine, opcode, in));
    if (opcode == UNDEFINED && number == DWARF_RETURN)
        machine->now.kind = FRAME_LAST;
}

static void set_cfa(struct machine *machine, enum opcode opcode, struct bytes *in)
{
    struct formula *cfa = &machine->now.cfa;
    if (opcode != CFA_OFFSET && opcode != CFA_OFFSET_SIGNED) {
        const uint64_t number = bytes_leb(in, false);
        *cfa = (struct formula){.base = number < DWARF_RETURN ? (uint8_t)number : BASE_NONE, .offset = cfa->offset};
    }
    if (opcode == CFA_SIGNED || opcode == CFA_OFFSET_SIGNED)
        cfa->offset = (int32_t)(bytes_leb(in, true) * machine->program->data_unit);
    else if (opcode != CFA_REGISTER)
        cfa->offset = (int32_t)bytes_leb(in, false);
}

static bool execute(struct machine *machine, struct bytes *in)
{
    const uint8_t byte = bytes_next(in), operand = byte & 0x3f;
    const enum opcode opcode = byte >= ADVANCE ? byte & 0xc0 : byte;
    switch (opcode) {
    case ADVANCE:
        machine->location += operand * machine->program->code_unit;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        machine->location += bytes_fixed(in, (size_t)1 << (opcode - ADVANCE_1)) * machine->program->code_unit;
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        restore(machine, opcode == RESTORE ? operand : bytes_leb(in, false));
        return true;
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
    case UNDEFINED:
    case SAME_VALUE:
    case IN_REGISTER:
    case EXPRESSION:
    case VALUE_OFFSET:
    case VALUE_OFFSET_SIGNED:
    case VALUE_EXPRESSION:
        set_rule(machine, opcode, opcode == OFFSET ? operand : bytes_leb(in, false), in);
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->now;
        return true;
    case RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->now = machine->remembered[--machine->remembered_count];
        return true;
    case CFA:
    case CFA_SIGNED:
    case CFA_REGISTER:
    case CFA_OFFSET:
    case CFA_OFFSET_SIGNED:
        set_cfa(machine, opcode, in);
        return true;
    case CFA_EXPRESSION:
        machine->now.cfa = cfi_expression_reduce(bytes_block(in), machine->pc);
        return true;
    case ARGUMENTS_SIZE:
        bytes_leb(in, false);
        return true;
    default:
        return opcode == NOP;
    }
}

static bool run(struct machine *machine, struct bytes instructions)
{
    while (bytes_remain(&instructions) && machine->location <= machine->pc)
        if (!execute(machine, &instructions))
            return false;
    return !instructions.failed;
}

struct frame_rules cfi_program_run(const struct cfi_program *program, uintptr_t pc)
{
    struct machine machine = {.program = program, .location = program->start, .pc = pc, .now.cfa.base = BASE_NONE};
    const bool began = run(&machine, program->common);
    machine.initial = machine.now;
    if (!began || !run(&machine, program->own) ||
        (machine.now.kind == FRAME_PLAIN && machine.now.cfa.base == BASE_NONE))
        return (struct frame_rules){.kind = FRAME_UNKNOWN};
    return machine.now;
}
