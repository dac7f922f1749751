#include "base/text_file.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0" /* as in text that was copied from a web page */

enum { LARGEST_FILE = 1 << 20, BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd };

static char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static uint32_t unit_at(const uint8_t *bytes, bool big_endian)
{
    return (uint32_t)(bytes[!big_endian] << 8 | bytes[big_endian]);
}

char *text_from_utf16(char *out, const uint8_t *bytes, size_t size, bool big_endian)
{
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t code = unit_at(bytes + at, big_endian);
        const uint32_t next = at + 4 <= size ? unit_at(bytes + at + 2, big_endian) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        out = put_utf8(out, (code & ~0x7ffU) == 0xd800 ? REPLACEMENT : code);
    }
    return out;
}

enum text_encoding text_encoding_of(const uint8_t *bytes, size_t size)
{
    for (int big_endian = 0; big_endian < 2 && size >= 2; big_endian++)
        if (unit_at(bytes, big_endian) == BYTE_ORDER_MARK || unit_at(bytes, big_endian) < 0x100)
            return big_endian ? TEXT_UTF16_BIG : TEXT_UTF16_LITTLE;
    return TEXT_UTF8;
}

/* Returns the end of the text. */
static char *decode(char *out, const uint8_t *bytes, size_t size)
{
    const enum text_encoding encoding = size % 2 == 0 ? text_encoding_of(bytes, size) : TEXT_UTF8;
    return encoding == TEXT_UTF8 ? mempcpy(out, bytes, size)
                                 : text_from_utf16(out, bytes, size, encoding == TEXT_UTF16_BIG);
}

static void tidy(char *text)
{
    const char *from = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    for (; *from; from++) {
        if (strncmp(from, NO_BREAK_SPACE, 2) == 0) {
            *text++ = ' ';
            from++;
        } else if (from[0] != '\r' || from[1] != '\n') {
            *text++ = (char)(*from == '\r' ? '\n' : *from);
        }
    }
    *text = '\0';
}

static bool read_into(char *text, uint8_t *bytes, const char *path, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    const size_t size = file ? fread(bytes, 1, LARGEST_FILE + 1, file) : 0;
    const int code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (code != 0)
        return error_set(error, "cannot read '%s': %s; check the path", path, strerror(code));
    if (size > LARGEST_FILE)
        return error_set(error, "'%s' is larger than 1 MiB; check that it is the right file", path);
    const char *end = decode(text, bytes, size);
    if (text + strlen(text) != end)
        return error_set(error, "'%s' is not text; save it as UTF-8", path);
    tidy(text);
    return true;
}

char *text_file_read(const char *path, struct error *error)
{
    uint8_t *bytes = malloc(LARGEST_FILE + 1);
    char *text = calloc(LARGEST_FILE / 2 * 3 + 1, 1);
    const bool done =
        bytes && text ? read_into(text, bytes, path, error) : error_set(error, "there is no memory to read '%s'", path);
    free(bytes);
    if (done)
        return text;
    free(text);
    return NULL;
}
