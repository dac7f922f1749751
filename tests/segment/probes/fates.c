/* Processes in the states that a reader must make sense of. */
#include "../../tracker/probes/probe.h"

#include <llm/llm.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void hold_many(int count, size_t size)
{
    for (int i = 0; i < count; i++)
        hold(size);
}

/* Grows by 80 MiB within milliseconds and is killed, as by the OOM killer.
 * Afterwards: state dead; Steady 20,000,000 bytes in 2,000 blocks; Culprit 80 MiB in 10 blocks. */
static void killed(void)
{
    LLM_SCOPE_NAMED("Steady");
    hold_many(2000, 10000);
    probe_wait();
    LLM_SCOPE_NAMED("Culprit");
    hold_many(10, 8 * MIB);
    raise(SIGKILL);
}

static void *fill_arena(void *unused)
{
    LLM_SCOPE_NAMED("Worker");
    hold_many(1600, 64 * KIB);
    probe_wait();
    return unused;
}

/* The main thread is a zombie, and another holds 100 MiB in an arena of two heaps. */
static void leaderless(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fill_arena, NULL) == 0);
    pthread_exit(NULL);
}

static void idle_child(void)
{
    hold(1);
    if (fork() != 0)
        exit(wait(NULL) < 0);
    char byte;
    probe_announce();
    while (syscall(SYS_read, STDIN_FILENO, &byte, 1) == 1) { /* a wait that no hook sees */
    }
    _exit(0);
}

static void secretive(void)
{
    hold(8 * MIB);
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}

/* Becomes an untracked cat, unseen by the hooks. */
static void raw_exec(void)
{
    hold(1);
    probe_wait();
    syscall(SYS_execve, "/bin/cat", (const char *[]){"cat", NULL}, (const char *[]){NULL});
    CHECK(!"exec");
}

/* Its bss holds 4 MiB, and 8 MiB of anonymous memory lie directly above. The kernel makes one mapping of the two. */
static void merged_with_bss(void)
{
    extern char end;
    static char bss[4 * MIB];
    memset(bss, 1, sizeof bss);
    char *above = &end + -(uintptr_t)&end % (uintptr_t)getpagesize();
    hold(1); /* or the mapping could cover the place of an empty heap, and be named after it */
    /* The brk heap begins at a random distance, so another start finds room sooner or later. */
    if (mmap(above, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
        above) {
        CHECK(!(personality(0xffffffff) & ADDR_NO_RANDOMIZE));
        CHECK(execl("/proc/self/exe", "fates", __func__, NULL) == 0);
    }
    memset(above, 1, 8 * MIB);
}

static void late(void)
{
    probe_wait();
    CHECK(llm_init(NULL));
    LLM_SCOPE_NAMED("Late");
    hold(MIB);
}

/* Something in every section of the segment. dead-v*.tar.gz is this, run with -LLMTAGSETS=Assets,Threads,Sizes and
 * -LLMSTACKS=World, looked at once and then sent a line. */
static void keepsake(void)
{
    LLM_PLATFORM_SCOPE_NAMED("Terrain");
    memset(mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 4 * MIB);
    llm_report_alloc(LLM_KIND_EXTERNAL, "texture", 64 * MIB, LLM_UNTAGGED);
    LLM_SCOPE(llm_tag_register("World/Meshes", "Scene"));
    LLM_SCOPE_ASSET("/Game/Hero");
    hold_many(3, MIB);
    probe_wait();
    llm_mark("level loaded");
    usleep(1200000);
    llm_frame();
    hold(1000);
    raise(SIGKILL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(killed),    SCENARIO(leaderless), SCENARIO(idle_child),
                                                SCENARIO(secretive), SCENARIO(raw_exec),   SCENARIO(merged_with_bss),
                                                SCENARIO(late),      SCENARIO(keepsake),   {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
