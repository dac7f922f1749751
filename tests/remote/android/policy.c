/* Usage: policy COMMAND...
 * Refuses vsock sockets, which no network namespace confines, so that an adbd under it cannot be reached from outside.
 * Also refuses hard links, as Android's policy does for apps. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_EQUAL_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define REFUSE(code) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (code))

static struct sock_filter filter[] = {
    LOAD(nr),
#ifdef SYS_link
    UNLESS_EQUAL_SKIP(SYS_link, 1),
    REFUSE(EACCES),
#endif
    UNLESS_EQUAL_SKIP(SYS_linkat, 1),
    REFUSE(EACCES),
    UNLESS_EQUAL_SKIP(SYS_socket, 3),
    LOAD(args[0]),
    UNLESS_EQUAL_SKIP(AF_VSOCK, 1),
    REFUSE(EAFNOSUPPORT),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

int main(int argc, char **argv)
{
    const struct sock_fprog program = {.len = sizeof filter / sizeof *filter, .filter = filter};
    if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[1], argv + 1);
    perror("policy");
    return 1;
}
