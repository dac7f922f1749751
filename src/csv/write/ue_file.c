#include "csv/write/ue_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Up to here a new column rewrites the file. Past it the header gets spare room, which at least doubles each time,
     * so the file is copied a few times at most however the columns arrive. */
    SMALL_FILE_CELLS = 256 << 10,
    SPARE_HEADER_ROOM = 16 << 10,
    CHUNK_SIZE = 32 << 10,
};

/* The engine's users split lines at commas, and their spreadsheets at semicolons too, so nothing is ever quoted. */
static void add_names(struct ue_file *file, size_t first, size_t end)
{
    for (size_t column = first; column < end; column++) {
        csv_add_name(&file->out, name_map_name(&file->columns, column), ",;\"");
        buffer_add_text(&file->out, ",");
    }
}

/* What printf("%.2f,") gives in the C locale, with a tie going to the even digit, but never "-0.00". */
static void add_mebibytes(struct buffer *out, int64_t bytes)
{
    const uint64_t mebibyte = 1 << 20;
    const uint64_t magnitude = bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
    const uint64_t fraction = magnitude % mebibyte * 100;
    uint64_t hundredths = magnitude / mebibyte * 100 + fraction / mebibyte;
    hundredths += fraction % mebibyte + hundredths % 2 > mebibyte / 2;

    char text[24];
    char *const end = text + sizeof text, *at = end;
    *--at = ',';
    uint64_t rest = hundredths;
    for (int place = 0; place < 3 || rest > 0; place++, rest /= 10) {
        if (place == 2)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (bytes < 0 && hundredths > 0)
        *--at = '-';
    buffer_add(out, at, (size_t)(end - at));
}

/* No descriptor is kept, so each use makes sure that the name still means the file as it was left. */
static int reopen(const struct ue_file *file, int *fd)
{
    *fd = open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (*fd < 0)
        return errno == ENOENT ? ESTALE : errno;
    struct stat status;
    if (fstat(*fd, &status) == 0 && status.st_size == file->size)
        return 0;
    close(*fd);
    return ESTALE;
}

static int flush(struct ue_file *file, int fd, size_t threshold)
{
    if (file->out.size < threshold && !file->out.failed)
        return 0;
    const int code = file_append(fd, &file->out);
    buffer_clear(&file->out);
    return code;
}

static void add_empty_row(struct ue_file *file, size_t column_count)
{
    buffer_repeat(&file->out, ",", column_count);
    buffer_add_text(&file->out, "\n");
}

static int write_empty_rows(struct ue_file *file, int to, size_t column_count, int64_t row_count)
{
    int code = 0;
    for (int64_t row = 0; row < row_count && code == 0; row++) {
        add_empty_row(file, column_count);
        code = flush(file, to, CHUNK_SIZE);
    }
    return code;
}

/* A row that is copied a piece at a time. */
struct row_copy {
    size_t cells, length;
};

/* A new column was zero until now, but a row with no value at all is a snapshot when the group was unavailable. */
static int copy_chunk(struct ue_file *file, int to, size_t column_count, struct row_copy *row, size_t size)
{
    const char *start = file->in.bytes, *const end = start + size;
    for (const char *at = start; at < end; at++) {
        if (*at != '\n') {
            row->cells += *at == ',';
            row->length++;
            continue;
        }
        if (row->cells > column_count)
            return ESTALE;
        buffer_add(&file->out, start, (size_t)(at - start));
        buffer_repeat(&file->out, row->length == row->cells ? "," : "0.00,", column_count - row->cells);
        start = at;
        *row = (struct row_copy){0};
        const int code = flush(file, to, CHUNK_SIZE);
        if (code != 0)
            return code;
    }
    buffer_add(&file->out, start, (size_t)(end - start));
    return 0;
}

static int copy_rows(struct ue_file *file, int to, size_t column_count)
{
    buffer_clear(&file->in);
    if (!buffer_extend(&file->in, CHUNK_SIZE))
        return ENOMEM;
    int from, code = reopen(file, &from);
    if (code != 0)
        return code;
    struct row_copy row = {0};
    for (int64_t offset = (int64_t)file->header_room + 1; offset < file->size && code == 0;) {
        const ssize_t size = pread(from, file->in.bytes, CHUNK_SIZE, offset);
        if (size < 0 && errno == EINTR)
            continue;
        if (size > 0)
            code = copy_chunk(file, to, column_count, &row, (size_t)size);
        else
            code = size < 0 ? errno : ESTALE;
        offset += size;
    }
    close(from);
    return code;
}

/* Writes the file anew beside the old one, if any, and then puts it in its place. */
static int rewrite(struct ue_file *file, size_t column_count, int64_t row_count, bool spare_room)
{
    snprintf(file->temporary, sizeof file->temporary, "%s.tmp", file->path);
    struct temp_file temp;
    int code = temp_file_open(&temp, file->folder, file->exists ? file->temporary : file->path);
    if (code != 0)
        return code;

    buffer_clear(&file->out);
    add_names(file, 0, column_count);
    const size_t header_size = file->out.size, padding = spare_room ? header_size + SPARE_HEADER_ROOM : 0;
    buffer_repeat(&file->out, " ", padding);
    buffer_add_text(&file->out, "\n");
    code = file->exists ? copy_rows(file, temp.fd, column_count)
                        : write_empty_rows(file, temp.fd, column_count, row_count);
    if (code == 0)
        code = flush(file, temp.fd, 0);
    struct stat status = {0};
    if (code == 0 && fstat(temp.fd, &status) != 0)
        code = errno;
    code = temp_file_close(&temp, code);
    if (code == 0 && file->exists && rename(file->temporary, file->path) != 0) {
        code = errno;
        unlink(file->temporary);
    }
    if (code != 0)
        return code;

    file->exists = true;
    file->uneven = spare_room;
    file->column_count = column_count;
    file->row_count = row_count;
    file->size = status.st_size;
    file->header_size = header_size;
    file->header_room = header_size + padding;
    return 0;
}

/* Writes the names in `out` over the start of the header's padding. */
static int grow_header(struct ue_file *file)
{
    int fd, code = reopen(file, &fd);
    if (code != 0)
        return code;
    code = file_overwrite(fd, (int64_t)file->header_size, &file->out);
    close(fd);
    if (code == 0) {
        file->header_size += file->out.size;
        file->column_count = file->columns.count;
    }
    return code;
}

int ue_file_fit_header(struct ue_file *file, int64_t rows_missed)
{
    const size_t wanted = file->columns.count;
    if (wanted == file->column_count)
        return 0;
    if (!file->exists)
        return rewrite(file, wanted, rows_missed, false);

    buffer_clear(&file->out);
    add_names(file, file->column_count, wanted);
    if (file->header_size + file->out.size <= file->header_room)
        return grow_header(file);
    return rewrite(file, wanted, file->row_count, file->row_count * (int64_t)wanted > SMALL_FILE_CELLS);
}

/* Appends so many rows from `out`. */
static int append_rows(struct ue_file *file, int64_t count)
{
    int fd, code = reopen(file, &fd);
    if (code != 0)
        return code;
    code = file_append(fd, &file->out);
    if (close(fd) != 0 && code == 0)
        code = errno;
    if (code == 0) {
        file->size += (int64_t)file->out.size;
        file->row_count += count;
    }
    return code;
}

int ue_file_add_row(struct ue_file *file, const int64_t *bytes)
{
    buffer_clear(&file->out);
    for (size_t column = 0; column < file->column_count; column++) {
        if (bytes[column] == UNAVAILABLE)
            buffer_add_text(&file->out, ",");
        else
            add_mebibytes(&file->out, bytes[column]);
    }
    buffer_add_text(&file->out, "\n");
    return append_rows(file, 1);
}

int ue_file_add_empty_rows(struct ue_file *file, int64_t count)
{
    buffer_clear(&file->out);
    for (int64_t row = 0; row < count; row++)
        add_empty_row(file, file->column_count);
    return append_rows(file, count);
}

void ue_file_drop_rows(struct ue_file *file, int64_t size, int64_t row_count)
{
    int fd;
    if (reopen(file, &fd) != 0)
        return;
    if (ftruncate(fd, size) == 0) {
        file->size = size;
        file->row_count = row_count;
    }
    close(fd);
}

int ue_file_even_out(struct ue_file *file)
{
    return file->uneven ? rewrite(file, file->column_count, file->row_count, false) : 0;
}

void ue_file_free(struct ue_file *file)
{
    name_map_free(&file->columns);
    buffer_free(&file->out);
    buffer_free(&file->in);
}
