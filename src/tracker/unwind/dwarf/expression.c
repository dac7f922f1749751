#include "tracker/unwind/dwarf/expression.h"

enum operation {
    DEREF = 0x06,
    CONST_1_UNSIGNED = 0x08, /* then signed, and both for 2, 4 and 8 bytes */
    CONST_8_SIGNED = 0x0f,
    CONST_UNSIGNED = 0x10,
    CONST_SIGNED = 0x11,
    AND = 0x1a,
    MINUS = 0x1c,
    PLUS = 0x22,
    PLUS_CONSTANT = 0x23,
    SHIFT_LEFT = 0x24,
    AT_LEAST = 0x2a,
    LITERAL_0 = 0x30,
    LITERAL_31 = 0x4f,
    REGISTER_0 = 0x70, /* its value plus an offset */
};

enum { DEEPEST = 4 };

/* As a formula, but with BASE_NONE it is the constant `addend`. Sums gather there until the next DEREF. */
struct term {
    uint64_t offset, addend;
    uint8_t base;
    bool indirect;
};

struct terms {
    struct term items[DEEPEST];
    size_t count;
};

static bool push(struct terms *terms, unsigned base, uint64_t addend)
{
    if (terms->count == DEEPEST)
        return false;
    terms->items[terms->count++] = (struct term){.base = (uint8_t)base, .addend = addend};
    return true;
}

static bool dereference(struct terms *terms)
{
    struct term *top = terms->count > 0 ? &terms->items[terms->count - 1] : NULL;
    if (!top || top->indirect)
        return false;
    *top = (struct term){.base = top->base, .offset = top->addend, .indirect = true};
    return top->base != BASE_NONE;
}

/* The right operand must be a constant, and unless they are summed, so must the left. */
static bool combine(struct terms *terms, enum operation operation)
{
    if (terms->count < 2 || terms->items[terms->count - 1].base != BASE_NONE)
        return false;
    const uint64_t right = terms->items[--terms->count].addend;
    struct term *left = &terms->items[terms->count - 1];
    switch (operation) {
    case PLUS:
    case MINUS:
        left->addend += operation == PLUS ? right : -right;
        return true;
    case AND:
        left->addend &= right;
        break;
    case SHIFT_LEFT:
        left->addend <<= right % 64;
        break;
    case AT_LEAST:
        left->addend = (int64_t)left->addend >= (int64_t)right;
        break;
    default:
        return false;
    }
    return left->base == BASE_NONE;
}

static uint64_t read_constant(struct bytes *in, unsigned form)
{
    const size_t size = (size_t)1 << form / 2;
    const uint64_t value = bytes_fixed(in, size);
    return form % 2 ? sign_extended(value, 8 * size) : value;
}

static bool execute(struct terms *terms, struct bytes *in, uintptr_t pc)
{
    const unsigned operation = bytes_next(in);
    if (operation >= LITERAL_0 && operation <= LITERAL_31)
        return push(terms, BASE_NONE, operation - LITERAL_0);
    if (operation >= CONST_1_UNSIGNED && operation <= CONST_8_SIGNED)
        return push(terms, BASE_NONE, read_constant(in, operation - CONST_1_UNSIGNED));
    if (operation == CONST_UNSIGNED || operation == CONST_SIGNED)
        return push(terms, BASE_NONE, bytes_leb(in, operation == CONST_SIGNED));
    if (operation == REGISTER_0 + DWARF_RETURN)
        return push(terms, BASE_NONE, pc + bytes_leb(in, true));
    if (operation >= REGISTER_0 && operation < REGISTER_0 + DWARF_RETURN)
        return push(terms, operation - REGISTER_0, bytes_leb(in, true));
    if (operation == PLUS_CONSTANT)
        return push(terms, BASE_NONE, bytes_leb(in, false)) && combine(terms, PLUS);
    return operation == DEREF ? dereference(terms) : combine(terms, (enum operation)operation);
}

struct formula cfi_expression_reduce(struct bytes expression, uintptr_t pc)
{
    struct terms terms = {0};
    bool reduced = true;
    while (reduced && bytes_remain(&expression))
        reduced = execute(&terms, &expression, pc);
    if (!reduced || expression.failed || terms.count != 1)
        return (struct formula){.base = BASE_NONE};
    const struct term *result = &terms.items[0];
    return (struct formula){.base = result->base,
                            .indirect = result->indirect,
                            .offset = (int32_t)(result->indirect ? result->offset : result->addend),
                            .addend = result->indirect ? (int32_t)result->addend : 0};
}
