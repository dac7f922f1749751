#include "tracker/modules/module_path.h"

#include "base/same_file.h"
#include "tracker/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

enum { LONGEST_MAPS_PREFIX = 128 };

/* Not on the stack, which may be a tiny one. */
SPARSE static struct {
    char chunk[2048], line[LONGEST_MAPS_PREFIX + MODULE_PATH_SIZE], resolved[MODULE_PATH_SIZE];
} scratch;

static void append(char path[MODULE_PATH_SIZE], const char *text)
{
    const size_t used = strlen(path);
    memcpy(path + used, text, strnlen(text, MODULE_PATH_SIZE - 1 - used));
}

static void make_absolute(char path[MODULE_PATH_SIZE], const char *name)
{
    if (*name != '/' && strchr(name, '/') && os_call(SYS_getcwd, (long)path, MODULE_PATH_SIZE - 1) > 0) {
        append(path, path[1] ? "/" : "");
        name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    }
    append(path, name);
}

static bool ends_above(const char *line, uintptr_t address)
{
    const char *dash = strchr(line, '-');
    return dash && strtoull(dash + 1, NULL, 16) > address;
}

/* The line of /proc/self/maps for a mapped address, or NULL. */
static char *find_mapping(int fd, uintptr_t address)
{
    size_t length = 0;
    for (int size; (size = os_read(fd, scratch.chunk, sizeof scratch.chunk)) > 0;) {
        for (const char *at = scratch.chunk; at < scratch.chunk + size; at++) {
            scratch.line[length] = '\0';
            if (*at != '\n' && length < sizeof scratch.line - 1)
                scratch.line[length++] = *at;
            else if (*at == '\n' && ends_above(scratch.line, address))
                return scratch.line;
            else if (*at == '\n')
                length = 0;
        }
    }
    return NULL;
}

/* What the kernel calls the file that is mapped there, or NULL. */
static const char *mapped_path(uintptr_t address)
{
    static const char deleted[] = " (deleted)";
    const int fd = os_open("/proc/self/maps", O_RDONLY);
    if (fd < 0)
        return NULL;
    char *line = find_mapping(fd, address), *path = line ? strchr(line, '/') : NULL;
    os_close(fd);
    const size_t length = path ? strlen(path) : 0;
    if (length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0)
        path[length - strlen(deleted)] = '\0';
    return path;
}

static bool leads_to(const char *path, const char *real_path)
{
    char link[] = "/proc/self/fd/0123456789", *digit = strchr(link, '0');
    const int fd = os_open(path, O_PATH);
    if (fd < 0)
        return false;
    int unit = 1;
    while (fd / unit >= 10)
        unit *= 10;
    for (; unit > 0; unit /= 10)
        *digit++ = (char)('0' + fd / unit % 10);
    *digit = '\0';
    const long length = os_call(SYS_readlinkat, AT_FDCWD, (long)link, (long)scratch.resolved, MODULE_PATH_SIZE);
    os_close(fd);
    return length == (long)strlen(real_path) && memcmp(scratch.resolved, real_path, (size_t)length) == 0;
}

/* Such a path means nothing to another process. */
static bool is_private(const char *path)
{
    return strncmp(path, "/proc/", strlen("/proc/")) == 0 || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

/* Far cheaper than reading the mappings. Where the loader was run as a command, the kernel knows only the loader. */
static bool is_executable(const char *path)
{
    const int saved = errno;
    struct stat named, running;
    const bool same = getauxval(AT_BASE) != 0 && seccomp_allows_files() && stat(path, &named) == 0 &&
                      stat("/proc/self/exe", &running) == 0 && same_file(&named, &running);
    errno = saved;
    return same;
}

/* glibc leaves the executable nameless, and musl the vDSO. */
static bool is_the_program(const struct module *module)
{
    const int saved = errno;
    const bool is_vdso = module->start == getauxval(AT_SYSINFO_EHDR);
    errno = saved;
    return (!*module->info.dlpi_name && !is_vdso) || (uintptr_t)module->info.dlpi_phdr == getauxval(AT_PHDR);
}

/* The name by which it was loaded is the one that users know: Debian's redis-server is a link to redis-check-rdb. But
 * the executable's may be a script's or the loader's, and a relative one is wrong after chdir. */
void module_path(const struct module *module, char path[MODULE_PATH_SIZE])
{
    const char *name = module->info.dlpi_name;
    const bool is_program = is_the_program(module);
    if (is_program && getauxval(AT_EXECFN))
        name = (const char *)getauxval(AT_EXECFN);
    memset(path, 0, MODULE_PATH_SIZE);
    make_absolute(path, name);
    if (is_program ? *path == '/' && !is_private(path) && is_executable(path) : *name == '/' && !is_private(name))
        return;

    const char *mapped = mapped_path(module->start);
    if (mapped && (*path != '/' || is_private(path) || !leads_to(path, mapped))) {
        memset(path, 0, MODULE_PATH_SIZE);
        append(path, mapped);
    }
}
