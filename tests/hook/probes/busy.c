/* A program that works until it is told to rest, and checks its own blocks. It prints its PID, and each line then ends
 * or begins a shift. After N shifts, Kept holds N * 60,000 bytes in N * 600 blocks, and Churn and Passing hold nothing.
 */
#include "../cases/case.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { WORKERS = 3, LAST_FRAMES = 200 };

static atomic_bool shift_ends;

static void run_frame(unsigned frame)
{
    char name[250];
    snprintf(name, sizeof name, "%240u", frame % 500); /* long, so that the ring wraps */
    LLM_SCOPE_NAMED("Passing");
    LLM_SCOPE_ASSET(name);
    const size_t size = 1 + frame * 7919 % 200000;
    char *block = hold(size);
    void *pages = mmap(NULL, 64 * KIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    churn(100);
    for (int marks = 0; marks < 8; marks++)
        llm_mark(name);
    CHECK(block[0] == 1 && memcmp(block, block + 1, size - 1) == 0 && munmap(pages, 64 * KIB) == 0);
    free(block);
    llm_frame();
}

static void *work(void *unused)
{
    unsigned frame = 0;
    for (; !shift_ends; usleep(1000))
        run_frame(frame++);
    LLM_SCOPE_NAMED("Kept");
    for (int i = 0; i < LAST_FRAMES; i++) {
        run_frame(frame++);
        hold(100);
    }
    return unused;
}

int main(void)
{
    for (;;) {
        pthread_t workers[WORKERS];
        shift_ends = false;
        for (int i = 0; i < WORKERS; i++)
            CHECK(pthread_create(&workers[i], NULL, work, NULL) == 0);
        probe_wait();
        shift_ends = true;
        for (int i = 0; i < WORKERS; i++)
            CHECK(pthread_join(workers[i], NULL) == 0);

        const pid_t child = fork();
        if (child == 0) {
            run_frame(0);
            exit(0);
        }
        CHECK(reap(child) == 0);
        probe_wait();
    }
}
