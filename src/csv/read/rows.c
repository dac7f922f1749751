#include "csv/read/rows.h"

#include "base/text_decode.h"
#include "base/xalloc.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 64 << 10,
    LONGEST_CELL = 64 << 20, /* it may be the padding of a very wide header */
    SPARE_CELLS = 2,         /* for an added time column and the empty cell at the end */
};

struct row_reader {
    const struct csv_file *file;
    enum csv_step (*take)(void *context, const struct csv_row *row);
    void *context;
    struct error *error;
    enum csv_step step;

    struct text_decoder decoder;
    uint8_t bytes[CHUNK_SIZE];
    char decoded[TEXT_DECODED_SIZE(CHUNK_SIZE)];

    struct csv_row row;
    int last_ending;
    struct csv_cell *cells;
    size_t cell_capacity;
    char *text; /* of the row's cells, one after the other */
    size_t text_size, text_capacity;
};

enum csv_step csv_refuse(const struct csv_file *file, int64_t line, struct error *error, const char *format, ...)
{
    struct error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.text, sizeof cause.text, format, values);
    va_end(values);
    error_set(error, "%s:%" PRId64 ": %s", file->name, line, cause.text);
    return CSV_FAILED;
}

enum csv_step csv_refuse_width(const struct csv_file *file, int64_t line, struct error *error)
{
    return csv_refuse(file, line, error, "there are more than 200,000 columns; keep only those that you need");
}

bool csv_is_text(const uint8_t *first_bytes, size_t size)
{
    enum { ENOUGH = 16 }; /* further on, a loss of power may have left zeros */
    char room[TEXT_DECODED_SIZE(ENOUGH)];
    const struct decoded_text start =
        text_decode(&(struct text_decoder){0}, first_bytes, size < ENOUGH ? size : ENOUGH, room);
    return !memchr(start.text, '\0', start.length);
}

/* Commas may be decimal marks, and a title may hold anything, so a tab or semicolon wins if it is in more than half as
 * many lines. */
static char find_separator(const char *text, size_t size)
{
    static const char separators[] = {'\t', ';', ','};
    enum { COMMA = COUNT_OF(separators) - 1 };
    size_t lines[COUNT_OF(separators)] = {0};
    bool seen[COUNT_OF(separators)] = {0}, quoted = false;
    for (const char *at = text; at < text + size; at++) {
        const char *separator = quoted ? NULL : memchr(separators, *at, sizeof separators);
        if (separator && !seen[separator - separators]) {
            seen[separator - separators] = true;
            lines[separator - separators]++;
        } else if (*at == '\n' || *at == '\r') {
            memset(seen, 0, sizeof seen);
            quoted = false;
        }
        quoted ^= *at == '"';
    }
    const size_t other = lines[1] > lines[0];
    return separators[2 * lines[other] > lines[COMMA] ? other : COMMA];
}

/* The room for cells never counts as more than a row may have. */
static bool make_room(struct row_reader *reader, size_t length)
{
    enum { MOST_CELLS = CSV_MAX_COLUMNS + SPARE_CELLS };
    const struct csv_row *row = &reader->row;
    if (row->count == MOST_CELLS) {
        reader->step = csv_refuse_width(reader->file, row->line, reader->error);
        return false;
    }
    XRESERVE(reader->cells, reader->cell_capacity, row->count + 1);
    XRESERVE(reader->text, reader->text_capacity, reader->text_size + length + 1);
    if (reader->cell_capacity > MOST_CELLS)
        reader->cell_capacity = MOST_CELLS;
    return true;
}

static void keep_cell(struct row_reader *reader, const char *text, size_t length)
{
    char *copy = reader->text + reader->text_size;
    reader->text_size += length;
    reader->cells[reader->row.count++].length = length;
    if (length > 0) {
        reader->row.filled = reader->row.count;
        memcpy(copy, text, length);
    }
}

/* Not inlined, so that the usual cell saves no registers. */
__attribute__((noinline)) static void grow_and_keep_cell(struct row_reader *reader, const char *text, size_t length)
{
    if (make_room(reader, length))
        keep_cell(reader, text, length);
}

static void take_cell(void *cell, size_t length, void *context)
{
    struct row_reader *reader = context;
    if (reader->step != CSV_GO_ON)
        return;
    const char *text = cell;
    for (; length > 0 && *text == ' '; length--)
        text++;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (reader->row.count < reader->cell_capacity && reader->text_size + length < reader->text_capacity)
        keep_cell(reader, text, length);
    else
        grow_and_keep_cell(reader, text, length);
}

static int64_t count_line_feeds(const char *text, size_t size)
{
    int64_t count = 0;
    for (const char *at = text; size > 0 && (at = memchr(at, '\n', size - (size_t)(at - text))); at++)
        count++;
    return count;
}

/* The closing fence of a table that was copied from Markdown would pass for a row that was cut off. */
static bool is_blank_line(const struct row_reader *reader)
{
    return reader->row.count <= 1 &&
           (reader->row.filled == 0 || (reader->text_size >= 3 && memcmp(reader->text, "```", 3) == 0));
}

static void end_row(int ending, void *context)
{
    struct row_reader *reader = context;
    struct csv_row *row = &reader->row;
    if (reader->step == CSV_GO_ON && !is_blank_line(reader)) {
        const char *text = reader->text;
        for (size_t i = 0; i < row->count; text += reader->cells[i++].length)
            reader->cells[i].text = text;
        row->cells = reader->cells;
        row->unfinished = ending < 0;
        reader->step = reader->take(reader->context, row);
    }
    const bool ends_crlf = ending == '\n' && reader->last_ending == '\r' && row->count == 0;
    row->line += !ends_crlf + count_line_feeds(reader->text, reader->text_size);
    reader->last_ending = ending;
    row->count = row->filled = reader->text_size = 0;
}

/* Gives the next piece as UTF-8, which is empty at the end of the file. */
static bool read_piece(struct row_reader *reader, int64_t *offset, struct decoded_text *piece)
{
    const struct csv_file *file = reader->file;
    const size_t wanted = file->size - *offset < CHUNK_SIZE ? (size_t)(file->size - *offset) : CHUNK_SIZE;
    const ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, reader->bytes, wanted, *offset));
    if (got < 0)
        return error_set(reader->error, "cannot read %s: %s", file->name, strerror(errno));
    *piece = text_decode(&reader->decoder, reader->bytes, (size_t)got, reader->decoded);
    *offset += (int64_t)piece->bytes_used;
    return true;
}

static void *grow_cell(void *cell, size_t size)
{
    return size <= LONGEST_CELL ? xresize(cell, size) : NULL;
}

/* A quote that is open on the last line alone is a row that was cut off. One that swallows lines is a fault. */
static void finish(struct row_reader *reader, struct csv_parser *parser)
{
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI); /* only now, as a title may hold a stray quote */
    if (csv_fini(parser, take_cell, end_row, reader) == 0)
        return;
    if (memchr(parser->entry_buf, '\n', parser->entry_pos) || memchr(parser->entry_buf, '\r', parser->entry_pos)) {
        reader->step = csv_refuse(reader->file, reader->row.line, reader->error,
                                  "a quote is never closed; close it or take it out");
        return;
    }
    take_cell((char[]){'"'}, 1, reader);
    end_row(-1, reader);
}

static void parse(struct row_reader *reader, struct csv_parser *parser)
{
    const struct csv_file *file = reader->file;
    for (int64_t offset = 0; reader->step == CSV_GO_ON;) {
        struct decoded_text piece = {0};
        if (!read_piece(reader, &offset, &piece)) {
            reader->step = CSV_FAILED;
            return;
        }
        if (piece.length == 0) {
            finish(reader, parser);
            return;
        }
        if (!reader->row.separator) {
            reader->row.separator = find_separator(piece.text, piece.length);
            csv_set_delim(parser, (unsigned char)reader->row.separator);
        }
        if (csv_parse(parser, piece.text, piece.length, take_cell, end_row, reader) != piece.length &&
            reader->step == CSV_GO_ON)
            reader->step = csv_refuse(file, reader->row.line, reader->error,
                                      "a cell has no end; look for a quote that is never closed");
        if (file->progress)
            file->progress(file->name, (double)offset / (double)file->size);
    }
}

bool csv_read_rows(const struct csv_file *file, enum csv_step (*take)(void *context, const struct csv_row *row),
                   void *context, struct error *error)
{
    struct csv_parser parser;
    struct row_reader *reader = xalloc(1, sizeof *reader);
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_realloc_func(&parser, grow_cell);
    csv_set_blk_size(&parser, CHUNK_SIZE);
    reader->file = file;
    reader->take = take;
    reader->context = context;
    reader->error = error;
    reader->row.line = 1;
    parse(reader, &parser);

    const bool done = reader->step != CSV_FAILED;
    csv_free(&parser);
    mem_free(reader->cells);
    mem_free(reader->text);
    mem_free(reader);
    return done;
}
