#include "snapshot/format.h"

#include "base/clock.h"
#include "snapshot/quantity.h"
#include "snapshot/snapshot.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 1, 2))) static struct value_text print(const char *format, ...)
{
    struct value_text out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

static struct value_text decimal(double value, int decimals, const char *plus, const char *unit)
{
    return print("%s", decimal_text(value, decimals, plus, unit).text);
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

const char *const unit_names[] = {[UNIT_MIB] = "MiB", [UNIT_KIB] = "KiB", [UNIT_BYTES] = "bytes", [UNIT_AUTO] = "auto"};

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
        return print("%" PRId64 " seconds", seconds);
    return minutes < 120 ? print("%" PRId64 " minutes", minutes) : print("%" PRId64 " hours", minutes / 60);
}

struct value_text format_interval(int64_t time)
{
    struct value_text out = print("%" PRId64 ".%09" PRId64, time / SECOND, time % SECOND);
    char *last = out.text + strlen(out.text) - 1;
    while (*last == '0')
        last--;
    last[*last != '.'] = '\0';
    return out;
}
