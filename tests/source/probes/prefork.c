/* Usage: prefork WORKERS
 * A server that loads 8 MiB, maps 16 MiB to share, and forks workers that each keep 1 MiB and touch the shared pages.
 * It prints its PID once they are ready, and then answers each line:
 *   step      every worker churns a cache, and worker 2 leaks 64 KiB in audit_log
 *   spike     each worker in turn allocates 4 MiB and frees it
 *   drop      the master frees what it had loaded
 *   forget    so do the workers
 *   replace   worker 1 is killed, and another takes its place
 *   exec      worker 1 becomes a cat without the tracker
 *   leave     the master exits, and leaves the workers behind */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))
enum { MIB = 1 << 20, SETTINGS = 2048, SETTING_SIZE = 4096, SHARED_SIZE = 16 * MIB, SLOTS = 200, MOST_WORKERS = 256 };

static void *volatile settings[SETTINGS], *volatile cache[SLOTS], *volatile kept;
static char *shared, *title;
static size_t title_size;

static struct worker {
    pid_t pid;
    int orders;
} workers[MOST_WORKERS];
static int worker_count, answers[2];

KEEP_FRAME static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return memset(block, 1, size);
}

KEEP_FRAME static void load_settings(void)
{
    for (int i = 0; i < SETTINGS; i++)
        settings[i] = memset(malloc(SETTING_SIZE), 1, SETTING_SIZE);
}

static void free_settings(void)
{
    for (int i = 0; i < SETTINGS; i++) {
        free(settings[i]);
        settings[i] = NULL;
    }
}

KEEP_FRAME static void keep_buffer(void)
{
    kept = memset(malloc(MIB), 1, MIB);
}

KEEP_FRAME static void churn_cache(unsigned *seed)
{
    for (int i = 0; i < SLOTS; i++) {
        free(cache[i]);
        cache[i] = malloc(100 + (size_t)rand_r(seed) % 8000);
    }
}

KEEP_FRAME static void audit_log(void)
{
    for (int i = 0; i < 64; i++)
        kept = xmalloc(1024);
}

static void answer(void)
{
    if (write(answers[1], "\n", 1) != 1)
        _exit(1);
}

static void await_answer(void)
{
    char byte;
    if (read(answers[0], &byte, 1) != 1)
        exit(1);
}

static _Noreturn void work(int number, int orders)
{
    unsigned seed = (unsigned)number;
    memset(title, 0, title_size);
    snprintf(title, title_size, "prefork: worker %d", number);
    keep_buffer();
    for (int at = 0; at < SHARED_SIZE; at += 4096)
        shared[at] = 1;
    answer();
    for (char order; read(orders, &order, 1) == 1; answer()) {
        if (order == 's')
            churn_cache(&seed);
        if (order == 's' && number == 2)
            audit_log();
        if (order == 'p')
            free(xmalloc(4 * MIB));
        if (order == 'f')
            free_settings();
        if (order == 'x' && dup2(orders, STDIN_FILENO) >= 0 && dup2(answers[1], STDOUT_FILENO) >= 0)
            execle("/bin/cat", "cat", NULL, (char *[]){NULL});
    }
    _exit(0);
}

static void start_worker(int index)
{
    int orders[2];
    if (pipe(orders) != 0 || (workers[index].pid = fork()) < 0)
        exit(1);
    workers[index].orders = orders[1];
    if (workers[index].pid == 0) {
        for (int i = 0; i < worker_count; i++)
            close(workers[i].orders);
        work(index + 1, orders[0]);
    }
    close(orders[0]);
    await_answer();
}

static void send_order(int index, const char *orders)
{
    if (write(workers[index].orders, orders, strlen(orders)) < 0)
        exit(1);
    await_answer();
}

static void order_all(const char *orders)
{
    for (int i = 0; i < worker_count; i++)
        send_order(i, orders);
}

static void replace_worker(void)
{
    kill(workers[0].pid, SIGKILL);
    waitpid(workers[0].pid, NULL, 0);
    close(workers[0].orders);
    start_worker(0);
}

/* A cat keeps the workers' pipes open until the input ends. */
static _Noreturn void leave(void)
{
    if (fork() == 0)
        execle("/bin/sh", "sh", "-c", "echo left; exec cat", NULL, (char *[]){NULL});
    _exit(0);
}

static void obey(const char *line)
{
    if (strcmp(line, "step\n") == 0)
        order_all("s");
    else if (strcmp(line, "spike\n") == 0)
        order_all("p");
    else if (strcmp(line, "drop\n") == 0)
        free_settings();
    else if (strcmp(line, "forget\n") == 0)
        order_all("f");
    else if (strcmp(line, "replace\n") == 0)
        replace_worker();
    else if (strcmp(line, "exec\n") == 0)
        send_order(0, "x\n");
    else if (strcmp(line, "leave\n") == 0)
        leave();
}

int main(int argc, char **argv)
{
    worker_count = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    shared = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (worker_count < 1 || worker_count > MOST_WORKERS || shared == MAP_FAILED || pipe(answers) != 0)
        return 2;
    title = argv[0];
    title_size = strlen(argv[0]) + strlen(argv[1]) + 2;
    load_settings();
    for (int i = 0; i < worker_count; i++)
        workers[i].orders = -1;
    for (int i = 0; i < worker_count; i++)
        start_worker(i);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        obey(line);
        puts("done");
    }
    for (int i = 0; i < worker_count; i++)
        close(workers[i].orders);
    while (wait(NULL) > 0) {
    }
    return 0;
}
