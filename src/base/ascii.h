/* Letter case without the locale, in which I need not be the capital of i. */
#ifndef BASE_ASCII_H
#define BASE_ASCII_H

#include <stdbool.h>
#include <stddef.h>

static inline int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static inline bool ascii_same_letters(const char *a, const char *b, size_t length)
{
    size_t same = 0;
    while (same < length && ascii_lower(a[same]) == ascii_lower(b[same]))
        same++;
    return same == length;
}

#endif
