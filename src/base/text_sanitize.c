#include "base/text_sanitize.h"

#include "base/text.h"

#include <string.h>

/* text_escape never sees a backslash together with what follows it, so it finds no escape to escape. */
size_t text_sanitize(char *out, size_t size, const char *text, size_t length)
{
    size_t used = 0;
    out[0] = '\0';
    for (size_t at = 0; at < length;) {
        const char *backslash = memchr(text + at, '\\', length - at);
        const size_t piece = backslash ? (size_t)(backslash - text) + 1 - at : length - at;
        const size_t written = text_escape(out + used, size - used, text + at, piece);
        used += written;
        at += piece;
        if (written < piece)
            break;
    }
    return used;
}
