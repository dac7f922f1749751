#include "base/quantity.h"

#include "base/ascii.h"
#include "base/clock.h"

#include <string.h>

#define LARGEST_QUANTITY (INT64_C(1) << 60)
#define LONGEST_INTERVAL (1000000 * SECOND)
#define DIGITS "0123456789"
#define BLANKS " \t"

struct quantity_scale {
    int64_t factor;           /* 0 ends a table */
    const char *spellings[3]; /* in any letter case; the first is printed */
};

static const struct {
    const char *noun, *advice;
    struct quantity_scale scales[8]; /* smallest first */
} quantities[] = {
    [QUANTITY_BYTES] = {"a size",
                        "write whole bytes, or a number with K, M or G, as in 1.5M",
                        {{1, {"B", "", "bytes"}},
                         {INT64_C(1) << 10, {"KiB", "K", "KB"}},
                         {INT64_C(1) << 20, {"MiB", "M", "MB"}},
                         {INT64_C(1) << 30, {"GiB", "G", "GB"}},
                         {INT64_C(1) << 40, {"TiB", "T", "TB"}}}},
    [QUANTITY_TIME] = {"a time",
                       "write a number with us, ms or s, as in 16.6ms",
                       {{1, {"ns"}},
                        {1000, {"us"}},
                        {MILLISECOND, {"ms"}},
                        {SECOND, {"s"}},
                        {60 * SECOND, {"m"}},
                        {3600 * SECOND, {"h"}},
                        {86400 * SECOND, {"d"}}}},
    [QUANTITY_COUNT] = {"a count", "write a whole number, as in 3", {{1, {""}}}},
    [QUANTITY_NUMBER] = {"a number", "write one with no unit, as in 2.5", {{QUANTITY_ONE, {""}}}},
    [QUANTITY_RATIO] = {"a percentage", "write one as in 80%", {{QUANTITY_ONE / 100, {"%"}}}},
};

/* A number and its unit, as spans of the text. */
struct term {
    const char *digits, *unit;
    size_t whole_length, fraction_length, unit_length;
    bool has_point;
};

/* Reads "16.6 ms" or ".5", and moves past it. */
static bool take_term(const char **text, struct term *term)
{
    const char *at = *text;
    *term = (struct term){.digits = at, .whole_length = strspn(at, DIGITS)};
    at += term->whole_length;
    term->has_point = *at == '.';
    at += term->has_point;
    term->fraction_length = strspn(at, DIGITS);
    at += term->fraction_length;
    term->unit = at + strspn(at, BLANKS);
    term->unit_length = strcspn(term->unit, DIGITS BLANKS ".");
    *text = term->unit + term->unit_length;
    return term->whole_length + term->fraction_length > 0;
}

/* 0 if the term's unit is not one of this quantity's. */
static int64_t factor_of(enum quantity quantity, const struct term *term)
{
    for (const struct quantity_scale *scale = quantities[quantity].scales; scale->factor; scale++)
        for (size_t i = 0; i < 3 && scale->spellings[i]; i++)
            if (strlen(scale->spellings[i]) == term->unit_length &&
                ascii_same_letters(term->unit, scale->spellings[i], term->unit_length))
                return scale->factor;
    return 0;
}

/* a * b + c, saturating. None is negative, and b is not 0. */
static int64_t multiply_add(int64_t a, int64_t b, int64_t c)
{
    return a > (INT64_MAX - c) / b ? INT64_MAX : a * b + c;
}

/* Exact, and then rounded down. */
static int64_t value_of(const struct term *term, int64_t factor)
{
    int64_t whole = 0, fraction = 0;
    for (size_t i = 0; i < term->whole_length; i++)
        whole = multiply_add(whole, 10, term->digits[i] - '0');
    for (size_t i = term->fraction_length; i > 0; i--)
        fraction = (fraction + (term->digits[term->whole_length + i] - '0') * factor) / 10;
    return multiply_add(whole, factor, fraction);
}

/* "1:30" or "1:30:00.5" */
static bool parse_clock(const char *text, int64_t *duration)
{
    *duration = 0;
    for (struct term term; take_term(&text, &term);) {
        *duration = multiply_add(*duration, 60, value_of(&term, SECOND));
        if (term.unit_length != 1 || *term.unit != ':')
            return term.unit_length == 0 && !*text;
    }
    return false;
}

/* With a `bare_unit` of 0, a bare number is refused. */
static bool parse_duration(const char *text, int64_t bare_unit, int64_t *duration)
{
    if (strchr(text, ':'))
        return parse_clock(text, duration);
    *duration = 0;
    for (struct term term; take_term(&text, &term); bare_unit = 0, text += strspn(text, BLANKS)) {
        const int64_t factor = *term.unit ? factor_of(QUANTITY_TIME, &term) : bare_unit;
        if (factor == 0)
            return false;
        *duration = multiply_add(*duration, 1, value_of(&term, factor));
        if (!*text)
            return true;
    }
    return false;
}

/* "1.024" is no number of bytes: a unit was forgotten, or the point separates thousands. */
static bool parse_term(enum quantity quantity, const char *text, int64_t *value)
{
    struct term term;
    const int64_t factor = take_term(&text, &term) && !*text ? factor_of(quantity, &term) : 0;
    if (factor == 0 || (factor == 1 && term.has_point))
        return false;
    *value = value_of(&term, factor);
    return true;
}

bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error)
{
    const char *rest = text + strspn(text, DIGITS "."), *advice = quantities[quantity].advice;
    int64_t parsed;
    if (*rest == ',' && strspn(rest + 1, DIGITS) > 0)
        return error_set(error, "the comma in '%.40s' could be a decimal point or part thousands; %s", text, advice);
    if (!(quantity == QUANTITY_TIME ? parse_duration(text, 0, &parsed) : parse_term(quantity, text, &parsed)))
        return error_set(error, "'%.40s' is not %s; %s", text, quantities[quantity].noun, advice);
    if (parsed > LARGEST_QUANTITY)
        return error_set(error, "'%.40s' is too large; check its unit", text);
    *value = parsed;
    return true;
}

bool quantity_parse_interval(const char *text, int64_t bare_unit, int64_t *interval)
{
    int64_t parsed;
    if (!parse_duration(text, bare_unit, &parsed) || parsed > LONGEST_INTERVAL)
        return false;
    *interval = parsed;
    return true;
}

bool quantity_parse_offset(const char *text, int64_t length, int64_t *offset)
{
    const char *rest = text;
    struct term term;
    if (!take_term(&rest, &term) || strcmp(term.unit, "%") != 0)
        return parse_duration(text, SECOND, offset);
    const double share = (double)value_of(&term, SECOND) / (double)SECOND / 100 * (double)length;
    *offset = share >= 0x1p63 ? INT64_MAX : share > 0 ? (int64_t)(share + 0.5) : 0;
    return true;
}

const char *quantity_unit(enum quantity quantity, int64_t magnitude, int64_t *factor)
{
    const struct quantity_scale *scale = quantities[quantity].scales;
    while (scale[1].factor && scale[1].factor <= magnitude && scale->factor != SECOND)
        scale++;
    *factor = scale->factor;
    return scale->spellings[0];
}
