#include "cli/run/launch/preload_check.h"

#include "base/executable.h"
#include "cli/run/launch/library.h"
#include "cli/run/launch/program.h"
#include "proc/procfs.h"
#include "wire/folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define OFF_SWITCH "-NOLLM"
#define BLANKS " \t\r\n"

/* As deep as the kernel follows interpreters, and as much as it reads of their line. */
enum { MOST_INTERPRETERS = 4, HEAD_SIZE = 256 };

static const char *privilege_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "is setgid";
    return getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0 ? "has file capabilities" : NULL;
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* Leaves the head empty when the file cannot be read. */
static enum executable_kind read_head(const char *path, char head[HEAD_SIZE + 1])
{
    memset(head, 0, HEAD_SIZE + 1);
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return EXECUTABLE_NOT_ELF;
    const enum executable_kind kind =
        read(fd, head, HEAD_SIZE) > 0 ? executable_kind(path, fd, read_at) : EXECUTABLE_NOT_ELF;
    close(fd);
    return kind;
}

bool preload_check_find(const char *name, struct error *cause)
{
    char path[PATH_MAX];
    if (!program_locate(name, X_OK, path))
        return false;
    char head[HEAD_SIZE + 1];
    enum executable_kind kind = read_head(path, head);
    for (int depth = 0; depth < MOST_INTERPRETERS && strncmp(head, "#!", 2) == 0; depth++) {
        const char *interpreter = head + 2 + strspn(head + 2, " \t");
        snprintf(path, sizeof path, "%.*s", (int)strcspn(interpreter, " \t\n"), interpreter);
        kind = read_head(path, head);
    }

    const char *privilege = privilege_of(path);
    if (privilege)
        error_set(cause, "'%s' %s, so the loader ignores LD_PRELOAD; run a plain copy of it", path, privilege);
    else if (kind == EXECUTABLE_FOREIGN)
        error_set(cause, "'%s' is built for another architecture; set $LLM_LIBRARY to a libllm built for it", path);
    else if (kind == EXECUTABLE_STATIC)
        error_set(cause, "'%s' is statically linked, so nothing can be preloaded; link it dynamically", path);
    else
        return false;
    return true;
}

static bool has_off_switch(const char *options)
{
    for (const char *at = options; *at; at += strspn(at, BLANKS)) {
        const size_t length = strcspn(at, BLANKS);
        if (length == strlen(OFF_SWITCH) && strncasecmp(at, OFF_SWITCH, length) == 0)
            return true;
        at += length;
    }
    return false;
}

bool preload_check_find_switch(char *const *words, struct error *cause)
{
    const char *options = getenv("LLM_OPTIONS");
    const char *place = options && has_off_switch(options) ? "$LLM_OPTIONS" : NULL;
    for (size_t i = 1; words[i]; i++)
        if (has_off_switch(words[i]))
            place = "the program's arguments";
    if (place)
        error_set(cause, OFF_SWITCH " in %s switches the tracker off; take it out", place);
    return place != NULL;
}

/* What a process's environment or arguments hold for the tracker. */
struct settings {
    size_t count;
    bool preloaded, switched_off, sandboxed;
    uint64_t run;
};

static const char *value_in(const char *entry, const char *start)
{
    return strncmp(entry, start, strlen(start)) == 0 ? entry + strlen(start) : "";
}

static bool read_settings(const char *proc, const char *name, struct settings *settings)
{
    const int fd = procfs_descriptor(proc, name);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file)
        return false;
    char *entry = NULL;
    for (size_t size = 0; getdelim(&entry, &size, '\0', file) > 0; settings->count++) {
        settings->preloaded |= strstr(value_in(entry, "LD_PRELOAD="), LIBRARY_STEM) != NULL;
        settings->switched_off |= strcasecmp(entry, OFF_SWITCH) == 0 || has_off_switch(value_in(entry, "LLM_OPTIONS="));
        settings->sandboxed |= *value_in(entry, "LLM_SANDBOXED=") != '\0';
        settings->run |= strtoull(value_in(entry, WIRE_RUN_VARIABLE "="), NULL, 16);
    }
    free(entry);
    fclose(file);
    return true;
}

/* In the middle of an exec a process has no arguments, and no environment yet. */
static bool find_in_settings(const char *proc, uint64_t run, struct error *cause)
{
    struct settings arguments = {0}, environment = {0};
    if (!read_settings(proc, "cmdline", &arguments) || arguments.count == 0 ||
        !read_settings(proc, "environ", &environment))
        return false;
    if (!environment.preloaded || environment.run == 0)
        error_set(cause, "its environment lacks LD_PRELOAD or " WIRE_RUN_VARIABLE "; have its parent pass both on");
    else if (environment.run != run)
        error_set(cause, "it belongs to another 'llmtop run'; start it without that");
    else if (environment.sandboxed)
        error_set(cause, "its seccomp filter forbids making a segment; run it without its sandbox");
    else if (arguments.switched_off || environment.switched_off)
        error_set(cause, OFF_SWITCH " switches the tracker off; take it out");
    else
        return false;
    return true;
}

bool preload_check_find_in_process(const char *proc, uint64_t run, struct error *cause)
{
    char link[PROCFS_PATH_SIZE], path[PATH_MAX];
    snprintf(link, sizeof link, "%s/exe", proc);
    return (realpath(link, path) && preload_check_find(path, cause)) || find_in_settings(proc, run, cause);
}
