/* Seccomp filters like those that services run under. */
#ifndef TESTS_INJECT_FILTER_H
#define TESTS_INJECT_FILTER_H

#include "../../tracker/probes/probe.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

/* All other calls are allowed. */
static inline void filter_with_flags(long number, unsigned action, unsigned flags)
{
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0);
}

/* For every thread. */
static inline void filter_call(long number, unsigned action)
{
    filter_with_flags(number, action, SECCOMP_FILTER_FLAG_TSYNC);
}

/* "strict" kills for a fork, a new file or a resumed sleep, and "mild" only refuses calls, as a container's does. */
static inline void filter_by_name(const char *name)
{
    if (name && strcmp(name, "strict") == 0) {
        filter_call(SYS_clone, SECCOMP_RET_KILL_PROCESS);
        filter_call(SYS_ftruncate, SECCOMP_RET_KILL_PROCESS);
        filter_call(SYS_restart_syscall, SECCOMP_RET_KILL_PROCESS);
    } else if (name && strcmp(name, "mild") == 0) {
        filter_call(SYS_membarrier, SECCOMP_RET_ERRNO | EPERM);
        filter_call(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
    }
}

#endif
