/* One scenario for each way that a process forks or ends. life_test.sh says what each must leave behind. */
#include "probe.h"

#include <errno.h>
#include <llm/llm.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The parent changes its heap after the fork and before the child first allocates. The child answers the test. */
static void split_with(pid_t (*split)(void))
{
    int go[2];
    char byte = 0;
    LLM_SCOPE_NAMED("Before");
    LLM_PLATFORM_SCOPE_NAMED("Mapped");
    void *small = hold(100), *large = hold(3 * MIB);
    hold(5);
    llm_report_alloc(LLM_KIND_EXTERNAL, small, 4000, LLM_UNTAGGED);
    CHECK(mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED && pipe(go) == 0);

    const pid_t child = split();
    if (child == 0) {
        CHECK(read(go[0], &byte, 1) == 1);
        free(small);
        LLM_SCOPE_NAMED("Child");
        hold(70);
        return;
    }
    free(large);
    LLM_SCOPE_NAMED("Parent");
    hold(900);
    CHECK(write(go[1], &byte, 1) == 1 && waitpid(child, NULL, 0) == child);
    exit(0);
}

static pid_t clone_raw(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void by_fork(void)
{
    split_with(fork);
}

static void by_clone(void)
{
    split_with(clone_raw);
}

static void by_exit(void)
{
    exit(0);
}

static void by__exit(void)
{
    _exit(0);
}

static void by_quick_exit(void)
{
    quick_exit(0);
}

static void by_pthread_exit(void)
{
    pthread_exit(NULL);
}

static void by_daemon(void)
{
    CHECK(daemon(1, 1) == 0);
    exit(0);
}

static void by_exec(void)
{
    execlp("true", "true", (char *)NULL);
    CHECK(!"reached");
}

static void by_exec_with_environment(void)
{
    char *const environment[] = {"CODE=0", NULL};
    execle("/bin/sh", "sh", "-c", "exit ${CODE:-1}", (char *)NULL, environment);
    CHECK(!"reached");
}

static void failed_exec(void)
{
    LLM_SCOPE_NAMED("Kept");
    hold(100);
    CHECK(execl("/nonexistent", "x", (char *)NULL) == -1 && errno == ENOENT);
    CHECK(execl("/", "x", (char *)NULL) == -1 && errno == EACCES);
    LLM_SCOPE_NAMED("Kept/After");
    hold(MIB);
}

static void vfork_child_exits(void)
{
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested */
    if (child == 0)
        _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
}

static void five_frames(void)
{
    LLM_SCOPE_NAMED("Frames");
    for (int frame = 0; frame < 5; frame++) {
        hold(MIB);
        llm_frame();
    }
    CHECK(chdir("/") == 0);
    exit(0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(by_fork),
        SCENARIO(by_clone),
        SCENARIO(by_exit),
        SCENARIO(by__exit),
        SCENARIO(by_quick_exit),
        SCENARIO(by_pthread_exit),
        SCENARIO(by_daemon),
        SCENARIO(by_exec),
        SCENARIO(by_exec_with_environment),
        SCENARIO(failed_exec),
        SCENARIO(vfork_child_exits),
        SCENARIO(five_frames),
        {0},
    };
    (void)count;
    CHECK(llm_is_active());
    return probe_main(scenarios, arguments);
}
