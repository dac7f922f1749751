#include "inject/ptrace/stub.h"

#include <string.h>
#include <sys/ptrace.h>

/* Not sigreturn, which makes the kernel forget how to go on with an interrupted sleep. */
__asm__(".pushsection .rodata\n"
        ".intel_syntax noprefix\n"
        ".macro routine name\n.globl \\name\n.hidden \\name\n\\name:\n.endm\n"
        ".macro system_call number\nmov eax, \\number\nsyscall\n.endm\n"

        "routine stub_rest\n"
        "    syscall\n"
        "    xor ecx, ecx\n"
        "    test rax, rax\n"
        "    cmovs rax, rcx\n"
        "    pop rcx\n"
        "    add rax, rcx\n"
        "    .irp register, rsi, rdi, rdx, r10, rcx, rsp\n    pop \\register\n    .endr\n"
        "    notrack jmp rcx\n"

        "routine stub_call\n"
        "    mov edi, 2\n" /* SIG_SETMASK */
        "    mov rsi, rbx\n"
        "    lea rdx, [rbx + 8]\n"
        "    mov r10d, 8\n"
        "    system_call 14\n" /* rt_sigprocmask */
        "    call r12\n"
        "    mov edi, 2\n"
        "    lea rsi, [rbx + 8]\n"
        "    xor edx, edx\n"
        "    mov r10d, 8\n"
        "    system_call 14\n"
        "routine stub_returned\n"
        "    lea rsp, [rbx + 16]\n"
        "    .irp register, r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi\n"
        "    pop \\register\n"
        "    .endr\n"
        "    popfq\n"
        "    ret 128\n"

        "routine stub_load\n"
        "    push rax\n"
        "    or eax, -1\n"
        "    or edx, -1\n"
        "    xsave64 [r15]\n"
        "    call [r13]\n"
        "    mov r14, rax\n"
        "    mov ebp, [rax]\n"
        "    mov rdi, [r13 + 32]\n"
        "    mov esi, 2\n" /* RTLD_NOW */
        "    call [r13 + 8]\n"
        "    test rax, rax\n"
        "    jz 1f\n"
        "    mov rdi, rax\n"
        "    mov rsi, [r13 + 40]\n"
        "    call [r13 + 16]\n"
        "    test rax, rax\n"
        "    jz 1f\n"
        "    mov rdi, [r13 + 48]\n"
        "    call rax\n"
        "    jmp 2f\n"
        "1:  call [r13 + 24]\n"
        "    mov [r13 + 56], rax\n"
        "2:  mov [r14], ebp\n"
        "    or eax, -1\n"
        "    or edx, -1\n"
        "    xrstor64 [r15]\n"
        "    pop rax\n"
        "    ret\n"

        /* Neither the thread nor the child has a stack, so that no other tracer borrows the thread and overwrites its
         * creator's. The child shares the descriptors, so that it keeps no pipe open, and its end sends no signal, so
         * that the program's own waits do not see it. */
        "routine stub_copy\n"
        "    mov edi, 0x10f00\n" /* CLONE_VM, _FS, _FILES, _SIGHAND and _THREAD */
        "    mov esi, 8\n"       /* its stack pointer */
        "    system_call 56\n"   /* clone */
        "    test rax, rax\n"
        "    jz 1f\n"
        "    ret\n"
        "1:  mov edi, 0x400\n" /* CLONE_FILES */
        "    xor esi, esi\n"
        "    system_call 56\n"
        "    test rax, rax\n"
        "    js 3f\n"
        "    jz 2f\n"
        "    mov edi, eax\n"
        "    mov edx, 0x40000000\n" /* __WALL */
        "    xor r10d, r10d\n"
        "    system_call 61\n" /* wait4 */
        "    jmp 3f\n"
        "2:  mov edi, 1\n"      /* PR_SET_PDEATHSIG */
        "    mov esi, 9\n"      /* SIGKILL */
        "    system_call 157\n" /* prctl */
        "3:  xor edi, edi\n"
        "    system_call 60\n" /* exit */

        "routine stub_reap\n"
        "    mov edi, r13d\n"
        "    xor esi, esi\n"
        "    mov edx, 0x80000001\n" /* __WCLONE and WNOHANG */
        "    xor r10d, r10d\n"
        "    system_call 61\n"
        "    ret\n"

        "    .fill -(. - stub_rest) & 7\n"
        "routine stub_end\n"
        ".purgem routine\n.purgem system_call\n"
        ".att_syntax\n"
        ".popsection\n");

extern const char stub_end[];

enum { PAGE = 4096 };

static size_t offset_of(const char *routine)
{
    return (uintptr_t)routine - (uintptr_t)stub_rest;
}

/* Each word is unused, or is there from an earlier visit. */
static bool place_at(const struct tracee *tracee, uint64_t address)
{
    const size_t size = offset_of(stub_end), count = size / sizeof(long);
    long wanted[PAGE / sizeof(long)], present[PAGE / sizeof(long)];
    memcpy(wanted, stub_rest, size);
    if (image_read(tracee->process->image, address, present, size) != size)
        return false;
    for (size_t i = 0; i < count; i++)
        if (present[i] != 0 && present[i] != wanted[i])
            return false;
    for (size_t i = 0; i < count; i++)
        if (present[i] != wanted[i] && ptrace(PTRACE_POKETEXT, tracee->id, address + i * sizeof(long), wanted[i]) != 0)
            return false;
    return true;
}

/* Only a module that is never unloaded will do. */
static uint64_t place(const struct tracee *tracee)
{
    const size_t size = offset_of(stub_end);
    struct remote_module module;
    for (size_t at = 0; remote_next_module(tracee->process->image, &at, &module);) {
        const bool stays = module.is_executable || remote_module_is_libc(&module) || remote_module_is_loader(&module) ||
                           strcmp(module.name, "[vdso]") == 0;
        const uint64_t address = (module.code.end + PAGE - 1) / PAGE * PAGE - size;
        if (stays && address >= module.code.end && place_at(tracee, address))
            return address;
    }
    return 0;
}

uint64_t stub_address(const struct tracee *tracee, const char *routine)
{
    struct traced_process *process = tracee->process;
    if (process->stub == 0)
        process->stub = place(tracee);
    return process->stub ? process->stub + offset_of(routine) : 0;
}
