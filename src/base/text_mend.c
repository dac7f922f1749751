#include "base/text_mend.h"

#include "base/text.h"

#include <string.h>

/* text_escape never sees a backslash together with what follows it, so it finds no escape to escape. */
size_t text_mend(char *out, size_t size, const char *text, size_t length)
{
    enum { LONGEST_PIECE = 4 };
    size_t used = 0;
    out[0] = '\0';
    for (size_t at = 0; at < length;) {
        const char *backslash = memchr(text + at, '\\', length - at);
        const size_t piece = backslash ? (size_t)(backslash - text) + 1 - at : length - at;
        used += text_escape(out + used, size - used, text + at, piece);
        at += piece;
        if (size - used <= LONGEST_PIECE)
            break;
    }
    return used;
}
