/* A coroutine library's own stack switch leaves unwind tables that lead past the top of the stack, where a neighbour
 * comes and goes. Code that a JIT compiler has made, and a handler on its own stack, allocate and map too. */
#include "case.h"

#include <signal.h>
#include <sys/mman.h>

enum { STACK_SIZE = 64 << 10 };

static char *map(size_t size, int protection)
{
    char *pages = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static void map_in_handler(int signal)
{
    (void)signal;
    CHECK(munmap(map(1, PROT_READ), 1) == 0);
}

#ifdef __x86_64__

void on_stack(void *top, void (*work)(void));
__asm__(".pushsection .text\n"
        "on_stack: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16\n"
        "mov %rsp, %rbx; mov %rdi, %rsp; call *%rsi; mov %rbx, %rsp\n"
        "pop %rbx; ret; .cfi_endproc\n"
        ".popsection");

static void allocate_much(void)
{
    free(hold(MIB));
}

static void switch_stacks_and_run_generated_code(void)
{
    char *stacks = map(2 * STACK_SIZE, PROT_READ | PROT_WRITE);
    on_stack(stacks + STACK_SIZE, allocate_much);
    CHECK(munmap(stacks + STACK_SIZE, STACK_SIZE) == 0);
    on_stack(stacks + STACK_SIZE, allocate_much);

    static const char call_second_argument[] = "\x53\xff\xd6\x5b\xc3"; /* push rbx; call rsi; pop rbx; ret */
    void *(*generated)(size_t, void *(*)(size_t)) =
        memcpy(map(1, PROT_READ | PROT_WRITE | PROT_EXEC), call_second_argument, sizeof call_second_argument);
    for (size_t size = 1; size < 2 * MIB; size *= 2)
        free(generated(size, malloc));
}

#endif

int main(void)
{
#ifdef __x86_64__
    switch_stacks_and_run_generated_code();
#endif
    CHECK(sigaltstack(&(stack_t){.ss_sp = map(STACK_SIZE, PROT_READ | PROT_WRITE), .ss_size = STACK_SIZE}, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = map_in_handler, .sa_flags = SA_ONSTACK}, NULL) == 0);
    CHECK(raise(SIGUSR1) == 0);
    churn(100);
    return pass();
}
