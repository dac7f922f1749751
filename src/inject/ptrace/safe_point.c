#include "inject/ptrace/safe_point.h"

#include "base/xalloc.h"
#include "inject/dynamic_module.h"
#include "inject/ptrace/interrupted_call.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum { DEEPEST_STACK = 1 << 20 };

/* The allocators call the kernel's clock while they hold a lock. */
static bool is_runtime(const struct image *image, const struct remote_module *module)
{
    return remote_module_is_loader(module) || strcmp(module->name, "[vdso]") == 0 ||
           dynamic_module_lookup(image, module, "malloc") ||
           (!module->is_executable && dynamic_module_lookup(image, module, "pthread_create"));
}

struct runtime runtime_find(const struct image *image)
{
    struct runtime runtime = {0};
    struct remote_module module;
    for (size_t at = 0; remote_next_module(image, &at, &module);) {
        if (runtime.count < MAX_RUNTIME_MODULES && is_runtime(image, &module))
            runtime.code[runtime.count++] = module.code;
        if (remote_module_is_loader(&module))
            runtime.loader_data = module.data;
    }
    return runtime;
}

static bool is_in_runtime(const struct runtime *runtime, uint64_t address)
{
    for (size_t i = 0; i < runtime->count; i++)
        if (range_has(runtime->code[i], address))
            return true;
    return false;
}

/* A condition, a semaphore and a join wait with a bit set. A wait without is for a lock, and libc may hold another. */
static bool waits_for_program(const struct user_regs_struct *registers)
{
    const int64_t call = interrupted_call_number(registers);
    return call >= 0 && (call != SYS_futex || ((int)registers->rsi & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET);
}

/* The runtime's own leaves are in it too, so one word tells of a function that it has called in between. */
static bool runs_program(const struct runtime *runtime, const struct tracee *tracee)
{
    uint64_t top = 0;
    image_read(tracee->process->image, tracee->registers.rsp, &top, sizeof top);
    return !is_in_runtime(runtime, tracee->registers.rip) && !is_in_runtime(runtime, top);
}

/* A signal's frame is the address of libc's call of sigreturn, and then the interrupted context. One that is stale only
 * makes llmtop try again. rcx tells a handler that has interrupted a system call. */
static bool is_unsafe_signal_frame(const struct runtime *runtime, const uint64_t *words)
{
    enum { ALL_FLAGS = 7, CODE_SEGMENT_64 = 0x33, SYSCALL_SIZE = 2 };
    const ucontext_t *context = (const void *)(words + 1);
    if (context->uc_flags > ALL_FLAGS || context->uc_link || !is_in_runtime(runtime, words[0]))
        return false;
    const greg_t *registers = context->uc_mcontext.gregs;
    const bool was_in_call = registers[REG_RCX] == registers[REG_RIP] + SYSCALL_SIZE ||
                             (registers[REG_RCX] == registers[REG_RIP] && registers[REG_RAX] == -EINTR);
    return (uint16_t)registers[REG_CSGSFS] == CODE_SEGMENT_64 && !was_in_call &&
           is_in_runtime(runtime, (uint64_t)registers[REG_RIP]);
}

static bool has_interrupted_runtime(const struct runtime *runtime, const struct tracee *tracee)
{
    enum { FRAME_WORDS = 1 + offsetof(ucontext_t, uc_sigmask) / sizeof(uint64_t) };
    const uint64_t sp = tracee->registers.rsp / sizeof sp * sizeof sp;
    const uint64_t end = smaps_find(&tracee->process->image->smaps, sp)->end;
    const size_t size = end - sp < DEEPEST_STACK ? end - sp : DEEPEST_STACK;
    uint64_t *words = xalloc(size + sizeof(ucontext_t), 1);
    const size_t count = image_read(tracee->process->image, sp, words, size) / sizeof *words;
    bool found = false;
    for (size_t i = 0; i + FRAME_WORDS <= count && !found; i++)
        found = is_unsafe_signal_frame(runtime, words + i);
    free(words);
    return found;
}

/* glibc's mutex is the same in the process as here. */
static bool is_held_recursive_mutex(const pthread_mutex_t *mutex)
{
    const struct __pthread_mutex_s *fields = &mutex->__data;
    return (fields->__lock == 1 || fields->__lock == 2) && fields->__count > 0 && fields->__owner > 0 &&
           fields->__nusers == 1 && fields->__kind == PTHREAD_MUTEX_RECURSIVE && !fields->__list.__prev &&
           !fields->__list.__next;
}

/* As during a constructor, or a callback of dl_iterate_phdr. Another thread's hold counts too, since that thread may be
 * waiting for this one. */
static bool is_loader_locked(const struct runtime *runtime, const struct image *image)
{
    const uint64_t start = runtime->loader_data.start / sizeof start * sizeof start;
    const uint64_t size = runtime->loader_data.end - start;
    char *data = remote_copy(image, start, size);
    bool found = false;
    for (size_t at = 0; data && at + sizeof(pthread_mutex_t) <= size; at += sizeof start)
        found |= is_held_recursive_mutex((const void *)(data + at));
    free(data);
    return found;
}

bool safe_point_is_reached(const struct runtime *runtime, const struct tracee *tracee)
{
    return (waits_for_program(&tracee->registers) || runs_program(runtime, tracee)) &&
           !has_interrupted_runtime(runtime, tracee) && !is_loader_locked(runtime, tracee->process->image);
}
