/* The ways out of a program image that run no destructor, hooked so that they leave no file behind. libc's functions
 * call one another directly, so each needs a hook of its own. */
#include "api/lifecycle.h"
#include "hook/next.h"
#include "tracker/tracker.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

HOOK int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags);

NEXT_DECLARE(_exit);
NEXT_DECLARE(daemon);
NEXT_DECLARE(execve);
NEXT_DECLARE(execveat);
NEXT_DECLARE(execvpe);
NEXT_DECLARE(fexecve);

HOOK void _exit(int status)
{
    lifecycle_end(WIRE_EXITING);
    NEXT(_exit)(status);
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
    const int result = NEXT(daemon)(keep_folder, keep_streams);
    lifecycle_resume();
    tracker_wake_child();
    lifecycle_restart_csv();
    return result;
}

/* Resuming is costly, and a program that searches PATH by itself fails many times before it succeeds. */
static void begin_exec(const char *path)
{
    const int saved = errno;
    if (!path || os_call(SYS_faccessat, AT_FDCWD, (long)path, F_OK) != -ENOENT)
        lifecycle_end(WIRE_EXECUTING);
    errno = saved;
}

/* The copy goes on the stack, since a child of vfork must not allocate. */
#define FOR_NEXT_PROGRAM(environment) \
    (seccomp_allows_files()           \
         ? (environment)              \
         : seccomp_extend_environment(alloca(seccomp_environment_size(environment) * sizeof(char *)), environment))

static int exec_failed(int result)
{
    lifecycle_resume();
    return result;
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    begin_exec(path);
    char *const *passed = FOR_NEXT_PROGRAM(environment); /* cppcheck-suppress allocaCalled */
    return exec_failed(NEXT(execve)(path, arguments, passed));
}

HOOK int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    begin_exec(strchr(file, '/') ? file : NULL);
    char *const *passed = FOR_NEXT_PROGRAM(environment); /* cppcheck-suppress allocaCalled */
    return exec_failed(NEXT(execvpe)(file, arguments, passed));
}

HOOK int fexecve(int fd, char *const arguments[], char *const environment[])
{
    begin_exec(NULL);
    char *const *passed = FOR_NEXT_PROGRAM(environment); /* cppcheck-suppress allocaCalled */
    return exec_failed(NEXT(fexecve)(fd, arguments, passed));
}

int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags)
{
    if (!NEXT(execveat)) {
        errno = ENOSYS;
        return -1;
    }
    begin_exec(NULL);
    char *const *passed = FOR_NEXT_PROGRAM(environment); /* cppcheck-suppress allocaCalled */
    return exec_failed(NEXT(execveat)(folder, path, arguments, passed, flags));
}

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
