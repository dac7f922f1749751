#include "csv/read/rows.h"

#include "base/text_decode.h"
#include "base/xalloc.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 64 << 10,
    LONGEST_CELL = 64 << 20, /* it may be the padding of a very wide header */
    SPARE_CELLS = 2,         /* for an added time column and the empty cell at the end */
};

struct reading {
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

/* Commas may be decimal ones, and a title may hold anything, so another separator must be in most of their lines. */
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
    const size_t rival = lines[1] > lines[0];
    return separators[2 * lines[rival] > lines[COMMA] ? rival : COMMA];
}

/* The room for cells never counts as more than a row may have. */
static bool make_room(struct reading *reading, size_t length)
{
    enum { MOST_CELLS = CSV_MAX_COLUMNS + SPARE_CELLS };
    const struct csv_row *row = &reading->row;
    if (row->count == MOST_CELLS) {
        reading->step = csv_refuse_width(reading->file, row->line, reading->error);
        return false;
    }
    XRESERVE(reading->cells, reading->cell_capacity, row->count + 1);
    XRESERVE(reading->text, reading->text_capacity, reading->text_size + length + 1);
    if (reading->cell_capacity > MOST_CELLS)
        reading->cell_capacity = MOST_CELLS;
    return true;
}

static void keep_cell(struct reading *reading, const char *text, size_t length)
{
    char *copy = reading->text + reading->text_size;
    reading->text_size += length;
    reading->cells[reading->row.count++].length = length;
    if (length > 0) {
        reading->row.filled = reading->row.count;
        memcpy(copy, text, length);
    }
}

/* Apart, so that the usual cell saves no registers. */
__attribute__((noinline)) static void grow_and_keep_cell(struct reading *reading, const char *text, size_t length)
{
    if (make_room(reading, length))
        keep_cell(reading, text, length);
}

static void take_cell(void *cell, size_t length, void *context)
{
    struct reading *reading = context;
    if (reading->step != CSV_GO_ON)
        return;
    const char *text = cell;
    for (; length > 0 && *text == ' '; length--)
        text++;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (reading->row.count < reading->cell_capacity && reading->text_size + length < reading->text_capacity)
        keep_cell(reading, text, length);
    else
        grow_and_keep_cell(reading, text, length);
}

static int64_t count_line_feeds(const char *text, size_t size)
{
    int64_t count = 0;
    for (const char *at = text; size > 0 && (at = memchr(at, '\n', size - (size_t)(at - text))); at++)
        count++;
    return count;
}

/* The closing fence of a table that was copied from Markdown would pass for a row that was cut off. */
static bool is_blank_line(const struct reading *reading)
{
    return reading->row.count <= 1 &&
           (reading->row.filled == 0 || (reading->text_size >= 3 && memcmp(reading->text, "```", 3) == 0));
}

static void end_row(int ending, void *context)
{
    struct reading *reading = context;
    struct csv_row *row = &reading->row;
    if (reading->step == CSV_GO_ON && !is_blank_line(reading)) {
        const char *text = reading->text;
        for (size_t i = 0; i < row->count; text += reading->cells[i++].length)
            reading->cells[i].text = text;
        row->cells = reading->cells;
        row->unfinished = ending < 0;
        reading->step = reading->take(reading->context, row);
    }
    const bool ends_crlf = ending == '\n' && reading->last_ending == '\r' && row->count == 0;
    row->line += !ends_crlf + count_line_feeds(reading->text, reading->text_size);
    reading->last_ending = ending;
    row->count = row->filled = reading->text_size = 0;
}

/* Gives the next piece as UTF-8, which is empty at the end of the file. */
static bool read_piece(struct reading *reading, int64_t *offset, struct decoded_text *piece)
{
    const struct csv_file *file = reading->file;
    const size_t wanted = file->size - *offset < CHUNK_SIZE ? (size_t)(file->size - *offset) : CHUNK_SIZE;
    const ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, reading->bytes, wanted, *offset));
    if (got < 0)
        return error_set(reading->error, "cannot read %s: %s", file->name, strerror(errno));
    *piece = text_decode(&reading->decoder, reading->bytes, (size_t)got, reading->decoded);
    *offset += (int64_t)piece->bytes_used;
    return true;
}

static void *grow_cell(void *cell, size_t size)
{
    return size <= LONGEST_CELL ? xresize(cell, size) : NULL;
}

/* A quote that is open on the last line alone is a row that was cut off. One that swallows lines is a fault. */
static void finish(struct reading *reading, struct csv_parser *parser)
{
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI); /* only now, as a title may hold a stray quote */
    if (csv_fini(parser, take_cell, end_row, reading) == 0)
        return;
    if (memchr(parser->entry_buf, '\n', parser->entry_pos) || memchr(parser->entry_buf, '\r', parser->entry_pos)) {
        reading->step = csv_refuse(reading->file, reading->row.line, reading->error,
                                   "a quote is never closed; close it or take it out");
        return;
    }
    take_cell((char[]){'"'}, 1, reading);
    end_row(-1, reading);
}

static void parse(struct reading *reading, struct csv_parser *parser)
{
    const struct csv_file *file = reading->file;
    for (int64_t offset = 0; reading->step == CSV_GO_ON;) {
        struct decoded_text piece = {0};
        if (!read_piece(reading, &offset, &piece)) {
            reading->step = CSV_FAILED;
            return;
        }
        if (piece.length == 0) {
            finish(reading, parser);
            return;
        }
        if (!reading->row.separator) {
            reading->row.separator = find_separator(piece.text, piece.length);
            csv_set_delim(parser, (unsigned char)reading->row.separator);
        }
        if (csv_parse(parser, piece.text, piece.length, take_cell, end_row, reading) != piece.length &&
            reading->step == CSV_GO_ON)
            reading->step = csv_refuse(file, reading->row.line, reading->error,
                                       "a cell has no end; look for a quote that is never closed");
        if (file->progress)
            file->progress(file->name, (double)offset / (double)file->size);
    }
}

bool csv_read_rows(const struct csv_file *file, enum csv_step (*take)(void *context, const struct csv_row *row),
                   void *context, struct error *error)
{
    struct csv_parser parser;
    struct reading *reading = xalloc(1, sizeof *reading);
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_realloc_func(&parser, grow_cell);
    csv_set_blk_size(&parser, CHUNK_SIZE);
    reading->file = file;
    reading->take = take;
    reading->context = context;
    reading->error = error;
    reading->row.line = 1;
    parse(reading, &parser);

    const bool done = reading->step != CSV_FAILED;
    csv_free(&parser);
    mem_free(reading->cells);
    mem_free(reading->text);
    mem_free(reading);
    return done;
}
