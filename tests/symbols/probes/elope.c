/* Loads a plug-in, loses the path to it in the way that is named, and only then calls it. It prints its PID and waits.
 */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void *volatile kept;

static void *load_from_memory(const char *path, bool keeps_descriptor)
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

static void call(void *plugin, const char *function)
{
    ((void (*)(void))dlsym(plugin, function))();
}

/* The padding in its ELF header. */
static volatile char *spare_byte(void *plugin)
{
    Dl_info info;
    return dladdr(dlsym(plugin, "plugin_entry"), &info) ? (char *)info.dli_fbase + EI_PAD : NULL;
}

static bool lose_path(const char *way, void *plugin, const char *path)
{
    if (strcmp(way, "early-unlink") == 0)
        call(plugin, "plugin_before");
    if (strcmp(way, "patch") == 0) {
        char *page = (char *)spare_byte(plugin) - EI_PAD;
        if (mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            return false;
        *spare_byte(plugin) = 1;
    }
    if (strcmp(way, "replace") == 0)
        return rename("impostor.so", path) == 0;
    if (strcmp(way, "chdir") == 0)
        return chdir("/") == 0;
    return strcmp(way, "stay") == 0 || unlink(path) == 0;
}

static void *load(const char *way, const char *path)
{
    if (strncmp(way, "memfd", strlen("memfd")) == 0)
        return load_from_memory(path, strcmp(way, "memfd") == 0);
    void *plugin = dlopen(path, RTLD_NOW);
    return plugin && lose_path(way, plugin, path) ? plugin : NULL;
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
    call(plugin, "plugin_entry");
    if (*spare_byte(plugin) != (strcmp(argv[1], "patch") == 0))
        return 1;
    if (strcmp(argv[1], "fork") == 0 && fork() != 0)
        _exit(0);
    in_program();
    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
