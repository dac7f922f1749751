/* A program whose allocator is the spy. */
#include "../../tracker/probes/probe.h"
#include "spy.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <llm/command.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef __BIONIC__ /* which leaves them to libllm */
void *valloc(size_t size);
void *pvalloc(size_t size);
#endif

static void expect(const char *call, size_t size, const void *block)
{
    CHECK(strcmp(spy.call, call) == 0 && spy.size == size && spy.block == block);
}

/* Kept: 7 * 64 KiB in 7 blocks. */
static void every_call(void)
{
    const size_t size = 64 * KIB;
    LLM_SCOPE_NAMED("Kept");
    void *block = malloc(10);
    expect("malloc", 10, block);
    expect("realloc", size, realloc(block, size));
    expect("calloc", size, calloc(4, size / 4));
    expect("memalign", size, memalign(64, size));
    expect("aligned_alloc", size, aligned_alloc(64, size));
    expect("valloc", size, valloc(size));
    expect("pvalloc", size, pvalloc(size));
    CHECK(posix_memalign(&block, 64, size) == 0);
    expect("posix_memalign", size, block);
    free(malloc(10));
    CHECK(strcmp(spy.call, "free") == 0);
}

static pthread_barrier_t turn;
static void *volatile reused;

static void *reuse(void *unused)
{
    LLM_SCOPE_NAMED("Second");
    free(hold(1));
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    reused = hold(4 * MIB + 1);
    pthread_barrier_wait(&turn);
    return unused;
}

static void let_the_other_allocate(void)
{
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
}

/* Another thread is given an address before its free has returned. First: nothing. Second: 4 MiB + 1 in 1 block.
 * scudo keeps no block of that size for later. */
static void reuse_during_free(void)
{
    pthread_t thread;
#ifdef __GLIBC__
    CHECK(mallopt(M_ARENA_MAX, 1) && mallopt(M_MMAP_MAX, 0));
#endif
    CHECK(pthread_barrier_init(&turn, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, reuse, NULL) == 0);
    pthread_barrier_wait(&turn);
    LLM_SCOPE_NAMED("First");
    void *volatile block = hold(4 * MIB + 2);
    const size_t address = (size_t)block;
    spy.after_free = let_the_other_allocate;
    free(block);
    CHECK((size_t)reused == address && pthread_join(thread, NULL) == 0);
}

static volatile sig_atomic_t system_calls, allocator_was_called;

static void count_system_call(int number)
{
    (void)number;
    system_calls++;
}

#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* From now on this thread's system calls are counted and not made. Whether the clock needs one is up to the machine. */
static void trap_system_calls(void)
{
    struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                   ALLOW(SYS_clock_gettime), ALLOW(SYS_rt_sigreturn), ALLOW(SYS_exit),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)};
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    CHECK(signal(SIGSYS, count_system_call) != SIG_ERR && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(spy_prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/* Enough to go round all the blocks of spans. */
static void run_scopes(void)
{
    for (int turn = 0; turn < 50000; turn++) {
        LLM_CYCLE_SCOPE("Game", "Outer");
        LLM_CYCLE_SCOPE_DYNAMIC("Game", turn % 2 ? "Odd" : "Even");
        LLM_PHASE_SCOPE("Phase");
        LLM_COMMAND_SCOPE(llm_origin_capture(), "Command", "detail");
        LLM_WAIT_SCOPE("Game", "Wait");
        LLM_COUNTER_ADD("Game", "Turns", 1);
    }
}

static void *run_scopes_cold_and_warm(void *unused)
{
    run_scopes();
    trap_system_calls();
    spy.call = NULL;
    run_scopes();
    allocator_was_called = spy.call != NULL;
    syscall(SYS_getppid); /* to show that the trap works */
    syscall(SYS_exit, 0);
    return unused;
}

/* Outer: 100,000 calls. */
static void warm_scopes(void)
{
    pthread_t thread;
    llm_frame();
    CHECK(pthread_create(&thread, NULL, run_scopes_cold_and_warm, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(system_calls == 1);
    CHECK(!allocator_was_called);
    llm_frame();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(every_call), SCENARIO(reuse_during_free), SCENARIO(warm_scopes), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
