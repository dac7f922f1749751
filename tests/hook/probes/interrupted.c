/* Programs whose course leaves the tracker no chance to finish, or to begin. With -DPRELOAD it is a second preloaded
 * library, whose getpid and constructor allocate. */
#include "../../tracker/probes/probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <llm/llm.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#ifdef PRELOAD

pid_t getpid(void)
{
    free(hold(32));
    return (pid_t)syscall(SYS_getpid);
}

/* Leaves a message for dlerror, before the tracker's constructor runs. */
__attribute__((constructor)) static void seek_in_vain(void)
{
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_function"));
}

#else

static sigjmp_buf timed_out;

static void jump(int signal)
{
    siglongjmp(timed_out, signal);
}

/* After: 1 MiB in a block. The block's first page is gone, so free faults. */
static void jump_out_of_free(void)
{
    char *block = hold(64 * MIB);
    CHECK(mprotect(block - (size_t)block % (size_t)getpagesize(), 1, PROT_NONE) == 0);
    CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = jump}, NULL) == 0);
    if (!sigsetjmp(timed_out, 1))
        free(block);
    LLM_SCOPE_NAMED("After");
    hold(MIB);
}

static void *mark_and_hold(void *unused)
{
    llm_mark("other thread");
    LLM_SCOPE_NAMED("After");
    hold(MIB);
    return unused;
}

/* After: 2 MiB in two blocks. A mark holds a lock for most of its time, and no allocator is involved. */
static void jump_out_of_locks(void)
{
    static volatile int jumps;
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump}, NULL) == 0);
    llm_mark("first");
    sigsetjmp(timed_out, 1);
    if (jumps++ < 200) {
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL) == 0);
        for (;;)
            llm_mark("again");
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, mark_and_hold, NULL) == 0 && pthread_join(thread, NULL) == 0);
    mark_and_hold(NULL);
}

static void load_and_leave_a_child(void)
{
    LLM_SCOPE_NAMED("Loaded");
    hold(10 * MIB);
    if (fork() != 0)
        exit(0);
}

/* Loaded: 10 MiB in a block, in a child that never allocates. */
static void idle_daemon(void)
{
    load_and_leave_a_child();
    setsid();
}

static void idle_worker(void)
{
    load_and_leave_a_child();
    poll(NULL, 0, 1);
}

/* Its only wait is the read in probe_wait. */
static void idle_reader(void)
{
    load_and_leave_a_child();
}

static volatile sig_atomic_t alarms;

static void count_alarm(int signal)
{
    (void)signal;
    alarms++;
}

/* The alarm comes while the child counts its million blocks. If it comes sooner still, the child tries again. */
static void signal_during_first_wait(void)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_alarm}, NULL) == 0);
    for (int i = 0; i < 1000000; i++)
        hold(8);
    for (int status = 1, tries = 0; status != 0; tries++) {
        CHECK(tries < 20);
        if (fork() == 0) {
            CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL) == 0);
            _exit(alarms > 0 || poll(NULL, 0, 1000) != -1 || errno != EINTR || alarms != 1);
        }
        CHECK(wait(&status) > 0);
    }
}

static int release[2];
static volatile sig_atomic_t forks, is_child;

/* The child goes on with what was interrupted only once its parent has finished. No hook sees it wait. */
static void fork_and_wait(int signal)
{
    (void)signal;
    char byte;
    if (is_child)
        return;
    forks++;
    is_child = fork() == 0;
    CHECK(!is_child || syscall(SYS_read, release[0], &byte, 1) == 1);
}

static void *map_a_mib(void)
{
    return mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Kept: 4 MiB of address space, in the slots that the children were about to write. */
static void fork_while_mapping(void)
{
    enum { CHILDREN = 100 };
    CHECK(pipe(release) == 0 && sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_and_wait}, NULL) == 0);
    for (int round = 0, armed = 0; forks < CHILDREN && !is_child; round++) {
        if (round > 0 && armed == forks && armed < CHILDREN)
            CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50 + armed++}, NULL) == 0);
        munmap(map_a_mib(), MIB);
    }
    if (is_child)
        _exit(0);
    LLM_PLATFORM_SCOPE(llm_tag_register("Kept", NULL));
    for (int i = 0; i < 4; i++)
        map_a_mib();
    CHECK(write(release[1], (char[CHILDREN]){0}, CHILDREN) == CHILDREN);
    for (int i = 0, status; i < CHILDREN; i++)
        CHECK(wait(&status) > 0 && status == 0);
}

static void child_exits_at_once(void)
{
    hold(100);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(jump_out_of_free),   SCENARIO(jump_out_of_locks),        SCENARIO(idle_daemon),
        SCENARIO(idle_reader),        SCENARIO(signal_during_first_wait), SCENARIO(idle_worker),
        SCENARIO(fork_while_mapping), SCENARIO(child_exits_at_once),      {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}

#endif
