#include "csv/read/date.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>
#include <strings.h>

enum { MONTH_FIRST = 1 << DATE_MONTH_FIRST, DAY_FIRST = 1 << DATE_DAY_FIRST, YEAR_FIRST = 1 << DATE_YEAR_FIRST };
enum { TEXT_SIZE = 64, FIRST_YEAR = 1969, LAST_YEAR = 2200 /* before CSV_LATEST_TIME */ };

static const struct {
    const char *format;
    unsigned orders;
} date_formats[] = {
    {"%Y-%m-%d", DATE_ANY_ORDER}, {"%Y/%m/%d", DATE_ANY_ORDER}, {"%Y.%m.%d", DATE_ANY_ORDER},
    {"%d.%m.%Y", DATE_ANY_ORDER}, {"%d.%m.%y", DATE_ANY_ORDER}, {"%d %b %Y", DATE_ANY_ORDER},
    {"%d %b %y", DATE_ANY_ORDER}, {"%d-%b-%Y", DATE_ANY_ORDER}, {"%d-%b-%y", DATE_ANY_ORDER},
    {"%m/%d/%Y", MONTH_FIRST},    {"%m/%d/%y", MONTH_FIRST},    {"%m-%d-%Y", MONTH_FIRST},
    {"%m-%d-%y", MONTH_FIRST},    {"%d/%m/%Y", DAY_FIRST},      {"%d/%m/%y", DAY_FIRST},
    {"%d-%m-%Y", DAY_FIRST},      {"%d-%m-%y", DAY_FIRST},      {"%y-%m-%d", YEAR_FIRST},
};

/* `text` is zeroed. Bytes outside ASCII become spaces, as newer programs put a narrow space before AM or PM. */
static bool copy_text(char text[TEXT_SIZE], struct csv_cell cell)
{
    if (cell.length >= TEXT_SIZE)
        return false;
    for (size_t i = 0; i < cell.length; i++)
        text[i] = (char)(cell.text[i] & 0x80 ? ' ' : cell.text[i]);
    return true;
}

static bool skip(const char **at, const char *word)
{
    const bool found = strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

/* Returns the rest of the text, or NULL. strptime knows no fractions of a second, and no duration's hours past 23. */
static const char *read_clock(const char *text, int64_t *time, bool *has_seconds)
{
    struct tm clock = {0};
    char *end;
    unsigned long hours = strtoul(text, &end, 10);
    const char *at = csv_is_digit(*text) && hours <= 9999 ? strptime(end, ":%M", &clock) : NULL;
    *has_seconds = at && *at == ':';
    if (!at || (*has_seconds && !(at = strptime(at, ":%S", &clock))))
        return NULL;
    *time = (clock.tm_min * 60 + clock.tm_sec) * SECOND;
    if (*has_seconds && (skip(&at, ".") || skip(&at, ",")))
        for (int64_t unit = SECOND / 10; csv_is_digit(*at); unit /= 10)
            *time += csv_digit(*at++) * unit;
    at += strspn(at, " ");
    const bool afternoon = skip(&at, "PM") || skip(&at, "p.m.");
    if (afternoon || skip(&at, "AM") || skip(&at, "a.m.")) {
        if (hours < 1 || hours > 12)
            return NULL;
        hours = hours % 12 + (afternoon ? 12 : 0);
    }
    *time += (int64_t)hours * 3600 * SECOND;
    return at + strspn(at, " ");
}

/* 8:05 alone may as well be minutes and seconds. */
bool csv_date_read_clock(struct csv_cell cell, int64_t *time)
{
    char text[TEXT_SIZE] = "";
    bool has_seconds;
    const char *rest = copy_text(text, cell) ? read_clock(text, time, &has_seconds) : NULL;
    return rest && !*rest && has_seconds;
}

static bool read_date(const char *text, const char *format, int64_t *time, bool *has_seconds)
{
    struct tm day = {0}, zone = {0};
    const char *at = strptime(text, format, &day);
    if (!at || day.tm_year < FIRST_YEAR - 1900 || day.tm_year > LAST_YEAR - 1900 ||
        !(skip(&at, " ") || skip(&at, "T") || skip(&at, ", ")))
        return false;
    at = read_clock(at, time, has_seconds);
    if (at && *at && !skip(&at, "Z") && !skip(&at, "UTC"))
        at = strptime(at, "%z", &zone);
    if (!at || *at || *time > CSV_DAY)
        return false;
    const int month = day.tm_mon; /* which timegm changes for 30 February */
    *time += (timegm(&day) - zone.tm_gmtoff) * SECOND;
    return day.tm_mon == month && *time >= 0;
}

struct csv_date csv_date_read(struct csv_cell cell, unsigned orders)
{
    struct csv_date date = {0};
    char text[TEXT_SIZE] = "";
    if (!copy_text(text, cell) || !strchr(text, ':'))
        return date;
    const size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; i < COUNT_OF(date_formats) && date.orders != orders; i++) {
        const char *format = date_formats[i].format;
        const unsigned found = date_formats[i].orders & orders;
        const bool starts_alike = format[2] == text[digits] && (format[1] == 'Y') == (digits == 4); /* for speed */
        int64_t time;
        if (!found || !starts_alike || !read_date(text, format, &time, &date.has_seconds))
            continue;
        date.orders |= found;
        for (enum date_order order = 0; order < DATE_ORDER_COUNT; order++)
            if (found >> order & 1)
                date.times[order] = time;
    }
    return date;
}
