/* Fibers on small guarded stacks allocate, move between threads, and free blocks made on a thread that has since
 * ended. */
#include "case.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { FIBERS = 16, ROUNDS = 20 };
static ucontext_t scheduler, fiber[FIBERS];
static int finished;

static void body(int id)
{
    for (int r = 0; r < ROUNDS; r++) {
        char *volatile p = malloc(100 + (size_t)id * 5000);
        CHECK(p);
        p[99] = (char)r;
        churn(20);
        swapcontext(&fiber[id], &scheduler);
        CHECK(p[99] == r);
        free(p);
    }
    finished++;
}

static void *one_round(void *arg)
{
    for (volatile int i = 0; i < FIBERS; i++)
        CHECK(!swapcontext(&scheduler, &fiber[i]));
    return arg;
}

int main(void)
{
    size_t pg = (size_t)sysconf(_SC_PAGESIZE), size = pg > 32768 ? pg : 32768;
    for (volatile int i = 0; i < FIBERS; i++) {
        char *m = mmap(NULL, size + 2 * pg, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(m != MAP_FAILED && !mprotect(m + pg, size, PROT_READ | PROT_WRITE));
        getcontext(&fiber[i]);
        fiber[i].uc_stack.ss_sp = m + pg;
        fiber[i].uc_stack.ss_size = size;
        fiber[i].uc_link = &scheduler;
        makecontext(&fiber[i], (void (*)(void))body, 1, i);
    }
    for (int r = 0; r <= ROUNDS; r++) {
        pthread_t t;
        CHECK(!pthread_create(&t, NULL, one_round, NULL) && !pthread_join(t, NULL));
    }
    CHECK(finished == FIBERS);
    return pass();
}
