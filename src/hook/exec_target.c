#include "hook/exec_target.h"

#include "base/executable.h"
#include "tracker/os/environment.h"
#include "tracker/os/os.h"
#include "tracker/os/program_file.h"
#include "tracker/tracker.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define LIBRARY "libllm.so"
#define SEPARATORS " :"

/* A loader that would fail on this library. */
#ifdef __GLIBC__
#define OTHER_LIBC EXECUTABLE_MUSL
#else
#define OTHER_LIBC EXECUTABLE_GLIBC
#endif

/* Returns whether there is a program at that path. */
static bool inspect_file(struct exec_target *program, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & 0111))
        return false;
    const int fd = program_file_open(path);
    if (fd < 0)
        return true;
    const enum executable_kind kind = executable_kind(path, fd, program_file_read);
    program_file_close(fd);
    const bool changes_user = kind != EXECUTABLE_NOT_ELF && (status.st_mode & S_ISUID) && status.st_uid != geteuid();
    program->is_foreign = kind == EXECUTABLE_FOREIGN || kind == OTHER_LIBC;
    program->is_out_of_reach |= kind == EXECUTABLE_STATIC || program->is_foreign || changes_user;
    return true;
}

static void inspect_along_path(struct exec_target *program, const char *name)
{
    const char *folders = environment_value(environ, "PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        char path[512] = "";
        const size_t length = strcspn(folder, ":");
        if (length + strlen(name) + 2 <= sizeof path)
            stpcpy(stpcpy(mempcpy(path, folder, length), length > 0 ? "/" : ""), name);
        folder += length;
        if (inspect_file(program, path) || !*folder)
            return;
    }
}

struct exec_target exec_target_inspect(const char *name, bool by_search, char *const *environment)
{
    const char *preload = environment_value(environment, PRELOAD);
    const bool is_preloaded = preload && strstr(preload, LIBRARY);
    struct exec_target program = {.environment = environment, .is_sandboxed = !seccomp_allows_next_program()};
    program.is_out_of_reach =
        program.is_sandboxed || !is_preloaded || !environment_value(environment, WIRE_RUN_VARIABLE);

    if (!name || !is_preloaded || program.is_sandboxed)
        return program;
    if (by_search && !strchr(name, '/'))
        inspect_along_path(&program, name);
    else
        inspect_file(&program, name);
    return program;
}

size_t exec_target_room(const struct exec_target *program)
{
    if (!program->is_foreign && !program->is_sandboxed)
        return 1;
    const size_t text =
        program->is_foreign ? sizeof PRELOAD "=" + strlen(environment_value(program->environment, PRELOAD)) : 0;
    return seccomp_environment_size(program->environment) * sizeof(char *) + text;
}

static char *without_library(char *copy, const char *libraries)
{
    char *end = stpcpy(copy, PRELOAD "=");
    for (const char *at = libraries; *at;) {
        size_t length = strcspn(at, SEPARATORS);
        length += strspn(at + length, SEPARATORS);
        if (!memmem(at, length, LIBRARY, strlen(LIBRARY)))
            end = mempcpy(end, at, length);
        at += length;
    }
    *end = '\0';
    return copy;
}

char *const *exec_target_environment(const struct exec_target *program, void *room)
{
    if (program->is_sandboxed)
        return seccomp_extend_environment(room, program->environment);
    if (!program->is_foreign)
        return program->environment;
    const char *preload = environment_value(program->environment, PRELOAD);
    char **copy = room, *text = (char *)(copy + seccomp_environment_size(program->environment));
    for (char *const *entry = program->environment; *entry; entry++)
        *copy++ = environment_entry_value(*entry, PRELOAD) == preload ? without_library(text, preload) : *entry;
    *copy = NULL;
    return room;
}
