/* What sampling needs to know of the processor. */
#ifndef CPU_SAMPLER_MACHINE_H
#define CPU_SAMPLER_MACHINE_H

#include <stdint.h>

/* In the order of perf's numbers for them, which is their order in a sample. */
struct registers {
#ifdef __aarch64__
    uint64_t frame, link, stack, instruction;
#else
    uint64_t frame, stack, instruction, link;
#endif
};

#if defined __x86_64__
#define MACHINE_IS_SAMPLED true
#define MACHINE_PERF_REGISTERS (UINT64_C(7) << 6) /* BP, SP and IP; there is no link register */
#define MACHINE_CODE_BITS UINT64_MAX
enum { MACHINE_DWARF_FRAME = 6, MACHINE_DWARF_STACK = 7 };
#elif defined __aarch64__
#define MACHINE_IS_SAMPLED true
#define MACHINE_PERF_REGISTERS (UINT64_C(15) << 29) /* X29, LR, SP and PC */
#define MACHINE_CODE_BITS ((UINT64_C(1) << 48) - 1) /* the others may sign a return address */
enum { MACHINE_DWARF_FRAME = 29, MACHINE_DWARF_STACK = 31 };
#else
#define MACHINE_IS_SAMPLED false
#define MACHINE_PERF_REGISTERS UINT64_C(0)
#define MACHINE_CODE_BITS UINT64_MAX
enum { MACHINE_DWARF_FRAME = -1, MACHINE_DWARF_STACK = -2 };
#endif

#endif
