/* A thread can allocate and map while another, which waits for it, holds the locks of the loader and of stdio. */
#include "case.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    void *plugin = dlopen(argv[1], RTLD_NOW);
    CHECK(plugin);
    const bool *worked = dlsym(plugin, "worked");
    CHECK(worked && *worked);
    return pass();
}
