/* Under bionic these two take the lock that dlopen holds while constructors run, so a hook that called one could
 * deadlock. Here they end the program. */
#include "case.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>

static bool in_main;

int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data)
{
    CHECK(!in_main);
    return ((__typeof__(&dl_iterate_phdr))dlsym(RTLD_NEXT, "dl_iterate_phdr"))(callback, data);
}

int dladdr(const void *address, Dl_info *info)
{
    CHECK(!in_main);
    return ((__typeof__(&dladdr))dlsym(RTLD_NEXT, "dladdr"))(address, info);
}

int main(int count, char **arguments)
{
    in_main = true;
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(arguments[count - 1], RTLD_NOW);
        CHECK(plugin);
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, dlsym(plugin, "work"), NULL) == 0 && pthread_join(thread, NULL) == 0);
        CHECK(dlclose(plugin) == 0);
        churn(1000);
    }
    return pass();
}
