#include "assets/logs/event_log.h"

#include "assets/logs/logged.h"
#include "base/mem.h"
#include "base/same_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_LOG (INT64_C(4) << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CHUNK_SIZE = 64 << 10, LONGEST_LINE = 1 << 20 };

bool event_log_recognises(const uint8_t *first_bytes, size_t size)
{
    /* Without its zeros and marks, UTF-16 reads as ASCII does. */
    char text[1024];
    size_t length = 0;
    for (size_t i = 0; i < size && length + 1 < sizeof text; i++)
        if (first_bytes[i] != 0 && first_bytes[i] < 0x80 && !strchr(" \t", first_bytes[i]))
            text[length++] = (char)first_bytes[i];
    text[length] = '\0';
    return strstr(text, "\"asset\":") || strncmp(text + strspn(text, "\r\n"), "{\"", 2) == 0;
}

static bool out_of_memory(const struct event_log *file, struct error *error)
{
    return error_set(error, "cannot read %s: out of memory", file->name);
}

enum line_result { LINE_BLANK, LINE_GOOD, LINE_BAD, LINE_NO_MEMORY };

static enum line_result take_text(const char *text, size_t length, struct demand_store *store, struct error *cause)
{
    /* Logs that were joined with cat have a mark in the middle. */
    const size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    while (start < length && (text[start] == ' ' || text[start] == '\t' || text[start] == '\0'))
        start++;
    if (start == length)
        return LINE_BLANK;
    struct log_line line;
    if (!log_line_parse(&line, text + start, length - start, cause))
        return LINE_BAD;
    logged_add(store, &line);
    return LINE_GOOD;
}

static enum line_result take_pending(const struct event_log *file, struct demand_store *store, struct error *cause)
{
    const struct log_reading *reading = &file->reading;
    if (reading->pending_size > LONGEST_LINE) {
        error_set(cause, "the line is longer than 1 MiB; write one event on each line");
        return LINE_BAD;
    }
    if (reading->encoding == TEXT_UTF8)
        return take_text((const char *)file->pending, reading->pending_size, store, cause);
    char *text = mem_resize(NULL, reading->pending_size / 2 * 3 + 1);
    if (!text)
        return LINE_NO_MEMORY;
    const char *end = text_from_utf16(text, file->pending, reading->pending_size, reading->encoding == TEXT_UTF16_BIG);
    const enum line_result result = take_text(text, (size_t)(end - text), store, cause);
    mem_free(text);
    return result;
}

static bool end_line(struct event_log *file, struct demand_store *store)
{
    struct log_reading *reading = &file->reading;
    struct error cause;
    const enum line_result result = take_pending(file, store, &cause);
    reading->lines++;
    reading->pending_size = 0;
    reading->good_lines += result == LINE_GOOD;
    if (result != LINE_BAD)
        return result != LINE_NO_MEMORY;
    if (reading->bad_lines < LOG_TOLD_LINES)
        error_set(&reading->told[reading->bad_lines], "%s:%zu: %s", file->name, reading->lines, cause.text);
    else if (reading->bad_lines < LOG_TOLD_LINES + LOG_NUMBERED_LINES)
        reading->further[reading->bad_lines - LOG_TOLD_LINES] = reading->lines;
    reading->bad_lines++;
    return true;
}

/* A last line with no end may be whole. When its end comes it is taken again, which changes nothing. */
static bool try_last_line(struct event_log *file, struct demand_store *store)
{
    struct log_reading *reading = &file->reading;
    struct error cause;
    const enum line_result result = take_pending(file, store, &cause);
    reading->good_lines += result == LINE_GOOD;
    reading->unfinished.text[0] = '\0';
    if (result == LINE_BAD)
        error_set(&reading->unfinished, "%s:%zu: the last line is still being written, or bad: %s", file->name,
                  reading->lines + 1, cause.text);
    return result != LINE_NO_MEMORY;
}

static bool keep(struct event_log *file, const uint8_t *bytes, size_t size)
{
    const size_t before = file->reading.pending_size;
    if (size == 0 || before > LONGEST_LINE)
        return true;
    if (!MEM_RESERVE(file->pending, file->pending_capacity, before + size))
        return false;
    memcpy(file->pending + before, bytes, size);
    file->reading.pending_size += size;
    return true;
}

/* `size` is whole characters. */
static bool split(struct event_log *file, const uint8_t *bytes, size_t size, struct demand_store *store)
{
    struct log_reading *reading = &file->reading;
    const size_t width = reading->encoding == TEXT_UTF8 ? 1 : 2, low = reading->encoding == TEXT_UTF16_BIG;
    size_t start = 0;
    for (size_t at = 0; at < size; at += width) {
        const uint8_t code = width == 1 || bytes[at + !low] == 0 ? bytes[at + low] : 0;
        const bool is_end = code == '\r' || (code == '\n' && !reading->after_return);
        reading->after_return = code == '\r';
        if (is_end && !(keep(file, bytes + start, at - start) && end_line(file, store)))
            return false;
        if (code == '\r' || code == '\n')
            start = at + width;
    }
    return keep(file, bytes + start, size - start);
}

/* Fills the chunk unless the file ends first. */
static ssize_t read_chunk(const struct event_log *file, uint8_t *chunk)
{
    ssize_t size = 0;
    while (size < CHUNK_SIZE) {
        const size_t room = (size_t)(CHUNK_SIZE - size);
        const ssize_t got = file->is_pipe ? read(file->fd, chunk + size, room)
                                          : pread(file->fd, chunk + size, room, file->reading.offset + size);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0 ? size : got;
        size += got > 0 ? got : 0;
    }
    return size;
}

/* Stops near `end`, so that a busy writer cannot keep it reading. */
static bool read_up_to(struct event_log *file, int64_t end, struct demand_store *store,
                       void (*progress)(const char *, double), struct error *error)
{
    struct log_reading *reading = &file->reading;
    uint8_t chunk[CHUNK_SIZE];
    while (reading->offset < end) {
        if (progress && !file->is_pipe)
            progress(file->name, (double)reading->offset / (double)end);
        ssize_t size = read_chunk(file, chunk);
        if (size < 0)
            return error_set(error, "cannot read %s: %s", file->name, strerror(errno));
        if (reading->offset == 0 && size >= 2)
            reading->encoding = text_encoding_of(chunk, 2);
        if (reading->encoding != TEXT_UTF8 || (reading->offset == 0 && size == 1))
            size -= size % 2;
        if (size == 0)
            break;
        reading->offset += size;
        if (!split(file, chunk, (size_t)size, store))
            return out_of_memory(file, error);
    }
    return try_last_line(file, store) || out_of_memory(file, error);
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
           error_set(error, "no line is an asset event: %s", reading->told[0].text);
}

bool event_log_open(struct event_log *file, int fd, const char *path, struct demand_store *store,
                    void (*progress)(const char *path, double fraction), struct error *error)
{
    *file = (struct event_log){.fd = fd, .path = strdup(path)};
    text_escape(file->name, sizeof file->name, path, strlen(path));
    if (file->path ? read_first(file, store, progress, error) : out_of_memory(file, error))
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

static void list_further_lines(const struct event_log *file, struct error *warning)
{
    const size_t count = file->reading.bad_lines - LOG_TOLD_LINES;
    error_set(warning, "%s: also bad", file->name);
    for (size_t i = 0; i < count && i <= LOG_NUMBERED_LINES; i++) {
        const struct error before = *warning;
        if (i < LOG_NUMBERED_LINES)
            error_set(warning, "%s%s %zu", before.text,
                      i > 0       ? ","
                      : count > 1 ? " are lines"
                                  : " is line",
                      file->reading.further[i]);
        else
            error_set(warning, "%s and %zu more", before.text, count - i);
    }
}

size_t event_log_warnings(const struct event_log *file, struct error warnings[EVENT_LOG_MAX_WARNINGS])
{
    const struct log_reading *reading = &file->reading;
    size_t count = 0;
    for (; count < reading->bad_lines && count < LOG_TOLD_LINES; count++)
        warnings[count] = reading->told[count];
    if (reading->bad_lines > LOG_TOLD_LINES)
        list_further_lines(file, &warnings[count++]);
    if (*reading->unfinished.text)
        warnings[count++] = reading->unfinished;
    if (*file->problem.text)
        warnings[count++] = file->problem;
    return count;
}
