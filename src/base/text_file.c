#include "base/text_file.h"

#include "base/text_decode.h"
#include "base/xalloc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0" /* as in text that was copied from a web page */

enum { LARGEST_FILE = 1 << 20 };

static void normalize_white_space(char *text)
{
    for (const char *from = text; *from; from++) {
        if (strncmp(from, NO_BREAK_SPACE, 2) == 0) {
            *text++ = ' ';
            from++;
        } else if (from[0] != '\r' || from[1] != '\n') {
            *text++ = (char)(*from == '\r' ? '\n' : *from);
        }
    }
    *text = '\0';
}

static bool read_bytes(const char *path, uint8_t *bytes, size_t *size, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    *size = file ? fread(bytes, 1, LARGEST_FILE + 1, file) : 0;
    const int code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (code != 0)
        return error_set(error, "cannot read '%s': %s; check the path", path, strerror(code));
    return *size <= LARGEST_FILE ||
           error_set(error, "'%s' is larger than 1 MiB; check that it is the right file", path);
}

char *text_file_read(const char *path, struct error *error)
{
    uint8_t *bytes = xalloc(LARGEST_FILE + 1, 1);
    char *room = xalloc(TEXT_DECODED_SIZE(LARGEST_FILE), 1), *text = NULL;
    size_t size;
    if (read_bytes(path, bytes, &size, error)) {
        const struct decoded_text decoded = text_decode(&(struct text_decoder){0}, bytes, size, room);
        if (decoded.bytes_used < size || memchr(decoded.text, '\0', decoded.length))
            error_set(error, "'%s' is not text; " TEXT_ENCODING_ADVICE, path);
        else
            normalize_white_space(text = xcopy_prefix(decoded.text, decoded.length));
    }
    free(bytes);
    free(room);
    return text;
}
