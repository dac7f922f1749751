#include "base/interval.h"

#include "base/clock.h"

bool interval_parse(const char *text, size_t length, int64_t *interval)
{
    int64_t value = 0, unit = SECOND;
    bool fraction = false, digits = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (text[i] < '0' || text[i] > '9')
            return false;
        if (fraction)
            unit /= 10;
        else
            value *= 10;
        value += (text[i] - '0') * unit;
        digits = true;
        if (value > 1000000 * SECOND)
            return false;
    }
    if (digits)
        *interval = value;
    return digits;
}
