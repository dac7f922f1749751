/* Turns a file's bytes into UTF-8, a piece at a time. They are UTF-16 if a byte order mark says so, and else UTF-8,
 * which is passed on unchecked. Any thread. */
#ifndef BASE_TEXT_DECODE_H
#define BASE_TEXT_DECODE_H

#include <stddef.h>
#include <stdint.h>

/* The room that the text of `size` bytes needs at worst. */
#define TEXT_DECODED_SIZE(size) ((size) / 2 * 3)

/* The end of a message about text that holds zero bytes, as UTF-16 without its mark does. */
#define TEXT_ENCODING_ADVICE "save it as UTF-8, or as UTF-16 with a byte order mark"

/* Zeroed, it stands at the start of a file. */
struct text_decoder {
    const struct text_encoding *encoding;
};

struct decoded_text {
    const char *text; /* in `bytes` or in `room`; it has no terminator */
    size_t length;
    size_t bytes_used; /* The rest is part of a character: pass it again with the bytes that follow. */
};

struct decoded_text text_decode(struct text_decoder *decoder, const uint8_t *bytes, size_t size, char *room);

#endif
