#include "tracker/os/seccomp.h"

#include "base/mem.h"
#include "tracker/memory/pages.h"
#include "tracker/os/environment.h"
#include "tracker/os/os.h"
#include "tracker/thread.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Classic BPF, as far as seccomp accepts it. A code is a class plus the fields below it. */
enum { CLASS = 0x07, LOAD = 0, LOAD_X, STORE, STORE_X, ARITHMETIC, JUMP, RETURN, MOVE };
enum { MODE = 0xe0, IMMEDIATE = 0x00, ABSOLUTE = 0x20, SCRATCH = 0x60, LENGTH = 0x80 };
enum { OPERATION = 0xf0, WITH_X = 0x08, RETURNS_A = 0x10, X_TO_A = 0x80 };
enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, OR, AND, SHIFT_LEFT, SHIFT_RIGHT, NEGATE, MODULO, XOR };
enum { ALWAYS, IF_EQUAL, IF_GREATER, IF_AT_LEAST, IF_ANY_BIT };
enum { MAX_STEPS = 4096, SCRATCH_WORDS = 16, DATA_WORDS = 16 };
enum { ACTION_KILL = 0, ACTION_LOG = 0x7ffc, ACTION_ALLOW = 0x7fff };

struct machine {
    uint32_t a, x, scratch[SCRATCH_WORDS];
    uint32_t data[DATA_WORDS]; /* struct seccomp_data */
};

struct seccomp_filter {
    struct seccomp_filter *older;
    atomic_bool removed;
    bool for_all_threads;
    const void *installer; /* stands for a thread */
    struct bpf_program program;
    struct bpf_step steps[];
};

static struct {
    struct seccomp_filter *_Atomic newest;
    atomic_bool refuses_all; /* one is in force that could not be copied */
    int32_t *_Atomic pid;    /* on a page that a fork wipes */
} filters;

/* The newest filter, or &filters for none, at a time when this thread existed already; NULL until that is noted. */
static _Thread_local const void *newest_when_seen THREAD_TLS_MODEL;

/* The kernel's AUDIT_ARCH_ value. */
static uint32_t architecture(void)
{
    INTERNAL const ElfW(Ehdr) __ehdr_start;
    return __ehdr_start.e_machine | (sizeof(long) == 8 ? 1U << 31 : 0) | 1U << 30 /* little-endian */;
}

static uint32_t load(const struct machine *machine, struct bpf_step step)
{
    switch (step.code & MODE) {
    case ABSOLUTE:
        return machine->data[step.constant / sizeof(uint32_t) % DATA_WORDS];
    case SCRATCH:
        return machine->scratch[step.constant % SCRATCH_WORDS];
    case LENGTH:
        return sizeof machine->data;
    default:
        return step.constant;
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    const uint32_t results[16] = {[ADD] = a + b,
                                  [SUBTRACT] = a - b,
                                  [MULTIPLY] = a * b,
                                  [DIVIDE] = b ? a / b : 0,
                                  [OR] = a | b,
                                  [AND] = a & b,
                                  [SHIFT_LEFT] = a << (b % 32),
                                  [SHIFT_RIGHT] = a >> (b % 32),
                                  [NEGATE] = 0U - a,
                                  [MODULO] = b ? a % b : 0,
                                  [XOR] = a ^ b};
    return results[operation];
}

static uint32_t steps_to_skip(struct bpf_step step, unsigned condition, uint32_t a, uint32_t b)
{
    const bool holds[16] = {[IF_EQUAL] = a == b, [IF_GREATER] = a > b, [IF_AT_LEAST] = a >= b, [IF_ANY_BIT] = a & b};
    return condition == ALWAYS ? step.constant : holds[condition] ? step.if_true : step.if_false;
}

/* Jumps go forward only, so it ends. */
static uint32_t run(const struct bpf_program *program, struct machine *machine)
{
    for (uint64_t at = 0; at < program->length; at++) {
        const struct bpf_step step = program->steps[at];
        const unsigned operation = (step.code & OPERATION) >> 4;
        const uint32_t operand = (step.code & WITH_X) ? machine->x : step.constant;
        switch (step.code & CLASS) {
        case LOAD:
            machine->a = load(machine, step);
            break;
        case LOAD_X:
            machine->x = load(machine, step);
            break;
        case STORE:
        case STORE_X:
            machine->scratch[step.constant % SCRATCH_WORDS] = (step.code & CLASS) == STORE ? machine->a : machine->x;
            break;
        case ARITHMETIC:
            if (operation == DIVIDE && operand == 0)
                return ACTION_KILL;
            machine->a = calculate(operation, machine->a, operand);
            break;
        case JUMP:
            at += steps_to_skip(step, operation, machine->a, operand);
            break;
        case RETURN:
            return ((step.code & RETURNS_A) ? machine->a : step.constant) >> 16;
        default:
            machine->a = machine->x = (step.code & X_TO_A) ? machine->x : machine->a;
        }
    }
    return ACTION_KILL;
}

bool seccomp_program_allows(const struct bpf_program *program, const long call[SECCOMP_CALL_WORDS])
{
    enum { FIRST_ARGUMENT = 4 }; /* after the number, the architecture and the instruction's address */
    struct machine machine = {.data = {(uint32_t)call[0], architecture()}};
    for (size_t i = 0; i + 1 < SECCOMP_CALL_WORDS; i++)
        memcpy(&machine.data[FIRST_ARGUMENT + 2 * i], &call[1 + i], sizeof *call);
    const uint32_t action = run(program, &machine);
    return action == ACTION_ALLOW || action == ACTION_LOG;
}

void seccomp_note_thread(void)
{
    const struct seccomp_filter *newest = filters.newest;
    if (!newest_when_seen)
        newest_when_seen = newest ? (const void *)newest : &filters;
}

/* A filter binds its installer, and may bind any thread that began later. One for all threads brings the older ones
 * along. */
bool seccomp_allows(const long call[SECCOMP_CALL_WORDS])
{
    bool binds_all = false;
    for (const struct seccomp_filter *filter = filters.newest; filter; filter = filter->older) {
        binds_all |= !newest_when_seen || filter == newest_when_seen || (filter->for_all_threads && !filter->removed);
        const bool binds = !filter->removed && (binds_all || filter->installer == &newest_when_seen);
        if (binds && !seccomp_program_allows(&filter->program, call))
            return false;
    }
    return !filters.refuses_all;
}

bool seccomp_allows_files(void)
{
    static const long numbers[] = {
        SYS_read,         SYS_write,      SYS_close,      SYS_lseek,    SYS_flock,          SYS_ftruncate,
        SYS_unlinkat,     SYS_getdents64, SYS_fstat,      SYS_getcwd,   SYS_geteuid,        SYS_getpid,
        SYS_getppid,      SYS_prlimit64,  SYS_madvise,    SYS_mprotect, SYS_rt_sigprocmask, SYS_rt_sigpending,
        SYS_rt_sigaction, SYS_faccessat,  SYS_readlinkat, SYS_futex,    SYS_pread64,        SYS_fcntl,
#ifndef DLFO_STRUCT_HAS_EH_DBASE /* for os_copy */
        SYS_prctl,
#endif
#ifdef SYS_newfstatat
        SYS_newfstatat,
#endif
#ifdef SYS_mkdir
        SYS_mkdir,        SYS_access,     SYS_renameat,
#else
        SYS_mkdirat,
#endif
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!seccomp_allows((const long[SECCOMP_CALL_WORDS]){numbers[i]}))
            return false;
    return seccomp_allows((const long[SECCOMP_CALL_WORDS]){SYS_openat, AT_FDCWD, 0, O_RDWR | O_CREAT | O_EXCL});
}

bool seccomp_allows_next_program(void)
{
    return seccomp_allows_files() && seccomp_allows((const long[SECCOMP_CALL_WORDS]){SYS_membarrier}) &&
           seccomp_allows((const long[SECCOMP_CALL_WORDS]){SYS_getrusage});
}

static bool is_readable(const void *bytes, size_t size)
{
    const uintptr_t page = os_page_size(), end = (uintptr_t)bytes + size;
    const bool can_tell = os_is_readable(&page);
    for (uintptr_t at = (uintptr_t)bytes & ~(page - 1); at < end; at += page)
        if (at == 0 || (can_tell && !os_is_readable((void *)at)))
            return false;
    return end > (uintptr_t)bytes;
}

static void keep_pid(void)
{
    int32_t *pid = filters.pid ? filters.pid : pages_new(os_page_size(), WIRE_PART_TABLES);
    if (!pid)
        return;
    os_wipe_on_fork(pid, os_page_size());
    *pid = os_pid();
    filters.pid = pid;
}

/* libseccomp tests for features with calls that have no program. */
struct seccomp_filter *seccomp_add(const struct bpf_program *program, bool for_all_threads)
{
    if (!is_readable(program, sizeof *program) || program->length > MAX_STEPS ||
        !is_readable(program->steps, program->length * sizeof *program->steps))
        return NULL;
    keep_pid();
    const size_t size = program->length * sizeof *program->steps;
    struct seccomp_filter *filter = pages_new(sizeof *filter + size, WIRE_PART_TABLES);
    if (!filter) {
        filters.refuses_all = true;
        return NULL;
    }
    filter->program = (struct bpf_program){program->length, memcpy(filter->steps, program->steps, size)};
    filter->for_all_threads = for_all_threads;
    filter->installer = &newest_when_seen;
    filter->older = filters.newest;
    while (!atomic_compare_exchange_weak(&filters.newest, &filter->older, filter)) {
    }
    return filter;
}

void seccomp_set_in_force(struct seccomp_filter *filter, bool in_force)
{
    if (filter)
        filter->removed = !in_force;
}

void seccomp_refuse_all(void)
{
    filters.refuses_all = true;
}

void seccomp_read_environment(void)
{
    const char *value = environment_value(environ, SECCOMP_VARIABLE);
    if (value && strcmp(value, "1") == 0)
        seccomp_refuse_all();
}

size_t seccomp_environment_size(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count + 2;
}

char **seccomp_extend_environment(char **room, char *const *environment)
{
    char **entry = room;
    *entry++ = (char *)SECCOMP_VARIABLE "=1";
    for (; environment && *environment; environment++)
        if (!environment_entry_value(*environment, SECCOMP_VARIABLE))
            *entry++ = *environment;
    *entry = NULL;
    return room;
}

int32_t seccomp_last_pid(void)
{
    const int32_t *pid = filters.pid;
    return pid ? *pid : 0;
}
