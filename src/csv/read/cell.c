#include "csv/read/cell.h"

#include "base/mem.h"
#include "base/text_sanitize.h"
#include "snapshot/snapshot.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* These functions consume text from the front of `rest`. */
static bool skip(struct csv_cell *rest, const char *text)
{
    const size_t length = strlen(text);
    if (rest->length < length || strncasecmp(rest->text, text, length) != 0)
        return false;
    *rest = (struct csv_cell){rest->text + length, rest->length - length};
    return true;
}

/* Returns how many digits it has appended to `value`. */
static int take_digits(struct csv_cell *rest, int most, long double *value)
{
    int count = 0;
    for (; count < most && rest->length > 0 && csv_is_digit(*rest->text); count++, rest->length--)
        *value = *value * 10 + (*rest->text++ - '0');
    return count;
}

/* A space of any width, or an apostrophe, is given as ' '. */
static char take_mark(struct csv_cell *rest)
{
    static const char *const spaces[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (skip(rest, spaces[i]))
            return ' ';
    return (char)(skip(rest, ".") ? '.' : skip(rest, ",") ? ',' : 0);
}

/* Digits with marks between them. Each mark but the last divides thousands; the last may do either. */
struct numeral {
    long double digits;
    int first_run, last_run, mark_count;
    char first_mark, last_mark;
    bool leading_zero;
};

static bool take_numeral(struct csv_cell *rest, struct numeral *numeral)
{
    enum { LONGEST_RUN = 40, MOST_MARKS = 8 };
    *numeral = (struct numeral){.leading_zero = rest->length > 0 && *rest->text == '0'};
    numeral->first_run = take_digits(rest, LONGEST_RUN, &numeral->digits);
    for (char mark; (mark = take_mark(rest)) != 0; numeral->mark_count++) {
        if (numeral->mark_count == 0)
            numeral->first_mark = mark;
        else if (numeral->last_run != 3 || numeral->last_mark != numeral->first_mark ||
                 numeral->mark_count == MOST_MARKS)
            return false;
        numeral->last_mark = mark;
        numeral->last_run = take_digits(rest, LONGEST_RUN, &numeral->digits);
    }
    return numeral->first_run + numeral->last_run > 0;
}

static enum csv_parse_result count_decimals(const struct numeral *numeral, bool has_exponent,
                                            struct csv_notation *notation, int *decimals)
{
    *decimals = 0;
    if (numeral->mark_count == 0)
        return CSV_NUMBER;
    const bool starts_thousands = numeral->first_run >= 1 && numeral->first_run <= 3 && !numeral->leading_zero;
    const bool may_group = starts_thousands && numeral->last_run == 3 && numeral->last_mark == numeral->first_mark;
    const bool may_be_point =
        numeral->last_mark != ' ' &&
        (numeral->mark_count == 1 || (starts_thousands && numeral->last_mark != numeral->first_mark));
    bool is_point = may_be_point;
    if (may_be_point && may_group && !has_exponent) {
        if (notation->unit > 1 && !notation->point)
            return CSV_AMBIGUOUS;
        is_point = notation->point == numeral->last_mark;
    } else if (may_be_point) {
        notation->point = numeral->last_mark;
    }
    *decimals = is_point ? numeral->last_run : 0;
    return is_point || may_group ? CSV_NUMBER : CSV_NO_NUMBER;
}

bool csv_cell_is_missing(struct csv_cell cell)
{
    return cell.length == 0 ||
           ((skip(&cell, "n/a") || skip(&cell, "#n/a") || skip(&cell, "na") || skip(&cell, "null")) &&
            cell.length == 0);
}

static bool take_sign(struct csv_cell *rest)
{
    return !skip(rest, "+") && (skip(rest, "-") || skip(rest, "\xe2\x88\x92"));
}

enum csv_parse_result csv_cell_number(struct csv_cell cell, struct csv_notation *notation, int64_t *value)
{
    if (csv_cell_plain_number(cell, notation, value))
        return CSV_NUMBER;
    *value = UNAVAILABLE;
    if (csv_cell_is_missing(cell))
        return CSV_NUMBER;

    const bool bracketed = skip(&cell, "("), negative = bracketed || take_sign(&cell);
    struct numeral numeral;
    if (!take_numeral(&cell, &numeral))
        return CSV_NO_NUMBER;
    long double power = 0;
    int decimals;
    const bool has_exponent = skip(&cell, "e"), tiny = has_exponent && take_sign(&cell);
    if ((has_exponent && take_digits(&cell, 3, &power) == 0) || (bracketed && !skip(&cell, ")")) || cell.length > 0)
        return CSV_NO_NUMBER;
    const enum csv_parse_result result = count_decimals(&numeral, has_exponent, notation, &decimals);
    if (result != CSV_NUMBER)
        return result;

    const int exponent = (int)(tiny ? -power : power) - decimals;
    const long double scaled = numeral.digits * (long double)notation->unit;
    const long double exact = exponent < 0 ? scaled / powl(10, -exponent) : scaled * powl(10, exponent);
    if (!(roundl(exact) < 0x1p63L))
        return CSV_TOO_LARGE;
    if (notation->unit == 1 && fabsl(exact - roundl(exact)) > 1e-4L)
        return CSV_FRACTION;
    *value = (int64_t)roundl(negative ? -exact : exact);
    return CSV_NUMBER;
}

enum csv_step csv_refuse_number(const struct csv_file *file, int64_t line, struct csv_cell column, struct csv_cell cell,
                                enum csv_parse_result result, struct error *error)
{
    static const char *const faults[] = {
        [CSV_NO_NUMBER] = "is not a number; correct the cell or empty it",
        [CSV_AMBIGUOUS] = "may have thousands or decimals; save the file with two decimals",
        [CSV_FRACTION] = "is not a whole number; correct the cell or empty it",
        [CSV_TOO_LARGE] = "is too large; correct the cell or empty it",
    };
    return csv_refuse(file, line, error, "column '%s' holds '%s', which %s", csv_cell_excerpt(column).text,
                      csv_cell_excerpt(cell).text, faults[result]);
}

bool csv_cell_has_two_decimals(struct csv_cell cell)
{
    const char *end = cell.text + cell.length;
    return cell.length >= 4 && csv_is_digit(end[-4]) && (end[-3] == '.' || end[-3] == ',') && csv_is_digit(end[-2]) &&
           csv_is_digit(end[-1]);
}

bool csv_cell_name(struct csv_cell cell, char name[CSV_NAME_SIZE])
{
    char raw[TEXT_ESCAPED_SIZE(CSV_NAME_SIZE)];
    if (cell.length >= CSV_NAME_SIZE)
        return false;
    text_sanitize(raw, sizeof raw, cell.text, cell.length);
    const size_t length = text_unescape(raw);
    text_escape(name, CSV_NAME_SIZE, raw, length);
    return length <= CSV_LONGEST_NAME;
}

bool csv_cell_is(struct csv_cell cell, const char *word)
{
    for (size_t at = 0;; at++, word++) {
        while (at < cell.length && (cell.text[at] == ' ' || cell.text[at] == '_'))
            at++;
        word += *word == ' ';
        if (at == cell.length || !*word)
            return at == cell.length && !*word;
        if (strncasecmp(cell.text + at, word, 1) != 0)
            return false;
    }
}

const char *csv_cell_among(struct csv_cell cell, const char *const *words)
{
    while (*words && !csv_cell_is(cell, *words))
        words++;
    return *words;
}

bool csv_row_has(const struct csv_row *row, const char *word)
{
    for (size_t i = 0; i < row->filled; i++)
        if (csv_cell_is(row->cells[i], word))
            return true;
    return false;
}

int64_t csv_cell_time_unit(struct csv_cell cell)
{
    static const struct {
        int64_t unit;
        const char *words[7];
    } units[] = {
        {1, {"ns", "nsec", "nanoseconds"}},
        /* The micro sign, the Greek letter, and the sign as Windows-1252 has it. */
        {MILLISECOND / 1000, {"us", "usec", "microseconds", "\xc2\xb5s", "\xce\xbcs", "\xb5s"}},
        {MILLISECOND, {"ms", "msec", "milliseconds"}},
        {SECOND, {"s", "sec", "secs", "seconds"}},
        {60 * SECOND, {"min", "mins", "minutes"}},
        {3600 * SECOND, {"h", "hr", "hrs", "hours"}},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (csv_cell_among(cell, units[i].words))
            return units[i].unit;
    return 0;
}

bool csv_row_is_units(const struct csv_row *row)
{
    static const char *const units[] = {"", "MiB", "MB", "(MiB)", "(MB)", "[MiB]", "[MB]", "-", "bytes", "UTC", NULL};
    for (size_t i = 0; i < row->filled; i++)
        if (!csv_cell_among(row->cells[i], units) && csv_cell_time_unit(row->cells[i]) == 0)
            return false;
    return true;
}

struct csv_excerpt csv_cell_excerpt(struct csv_cell cell)
{
    struct csv_excerpt excerpt = {""};
    text_sanitize(excerpt.text, sizeof excerpt.text, cell.text, cell.length);
    return excerpt;
}
