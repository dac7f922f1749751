/* A program that restricts itself, with seccomp or with mlockall. */
#include "../../tracker/probes/probe.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <llm/llm.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ANSWER(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, action)
#define ALLOW(name) ANSWER(name, SECCOMP_RET_ALLOW)
#define KILL(name) ANSWER(name, SECCOMP_RET_KILL_PROCESS)
#define PROGRAM(steps) (&(struct sock_fprog){sizeof(steps) / sizeof *(steps), steps})

/* bionic names its mappings, and scudo also returns pages by the clock. Its fork asks for the child's ID. */
#ifdef __BIONIC__
#define LIBCS_OWN ALLOW(prctl), ALLOW(madvise), ALLOW(clock_gettime), ALLOW(gettid),
#else
#define LIBCS_OWN
#endif

/* What this program's own malloc, streams and exit need. */
#define NECESSITIES                                                                                                  \
    LOAD(nr), ALLOW(brk), ALLOW(mmap), ALLOW(munmap), ALLOW(mremap), ALLOW(mprotect), ALLOW(getrandom), ALLOW(read), \
        LIBCS_OWN ALLOW(write), ALLOW(futex), ALLOW(exit_group)
#define OTHERWISE(action) BPF_STMT(BPF_RET, SECCOMP_RET_##action)

static struct sock_filter bare[] = {NECESSITIES, OTHERWISE(KILL_PROCESS)};
static struct sock_filter with_fork[] = {
    NECESSITIES, ALLOW(clone), ALLOW(wait4), ALLOW(set_robust_list), ALLOW(rt_sigprocmask), OTHERWISE(KILL_PROCESS)};
#ifdef __BIONIC__ /* whose loader needs faccessat */
static struct sock_filter no_flock[] = {LOAD(nr), KILL(flock), OTHERWISE(ALLOW)};
#else
static struct sock_filter no_flock[] = {LOAD(nr), KILL(flock), KILL(faccessat), OTHERWISE(ALLOW)};
#endif
static struct sock_filter no_ptrace[] = {LOAD(nr), KILL(ptrace), OTHERWISE(ALLOW)};

static char pid_line[16];

static void prepare(void)
{
    snprintf(pid_line, sizeof pid_line, "%d\n", (int)getpid());
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
}

static void confine(const struct sock_fprog *program)
{
    prepare();
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) == 0);
}

/* As probe_wait, without getpid. */
static void wait_confined(void)
{
    char byte;
    CHECK(write(STDOUT_FILENO, pid_line, strlen(pid_line)) > 0);
    while (read(STDIN_FILENO, &byte, 1) == 1) {
    }
}

/* Work: 20,000,000 bytes in 200,000 blocks, and 4 MiB in one. */
static void work(void)
{
    LLM_SCOPE_NAMED("Work");
    for (int i = 0; i < 200000; i++)
        hold(100);
    free(realloc(hold(MIB), 8 * MIB));
    hold(4 * MIB);
    llm_mark("worked");
    llm_frame();
}

static void by_prctl(void)
{
    confine(PROGRAM(bare));
    work();
    wait_confined();
    exit(0);
}

/* As libseccomp does: it first tests for a flag, with no program. */
static void by_system_call(void)
{
    prepare();
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, PROGRAM(bare)) == 0);
    work();
    wait_confined();
    exit(0);
}

static void fork_and_work(void)
{
    int status;
    if (fork() == 0) {
        work();
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    wait_confined();
    exit(0);
}

static void fork_without_files(void)
{
    confine(PROGRAM(with_fork));
    fork_and_work();
}

static void fork_with_files(void)
{
    confine(PROGRAM(no_ptrace));
    fork_and_work();
}

static void exec_without_files(void)
{
    confine(PROGRAM(no_flock));
    execl("/proc/self/exe", "confined", "work", "-LLM", NULL);
}

static void shell_without_files(void)
{
    confine(PROGRAM(no_flock));
    CHECK(system("env true") == 0); /* NOLINT(cert-env33-c) */
    work();
}

static void *confine_and_stay(void *confined)
{
    confine(PROGRAM(bare));
    *(volatile bool *)confined = true;
    for (int never[2] = {0};;)
        syscall(SYS_futex, never, FUTEX_WAIT_PRIVATE, 0, NULL);
    return NULL;
}

static void another_thread_is_confined(void)
{
    static volatile bool confined;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, confine_and_stay, (void *)&confined) == 0);
    while (!confined)
        sched_yield();
    work();
}

/* It does not end in a return, so the kernel refuses it. */
static void refused_filter(void)
{
    struct sock_filter unsound[] = {OTHERWISE(KILL_PROCESS), LOAD(nr)};
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, PROGRAM(unsound)) != 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, PROGRAM(unsound)) != 0);
    CHECK(!getenv("LLM_SANDBOXED"));
    work();
}

static void strict_mode(void)
{
    free(hold(64 * KIB));
    prepare();
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        exit(77);
    for (int i = 0; i < 100000; i++)
        free(hold(100));
    syscall(SYS_exit, 0);
}

static long locked_kib(void)
{
    char line[128];
    long size = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmLck:", 6) == 0)
            size = strtol(line + 6, NULL, 10);
    fclose(status);
    return size;
}

static void *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* For a limit of 8 MiB. Late: 100,000 bytes in 1,000 blocks. */
static void lock_all(void)
{
    unsigned char resident = 0;
    char *early = map(MIB);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(mincore(early + MIB / 2, 1, &resident) == 0 && resident);
    const long before = locked_kib();
    {
        LLM_SCOPE_NAMED("Late");
        for (int i = 0; i < 1000; i++)
            hold(100);
    }
    CHECK(map(2 * MIB) != MAP_FAILED);
    CHECK(locked_kib() - before >= 2048 && locked_kib() - before < 2048 + 512);
    CHECK(mlockall(MCL_CURRENT) == 0 && map(16 * MIB) != MAP_FAILED);
}

static void lock_too_much(void)
{
    map(16 * MIB);
    CHECK(mlockall(MCL_CURRENT) != 0 && errno == ENOMEM && locked_kib() == 0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(work),
        SCENARIO(by_prctl),
        SCENARIO(by_system_call),
        SCENARIO(fork_without_files),
        SCENARIO(fork_with_files),
        SCENARIO(exec_without_files),
        SCENARIO(another_thread_is_confined),
        SCENARIO(shell_without_files),
        SCENARIO(refused_filter),
        SCENARIO(strict_mode),
        SCENARIO(lock_all),
        SCENARIO(lock_too_much),
        {0},
    };
    (void)count;
    return probe_main(scenarios, arguments);
}
