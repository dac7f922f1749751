/* Short texts, and names from the program made safe to show and to store. Any thread.
 *
 * Safe text is valid UTF-8 with no control, line-separator or direction-changing character. Any other byte is written
 * \xNN, and so is a backslash that would otherwise read as the start of such an escape. A format may escape more bytes
 * in the same way; text_unescape undoes both. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>

/* A sentence or a label that is passed by value. Whatever does not fit is cut off. Zeroed, it is empty. */
struct text {
    char text[512];
};

__attribute__((format(printf, 1, 2))) struct text text_format(const char *format, ...);
__attribute__((format(printf, 2, 3))) void text_append(struct text *text, const char *format, ...);

/* The room that `length` bytes need at worst, with the terminator. */
#define TEXT_ESCAPED_SIZE(length) (4 * (length) + 1)

/* Writes safe text and returns its length. Where `out` is too small, it stops after a whole character. */
size_t text_escape(char *out, size_t size, const char *raw, size_t length);

/* Restores the program's bytes in place and returns their number. */
size_t text_unescape(char *text);

#endif
