#include "cpu/sampler/unwind.h"

#include <sys/uio.h>

enum { CHUNK = 4096, WORD = 8, FRAME_SEARCH = 32 << 10 };

struct walk {
    struct process_code *map;
    struct registers registers;

    /* The part of the stack that is at hand. With a thread, another is fetched when it is needed. */
    int32_t thread_id;
    uint64_t start;
    size_t size;
    const uint8_t *bytes;
    uint8_t *chunk;
};

static size_t fetch(int32_t thread_id, uint64_t address, void *bytes, size_t size)
{
    const struct iovec here = {bytes, size};
    const struct iovec there = {(void *)(uintptr_t)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    const ssize_t fetched = process_vm_readv(thread_id, &here, 1, &there, 1, 0);
    return fetched > 0 ? (size_t)fetched : 0;
}

static bool is_at_hand(const struct walk *walk, uint64_t address)
{
    return walk->size >= WORD && address - walk->start <= walk->size - WORD;
}

/* 0 if it cannot be read. A page at a time, since reading past the stack could bring the next mapping into memory. */
static uint64_t load(struct walk *walk, uint64_t address)
{
    uint64_t word = 0;
    if (!is_at_hand(walk, address) && walk->thread_id != 0) {
        walk->start = address / CHUNK * CHUNK;
        walk->size = fetch(walk->thread_id, walk->start, walk->chunk, CHUNK);
    }
    if (is_at_hand(walk, address))
        memcpy(&word, walk->bytes + (address - walk->start), sizeof word);
    return word;
}

/* 0 if it is not known. */
static uint64_t value_at(struct walk *walk, struct place place, uint64_t cfa)
{
    const uint64_t base = place.base == PLACE_STACK   ? walk->registers.stack
                          : place.base == PLACE_FRAME ? walk->registers.frame
                          : place.base == PLACE_CFA   ? cfa
                                                      : 0;
    const uint64_t address = base + (uint64_t)(int64_t)place.offset;
    return base == 0 ? 0 : place.loads ? load(walk, address) : address;
}

/* What an x86-64 prologue takes from the stack pointer: `sub $N, %rsp`, a page at a time if it probes them. */
static int32_t locals_by_prologue(const uint8_t *code, size_t size)
{
    int32_t locals = 0;
    for (size_t at = 0; at + 7 <= size; at++) {
        int32_t taken = code[at + 3];
        if (memcmp(code + at, "\x48\x81\xec", 3) == 0)
            memcpy(&taken, code + at + 3, sizeof taken);
        else if (memcmp(code + at, "\x48\x83\xec", 3) != 0 || taken > INT8_MAX)
            continue;
        locals += taken > 0 && taken < 1 << 24 ? taken : 0;
        if (taken != CHUNK)
            break;
    }
    return locals;
}

static uint64_t locals_of(struct walk *walk, uint32_t id, uint64_t address)
{
    if (walk->map->sites[id].locals < 0) {
        uint8_t code[96];
        const int64_t offset = process_code_offset_in_function(walk->map, id);
        const size_t wanted = offset + 7 < (int64_t)sizeof code ? (size_t)offset + 7 : sizeof code;
        const size_t size = offset > 0 ? fetch(walk->thread_id, address - (uint64_t)offset, code, wanted) : 0;
        walk->map->sites[id].locals = locals_by_prologue(code, size);
    }
    return (uint64_t)walk->map->sites[id].locals;
}

/* The kernel does not tell a blocked thread's frame pointer. It is the first place that puts an address of code where
 * the rule expects one. The search begins above the function's locals, which may still hold those of earlier calls. */
static void search_frame_pointer(struct walk *walk, uint32_t id, uint64_t address)
{
    const struct step_rule rule = walk->map->sites[id].rule;
    const uint64_t first = (walk->registers.stack + locals_of(walk, id, address) + 15) / 16 * 16;
    for (walk->registers.frame = first; walk->registers.frame - first < FRAME_SEARCH; walk->registers.frame += 16) {
        const uint64_t found = value_at(walk, rule.return_address, value_at(walk, rule.cfa, 0));
        if (process_code_holds(walk->map, found & MACHINE_CODE_BITS))
            return;
        if (walk->size == 0)
            break;
    }
    walk->registers.frame = 0;
}

/* Moves the registers to the caller's. False if there is none to be found. */
static bool step(struct walk *walk, const struct step_rule *rule)
{
    const struct registers callee = walk->registers;
    const uint64_t cfa = value_at(walk, rule->cfa, 0);
    const bool keeps_frame = rule->frame_pointer.base == PLACE_SAME || rule->frame_pointer.base == PLACE_UNDEFINED;
    const uint64_t returns_to =
        rule->return_address.base == PLACE_SAME ? callee.link : value_at(walk, rule->return_address, cfa);
    /* In an epilogue the saved frame pointer has been popped already, and lies below the copy. */
    const bool is_popped =
        rule->frame_pointer.base == PLACE_CFA && cfa + (uint64_t)(int64_t)rule->frame_pointer.offset < callee.stack;
    walk->registers =
        (struct registers){.frame = keeps_frame || is_popped ? callee.frame : value_at(walk, rule->frame_pointer, cfa),
                           .stack = cfa,
                           .instruction = returns_to & MACHINE_CODE_BITS};
    return returns_to != 0 && (cfa >= callee.stack || rule->is_signal);
}

static void unwind(struct walk *walk, struct unwound_stack *stack)
{
    *stack = (struct unwound_stack){0};
    for (uint64_t address = walk->registers.instruction; stack->depth < UNWIND_MAX_DEPTH;) {
        const uint32_t id = process_code_site(walk->map, address);
        if (id == 0)
            return;
        stack->sites[stack->depth++] = id;
        const struct step_rule rule = walk->map->sites[id].rule;
        stack->is_whole = rule.return_address.base == PLACE_UNDEFINED;
        if (rule.cfa.base == PLACE_FRAME && walk->registers.frame == 0 && walk->thread_id != 0 && !rule.is_guess)
            search_frame_pointer(walk, id, address);
        if (!step(walk, &rule))
            return;
        address = walk->registers.instruction - !rule.is_signal; /* a return address may lie in the next function */
        if (rule.is_guess && !process_code_holds(walk->map, address))
            return;
    }
}

void unwind_copy(struct process_code *map, struct registers registers, const uint8_t *copy, size_t size,
                 struct unwound_stack *stack)
{
    unwind(&(struct walk){map, registers, .start = registers.stack, .size = size, .bytes = copy}, stack);
}

void unwind_in_place(struct process_code *map, int32_t thread_id, struct registers registers,
                     struct unwound_stack *stack)
{
    uint8_t chunk[CHUNK];
    unwind(&(struct walk){map, registers, thread_id, .bytes = chunk, .chunk = chunk}, stack);
}
