#include "snapshot/elapsed.h"

#include "base/clock.h"
#include "base/interval.h"
#include "base/mem.h"

#include <string.h>
#include <strings.h>

bool elapsed_take_decimal(const char **text, double *number)
{
    const size_t length = strspn(*text, "0123456789.");
    int64_t billionths;
    if (!interval_parse(*text, length, &billionths))
        return false;
    *text += length;
    *number = (double)billionths / (double)SECOND;
    return true;
}

bool elapsed_parse(const char *text, int64_t length, double *span)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"ms", MILLISECOND}, {"s", SECOND}, {"m", 60 * SECOND}, {"h", 3600 * SECOND}, {"d", 86400 * SECOND}};

    const bool is_clock = strchr(text, ':') != NULL;
    *span = 0;
    for (double number; elapsed_take_decimal(&text, &number);) {
        if (*span == 0 && strcmp(text, "%") == 0) {
            *span = number / 100 * (double)length;
            return true;
        }
        if (!*text && (is_clock || *span == 0)) {
            *span += number * (double)SECOND;
            return true;
        }
        if (is_clock) {
            *span = (*span + number * (double)SECOND) * 60;
            if (*text++ != ':')
                return false;
            continue;
        }
        size_t unit = 0;
        while (unit < COUNT_OF(units) && strncasecmp(text, units[unit].name, strlen(units[unit].name)) != 0)
            unit++;
        if (unit == COUNT_OF(units))
            return false;
        *span += number * (double)units[unit].size;
        text += strlen(units[unit].name);
        if (!*text)
            return true;
    }
    return false;
}
