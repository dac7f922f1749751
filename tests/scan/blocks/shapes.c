/* shapes STEP...: gives its heap a shape, and prints its PID. Before that it writes each block that it holds to the
 * files usable and requested, as "ADDRESS SIZE", and malloc's sum to in_use. Each line of input then calls malloc_trim,
 * and is answered with the bytes that this released. It allocates nothing else, but for each thread's table of TLS. */
#include "sums.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, MAX_BLOCKS = 200000 };

static struct block {
    void *address;
    size_t size;
} blocks[MAX_BLOCKS];
static size_t block_count;
static sem_t thread_is_done;

static void require(bool condition)
{
    if (!condition)
        abort();
}

__attribute__((format(printf, 2, 3))) static void say(int fd, const char *format, ...)
{
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    require(write(fd, text, (size_t)length) == length);
}

static struct block *keep(void *address, size_t size)
{
    require(address && block_count < MAX_BLOCKS);
    blocks[block_count] = (struct block){address, size};
    return &blocks[block_count++];
}

static struct block *add(size_t size)
{
    return keep(memset(malloc(size), 1, size), size);
}

static void resize(struct block *block, size_t size)
{
    *block = (struct block){realloc(block->address, size), size};
    require(block->address);
}

static void drop(struct block *block)
{
    free(block->address);
    block->address = NULL;
}

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static struct block *add_any(uint32_t *state)
{
    static const size_t limits[] = {24, 120, 120, 1000, 1000, 20000};
    const size_t size = 1 + next_random(state) % limits[next_random(state) % 6];
    if (next_random(state) % 16 == 0)
        return keep(memalign((size_t)32 << next_random(state) % 8, size), size);
    return add(size);
}

/* It ends with free chunks in the tcache, the fastbins and the other bins. */
static void churn(void)
{
    enum { COUNT = 3000 };
    uint32_t state = (uint32_t)block_count;
    struct block *first = &blocks[block_count];
    for (int i = 0; i < COUNT; i++) {
        add_any(&state);
        struct block *other = &first[next_random(&state) % (unsigned)(i + 1)];
        if (i % 3 == 0)
            drop(other);
        else if (i % 7 == 0 && other->address)
            resize(other, 1 + next_random(&state) % 2000);
    }
    for (int i = 0; i < COUNT; i++)
        if (first[i].size <= 120 && next_random(&state) % 2 == 0)
            drop(&first[i]);
}

/* More than one heap holds. */
static void fill_heaps(void)
{
    for (int i = 0; i < 1200; i++)
        keep(malloc(60 * KIB + (size_t)i), 60 * KIB + (size_t)i);
    churn();
}

static void *map_foreign(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED);
    return memset(pages, 2, size);
}

static struct block *add_aligned(size_t alignment, size_t size)
{
    return keep(memset(memalign(alignment, size), 1, size), size);
}

/* The kernel merges neighbouring mappings, and splits those that are protected. */
static void map_chunks(void)
{
    for (size_t alignment = 16; alignment <= 4 * MIB; alignment *= 2) {
        add_aligned(alignment, MIB + alignment / 4);
        map_foreign(MIB);
    }
    char *stack = add_aligned(64 * KIB, 2 * MIB)->address;
    require(mprotect(stack, 64 * KIB, PROT_NONE) == 0);
}

static void resize_mapped_chunks(void)
{
    for (size_t alignment = 16; alignment <= 4 * MIB; alignment *= 8) {
        struct block *grown = add_aligned(alignment, MIB), *shrunk = add_aligned(alignment, 3 * MIB);
        map_foreign(4 * KIB);
        resize(grown, 9 * MIB + 4 * KIB);
        memset(grown->address, 1, grown->size);
        resize(shrunk, MIB);
    }
}

static void add_huge(void)
{
    const size_t size = (size_t)4097 * MIB;
    void *address = malloc(size);
    if (!address)
        exit(77);
    keep(address, size);
}

/* The next call of sbrk fails. */
static void block_break(void)
{
    add(100);
    const uintptr_t page = (uintptr_t)getpagesize(), end = ((uintptr_t)sbrk(0) + page - 1) / page * page;
    require(mmap((void *)end, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
}

static void call_sbrk(void)
{
    memset(sbrk(5003), 7, 5003);
    churn();
}

/* Its data looks like a header whose size leads to a true one. */
static void call_sbrk_with_false_header(void)
{
    uint64_t *foreign = sbrk(4 * KIB);
    const char *block;
    do
        block = add(50 * KIB)->address;
    while (block < (const char *)foreign);
    foreign[1] = (uint64_t)((const char *)add(50 * KIB)->address - 16 - (const char *)foreign) | 1;
    churn();
}

__attribute__((noinline)) static struct block *add_request_buffer(void)
{
    return keep(memset(malloc(4000), 1, 4000), 4000);
}

__attribute__((noinline)) static void add_session_key(void)
{
    keep(memset(malloc(23), 1, 23), 23);
}

static void fragment(int buffers_between_keys)
{
    const size_t first = block_count;
    for (int i = 1; i <= 6000; i++) {
        add_request_buffer();
        if (i % buffers_between_keys == 0)
            add_session_key();
    }
    for (size_t i = first; i < block_count; i++)
        if (blocks[i].size == 4000)
            drop(&blocks[i]);
}

static void pin_all(void)
{
    fragment(1);
}

static void pin_some(void)
{
    fragment(3);
}

static void pin_end(void)
{
    fragment(6000);
}

/* Only merged do they cover whole pages, and those at the end join the top. */
static void free_small_blocks(void)
{
    const size_t first = block_count;
    for (int i = 0; i < 100000; i++)
        add(100);
    for (size_t i = first; i < block_count; i++)
        if (i % 1000 != 0 || i - first > 50000)
            drop(&blocks[i]);
}

static void overrun_block(void)
{
    const struct block *block = add(24);
    add(24);
    memset(block->address, 'x', block->size + 8);
}

static void write_to_freed_block(void)
{
    struct block *block = add(24);
    char *volatile address = block->address;
    drop(block);
    memset(address, 'x', 8); /* NOLINT(clang-analyzer-unix.Malloc) */
}

/* As an overrun of the mapping below would. In a thread, whose heap is aligned to 64 MiB. */
static void write_to_header_of_heap(void)
{
    const uintptr_t heap = (uintptr_t)add(24)->address & -((uintptr_t)64 << 20);
    memcpy((char *)heap + sizeof(void *), "hunter2", 8); /* NOLINT(performance-no-int-to-ptr) */
}

static void load_plugin(void)
{
    require(dlopen("libm.so.6", RTLD_NOW | RTLD_DEEPBIND));
}

static void go_on_in_child(void)
{
    int status;
    if (fork() != 0)
        _exit(wait(&status) > 0 && status == 0 ? 0 : 1);
}

/* Each block is in a slot, or on its way in or out. */
static void *allocate_for_ever(void *unused)
{
    void *slots[256] = {0};
    for (uint32_t state = 1;;) {
        const uint32_t at = next_random(&state) % 256,
                       size = 1 + next_random(&state) % (at == 0 ? 40 * MIB : 8U << at % 10);
        free(slots[at]);
        slots[at] = at % 8 == 1 ? realloc(calloc(1, size), 2 * size) : malloc(size);
    }
    return unused;
}

static void *copy_for_ever(void *unused)
{
    static char buffers[2][4 * MIB];
    for (;;)
        memcpy(buffers[0], buffers[1], sizeof buffers[0]);
    return unused;
}

static void start_thread(void *(*run)(void *), const void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, run, (void *)argument) == 0);
}

static void start_busy_threads(void)
{
    start_thread(allocate_for_ever, NULL);
    start_thread(allocate_for_ever, NULL);
    start_thread(copy_for_ever, NULL);
}

static void stay_busy(void)
{
    say(STDOUT_FILENO, "%d\n", getpid());
    allocate_for_ever(NULL);
}

static const struct step {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"churn", churn},
    {"fill_heaps", fill_heaps},
    {"map_chunks", map_chunks},
    {"resize_mapped_chunks", resize_mapped_chunks},
    {"add_huge", add_huge},
    {"block_break", block_break},
    {"call_sbrk", call_sbrk},
    {"call_sbrk_with_false_header", call_sbrk_with_false_header},
    {"pin_all", pin_all},
    {"pin_some", pin_some},
    {"pin_end", pin_end},
    {"free_small_blocks", free_small_blocks},
    {"overrun_block", overrun_block},
    {"write_to_freed_block", write_to_freed_block},
    {"write_to_header_of_heap", write_to_header_of_heap},
    {"load_plugin", load_plugin},
    {"go_on_in_child", go_on_in_child},
    {"start_busy_threads", start_busy_threads},
    {"stay_busy", stay_busy},
};

static void *run_and_stay(void *step)
{
    ((const struct step *)step)->run();
    sem_post(&thread_is_done);
    for (;;)
        pause();
    return NULL;
}

/* "+STEP" runs on a new thread, which then stays. */
static void run_step(const char *name)
{
    const bool has_thread = *name == '+';
    const struct step *step = steps;
    while (strcmp(step->name, name + has_thread) != 0)
        require(++step < steps + sizeof steps / sizeof *steps);
    if (has_thread) {
        start_thread(run_and_stay, step);
        sem_wait(&thread_is_done);
    } else {
        step->run();
    }
}

static void write_blocks(const char *path, bool is_usable)
{
    const int fd = creat(path, 0600);
    for (const struct block *block = blocks; block < blocks + block_count; block++)
        if (block->address)
            say(fd, "%zx %zu\n", (size_t)block->address, is_usable ? malloc_usable_size(block->address) : block->size);
    close(fd);
}

static long anonymous_bytes(void)
{
    char text[4096] = "";
    const int fd = open("/proc/self/smaps_rollup", O_RDONLY);
    require(read(fd, text, sizeof text - 1) > 0);
    close(fd);
    return strtol(strstr(text, "\nAnonymous:") + strlen("\nAnonymous:"), NULL, 10) * KIB;
}

int main(int argc, char **argv)
{
    sem_init(&thread_is_done, 0, 0);
    bool is_damaged = false;
    for (int i = 1; i < argc; i++) {
        run_step(argv[i]);
        is_damaged |= strstr(argv[i], "overrun") || strstr(argv[i], "write_to");
    }
    if (!is_damaged) {
        write_blocks("usable", true);
        write_blocks("requested", false);
        say(creat("in_use", 0600), "%zu\n", bytes_in_use());
    }
    say(STDOUT_FILENO, "%d\n", getpid());
    for (char line[64]; read(STDIN_FILENO, line, sizeof line) > 0;) {
        const long before = anonymous_bytes();
        malloc_trim(0);
        say(STDOUT_FILENO, "%ld\n", before - anonymous_bytes());
    }
    _exit(0);
}
