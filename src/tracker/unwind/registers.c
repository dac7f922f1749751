#include "tracker/unwind/registers.h"

#if defined(__x86_64__)

#include <ucontext.h>

/* No stack is at this address, so a frame that counts from a lost register ends the walk. */
enum { LOST = 1 };

/* The tracker's own frames come on top of the stack that it records. */
enum { MAX_FRAMES = WIRE_MAX_STACK_DEPTH + 24 };

/* By DWARF's numbers, with the address of the frame last. */
struct registers {
    uintptr_t values[DWARF_RETURN + 1];
};

static struct registers all_lost(void)
{
    struct registers registers;
    for (size_t i = 0; i <= DWARF_RETURN; i++)
        registers.values[i] = LOST;
    return registers;
}

static bool can_read(uintptr_t address, const struct stack_span *span)
{
    return address % sizeof address == 0 &&
           ((address >= span->start && address < span->end) || os_is_readable((void *)address));
}

static uintptr_t word_at(uintptr_t address, const struct stack_span *span)
{
    return can_read(address, span) ? *(const uintptr_t *)address : LOST;
}

/* Once the handler has returned, the stack pointer is at the context that the kernel saved. */
static struct registers interrupted(uintptr_t context, const struct stack_span *span)
{
    static const uint8_t places[DWARF_RETURN + 1] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    const uintptr_t start = context + offsetof(ucontext_t, uc_mcontext);
    const struct stack_span saved = {start, start + (REG_RIP + 1) * sizeof start};
    if (!can_read(saved.start, span) || !can_read(saved.end - sizeof start, span))
        return all_lost();
    struct registers registers;
    for (size_t i = 0; i <= DWARF_RETURN; i++)
        registers.values[i] = word_at(start + places[i] * sizeof start, &saved);
    registers.values[DWARF_RETURN]++;
    return registers;
}

static struct registers callers(const struct registers *own, const struct frame_rules *rules,
                                const struct stack_span *span)
{
    struct registers registers = all_lost();
    uintptr_t cfa = own->values[rules->cfa.base] + (uintptr_t)rules->cfa.offset;
    if (rules->cfa.indirect)
        cfa = word_at(cfa, span) + (uintptr_t)rules->cfa.addend;
    if (cfa <= own->values[DWARF_SP])
        return registers;

    for (size_t i = 0; i < SAVED_COUNT; i++) {
        const struct register_slot slot = rules->saved[i];
        const unsigned number = saved_register(i);
        if (!slot.moved)
            registers.values[number] = own->values[number];
        else if (slot.base != BASE_NONE)
            registers.values[number] =
                word_at((slot.base == BASE_CFA ? cfa : own->values[slot.base]) + (uintptr_t)slot.offset, span);
    }
    registers.values[DWARF_SP] = cfa;
    registers.values[DWARF_RETURN] = word_at(cfa - sizeof cfa, span);
    return registers;
}

static bool climb(struct registers *registers, const struct frame_rules *rules, const struct stack_span *span)
{
    if (rules->kind != FRAME_PLAIN && rules->kind != FRAME_SIGNAL)
        return false;
    *registers =
        rules->kind == FRAME_SIGNAL ? interrupted(registers->values[DWARF_SP], span) : callers(registers, rules, span);
    return registers->values[DWARF_RETURN] > LOST;
}

/* A walk keeps only two registers. For the others this one starts again from here, where all can be read. */
static NEVER_INLINE bool recover(struct registers *registers, const struct call_frame *frame,
                                 const struct stack_span *span)
{
    __asm__ volatile("mov %%rbx, 8*3(%0)\n mov %%rbp, 8*6(%0)\n mov %%rsp, 8*7(%0)\n"
                     "mov %%r12, 8*12(%0)\n mov %%r13, 8*13(%0)\n mov %%r14, 8*14(%0)\n mov %%r15, 8*15(%0)\n"
                     "lea 1(%%rip), %%rax\n mov %%rax, 8*16(%0)"
                     :
                     : "r"(registers->values)
                     : "rax", "memory");
    for (int depth = 0; depth < MAX_FRAMES; depth++) {
        if (!climb(registers, sites_rules(sites_find(registers->values[DWARF_RETURN])), span))
            return false;
        if (registers->values[DWARF_SP] == frame->sp && registers->values[DWARF_RETURN] == frame->address)
            return true;
    }
    return false;
}

bool registers_climb(struct call_frame *frame, const struct frame_rules *rules, const struct stack_span *span)
{
    struct registers registers = all_lost();
    registers.values[DWARF_SP] = frame->sp;
    registers.values[DWARF_FP] = frame->fp;
    const bool needs_more = rules->kind == FRAME_PLAIN && rules->cfa.base != DWARF_SP && rules->cfa.base != DWARF_FP;
    if ((needs_more && !recover(&registers, frame, span)) || !climb(&registers, rules, span))
        return false;
    *frame =
        (struct call_frame){registers.values[DWARF_RETURN], registers.values[DWARF_SP], registers.values[DWARF_FP]};
    return true;
}

#else

bool registers_climb(struct call_frame *frame, const struct frame_rules *rules, const struct stack_span *span)
{
    (void)frame, (void)rules, (void)span;
    return false;
}

#endif
