/* Usage: planted CASE [PLUGIN]
 * Loses some blocks and holds others. */
#include "planted.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <ucontext.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,bugprone-misplaced-pointer-arithmetic-in-alloc): its purpose */
struct node {
    struct node *next, *other;
};

static struct node *volatile history, *volatile left_owner, *volatile right_owner;
static void *volatile held[8];
static void (*answer)(void);
static const char *plugin;

static APART struct node *node_new(size_t size, struct node *next)
{
    struct node *node = calloc(1, size);
    node->next = next;
    return node;
}

static APART struct node *list_new(size_t count, size_t size)
{
    struct node *head = NULL;
    while (count-- > 0)
        head = node_new(size, head);
    return head;
}

/* Both kinds of message come from one function. */
static APART void on_error(void)
{
    node_new(1024, NULL);
}

static APART void remember(void)
{
    history = node_new(1024, history);
}

static void messages(void)
{
    for (int i = 0; i < 400; i++) {
        on_error();
        remember();
        free(node_new(1024, NULL));
    }
    /* A pointer that passes through a stack takes nothing from the global. */
    struct node *volatile newest = history;
    (void)newest;
    wipe_stack();
    wait_for_scans(NULL);
}

static void lists(void)
{
    list_new(100, 48);
    struct node *forward = node_new(64, NULL);
    for (int i = 0; i < 9; i++)
        forward = forward->next = node_new(64, NULL);
    node_new(1 << 20, node_new(80, NULL))->other = history = list_new(3, 96);
    held[0] = malloc(0); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    held[1] = (char *)node_new(112, NULL) + 32;
}

static APART struct node *ring_new(size_t count, size_t size)
{
    struct node *last = node_new(size, NULL), *head = last;
    while (--count > 0)
        head = head->other = node_new(size, head);
    return last->next = head;
}

static void cycles(void)
{
    ring_new(1, 32);
    ring_new(10, 48);
    struct node *owner = node_new(64, NULL);
    owner->next = ring_new(5, 80);
    history = ring_new(7, 96);
}

static void long_list(void)
{
    history = list_new(1000000, 16);
    list_new(1000000, 32);
}

static void sharing(void)
{
    struct node *common = list_new(10, 1000);
    left_owner = node_new(100, common);
    right_owner = node_new(200, common);
    right_owner->other = list_new(3, 300);
}

/* A buffer is littered with old pointers, of which one hits a list. A tidy index of another list does share it. */
static void litter(void)
{
    history = list_new(10, 100);
    struct node *buffer = held[0] = node_new(4000, history->next);
    buffer->other = history + 2;
    left_owner = list_new(10, 200);
    right_owner = node_new(4000, left_owner->next);
}

/* Pointers from a block into the middle of another. */
static void interior(void)
{
    struct {
        char *text, *link, *last_word;
    } *owner = held[0] = calloc(1, sizeof *owner);
    owner->text = (char *)calloc(1, 100) + 3;
    owner->link = (char *)node_new(200, node_new(300, NULL)) + 32;
    owner->last_word = (char *)calloc(1, 24) + 16;
}

/* Threads */

static _Thread_local void *volatile static_tls;
static sem_t settled;

static APART void set_dynamic_tls(void *block)
{
    void **(*slot)(void) = (void **(*)(void))dlsym(dlopen(plugin, RTLD_NOW), "dynamic_tls_slot");
    *slot() = block;
}

static APART void hold_in_tls(size_t size)
{
    static_tls = calloc(1, size);
    set_dynamic_tls(calloc(1, size));
    pthread_key_t key;
    for (int i = 0; i < 40; i++) { /* glibc keeps the first 32 keys in the descriptor, and the others in blocks */
        require(pthread_key_create(&key, NULL) == 0);
        if (i == 0 || i == 39)
            pthread_setspecific(key, calloc(1, size));
    }
}

static APART void lose_deep_in_stack(size_t size)
{
    void *volatile frame[1 << 13];
    frame[0] = calloc(1, size);
    (void)frame;
}

static void *live_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    lose_deep_in_stack(1000);
    void *volatile local = calloc(1, 20000);
    hold_in_tls(100000);
    wipe_stack();
    sem_post(&settled);
    while (local)
        pause();
    return unused;
}

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void threads(void)
{
    start_thread(live_thread, NULL);
    sem_wait(&settled);
    hold_in_tls(50000);
    lose_deep_in_stack(2000);
}

static void *short_thread(void *argument)
{
    void *volatile local = calloc(1, 1000);
    (void)local, (void)argument;
    static_tls = calloc(1, 2000);
    set_dynamic_tls(calloc(1, 4000));
    return calloc(1, 8000);
}

static APART void wait_until_alone(void)
{
    for (struct stat tasks; stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 3;)
        usleep(1000);
}

/* Each of two threads loses 31,000 bytes. A third loses 7,000, and its argument and result wait for a join. */
static void ended_threads(void)
{
    const pthread_t joined = start_thread(short_thread, calloc(1, 16000));
    const pthread_t detached = start_thread(short_thread, calloc(1, 16000));
    start_thread(short_thread, calloc(1, 16000));
    pthread_detach(detached);
    pthread_join(joined, NULL);
    wait_until_alone();
}

/* While memmove shifts the array, some of its pointers are only in vector registers. */
static void *rotate_for_ever(void *argument)
{
    enum { COUNT = 2000 };
    void **array = held[0] = calloc(COUNT, sizeof *array);
    for (size_t i = 0; i < COUNT; i++)
        array[i] = calloc(1, 10);
    sem_post(&settled);
    while (held[0]) {
        void *first = array[0];
        memmove(array, array + 1, (COUNT - 1) * sizeof *array);
        array[COUNT - 1] = first;
    }
    return argument;
}

static void moving(void)
{
    start_thread(rotate_for_ever, NULL);
    sem_wait(&settled);
}

/* The kernel has the only pointers to two blocks. A global holds a third as well, and a fourth has left the set. */
static void kernel(void)
{
    const int set = epoll_create1(0);
    void *blocks[] = {calloc(1, 1000), history = node_new(4000, NULL), calloc(1, 8000)};
    int ends[2];
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        require(pipe(ends) == 0 &&
                epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.data.ptr = blocks[i]}) == 0);
    close(ends[0]);
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_ptr = calloc(1, 2000)};
    require(timer_create(CLOCK_MONOTONIC, &event, &(timer_t){0}) == 0);
}

/* Mappings */

enum { SPARSE_SIZE = 64 << 20 };
static unsigned char *sparse[2];

static void **map(size_t size, int flags, int fd)
{
    void **pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    require(pages != MAP_FAILED);
    return pages;
}

static void report_sparse_pages(void)
{
    static unsigned char resident[SPARSE_SIZE / 4096];
    int count = 0;
    for (size_t i = 0; i < 2; i++) {
        require(mincore(sparse[i], SPARSE_SIZE, resident) == 0);
        for (size_t page = 0; page < SPARSE_SIZE / (size_t)getpagesize(); page++)
            count += resident[page] & 1;
    }
    dprintf(STDOUT_FILENO, "%d\n", count);
}

static void mappings(void)
{
    const size_t page = (size_t)getpagesize();
    const int file = memfd_create("table", 0);
    require(ftruncate(file, SPARSE_SIZE) == 0);
    void **sealed = map(page, MAP_PRIVATE, -1), **unforked = map(page, MAP_PRIVATE, -1);
    void **copied = map(SPARSE_SIZE, MAP_PRIVATE, file), **shared = map(SPARSE_SIZE, MAP_SHARED, -1);
    map((size_t)16 << 30, MAP_PRIVATE | MAP_NORESERVE, -1)[1 << 30] = calloc(1, 1000);
    *sealed = calloc(1, 2000);
    *unforked = calloc(1, 4000);
    *shared = calloc(1, 8000);
    *copied = calloc(1, 16000);
    require(mprotect(sealed, page, PROT_READ) == 0 && madvise(unforked, page, MADV_DONTFORK) == 0);
    sparse[0] = (unsigned char *)copied;
    sparse[1] = (unsigned char *)shared;
    answer = report_sparse_pages;
}

/* The stacks share one mapping, and the one that runs lies above the one that waits. */
static ucontext_t contexts[3];

static void waiting_coroutine(void)
{
    void *volatile local = calloc(1, 2000);
    swapcontext(&contexts[1], &contexts[2]);
    (void)local;
}

static void running_coroutine(void)
{
    wipe_stack();
    wait_for_scans(NULL);
}

static void coroutines(void)
{
    enum { STACK_SIZE = 1 << 18 };
    char *stacks = (char *)map(2 * STACK_SIZE, MAP_PRIVATE, -1);
    for (int i = 1; i <= 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks + (i - 1) * STACK_SIZE, .ss_size = STACK_SIZE};
        makecontext(&contexts[i], i == 1 ? waiting_coroutine : running_coroutine, 0);
    }
    void *volatile local = calloc(1, 1000);
    swapcontext(&contexts[0], &contexts[1]);
    (void)local;
}
/* NOLINTEND(clang-analyzer-unix.Malloc,bugprone-misplaced-pointer-arithmetic-in-alloc) */

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*plant)(void);
    } cases[] = {{"messages", messages},     {"lists", lists},       {"cycles", cycles},
                 {"long_list", long_list},   {"sharing", sharing},   {"interior", interior},
                 {"threads", threads},       {"mappings", mappings}, {"ended_threads", ended_threads},
                 {"coroutines", coroutines}, {"litter", litter},     {"moving", moving},
                 {"kernel", kernel}};
    require(argc >= 2 && sem_init(&settled, 0, 0) == 0);
    plugin = argv[2];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].plant();
    held[7] = malloc(32); /* what malloc leaves in registers then leads to no lost block */
    wipe_stack();
    wait_for_scans(answer);
}
