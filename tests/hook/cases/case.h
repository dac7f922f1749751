/* What the cases share. A case is an ordinary program that does something a tracker could break. It passes if it prints
 * "ok" and exits 0, and it does so without the tracker too. */
#ifndef TESTS_HOST_CASE_H
#define TESTS_HOST_CASE_H

#include "../../tracker/probes/probe.h" /* CHECK */

#include <llm/llm.h>
#include <sys/wait.h>

/* Allocates and frees blocks of many sizes. Where the tracker is linked, the tag Churn must be empty afterwards. */
static inline void churn(int blocks)
{
    LLM_SCOPE_NAMED("Churn");
    for (int i = 0; i < blocks; i++) {
        char *volatile block = (char *)malloc(16 + (size_t)i * 97 % 3000);
        CHECK(block);
        block[0] = 1;
        free(block);
    }
}

/* Returns the child's wait status. The test's time limit ends one that hangs. */
static inline int reap(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static inline int pass(void)
{
    return puts("ok") == EOF;
}

#endif
