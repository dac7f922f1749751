#include "base/text_decode.h"

#include "base/xalloc.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

/* A static glibc has UCS-2 built in, but would have to load a module for UTF-16. */
static const struct text_encoding {
    const char *mark, *iconv_name;
    bool big_endian;
} encodings[] = {
    {"\xff\xfe", "UCS-2LE", false},
    {"\xfe\xff", "UCS-2BE", true},
    {"\xef\xbb\xbf", NULL, false},
    {"", NULL, false},
};

/* NULL while the bytes are only the start of a mark. */
static const struct text_encoding *find_encoding(const uint8_t *bytes, size_t size)
{
    const struct text_encoding *encoding = encodings;
    while (memcmp(bytes, encoding->mark, strnlen(encoding->mark, size)) != 0)
        encoding++;
    return strlen(encoding->mark) <= size ? encoding : NULL;
}

/* UCS-2 is UTF-16 without surrogate pairs, so iconv stops at them. Half a pair becomes U+FFFD. Returns the bytes used.
 */
static size_t put_surrogate_pair(char **out, const uint8_t *bytes, bool big_endian)
{
    const uint32_t high = (uint32_t)(bytes[!big_endian] << 8 | bytes[big_endian]) - 0xd800;
    const uint32_t low = (uint32_t)(bytes[2 + !big_endian] << 8 | bytes[2 + big_endian]) - 0xdc00;
    if (high > 0x3ff || low > 0x3ff) {
        *out = mempcpy(*out, "\xef\xbf\xbd", 3);
        return 2;
    }
    const uint32_t code = 0x10000 + (high << 10 | low);
    for (int shift = 18; shift >= 0; shift -= 6)
        *(*out)++ = (char)((shift == 18 ? 0xf0 : 0x80) | (code >> shift & 0x3f));
    return 4;
}

struct decoded_text text_decode(struct text_decoder *decoder, const uint8_t *bytes, size_t size, char *room)
{
    const bool at_start = !decoder->encoding;
    const struct text_encoding *encoding = decoder->encoding =
        at_start ? find_encoding(bytes, size) : decoder->encoding;
    if (!encoding)
        return (struct decoded_text){room, 0, 0};
    size_t left = size - (at_start ? strlen(encoding->mark) : 0), room_left = TEXT_DECODED_SIZE(size);
    char *in = (char *)bytes + (size - left), *out = room;
    if (!encoding->iconv_name)
        return (struct decoded_text){in, left, size};

    iconv_t converter = iconv_open("UTF-8", encoding->iconv_name);
    if ((intptr_t)converter == -1)
        xalloc_fail(); /* the only cause, for a converter that is built in */
    while (iconv(converter, &in, &left, &out, &room_left) == (size_t)-1 && errno == EILSEQ && left >= 4) {
        const size_t used = put_surrogate_pair(&out, (const uint8_t *)in, encoding->big_endian);
        in += used;
        left -= used;
        room_left = TEXT_DECODED_SIZE(size) - (size_t)(out - room);
    }
    iconv_close(converter);
    return (struct decoded_text){room, (size_t)(out - room), size - left};
}
