#include "hook/next_program.h"

#include "tracker/module_file.h"
#include "tracker/os.h"
#include "tracker/tracker.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define LIBRARY "libllm.so"
#define SEPARATORS " :"

#ifdef __GLIBC__
#define IS_GLIBC true
#else
#define IS_GLIBC false
#endif

/* The entry that begins so, or NULL. */
static const char *find_entry(char *const *environment, const char *start)
{
    for (; environment && *environment; environment++)
        if (strncmp(*environment, start, strlen(start)) == 0)
            return *environment;
    return NULL;
}

/* Only a regular file is opened, as opening a device may do anything. */
static int open_if_program(const char *path, struct stat *status)
{
    const bool is_program = stat(path, status) == 0 && S_ISREG(status->st_mode) && (status->st_mode & 0111);
    return is_program ? os_open(path, O_RDONLY) : -1;
}

static int open_program(const char *name, bool by_search, struct stat *status)
{
    if (!by_search || strchr(name, '/'))
        return open_if_program(name, status);
    const char *entry = find_entry(environ, "PATH="), *folder = entry ? entry + strlen("PATH=") : "/bin:/usr/bin";
    for (int fd = -1;; folder++) {
        char path[512];
        const size_t length = strcspn(folder, ":");
        if (length + strlen(name) + 2 <= sizeof path) {
            stpcpy(stpcpy(mempcpy(path, folder, length), length > 0 ? "/" : ""), name);
            fd = open_if_program(path, status);
        }
        folder += length;
        if (fd >= 0 || !*folder)
            return fd;
    }
}

/* Leaves it empty for a static program. */
static void read_loader(int fd, const ElfW(Ehdr) * file, char *loader, size_t size)
{
    ElfW(Phdr) part;
    for (size_t i = 0; i < file->e_phnum && module_file_read(fd, &part, sizeof part, file->e_phoff + i * sizeof part);
         i++) {
        if (part.p_type == PT_INTERP) {
            module_file_read(fd, loader, part.p_filesz < size ? part.p_filesz : size - 1, part.p_offset);
            return;
        }
    }
}

static void inspect_file(struct next_program *program, int fd, const struct stat *status)
{
    INTERNAL const ElfW(Ehdr) __ehdr_start;
    ElfW(Ehdr) file;
    char loader[256] = "";
    if (!module_file_read(fd, &file, sizeof file, 0) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    program->is_foreign =
        file.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] || file.e_machine != __ehdr_start.e_machine;
    if (!program->is_foreign)
        read_loader(fd, &file, loader, sizeof loader);
    program->is_foreign |= strstr(loader, IS_GLIBC ? "ld-musl" : "ld-linux") != NULL;
    const bool changes_user = (status->st_mode & S_ISUID) && status->st_uid != geteuid();
    program->is_out_of_reach |= !*loader || program->is_foreign || changes_user;
}

struct next_program next_program_inspect(const char *name, bool by_search, char *const *environment)
{
    const char *preload = find_entry(environment, PRELOAD);
    const bool is_preloaded = preload && strstr(preload, LIBRARY);
    struct next_program program = {.environment = environment, .is_sandboxed = !seccomp_allows_files()};
    program.is_out_of_reach = program.is_sandboxed || !is_preloaded || !find_entry(environment, WIRE_RUN_VARIABLE "=");

    struct stat status;
    const int fd = name && is_preloaded && !program.is_sandboxed ? open_program(name, by_search, &status) : -1;
    if (fd >= 0) {
        inspect_file(&program, fd, &status);
        os_close(fd);
    }
    return program;
}

size_t next_program_room(const struct next_program *program)
{
    if (!program->is_foreign && !program->is_sandboxed)
        return 1;
    const size_t text = program->is_foreign ? strlen(find_entry(program->environment, PRELOAD)) + 1 : 0;
    return seccomp_environment_size(program->environment) * sizeof(char *) + text;
}

static char *without_library(char *copy, const char *entry)
{
    char *end = stpcpy(copy, PRELOAD);
    for (const char *at = entry + strlen(PRELOAD); *at;) {
        size_t length = strcspn(at, SEPARATORS);
        length += strspn(at + length, SEPARATORS);
        if (!memmem(at, length, LIBRARY, strlen(LIBRARY)))
            end = mempcpy(end, at, length);
        at += length;
    }
    *end = '\0';
    return copy;
}

char *const *next_program_environment(const struct next_program *program, void *room)
{
    if (program->is_sandboxed)
        return seccomp_extend_environment(room, program->environment);
    if (!program->is_foreign)
        return program->environment;
    const char *preload = find_entry(program->environment, PRELOAD);
    char **copy = room, *text = (char *)(copy + seccomp_environment_size(program->environment));
    for (char *const *entry = program->environment; *entry; entry++)
        *copy++ = *entry == preload ? without_library(text, preload) : *entry;
    *copy = NULL;
    return room;
}
