#include "tracker/cfi.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#if defined(__x86_64__)

enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RETURN = 16, MAX_REMEMBERED = 8 };

/* How a pointer is encoded. Only its size matters here, but for the search table, which has just one usable form. */
enum { LEB = 1, BYTES_2 = 2, BYTES_4 = 3, FORMAT = 7, SIGNED_4_FROM_TABLE = 0x3b };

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
    VALUE_EXPRESSION = 0x16,
    ARGUMENTS_SIZE = 0x2e,
};

struct bytes {
    const uint8_t *at, *end;
};

struct rules {
    int64_t cfa_offset;
    int32_t fp_offset, return_offset; /* from the CFA; 0 if it is not saved there */
    uint32_t cfa_register;
    bool last;
};

struct machine {
    uint64_t location, target; /* from the start of the function */
    uint64_t code_unit;
    int64_t data_unit;
    struct rules now, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static uint64_t read_fixed(struct bytes *in, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, in->at, size);
    in->at += size;
    return value;
}

static int64_t read_leb(struct bytes *in, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 63);
    return (int64_t)(is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

static uint64_t read_unsigned(struct bytes *in)
{
    return (uint64_t)read_leb(in, false);
}

static uint64_t read_encoded(struct bytes *in, uint8_t encoding)
{
    const uint8_t format = encoding & FORMAT;
    return format == LEB ? read_unsigned(in) : read_fixed(in, format == BYTES_2 ? 2 : format == BYTES_4 ? 4 : 8);
}

static void skip_block(struct bytes *in)
{
    const uint64_t size = read_unsigned(in);
    in->at += size;
}

static void save_at(struct machine *machine, uint64_t number, int64_t units)
{
    if (number == DWARF_FP)
        machine->now.fp_offset = (int32_t)(units * machine->data_unit);
    else if (number == DWARF_RETURN)
        machine->now.return_offset = (int32_t)(units * machine->data_unit);
}

static void restore(struct machine *machine, uint64_t number)
{
    if (number == DWARF_FP)
        machine->now.fp_offset = machine->initial.fp_offset;
    else if (number == DWARF_RETURN)
        machine->now.return_offset = machine->initial.return_offset;
}

/* The instructions whose first operand is a register. */
static void set_rule(struct machine *machine, enum opcode opcode, struct bytes *in)
{
    const uint64_t number = read_unsigned(in);
    save_at(machine, number, 0);
    if (opcode == OFFSET_EXTENDED || opcode == OFFSET_SIGNED)
        save_at(machine, number, read_leb(in, opcode == OFFSET_SIGNED));
    else if (opcode == RESTORE_EXTENDED)
        restore(machine, number);
    else if (opcode == IN_REGISTER)
        read_unsigned(in);
    else if (opcode == EXPRESSION || opcode == VALUE_EXPRESSION)
        skip_block(in);
    else if (opcode == UNDEFINED && number == DWARF_RETURN)
        machine->now.last = true;
}

static bool execute(struct machine *machine, struct bytes *in)
{
    const uint8_t byte = *in->at++, operand = byte & 0x3f;
    const enum opcode opcode = byte >= ADVANCE ? byte & 0xc0 : byte;
    switch (opcode) {
    case ADVANCE:
        machine->location += operand * machine->code_unit;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        machine->location += read_fixed(in, (size_t)1 << (opcode - ADVANCE_1)) * machine->code_unit;
        return true;
    case OFFSET:
        save_at(machine, operand, read_leb(in, false));
        return true;
    case RESTORE:
        restore(machine, operand);
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case IN_REGISTER:
    case EXPRESSION:
    case VALUE_EXPRESSION:
        set_rule(machine, opcode, in);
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
    case CFA_REGISTER:
    case CFA_OFFSET:
        if (opcode != CFA_OFFSET)
            machine->now.cfa_register = (uint32_t)read_unsigned(in);
        if (opcode != CFA_REGISTER)
            machine->now.cfa_offset = read_leb(in, false);
        return true;
    case CFA_EXPRESSION:
        machine->now.cfa_register = UINT32_MAX;
        skip_block(in);
        return true;
    case ARGUMENTS_SIZE:
        read_unsigned(in);
        return true;
    default:
        return opcode == NOP;
    }
}

static bool run(struct machine *machine, struct bytes program)
{
    while (program.at < program.end && machine->location <= machine->target)
        if (!execute(machine, &program))
            return false;
    return true;
}

static struct bytes entry_at(const uint8_t *start)
{
    struct bytes entry = {start, NULL};
    const uint64_t length = read_fixed(&entry, 4);
    entry.end = entry.at + (length == UINT32_MAX ? 0 : length); /* no module needs the 64-bit form */
    return entry;
}

/* Runs the part that functions share, and tells how their own entries are encoded. */
static bool run_common(struct machine *machine, struct bytes in, uint8_t *encoding, bool *augmented)
{
    in.at += 4;
    const uint8_t version = *in.at++;
    const char *letters = (const char *)in.at;
    in.at += strlen(letters) + 1;
    machine->code_unit = read_unsigned(&in);
    machine->data_unit = read_leb(&in, true);
    *augmented = *letters == 'z';
    if (version > 3 || read_unsigned(&in) != DWARF_RETURN || (*letters && !*augmented))
        return false;

    struct bytes data = in;
    if (*augmented) {
        skip_block(&in);
        read_unsigned(&data);
    }
    for (const char *letter = letters + *augmented; *letter; letter++) {
        if (!strchr("RPL", *letter))
            return false;
        const uint8_t its_encoding = *data.at++;
        if (*letter == 'R')
            *encoding = its_encoding;
        else if (*letter == 'P')
            read_encoded(&data, its_encoding);
    }
    const bool done = run(machine, in);
    machine->initial = machine->now;
    return done;
}

/* The entry of the last function that starts at or before the address, and how far into it the address lies. */
static const uint8_t *search(const uint8_t *table, uintptr_t address, uint64_t *distance)
{
    if (!table || table[0] != 1 || (table[1] & FORMAT) != BYTES_4 || table[2] != BYTES_4 ||
        table[3] != SIGNED_4_FROM_TABLE)
        return NULL;
    const int32_t *words = (const void *)table;
    const struct {
        int32_t start, entry;
    } *rows = (const void *)&words[3];
    const int64_t wanted = (int64_t)(address - (uintptr_t)table);
    size_t low = 0, high = (uint32_t)words[2];
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (rows[middle].start <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    *distance = (uint64_t)(wanted - rows[low - 1].start);
    return table + rows[low - 1].entry;
}

static bool find_rules(const uint8_t *table, uintptr_t address, struct rules *rules)
{
    struct machine machine = {0};
    const uint8_t *start = search(table, address, &machine.target);
    if (!start)
        return false;
    struct bytes entry = entry_at(start);
    const uint8_t *pointer = entry.at;
    uint8_t encoding = 0;
    bool augmented;
    if (entry.at == entry.end ||
        !run_common(&machine, entry_at(pointer - read_fixed(&entry, 4)), &encoding, &augmented))
        return false;

    read_encoded(&entry, encoding);
    const uint64_t length = read_encoded(&entry, encoding);
    if (augmented)
        skip_block(&entry);
    if (machine.target >= length || !run(&machine, entry))
        return false;
    *rules = machine.now;
    return true;
}

struct step cfi_step(const void *table, uintptr_t return_address)
{
    struct rules rules;
    /* The call may be its function's last instruction. */
    if (!find_rules(table, return_address - 1, &rules))
        return (struct step){.base = STEP_UNKNOWN};
    if (rules.last)
        return (struct step){.base = STEP_LAST};
    if ((rules.cfa_register != DWARF_SP && rules.cfa_register != DWARF_FP) || rules.return_offset != -8 ||
        rules.cfa_offset != (uint32_t)rules.cfa_offset || rules.fp_offset > 0 || rules.fp_offset < INT16_MIN)
        return (struct step){.base = STEP_UNKNOWN};
    return (struct step){.size = (uint32_t)rules.cfa_offset,
                         .saved_fp = (int16_t)rules.fp_offset,
                         .base = rules.cfa_register == DWARF_SP ? STEP_FROM_SP : STEP_FROM_FP};
}

#else

struct step cfi_step(const void *table, uintptr_t return_address)
{
    (void)table, (void)return_address;
#if defined(__aarch64__)
    return (struct step){.size = 16, .saved_fp = -16, .base = STEP_FROM_FP};
#else
    return (struct step){.base = STEP_UNKNOWN};
#endif
}

#endif
