/* Runs its arguments under a seccomp filter, as a service manager does. The test that compiles it gives the REFUSAL,
 * and lists the allowed calls in a header. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef REFUSAL
#define REFUSAL SECCOMP_RET_KILL_PROCESS
#endif

#define ALLOW(number) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (number), 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),

static struct sock_filter steps[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#if __has_include("allowed_calls.h")
#include "allowed_calls.h"
#endif
    BPF_STMT(BPF_RET | BPF_K, REFUSAL),
};

int main(int argc, char **argv)
{
    const struct sock_fprog program = {.len = sizeof steps / sizeof *steps, .filter = steps};
    if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[1], argv + 1);
    return 1;
}
