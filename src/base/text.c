#include "base/text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct text text_format(const char *format, ...)
{
    struct text text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    return text;
}

void text_append(struct text *text, const char *format, ...)
{
    const size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

static const char hex_digits[] = "0123456789abcdef";

static int hex_value(char digit)
{
    const char *found = digit ? strchr(hex_digits, digit) : NULL;
    return found ? (int)(found - hex_digits) : -1;
}

static bool starts_escape(const char *text, size_t length)
{
    return length >= 4 && text[0] == '\\' && text[1] == 'x' && hex_value(text[2]) >= 0 && hex_value(text[3]) >= 0;
}

static bool is_safe(uint32_t code)
{
    static const struct {
        uint32_t first, last;
    } unsafe[] = {
        {0x0000, 0x001f}, {0x007f, 0x009f},                                     /* controls */
        {0x061c, 0x061c}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}, /* separators and direction */
        {0xd800, 0xdfff}, {0xfeff, 0xfeff},                                     /* surrogates; byte order mark */
    };
    for (size_t i = 0; i < sizeof unsafe / sizeof *unsafe && code >= unsafe[i].first; i++)
        if (code <= unsafe[i].last)
            return false;
    return code <= 0x10ffff;
}

/* The length of the first character if it may stand as it is, else 0. */
static size_t safe_length(const char *text, size_t length)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return is_safe(bytes[0]) && !starts_escape(text, length);

    const size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return code >= lowest[size] && is_safe(code) ? size : 0;
}

size_t text_escape(char *out, size_t size, const char *raw, size_t length)
{
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        const size_t safe = safe_length(raw + at, length - at);
        const uint8_t byte = (uint8_t)raw[at];
        const char escape[] = {'\\', 'x', hex_digits[byte >> 4], hex_digits[byte & 15]};
        const size_t piece = safe ? safe : sizeof escape;
        if (used + piece >= size)
            break;
        memcpy(out + used, safe ? raw + at : escape, piece);
        used += piece;
        at += safe ? safe : 1;
    }
    if (size > 0)
        out[used] = '\0';
    return used;
}

size_t text_unescape(char *text)
{
    const size_t length = strlen(text);
    size_t used = 0;
    for (size_t at = 0; at < length; at++) {
        char byte = text[at];
        if (starts_escape(text + at, length - at)) {
            byte = (char)(hex_value(text[at + 2]) * 16 + hex_value(text[at + 3]));
            at += 3;
        }
        text[used++] = byte;
    }
    text[used] = '\0';
    return used;
}
