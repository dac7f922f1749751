/* Processes that are killed, alone or with their kin. */
#include "../cases/case.h"

#include <signal.h>

/* The parent holds 1 MiB under Before and 900 bytes under Parent when it is killed. The child returns, with the heap
 * untouched. */
static void fork_and_die(void)
{
    LLM_SCOPE_NAMED("Before");
    hold(MIB);
    if (fork() == 0)
        return;
    LLM_SCOPE_NAMED("Parent");
    hold(900);
    raise(SIGKILL);
}

/* The child allocates after a line. */
static void orphan(void)
{
    fork_and_die();
    probe_wait();
    LLM_SCOPE_NAMED("Child");
    hold(70);
}

/* After a line, grows by 80 MiB within milliseconds, and is killed with its whole process group, which its parent must
 * lead. Steady: 20,000,000 bytes in 2,000 blocks. Culprit: 80 MiB in 10 blocks. */
static void killed_with_group(void)
{
    CHECK(getpgrp() == getppid() && getsid(0) == getppid());
    LLM_SCOPE_NAMED("Steady");
    for (int i = 0; i < 2000; i++)
        hold(10000);
    llm_mark("steady");
    probe_wait();
    LLM_SCOPE_NAMED("Culprit");
    for (int i = 0; i < 10; i++)
        hold(8 * MIB);
    kill(0, SIGKILL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(orphan), SCENARIO(killed_with_group), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
