/* A program with no tags, whose functions hold known amounts. It prints its PID, and then runs each of its arguments
 * and each line of its input as a command, and answers the lines. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static

static void *volatile kept;

FUNCTION void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

/* 4,800,000 bytes. */
FUNCTION void keep_small(void)
{
    for (int i = 0; i < 200000; i++)
        kept = xmalloc(24);
}

/* 6,000,000 bytes. */
FUNCTION void keep_medium(void)
{
    for (int i = 0; i < 6000; i++)
        kept = xmalloc(1000);
}

/* 3,000,000 bytes. */
FUNCTION void keep_large(void)
{
    for (int i = 0; i < 10; i++)
        kept = xmalloc(300000);
}

/* 7,500,000 bytes of 15,000,000. */
FUNCTION void churn(void)
{
    for (int i = 0; i < 150000; i++) {
        kept = xmalloc(100);
        if (i % 2 != 0)
            free(kept);
    }
}

/* 500,000 bytes. */
FUNCTION void keep_direct(void)
{
    for (int i = 0; i < 1000; i++)
        kept = malloc(500); /* the direct call */
}

FUNCTION void *obtain(size_t size)
{
    return malloc(size);
}

/* 700,000 bytes, behind a wrapper that no list knows. */
FUNCTION void keep_obtained(void)
{
    for (int i = 0; i < 7; i++)
        kept = obtain(100000);
}

/* 1 MiB resident, of 4. */
FUNCTION void map_terrain(void)
{
    char *pages = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, 4 << 20, MADV_NOHUGEPAGE);
    memset(pages, 1, 1 << 20);
}

/* 900,000 bytes, on the thread "loader". */
FUNCTION void *load(void *unused)
{
    pthread_setname_np(pthread_self(), "loader");
    kept = malloc(900000);
    return unused;
}

FUNCTION void run_loader(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, load, NULL) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

static void *spike;

/* 8,000,000 bytes, until the next call. */
FUNCTION void toggle_spike(void)
{
    void *before = spike;
    spike = before ? NULL : malloc(8000000);
    free(before);
}

FUNCTION void run_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*entry)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_entry") : NULL;
    if (!entry)
        abort();
    entry();
    dlclose(plugin);
}

static void die(void)
{
    raise(SIGKILL);
}

FUNCTION void obey(const char *command)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } commands[] = {{"small", keep_small}, {"medium", keep_medium}, {"large", keep_large},
                    {"churn", churn},      {"direct", keep_direct}, {"obtained", keep_obtained},
                    {"map", map_terrain},  {"thread", run_loader},  {"spike", toggle_spike},
                    {"die", die}};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(command, commands[i].name) == 0) {
            commands[i].run();
            return;
        }
    }
    run_plugin(command);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        obey(line);
        puts("done");
    }
    return 0;
}
