#include "assets/logs/event_log.h"

#include "assets/logs/logged.h"
#include "base/same_file.h"
#include "base/xalloc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_LOG (INT64_C(4) << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CHUNK_SIZE = 64 << 10, LONGEST_LINE = 1 << 20 };

bool event_log_recognises(const uint8_t *first_bytes, size_t size)
{
    enum { ENOUGH = 1024 };
    char room[TEXT_DECODED_SIZE(ENOUGH)], text[sizeof room + 1];
    const struct decoded_text start =
        text_decode(&(struct text_decoder){0}, first_bytes, size < ENOUGH ? size : ENOUGH, room);
    size_t length = 0;
    for (size_t i = 0; i < start.length; i++)
        if (!strchr(" \t", start.text[i]))
            text[length++] = start.text[i];
    text[length] = '\0';
    return strstr(text, "\"asset\":") || strncmp(text + strspn(text, "\r\n"), "{\"", 2) == 0;
}

enum line_result { LINE_BLANK, LINE_GOOD, LINE_BAD };

static enum line_result take_pending(const struct event_log *file, struct demand_store *store, struct error *cause)
{
    const char *text = file->pending;
    const size_t length = file->reading.pending_size;
    if (length > LONGEST_LINE) {
        error_set(cause, "the line is longer than 1 MiB; write one event on each line");
        return LINE_BAD;
    }
    /* Logs that were joined with cat have a mark in the middle. */
    const size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    while (start < length && (text[start] == ' ' || text[start] == '\t' || text[start] == '\0'))
        start++;
    if (start == length)
        return LINE_BLANK;
    if (memchr(text + start, '\0', length - start)) {
        error_set(cause, "the line holds zero bytes; " TEXT_ENCODING_ADVICE);
        return LINE_BAD;
    }
    struct log_line line;
    if (!log_line_parse(&line, text + start, length - start, cause))
        return LINE_BAD;
    logged_add(store, &line);
    return LINE_GOOD;
}

static void end_line(struct event_log *file, struct demand_store *store)
{
    struct log_reading *reading = &file->reading;
    struct error cause;
    const enum line_result result = take_pending(file, store, &cause);
    reading->lines++;
    reading->pending_size = 0;
    reading->good_lines += result == LINE_GOOD;
    if (result != LINE_BAD)
        return;
    if (reading->bad_lines < LOG_REPORTED_LINES)
        error_set(&reading->reported[reading->bad_lines], "%s:%zu: %s", file->name, reading->lines, cause.text);
    else if (reading->bad_lines < LOG_REPORTED_LINES + LOG_NUMBERED_LINES)
        reading->further[reading->bad_lines - LOG_REPORTED_LINES] = reading->lines;
    reading->bad_lines++;
}

/* A last line with no end may be whole. When its end comes it is taken again, which changes nothing. */
static void try_last_line(struct event_log *file, struct demand_store *store)
{
    struct log_reading *reading = &file->reading;
    struct error cause;
    const enum line_result result = take_pending(file, store, &cause);
    reading->good_lines += result == LINE_GOOD;
    reading->unfinished.text[0] = '\0';
    if (result == LINE_BAD)
        error_set(&reading->unfinished, "%s:%zu: the last line is still being written, or bad: %s", file->name,
                  reading->lines + 1, cause.text);
}

static void add_to_pending(struct event_log *file, const char *text, size_t length)
{
    const size_t before = file->reading.pending_size;
    if (length == 0 || before > LONGEST_LINE)
        return;
    XRESERVE(file->pending, file->pending_capacity, before + length);
    memcpy(file->pending + before, text, length);
    file->reading.pending_size += length;
}

static void split_lines(struct event_log *file, const char *text, size_t length, struct demand_store *store)
{
    struct log_reading *reading = &file->reading;
    size_t start = 0;
    for (size_t at = 0; at < length; at++) {
        if (text[at] == '\r' || (text[at] == '\n' && !reading->after_return)) {
            add_to_pending(file, text + start, at - start);
            end_line(file, store);
        }
        reading->after_return = text[at] == '\r';
        if (text[at] == '\r' || text[at] == '\n')
            start = at + 1;
    }
    add_to_pending(file, text + start, length - start);
}

/* Stops near `end`, so that a busy writer cannot keep it reading. */
static bool read_up_to(struct event_log *file, int64_t end, struct demand_store *store,
                       void (*progress)(const char *, double), struct error *error)
{
    struct log_reading *reading = &file->reading;
    uint8_t chunk[CHUNK_SIZE];
    char room[TEXT_DECODED_SIZE(CHUNK_SIZE)];
    for (size_t held = 0; reading->offset < end;) { /* `held` bytes in the chunk are not decoded yet */
        if (progress && !file->is_pipe)
            progress(file->name, (double)reading->offset / (double)end);
        const ssize_t got = TEMP_FAILURE_RETRY(
            file->is_pipe ? read(file->fd, chunk + held, CHUNK_SIZE - held)
                          : pread(file->fd, chunk + held, CHUNK_SIZE - held, reading->offset + (int64_t)held));
        if (got < 0)
            return error_set(error, "cannot read %s: %s", file->name, strerror(errno));
        if (got == 0)
            break;
        held += (size_t)got;
        const struct decoded_text piece = text_decode(&reading->decoder, chunk, held, room);
        split_lines(file, piece.text, piece.length, store);
        reading->offset += (int64_t)piece.bytes_used;
        held -= piece.bytes_used;
        memmove(chunk, chunk + piece.bytes_used, held);
    }
    try_last_line(file, store);
    return true;
}

static bool check_size(const struct event_log *file, const struct stat *status, struct error *error)
{
    return status->st_size <= LARGEST_LOG ||
           error_set(error, "%s is larger than 4 GiB; keep its end with 'tail -c 1G'", file->name);
}

static bool read_first(struct event_log *file, struct demand_store *store, void (*progress)(const char *, double),
                       struct error *error)
{
    const struct log_reading *reading = &file->reading;
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return error_set(error, "cannot read %s: %s", file->name, strerror(errno));
    file->is_pipe = S_ISFIFO(status.st_mode);
    if (!file->is_pipe && !S_ISREG(status.st_mode))
        return error_set(error, "%s is not a file or a pipe; name an asset event log", file->name);
    if (!check_size(file, &status, error) ||
        !read_up_to(file, file->is_pipe ? LARGEST_LOG : status.st_size, store, progress, error))
        return false;
    return reading->good_lines > 0 || reading->bad_lines == 0 ||
           error_set(error, "no line is an asset event: %s", reading->reported[0].text);
}

bool event_log_open(struct event_log *file, int fd, const char *path, struct demand_store *store,
                    void (*progress)(const char *path, double fraction), struct error *error)
{
    *file = (struct event_log){.fd = fd, .path = xcopy_text(path)};
    text_escape(file->name, sizeof file->name, path, strlen(path));
    if (read_first(file, store, progress, error))
        return true;
    event_log_close(file);
    return false;
}

void event_log_close(struct event_log *file)
{
    close(file->fd);
    free(file->path);
    mem_free(file->pending);
}

/* A log that was rotated has been read to its end by now. */
static bool move_to_successor(struct event_log *file)
{
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || is_open_on(file->fd, &status))
        return false;
    const int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    close(file->fd);
    file->fd = fd;
    file->reading = (struct log_reading){0};
    return true;
}

static bool read_more(struct event_log *file, struct demand_store *store)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0 || status.st_size == file->reading.offset)
        return false;
    if (status.st_size < file->reading.offset)
        file->reading = (struct log_reading){0};
    file->problem.text[0] = '\0';
    if (check_size(file, &status, &file->problem))
        read_up_to(file, status.st_size, store, NULL, &file->problem);
    return true;
}

bool event_log_update(struct event_log *file, struct demand_store *store)
{
    if (file->is_pipe)
        return false;
    const bool grew = read_more(file, store);
    if (!move_to_successor(file))
        return grew;
    read_more(file, store);
    return true;
}

static struct text list_further_lines(const struct event_log *file)
{
    const size_t count = file->reading.bad_lines - LOG_REPORTED_LINES;
    struct text list = text_format("%s: also bad %s", file->name, count > 1 ? "are lines" : "is line");
    for (size_t i = 0; i < count && i < LOG_NUMBERED_LINES; i++)
        text_append(&list, "%s %zu", i > 0 ? "," : "", file->reading.further[i]);
    if (count > LOG_NUMBERED_LINES)
        text_append(&list, " and %zu more", count - LOG_NUMBERED_LINES);
    return list;
}

size_t event_log_warnings(const struct event_log *file, struct error warnings[EVENT_LOG_MAX_WARNINGS])
{
    const struct log_reading *reading = &file->reading;
    size_t count = 0;
    for (; count < reading->bad_lines && count < LOG_REPORTED_LINES; count++)
        warnings[count] = reading->reported[count];
    if (reading->bad_lines > LOG_REPORTED_LINES)
        error_set(&warnings[count++], "%s", list_further_lines(file).text);
    if (*reading->unfinished.text)
        warnings[count++] = reading->unfinished;
    if (*file->problem.text)
        warnings[count++] = file->problem;
    return count;
}
