/* Unusual turns in a program's life. With -DPLUGIN, the library that two of them load. */
#include "../cases/case.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#ifdef PLUGIN

__attribute__((destructor)) static void unload(void)
{
    if (getenv("CRASH"))
        raise(SIGKILL);
}

/* It runs under the loader's lock. */
__attribute__((constructor)) static void load(void)
{
    CHECK(mkdir("loading", 0700) == 0);
    usleep(100000);
    llm_init(NULL);
#ifdef __BIONIC__ /* whose exit runs only the destructors that are registered, as those of C++ are */
    atexit(unload);
#endif
}

#else

static void *load_plugin(void *unused)
{
    CHECK(dlopen("./plugin.so", RTLD_NOW));
    return unused;
}

static void init_during_dlopen(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, load_plugin, NULL) == 0);
    while (access("loading", F_OK) != 0)
        usleep(1000);
    llm_init(NULL);
    CHECK(pthread_join(thread, NULL) == 0 && llm_is_active());
}

static void killed_in_a_destructor(void)
{
    load_plugin(NULL);
    setenv("CRASH", "1", 1);
    exit(0);
}

static void killed(void)
{
    raise(SIGKILL);
}

static void descendants_without_segments(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0);
    for (int generation = 0; generation < 3; generation++) {
        const pid_t child = fork();
        if (child != 0) {
            CHECK(reap(child) == 0);
            if (generation == 0)
                return;
            _exit(0);
        }
        churn(10);
    }
    _exit(0);
}

/* The child answers the test. */
static void vfork_in_a_fresh_child(void)
{
    const pid_t child = fork();
    if (child != 0)
        exit(reap(child));
    const pid_t borrower = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested */
    if (borrower == 0) {
        free(malloc(1)); /* NOLINT(clang-analyzer-unix.Vfork): programs do */
        _exit(0);
    }
    CHECK(reap(borrower) == 0);
    LLM_SCOPE_NAMED("Child");
    hold(77);
}

static void misuse_in_a_fresh_child(void)
{
    const pid_t child = fork();
    if (child == 0) {
        llm_pop();
        _exit(0);
    }
    CHECK(reap(child) == 0);
}

static void push_in_destructor(void *unused)
{
    (void)unused;
    llm_push(llm_tag_register("Late", NULL));
    hold(9);
    llm_pop();
}

static void *set_key(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, hold(1));
    return NULL;
}

static void push_as_a_thread_ends(void)
{
    pthread_key_t key;
    pthread_t thread;
    hold(1);
    CHECK(pthread_key_create(&key, push_in_destructor) == 0);
    CHECK(pthread_create(&thread, NULL, set_key, &key) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void *swap_blocks(void *unused)
{
    for (;;) {
        LLM_SCOPE_NAMED("Both/First");
        free(malloc(10 * MIB));
        LLM_SCOPE_NAMED("Both/Second");
        free(malloc(10 * MIB));
    }
    return unused;
}

/* The tags between the two make a reader take longer from one to the other. */
static void one_block_under_two_tags(void)
{
    llm_tag_register("Both/First", NULL);
    for (int number = 0; number < 1000; number++) {
        char name[16];
        snprintf(name, sizeof name, "%d", number);
        llm_tag_register(name, NULL);
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, swap_blocks, NULL) == 0);
}

static void lock_all_after_a_failed_exec(void)
{
    execlp("no such program", "x", (char *)NULL);
    mlockall(MCL_CURRENT);
}

static void daemonise(void)
{
    CHECK(daemon(0, 1) == 0);
    LLM_SCOPE_NAMED("Daemon");
    hold(MIB);
    exit(0);
}

static void tagged(void)
{
    LLM_SCOPE_NAMED("Tagged");
    hold(100);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(init_during_dlopen),
        SCENARIO(killed_in_a_destructor),
        SCENARIO(killed),
        SCENARIO(descendants_without_segments),
        SCENARIO(vfork_in_a_fresh_child),
        SCENARIO(misuse_in_a_fresh_child),
        SCENARIO(push_as_a_thread_ends),
        SCENARIO(one_block_under_two_tags),
        SCENARIO(lock_all_after_a_failed_exec),
        SCENARIO(daemonise),
        SCENARIO(tagged),
        {0},
    };
    (void)count;
    return probe_main(scenarios, arguments);
}

#endif
