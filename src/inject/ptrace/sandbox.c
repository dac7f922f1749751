#include "inject/ptrace/sandbox.h"

#include "base/xalloc.h"
#include "inject/filter.h"
#include "proc/procfs.h"

#include <errno.h>
#include <linux/audit.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

struct calls {
    const uint32_t *numbers;
    size_t count;
    enum filter_verdict worst; /* that can be borne */
};

#define CALLS(worst, ...) \
    ((struct calls){(const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), worst})

bool sandbox_has_filter(int32_t thread)
{
    return procfs_number(procfs_folder_of(thread).path, "status", "Seccomp:") > 0;
}

static const char *forbids(const struct tracee *tracee, struct calls calls)
{
    if (!sandbox_has_filter(tracee->id))
        return NULL;
    struct sock_filter *steps = xalloc(BPF_MAXINSNS, sizeof *steps);
    bool is_borne = true;
    long count;
    for (long filter = 0; (count = ptrace(PTRACE_SECCOMP_GET_FILTER, tracee->id, filter, steps)) > 0; filter++)
        for (size_t i = 0; i < calls.count; i++)
            is_borne &= filter_judge(steps, (size_t)count, AUDIT_ARCH_X86_64, calls.numbers[i]) <= calls.worst;
    const bool is_read = errno == ENOENT;
    free(steps);
    if (!is_read)
        return "it has a seccomp filter, which only root outside any container may read";
    return is_borne ? NULL : "its seccomp filter might kill it for that";
}

bool sandbox_allows_resuming(const struct tracee *tracee)
{
    return !forbids(tracee, CALLS(FILTER_ALLOWS, SYS_restart_syscall));
}

const char *sandbox_forbids_copy(const struct tracee *tracee)
{
    const char *why = forbids(tracee, CALLS(FILTER_ALLOWS, SYS_rt_sigprocmask, SYS_wait4, SYS_prctl, SYS_exit));
    return why ? why : forbids(tracee, CALLS(FILTER_MAY_FAIL, SYS_clone));
}

const char *sandbox_forbids_tracker(const struct tracee *tracee)
{
    const char *why = forbids(tracee, CALLS(FILTER_ALLOWS, SYS_rt_sigprocmask, SYS_futex, SYS_getpid, SYS_gettid));
    return why ? why
               : forbids(tracee,
                         CALLS(FILTER_MAY_FAIL, SYS_access, SYS_brk, SYS_clock_gettime, SYS_close, SYS_faccessat,
                               SYS_fcntl, SYS_flock, SYS_fstat, SYS_ftruncate, SYS_getcwd, SYS_getdents64, SYS_geteuid,
                               SYS_getppid, SYS_getrandom, SYS_getrusage, SYS_lseek, SYS_lstat, SYS_madvise,
                               SYS_membarrier, SYS_mkdir, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munlock, SYS_munmap,
                               SYS_newfstatat, SYS_openat, SYS_ppoll, SYS_prctl, SYS_pread64, SYS_prlimit64,
                               SYS_process_vm_readv, SYS_pwrite64, SYS_read, SYS_readlink, SYS_readlinkat, SYS_renameat,
                               SYS_renameat2, SYS_rt_sigaction, SYS_rt_sigpending, SYS_sched_yield, SYS_stat,
                               SYS_tgkill, SYS_unlinkat, SYS_write));
}
