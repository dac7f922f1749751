#include "cli/run/launch/log_file.h"

#include "base/text.h"
#include "cli/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_SUFFIX ".log"

enum { TAIL_LINES = 5, TAIL_SIZE = 2048 };

bool log_file_open(struct log_file *log, const char *path, struct error *error)
{
    log->temporary = !path;
    if (path) {
        snprintf(log->path, sizeof log->path, "%s", path);
        log->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    } else {
        const char *folder = getenv("TMPDIR");
        snprintf(log->path, sizeof log->path, "%s/llmtop-XXXXXX" LOG_SUFFIX, folder && *folder ? folder : "/tmp");
        log->fd = mkostemps(log->path, sizeof LOG_SUFFIX - 1, O_APPEND | O_CLOEXEC);
    }
    log->start = log->fd >= 0 ? lseek(log->fd, 0, SEEK_END) : 0;
    return log->fd >= 0 ||
           error_set(error, "cannot write the log '%s': %s; name another with --log FILE", log->path, strerror(errno));
}

/* The end of what this run wrote, without its last newlines. A pipe or a device has none. */
static size_t read_tail(const struct log_file *log, char tail[TAIL_SIZE])
{
    struct stat status;
    if (fstat(log->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    const int fd = open(log->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return 0;
    const off_t from = status.st_size - log->start > TAIL_SIZE ? status.st_size - TAIL_SIZE : log->start;
    ssize_t size = pread(fd, tail, TAIL_SIZE, from);
    close(fd);
    while (size > 0 && tail[size - 1] == '\n')
        size--;
    return size > 0 ? (size_t)size : 0;
}

void log_file_print_tail(const struct log_file *log)
{
    char tail[TAIL_SIZE], safe[TEXT_ESCAPED_SIZE(TAIL_SIZE)];
    const size_t size = read_tail(log, tail);
    size_t at = size;
    for (int lines = 0; at > 0; at--)
        if (tail[at - 1] == '\n' && ++lines == TAIL_LINES)
            break;
    if (size > 0)
        message("its output ended with:");
    while (at < size) {
        const char *end = memchr(tail + at, '\n', size - at);
        const size_t length = end ? (size_t)(end - tail) - at : size - at;
        text_escape(safe, sizeof safe, tail + at, length);
        fprintf(stderr, "    %s\n", safe);
        at += length + 1;
    }
}

void log_file_close(struct log_file *log, bool writers_left)
{
    if (log->fd < 0)
        return;
    struct stat status;
    const bool empty = fstat(log->fd, &status) == 0 && status.st_size == 0;
    close(log->fd);
    log->fd = -1;
    if (log->temporary && empty && !writers_left)
        unlink(log->path);
    else if (log->temporary)
        message("the program's output %s %s", writers_left ? "goes to" : "is in", log->path);
}
