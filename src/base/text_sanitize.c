#include "base/text_sanitize.h"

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

/* No character has more columns than bytes. */
struct text text_within(const char *text, size_t width)
{
    if (strlen(text) <= width)
        return text_format("%s", text);
    struct text cut;
    text_sanitize(cut.text, width + 1 - strlen("..."), text, strlen(text));
    text_append(&cut, "...");
    return cut;
}
