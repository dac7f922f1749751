/* Usage: patterns NAME ARGUMENT...
 * Habits of real programs that can make a tracker dear, each with nothing else around it. All print what they did. */
#include "measure.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

static size_t number(const char *text)
{
    char *end;
    const size_t value = strtoul(text, &end, 10);
    require(end != text && *end == '\0', "patterns: an argument is not a number");
    return value;
}

/* Touches the block, since an allocator without headers would not. */
static void *keep(size_t size)
{
    char *block = malloc(size);
    require(block != NULL, "patterns: out of memory");
    *block = 1;
    kept = block;
    return block;
}

static bool fork_child(void)
{
    const pid_t child = fork();
    require(child >= 0, "patterns: cannot fork");
    return child == 0;
}

static void reap_child(void)
{
    int status;
    require(wait(&status) > 0 && status == 0, "patterns: a child failed");
}

/* A server with so many live blocks forks for each request. The child allocates once and exits. */
static void fork_server(char **arguments)
{
    const size_t children = number(arguments[0]), blocks = number(arguments[1]);
    for (size_t i = 0; i < blocks; i++)
        keep(48);
    for (size_t i = 0; i < children; i++) {
        if (fork_child()) {
            keep(100);
            _exit(0);
        }
        reap_child();
    }
    printf("%zu children of %zu blocks\n", children, blocks);
}

/* Workers start one by one, and live until the last has started. Each holds too much to go unseen. */
static void prefork(char **arguments)
{
    const size_t workers = number(arguments[0]);
    int started[2], dismissed[2];
    char byte = 0;
    require(pipe(started) == 0 && pipe(dismissed) == 0, "patterns: no pipe");
    keep(100);
    for (size_t i = 0; i < workers; i++) {
        if (fork_child()) {
            close(dismissed[1]);
            keep(2 << 20);
            const bool served = write(started[1], &byte, 1) == 1 && read(dismissed[0], &byte, 1) == 0;
            _exit(served ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        require(read(started[0], &byte, 1) == 1, "patterns: a worker did not start");
    }
    close(dismissed[1]);
    for (size_t i = 0; i < workers; i++)
        reap_child();
    printf("%zu workers\n", workers);
}

static size_t resident_kib(void)
{
    char size[32], resident[32];
    FILE *statm = fopen("/proc/self/statm", "r");
    require(statm && fscanf(statm, "%31s %31s", size, resident) == 2, "patterns: cannot read its own RSS");
    fclose(statm);
    return number(resident) * (size_t)getpagesize() / 1024;
}

/* jemalloc has no malloc_trim. To it, arena 4096 means all of them. */
static void trim_heap(void)
{
    int (*mallctl)(const char *name, void *old, size_t *old_size, void *value, size_t size);
    *(void **)&mallctl = dlsym(RTLD_DEFAULT, "mallctl");
    if (mallctl)
        mallctl("arena.4096.purge", NULL, NULL, NULL, 0);
    else
        malloc_trim(0);
}

/* The heap grows to so many MiB in blocks of one size, and is then freed and trimmed. */
static void shrink(char **arguments)
{
    const size_t bytes = number(arguments[0]) << 20, size = number(arguments[1]);
    require(size >= sizeof(void *), "patterns: a block must hold a pointer");
    void **newest = NULL;
    size_t blocks = 0;
    for (; blocks * size < bytes; blocks++) {
        void **block = keep(size);
        *block = newest;
        newest = block;
    }
    while (newest) {
        void **block = newest;
        newest = *block;
        free((void *)block);
    }
    trim_heap();
    printf("%zu blocks\nKiB left: %zu\n", blocks, resident_kib());
}

/* Replaces small mappings at random among 1,000, and writes to each. */
static void churn_mappings(char **arguments)
{
    enum { LIVE = 1000, SIZE = 8192 };
    static char *mappings[LIVE];
    const size_t turns = number(arguments[0]);
    uint32_t random = 1;
    for (size_t i = 0; i < turns; i++) {
        char **mapping = &mappings[random_below(&random, LIVE)];
        if (*mapping)
            munmap(*mapping, SIZE);
        /* cppcheck-suppress invalidFunctionArg */
        *mapping = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(*mapping != MAP_FAILED, "patterns: out of memory");
        **mapping = 1;
    }
    printf("%zu mappings\n", turns);
}

static void *keep_a_block(void *unused)
{
    keep(64);
    return unused;
}

/* One thread after another leaves a block and ends. */
static void churn_threads(char **arguments)
{
    const size_t threads = number(arguments[0]);
    for (size_t i = 0; i < threads; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, keep_a_block, NULL) == 0, "patterns: cannot start a thread");
        pthread_join(thread, NULL);
    }
    printf("%zu threads\n", threads);
}

/* Loads a plug-in, has it make a block that outlives it, and unloads it. */
static void cycle_plugin(char **arguments)
{
    const size_t cycles = number(arguments[0]);
    for (size_t i = 0; i < cycles; i++) {
        void *plugin = dlopen(arguments[1], RTLD_NOW), *(*make_block)(void);
        require(plugin != NULL, "patterns: cannot load the plug-in");
        *(void **)&make_block = dlsym(plugin, "make_block");
        require(make_block && make_block(), "patterns: the plug-in made no block");
        dlclose(plugin);
    }
    printf("%zu cycles\n", cycles);
}

static const struct pattern {
    const char *name, *usage;
    int argument_count;
    void (*run)(char **arguments);
} patterns[] = {
    {"fork", "CHILDREN BLOCKS", 2, fork_server}, {"workers", "COUNT", 1, prefork},
    {"shrink", "MIB SIZE", 2, shrink},           {"mmap", "COUNT", 1, churn_mappings},
    {"threads", "COUNT", 1, churn_threads},      {"dlopen", "COUNT PLUGIN", 2, cycle_plugin},
};

int main(int argc, char **argv)
{
    const struct pattern *const end = patterns + sizeof patterns / sizeof *patterns;
    for (const struct pattern *pattern = patterns; pattern < end; pattern++)
        if (argc == 2 + pattern->argument_count && strcmp(argv[1], pattern->name) == 0) {
            pattern->run(argv + 2);
            return 0;
        }
    for (const struct pattern *pattern = patterns; pattern < end; pattern++)
        fprintf(stderr, "Usage: patterns %s %s\n", pattern->name, pattern->usage);
    return 2;
}
