/* The ways out of a program image that run no destructor, hooked so that they leave no file behind, and the ways into a
 * new one. */
#include "api/lifecycle.h"
#include "hook/exec_target.h"
#include "hook/real.h"
#include "tracker/tracker.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

HOOK int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags);

REAL_DECLARE(_exit);
REAL_DECLARE(daemon);
REAL_DECLARE(execve);
REAL_DECLARE(execveat);

HOOK void _exit(int status)
{
    lifecycle_end(WIRE_EXITING);
    REAL(_exit)(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}

/* The parent leaves inside this call. In the child, resuming does nothing. */
HOOK int daemon(int keep_folder, int keep_streams)
{
    lifecycle_end(WIRE_EXITING);
    const int result = REAL(daemon)(keep_folder, keep_streams);
    lifecycle_resume();
    tracker_wake_child();
    lifecycle_restart_csv();
    return result;
}

/* Resuming is costly, and a program that searches PATH by itself fails many times before it succeeds. */
static void end_image(const char *name, bool by_search)
{
    if (!name || (by_search && !strchr(name, '/')) || os_call(SYS_faccessat, AT_FDCWD, (long)name, F_OK) != -ENOENT)
        lifecycle_end(WIRE_EXECUTING);
}

static struct exec_target begin_exec(const char *name, bool by_search, char *const environment[])
{
    const int saved = errno;
    const struct exec_target program = exec_target_inspect(name, by_search, environment);
    tracker_count_untracked_programs(program.is_out_of_reach);
    end_image(name, by_search);
    errno = saved;
    return program;
}

static int exec_failed(const struct exec_target *program, int result)
{
    tracker_count_untracked_programs(-program->is_out_of_reach);
    lifecycle_resume();
    return result;
}

/* On the stack, since a child of vfork must not allocate. */
#define ENVIRONMENT_OF(program) exec_target_environment(&(program), alloca(exec_target_room(&(program))))

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    const struct exec_target program = begin_exec(path, false, environment);
    char *const *passed = ENVIRONMENT_OF(program); /* cppcheck-suppress allocaCalled */
    return exec_failed(&program, REAL(execve)(path, arguments, passed));
}

int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags)
{
    if (!REAL(execveat)) {
        errno = ENOSYS;
        return -1;
    }
    const struct exec_target program = begin_exec(NULL, false, environment);
    char *const *passed = ENVIRONMENT_OF(program); /* cppcheck-suppress allocaCalled */
    return exec_failed(&program, REAL(execveat)(folder, path, arguments, passed, flags));
}

/* bionic's other ways call execve through its hook. Those of any other libc call it directly. */
#ifndef __BIONIC__

REAL_DECLARE(execvpe);
REAL_DECLARE(fexecve);

HOOK int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    const struct exec_target program = begin_exec(file, true, environment);
    char *const *passed = ENVIRONMENT_OF(program); /* cppcheck-suppress allocaCalled */
    return exec_failed(&program, REAL(execvpe)(file, arguments, passed));
}

HOOK int fexecve(int fd, char *const arguments[], char *const environment[])
{
    const struct exec_target program = begin_exec(NULL, false, environment);
    char *const *passed = ENVIRONMENT_OF(program); /* cppcheck-suppress allocaCalled */
    return exec_failed(&program, REAL(fexecve)(fd, arguments, passed));
}

#define DEFINE_SPAWN(function, by_search)                                                                       \
    REAL_DECLARE(function);                                                                                     \
    HOOK int function(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,                  \
                      const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])  \
    {                                                                                                           \
        const int saved = errno;                                                                                \
        const struct exec_target program = exec_target_inspect(name, by_search, environment);                   \
        errno = saved;                                                                                          \
        const int problem = REAL(function)(pid, name, actions, attributes, arguments, ENVIRONMENT_OF(program)); \
        tracker_count_untracked_programs(program.is_out_of_reach && !problem);                                  \
        return problem;                                                                                         \
    }

DEFINE_SPAWN(posix_spawn, false) /* cppcheck-suppress allocaCalled */
DEFINE_SPAWN(posix_spawnp, true) /* cppcheck-suppress allocaCalled */

HOOK int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

HOOK int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

typedef int exec_function(const char *path, char *const arguments[], char *const environment[]);

/* The list goes on the stack, since a child of vfork must not allocate. */
static int exec_list(exec_function *exec, const char *path, const char *first, va_list rest, bool has_environment)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    const size_t size = (count + 1) * sizeof(char *);
    char **arguments = alloca(size); /* cppcheck-suppress allocaCalled */
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                           \
    HOOK int name(const char *path, const char *first, ...)                     \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        const int result = exec_list(exec, path, first, rest, has_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)

#endif
