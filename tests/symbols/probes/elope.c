/* Loads a plug-in, loses the path to it in the way that is named, and only then calls it. It prints its PID and waits.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void *volatile kept;

static void *load_from_memory(const char *path, int keeps_descriptor)
{
    char link[32];
    const int file = open(path, O_RDONLY), memory = memfd_create("plug", 0);
    if (sendfile(memory, file, NULL, 1 << 30) <= 0 || unlink(path) != 0)
        return NULL;
    snprintf(link, sizeof link, "/proc/self/fd/%d", memory);
    void *plugin = dlopen(link, RTLD_NOW);
    if (!keeps_descriptor)
        close(memory);
    return plugin;
}

static void *load(const char *way, const char *path)
{
    if (strncmp(way, "memfd", strlen("memfd")) == 0)
        return load_from_memory(path, strcmp(way, "memfd") == 0);
    void *plugin = dlopen(path, RTLD_NOW);
    const int status = strcmp(way, "unlink") == 0    ? unlink(path)
                       : strcmp(way, "replace") == 0 ? rename("impostor.so", path)
                       : strcmp(way, "chdir") == 0   ? chdir("/")
                                                     : 0;
    return status == 0 ? plugin : NULL;
}

__attribute__((noinline)) static void in_program(void)
{
    kept = malloc(300000);
}

int main(int argc, char **argv)
{
    void *plugin = argc == 3 ? load(argv[1], argv[2]) : NULL;
    if (!plugin)
        return 1;
    ((void (*)(void))dlsym(plugin, "plugin_entry"))();
    in_program();
    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
