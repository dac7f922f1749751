#include "proc/process_name.h"

#include "proc/procfs.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define APP_PROCESS "app_process"
#define NICE_NAME "--nice-name="

enum { LONGEST_COMM = 15 };

static const char *last_component(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Returns the length of the text, which gets a terminator. */
static size_t read_text(const char *proc, const char *file, char *text, size_t size)
{
    const int fd = procfs_descriptor(proc, file);
    const ssize_t length = fd >= 0 ? read(fd, text, size - 1) : 0;
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0 ? (size_t)length : 0;
}

static bool runs_app_process(const char *proc)
{
    char link[PROCFS_PATH_SIZE], program[PROCFS_PATH_SIZE] = "";
    snprintf(link, sizeof link, "%s/exe", proc);
    return readlink(link, program, sizeof program - 1) > 0 &&
           strncmp(last_component(program), APP_PROCESS, strlen(APP_PROCESS)) == 0;
}

/* Android keeps the end of a long name, where Linux keeps its start. This needs no right to follow `exe`. */
static bool is_tail_of(const char *comm, const char *title)
{
    return strlen(comm) == LONGEST_COMM && strlen(title) > LONGEST_COMM && !strchr(title, '/') &&
           strcmp(title + strlen(title) - LONGEST_COMM, comm) == 0;
}

/* The runtime soon writes the package over its arguments. */
static const char *package_in(const char *arguments, size_t length)
{
    for (const char *argument = arguments; argument < arguments + length; argument += strlen(argument) + 1)
        if (strncmp(argument, NICE_NAME, strlen(NICE_NAME)) == 0)
            return argument + strlen(NICE_NAME);
    return last_component(arguments);
}

void process_name_read(const char *proc, char name[PROCESS_NAME_SIZE])
{
    char comm[64], arguments[4096];
    if (read_text(proc, "comm", comm, sizeof comm) == 0)
        return;
    comm[strcspn(comm, "\n")] = '\0';
    const size_t length = read_text(proc, "cmdline", arguments, sizeof arguments);
    const char *package = runs_app_process(proc) || is_tail_of(comm, arguments) ? package_in(arguments, length) : "";
    const char *chosen = *package ? package : comm;
    text_escape(name, PROCESS_NAME_SIZE, chosen, strlen(chosen));
}
