/* A plug-in with TLS loads by an $ORIGIN path and unloads repeatedly, its blocks outliving it, while a thread
 * allocates under the loader lock. */
#include "case.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int stop;

static int visit(struct dl_phdr_info *info, size_t size, void *arg)
{
    (void)info;
    (void)size;
    (void)arg;
    churn(2);
    return 0;
}

static void *walker(void *arg)
{
    do {
        dl_iterate_phdr(visit, NULL);
        churn(20);
        usleep(20);
    } while (!stop);
    return arg;
}

int main(int argc, char **argv)
{
    char *kept[100], relative[300];
    pthread_t t;
    CHECK(argc == 2 && strrchr(argv[1], '/')); /* the plug-in lies beside the program */
    snprintf(relative, sizeof relative, "$ORIGIN%s", strrchr(argv[1], '/'));
    CHECK(!pthread_create(&t, NULL, walker, NULL));
    for (int i = 0; i < 100; i++) {
        void *h = dlopen(argv[1], RTLD_NOW);
        CHECK(h);
        kept[i] = ((char *(*)(void))dlsym(h, "make"))();
        CHECK(dlclose(h) == 0);
    }
    stop = 1;
    pthread_join(t, NULL);
    for (int i = 0; i < 100; i++) {
        CHECK(!strcmp(kept[i], "from plug-in"));
        free(kept[i]);
    }
#ifdef __GLIBC__
    CHECK(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL); /* really unloaded */
    CHECK(dlopen(relative, RTLD_NOW) != NULL);              /* $ORIGIN is the caller's folder */
#endif
    return pass();
}
