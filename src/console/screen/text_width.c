#include "console/screen/text_width.h"

#include <langinfo.h>
#include <string.h>
#include <wchar.h>

bool locale_is_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

struct character text_character(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return (struct character){.size = 1, .width = 1};
    if (locale_is_utf8()) {
        mbstate_t state = {0};
        wchar_t code;
        const size_t size = mbrtowc(&code, text, strnlen(text, 4), &state);
        if (size >= 2 && size <= 4 && wcwidth(code) >= 0)
            return (struct character){.size = size, .width = wcwidth(code)};
    }
    return (struct character){.size = 1, .width = ESCAPE_WIDTH, .escaped = true};
}

int text_width(const char *text)
{
    int width = 0;
    while (*text) {
        const struct character character = text_character(text);
        width += character.width;
        text += character.size;
    }
    return width;
}

size_t text_fit(const char *text, int width)
{
    size_t size = 0;
    while (text[size]) {
        const struct character character = text_character(text + size);
        width -= character.width;
        if (width < 0)
            break;
        size += character.size;
    }
    return size;
}

size_t text_wrap(const char *text, int width)
{
    const size_t fit = text_fit(text, width);
    if (!text[fit])
        return fit;
    for (size_t at = fit; at > 0; at--)
        if (text[at] == ' ')
            return at + 1;
    return fit ? fit : text_character(text).size;
}

const char *text_tail(const char *text, int width)
{
    int excess = text_width(text) - width;
    while (*text) {
        const struct character character = text_character(text);
        if (excess <= 0 && character.width > 0)
            break;
        excess -= character.width;
        text += character.size;
    }
    return text;
}
