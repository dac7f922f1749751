#include "console/log.h"

#include "base/text.h"
#include "base/xalloc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TAIL_SIZE = 256 << 10, LONGEST_LINE = 4096, TAB_WIDTH = 8, ESCAPE = 0x1b };

void log_poll(struct log *log)
{
    struct stat status;
    if (log->path && stat(log->path, &status) == 0)
        log->size = status.st_size;
}

bool log_has_news(const struct log *log)
{
    return log->size != log->seen;
}

/* Returns the byte after the escape sequence at `at`. */
static const char *skip_sequence(const char *at, const char *end)
{
    if (++at == end)
        return end;
    if (*at == ']') { /* a title or a link, up to BEL or the next sequence */
        while (at < end && *at != '\a' && *at != ESCAPE)
            at++;
        return at + (at < end && *at == '\a');
    }
    const char last_parameter = *at == '[' ? '?' : '/';
    at += *at == '[';
    while (at < end && *at >= ' ' && *at <= last_parameter)
        at++;
    return at + (at < end);
}

static void add_line(struct page *page, const char *at, const char *end)
{
    char plain[LONGEST_LINE + TAB_WIDTH], safe[TEXT_ESCAPED_SIZE(sizeof plain)];
    while (end > at && end[-1] == '\r')
        end--;
    do {
        size_t used = 0;
        while (at < end && used < LONGEST_LINE) {
            if (*at == ESCAPE) {
                at = skip_sequence(at, end);
                continue;
            }
            if (*at == '\r') { /* a progress line, written over itself */
                used = 0;
            } else if (*at == '\t') {
                memset(plain + used, ' ', TAB_WIDTH);
                used += TAB_WIDTH - used % TAB_WIDTH;
            } else {
                plain[used++] = *at;
            }
            at++;
        }
        text_escape(safe, sizeof safe, plain, used);
        page_add(page, STYLE_PLAIN, safe);
    } while (at < end);
}

static void add_lines(struct page *page, const char *at, const char *end)
{
    while (at < end) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        add_line(page, at, newline ? newline : end);
        at = newline ? newline + 1 : end;
    }
}

void log_read(struct log *log, struct page *page)
{
    log_poll(log);
    log->seen = log->size;
    const int64_t skipped = log->size > TAIL_SIZE ? log->size - TAIL_SIZE : 0;
    char *tail = xresize(NULL, TAIL_SIZE);
    const int fd = open(log->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t size = fd >= 0 ? pread(fd, tail, (size_t)(log->size - skipped), skipped) : -1;

    if (size < 0) {
        page_add(page, STYLE_BAD, text_format("cannot read %s: %s", log->path, strerror(errno)).text);
    } else if (size == 0) {
        page_add(page, STYLE_FAINT, "The program has printed nothing so far.");
    } else {
        const char *newline = skipped ? memchr(tail, '\n', (size_t)size - 1) : NULL;
        if (skipped)
            page_add(page, STYLE_FAINT, text_format("(earlier output is in %s)", log->path).text);
        add_lines(page, newline ? newline + 1 : tail, tail + size);
    }
    if (fd >= 0)
        close(fd);
    free(tail);
}
