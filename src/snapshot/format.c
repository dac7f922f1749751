#include "snapshot/format.h"

#include "base/clock.h"
#include "snapshot/snapshot.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* From here on a double has no fraction, and may not fit an integer. */
#define HUGE_VALUE 1e15

/* Up to here times stay in milliseconds, so that the times in a column compare at a glance. */
#define LONGEST_IN_MS (10 * SECOND)

const char *const unit_names[] = {[UNIT_MIB] = "MiB", [UNIT_KIB] = "KiB", [UNIT_BYTES] = "bytes", [UNIT_AUTO] = "auto"};

__attribute__((format(printf, 1, 2))) static struct value_text print(const char *format, ...)
{
    struct value_text out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

/* `plus` goes before a gain. */
static struct value_text decimal(double value, int decimals, const char *plus, const char *unit)
{
    const char *sign = value < 0 ? "-" : plus;
    const double least = pow(10, -decimals);
    if (value == 0)
        return print("0%s", unit);
    return print("%s%s%.*f%s", sign, fabs(value) <= least / 2 ? "<" : "", decimals, fmax(fabs(value), least), unit);
}

static struct value_text grouped(int64_t count, const char *plus)
{
    if (count == UNAVAILABLE)
        return print("n/a");
    const struct value_text digits = print("%" PRId64, count < 0 ? -count : count);
    struct value_text out = print("%s", count < 0 ? "-" : count > 0 ? plus : "");
    size_t used = strlen(out.text);
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = *digit;
    }
    out.text[used] = '\0';
    return out;
}

/* Three digits, whatever the size. */
static struct value_text scaled(int64_t bytes, const char *plus)
{
    static const char *const letters[] = {"B", "K", "M", "G", "T", "P", "E"};
    double value = (double)bytes;
    size_t power = 0;
    for (; fabs(value) >= 999.5; power++)
        value /= 1024;
    const int decimals = power == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return decimal(value, decimals, plus, bytes ? letters[power] : "");
}

static struct value_text size(int64_t bytes, enum unit unit, int decimals, const char *plus)
{
    if (bytes == UNAVAILABLE || unit == UNIT_BYTES)
        return grouped(bytes, plus);
    if (unit == UNIT_AUTO)
        return scaled(bytes, plus);
    if (unit == UNIT_KIB)
        return decimal((double)bytes / (1 << 10), decimals - 1, plus, "");
    return decimal((double)bytes / (1 << 20), decimals, plus, "");
}

struct value_text format_size(int64_t bytes, enum unit unit)
{
    return size(bytes, unit, 2, "");
}

struct value_text format_size_brief(int64_t bytes, enum unit unit)
{
    return size(bytes, unit, 1, "");
}

struct value_text format_size_change(int64_t bytes, enum unit unit)
{
    return size(bytes, unit, 2, "+");
}

struct value_text format_size_in_words(double bytes)
{
    const double kib = bytes / 1024;
    return fabs(kib) < 100 ? decimal(kib, 1, "", " KiB") : decimal(kib / 1024, 2, "", " MiB");
}

struct value_text format_mib(int64_t bytes)
{
    return format_size(bytes, UNIT_MIB);
}

struct value_text format_mib_fixed(int64_t bytes)
{
    return bytes == UNAVAILABLE ? print("n/a") : print("%.2f", (double)bytes / (1 << 20));
}

struct value_text format_count(int64_t count)
{
    return grouped(count, "");
}

struct value_text format_percent(double fraction)
{
    return decimal(100 * fraction, 1, "", "%");
}

struct value_text format_duration(int64_t time)
{
    const int64_t seconds = time / SECOND, minutes = seconds / 60, hours = minutes / 60;
    if (time == UNAVAILABLE)
        return print("n/a");
    if (time < 100 * MILLISECOND)
        return print("0s");
    if (seconds == 0)
        return print("0.%" PRId64 "s", time / (100 * MILLISECOND));
    if (minutes == 0)
        return print("%" PRId64 "s", seconds);
    if (minutes < 10 && seconds % 60 != 0)
        return print("%" PRId64 "m%02" PRId64 "s", minutes, seconds % 60);
    if (hours == 0)
        return print("%" PRId64 "m", minutes);
    if (hours < 24)
        return print("%" PRId64 "h%02" PRId64 "m", hours, minutes % 60);
    return print("%" PRId64 "d%02" PRId64 "h", hours / 24, hours % 24);
}

struct value_text format_duration_in_words(int64_t time)
{
    const int64_t seconds = time / SECOND, minutes = seconds / 60;
    if (minutes < 2)
        return print("%" PRId64 " second%s", seconds, seconds == 1 ? "" : "s");
    return minutes < 120 ? print("%" PRId64 " minutes", minutes) : print("%" PRId64 " hours", minutes / 60);
}

struct value_text format_time_in_words(int64_t time)
{
    const int64_t hundredths = (time + MILLISECOND / 200) / (MILLISECOND / 100), tenths = (hundredths + 5) / 10;
    const int64_t whole = (time + MILLISECOND / 2) / MILLISECOND;
    if (time > 0 && hundredths < 100)
        return decimal(hundredths ? (double)hundredths / 100 : 0.001, 2, "", " ms");
    if (time > 0 && tenths < 100)
        return decimal((double)tenths / 10, 1, "", " ms");
    return whole < 10000 ? print("%" PRId64 " ms", whole)
                         : print("%" PRId64 ".%" PRId64 " s", whole / 1000, whole % 1000 / 100);
}

/* With no trailing zeros. */
static struct value_text exact(int64_t time, int64_t unit)
{
    struct value_text out = print("%" PRId64 ".%09" PRId64, time / unit, time % unit * (SECOND / unit));
    char *last = out.text + strlen(out.text) - 1;
    while (*last == '0')
        last--;
    last[*last != '.'] = '\0';
    return out;
}

struct value_text format_interval(int64_t time)
{
    return exact(time, SECOND);
}

struct value_text format_milliseconds(int64_t time)
{
    return exact(time, MILLISECOND);
}

static struct value_text with_unit(enum quantity quantity, int64_t value, const char *plus)
{
    if (value == UNAVAILABLE)
        return print("n/a");
    int64_t factor;
    const int64_t magnitude = value < 0 ? -value : value;
    const char *sign = value < 0 ? "-" : plus, *unit = quantity_unit(quantity, magnitude, &factor);
    const double units = (double)magnitude / (double)factor;
    if (factor == 1)
        return print("%s%" PRId64 "%s%s", sign, magnitude, *unit ? " " : "", unit);
    if (quantity >= QUANTITY_NUMBER)
        return print("%s%.15g%s", sign, units, unit);
    return print("%s%.2f %s", sign, floor(units * 100 + 0.5) / 100, unit); /* printf alone rounds a tie to even */
}

struct value_text format_quantity(enum quantity quantity, int64_t value)
{
    return with_unit(quantity, value, "");
}

struct value_text format_quantity_change(enum quantity quantity, int64_t change)
{
    return change == 0 ? print("0") : with_unit(quantity, change, "+");
}

struct value_text format_decimal(double value, int decimals, const char *unit)
{
    return fabs(value) >= HUGE_VALUE ? print("%.3g%s", value, unit) : decimal(value, decimals, "", unit);
}

struct value_text format_time(double time)
{
    const double seconds = time / SECOND, hours = seconds / 3600;
    if (fabs(hours) >= 1)
        return fabs(hours) < 48 ? format_decimal(hours, 1, " h") : format_decimal(hours / 24, 1, " d");
    return fabs(time) < LONGEST_IN_MS ? format_decimal(time / MILLISECOND, 2, " ms") : format_decimal(seconds, 1, " s");
}

struct value_text format_bytes(double bytes, const char *suffix)
{
    const bool is_whole = fabs(bytes) >= 1 && fabs(bytes) < HUGE_VALUE;
    const struct value_text amount =
        is_whole ? format_quantity(QUANTITY_BYTES, llround(bytes)) : format_decimal(bytes, 0, " B");
    return print("%s%s", amount.text, suffix);
}

struct value_text format_time_of_day(double time)
{
    struct tm local;
    const int64_t milliseconds = time >= 0 && time < (double)INT64_MAX ? llround(time / MILLISECOND) : -1;
    const time_t seconds = (time_t)(milliseconds / 1000);
    if (milliseconds < 0 || !localtime_r(&seconds, &local))
        return print("n/a");
    return print("%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min, local.tm_sec, (int)(milliseconds % 1000));
}
