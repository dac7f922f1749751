#include "cli/run/streams.h"

#include "cli/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_SUFFIX ".log"

int streams_divide_input(struct error *error)
{
    const bool redirected = !isatty(STDIN_FILENO);
    const int input = redirected ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0) {
        error_set(error, "cannot give the program its input: %s; try --headless", strerror(errno));
        return -1;
    }
    /* Without a terminal to open, term_check has the words for it. */
    const int terminal = redirected ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    if (terminal >= 0) {
        dup2(terminal, STDIN_FILENO);
        close(terminal);
    }
    return input;
}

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
    return log->fd >= 0 ||
           error_set(error, "cannot write the log '%s': %s; name another with --log FILE", log->path, strerror(errno));
}

void log_file_close(struct log_file *log, bool writers_left)
{
    if (log->fd < 0)
        return;
    struct stat status;
    const bool empty = fstat(log->fd, &status) == 0 && status.st_size == 0;
    close(log->fd);
    if (log->temporary && empty && !writers_left)
        unlink(log->path);
    else if (log->temporary)
        message("the program's output %s %s", writers_left ? "goes to" : "is in", log->path);
}
