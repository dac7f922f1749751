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

static void child_exits_at_once(void)
{
    hold(100);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(jump_out_of_free),
                                                SCENARIO(jump_out_of_locks),
                                                SCENARIO(idle_daemon),
                                                SCENARIO(idle_reader),
                                                SCENARIO(signal_during_first_wait),
                                                SCENARIO(idle_worker),
                                                SCENARIO(child_exits_at_once),
                                                {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}

#endif
