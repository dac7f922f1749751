/* A game with no scopes, whose frames work for a millisecond and then sleep. It prints its PID. A line on its input
 * names a hitch to plant; it answers with that frame's number once the frame has ended. With an argument it makes no
 * frames. */
#include <errno.h>
#include <fcntl.h>
#include <llm/llm.h>
#include <llm/stats.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline)) static
#define NO_TAIL_CALL() __asm__ volatile("")

enum { PLANTED_MS = 400 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t lock_taken;
static int pipe_ends[2];
static void *volatile kept;
static char **arguments;
static bool has_particles, spins;
static _Atomic bool is_crowded;

static long worked_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* By the thread's own clock, so that a busy machine changes nothing. */
__attribute__((always_inline)) static inline void compute(long ms)
{
    for (const long end = worked_ms() + ms; worked_ms() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

NAMED void tick(void)
{
    compute(1);
}

NAMED void limit_frame_rate(void)
{
    usleep(15000);
    NO_TAIL_CALL();
}

NAMED void spin_for_gpu(void)
{
    LLM_WAIT_SCOPE("Engine", "WaitForGpu");
    compute(15);
}

NAMED void build_navmesh(void)
{
    compute(PLANTED_MS);
}

/* It leaves return addresses in what will be the next function's locals. */
NAMED void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    NO_TAIL_CALL();
}

NAMED void wait_for_server(void)
{
    volatile char locals[1000];
    locals[0] = 0;
    usleep(PLANTED_MS * 1000 + locals[0]);
    NO_TAIL_CALL();
}

static void *write_late(void *unused)
{
    usleep(PLANTED_MS * 1000);
    return write(pipe_ends[1], "", 1) == 1 ? NULL : unused;
}

NAMED void load_texture(void)
{
    char byte;
    if (read(pipe_ends[0], &byte, 1) != 1)
        abort();
}

NAMED void copy_archive(void)
{
    static char bytes[1 << 20];
    const int fd = open("/dev/zero", O_RDONLY);
    for (const long end = worked_ms() + PLANTED_MS; worked_ms() < end;)
        if (read(fd, bytes, sizeof bytes) < 0)
            abort();
    close(fd);
}

NAMED void *fill_cache(void *unused)
{
    prctl(PR_SET_NAME, "Loader");
    pthread_mutex_lock(&cache_lock);
    sem_post(&lock_taken);
    compute(PLANTED_MS);
    pthread_mutex_unlock(&cache_lock);
    return unused;
}

NAMED void look_in_cache(void)
{
    pthread_mutex_lock(&cache_lock);
    pthread_mutex_unlock(&cache_lock);
    NO_TAIL_CALL();
}

NAMED void spawn_enemies(void)
{
    for (int i = 0; i < 2048; i++)
        kept = malloc(4096);
    usleep(100000);
    NO_TAIL_CALL();
}

NAMED void make_particles(void)
{
    for (int i = 0; i < 128; i++) {
        kept = malloc(4096);
        free(kept);
    }
    NO_TAIL_CALL();
}

/* These calls fail with EINTR if the thread is so much as stopped and continued. */
NAMED void wait_for_input(void)
{
    const int events = epoll_create1(0);
    const struct timespec timeout = {.tv_nsec = PLANTED_MS * 1000000 / 2};
    sigset_t none;
    sigemptyset(&none);
    if (epoll_wait(events, &(struct epoll_event){0}, 1, PLANTED_MS / 2) != 0 ||
        sigtimedwait(&none, NULL, &timeout) != -1 || errno != EAGAIN)
        abort();
    close(events);
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        abort();
    return pthread_detach(thread), thread;
}

static void *spin(void *unused)
{
    while (is_crowded)
        continue;
    return unused;
}

/* From here on the game keeps to one processor. */
NAMED void work_in_a_crowd(void)
{
    cpu_set_t processors;
    CPU_ZERO(&processors);
    CPU_SET((size_t)sched_getcpu(), &processors);
    if (sched_setaffinity(0, sizeof processors, &processors) != 0)
        abort();
    is_crowded = true;
    for (int i = 0; i < 7; i++)
        start(spin);
    compute(PLANTED_MS / 8);
    is_crowded = false;
}

NAMED void in_a_scope(void)
{
    LLM_CYCLE_SCOPE("Engine", "Physics");
    wait_for_server();
}

NAMED void load_level(const char *hitch)
{
    descend(50);
    if (strcmp(hitch, "compute\n") == 0) {
        build_navmesh();
    } else if (strcmp(hitch, "sleep\n") == 0) {
        wait_for_server();
    } else if (strcmp(hitch, "read\n") == 0) {
        start(write_late);
        load_texture();
    } else if (strcmp(hitch, "kernel\n") == 0) {
        copy_archive();
    } else if (strcmp(hitch, "lock\n") == 0) {
        start(fill_cache);
        sem_wait(&lock_taken);
        look_in_cache();
    } else if (strcmp(hitch, "allocate\n") == 0) {
        spawn_enemies();
    } else if (strcmp(hitch, "particles\n") == 0) {
        has_particles = true;
    } else if (strcmp(hitch, "spin\n") == 0) {
        spins = true;
    } else if (strcmp(hitch, "input\n") == 0) {
        wait_for_input();
    } else if (strcmp(hitch, "crowd\n") == 0) {
        work_in_a_crowd();
    } else if (strcmp(hitch, "scope\n") == 0) {
        in_a_scope();
    } else if (strcmp(hitch, "exec\n") == 0) {
        execv("/proc/self/exe", arguments);
    }
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    volatile char secret[] = "a secret on the stack";
    char line[32];
    arguments = argv;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (pipe(pipe_ends) != 0 || sem_init(&lock_taken, 0, 0) != 0)
        return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (long frame = 0;; frame++) {
        const int has_line = poll(&(struct pollfd){.events = POLLIN}, 1, 0);
        if (has_line && !fgets(line, sizeof line, stdin))
            return secret[0] != 'a';
        if (has_line)
            load_level(line);
        if (has_particles)
            make_particles();
        tick();
        if (spins)
            spin_for_gpu();
        else
            limit_frame_rate();
        if (argc == 1)
            llm_frame();
        if (has_line)
            printf("%ld\n", frame);
    }
}
