/* What a cell of a CSV capture means: a value, a time or a name, in any locale. Any thread. */
#ifndef CSV_READ_CELL_H
#define CSV_READ_CELL_H

#include "base/clock.h"
#include "base/text.h"
#include "csv/read/rows.h"

#include <string.h>

enum {
    CSV_LONGEST_NAME = 1024, /* in the program's bytes; a function's name may be longer than a tag's */
    CSV_NAME_SIZE = TEXT_ESCAPED_SIZE(CSV_LONGEST_NAME),
};

#define CSV_DAY (24 * 3600 * SECOND)
#define CSV_LATEST_TIME (7300000000 * SECOND) /* in 2201, and far from overflow */

static inline struct csv_cell csv_cell_of(const char *text)
{
    return (struct csv_cell){text, strlen(text)};
}

enum csv_parse_result { CSV_NUMBER, CSV_NO_NUMBER, CSV_AMBIGUOUS, CSV_FRACTION, CSV_TOO_LARGE };

/* How a file writes its numbers. */
struct csv_notation {
    int64_t unit; /* what 1 stands for; with a unit of 1 there are no fractions */
    char point;   /* the decimal mark, which settles what 1,234 is; 0 until a number has shown it */
};

/* Empty, or a word such as n/a. */
bool csv_cell_is_missing(struct csv_cell cell);

/* Rounds to the nearest. A missing value is a number too, and gives UNAVAILABLE. */
enum csv_parse_result csv_cell_number(struct csv_cell cell, struct csv_notation *notation, int64_t *value);

static inline unsigned csv_digit(char c)
{
    return (unsigned)(unsigned char)c - '0';
}

static inline bool csv_is_digit(char c)
{
    return csv_digit(c) <= 9;
}

/* With a larger unit, seven digits and two decimals could overflow. */
enum { CSV_MAX_PLAIN_UNIT = 1 << 30 };

/* The fast path of csv_cell_number, for 12 or 12.34. False for any other cell. */
static inline bool csv_cell_plain_number(struct csv_cell cell, struct csv_notation *notation, int64_t *value)
{
    const char *at = cell.text, *end = at + cell.length;
    uint64_t whole = 0;
    for (; at < end && csv_digit(*at) <= 9; at++)
        whole = whole * 10 + csv_digit(*at);
    if (at == cell.text || notation->unit > CSV_MAX_PLAIN_UNIT || at - cell.text > (notation->unit > 1 ? 7 : 18))
        return false;
    if (at == end) {
        *value = (int64_t)whole * notation->unit;
        return true;
    }
    if (end - at != 3 || (*at != '.' && *at != ',') || csv_digit(at[1]) > 9 || csv_digit(at[2]) > 9 ||
        notation->unit == 1)
        return false;
    const uint64_t hundredths = whole * 100 + (csv_digit(at[1]) * 10 + csv_digit(at[2]));
    notation->point = *at;
    *value = (int64_t)((hundredths * (uint64_t)notation->unit + 50) / 100);
    return true;
}

/* Refuses the cell, with the cause that `result` names. */
enum csv_step csv_refuse_number(const struct csv_file *file, int64_t line, struct csv_cell column, struct csv_cell cell,
                                enum csv_parse_result result, struct error *error);

/* Whether it ends as the engine's values do, such as 0.50. */
bool csv_cell_has_two_decimals(struct csv_cell cell);

/* Undoes the format's escapes and gives safe text, or false if the name is too long. */
bool csv_cell_name(struct csv_cell cell, char name[CSV_NAME_SIZE]);

/* Ignores letter case, spaces and underscores, so that "tracked_total" is "TrackedTotal". */
bool csv_cell_is(struct csv_cell cell, const char *word);

/* The first word of a list that the cell is, or the NULL that ends the list. */
const char *csv_cell_among(struct csv_cell cell, const char *const *words);

bool csv_row_has(const struct csv_row *row, const char *word);

/* The nanoseconds in a unit such as "ms" or "hours", or 0 for any other word. */
int64_t csv_cell_time_unit(struct csv_cell cell);

/* A row such as "MiB,MiB", which someone has put under the header. */
bool csv_row_is_units(const struct csv_row *row);

/* The start of a cell as safe text, for a message. */
struct csv_excerpt {
    char text[64];
};

struct csv_excerpt csv_cell_excerpt(struct csv_cell cell);

#endif
