#include "snapshot/quantity.h"

#include "base/clock.h"
#include "snapshot/snapshot.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define LARGEST_VALUE (INT64_C(1) << 60)
#define FINEST_FRACTION 1000000 /* so that a fraction times the largest factor fits */

struct scale {
    int64_t factor;           /* 0 ends a table */
    const char *spellings[3]; /* in any letter case; the first is printed */
};

static const struct {
    const char *noun, *advice;
    struct scale scales[6]; /* smallest first */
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
                       {{1, {"ns"}}, {1000, {"us"}}, {MILLISECOND, {"ms"}}, {SECOND, {"s"}}}},
    [QUANTITY_COUNT] = {"a count", "write a whole number, as in 3", {{1, {""}}}},
    [QUANTITY_NUMBER] = {"a number", "write one with no unit, as in 2.5", {{QUANTITY_ONE, {""}}}},
    [QUANTITY_RATIO] = {"a percentage", "write one as in 80%", {{QUANTITY_ONE / 100, {"%"}}}},
};

static int64_t factor_of(enum quantity quantity, const char *suffix)
{
    for (const struct scale *scale = quantities[quantity].scales; scale->factor; scale++)
        for (size_t i = 0; i < 3 && scale->spellings[i]; i++)
            if (strcasecmp(suffix, scale->spellings[i]) == 0)
                return scale->factor;
    return 0;
}

bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error)
{
    const char *at = text;
    int64_t whole = 0, fraction = 0, denominator = 1;
    for (; isdigit((unsigned char)*at); at++)
        whole = whole > LARGEST_VALUE / 10 ? INT64_MAX : whole * 10 + (*at - '0');
    const bool has_point = *at == '.' && isdigit((unsigned char)at[1]);
    for (at += has_point; isdigit((unsigned char)*at); at++) {
        if (denominator < FINEST_FRACTION) {
            fraction = fraction * 10 + (*at - '0');
            denominator *= 10;
        }
    }
    if (*at == ',' && isdigit((unsigned char)at[1]))
        return error_set(error, "the comma in '%.40s' could be a decimal point or part thousands; %s", text,
                         quantities[quantity].advice);

    /* "1.024" is no number of bytes: a unit was forgotten, or the point parts thousands. */
    const int64_t factor = factor_of(quantity, at + strspn(at, " \t"));
    if (at == text || factor == 0 || (factor == 1 && has_point))
        return error_set(error, "'%.40s' is not %s; %s", text, quantities[quantity].noun, quantities[quantity].advice);
    if (whole > LARGEST_VALUE / factor)
        return error_set(error, "'%.40s' is too large; check its unit", text);
    *value = whole * factor + fraction * factor / denominator;
    return true;
}

static struct quantity_text print(enum quantity quantity, int64_t value, const char *plus)
{
    struct quantity_text out = {"n/a"};
    if (value == UNAVAILABLE)
        return out;
    const int64_t size = value < 0 ? -value : value;
    const struct scale *scale = quantities[quantity].scales;
    while (scale[1].factor && scale[1].factor <= size)
        scale++;
    const char *sign = value < 0 ? "-" : plus, *unit = scale->spellings[0];
    const int64_t hundredths = (int64_t)((double)size / (double)scale->factor * (scale->factor > 1 ? 100 : 0) + 0.5);
    if (scale->factor == 1)
        snprintf(out.text, sizeof out.text, "%s%" PRId64 "%s%s", sign, size, *unit ? " " : "", unit);
    else if (quantity >= QUANTITY_NUMBER)
        snprintf(out.text, sizeof out.text, "%s%.15g%s", sign, (double)size / (double)scale->factor, unit);
    else
        snprintf(out.text, sizeof out.text, "%s%" PRId64 ".%02d %s", sign, hundredths / 100, (int)(hundredths % 100),
                 unit);
    return out;
}

struct quantity_text quantity_text(enum quantity quantity, int64_t value)
{
    return print(quantity, value, "");
}

struct quantity_text quantity_change_text(enum quantity quantity, int64_t change)
{
    static const struct quantity_text none = {"0"};
    return change == 0 ? none : print(quantity, change, "+");
}

struct quantity_text decimal_text(double value, int decimals, const char *plus, const char *unit)
{
    struct quantity_text out;
    const char *sign = value < 0 ? "-" : plus;
    const double least = pow(10, -decimals);
    if (value == 0)
        snprintf(out.text, sizeof out.text, "0%s", unit);
    else if (fabs(value) <= least / 2)
        snprintf(out.text, sizeof out.text, "%s<%.*f%s", sign, decimals, least, unit);
    else
        snprintf(out.text, sizeof out.text, "%s%.*f%s", sign, decimals, fabs(value), unit);
    return out;
}
