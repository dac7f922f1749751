/* A program that knows nothing of the tracker. It loads engine.c, whose path is its argument, under threads that run
 * already, and unloads it before they end. */
#include "probe.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>

enum { THREADS = 4 };

static struct {
    void *handle;
    void *(*allocate)(size_t size);
    void (*free)(void *block, size_t size);
    void (*tick)(void);
} engine;

static pthread_barrier_t step;
static void *blocks[THREADS];

static void load(const char *path)
{
    engine.handle = dlopen(path, RTLD_NOW);
    if (!engine.handle)
        probe_fail(__LINE__, dlerror());
    engine.allocate = dlsym(engine.handle, "engine_allocate");
    engine.free = dlsym(engine.handle, "engine_free");
    engine.tick = dlsym(engine.handle, "engine_tick");
}

static void *work(void *block)
{
    pthread_barrier_wait(&step); /* it is loaded */
    *(void **)block = engine.allocate(2 * MIB);
    engine.allocate(100);
    pthread_barrier_wait(&step); /* all have allocated */
    pthread_barrier_wait(&step); /* it is unloaded */
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    CHECK(count > 1 && pthread_barrier_init(&step, NULL, THREADS + 1) == 0);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &blocks[i]) == 0);
    load(arguments[1]);
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    engine.tick();
    engine.tick();
    probe_wait();

    CHECK(dlclose(engine.handle) == 0);
    pthread_barrier_wait(&step);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    load(arguments[1]);
    engine.free(blocks[0], 2 * MIB);
    probe_wait();

    if (fork() == 0) {
        engine.free(blocks[1], 2 * MIB);
        probe_wait();
    }
    CHECK(dlclose(engine.handle) == 0);
    return wait(NULL) < 0;
}
