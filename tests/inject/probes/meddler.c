/* Preloaded into llmtop. At the call of ptrace with the number $AT, not counting those that only look, it sends the
 * signal $SIGNAL to $WHOM: "llmtop", "tracer", "both", or a PID. It then makes the file "meddled". With $YAMA, only
 * llmtop's own process may read another. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { GET_REGISTERS = 12, GET_SIGNAL = 0x4202 };

static pid_t llmtop;

__attribute__((constructor)) static void note_llmtop(void)
{
    llmtop = getpid();
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void meddle(const char *whom, int signal)
{
    close(creat("meddled", 0600));
    if (number(whom) > 0 && kill(number(whom), signal) == 0)
        usleep(10000); /* so that a thread that runs is likely to act on it before the next step */
    if (strcmp(whom, "llmtop") == 0 || strcmp(whom, "both") == 0)
        kill(llmtop, signal);
    if (strcmp(whom, "tracer") == 0 || strcmp(whom, "both") == 0)
        kill(getpid(), signal);
}

long ptrace(int request, pid_t thread, long address, long data);

long ptrace(int request, pid_t thread, long address, long data)
{
    static int calls;
    const char *at = getenv("AT"), *signal = getenv("SIGNAL"), *whom = getenv("WHOM");
    const long result = syscall(SYS_ptrace, request, thread, address, data);
    const int saved = errno;
    if (at && whom && request != GET_REGISTERS && request != GET_SIGNAL && ++calls == number(at))
        meddle(whom, signal ? number(signal) : SIGKILL);
    errno = saved;
    return result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t process_vm_readv(pid_t pid, const struct iovec *ours, unsigned long our_count, const struct iovec *theirs,
                         unsigned long their_count, unsigned long flags)
{
    if (!getenv("YAMA") || getpid() == llmtop)
        return syscall(SYS_process_vm_readv, pid, ours, our_count, theirs, their_count, flags);
    errno = EPERM;
    return -1;
}
