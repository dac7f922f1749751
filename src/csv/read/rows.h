/* The rows of a CSV file as people save it: in any encoding of text_decode.h, with any line ending, and with commas,
 * semicolons or tabs. One thread at a time. */
#ifndef CSV_READ_ROWS_H
#define CSV_READ_ROWS_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { CSV_MAX_COLUMNS = 200000 };

struct csv_file {
    int fd;
    int64_t size;
    char name[256];                                      /* its path as safe text, for messages */
    void (*progress)(const char *path, double fraction); /* or NULL */
    bool has_interval;                                   /* the user has given the spacing of the rows */
};

/* Without quotes, and without spaces at either end. It has no terminator, and may hold any bytes. */
struct csv_cell {
    const char *text;
    size_t length;
};

struct csv_row {
    const struct csv_cell *cells;
    size_t count;  /* a separator at the end of the line gives a last, empty cell */
    size_t filled; /* the count without the empty cells at the end; 0 in a row of bare separators */
    int64_t line;
    char separator;
    bool unfinished; /* the file ends here, with no line ending */
};

/* Empty where the row is too short. */
static inline struct csv_cell csv_row_cell(const struct csv_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : (struct csv_cell){"", 0};
}

enum csv_step { CSV_GO_ON, CSV_ENOUGH, CSV_FAILED };

/* Hands each row but the empty lines to `take`, which sets the error when it fails. A row lasts for that call. */
bool csv_read_rows(const struct csv_file *file, enum csv_step (*take)(void *context, const struct csv_row *row),
                   void *context, struct error *error);

/* Whether a file that begins so could be text. */
bool csv_is_text(const uint8_t *first_bytes, size_t size);

/* Sets "FILE:LINE: ..." and gives CSV_FAILED. */
__attribute__((format(printf, 4, 5))) enum csv_step csv_refuse(const struct csv_file *file, int64_t line,
                                                               struct error *error, const char *format, ...);
enum csv_step csv_refuse_width(const struct csv_file *file, int64_t line, struct error *error);

#endif
